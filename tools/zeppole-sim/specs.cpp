#include "tools/zeppole-sim/specs.h"

#include <fmt/core.h>

#include <charconv>
#include <cstring>
#include <map>
#include <stdexcept>

#include "zeppole/device.h"

namespace zeppole::sim {
namespace {

constexpr uint64_t kMebibyte = 1 << 20, kSmallBarBytes = 256 * kMebibyte;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

// A list like "a=1,b". Each word is taken once, so that those left over are the unknown ones.
class Words {
 public:
  explicit Words(std::string_view text) {
    for (size_t start = 0; start <= text.size();) {
      const std::string_view word = text.substr(start, text.find(',', start) - start);
      const size_t equals = std::min(word.find('='), word.size());
      const std::string_view key = word.substr(0, equals);
      require(words_.emplace(key, word.substr(std::min(equals + 1, word.size()))).second,
              "'{}' is given twice in '{}'", key, text);
      start += word.size() + 1;
    }
  }

  std::optional<std::string_view> take(std::string_view key) {
    const auto node = words_.extract(key);
    return node ? std::optional(node.mapped()) : std::nullopt;
  }
  bool takeFlag(std::string_view key) {
    const auto value = take(key);
    require(!value || value->empty(), "'{}' takes no value", key);
    return value.has_value();
  }
  std::optional<uint64_t> takeNumber(std::string_view key, uint64_t least, uint64_t most = ~0ULL) {
    const auto text = take(key);
    return text ? std::optional(parseNumber(*text, least, most)) : std::nullopt;
  }
  void finish() const {
    if (!words_.empty()) require(false, "'{}' is unknown here; see --help", words_.begin()->first);
  }

  static uint64_t parseNumber(std::string_view text, uint64_t least, uint64_t most) {
    const bool hex = text.starts_with("0x");
    uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), value, hex ? 16 : 10);
    require(error == std::errc() && end == text.end() && value >= least && value <= most,
            "'{}' is not a number from {} to {}", text, least, most);
    return value;
  }

 private:
  std::map<std::string_view, std::string_view> words_;
};

// The PCI revision of a stepping that was sold. Drivers choose errata by it.
uint8_t revisionOf(const Device& device) {
  if (device.isa <= IsaFamily::Gen11) return 7;
  if (device.isa == IsaFamily::Gen12Lp)
    return device.release() == 2 || device.release() == 3 ? 12 : 1;
  if (device.isa == IsaFamily::XeHpg && device.features.patIndex)
    return device.release() < 74 ? 8 : 3;
  return device.ipVersion & 0x3f;
}

KernelDriver parseDriver(std::string_view name, const Device& device) {
  const bool needsXe = device.isa >= IsaFamily::Xe2;
  const bool xe = name.empty() ? needsXe : name == "xe";
  require(xe || name.empty() || name == "i915", "the kernel drivers are i915 and xe, not '{}'",
          name);
  require(xe ? device.isa >= IsaFamily::Gen12Lp : !needsXe, "{} does not drive {}", name,
          device.name);
  return xe ? KernelDriver::Xe : KernelDriver::I915;
}

int parseError(std::string_view name) {
  for (int error = 1; error < 256; ++error) {
    if (strerrorname_np(error) && name == strerrorname_np(error)) return error;
  }
  throw std::invalid_argument(fmt::format("'{}' is not the name of an errno, such as EIO", name));
}

}  // namespace

Card parseCard(std::string_view text, std::string_view driver) {
  const std::string_view name = text.substr(0, text.find(','));
  const uint16_t id = name.starts_with("0x") ? Words::parseNumber(name, 1, 0xffff) : 0;
  const Device* device = id ? findDeviceByPciId(id) : findDevice(name);
  require(device != nullptr, "'{}' is no known GPU; --help lists them", name);
  Words words(text);
  words.takeFlag(name);
  Card card{.row = static_cast<uint32_t>(device - allDevices().data())};
  card.pciId = words.takeNumber("id", 0, 0xffff).value_or(id ? id : device->products[0].pciId);
  card.revision = words.takeNumber("revision", 0, 0xff).value_or(revisionOf(*device));
  card.driver = parseDriver(words.take("kmd").value_or(driver), *device);
  card.fused = words.takeFlag("fused");
  card.denied = words.takeFlag("denied");
  if (device->features.localMemory) {
    card.memoryBytes = kMebibyte * words.takeNumber("memory", 1, 1 << 20).value_or(8192);
    card.visibleMemoryBytes =
        std::min(card.memoryBytes, words.takeFlag("small-bar") ? kSmallBarBytes : ~uint64_t{0});
  }
  words.finish();
  return card;
}

void parseFault(std::string_view text, Faults& faults) {
  Words words(text);
  if (const auto nth = words.takeNumber("call", 1)) {
    faults.failCall(*nth, parseError(words.take("error").value_or("EIO")),
                    words.take("name").value_or(""), words.takeNumber("repeat", 0).value_or(0));
  }
  if (const auto nth = words.takeNumber("hang", 1)) faults.hang.set(*nth);
  if (const auto nth = words.takeNumber("unplug", 1)) faults.unplug.set(*nth);
  if (const auto factor = words.takeNumber("slowdown", 1)) faults.slowdown = *factor;
  words.finish();
}

}  // namespace zeppole::sim
