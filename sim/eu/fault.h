// How a broken rule leaves the code that noticed it.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace zeppole::sim {

struct Instruction;

class Fault : public std::runtime_error {
 public:
  Fault(std::string_view broken, const std::string& detail)
      : std::runtime_error(detail), rule(broken) {}

  std::string_view rule;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view rule,
                                                 fmt::format_string<Args...> detail,
                                                 Args&&... args) {
  throw Fault(rule, fmt::format(detail, std::forward<Args>(args)...));
}

}  // namespace zeppole::sim
