// Takes words and numbers off the front of a line of assembly text.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace zeppole::isa {

inline std::string_view nameOf(std::string_view name) { return name; }
std::string_view nameOf(const auto& entry) { return entry.name; }

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

inline bool isWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_';
}

// Errors are thrown without their place, which the caller adds.
class Scanner {
 protected:
  explicit Scanner(std::string_view line) : rest_(line) {}

  [[noreturn]] void fail(std::string_view expected) const {
    throw std::invalid_argument(fmt::format("expected {} at '{}'", expected, rest_));
  }

  bool accept(std::string_view text) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail(fmt::format("'{}'", text));
  }

  template <class Predicate>
  std::string_view peekWhile(Predicate matches) {
    rest_ = trim(rest_);
    size_t length = 0;
    while (length < rest_.size() && matches(rest_[length])) ++length;
    return rest_.substr(0, length);
  }

  bool atDigit() { return !peekWhile(::isdigit).empty(); }

  // The entry of `table` that `word`, the next text, names.
  template <class Enum>
  std::optional<Enum> acceptName(const auto& table, std::string_view word) {
    for (size_t i = 0; i < std::size(table) && !word.empty(); ++i) {
      if (nameOf(table[i]) == word && accept(word)) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }

  template <class Enum>
  Enum name(const auto& table, std::string_view what) {
    if (const auto found = acceptName<Enum>(table, peekWhile(isWordCharacter))) return *found;
    fail(what);
  }

  uint64_t number(uint64_t limit = UINT8_MAX) {
    const int base = accept("0x") ? 16 : 10;
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    if (error != std::errc{} || value > limit) fail(fmt::format("a number up to {}", limit));
    rest_.remove_prefix(end - rest_.begin());
    return value;
  }

  std::string_view rest_;
};

}  // namespace zeppole::isa
