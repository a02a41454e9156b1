// Runs a function in a process of its own, so that neither a crash nor a hang stops the report.
#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace zeppole::doctor {

struct ChildResult {
  enum class End : uint8_t { Returned, Threw, Crashed, TimedOut };
  End end;
  std::string output;  // stdout and stderr, then what was thrown or which signal came
};

ChildResult runInChild(const std::function<void()>& work, std::chrono::milliseconds limit);

}  // namespace zeppole::doctor
