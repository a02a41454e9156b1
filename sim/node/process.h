// What the kernel holds for one process: its GPUs, and the descriptors that lead to them.
#pragma once

#include <map>

#include "sim/node/refusal.h"
#include "sim/node/scheduler.h"

namespace zeppole::sim {

// An open node, dma-buf, sync file or sync object. Its calls may throw a Refusal.
class Descriptor {
 public:
  virtual ~Descriptor() = default;

  // Gives 0 or an errno.
  virtual int ioctl(unsigned long /*request*/, void* /*argument*/) { return ENOTTY; }
  virtual void map(uint64_t /*offset*/, void* /*address*/, size_t /*size*/) {
    throw Refusal{ENODEV, "this kind of descriptor cannot be mapped"};
  }
  // What poll() waits for, if the real descriptor does not tell.
  virtual const FenceSet* pollFences(int /*events*/) const { return nullptr; }
  // Its last copy is being closed.
  virtual void release() {}
};

struct Process {
  explicit Process(Session& run) : session(run), scheduler(run) {}

  // Hands out a real descriptor that was just made, or fails with its errno.
  int adopt(int number, std::shared_ptr<Descriptor> descriptor) {
    require(number >= 0, errno, "cannot make a descriptor");
    descriptors[number] = std::move(descriptor);
    follow(number);
    return number;
  }

  template <class Kind>
  Kind& get(int number) const {
    const auto found = descriptors.find(number);
    auto* kind = found == descriptors.end() ? nullptr : dynamic_cast<Kind*>(found->second.get());
    require(kind != nullptr, EINVAL, "the descriptor is of another kind, or from another process");
    return *kind;
  }

  const pid_t id = getpid();
  Session& session;
  Scheduler scheduler;
  std::array<std::optional<Hardware>, kMaxCards> gpus;
  std::map<int, std::shared_ptr<Descriptor>> descriptors;
  void (*follow)(int descriptor) = nullptr;  // in the preloaded library
};

}  // namespace zeppole::sim
