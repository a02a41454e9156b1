#include "src/core/spirv.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "src/core/object.h"

namespace zeppole::core {
namespace {

// From the SPIR-V specification, sections 2.3 and 3.
constexpr uint32_t kMagic = 0x0723'0203;
constexpr size_t kHeaderWords = 5;
constexpr uint32_t kSpecIdDecoration = 1;
enum Opcode : uint8_t {
  kTypeInt = 21,
  kTypeFloat = 22,
  kSpecConstantTrue = 48,
  kSpecConstantFalse = 49,
  kSpecConstant = 50,
  kDecorate = 71,
};

uint32_t opcodeOf(uint32_t word) { return word & 0xffff; }

}  // namespace

Spirv::Spirv(std::span<const uint8_t> bytes)
    : original_(bytes.begin(), bytes.end()), words_(bytes.size() / 4) {
  require(bytes.size() % 4 == 0 && words_.size() > kHeaderWords, CL_INVALID_VALUE,
          "the IL is not SPIR-V");
  std::memcpy(words_.data(), bytes.data(), bytes.size());
  if (words_[0] != kMagic) {
    for (uint32_t& word : words_) word = __builtin_bswap32(word);
  }
  require(words_[0] == kMagic, CL_INVALID_VALUE, "the IL is not SPIR-V");

  std::map<uint32_t, uint32_t> specIds;
  std::map<uint32_t, uint32_t> typeSizes;
  for (size_t at = kHeaderWords, count = 0; at < words_.size(); at += count) {
    count = words_[at] >> 16;
    require(count != 0 && count <= words_.size() - at, CL_INVALID_VALUE,
            "an instruction of the SPIR-V is cut short");
    if (count < 3) continue;
    const uint32_t first = words_[at + 1];
    const uint32_t second = words_[at + 2];
    const auto add = [&](uint32_t size) {
      if (specIds.contains(second)) constants_.push_back({specIds[second], at, size});
    };
    switch (opcodeOf(words_[at])) {
      case kDecorate:
        if (second == kSpecIdDecoration && count == 4) specIds[first] = words_[at + 3];
        break;
      case kTypeInt:
      case kTypeFloat: typeSizes[first] = second / 8; break;
      case kSpecConstantTrue:
      case kSpecConstantFalse: add(1); break;
      case kSpecConstant:
        if (typeSizes[first] <= 4 * (count - 3)) add(typeSizes[first]);
        break;
      default: break;
    }
  }
}

void Spirv::specialize(uint32_t id, std::span<const uint8_t> value) {
  require(std::ranges::count(constants_, id, &Constant::id) != 0, CL_INVALID_SPEC_ID,
          "the module has no such constant");
  for (const Constant& constant : constants_) {
    if (constant.id != id) continue;
    require(!value.empty() && value.size() == constant.size, CL_INVALID_VALUE,
            "no value, or one of another size than the constant");
    uint32_t& head = words_[constant.at];
    if (opcodeOf(head) == kSpecConstant) {
      words_[constant.at + 3] = 0;
      std::memcpy(&words_[constant.at + 3], value.data(), value.size());
    } else {
      head = head - opcodeOf(head) + (value[0] != 0 ? kSpecConstantTrue : kSpecConstantFalse);
    }
  }
}

protocol::Bytes Spirv::specialized() const {
  const auto* first = reinterpret_cast<const uint8_t*>(words_.data());
  return {first, first + original_.size()};
}

}  // namespace zeppole::core
