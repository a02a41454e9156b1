// Every address space is a long-running one, whose jobs have no time limit. Such a one may not
// signal sync objects, so binds and batches report their end through fences in our own memory.
#include <xe_drm.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <mutex>

#include "src/drm/shared_handles.h"

namespace zeppole::drm {
namespace {

// What a context must know of its device.
struct Setup {
  int node;
  drm_xe_engine_class_instance engine{};
  uint32_t systemRegion = 0, localRegion = 0;  // as masks
  uint64_t maxPriority = 0;
  mutable SharedHandles handles;
};

drm_xe_sync userFence(uint64_t address, uint64_t value) {
  return {.type = DRM_XE_SYNC_TYPE_USER_FENCE,
          .flags = DRM_XE_SYNC_FLAG_SIGNAL,
          .addr = address,
          .timeline_value = value};
}

class XeContext final : public Context {
 public:
  XeContext(const Device& owner, const Setup& setup)
      : Context(owner), setup_(setup), node_(setup.node) {
    writesSerial = true;
    // The hardware prefetches past the end of buffers, and Xe2 reads at a buffer surface's null
    // auxiliary address (Wa_14019708328). A scratch page makes both harmless.
    const drm_xe_vm_create create{.flags = DRM_XE_VM_CREATE_FLAG_LR_MODE |
                                           DRM_XE_VM_CREATE_FLAG_SCRATCH_PAGE};
    vm_ = call(node_, DRM_IOCTL_XE_VM_CREATE, create, "creating an address space").vm_id;
  }

  ~XeContext() override {
    destroyQueue(queue_);
    drm_xe_vm_destroy destroy{.vm_id = vm_};
    drmIoctl(node_, DRM_IOCTL_XE_VM_DESTROY, &destroy);
  }

  Object create(uint64_t address, uint64_t size, Placement placement) override {
    // What does not fit the card, or its visible part, goes to system memory.
    const bool host = placement == Placement::Host;
    const drm_xe_gem_create create{
        .size = size,
        .placement = setup_.systemRegion | (host ? 0 : setup_.localRegion),
        .flags = placement == Placement::Visible ? DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM : 0U,
        .vm_id = vm_,
        .cpu_caching =
            host ? uint16_t{DRM_XE_GEM_CPU_CACHING_WB} : uint16_t{DRM_XE_GEM_CPU_CACHING_WC}};
    const Object object{call(node_, DRM_IOCTL_XE_GEM_CREATE, create, "allocating").handle, address,
                        size};
    return prepared(node_, object, [&] {
      if (placement != Placement::Hidden) {
        const drm_xe_gem_mmap_offset map{.handle = object.handle};
        mapForCpu(node_, object, call(node_, DRM_IOCTL_XE_GEM_MMAP_OFFSET, map, "mapping").offset);
      }
      bind(object, host ? device.model.patCoherent : device.model.patLocal);
    });
  }

  Object import(void* pages, uint64_t address, uint64_t size) override {
    const Object object{0, address, size};
    bind(object, device.model.patCoherent, pages);
    return object;
  }

  // The kernel takes only a coherent mapping of memory whose caching it does not know.
  Object attach(int dmaBuf, uint64_t address, uint64_t size) override {
    const Object object{setup_.handles.open(node_, dmaBuf), address, size};
    try {
      bind(object, device.model.patCoherent);
    } catch (...) {
      setup_.handles.close(node_, object.handle);
      throw;
    }
    return object;
  }

  // Binds run in order, so a later use of these addresses need not wait for this.
  void destroy(const Object& object) noexcept override {
    drm_xe_vm_bind unbind = request(object, DRM_XE_VM_BIND_OP_UNMAP, device.model.patCoherent);
    drmIoctl(node_, DRM_IOCTL_XE_VM_BIND, &unbind);
    if (object.handle != 0) setup_.handles.close(node_, object.handle);
  }

  void submit(const Submission& submission) override {
    // A queue's priority is fixed, and two queues keep no order, so it changes only when idle.
    const Priority wanted = wantedPriority_;
    if (queue_ == 0 || (wanted != priority_ && submission.followsIdle)) {
      destroyQueue(queue_.exchange(createQueue(wanted)));
      priority_ = wanted;
    }
    const uint64_t batch = submission.objects[0].address;
    const drm_xe_sync fence = userFence(batch, submission.serial);
    const drm_xe_exec execute{.exec_queue_id = queue_,
                              .num_syncs = 1,
                              .syncs = addressOf(&fence),
                              .address = batch + submission.offset,
                              .num_batch_buffer = 1};
    call(node_, DRM_IOCTL_XE_EXEC, execute, "submitting");
  }

  // Naming the queue makes the wait end, with EIO, when that is reset.
  bool wait(const Object& batch, uint64_t serial,
            std::chrono::nanoseconds timeout) noexcept override {
    if (awaitFence(batch.address, serial, timeout.count(), queue_)) return true;
    return errno != ETIME && errno != ENOMEM;
  }

  void setPriority(Priority priority) noexcept override { wantedPriority_ = priority; }

 private:
  drm_xe_vm_bind request(const Object& object, uint32_t operation, uint32_t pat) const {
    return {.vm_id = vm_,
            .num_binds = 1,
            .bind = {.pat_index = static_cast<uint16_t>(pat),
                     .range = object.size,
                     .addr = object.address,
                     .op = operation}};
  }

  // Batches in a long-running address space do not wait for binds, so we do.
  void bind(const Object& object, uint32_t pat, const void* pages = nullptr) {
    const std::lock_guard lock(bindMutex_);
    const drm_xe_sync fence = userFence(addressOf(&bindsDone_), ++binds_);
    drm_xe_vm_bind map =
        request(object, pages ? DRM_XE_VM_BIND_OP_MAP_USERPTR : DRM_XE_VM_BIND_OP_MAP, pat);
    map.bind.obj = object.handle;
    map.bind.userptr = addressOf(pages);
    map.num_syncs = 1;
    map.syncs = addressOf(&fence);
    call(node_, DRM_IOCTL_XE_VM_BIND, map, "binding");
    constexpr int64_t kForEver = -1;
    if (bindsDone_ < binds_ && !awaitFence(fence.addr, binds_, kForEver, 0))
      throwErrno("waiting for a bind");
  }

  bool awaitFence(uint64_t address, uint64_t value, int64_t nanoseconds, uint32_t queue) const {
    drm_xe_wait_user_fence wait{.addr = address,
                                .op = DRM_XE_UFENCE_WAIT_OP_GTE,
                                .value = value,
                                .mask = UINT64_MAX,
                                .timeout = nanoseconds,
                                .exec_queue_id = queue};
    return drmIoctl(node_, DRM_IOCTL_XE_WAIT_USER_FENCE, &wait) == 0;
  }

  uint32_t createQueue(Priority priority) const {
    const drm_xe_ext_set_property level{
        .base = {.name = DRM_XE_EXEC_QUEUE_EXTENSION_SET_PROPERTY},
        .property = DRM_XE_EXEC_QUEUE_SET_PROPERTY_PRIORITY,
        .value = std::min(static_cast<uint64_t>(priority), setup_.maxPriority)};
    const drm_xe_exec_queue_create create{.extensions = addressOf(&level),
                                          .width = 1,
                                          .num_placements = 1,
                                          .vm_id = vm_,
                                          .instances = addressOf(&setup_.engine)};
    return call(node_, DRM_IOCTL_XE_EXEC_QUEUE_CREATE, create, "creating a queue").exec_queue_id;
  }

  void destroyQueue(uint32_t queue) const {
    drm_xe_exec_queue_destroy destroy{.exec_queue_id = queue};
    if (queue != 0) drmIoctl(node_, DRM_IOCTL_XE_EXEC_QUEUE_DESTROY, &destroy);
  }

  const Setup& setup_;
  int node_;
  uint32_t vm_ = 0;
  std::mutex bindMutex_;
  uint64_t binds_ = 0;
  std::atomic<uint64_t> bindsDone_ = 0;  // the kernel writes it
  std::atomic<uint32_t> queue_ = 0;      // made for the first batch
  std::atomic<Priority> wantedPriority_ = Priority::Normal;
  Priority priority_ = Priority::Normal;
};

class XeDevice final : public Device {
 public:
  XeDevice(File node, const zeppole::Device& row, Properties properties)
      : Device(row, std::move(properties)), node_(std::move(node)), setup_{node_.get()} {
    readConfiguration();
    findEngine();
    readClock();
    readTopology();
    readMemoryRegions();
  }

  std::unique_ptr<Context> createContext() override {
    return std::make_unique<XeContext>(*this, setup_);
  }

  uint64_t readTimestamp() override {
    drm_xe_query_engine_cycles cycles{.eci = setup_.engine, .clockid = CLOCK_MONOTONIC_RAW};
    const drm_xe_device_query query{.query = DRM_XE_DEVICE_QUERY_ENGINE_CYCLES,
                                    .size = sizeof cycles,
                                    .data = addressOf(&cycles)};
    call(node_.get(), DRM_IOCTL_XE_DEVICE_QUERY, query, "reading the timestamp");
    return cycles.engine_cycles;
  }

  uint32_t maxFrequencyMhz() const override {
    return readAttribute("device/tile0/gt0/freq0/max_freq");
  }

 private:
  std::vector<uint8_t> query(uint32_t id) const {
    drm_xe_device_query query{.query = id};
    query = call(node_.get(), DRM_IOCTL_XE_DEVICE_QUERY, query, "a query");  // for the size
    std::vector<uint8_t> answer(query.size);
    query.data = addressOf(answer.data());
    call(node_.get(), DRM_IOCTL_XE_DEVICE_QUERY, query, "a query");
    return answer;
  }

  void readConfiguration() {
    const std::vector<uint8_t> answer = query(DRM_XE_DEVICE_QUERY_CONFIG);
    const auto& config = *reinterpret_cast<const drm_xe_query_config*>(answer.data());
    properties_.revision = config.info[DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID] >> 16;
    setup_.maxPriority = config.info[DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY];
  }

  void findEngine() {
    const uint16_t wanted =
        model.features.computeEngine ? DRM_XE_ENGINE_CLASS_COMPUTE : DRM_XE_ENGINE_CLASS_RENDER;
    const std::vector<uint8_t> answer = query(DRM_XE_DEVICE_QUERY_ENGINES);
    const auto& list = *reinterpret_cast<const drm_xe_query_engines*>(answer.data());
    for (const drm_xe_engine& engine : std::span(list.engines, list.num_engines)) {
      if (engine.instance.engine_class != wanted) continue;
      setup_.engine = engine.instance;
      return;
    }
    requireOfKernel(false, "xe offers no engine that runs kernels");
  }

  void readClock() {
    const std::vector<uint8_t> answer = query(DRM_XE_DEVICE_QUERY_GT_LIST);
    const auto& list = *reinterpret_cast<const drm_xe_query_gt_list*>(answer.data());
    for (const drm_xe_gt& gt : std::span(list.gt_list, list.num_gt)) {
      if (gt.gt_id == setup_.engine.gt_id) properties_.timestampHz = gt.reference_clock;
    }
  }

  // The answer is a run of headers, each followed by its mask.
  void readTopology() {
    const std::vector<uint8_t> answer = query(DRM_XE_DEVICE_QUERY_GT_TOPOLOGY);
    const uint16_t subsliceType =
        model.features.computeEngine ? DRM_XE_TOPO_DSS_COMPUTE : DRM_XE_TOPO_DSS_GEOMETRY;
    std::span<const uint8_t> subslices;
    uint32_t eus = 0;
    constexpr size_t kHeaderBytes = sizeof(drm_xe_query_topology_mask);
    for (std::span<const uint8_t> rest = answer; rest.size() >= kHeaderBytes;) {
      const auto& header = *reinterpret_cast<const drm_xe_query_topology_mask*>(rest.data());
      const std::span mask = rest.subspan(kHeaderBytes, header.num_bytes);
      rest = rest.subspan(kHeaderBytes + mask.size());
      if (header.gt_id != setup_.engine.gt_id) continue;
      if (header.type == subsliceType) subslices = mask;
      if (header.type == DRM_XE_TOPO_EU_PER_DSS || header.type == DRM_XE_TOPO_SIMD16_EU_PER_DSS) {
        eus = countBits(mask);
      }
    }
    for (uint32_t index = 0; index < 8 * subslices.size(); ++index) {
      if ((subslices[index / 8] >> index % 8 & 1) == 0) continue;
      properties_.addSubslice(index / model.scratchSubslicesPerSlice, eus);
    }
  }

  void readMemoryRegions() {
    const std::vector<uint8_t> answer = query(DRM_XE_DEVICE_QUERY_MEM_REGIONS);
    const auto& list = *reinterpret_cast<const drm_xe_query_mem_regions*>(answer.data());
    for (const drm_xe_mem_region& region : std::span(list.mem_regions, list.num_mem_regions)) {
      if (region.mem_class == DRM_XE_MEM_REGION_CLASS_SYSMEM) {
        setup_.systemRegion = 1U << region.instance;
      } else if (setup_.localRegion == 0) {
        setup_.localRegion = 1U << region.instance;
        properties_.localBytes = region.total_size;
        properties_.visibleLocalBytes = region.cpu_visible_size;
      }
    }
  }

  File node_;
  Setup setup_;
};

}  // namespace

std::unique_ptr<Device> openXe(File node, const zeppole::Device& model, Properties properties) {
  return std::make_unique<XeDevice>(std::move(node), model, std::move(properties));
}

}  // namespace zeppole::drm
