#pragma once

#include "src/core/address_map.h"
#include "src/core/platform.h"
#include "src/core/scheduler.h"

namespace zeppole::core {

// Callbacks for the end of an object. The last one added runs first.
template <class HandleType>
class DestructorCallbacks {
 public:
  using Function = void(CL_CALLBACK*)(HandleType, void*);

  void add(Function function, void* data) {
    const std::lock_guard lock(mutex_);
    list_.emplace_back(function, data);
  }
  void run(HandleType handle) const {
    for (auto call = list_.rbegin(); call != list_.rend(); ++call)
      call->first(handle, call->second);
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<Function, void*>> list_;
};

// Each context has its own GPU address space, so a fault in one spares the others.
class Context final : public _cl_context, public Counted {
 public:
  using Notify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

  Context(Device& target, std::vector<cl_context_properties> list, Notify notify, void* notifyData);
  ~Context() override;

  bool listens() const { return notify_ != nullptr; }
  void report(const char* problem) const;

  // Throws CL_MEM_OBJECT_ALLOCATION_FAILURE.
  std::shared_ptr<gpu::Allocation> allocate(uint64_t size,
                                            gpu::Placement placement = gpu::Placement::Host);

  // The queues share one line of GPU work, which takes the highest of their priorities.
  void countQueue(drm::Priority priority, int change);

  // The built-in copy kernels. Needs the scheduler's lock.
  const gpu::Module& transferKernels();

  Device& device;
  const std::vector<cl_context_properties> properties;
  DestructorCallbacks<cl_context> destructorCallbacks;

 private:
  const std::unique_ptr<drm::Context> node_;

 public:
  gpu::Heap heap;
  gpu::Heap codeHeap;
  AddressMap sharedMemory;              // SVM and USM
  AddressMap addressedBuffers;          // those of cl_ext_buffer_device_address
  std::atomic<size_t> hostBuffers = 0;  // how many use the application's memory in place
  Scheduler scheduler;

 private:
  Notify notify_;
  void* notifyData_;

  std::mutex priorityMutex_;
  std::array<int, 3> queueCounts_{};
  drm::Priority priority_ = drm::Priority::Normal;

  std::unique_ptr<gpu::Module> transferKernels_;
};

}  // namespace zeppole::core
