// Objects, address spaces and binds, after xe_bo.c and xe_vm.c.
#include "sim/node/xe/xe.h"

namespace zeppole::sim::xe {
namespace {

// Each is a set of PAT indices (xe_pat.c). The compressed ones of Xe2 are not coherent.
struct PatTable {
  uint32_t defined, coherent;
};

PatTable patTable(const Device& device) {
  if (device.isa >= IsaFamily::Xe2) return {0xfff0ffff, 0xccc000b6};
  return device.features.patIndex ? PatTable{0x1f, 0x18} : PatTable{0xf, 0x1};
}

bool isCoherent(const Client& client, const drm_xe_vm_bind_op& op) {
  return patTable(client.device).coherent >> op.pat_index & 1;
}

void checkOperation(const Client& client, const drm_xe_vm_bind_op& op) {
  constexpr uint32_t kFlags = DRM_XE_VM_BIND_FLAG_READONLY | DRM_XE_VM_BIND_FLAG_IMMEDIATE |
                              DRM_XE_VM_BIND_FLAG_NULL | DRM_XE_VM_BIND_FLAG_DUMPABLE;
  require(op.pat_index < 32 && (patTable(client.device).defined >> op.pat_index & 1), EINVAL,
          "no such PAT index");
  require(op.op <= DRM_XE_VM_BIND_OP_PREFETCH && (op.flags & ~kFlags) == 0, EINVAL,
          "unknown operation or flags");
  require(!(op.flags & DRM_XE_VM_BIND_FLAG_NULL), EINVAL, "null bindings are not simulated");
  const bool whole = op.op == DRM_XE_VM_BIND_OP_UNMAP_ALL;
  require((op.obj != 0) == (whole || op.op == DRM_XE_VM_BIND_OP_MAP), EINVAL,
          "only MAP and UNMAP_ALL name an object, and they must");
  require(whole ? (op.addr | op.range) == 0 : op.range != 0, EINVAL,
          "all but UNMAP_ALL have a range");
  require(op.op != DRM_XE_VM_BIND_OP_MAP_USERPTR || isCoherent(client, op), EINVAL,
          "user memory needs a coherent PAT index");
  const uint32_t region = op.prefetch_mem_region_instance;
  require(
      region == 0 || (op.op == DRM_XE_VM_BIND_OP_PREFETCH && region == 1 && client.regions() > 1),
      EINVAL, "no such region to prefetch into");
  require((op.obj_offset | op.addr | op.range) % kPageBytes == 0, EINVAL, "not whole pages");
  const uint64_t limit = 1ULL << client.device.addressBits;
  require(op.range <= limit && op.addr <= limit - op.range, EINVAL,
          "beyond the address space; addresses are not sign-extended");
}

void checkObject(const Client& client, const Vm& vm, const drm_xe_vm_bind_op& op,
                 const Object& object) {
  require(op.range <= object.size && op.obj_offset <= object.size - op.range, EINVAL,
          "the range goes beyond the object");
  require(!client.isInDeviceMemory(object) ||
              (op.obj_offset | op.addr | op.range) % client.hardware.devicePageBytes() == 0,
          EINVAL, "not whole pages of device memory");
  require(isCoherent(client, op) || (object.home == &client.hardware && !object.cpuCached), EINVAL,
          "write-back and foreign objects need a coherent PAT index");
  // Linux trusts the caller here, and would guard the object with the wrong fences.
  client.hardware.check(object.privateTo == 0 || object.privateTo == vm.serial,
                        rule::kForeignObject, "VM_BIND",
                        "the object is private to another address space");
}

// An operation that has passed its checks.
struct Change {
  uint32_t operation;
  Mapping mapping;
  std::shared_ptr<Object> object;

  void apply(Scheduler& scheduler, PageTables& tables) const {
    switch (operation) {
      case DRM_XE_VM_BIND_OP_PREFETCH: return;
      case DRM_XE_VM_BIND_OP_UNMAP: return tables.unmap(scheduler, mapping.address, mapping.size);
      case DRM_XE_VM_BIND_OP_UNMAP_ALL: return tables.unmapAll(scheduler, *object);
      default: return tables.map(scheduler, mapping, object);
    }
  }
  bool maps() const { return mapping.host != nullptr; }
};

Change prepare(const Client& client, const Vm& vm, const drm_xe_vm_bind_op& op) {
  const bool readOnly = op.flags & DRM_XE_VM_BIND_FLAG_READONLY;
  Change change{op.op, {op.addr, op.range, nullptr, !readOnly}};
  if (op.op == DRM_XE_VM_BIND_OP_MAP_USERPTR) {
    change.mapping.host = &userValue<std::byte>(op.userptr);
    change.object = std::make_shared<Object>(op.range, change.mapping.host);
    change.object->readOnly = readOnly;
    if (!vm.faulting || (op.flags & DRM_XE_VM_BIND_FLAG_IMMEDIATE)) change.object->checkUserPages();
  } else if (op.obj != 0) {
    change.object = client.objects.get(op.obj);
    checkObject(client, vm, op, *change.object);
    if (op.op == DRM_XE_VM_BIND_OP_MAP) change.mapping.host = change.object->host() + op.obj_offset;
  }
  return change;
}

}  // namespace

std::optional<Mapping> PageTables::find(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto found = bound_.upper_bound(address);
  if (found == bound_.end() || address < found->second.mapping.address) return {};
  return found->second.mapping;
}

void PageTables::map(Scheduler& scheduler, const Mapping& mapping, std::shared_ptr<Object> object) {
  unmap(scheduler, mapping.address, mapping.size);
  const std::lock_guard lock(mutex_);
  bound_.emplace(mapping.address + mapping.size, Bound{mapping, std::move(object)});
}

void PageTables::unmap(Scheduler& scheduler, uint64_t address, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const uint64_t end = address + size;
  for (auto it = bound_.upper_bound(address);
       it != bound_.end() && it->second.mapping.address < end; it = bound_.upper_bound(address)) {
    auto [old, object] = std::move(bound_.extract(it).mapped());
    const auto keep = [&](uint64_t from, uint64_t to) {
      if (from >= to) return;
      bound_[to] = {{from, to - from, old.host + (from - old.address), old.writable}, object};
    };
    keep(old.address, address);
    keep(end, old.address + old.size);
    scheduler.outlast(std::move(object));
  }
}

void PageTables::unmapAll(Scheduler& scheduler, const Object& object) {
  const std::lock_guard lock(mutex_);
  std::erase_if(bound_, [&](const auto& entry) {
    if (entry.second.object.get() != &object) return false;
    scheduler.outlast(entry.second.object);
    return true;
  });
}

void createObject(Client& client, drm_xe_gem_create& args) {
  requireZero(args.extensions, args.pad, args.reserved, args.handle);
  require(args.placement != 0 && (args.placement & ~client.regions()) == 0, EINVAL,
          "no such memory region");
  require(args.flags < 2 * DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM, EINVAL, "unknown flags");
  require(args.size != 0 && args.size % kPageBytes == 0, EINVAL, "the size is not whole pages");
  const Placement placement{(args.placement & kSystemRegion) != 0,
                            (args.placement & kDeviceRegion) != 0,
                            (args.flags & DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM) != 0};
  require(placement.device || !placement.cpuVisible, EINVAL, "only device memory can be visible");
  const bool cached = args.cpu_caching == DRM_XE_GEM_CPU_CACHING_WB;
  require(cached || args.cpu_caching == DRM_XE_GEM_CPU_CACHING_WC, EINVAL, "unknown CPU caching");
  require(!cached || !(placement.device || (args.flags & DRM_XE_GEM_CREATE_FLAG_SCANOUT)), EINVAL,
          "device memory and scanout must be write-combined");
  const uint64_t owner = args.vm_id ? client.vms.get(args.vm_id)->serial : 0;
  require(!placement.device || args.size % client.hardware.devicePageBytes() == 0, EINVAL,
          "the size is not whole pages of device memory");
  const Card& card = client.hardware.card;
  const uint64_t room = placement.system       ? std::max(systemMemoryBytes(), card.memoryBytes)
                        : placement.cpuVisible ? card.visibleMemoryBytes
                                               : card.memoryBytes;
  require(args.size <= room, ENOMEM, "larger than the memory that it may use");
  args.handle = client.createObject(args.size, placement);
  Object& object = *client.objects.get(args.handle);
  object.cpuCached = cached;
  object.privateTo = owner;
}

void getMapOffset(Client& client, drm_xe_gem_mmap_offset& args) {
  requireZero(args.extensions, args.flags, args.reserved);
  args.offset = client.mapOffset(args.handle);
}

std::shared_ptr<Ring> Client::createBindRing() {
  return scheduler.createRing(hardware, {}, std::make_shared<Health>());
}

void createVm(Client& client, drm_xe_vm_create& args) {
  requireZero(args.extensions, args.reserved);
  require(args.flags < 2 * DRM_XE_VM_CREATE_FLAG_FAULT_MODE, EINVAL, "unknown flags");
  const bool faulting = args.flags & DRM_XE_VM_CREATE_FLAG_FAULT_MODE;
  require(!faulting || client.device.isa >= IsaFamily::Xe2, EINVAL, "this GPU cannot take faults");
  require(
      !faulting || args.flags == (DRM_XE_VM_CREATE_FLAG_FAULT_MODE | DRM_XE_VM_CREATE_FLAG_LR_MODE),
      EINVAL, "fault mode is long-running, and has no scratch page");
  auto ring = client.createBindRing();
  args.vm_id = client.vms.add(std::make_shared<Vm>(
      Vm{ring->id + 1, (args.flags & DRM_XE_VM_CREATE_FLAG_LR_MODE) != 0, faulting, ring}));
}

void destroyVm(Client& client, drm_xe_vm_destroy& args) {
  requireZero(args.pad, args.reserved);
  const auto vm = client.vms.get(args.vm_id);
  const auto usesIt = [&](const auto& queue) { return queue && queue->vm == vm; };
  require(!vm->longRunning || vm->faulting || std::ranges::none_of(client.queues.slots(), usesIt),
          EBUSY, "a long-running queue still uses it");
  client.vms.remove(args.vm_id);
  vm->closed = true;
  if (!vm->longRunning) client.scheduler.wait(vm->batches);
}

void bind(Client& client, drm_xe_vm_bind& args) {
  requireZero(args.extensions, args.pad, args.pad2, args.reserved);
  const auto operations = args.num_binds > 1
                              ? userArray<drm_xe_vm_bind_op>(args.vector_of_binds, args.num_binds)
                              : std::span(&args.bind, args.num_binds);
  for (const auto& op : operations) checkOperation(client, op);
  const Queue* queue = args.exec_queue_id ? client.queues.get(args.exec_queue_id).get() : nullptr;
  require(!queue || !queue->vm, EINVAL, "the queue is not one for binds");
  Vm& vm = *client.vms.get(args.vm_id, EINVAL);
  std::vector<Change> changes;
  for (const auto& op : operations) changes.push_back(prepare(client, vm, op));
  Syncs syncs(client, vm, args.syncs, args.num_syncs);
  require(!syncs.userFence || !changes.empty(), EOPNOTSUPP, "a user fence needs an operation");
  if (syncs.userFence) userValue<uint64_t>(syncs.userFence->address);

  Scheduler& scheduler = client.scheduler;
  std::erase_if(vm.announced, [&](const auto& each) { return scheduler.isSignalled(each.second); });
  for (const auto& op : operations) {
    for (const auto& [range, fence] : vm.announced) {
      require(op.addr >= range.end || op.addr + op.range <= range.begin ||
                  op.op == DRM_XE_VM_BIND_OP_PREFETCH,
              EBUSY, "the user fence of the mapping there has not signalled");
    }
  }

  // Unbinding waits for every batch so far, unless those may run for ever.
  if (!vm.longRunning && !std::ranges::all_of(changes, &Change::maps)) syncs.after.add(vm.batches);
  const bool tells = syncs.userFence || !syncs.signalled.empty();
  vm.hasSilentBind = !tells && (vm.hasSilentBind || std::ranges::any_of(changes, &Change::maps));

  auto finish = [&scheduler, tables = vm.tables, changes = std::move(changes),
                 user = syncs.userFence] {
    for (const Change& change : changes) change.apply(scheduler, *tables);
    if (user) std::atomic_ref(userValue<uint64_t>(user->address)) = user->value;
  };
  const Fence fence =
      scheduler.submit(queue ? queue->ring : vm.binds,
                       {.after = std::move(syncs.after), .finish = std::move(finish)});
  syncs.signal(scheduler, fence);
  if (!syncs.userFence || scheduler.isSignalled(fence)) return;
  for (const auto& op : operations) {
    if (op.op != DRM_XE_VM_BIND_OP_MAP && op.op != DRM_XE_VM_BIND_OP_MAP_USERPTR) continue;
    vm.announced.push_back({{op.addr, op.addr + op.range}, fence});
  }
}

}  // namespace zeppole::sim::xe
