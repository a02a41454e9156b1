#include "src/core/printf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <optional>

namespace zeppole::core {
namespace {

constexpr uint32_t kHeaderSize = 4;
constexpr int kMaxFieldWidth = 4096;

enum class Class : uint8_t { Integer, Real, Address };

struct Type {
  Class kind;
  uint8_t size;
  bool vector;
};

// By type code, from one.
constexpr Type kTypes[] = {
    {Class::Integer, 1, false}, {Class::Integer, 2, false}, {Class::Integer, 4, false},
    {Class::Real, 4, false},    {Class::Address, 8, false}, {Class::Integer, 8, false},
    {Class::Address, 8, false}, {Class::Real, 8, false},    {Class::Integer, 1, true},
    {Class::Integer, 2, true},  {Class::Integer, 4, true},  {Class::Integer, 8, true},
    {Class::Real, 4, true},     {Class::Real, 8, true},
};

struct Conversion {
  std::string prefix;  // the percent sign, flags, width and precision
  uint32_t size = 0;   // of an integer, if a length modifier narrows it
  char letter = 0;
};

std::string_view takeAny(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::string takeNumber(std::string_view& text) {
  const std::string_view digits = takeAny(text, "0123456789");
  if (digits.empty()) return {};
  int value = kMaxFieldWidth;
  std::from_chars(digits.begin(), digits.end(), value);
  return std::to_string(std::min(value, kMaxFieldWidth));
}

// Takes what follows a percent sign. Only characters that were checked reach the C library.
std::optional<Conversion> takeConversion(std::string_view& text) {
  Conversion conversion{"%"};
  conversion.prefix += takeAny(text, "-+ #0");
  conversion.prefix += takeNumber(text);
  if (!takeAny(text, ".").empty()) conversion.prefix += "." + takeNumber(text);
  if (!takeAny(text, "v").empty()) takeNumber(text);
  const std::string_view length = takeAny(text, "hl");
  conversion.size = length == "hh" ? 1 : length == "h" ? 2 : 8;
  if (text.empty() || std::string_view("diouxXcfFeEgGaAsp").find(text[0]) == std::string::npos) {
    return std::nullopt;
  }
  conversion.letter = text[0];
  text.remove_prefix(1);
  return conversion;
}

class Formatter {
 public:
  Formatter(std::span<const std::byte> records,
            const std::function<const char*(uint64_t)>& stringAt)
      : rest_(records), stringAt_(stringAt) {}

  std::string run() {
    while (const char* format = stringAt_(take(8))) {
      const size_t before = output_.size();
      printRecord(format);
      if (!damaged_) continue;
      output_.resize(before);
      break;
    }
    return std::move(output_);
  }

 private:
  uint64_t take(size_t size) {
    uint64_t value = 0;
    damaged_ |= rest_.size() < size;
    if (damaged_) return 0;
    std::memcpy(&value, rest_.data(), size);
    rest_ = rest_.subspan(size);
    return value;
  }

  void printRecord(std::string_view format) {
    while (!format.empty() && !damaged_) {
      const char next = format[0];
      format.remove_prefix(1);
      std::string_view after = format;
      if (const auto conversion = next == '%' ? takeConversion(after) : std::nullopt) {
        printArgument(*conversion);
        format = after;
        continue;
      }
      output_ += next;
      if (next == '%' && format.starts_with('%')) format.remove_prefix(1);
    }
  }

  void printArgument(const Conversion& conversion) {
    const uint64_t code = take(4);
    damaged_ |= code == 0 || code > std::size(kTypes);
    if (damaged_) return;
    const Type type = kTypes[code - 1];
    const uint64_t count = type.vector ? take(4) : 1;
    for (uint64_t i = 0; i < count && !damaged_; ++i) {
      if (i != 0) output_ += ',';
      printElement(conversion, type, take(std::max<size_t>(type.size, 4)));
    }
  }

  void printElement(const Conversion& conversion, Type type, uint64_t bits) {
    const std::string& prefix = conversion.prefix;
    const char letter = conversion.letter;
    const uint32_t unused = 64 - 8 * std::min<uint32_t>(type.size, conversion.size);
    switch (letter) {
      case 'd':
      case 'i': return append(prefix + "lld", static_cast<long long>(bits << unused) >> unused);
      case 'o':
      case 'u':
      case 'x':
      case 'X':
        return append(prefix + "ll" + letter,
                      static_cast<unsigned long long>(bits << unused >> unused));
      case 'c': return append(prefix + letter, static_cast<int>(bits));
      case 'p': return append(prefix + letter, reinterpret_cast<void*>(bits));
      case 's': {
        const char* text = stringAt_(bits);
        return append(prefix + letter, text ? text : "(null)");
      }
      default:
        return append(prefix + letter, type.size == 8
                                           ? std::bit_cast<double>(bits)
                                           : std::bit_cast<float>(static_cast<uint32_t>(bits)));
    }
  }

  void append(const std::string& format, auto value) {
    const int length = std::snprintf(nullptr, 0, format.c_str(), value);
    if (length <= 0) return;
    const size_t start = output_.size();
    output_.resize(start + length);
    std::snprintf(output_.data() + start, length + 1, format.c_str(), value);
  }

  std::span<const std::byte> rest_;
  const std::function<const char*(uint64_t)>& stringAt_;
  std::string output_;
  bool damaged_ = false;
};

}  // namespace

void resetPrintfBuffer(std::byte* buffer) { std::memcpy(buffer, &kHeaderSize, sizeof kHeaderSize); }

std::string formatPrintfBuffer(std::span<const std::byte> buffer,
                               const std::function<const char*(uint64_t)>& stringAt) {
  uint32_t end = 0;
  std::memcpy(&end, buffer.data(), sizeof end);
  const size_t used = std::clamp<size_t>(end, kHeaderSize, buffer.size());
  return Formatter(buffer.first(used).subspan(kHeaderSize), stringAt).run();
}

}  // namespace zeppole::core
