#include "src/core/compiler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <mutex>

#include "src/core/cache.h"
#include "src/core/compiler_process.h"

namespace zeppole::core {
namespace {

constexpr size_t kMaxIdleCompilers = 4;

struct Compilers {
  std::string path;
  std::mutex mutex;
  std::vector<CompilerProcess> idle;  // threads that build at once each get their own
};

Compilers& compilers();

std::string findCompiler() {
  Dl_info driver{};
  std::array<char, PATH_MAX> resolved{};
  if (dladdr(reinterpret_cast<void*>(&compilers), &driver) == 0 ||
      !realpath(driver.dli_fname, resolved.data())) {
    return {};
  }
  const std::string file = resolved.data();
  return file.substr(0, file.rfind('/') + 1) + ZEPPOLE_COMPILER_FROM_DRIVER;
}

Compilers& compilers() {
  static auto& instance = *new Compilers{findCompiler()};
  return instance;
}

[[gnu::constructor]] void prepareAtLoad() {
  // The driver may have been loaded by a relative path, which a later chdir would spoil.
  compilers();
  // A fork must neither talk to its parent's compilers nor keep them alive.
  pthread_atfork([] { compilers().mutex.lock(); }, [] { compilers().mutex.unlock(); },
                 [] {
                   compilers().idle.clear();
                   compilers().mutex.unlock();
                 });
}

std::optional<CompilerProcess> takeIdle() {
  const std::lock_guard lock(compilers().mutex);
  std::vector<CompilerProcess>& idle = compilers().idle;
  if (idle.empty()) return std::nullopt;
  CompilerProcess process = std::move(idle.back());
  idle.pop_back();
  return process;
}

protocol::Reply ask(const protocol::Request& request) {
  const protocol::Bytes message = protocol::encode(request);
  std::optional<protocol::Reply> reply;
  std::optional<CompilerProcess> process = takeIdle();
  if (process) reply = process->exchange(message);
  if (!reply) {  // an idle one may have left
    process.emplace(compilers().path);
    reply = process->exchange(message);
  }
  if (!reply) throw protocol::Error("the compiler crashed or was killed");

  const std::lock_guard lock(compilers().mutex);
  if (compilers().idle.size() < kMaxIdleCompilers) compilers().idle.push_back(std::move(*process));
  return std::move(*reply);
}

std::string workingDirectory() {
  std::array<char, PATH_MAX> path{};
  return getcwd(path.data(), path.size()) ? path.data() : "";
}

bool mayInclude(const protocol::Request& request) {
  const auto mentions = [](const std::string& text) {
    return text.find("include") != std::string::npos;
  };
  return mentions(request.source) || mentions(request.options);
}

}  // namespace

uint64_t compilerIdentity() {
  static const uint64_t identity = [] {
    struct stat file{};
    stat(compilers().path.c_str(), &file);
    return protocol::hashContents(ZEPPOLE_VERSION " " + std::to_string(file.st_size) + " " +
                                  std::to_string(file.st_mtim.tv_sec) + "." +
                                  std::to_string(file.st_mtim.tv_nsec));
  }();
  return identity;
}

protocol::Reply compile(const Device& device, protocol::Request request) {
  request.device = device.gpu.model.name;
  request.debug = settings().debug.forCompiler();
  request.fp64 = device.fp64;

  // Most programs include nothing, and should hit from any working directory.
  const bool includes = mayInclude(request);
  if (includes) request.workingDirectory = workingDirectory();
  std::optional<CacheEntry> entry;
  if (settings().cache && !settings().cacheDir.empty()) {
    entry.emplace(settings().cacheDir, protocol::encode(request), compilerIdentity());
    if (auto cached = entry->load()) return std::move(*cached);
  }

  if (!includes) request.workingDirectory = workingDirectory();
  try {
    protocol::Reply reply = ask(request);
    if (entry && reply.status == protocol::Status::Success && reply.cacheable &&
        (includes || reply.includes.empty())) {
      entry->store(reply);
    }
    return reply;
  } catch (const std::runtime_error& error) {
    return {.log = std::string("error: ") + error.what() + "\n"};
  }
}

}  // namespace zeppole::core
