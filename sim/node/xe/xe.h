// The ioctls of Linux's xe driver, with its checks and errors as of Linux 6.12.
#pragma once

#include <xe_drm.h>

#include "sim/node/file.h"

namespace zeppole::sim::xe {

// Memory regions, as bits of a placement.
constexpr uint32_t kSystemRegion = 1, kDeviceRegion = 2;
constexpr uint64_t kNormalPriority = 1;  // the highest without CAP_SYS_NICE

// The page tables of an address space. Batches read them while binds change them.
class PageTables final : public AddressSpace {
 public:
  std::optional<Mapping> find(uint64_t address) const override;
  void map(Scheduler& scheduler, const Mapping& mapping, std::shared_ptr<Object> object);
  // A mapping that the range covers in part keeps the rest.
  void unmap(Scheduler& scheduler, uint64_t address, uint64_t size);
  void unmapAll(Scheduler& scheduler, const Object& object);

 private:
  struct Bound {
    Mapping mapping;
    std::shared_ptr<Object> object;
  };

  mutable std::mutex mutex_;
  std::map<uint64_t, Bound> bound_;  // by the address of their end
};

struct Vm {
  uint64_t serial;
  bool longRunning, faulting;
  std::shared_ptr<Ring> binds;
  std::shared_ptr<PageTables> tables = std::make_shared<PageTables>();
  FenceSet batches;
  std::vector<std::pair<Range, Fence>> announced;  // mappings with a user fence still to come
  bool hasSilentBind = false;  // no fence tells when the latest mapping is in place
  bool closed = false;
};

struct Queue {
  std::shared_ptr<Ring> ring;
  std::shared_ptr<Vm> vm;  // null in a queue for binds
};

class Client final : public File {
 public:
  using File::File;

  Identity identity() const override { return {"xe", "20201103", "Intel Xe Graphics", 1, 1}; }
  std::span<const Ioctl> driverIoctls() const override;
  void release() override;

  uint32_t regions() const {
    return kSystemRegion | (device.features.localMemory ? kDeviceRegion : 0);
  }
  EngineClass findEngine(const drm_xe_engine_class_instance& engine) const;
  std::shared_ptr<Ring> createBindRing();
  // Drops what is queued, and waits for what is running.
  void kill(const Ring& ring);

  HandleTable<Vm> vms{hardware.session, "no such address space"};
  HandleTable<Queue> queues{hardware.session, "no such queue"};
};

// The syncs of a bind or a batch.
struct Syncs {
  Syncs(const Client& client, const Vm& vm, uint64_t list, uint32_t count);
  void signal(Scheduler& scheduler, Fence fence) const;

  struct UserFence {
    uint64_t address, value;
  };

  FenceSet after;
  std::vector<std::pair<SyncObject*, uint64_t>> signalled;
  std::optional<UserFence> userFence;
};

void query(Client& client, drm_xe_device_query& args);

void createObject(Client& client, drm_xe_gem_create& args);
void getMapOffset(Client& client, drm_xe_gem_mmap_offset& args);
void createVm(Client& client, drm_xe_vm_create& args);
void destroyVm(Client& client, drm_xe_vm_destroy& args);
void bind(Client& client, drm_xe_vm_bind& args);

void createQueue(Client& client, drm_xe_exec_queue_create& args);
void destroyQueue(Client& client, drm_xe_exec_queue_destroy& args);
void getQueueProperty(Client& client, drm_xe_exec_queue_get_property& args);
int execute(Client& client, drm_xe_exec& args);
int waitForUserFence(Client& client, drm_xe_wait_user_fence& args);

}  // namespace zeppole::sim::xe
