#include "src/core/context.h"

#include <system_error>

#include "src/core/queue.h"

namespace zeppole::core {

Context::Context(Device& target, std::vector<cl_context_properties> list, Notify notify,
                 void* notifyData)
    : device(target),
      properties(std::move(list)),
      node_(device.gpu.node->createContext()),
      heap(*node_),
      codeHeap(*node_),
      scheduler(*this, device.gpu, *node_, heap),
      notify_(notify),
      notifyData_(notifyData) {}

Context::~Context() { destructorCallbacks.run(this); }

void Context::report(const char* problem) const {
  if (notify_) notify_(problem, nullptr, 0, notifyData_);
}

std::shared_ptr<gpu::Allocation> Context::allocate(uint64_t size, gpu::Placement placement) {
  try {
    return heap.allocate(size, placement);
  } catch (const std::system_error&) {
    throw Error{CL_MEM_OBJECT_ALLOCATION_FAILURE, "the kernel driver has no memory"};
  }
}

void Context::countQueue(drm::Priority priority, int change) {
  const std::lock_guard lock(priorityMutex_);
  queueCounts_[static_cast<size_t>(priority)] += change;
  drm::Priority highest = priority_;
  for (size_t level = 0; level < queueCounts_.size(); ++level) {
    if (queueCounts_[level] > 0) highest = static_cast<drm::Priority>(level);
  }
  if (std::exchange(priority_, highest) != highest) node_->setPriority(highest);
}

}  // namespace zeppole::core
