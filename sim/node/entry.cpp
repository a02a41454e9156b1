// The calls that the preloaded library makes, and the table of a process's open nodes.
#include "sim/node/entry.h"

#include <cstdio>

#include "sim/node/i915/i915.h"

namespace zeppole::sim {
namespace {

// Never destroyed: drivers submit and wait from their own exit handlers.
struct Process {
  explicit Process(Session& session) : gpu(session) {}

  const pid_t id = getpid();
  Gpu gpu;
  std::map<int, std::shared_ptr<File>> files;
};

std::atomic<Process*> process;

// A forked child has none of its parent's threads, so it starts afresh.
Process* ensureProcess() {
  Process* seen = process;
  if (seen && seen->id == getpid()) return seen;
  const char* root = std::getenv(kRootVariable);
  Session* session = root ? Session::map(root) : nullptr;
  if (!session) return nullptr;
  auto fresh = std::make_unique<Process>(*session);
  return process.compare_exchange_strong(seen, fresh.get()) ? fresh.release() : seen;
}

int withFile(int descriptor, auto action) {
  Process& current = *process;
  const std::lock_guard lock(current.gpu.mutex);
  try {
    const auto found = current.files.find(descriptor);
    require(found != current.files.end(), EBADF, "the node was closed");
    return action(current, std::shared_ptr(found->second));
  } catch (const Refusal& refusal) {
    if (current.gpu.hardware.session.trace) {
      std::fprintf(stderr, "zeppole-sim:   refused with %s: %s\n", strerrorname_np(refusal.error),
                   refusal.reason);
    }
    return refusal.error;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

int openNode(int descriptor) {
  Process* current = ensureProcess();
  if (!current) return ENODEV;
  const std::lock_guard lock(current->gpu.mutex);
  current->files[descriptor] = std::make_shared<i915::Client>(current->gpu);
  return 0;
}

void duplicateNode(int from, int to) {
  withFile(from, [&](Process& current, const std::shared_ptr<File>& file) {
    current.files[to] = file;
    return 0;
  });
}

void closeNode(int descriptor) {
  withFile(descriptor, [&](Process& current, const std::shared_ptr<File>& file) {
    current.files.erase(descriptor);
    if (file.use_count() == 1) file->release();
    return 0;
  });
}

int ioctlNode(int descriptor, unsigned long request, void* argument) {
  // The kernel sees 32 bits, however the caller's type extended them.
  return withFile(descriptor, [&](Process&, const std::shared_ptr<File>& file) {
    return file->ioctl(static_cast<uint32_t>(request), argument);
  });
}

int mapNode(int descriptor, off_t offset, void* address, size_t size) {
  return withFile(descriptor, [&](Process&, const std::shared_ptr<File>& file) {
    file->map(offset, address, size);
    return 0;
  });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const NodeCalls zeppoleNodeCalls{
    openNode, duplicateNode, closeNode, ioctlNode, mapNode};

}  // namespace zeppole::sim
