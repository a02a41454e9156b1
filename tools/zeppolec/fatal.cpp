#include <llvm/Support/ErrorHandling.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "tools/zeppolec/zeppolec.h"

namespace zeppole::front {
namespace {

constexpr rlim_t kMaxMemoryBytes = rlim_t{4} << 30;
constexpr rlim_t kMaxStackBytes = 64 << 20;
constexpr time_t kMaxSeconds = 300;

void (*reportLastWords)(const char*) = nullptr;

[[noreturn]] void leave(const char* reason) {
  reportLastWords(reason);
  std::_Exit(EXIT_FAILURE);
}

void limit(int resource, rlim_t bytes) {
  rlimit current{};
  if (getrlimit(resource, &current) != 0) return;
  current.rlim_cur = std::min(bytes, current.rlim_max);
  setrlimit(resource, &current);
}

}  // namespace

void onFatalError(void (*report)(const char* reason)) {
  reportLastWords = report;
  limit(RLIMIT_DATA, kMaxMemoryBytes);
  limit(RLIMIT_STACK, kMaxStackBytes);
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) { leave(reason); });
  llvm::install_bad_alloc_error_handler(
      [](void*, const char*, bool) { leave("the build ran out of memory; the limit is 4 GiB"); });
  llvm::install_out_of_memory_new_handler();

  // The handler needs a stack of its own when the program's nesting has used up the other.
  static char spare[64 << 10];
  const stack_t stack{.ss_sp = spare, .ss_size = sizeof spare};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  action.sa_handler = [](int) {
    leave("the source is nested too deeply, or the compiler has crashed");
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
    sigaction(signal, &action, nullptr);
  action.sa_handler = [](int) {
    leave("the build ran out of time; the limit is 300 seconds of CPU");
  };
  sigaction(SIGPROF, &action, nullptr);
  // The exit status of SPIR-V's tools would be lost if the application ignored this.
  std::signal(SIGCHLD, SIG_DFL);
}

void limitTime() {
  const itimerval allowance{.it_value = {.tv_sec = kMaxSeconds}};
  setitimer(ITIMER_PROF, &allowance, nullptr);
}

}  // namespace zeppole::front
