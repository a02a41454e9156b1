// An open render node: what the DRM core keeps for any driver, and its ioctls.
#pragma once

#include <drm.h>

#include <cstring>
#include <map>
#include <queue>
#include <span>

#include "sim/node/process.h"

namespace zeppole::sim {

// Like the kernel's, it hands out the lowest free number, so that a stale handle soon bites.
template <class Value>
class HandleTable {
 public:
  HandleTable(Session& session, const char* missing)
      : open_(session.handles), missing_(missing), slots_(1) {}
  HandleTable(const HandleTable&) = delete;
  ~HandleTable() { open_ -= slots_.size() - 1 - free_.size(); }

  uint32_t add(std::shared_ptr<Value> value) {
    ++open_;
    if (free_.empty()) {
      slots_.push_back(std::move(value));
      return slots_.size() - 1;
    }
    const uint32_t handle = free_.top();
    free_.pop();
    slots_[handle] = std::move(value);
    return handle;
  }

  const std::shared_ptr<Value>& get(uint64_t handle, int error = ENOENT) const {
    require(handle < slots_.size() && slots_[handle], error, missing_);
    return slots_[handle];
  }

  std::shared_ptr<Value> remove(uint32_t handle, int error = ENOENT) {
    get(handle, error);
    --open_;
    free_.push(handle);
    return std::move(slots_[handle]);
  }

  // Free slots are null.
  std::span<const std::shared_ptr<Value>> slots() const { return slots_; }

 private:
  std::atomic<int64_t>& open_;
  const char* missing_;
  std::vector<std::shared_ptr<Value>> slots_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_;
};

// A binary sync object is a timeline whose only point is 0.
class SyncObject {
 public:
  // Null until something is submitted for the point; 0 means the latest.
  const FenceSet* find(uint64_t point) const;
  void set(const Scheduler& scheduler, uint64_t point, FenceSet fences);
  void reset() { points_.clear(); }
  uint64_t lastPoint(const Scheduler& scheduler, bool signalled) const;

 private:
  std::map<uint64_t, FenceSet> points_;  // each set includes those before it
};

class File;

struct Ioctl {
  unsigned long request;
  const char* name;
  int (*call)(File& file, unsigned long request, void* argument);
};

class File : public Descriptor {
 public:
  File(Process& owner, Hardware& gpu)
      : process(owner), scheduler(owner.scheduler), hardware(gpu), device(gpu.device) {}

  int ioctl(unsigned long request, void* argument) final;
  void map(uint64_t offset, void* address, size_t size) final;
  // Waits until the GPU has let go of this file's user memory.
  void release() override;

  uint64_t mapOffset(uint32_t handle);
  uint32_t createObject(uint64_t size, Placement placement);
  bool isInDeviceMemory(const Object& object) const {
    return object.placement.device && object.home == &hardware;
  }

  struct Identity {
    const char *name, *date, *description;
    int major, minor;
  };
  virtual Identity identity() const = 0;
  virtual std::span<const Ioctl> driverIoctls() const = 0;

  Process& process;
  Scheduler& scheduler;
  Hardware& hardware;
  const Device& device;
  HandleTable<Object> objects{hardware.session, "no such object"};
  HandleTable<SyncObject> syncObjects{hardware.session, "no such sync object"};
};

// Calls a handler as the DRM core does: on a copy of the argument, cut or extended with zeros to
// the size that the handler knows. A handler returns nothing, or an errno that is no refusal.
template <class Result, class Owner, class Argument>
int callHandler(Result (*handler)(Owner&, Argument&), File& file, unsigned long request,
                void* user) {
  const size_t size = std::min<size_t>(_IOC_SIZE(request), sizeof(Argument));
  require(user != nullptr, EFAULT, "null argument");
  Argument argument{};
  if (request & IOC_IN) std::memcpy(&argument, user, size);
  int error = 0;
  if constexpr (std::is_void_v<Result>) {
    handler(static_cast<Owner&>(file), argument);
  } else {
    error = handler(static_cast<Owner&>(file), argument);
  }
  if (request & IOC_OUT) std::memcpy(user, &argument, size);
  return error;
}

#define ZEPPOLE_IOCTL(name, handler)                                             \
  Ioctl {                                                                        \
    DRM_IOCTL_##name, #name, [](auto& from, unsigned long request, void* user) { \
      return callHandler(handler, from, request, user);                          \
    }                                                                            \
  }

std::span<const Ioctl> syncObjectIoctls();

}  // namespace zeppole::sim
