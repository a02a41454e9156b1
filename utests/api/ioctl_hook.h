#pragma once

#include <functional>

namespace zeppole::test {

// While it lives, it sees each ioctl first. A result of 0 passes the call on, kSwallow reports
// success without doing so, and anything else is the errno to fail with.
class IoctlHook {
 public:
  static constexpr int kSwallow = -1;
  using Function = std::function<int(unsigned long request, void* argument)>;

  explicit IoctlHook(Function function);
  IoctlHook(const IoctlHook&) = delete;
  ~IoctlHook();

 private:
  Function function_;
};

}  // namespace zeppole::test
