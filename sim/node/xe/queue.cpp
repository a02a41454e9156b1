// Queues, batches and their syncs, after xe_exec_queue.c, xe_exec.c, xe_sync.c and
// xe_wait_user_fence.c. The caller is taken to have no capabilities.
#include "sim/node/xe/xe.h"

namespace zeppole::sim::xe {
namespace {

constexpr uint32_t kJobMilliseconds = 5000, kPreemptionMilliseconds = 640;
constexpr uint64_t kJobsInRing = (16 << 10) / 192;
constexpr uint32_t kMaxSyncs = 1024;

void checkProperties(uint64_t extension) {
  for (int depth = 0; extension != 0; ++depth) {
    require(depth < 16, E2BIG, "too many extensions");
    const auto& set = userValue<drm_xe_ext_set_property>(extension);
    requireZero(set.base.name, set.base.pad, set.pad);
    if (set.property == DRM_XE_EXEC_QUEUE_SET_PROPERTY_PRIORITY) {
      require(set.value <= kNormalPriority + 1, EINVAL, "no such priority");
      require(set.value <= kNormalPriority, EPERM, "needs CAP_SYS_NICE");
    } else {
      require(set.property == DRM_XE_EXEC_QUEUE_SET_PROPERTY_TIMESLICE, EINVAL, "unknown property");
      require(set.value >= 1 && set.value <= 10'000'000, EINVAL, "the time slice is out of range");
    }
    extension = set.base.next_extension;
  }
}

bool holds(const drm_xe_wait_user_fence& args) {
  const uint64_t found = std::atomic_ref(userValue<uint64_t>(args.addr)) & args.mask;
  const uint64_t wanted = args.value & args.mask;
  switch (args.op) {
    case DRM_XE_UFENCE_WAIT_OP_EQ: return found == wanted;
    case DRM_XE_UFENCE_WAIT_OP_NEQ: return found != wanted;
    case DRM_XE_UFENCE_WAIT_OP_GT: return found > wanted;
    case DRM_XE_UFENCE_WAIT_OP_GTE: return found >= wanted;
    case DRM_XE_UFENCE_WAIT_OP_LT: return found < wanted;
    default: return found <= wanted;
  }
}

// The ring writes it after the batch and its flush, so its address is the GPU's.
void writeUserFence(Hardware& hardware, const PageTables& tables, Syncs::UserFence fence) {
  const uint64_t address = fence.address % (1ULL << 48);
  const auto mapping = tables.find(address);
  hardware.check(mapping && mapping->writable, rule::kUnmappedMemory, "EXEC",
                 "the user fence is not at a writable GPU address");
  if (!mapping || !mapping->writable) return;
  std::byte* host = mapping->host + (address - mapping->address);
  std::atomic_ref(*reinterpret_cast<uint64_t*>(host)) = fence.value;
}

}  // namespace

Syncs::Syncs(const Client& client, const Vm& vm, uint64_t list, uint32_t count) {
  require(count <= kMaxSyncs, EINVAL, "too many syncs");
  for (const drm_xe_sync& sync : userArray<drm_xe_sync>(list, count)) {
    requireZero(sync.reserved);
    require(sync.flags <= DRM_XE_SYNC_FLAG_SIGNAL && sync.type <= DRM_XE_SYNC_TYPE_USER_FENCE,
            EINVAL, "unknown type or flags of a sync");
    const bool signals = sync.flags != 0;
    if (sync.type == DRM_XE_SYNC_TYPE_USER_FENCE) {
      require(signals, EOPNOTSUPP, "only the CPU can wait for a user fence");
      require(sync.addr % 8 == 0, EINVAL, "the user fence is not aligned");
      require(!userFence, EINVAL, "more than one user fence");
      userFence = {sync.addr, sync.timeline_value};
      continue;
    }
    require(!signals || !vm.longRunning, EOPNOTSUPP,
            "a long-running address space cannot signal sync objects");
    const bool timeline = sync.type == DRM_XE_SYNC_TYPE_TIMELINE_SYNCOBJ;
    require(sync.addr >> 32 == 0 && (!timeline || sync.timeline_value != 0), EINVAL,
            "a handle of 64 bits, or point 0 of a timeline");
    SyncObject& object = *client.syncObjects.get(sync.handle);
    const uint64_t point = timeline ? sync.timeline_value : 0;
    if (signals) {
      signalled.emplace_back(&object, point);
    } else {
      const FenceSet* fences = object.find(point);
      require(fences != nullptr, EINVAL, "waits for what was never submitted");
      after.add(*fences);
    }
  }
}

void Syncs::signal(Scheduler& scheduler, Fence fence) const {
  for (const auto& [object, point] : signalled) object->set(scheduler, point, FenceSet(fence));
  if (!signalled.empty()) scheduler.wakeWaiters();
}

void Client::kill(const Ring& ring) {
  ring.health->banned = true;
  scheduler.wakeWaiters();
  // What waits for another queue has not started, and now never will.
  scheduler.waitUntil({}, [&] { return !ring.running; });
}

void Client::release() {
  for (const auto& vm : vms.slots()) {
    if (vm) vm->binds->health->banned = true;
  }
  const auto open = queues.slots();
  for (const auto& queue : std::vector(open.begin(), open.end())) {
    if (queue) kill(*queue->ring);
  }
}

void createQueue(Client& client, drm_xe_exec_queue_create& args) {
  requireZero(args.flags, args.reserved);
  require(args.width == 1 && args.num_placements != 0, EINVAL, "there is one engine of a class");
  const auto engines = userArray<drm_xe_engine_class_instance>(args.instances, args.num_placements);
  Queue queue;
  if (engines[0].engine_class == DRM_XE_ENGINE_CLASS_VM_BIND) {
    require(engines.size() == 1 && engines[0].engine_instance == 0 && engines[0].gt_id == 0, EINVAL,
            "no such engine");
    queue.ring = client.createBindRing();
  } else {
    const EngineClass engine = client.findEngine(engines[0]);
    for (const auto& other : engines) {
      require(client.findEngine(other) == engine, EINVAL, "engines of two classes");
    }
    queue.vm = client.vms.get(args.vm_id);
    const uint32_t limit = queue.vm->longRunning ? 0 : kJobMilliseconds;
    queue.ring = client.scheduler.createRing(
        client.hardware, {engine, limit, kPreemptionMilliseconds}, std::make_shared<Health>());
    queue.ring->health->recoverable = false;
  }
  checkProperties(args.extensions);
  args.exec_queue_id = client.queues.add(std::make_shared<Queue>(std::move(queue)));
}

void destroyQueue(Client& client, drm_xe_exec_queue_destroy& args) {
  requireZero(args.pad, args.reserved);
  client.kill(*client.queues.remove(args.exec_queue_id)->ring);
}

void getQueueProperty(Client& client, drm_xe_exec_queue_get_property& args) {
  requireZero(args.reserved);
  const Queue& queue = *client.queues.get(args.exec_queue_id);
  require(args.property == DRM_XE_EXEC_QUEUE_GET_PROPERTY_BAN, EINVAL, "unknown property");
  args.value = queue.ring->health->banned;
}

int execute(Client& client, drm_xe_exec& args) {
  requireZero(args.extensions, args.pad, args.reserved);
  const Queue& queue = *client.queues.get(args.exec_queue_id);
  require(queue.vm != nullptr, EINVAL, "the queue is one for binds");
  require(args.num_batch_buffer <= 1, EINVAL, "more batches than the queue is wide");
  Vm& vm = *queue.vm;
  require(!queue.ring->health->banned && !vm.closed, ECANCELED,
          "the queue was banned after a hang, or its address space is closed");
  Syncs syncs(client, vm, args.syncs, args.num_syncs);
  Scheduler& scheduler = client.scheduler;
  Work work{.start = args.address % (1ULL << 48), .after = std::move(syncs.after)};
  if (args.num_batch_buffer != 0) {
    // Other queues wait inside the kernel, where there is room for any number.
    if (vm.longRunning && scheduler.backlog(*queue.ring) >= kJobsInRing) return EWOULDBLOCK;
    client.hardware.check(!vm.hasSilentBind || vm.faulting, rule::kUnfencedBind, "EXEC",
                          "the last bind signals nothing, so it may not be done yet");
    work.memory = vm.tables;
    if (syncs.userFence) {
      work.finish = [&hardware = client.hardware, tables = vm.tables.get(),
                     fence = *syncs.userFence] { writeUserFence(hardware, *tables, fence); };
    }
  }
  const Fence fence = scheduler.submit(queue.ring, std::move(work));
  vm.batches.add(fence);
  syncs.signal(scheduler, fence);
  return 0;
}

// It looks again only at an interrupt: when a job ends, or where a batch asks for one.
int waitForUserFence(Client& client, drm_xe_wait_user_fence& args) {
  requireZero(args.extensions, args.pad, args.pad2, args.reserved);
  require(args.flags <= DRM_XE_UFENCE_WAIT_FLAG_ABSTIME && args.op <= DRM_XE_UFENCE_WAIT_OP_LTE,
          EINVAL, "unknown flags or operation");
  require(args.addr % 8 == 0, EINVAL, "the fence is not aligned");
  const auto health =
      args.exec_queue_id ? client.queues.get(args.exec_queue_id)->ring->health : nullptr;
  if (holds(args)) return 0;
  const bool absolute = args.flags != 0;
  const auto start = Clock::now();
  const auto& unplugged = client.hardware.session.faults.unplugged;
  const auto isReset = [&] { return (health && health->banned) || unplugged; };
  client.scheduler.waitUntil(deadlineAfter(absolute ? Clock::time_point() : start, args.timeout),
                             [&] { return holds(args) || isReset(); });
  if (!absolute && args.timeout > 0) {
    args.timeout = std::max<int64_t>(args.timeout - (Clock::now() - start).count(), 0);
  }
  return holds(args) ? 0 : isReset() ? EIO : ETIME;
}

}  // namespace zeppole::sim::xe
