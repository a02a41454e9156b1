// GEM_EXECBUFFER2, after gem/i915_gem_execbuffer.c. Every object must be soft-pinned: Tiger Lake is
// the last GPU that takes relocations, and no compute driver uses them there.
#include "sim/node/i915/i915.h"
#include "sim/node/sharing.h"

namespace zeppole::sim::i915 {
namespace {

constexpr uint64_t kAddressMask = (1ULL << 48) - 1;
constexpr uint64_t kIllegalFlags = static_cast<uint64_t>(__I915_EXEC_UNKNOWN_FLAGS) |
                                   I915_EXEC_CONSTANTS_MASK | I915_EXEC_RESOURCE_STREAMER |
                                   I915_EXEC_GEN7_SOL_RESET;

uint64_t canonical(uint64_t address) { return static_cast<int64_t>(address << 16) >> 16; }

void checkArguments(const drm_i915_gem_execbuffer2& args) {
  require(args.buffer_count != 0, EINVAL, "no objects");
  require((args.flags & kIllegalFlags) == 0, EINVAL, "unknown flags");
  require(!(args.flags & I915_EXEC_FENCE_SUBMIT), EINVAL, "submit fences are not simulated");
  require((args.flags & (I915_EXEC_FENCE_ARRAY | I915_EXEC_USE_EXTENSIONS)) ||
              (args.num_cliprects == 0 && args.cliprects_ptr == 0),
          EINVAL, "clip rectangles");
  require(args.DR1 == 0 && (args.DR4 == 0 || args.DR4 == ~0U), EINVAL, "DR1 or DR4 set");
  require((args.batch_start_offset | args.batch_len) % 8 == 0, EINVAL,
          "the batch's offset or length is not a multiple of 8");
  require(!(args.flags & I915_EXEC_SECURE), ENODEV, "no secure batches");
}

// Returns the object's 48-bit address.
uint64_t checkEntry(const Client& client, const drm_i915_gem_exec_object2& entry,
                    const Object& object) {
  require(entry.relocation_count == 0 && (entry.flags & EXEC_OBJECT_PINNED), EINVAL,
          "only soft-pinned objects without relocations are simulated");
  require((entry.flags & (__EXEC_OBJECT_UNKNOWN_FLAGS | EXEC_OBJECT_NEEDS_GTT)) == 0, EINVAL,
          "unknown object flags");
  require((entry.alignment & (entry.alignment - 1)) == 0, EINVAL, "alignment is no power of two");
  require(entry.offset == canonical(entry.offset & -kPageBytes), EINVAL,
          "the address is not a page's, sign-extended from bit 47");
  require(entry.alignment == 0 || entry.offset % entry.alignment == 0, EINVAL,
          "the address breaks the object's alignment");
  require(!(entry.flags & EXEC_OBJECT_PAD_TO_SIZE) || entry.pad_to_size % kPageBytes == 0, EINVAL,
          "the padded size is not whole pages");
  const uint64_t address = entry.offset & kAddressMask;
  const bool wide = entry.flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS;
  require(address + object.size <= (wide ? client.addressSpaceBytes() : (1ULL << 32) - kPageBytes),
          EINVAL,
          "the object ends beyond the address space, or beyond 4 GiB without the 48-bit flag");
  require(!client.isInDeviceMemory(object) || address % client.hardware.devicePageBytes() == 0,
          EINVAL, "the address is not aligned to a page of device memory");
  return address;
}

uint64_t batchAddress(const Client& client, const drm_i915_gem_execbuffer2& args,
                      const drm_i915_gem_exec_object2& entry) {
  const uint64_t size = client.objects.get(entry.handle)->size;
  require(!(entry.flags & EXEC_OBJECT_WRITE), EINVAL, "the batch is marked as written");
  require(args.batch_start_offset < size && args.batch_len <= size - args.batch_start_offset,
          EINVAL, "the batch lies beyond its object");
  return (entry.offset & kAddressMask) + args.batch_start_offset;
}

// Before Linux 6.2, an object in memory of large pages takes whole page tables (i915_vma_insert).
void checkPageTables(Client& client, std::span<const drm_i915_gem_exec_object2> entries) {
  constexpr uint64_t kTableBytes = 2 << 20;
  if (client.hardware.devicePageBytes() == kPageBytes) return;
  std::vector<std::pair<uint64_t, const Object*>> placed;
  for (const auto& entry : entries) {
    placed.emplace_back(entry.offset & kAddressMask, client.objects.get(entry.handle).get());
  }
  std::ranges::sort(placed);
  for (size_t i = 0; i < placed.size(); ++i) {
    const auto [address, object] = placed[i];
    const uint64_t last = (address + object->size - 1) | (kTableBytes - 1);
    const bool isAlone =
        address % kTableBytes == 0 && (i + 1 == placed.size() || placed[i + 1].first > last);
    client.hardware.check(isAlone || !client.isInDeviceMemory(*object), rule::kSharedPageTable,
                          "GEM_EXECBUFFER2",
                          "an object in device memory does not have its 2 MiB ranges to itself, "
                          "which Linux 6.0 and 6.1 refuse");
  }
}

// The sync objects that a submission waits for and signals.
struct Syncs {
  void add(const Client& client, drm_i915_gem_exec_fence fence, uint64_t point, bool timeline) {
    require((fence.flags & __I915_EXEC_FENCE_UNKNOWN_FLAGS) == 0, EINVAL, "unknown fence flags");
    SyncObject& object = *client.syncObjects.get(fence.handle);
    const bool signals = fence.flags & I915_EXEC_FENCE_SIGNAL;
    if (fence.flags & I915_EXEC_FENCE_WAIT) {
      require(!signals || point == 0, EINVAL, "waits for the point that it signals");
      const FenceSet* fences = object.find(point);
      require(fences || (timeline && signals), EINVAL, "waits for what was never submitted");
      if (fences) after.add(*fences);
    }
    if (signals) signalled.emplace_back(&object, point);
  }

  FenceSet after;
  std::vector<std::pair<SyncObject*, uint64_t>> signalled;
};

Syncs findSyncs(const Client& client, const drm_i915_gem_execbuffer2& args) {
  Syncs syncs;
  if (args.flags & I915_EXEC_FENCE_IN) {
    syncs.after = syncFileFences(client.process, static_cast<int>(args.rsvd2));
  }
  const bool array = args.flags & I915_EXEC_FENCE_ARRAY;
  if (args.flags & I915_EXEC_USE_EXTENSIONS) {
    require(!array && args.num_cliprects == 0, EINVAL, "extensions together with a fence array");
    forEachExtension(args.cliprects_ptr, [&](uint32_t name, uint64_t extension) {
      require(name == DRM_I915_GEM_EXECBUFFER_EXT_TIMELINE_FENCES, EINVAL, "unknown extension");
      const auto& list = userValue<drm_i915_gem_execbuffer_ext_timeline_fences>(extension);
      const auto fences = userArray<drm_i915_gem_exec_fence>(list.handles_ptr, list.fence_count);
      const auto points = userArray<uint64_t>(list.values_ptr, list.fence_count);
      for (size_t i = 0; i < fences.size(); ++i) syncs.add(client, fences[i], points[i], true);
    });
  } else if (array) {
    for (const auto fence :
         userArray<drm_i915_gem_exec_fence>(args.cliprects_ptr, args.num_cliprects)) {
      syncs.add(client, fence, 0, false);
    }
  }
  return syncs;
}

std::shared_ptr<Ring> selectRing(Client& client, const drm_i915_gem_execbuffer2& args) {
  const Context& context = client.useContext(i915_execbuffer2_get_context_id(args));
  const size_t index = args.flags & I915_EXEC_RING_MASK;
  require(context.hasEngineMap || index == I915_EXEC_BSD || !(args.flags & I915_EXEC_BSD_MASK),
          EINVAL, "video flags for another engine");
  require(index < context.rings.size() && context.rings[index], EINVAL, "no such engine");
  return context.rings[index];
}

}  // namespace

void execute(Client& client, drm_i915_gem_execbuffer2& args) {
  Scheduler& scheduler = client.scheduler;
  checkArguments(args);
  const auto entries = userArray<drm_i915_gem_exec_object2>(args.buffers_ptr, args.buffer_count);
  auto ring = selectRing(client, args);
  scheduler.throttle(*ring);  // the last step that lets other threads in
  require(!ring->health->banned, EIO, "the context was banned after a hang");
  Syncs syncs = findSyncs(client, args);

  auto bindings = std::make_shared<Bindings>();
  bindings->reserve(entries.size());
  uint64_t deviceBytes = 0;
  for (const auto& entry : entries) {
    const auto& object = client.objects.get(entry.handle);
    bindings->add(checkEntry(client, entry, *object), object);
    require(!(entry.flags & EXEC_OBJECT_CAPTURE) || client.hasOldInterfaces() ||
                !ring->health->recoverable,
            EINVAL, "error capture needs a context that is not recoverable");
    if (!object->placement.system) deviceBytes += object->size;
    client.hardware.check(object->snooped || !object->cpuCached || object->usesDomains,
                          rule::kUnsnoopedMemory, "GEM_EXECBUFFER2",
                          "an object is mapped write-back, but the GPU does not see the CPU's "
                          "caches for it; each access needs a clflush");
    // The kernel pins user pages once, and hears of it if they go. We must look again each time,
    // but only if a kernel could touch them.
    if (object->isUserMemory && (!object->submitted || client.hardware.runsKernels)) {
      object->checkUserPages();
    }
    if (!(entry.flags & EXEC_OBJECT_ASYNC)) {
      syncs.after.add(entry.flags & EXEC_OBJECT_WRITE ? object->users : object->writer);
    }
  }
  const bool batchFirst = args.flags & I915_EXEC_BATCH_FIRST;
  const uint64_t start = batchAddress(client, args, batchFirst ? entries.front() : entries.back());
  require(bindings->seal(), ENOSPC, "two objects overlap");
  require(deviceBytes <= client.hardware.card.memoryBytes || !client.device.features.localMemory,
          ENXIO, "the objects do not fit into device memory");
  checkPageTables(client, entries);

  const Fence fence =
      scheduler.submit(std::move(ring), {std::move(bindings), start, std::move(syncs.after)});
  for (const auto& entry : entries) {
    Object& object = *client.objects.get(entry.handle);
    object.submitted = true;
    if (scheduler.isSignalled(fence)) continue;
    object.users.add(fence);
    if (entry.flags & EXEC_OBJECT_WRITE) object.writer.add(fence);
  }
  for (const auto& [object, point] : syncs.signalled) {
    object->set(scheduler, point, FenceSet(fence));
  }
  if (!syncs.signalled.empty()) scheduler.wakeWaiters();
  if (args.flags & I915_EXEC_FENCE_OUT) {
    const uint64_t descriptor = makeSyncFile(client.process, FenceSet(fence));
    args.rsvd2 = descriptor << 32 | static_cast<uint32_t>(args.rsvd2);
  }
}

}  // namespace zeppole::sim::i915
