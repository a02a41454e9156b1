#include "src/core/compiler_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <memory>

#include "src/core/platform.h"

// The C library's other name for clone. ThreadSanitizer takes `clone` for a fork, and would end an
// application built with it.
extern "C" decltype(clone) __clone;  // NOLINT(bugprone-reserved-identifier)

namespace zeppole::core {
namespace {

using namespace std::chrono_literals;

constexpr size_t kHelperStackSize = 64 << 10;

// A fresh start for the compiler: no descriptor, signal disposition, variable, terminal or working
// directory of the application's.
class Spawn {
 public:
  Spawn(std::string path, int socket) : path_(std::move(path)) {
    posix_spawn_file_actions_init(&actions_);
    posix_spawn_file_actions_adddup2(&actions_, socket, protocol::kServerSocket);
    posix_spawn_file_actions_addopen(&actions_, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions_, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions_, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions_, "/");

    sigset_t signals;
    posix_spawnattr_init(&attributes_);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setflags(&attributes_,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  Spawn(const Spawn&) = delete;
  ~Spawn() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  // The compiler's parent is a helper that shares our memory and ends at once. Made with no exit
  // signal, it is invisible to the application.
  pid_t run() {
    const auto stack = std::make_unique_for_overwrite<std::byte[]>(kHelperStackSize);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t helper =
        __clone(help, stack.get() + kHelperStackSize, CLONE_VM | CLONE_VFORK, this);
    if (helper < 0) error_ = errno;
    if (helper > 0) waitpid(helper, nullptr, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error_ != 0) throw std::system_error(error_, std::generic_category(), "starting " + path_);
    return process_;
  }

 private:
  static int help(void* argument) {
    Spawn& self = *static_cast<Spawn*>(argument);
    const std::array<char*, 3> arguments = {self.path_.data(),
                                            const_cast<char*>(protocol::kServeOption), nullptr};
    const std::array<char*, 1> environment = {nullptr};
    self.error_ = posix_spawn(&self.process_, self.path_.c_str(), &self.actions_, &self.attributes_,
                              arguments.data(), environment.data());
    return 0;
  }

  std::string path_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  pid_t process_ = 0;
  int error_ = 0;
};

bool becomesReadable(int socket, std::chrono::steady_clock::time_point deadline) {
  pollfd watch{.fd = socket, .events = POLLIN};
  do {
    if (poll(&watch, 1, std::chrono::milliseconds(1s).count()) > 0) return true;
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

bool hasLeft(int socket) {
  pollfd watch{.fd = socket, .events = POLLRDHUP};
  return poll(&watch, 1, 0) > 0;
}

}  // namespace

CompilerProcess::CompilerProcess(const std::string& path) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    drm::throwErrno("making the compiler's socket");
  }
  socket_ = drm::File(ends[0]);
  const drm::File theirs(ends[1]);
  const timeval limit{.tv_sec = settings().buildSeconds};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO}) {
    setsockopt(socket_.get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
  process_ = Spawn(path, theirs.get()).run();
}

std::optional<protocol::Reply> CompilerProcess::exchange(std::span<const uint8_t> request) const {
  const std::chrono::seconds limit(settings().buildSeconds);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::optional<protocol::Bytes> reply;
  try {
    protocol::send(socket_.get(), request);
    if (becomesReadable(socket_.get(), deadline)) reply = protocol::receive(socket_.get());
  } catch (const protocol::Error&) {
    reply.reset();
  }
  if (reply) return protocol::decodeReply(*reply);
  if (hasLeft(socket_.get())) return std::nullopt;
  kill(process_, SIGKILL);  // it still holds the socket, so the id is still its own
  throw protocol::Error("the compiler gave no answer within " + std::to_string(limit.count()) +
                        " seconds (ZEPPOLE_BUILD_TIMEOUT)");
}

}  // namespace zeppole::core
