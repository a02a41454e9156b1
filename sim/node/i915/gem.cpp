#include <utility>

#include "sim/node/i915/i915.h"

namespace zeppole::sim::i915 {
namespace {

constexpr uint32_t kGpuDomains = I915_GEM_DOMAIN_RENDER | I915_GEM_DOMAIN_SAMPLER |
                                 I915_GEM_DOMAIN_COMMAND | I915_GEM_DOMAIN_INSTRUCTION |
                                 I915_GEM_DOMAIN_VERTEX;

constexpr uint32_t kLastPatIndex = 4, kFirstCoherentPatIndex = 3;

Placement readPlacement(const Client& client, uint64_t extension) {
  const auto& list = userValue<drm_i915_gem_create_ext_memory_regions>(extension);
  require(list.pad == 0 && list.num_regions - 1 < 2, EINVAL, "wrong number of memory regions");
  Placement placement{.system = false};
  for (const auto region :
       userArray<drm_i915_gem_memory_class_instance>(list.regions, list.num_regions)) {
    const bool local =
        region.memory_class == I915_MEMORY_CLASS_DEVICE && client.device.features.localMemory;
    require(
        (local || region.memory_class == I915_MEMORY_CLASS_SYSTEM) && region.memory_instance == 0,
        EINVAL, "no such memory region");
    require(!std::exchange(local ? placement.device : placement.system, true), EINVAL,
            "a memory region is named twice");
  }
  return placement;
}

void create(Client& client, auto& args, Placement placement) {
  const uint64_t page = placement.device ? client.hardware.devicePageBytes() : kPageBytes;
  args.size = (args.size + page - 1) & -page;
  require(args.size != 0, EINVAL, "the size is zero");
  require(args.size <= (placement.system ? systemMemoryBytes() : client.hardware.card.memoryBytes),
          E2BIG, "larger than the memory that it may use");
  args.handle = client.createObject(args.size, placement);
  const Features& features = client.device.features;
  client.objects.get(args.handle)->snooped =
      features.sharedLlc || features.localMemory || features.patIndex;
}

void requireIntegrated(const Client& client) {
  require(!client.device.features.localMemory, ENODEV, "not on discrete cards");
}

Object& tileable(const Client& client, uint32_t handle) {
  require(client.hasAperture(), EOPNOTSUPP, "this GPU has no fence registers");
  return *client.objects.get(handle);
}

}  // namespace

void createObject(Client& client, drm_i915_gem_create& args) { create(client, args, {}); }

void createObjectExtended(Client& client, drm_i915_gem_create_ext& args) {
  require(args.flags <= I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS, EINVAL, "unknown flags");
  std::optional<Placement> given;
  std::optional<uint32_t> pat;
  forEachExtension(args.extensions, [&](uint32_t name, uint64_t extension) {
    require(name <= I915_GEM_CREATE_EXT_SET_PAT, EINVAL, "unknown extension");
    if (name == I915_GEM_CREATE_EXT_MEMORY_REGIONS) {
      require(!given, EINVAL, "the placement is given twice");
      given = readPlacement(client, extension);
      return;
    }
    require(name == I915_GEM_CREATE_EXT_SET_PAT && client.device.features.patIndex, ENODEV,
            "not on this GPU");
    pat = userValue<drm_i915_gem_create_ext_set_pat>(extension).pat_index;
    require(pat <= kLastPatIndex, EINVAL, "no such PAT index");
  });
  Placement placement = given.value_or(Placement{});
  placement.cpuVisible = args.flags != 0;
  require(!placement.cpuVisible || (placement.device && placement.system), EINVAL,
          "CPU access needs device memory, and system memory to spill into");
  create(client, args, placement);
  if (pat) {
    Object& object = *client.objects.get(args.handle);
    object.hasOwnPat = true;
    object.snooped = pat >= kFirstCoherentPatIndex;
  }
}

void wrapUserMemory(Client& client, drm_i915_gem_userptr& args) {
  constexpr uint32_t kFlags =
      I915_USERPTR_READ_ONLY | I915_USERPTR_UNSYNCHRONIZED | I915_USERPTR_PROBE;
  require((args.flags & ~kFlags) == 0, EINVAL, "unknown flags");
  require(args.user_size / kPageBytes <= INT32_MAX, E2BIG, "too large");
  require(args.user_size != 0, EINVAL, "the size is zero");
  require((args.user_ptr | args.user_size) % kPageBytes == 0, EINVAL, "not whole pages");
  require(args.user_ptr - 1 < (1ULL << 47) - args.user_size, EFAULT, "not a user address");
  require(!(args.flags & I915_USERPTR_UNSYNCHRONIZED), ENODEV, "unsynchronised");
  const bool readOnly = args.flags & I915_USERPTR_READ_ONLY;
  require(!readOnly || client.device.isa < IsaFamily::Gen11, ENODEV,
          "Gen11 and Gen12 have no working read-only pages");
  auto* memory = reinterpret_cast<std::byte*>(args.user_ptr);
  require(!(args.flags & I915_USERPTR_PROBE) || msync(memory, args.user_size, MS_ASYNC) == 0,
          EFAULT, "the range is not mapped");
  args.handle = client.objects.add(std::make_shared<Object>(args.user_size, memory));
  client.objects.get(args.handle)->readOnly = readOnly;
}

void getMapOffset(Client& client, drm_i915_gem_mmap_offset& args) {
  require(args.extensions == 0, EINVAL, "unknown extension");
  require(args.flags <= I915_MMAP_OFFSET_FIXED, EINVAL, "unknown mapping type");
  require((args.flags == I915_MMAP_OFFSET_FIXED) == client.device.features.localMemory, ENODEV,
          "discrete cards map in FIXED mode, and only they do");
  require(args.flags != I915_MMAP_OFFSET_GTT, ENODEV, "the aperture is not simulated");
  args.offset = client.mapOffset(args.handle);
  client.objects.get(args.handle)->cpuCached |= args.flags == I915_MMAP_OFFSET_WB;
}

void mapDirectly(Client& client, drm_i915_gem_mmap& args) {
  require(client.hasOldInterfaces(), EOPNOTSUPP, "GEM_MMAP_OFFSET replaces it");
  require(args.flags <= I915_MMAP_WC, EINVAL, "unknown flags");
  Object& object = *client.objects.get(args.handle);
  require(!object.isUserMemory, ENXIO, "user memory cannot be mapped again");
  args.addr_ptr = reinterpret_cast<uint64_t>(object.mapAt(nullptr, args.offset, args.size));
  object.cpuCached |= args.flags != I915_MMAP_WC;
}

void setDomain(Client& client, drm_i915_gem_set_domain& args) {
  requireIntegrated(client);
  require(((args.read_domains | args.write_domain) & kGpuDomains) == 0, EINVAL, "a GPU domain");
  require(args.write_domain == 0 || args.write_domain == args.read_domains, EINVAL,
          "the write domain is not the read domain");
  if (args.read_domains == 0) return;
  const auto object = client.objects.get(args.handle);
  client.scheduler.wait(args.write_domain ? object->users : object->writer);
  object->usesDomains = true;
  if (object->isUserMemory) object->checkUserPages();
}

void setCaching(Client& client, drm_i915_gem_caching& args) {
  requireIntegrated(client);
  require(!client.device.features.patIndex, EOPNOTSUPP, "caching is chosen at creation");
  require(args.caching <= I915_CACHING_DISPLAY, EINVAL, "unknown caching mode");
  Object& object = *client.objects.get(args.handle);
  require(!object.isUserMemory || args.caching == I915_CACHING_CACHED, ENXIO,
          "user memory is always cached");
  object.snooped = args.caching == I915_CACHING_CACHED;
}

void getCaching(Client& client, drm_i915_gem_caching& args) {
  requireIntegrated(client);
  const Object& object = *client.objects.get(args.handle);
  require(!object.hasOwnPat, EOPNOTSUPP, "the object has a PAT index of its own");
  args.caching = object.snooped ? I915_CACHING_CACHED : I915_CACHING_NONE;
}

// Tiling is only a note on the object: it affects the aperture, and not what the GPU sees.
void setTiling(Client& client, drm_i915_gem_set_tiling& args) {
  Object& object = tileable(client, args.handle);
  require(!object.isUserMemory, ENXIO, "user memory cannot be tiled");
  require(args.tiling_mode <= I915_TILING_LAST, EINVAL, "unknown tiling");
  if (args.tiling_mode == I915_TILING_NONE) {
    args.stride = 0;
  } else {
    const uint32_t tileWidth = args.tiling_mode == I915_TILING_Y ? 128 : 512;
    require(args.stride != 0 && args.stride % tileWidth == 0 && args.stride / 128 <= 0x800, EINVAL,
            "the stride does not suit the tiling");
  }
  object.tiling = args.tiling_mode;
  args.swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
}

void getTiling(Client& client, drm_i915_gem_get_tiling& args) {
  args.tiling_mode = tileable(client, args.handle).tiling;
  args.swizzle_mode = args.phys_swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
}

// Nothing is ever purged, which the kernel is free to choose too.
void advise(Client& client, drm_i915_gem_madvise& args) {
  require(args.madv <= I915_MADV_DONTNEED, EINVAL, "unknown advice");
  client.objects.get(args.handle);
  args.retained = 1;
}

// The high half has a bit for each class of engine that reads; the low half names the writer's.
void isBusy(Client& client, drm_i915_gem_busy& args) {
  const Object& object = *client.objects.get(args.handle);
  args.busy =
      (client.scheduler.isSignalled(object.users) ? 0 : 0x10000 << I915_ENGINE_CLASS_RENDER) |
      (client.scheduler.isSignalled(object.writer) ? 0 : I915_ENGINE_CLASS_RENDER + 1);
}

int waitForObject(Client& client, drm_i915_gem_wait& args) {
  require(args.flags == 0, EINVAL, "unknown flags");
  const auto object = client.objects.get(args.bo_handle);
  if (client.scheduler.isSignalled(object->users)) return 0;
  const auto start = Clock::now();
  const bool idle = client.scheduler.wait(object->users, deadlineAfter(start, args.timeout_ns));
  if (args.timeout_ns > 0) {
    args.timeout_ns = std::max<int64_t>(args.timeout_ns - (Clock::now() - start).count(), 0);
  }
  return idle ? 0 : ETIME;
}

}  // namespace zeppole::sim::i915
