#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace zeppole::fuzz {

using Input = std::span<const uint8_t>;
using Seeds = std::vector<std::vector<uint8_t>>;

// `run` refuses an input by the parser's own error, and aborts if what it accepts breaks a promise.
struct Target {
  std::string_view name;
  void (*run)(Input);
  Seeds (*seeds)();
};

std::span<const Target> targets();

}  // namespace zeppole::fuzz
