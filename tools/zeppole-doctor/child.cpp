#include "tools/zeppole-doctor/child.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

namespace zeppole::doctor {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxOutput = 16 << 10;

[[noreturn]] void becomeChild(const std::function<void()>& work, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  int status = EXIT_SUCCESS;
  try {
    work();
  } catch (const std::exception& error) {
    std::puts(error.what());
    status = EXIT_FAILURE;
  }
  std::fflush(stdout);
  _exit(status);
}

}  // namespace

ChildResult runInChild(const std::function<void()>& work, std::chrono::milliseconds limit) {
  using End = ChildResult::End;
  std::fflush(stdout);
  std::signal(SIGCHLD, SIG_DFL);
  const int output = memfd_create("output", MFD_CLOEXEC);
  const pid_t child = output < 0 ? -1 : fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) becomeChild(work, output);

  const auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  bool ended = false;
  while (!ended && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(2ms);
    ended = waitpid(child, &status, WNOHANG) == child;
  }
  // It is not waited for: a process that is stuck in the kernel driver may never end.
  if (!ended) kill(child, SIGKILL);

  std::string text(kMaxOutput, '\0');
  text.resize(std::max<ssize_t>(pread(output, text.data(), text.size(), 0), 0));
  close(output);
  if (!ended) return {End::TimedOut, text};
  if (WIFSIGNALED(status)) return {End::Crashed, text + strsignal(WTERMSIG(status))};
  return {status == 0 ? End::Returned : End::Threw, text};
}

}  // namespace zeppole::doctor
