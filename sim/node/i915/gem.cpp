#include "sim/node/i915/i915.h"

namespace zeppole::sim::i915 {
namespace {

constexpr uint32_t kGpuDomains = I915_GEM_DOMAIN_RENDER | I915_GEM_DOMAIN_SAMPLER |
                                 I915_GEM_DOMAIN_COMMAND | I915_GEM_DOMAIN_INSTRUCTION |
                                 I915_GEM_DOMAIN_VERTEX;

void checkPlacement(uint64_t extension) {
  const auto& placement = userValue<drm_i915_gem_create_ext_memory_regions>(extension);
  require(placement.pad == 0 && placement.num_regions == 1, EINVAL, "there is one memory region");
  const auto& region = userValue<drm_i915_gem_memory_class_instance>(placement.regions);
  require(region.memory_class == I915_MEMORY_CLASS_SYSTEM && region.memory_instance == 0, EINVAL,
          "no such memory region");
}

}  // namespace

void createObject(Client& client, drm_i915_gem_create& args) {
  args.size = (args.size + kPageBytes - 1) & -kPageBytes;
  require(args.size != 0, EINVAL, "the size is zero");
  require(args.size <= systemMemoryBytes(), E2BIG, "larger than the machine's memory");
  args.handle = client.objects.add(std::make_shared<Object>(args.size));
}

void createObjectExtended(Client& client, drm_i915_gem_create_ext& args) {
  require(args.flags == 0, EINVAL, "no flag applies without device memory");
  forEachExtension(args.extensions, [](uint32_t name, uint64_t extension) {
    constexpr uint32_t kSetPat = 2;
    require(name <= kSetPat, EINVAL, "unknown extension");
    require(name == I915_GEM_CREATE_EXT_MEMORY_REGIONS, ENODEV, "not on this GPU");
    checkPlacement(extension);
  });
  drm_i915_gem_create plain{.size = args.size};
  createObject(client, plain);
  args.size = plain.size;
  args.handle = plain.handle;
}

void wrapUserMemory(Client& client, drm_i915_gem_userptr& args) {
  constexpr uint32_t kUnsupported = I915_USERPTR_READ_ONLY | I915_USERPTR_UNSYNCHRONIZED;
  require((args.flags & ~(kUnsupported | I915_USERPTR_PROBE)) == 0, EINVAL, "unknown flags");
  require(args.user_size / kPageBytes <= INT32_MAX, E2BIG, "too large");
  require(args.user_size != 0, EINVAL, "the size is zero");
  require((args.user_ptr | args.user_size) % kPageBytes == 0, EINVAL, "not whole pages");
  require(args.user_ptr - 1 < (1ULL << 47) - args.user_size, EFAULT, "not a user address");
  // Gen11 and Gen12 have no working read-only pages (gen8_ppgtt_create).
  require((args.flags & kUnsupported) == 0, ENODEV, "read-only or unsynchronised");
  auto* memory = reinterpret_cast<std::byte*>(args.user_ptr);
  require(!(args.flags & I915_USERPTR_PROBE) || msync(memory, args.user_size, MS_ASYNC) == 0,
          EFAULT, "the range is not mapped");
  args.handle = client.objects.add(std::make_shared<Object>(args.user_size, memory));
}

void getMapOffset(Client& client, drm_i915_gem_mmap_offset& args) {
  require(args.extensions == 0, EINVAL, "unknown extension");
  require(args.flags <= I915_MMAP_OFFSET_FIXED, EINVAL, "unknown mapping type");
  require(args.flags != I915_MMAP_OFFSET_FIXED, ENODEV, "FIXED is for discrete cards");
  require(args.flags != I915_MMAP_OFFSET_GTT, ENODEV, "the simulated GPU has no aperture");
  args.offset = client.mapOffset(args.handle);
}

void setDomain(Client& client, drm_i915_gem_set_domain& args) {
  require(((args.read_domains | args.write_domain) & kGpuDomains) == 0, EINVAL, "a GPU domain");
  require(args.write_domain == 0 || args.write_domain == args.read_domains, EINVAL,
          "the write domain is not the read domain");
  if (args.read_domains == 0) return;
  const auto object = client.objects.get(args.handle);
  client.gpu.wait(args.write_domain ? object->users : object->writer);
  if (object->isUserMemory) object->checkUserPages();
}

void setCaching(Client& client, drm_i915_gem_caching& args) {
  require(args.caching <= I915_CACHING_DISPLAY, EINVAL, "unknown caching mode");
  Object& object = *client.objects.get(args.handle);
  require(!object.isUserMemory || args.caching == I915_CACHING_CACHED, ENXIO,
          "user memory is always cached");
  object.caching = args.caching == I915_CACHING_CACHED ? args.caching : I915_CACHING_NONE;
}

void getCaching(Client& client, drm_i915_gem_caching& args) {
  args.caching = client.objects.get(args.handle)->caching;
}

// Tiling is only a note on the object: it affects the aperture, and not what the GPU sees.
void setTiling(Client& client, drm_i915_gem_set_tiling& args) {
  Object& object = *client.objects.get(args.handle);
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
  args.tiling_mode = client.objects.get(args.handle)->tiling;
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
  args.busy = (client.gpu.isSignalled(object.users) ? 0 : 0x10000 << I915_ENGINE_CLASS_RENDER) |
              (client.gpu.isSignalled(object.writer) ? 0 : I915_ENGINE_CLASS_RENDER + 1);
}

int waitForObject(Client& client, drm_i915_gem_wait& args) {
  require(args.flags == 0, EINVAL, "unknown flags");
  const auto object = client.objects.get(args.bo_handle);
  if (client.gpu.isSignalled(object->users)) return 0;
  const auto now = Clock::now();
  const std::chrono::nanoseconds timeout(args.timeout_ns);
  const bool forever = args.timeout_ns < 0 || timeout > Clock::time_point::max() - now;
  const bool idle = client.gpu.wait(object->users, forever ? Deadline() : now + timeout);
  if (args.timeout_ns > 0) {
    args.timeout_ns = std::max<int64_t>((timeout - (Clock::now() - now)).count(), 0);
  }
  return idle ? 0 : ETIME;
}

}  // namespace zeppole::sim::i915
