// What the device says about itself (xe_query.c), and the table of ioctls.
#include <utility>

#include "sim/node/xe/xe.h"

namespace zeppole::sim::xe {
namespace {

Answer describeEngines(const Hardware& hardware) {
  Answer answer;
  answer.add(drm_xe_query_engines{static_cast<uint32_t>(hardware.engines.size())});
  for (const EngineClass engine : hardware.engines) {
    answer.add(drm_xe_engine{{static_cast<uint16_t>(engine)}});
  }
  return answer;
}

Answer describeMemory(const Hardware& hardware) {
  const Card& card = hardware.card;
  Answer answer;
  // TTM lets drivers have half of the system's memory.
  answer.add(drm_xe_query_mem_regions{card.memoryBytes ? 2U : 1U},
             drm_xe_mem_region{DRM_XE_MEM_REGION_CLASS_SYSMEM, 0, kPageBytes,
                               systemMemoryBytes() / 2 & -kPageBytes});
  if (card.memoryBytes) {
    answer.add(drm_xe_mem_region{DRM_XE_MEM_REGION_CLASS_VRAM, 1,
                                 static_cast<uint32_t>(hardware.devicePageBytes()),
                                 card.memoryBytes, 0, card.visibleMemoryBytes});
  }
  return answer;
}

Answer describeConfiguration(const Hardware& hardware) {
  const Card& card = hardware.card;
  const uint64_t values[] = {card.pciId | uint64_t{card.revision} << 16, card.memoryBytes != 0,
                             hardware.devicePageBytes(), hardware.device.addressBits,
                             kNormalPriority};
  Answer answer;
  answer.add(drm_xe_query_config{std::size(values)}, values);
  return answer;
}

// The media unit, which is a second GT from Meteor Lake on, is left out.
Answer describeTiles(const Client& client) {
  const Device& device = client.device;
  drm_xe_gt gt{.reference_clock = device.timestampHz};
  gt.near_mem_regions = device.features.localMemory ? kDeviceRegion : kSystemRegion;
  gt.far_mem_regions = client.regions() ^ gt.near_mem_regions;
  if (device.features.patIndex) {  // the same GPUs have the GMD_ID register
    gt.ip_ver_major = device.architecture();
    gt.ip_ver_minor = device.release();
    gt.ip_ver_rev = device.ipVersion & 0x3f;
  }
  Answer answer;
  answer.add(drm_xe_query_gt_list{1}, gt);
  return answer;
}

Answer describeTopology(const Hardware& hardware) {
  const Device& device = hardware.device;
  Answer answer;
  const auto addMask = [&](uint16_t type, uint32_t bytes, uint64_t mask) {
    answer.add(drm_xe_query_topology_mask{0, type, bytes});
    answer.addMask(mask, bytes);
  };
  const uint32_t subslices = hardware.units.subsliceMask;
  addMask(DRM_XE_TOPO_DSS_GEOMETRY, 16, subslices);
  addMask(DRM_XE_TOPO_DSS_COMPUTE, 16, device.features.computeEngine ? subslices : 0);
  addMask(DRM_XE_TOPO_L3_BANK, 8, (1ULL << device.topology.subslices()) - 1);
  addMask(device.minSimdWidth == 16 ? DRM_XE_TOPO_SIMD16_EU_PER_DSS : DRM_XE_TOPO_EU_PER_DSS, 8,
          (1U << device.topology.eusPerSubslice) - 1);
  return answer;
}

void readClocks(const Client& client, drm_xe_query_engine_cycles& args) {
  constexpr clockid_t kClocks[] = {CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME,
                                   CLOCK_BOOTTIME, CLOCK_TAI};
  require(std::ranges::count(kClocks, args.clockid) != 0, EINVAL, "unknown clock");
  client.findEngine(args.eci);
  const uint64_t before = client.hardware.nanoseconds();
  timespec now{};
  clock_gettime(args.clockid, &now);
  args.cpu_timestamp = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  args.engine_cycles = client.hardware.timestamp();
  args.cpu_delta = client.hardware.nanoseconds() - before;
  args.width = client.device.timestampBits;
}

void describeFirmware(drm_xe_query_uc_fw_version& args) {
  requireZero(args.pad, args.pad2, args.reserved);
  require(args.uc_type <= XE_QUERY_UC_TYPE_HUC, EINVAL, "unknown firmware");
  require(args.uc_type != XE_QUERY_UC_TYPE_HUC, ENODEV, "no media firmware");
  args = {.major_ver = 1, .minor_ver = 13, .patch_ver = 4};
}

// Returns whether the caller wants the answer, and not just its size.
bool takeSize(drm_xe_device_query& args, size_t size) {
  require(args.size == 0 || args.size == size, EINVAL, "wrong size");
  return std::exchange(args.size, size) != 0;
}

}  // namespace

EngineClass Client::findEngine(const drm_xe_engine_class_instance& engine) const {
  require(
      hardware.hasEngine(engine.engine_class) && engine.engine_instance == 0 && engine.gt_id == 0,
      EINVAL, "no such engine");
  return static_cast<EngineClass>(engine.engine_class);
}

void query(Client& client, drm_xe_device_query& args) {
  requireZero(args.extensions, args.reserved);
  const Hardware& hardware = client.hardware;
  Answer answer;
  switch (args.query) {
    case DRM_XE_DEVICE_QUERY_ENGINES: answer = describeEngines(hardware); break;
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS: answer = describeMemory(hardware); break;
    case DRM_XE_DEVICE_QUERY_CONFIG: answer = describeConfiguration(hardware); break;
    case DRM_XE_DEVICE_QUERY_GT_LIST: answer = describeTiles(client); break;
    case DRM_XE_DEVICE_QUERY_HWCONFIG: answer = hardware.configuration(); break;
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY: answer = describeTopology(hardware); break;
    case DRM_XE_DEVICE_QUERY_OA_UNITS: answer.add(drm_xe_query_oa_units{}); break;
    case DRM_XE_DEVICE_QUERY_ENGINE_CYCLES:
      if (takeSize(args, sizeof(drm_xe_query_engine_cycles))) {
        readClocks(client, userValue<drm_xe_query_engine_cycles>(args.data));
      }
      return;
    case DRM_XE_DEVICE_QUERY_UC_FW_VERSION:
      if (takeSize(args, sizeof(drm_xe_query_uc_fw_version))) {
        describeFirmware(userValue<drm_xe_query_uc_fw_version>(args.data));
      }
      return;
    default: throw Refusal{EINVAL, "unknown query"};
  }
  if (takeSize(args, answer.bytes.size())) {
    std::ranges::copy(answer.bytes, userArray<uint8_t>(args.data, args.size).begin());
  }
}

std::span<const Ioctl> Client::driverIoctls() const {
  static constexpr Ioctl kIoctls[] = {
      ZEPPOLE_IOCTL(XE_EXEC, execute),
      ZEPPOLE_IOCTL(XE_WAIT_USER_FENCE, waitForUserFence),
      ZEPPOLE_IOCTL(XE_EXEC_QUEUE_GET_PROPERTY, getQueueProperty),
      ZEPPOLE_IOCTL(XE_VM_BIND, bind),
      ZEPPOLE_IOCTL(XE_GEM_CREATE, xe::createObject),
      ZEPPOLE_IOCTL(XE_GEM_MMAP_OFFSET, getMapOffset),
      ZEPPOLE_IOCTL(XE_DEVICE_QUERY, query),
      ZEPPOLE_IOCTL(XE_VM_CREATE, createVm),
      ZEPPOLE_IOCTL(XE_VM_DESTROY, destroyVm),
      ZEPPOLE_IOCTL(XE_EXEC_QUEUE_CREATE, createQueue),
      ZEPPOLE_IOCTL(XE_EXEC_QUEUE_DESTROY, destroyQueue),
  };
  return kIoctls;
}

}  // namespace zeppole::sim::xe
