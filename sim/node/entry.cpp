// The calls that the preloaded library makes, and the table of a process's open nodes.
#include "sim/node/entry.h"

#include <cstdio>

#include "sim/node/i915/i915.h"
#include "sim/node/xe/xe.h"

namespace zeppole::sim {
namespace {

// Never destroyed: drivers submit and wait from their own exit handlers.
std::atomic<Process*> process;

// A forked child has none of its parent's threads, so it starts afresh.
Process* ensureProcess() {
  Process* seen = process;
  if (seen && seen->id == getpid()) return seen;
  Session* session = Session::current();
  if (!session) return nullptr;
  auto fresh = std::make_unique<Process>(*session);
  return process.compare_exchange_strong(seen, fresh.get()) ? fresh.release() : seen;
}

int withFile(int descriptor, auto action) {
  Process& current = *process;
  const std::lock_guard lock(current.scheduler.mutex);
  try {
    const auto found = current.descriptors.find(descriptor);
    require(found != current.descriptors.end(), EBADF, "the node was closed");
    return action(current, std::shared_ptr(found->second));
  } catch (const Refusal& refusal) {
    if (current.session.trace) {
      std::fprintf(stderr, "zeppole-sim:   refused with %s: %s\n", strerrorname_np(refusal.error),
                   refusal.reason);
    }
    return refusal.error;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

int openNode(int descriptor, unsigned index, void (*adopt)(int)) {
  Process* current = ensureProcess();
  if (!current || index >= kMaxCards || current->session.faults.unplugged) return ENODEV;
  const Card& card = current->session.cards[index];
  if (card.denied) return EACCES;
  const std::lock_guard lock(current->scheduler.mutex);
  current->follow = adopt;
  auto& gpu = current->gpus[index];
  if (!gpu) gpu.emplace(current->session, card);
  if (card.driver == KernelDriver::Xe) {
    current->descriptors[descriptor] = std::make_shared<xe::Client>(*current, *gpu);
  } else {
    current->descriptors[descriptor] = std::make_shared<i915::Client>(*current, *gpu);
  }
  return 0;
}

void duplicateNode(int from, int to) {
  withFile(from, [&](Process& current, const std::shared_ptr<Descriptor>& file) {
    current.descriptors[to] = file;
    return 0;
  });
}

void closeNode(int descriptor) {
  withFile(descriptor, [&](Process& current, const std::shared_ptr<Descriptor>& file) {
    current.descriptors.erase(descriptor);
    if (file.use_count() == 1) file->release();
    return 0;
  });
}

int ioctlNode(int descriptor, unsigned long request, void* argument) {
  // The kernel sees 32 bits, however the caller's type extended them.
  return withFile(descriptor, [&](Process&, const std::shared_ptr<Descriptor>& file) {
    return file->ioctl(static_cast<uint32_t>(request), argument);
  });
}

int mapNode(int descriptor, off_t offset, void* address, size_t size) {
  return withFile(descriptor, [&](Process&, const std::shared_ptr<Descriptor>& file) {
    file->map(offset, address, size);
    return 0;
  });
}

int pollableNode(int descriptor, int events) {
  int pollable = -1;
  withFile(descriptor, [&](Process& current, const std::shared_ptr<Descriptor>& file) {
    if (const FenceSet* fences = file->pollFences(events)) {
      pollable = current.scheduler.watch(*fences);
    }
    return 0;
  });
  return pollable;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const NodeCalls zeppoleNodeCalls{
    openNode, duplicateNode, closeNode, ioctlNode, mapNode, pollableNode};

}  // namespace zeppole::sim
