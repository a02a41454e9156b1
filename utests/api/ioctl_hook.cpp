#include "utests/api/ioctl_hook.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstdarg>
#include <mutex>

namespace zeppole::test {
namespace {

// The driver's thread may be in the hook when a test is done with it.
std::mutex hookMutex;
IoctlHook::Function* activeHook = nullptr;

int verdictOn(unsigned long request, void* argument) {
  const std::lock_guard lock(hookMutex);
  return activeHook ? (*activeHook)(request, argument) : 0;
}

}  // namespace

IoctlHook::IoctlHook(Function function) : function_(std::move(function)) {
  const std::lock_guard lock(hookMutex);
  activeHook = &function_;
}

IoctlHook::~IoctlHook() {
  const std::lock_guard lock(hookMutex);
  activeHook = nullptr;
}

}  // namespace zeppole::test

extern "C" [[gnu::visibility("default")]] int ioctl(int descriptor, unsigned long request, ...) {
  using zeppole::test::IoctlHook;
  static const auto next = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);

  const int verdict = zeppole::test::verdictOn(request, argument);
  if (verdict == 0) return next(descriptor, request, argument);
  if (verdict == IoctlHook::kSwallow) return 0;
  errno = verdict;
  return -1;
}
