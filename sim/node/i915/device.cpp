// What the device says about itself, and the table of ioctls.
#include "sim/node/i915/i915.h"

namespace zeppole::sim::i915 {
namespace {

// The room that i915 leaves for units (gt/intel_sseu.c). From Gen11 on it shows one slice.
zeppole::Topology largestTopology(const Device& device) {
  switch (device.isa) {
    case IsaFamily::Gen8: return {3, 3, 8};
    case IsaFamily::Gen9:
      return device.features.sharedLlc ? zeppole::Topology{3, 4, 8} : zeppole::Topology{1, 3, 8};
    case IsaFamily::Gen11: return {1, device.topology.subslices(), 8};
    case IsaFamily::Gen12Lp: return {1, 6, 16};
    default: return {1, 32, 16};
  }
}

Answer describeTopology(const Hardware& hardware) {
  const zeppole::Topology room = largestTopology(hardware.device);
  drm_i915_query_topology_info info{};
  info.max_slices = room.slices;
  info.max_subslices = room.subslicesPerSlice;
  info.max_eus_per_subslice = room.eusPerSubslice;
  info.subslice_offset = 1;
  info.subslice_stride = (room.subslicesPerSlice + 7) / 8;
  info.eu_offset = info.subslice_offset + room.slices * info.subslice_stride;
  info.eu_stride = room.eusPerSubslice / 8;
  Answer answer;
  answer.add(info, uint8_t{1});
  answer.addMask(hardware.units.subsliceMask, info.eu_offset - info.subslice_offset);
  for (uint32_t i = 0; i < room.subslices(); ++i) {
    answer.addMask((1U << hardware.units.eusIn(i)) - 1, info.eu_stride);
  }
  return answer;
}

Answer describeEngines(const Hardware& hardware) {
  Answer answer;
  answer.add(drm_i915_query_engine_info{static_cast<uint32_t>(hardware.engines.size())});
  for (const EngineClass engine : hardware.engines) {
    const uint64_t scales = I915_VIDEO_AND_ENHANCE_CLASS_CAPABILITY_SFC;
    const uint64_t capabilities = engine == EngineClass::Video
                                      ? scales | I915_VIDEO_CLASS_CAPABILITY_HEVC
                                  : engine == EngineClass::VideoEnhance ? scales
                                                                        : 0;
    answer.add(drm_i915_engine_info{.engine = {static_cast<uint16_t>(engine), 0},
                                    .flags = I915_ENGINE_INFO_HAS_LOGICAL_INSTANCE,
                                    .capabilities = capabilities});
  }
  return answer;
}

// Without CAP_PERFMON, all memory shows as unallocated.
Answer describeMemory(const Card& card) {
  Answer answer;
  const auto addRegion = [&](uint16_t kind, uint64_t bytes, uint64_t visibleBytes) {
    drm_i915_memory_region_info region{.region = {kind, 0}};
    region.probed_size = region.unallocated_size = bytes;
    region.probed_cpu_visible_size = region.unallocated_cpu_visible_size = visibleBytes;
    answer.add(region);
  };
  answer.add(drm_i915_query_memory_regions{card.memoryBytes ? 2U : 1U});
  addRegion(I915_MEMORY_CLASS_SYSTEM, systemMemoryBytes(), systemMemoryBytes());
  if (card.memoryBytes) {
    addRegion(I915_MEMORY_CLASS_DEVICE, card.memoryBytes, card.visibleMemoryBytes);
  }
  return answer;
}

// Returns the answer's length, or a negative errno.
int answer(const Hardware& hardware, const drm_i915_query_item& item) {
  std::vector<uint8_t> bytes;
  switch (item.query_id) {
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES:
      if (hardware.device.isa < IsaFamily::XeHpg) return -ENODEV;
      [[fallthrough]];
    case DRM_I915_QUERY_TOPOLOGY_INFO: bytes = describeTopology(hardware).bytes; break;
    case DRM_I915_QUERY_ENGINE_INFO: bytes = describeEngines(hardware).bytes; break;
    case DRM_I915_QUERY_MEMORY_REGIONS: bytes = describeMemory(hardware.card).bytes; break;
    case DRM_I915_QUERY_HWCONFIG_BLOB: bytes = hardware.configuration().bytes; break;
    default: return -EINVAL;
  }
  if (bytes.empty()) return -ENODEV;
  const int length = bytes.size();
  if (item.flags != 0 || (item.length != 0 && item.length < length)) return -EINVAL;
  if (item.length == 0) return length;
  if (item.data_ptr == 0) return -EFAULT;
  const auto into = userArray<uint8_t>(item.data_ptr, length);
  // The two lists start with a count and three reserved dwords, which must come in as zeros.
  const size_t checkedFrom = item.query_id == DRM_I915_QUERY_ENGINE_INFO ? 0 : 4;
  const bool isList = checkedFrom == 0 || item.query_id == DRM_I915_QUERY_MEMORY_REGIONS;
  if (isList && std::any_of(&into[checkedFrom], &into[16], std::identity())) return -EINVAL;
  std::ranges::copy(bytes, into.begin());
  return length;
}

int parameter(const Client& client, int name) {
  const Hardware& hardware = client.hardware;
  const Device& device = hardware.device;
  switch (name) {
    case I915_PARAM_CHIPSET_ID: return hardware.card.pciId;
    case I915_PARAM_REVISION: return hardware.card.revision;
    case I915_PARAM_HAS_LLC: return device.features.sharedLlc;
    case I915_PARAM_SUBSLICE_TOTAL: return std::popcount(hardware.units.subsliceMask);
    case I915_PARAM_EU_TOTAL: return hardware.units.eus();
    case I915_PARAM_SLICE_MASK:
    case I915_PARAM_SUBSLICE_MASK:
      require(device.isa < IsaFamily::XeHpg, EINVAL, "the topology query replaces it");
      return name == I915_PARAM_SLICE_MASK ? 1 : static_cast<int>(hardware.units.subsliceMask);
    case I915_PARAM_NUM_FENCES_AVAIL: return client.hasAperture() ? 32 : 0;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return device.timestampHz;
    case I915_PARAM_HAS_SCHEDULER:
      return I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY |
             (device.isa == IsaFamily::Gen8 ? 0 : I915_SCHEDULER_CAP_PREEMPTION);
    case I915_PARAM_HAS_CONTEXT_ISOLATION:
      return 1 << I915_ENGINE_CLASS_RENDER | device.features.computeEngine
                                                 << I915_ENGINE_CLASS_COMPUTE;
    case I915_PARAM_HAS_BLT: return hardware.hasEngine(I915_ENGINE_CLASS_COPY);
    case I915_PARAM_MMAP_GTT_VERSION: return 4;  // has GEM_MMAP_OFFSET
    case I915_PARAM_HAS_ALIASING_PPGTT:          // a full address space for each context
    case I915_PARAM_HAS_GPU_RESET: return 2;     // resets single engines
    case I915_PARAM_MMAP_VERSION:
    case I915_PARAM_HAS_GEM:
    case I915_PARAM_HAS_BSD:
    case I915_PARAM_HAS_VEBOX:
    case I915_PARAM_HAS_EXECBUF2:
    case I915_PARAM_HAS_WAIT_TIMEOUT:
    case I915_PARAM_HAS_EXEC_NO_RELOC:
    case I915_PARAM_HAS_EXEC_HANDLE_LUT:
    case I915_PARAM_HAS_EXEC_SOFTPIN:
    case I915_PARAM_HAS_EXEC_ASYNC:
    case I915_PARAM_HAS_EXEC_CAPTURE:
    case I915_PARAM_HAS_EXEC_FENCE:
    case I915_PARAM_HAS_RELAXED_FENCING:
    case I915_PARAM_HAS_EXEC_BATCH_FIRST:
    case I915_PARAM_HAS_EXEC_FENCE_ARRAY:
    case I915_PARAM_HAS_EXEC_TIMELINE_FENCES:
    case I915_PARAM_HAS_USERPTR_PROBE: return 1;
    case I915_PARAM_HAS_BSD2:
    case I915_PARAM_HAS_POOLED_EU:
    case I915_PARAM_MIN_EU_IN_POOL:
    case I915_PARAM_HAS_SECURE_BATCHES:
    case I915_PARAM_CMD_PARSER_VERSION:
    case I915_PARAM_HAS_EXEC_SUBMIT_FENCE: return 0;
    default: throw Refusal{EINVAL, "unknown parameter"};
  }
}

}  // namespace

void getParameter(Client& client, drm_i915_getparam& args) {
  userValue<int>(reinterpret_cast<uint64_t>(args.value)) = parameter(client, args.param);
}

void query(Client& client, drm_i915_query& args) {
  require(args.flags == 0, EINVAL, "unknown flags");
  for (auto& item : userArray<drm_i915_query_item>(args.items_ptr, args.num_items)) {
    require(item.query_id != 0, EINVAL, "query 0 is reserved");
    item.length = answer(client.hardware, item);
  }
}

void readRegister(Client& client, drm_i915_reg_read& args) {
  require((args.offset & ~I915_REG_READ_8B_WA) == cmd::kTimestampRegister, EINVAL,
          "only the timestamp may be read");
  args.val = client.hardware.timestamp();
}

void getAperture(Client& /*client*/, drm_i915_gem_get_aperture& args) {
  args.aper_size = args.aper_available_size = 1ULL << 32;
}

std::span<const Ioctl> Client::driverIoctls() const {
  static constexpr Ioctl kIoctls[] = {
      ZEPPOLE_IOCTL(I915_GEM_EXECBUFFER2_WR, execute),
      ZEPPOLE_IOCTL(I915_GEM_WAIT, waitForObject),
      ZEPPOLE_IOCTL(I915_GEM_BUSY, isBusy),
      ZEPPOLE_IOCTL(I915_GET_RESET_STATS, getResetStats),
      ZEPPOLE_IOCTL(I915_GEM_CREATE, i915::createObject),
      ZEPPOLE_IOCTL(I915_GEM_CREATE_EXT, createObjectExtended),
      ZEPPOLE_IOCTL(I915_GEM_USERPTR, wrapUserMemory),
      ZEPPOLE_IOCTL(I915_GEM_MMAP_OFFSET, getMapOffset),
      ZEPPOLE_IOCTL(I915_GEM_MMAP, mapDirectly),
      ZEPPOLE_IOCTL(I915_GEM_SET_DOMAIN, setDomain),
      ZEPPOLE_IOCTL(I915_GEM_SET_CACHING, setCaching),
      ZEPPOLE_IOCTL(I915_GEM_GET_CACHING, getCaching),
      ZEPPOLE_IOCTL(I915_GEM_SET_TILING, setTiling),
      ZEPPOLE_IOCTL(I915_GEM_GET_TILING, getTiling),
      ZEPPOLE_IOCTL(I915_GEM_MADVISE, advise),
      ZEPPOLE_IOCTL(I915_REG_READ, readRegister),
      ZEPPOLE_IOCTL(I915_GETPARAM, getParameter),
      ZEPPOLE_IOCTL(I915_QUERY, query),
      ZEPPOLE_IOCTL(I915_GEM_GET_APERTURE, getAperture),
      ZEPPOLE_IOCTL(I915_GEM_CONTEXT_CREATE_EXT, createContext),
      ZEPPOLE_IOCTL(I915_GEM_CONTEXT_DESTROY, destroyContext),
      ZEPPOLE_IOCTL(I915_GEM_CONTEXT_GETPARAM, getContextParameter),
      ZEPPOLE_IOCTL(I915_GEM_CONTEXT_SETPARAM, setContextParameter),
      ZEPPOLE_IOCTL(I915_GEM_VM_CREATE, createVm),
      ZEPPOLE_IOCTL(I915_GEM_VM_DESTROY, destroyVm),
  };
  return kIoctls;
}

}  // namespace zeppole::sim::i915
