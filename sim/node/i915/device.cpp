// What the device says about itself, and the table of ioctls.
#include "sim/node/i915/i915.h"

namespace zeppole::sim::i915 {
namespace {

using Bytes = std::vector<uint8_t>;

template <class Value>
void append(Bytes& bytes, const Value& value) {
  const auto* first = reinterpret_cast<const uint8_t*>(&value);
  bytes.insert(bytes.end(), first, first + sizeof value);
}

uint16_t maskBytes(uint32_t units) { return (units + 7) / 8; }

void appendMask(Bytes& bytes, uint32_t units) {
  for (uint32_t i = 0; i < units; i += 8) bytes.push_back(0xff >> (8 - std::min(units - i, 8U)));
}

Bytes describeTopology(const zeppole::Topology& topology) {
  drm_i915_query_topology_info info{};
  info.max_slices = topology.slices;
  info.max_subslices = topology.subslicesPerSlice;
  info.max_eus_per_subslice = topology.eusPerSubslice;
  info.subslice_offset = maskBytes(topology.slices);
  info.subslice_stride = maskBytes(topology.subslicesPerSlice);
  info.eu_offset = info.subslice_offset + topology.slices * info.subslice_stride;
  info.eu_stride = maskBytes(topology.eusPerSubslice);
  Bytes bytes;
  append(bytes, info);
  appendMask(bytes, topology.slices);
  for (uint32_t i = 0; i < topology.slices; ++i) appendMask(bytes, topology.subslicesPerSlice);
  for (uint32_t i = 0; i < topology.subslices(); ++i) appendMask(bytes, topology.eusPerSubslice);
  return bytes;
}

// Returns the answer's length, or a negative errno.
int answer(const Device& device, const drm_i915_query_item& item) {
  Bytes bytes;
  switch (item.query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO: bytes = describeTopology(device.topology); break;
    case DRM_I915_QUERY_ENGINE_INFO:
      append(bytes, drm_i915_query_engine_info{.num_engines = 1});
      append(bytes, drm_i915_engine_info{.engine = {I915_ENGINE_CLASS_RENDER, 0},
                                         .flags = I915_ENGINE_INFO_HAS_LOGICAL_INSTANCE});
      break;
    case DRM_I915_QUERY_MEMORY_REGIONS: {
      drm_i915_memory_region_info region{.region = {I915_MEMORY_CLASS_SYSTEM, 0}};
      region.probed_size = region.unallocated_size = region.probed_cpu_visible_size =
          region.unallocated_cpu_visible_size = systemMemoryBytes();
      append(bytes, drm_i915_query_memory_regions{.num_regions = 1});
      append(bytes, region);
      break;
    }
    case DRM_I915_QUERY_HWCONFIG_BLOB:
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES: return -ENODEV;
    default: return -EINVAL;
  }
  const int length = bytes.size();
  if (item.flags != 0 || (item.length != 0 && item.length < length)) return -EINVAL;
  if (item.length == 0) return length;
  if (item.data_ptr == 0) return -EFAULT;
  const auto into = userArray<uint8_t>(item.data_ptr, length);
  // The two lists start with a count and three reserved dwords, which must come in as zeros.
  const size_t checkedFrom = item.query_id == DRM_I915_QUERY_ENGINE_INFO ? 0 : 4;
  if (item.query_id != DRM_I915_QUERY_TOPOLOGY_INFO &&
      std::any_of(&into[checkedFrom], &into[16], std::identity())) {
    return -EINVAL;
  }
  std::ranges::copy(bytes, into.begin());
  return length;
}

int parameter(const Hardware& hardware, int name) {
  const Device& device = hardware.device;
  switch (name) {
    case I915_PARAM_CHIPSET_ID: return hardware.session.pciId;
    case I915_PARAM_REVISION: return kPciRevision;
    case I915_PARAM_HAS_LLC: return device.features.sharedLlc;
    case I915_PARAM_SUBSLICE_TOTAL: return device.topology.subslices();
    case I915_PARAM_EU_TOTAL: return device.topology.eus();
    case I915_PARAM_SLICE_MASK: return (1 << device.topology.slices) - 1;
    case I915_PARAM_SUBSLICE_MASK: return (1 << device.topology.subslicesPerSlice) - 1;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return device.timestampHz;
    case I915_PARAM_HAS_SCHEDULER:
      return I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY |
             I915_SCHEDULER_CAP_PREEMPTION;
    case I915_PARAM_HAS_CONTEXT_ISOLATION: return 1 << I915_ENGINE_CLASS_RENDER;
    case I915_PARAM_MMAP_GTT_VERSION: return 4;  // has GEM_MMAP_OFFSET
    case I915_PARAM_HAS_ALIASING_PPGTT:          // a full address space for each context
    case I915_PARAM_HAS_GPU_RESET: return 2;     // resets single engines
    case I915_PARAM_MMAP_VERSION:
    case I915_PARAM_HAS_GEM:
    case I915_PARAM_HAS_EXECBUF2:
    case I915_PARAM_HAS_WAIT_TIMEOUT:
    case I915_PARAM_HAS_EXEC_NO_RELOC:
    case I915_PARAM_HAS_EXEC_HANDLE_LUT:
    case I915_PARAM_HAS_EXEC_SOFTPIN:
    case I915_PARAM_HAS_EXEC_ASYNC:
    case I915_PARAM_HAS_EXEC_CAPTURE:
    case I915_PARAM_HAS_EXEC_BATCH_FIRST:
    case I915_PARAM_HAS_EXEC_FENCE_ARRAY:
    case I915_PARAM_HAS_EXEC_TIMELINE_FENCES:
    case I915_PARAM_HAS_USERPTR_PROBE: return 1;
    case I915_PARAM_HAS_BSD:
    case I915_PARAM_HAS_BSD2:
    case I915_PARAM_HAS_BLT:
    case I915_PARAM_HAS_VEBOX:
    case I915_PARAM_HAS_POOLED_EU:
    case I915_PARAM_MIN_EU_IN_POOL:
    case I915_PARAM_HAS_SECURE_BATCHES:
    case I915_PARAM_CMD_PARSER_VERSION:
    case I915_PARAM_HAS_EXEC_FENCE:
    case I915_PARAM_HAS_EXEC_SUBMIT_FENCE: return 0;
    default: throw Refusal{EINVAL, "unknown parameter"};
  }
}

}  // namespace

uint64_t systemMemoryBytes() {
  static const uint64_t bytes = sysconf(_SC_PHYS_PAGES) * kPageBytes;
  return bytes;
}

void getParameter(Client& client, drm_i915_getparam& args) {
  userValue<int>(reinterpret_cast<uint64_t>(args.value)) =
      parameter(client.gpu.hardware, args.param);
}

void query(Client& client, drm_i915_query& args) {
  require(args.flags == 0, EINVAL, "unknown flags");
  for (auto& item : userArray<drm_i915_query_item>(args.items_ptr, args.num_items)) {
    require(item.query_id != 0, EINVAL, "query 0 is reserved");
    item.length = answer(client.gpu.hardware.device, item);
  }
}

void readRegister(Client& client, drm_i915_reg_read& args) {
  require((args.offset & ~I915_REG_READ_8B_WA) == cmd::kTimestampRegister, EINVAL,
          "only the timestamp may be read");
  args.val = client.gpu.hardware.timestamp();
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
      ZEPPOLE_IOCTL(I915_GEM_CREATE, createObject),
      ZEPPOLE_IOCTL(I915_GEM_CREATE_EXT, createObjectExtended),
      ZEPPOLE_IOCTL(I915_GEM_USERPTR, wrapUserMemory),
      ZEPPOLE_IOCTL(I915_GEM_MMAP_OFFSET, getMapOffset),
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
