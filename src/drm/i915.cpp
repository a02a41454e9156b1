#include <i915_drm.h>

#include <algorithm>
#include <array>
#include <optional>

#include "src/drm/shared_handles.h"

namespace zeppole::drm {
namespace {

constexpr uint64_t kRenderTimestampRegister = 0x2358;

// What a context must know of its device.
struct Setup {
  int node;
  std::optional<i915_engine_class_instance> computeEngine;
  drm_i915_gem_memory_class_instance localRegion{};
  mutable SharedHandles handles;
};

class I915Context final : public Context {
 public:
  I915Context(const Device& owner, const Setup& setup)
      : Context(owner), setup_(setup), node_(setup.node) {
    limitsTime = true;
    I915_DEFINE_CONTEXT_PARAM_ENGINES(engines, 1){};
    if (setup.computeEngine) engines.engines[0] = *setup.computeEngine;
    const drm_i915_gem_context_create_ext_setparam engineMap{
        .base = {.name = I915_CONTEXT_CREATE_EXT_SETPARAM},
        .param = {.size = sizeof engines,
                  .param = I915_CONTEXT_PARAM_ENGINES,
                  .value = addressOf(&engines)}};
    // The kernel would otherwise skip a hung batch and run the next ones on its missing results.
    const drm_i915_gem_context_create_ext_setparam unrecoverable{
        .base = {.next_extension = setup.computeEngine ? addressOf(&engineMap) : 0,
                 .name = I915_CONTEXT_CREATE_EXT_SETPARAM},
        .param = {.param = I915_CONTEXT_PARAM_RECOVERABLE, .value = 0}};
    const drm_i915_gem_context_create_ext create{.flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS,
                                                 .extensions = addressOf(&unrecoverable)};
    id_ = call(node_, DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, create, "creating a context").ctx_id;
  }

  ~I915Context() override {
    drm_i915_gem_context_destroy destroy{.ctx_id = id_};
    drmIoctl(node_, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, &destroy);
  }

  Object create(uint64_t address, uint64_t size, Placement placement) override {
    const Features& features = device.model.features;
    const Object object{
        placement == Placement::Host ? createOnHost(size) : createOnCard(size, placement), address,
        size};
    return prepared(node_, object, [&] {
      if (placement == Placement::Hidden) return;
      // Without a shared cache the GPU must snoop the CPU's, as a card always does.
      if (!features.sharedLlc && !features.patIndex && !features.localMemory) {
        call(node_, DRM_IOCTL_I915_GEM_SET_CACHING,
             drm_i915_gem_caching{object.handle, I915_CACHING_CACHED}, "making memory coherent");
      }
      const drm_i915_gem_mmap_offset map{
          .handle = object.handle,
          .flags = features.localMemory ? uint64_t{I915_MMAP_OFFSET_FIXED} : I915_MMAP_OFFSET_WB};
      mapForCpu(node_, object, call(node_, DRM_IOCTL_I915_GEM_MMAP_OFFSET, map, "mapping").offset);
    });
  }

  // Pages that cannot be pinned, such as read-only ones, would fail a whole batch later. A card
  // has no call that pins them now, so they are faulted in for writing, as pinning will do.
  Object import(void* pages, uint64_t address, uint64_t size) override {
    const bool card = device.model.features.localMemory;
    if (card && madvise(pages, size, MADV_POPULATE_WRITE) != 0) throwErrno("probing host memory");
    const drm_i915_gem_userptr import{.user_ptr = addressOf(pages), .user_size = size};
    const Object object{call(node_, DRM_IOCTL_I915_GEM_USERPTR, import, "importing").handle,
                        address, size};
    return prepared(node_, object, [&] {
      const drm_i915_gem_set_domain pin{object.handle, I915_GEM_DOMAIN_CPU};
      if (!card) call(node_, DRM_IOCTL_I915_GEM_SET_DOMAIN, pin, "pinning host memory");
    });
  }

  Object attach(int dmaBuf, uint64_t address, uint64_t size) override {
    return {setup_.handles.open(node_, dmaBuf), address, size};
  }

  void destroy(const Object& object) noexcept override {
    setup_.handles.close(node_, object.handle);
  }

  void submit(const Submission& submission) override {
    entries_.clear();
    // Our addresses lie below bit 47, so they are in canonical form as they are.
    for (const Object& object : submission.objects) {
      entries_.push_back({.handle = object.handle,
                          .offset = object.address,
                          .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS});
    }
    // With a map of engines, the flags hold an index into it.
    const uint64_t engine = setup_.computeEngine ? 0 : I915_EXEC_RENDER;
    const drm_i915_gem_execbuffer2 execute{
        .buffers_ptr = addressOf(entries_.data()),
        .buffer_count = static_cast<uint32_t>(entries_.size()),
        .batch_start_offset = submission.offset,
        .batch_len = submission.length,
        .flags = engine | I915_EXEC_NO_RELOC | I915_EXEC_BATCH_FIRST,
        .rsvd1 = id_};
    call(node_, DRM_IOCTL_I915_GEM_EXECBUFFER2, execute, "submitting");
  }

  bool wait(const Object& batch, uint64_t /*serial*/,
            std::chrono::nanoseconds timeout) noexcept override {
    drm_i915_gem_wait wait{.bo_handle = batch.handle, .timeout_ns = timeout.count()};
    if (drmIoctl(node_, DRM_IOCTL_I915_GEM_WAIT, &wait) == 0) return true;
    return errno != ETIME && errno != ENOMEM;
  }

  void setPriority(Priority priority) noexcept override {
    constexpr std::array<int64_t, 3> kLevels = {I915_CONTEXT_MIN_USER_PRIORITY / 2,
                                                I915_CONTEXT_DEFAULT_PRIORITY,
                                                I915_CONTEXT_MAX_USER_PRIORITY / 2};
    drm_i915_gem_context_param param{
        .ctx_id = id_,
        .param = I915_CONTEXT_PARAM_PRIORITY,
        .value = static_cast<uint64_t>(kLevels[static_cast<size_t>(priority)])};
    const bool refused = drmIoctl(node_, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &param) != 0;
    // Going above the default takes CAP_SYS_NICE.
    if (refused && priority == Priority::High) setPriority(Priority::Normal);
  }

 private:
  uint32_t createWith(const void* extension, uint64_t size, uint32_t flags = 0) const {
    const drm_i915_gem_create_ext create{
        .size = size, .flags = flags, .extensions = addressOf(extension)};
    return call(node_, DRM_IOCTL_I915_GEM_CREATE_EXT, create, "allocating").handle;
  }

  uint32_t createOnHost(uint64_t size) const {
    const drm_i915_gem_create_ext_set_pat coherent{.base = {.name = I915_GEM_CREATE_EXT_SET_PAT},
                                                   .pat_index = device.model.patCoherent};
    if (device.model.features.patIndex) return createWith(&coherent, size);
    return call(node_, DRM_IOCTL_I915_GEM_CREATE, drm_i915_gem_create{size}, "allocating").handle;
  }

  // What does not fit the card, or its visible part, goes to system memory.
  uint32_t createOnCard(uint64_t size, Placement placement) const {
    const std::array<drm_i915_gem_memory_class_instance, 2> list = {
        {setup_.localRegion, {I915_MEMORY_CLASS_SYSTEM, 0}}};
    const drm_i915_gem_create_ext_memory_regions regions{
        .base = {.name = I915_GEM_CREATE_EXT_MEMORY_REGIONS},
        .num_regions = list.size(),
        .regions = addressOf(list.data())};
    return createWith(
        &regions, size,
        placement == Placement::Visible ? I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS : 0);
  }

  const Setup& setup_;
  int node_;
  uint32_t id_ = 0;
  std::vector<drm_i915_gem_exec_object2> entries_;
};

class I915Device final : public Device {
 public:
  I915Device(File node, const zeppole::Device& row, Properties properties)
      : Device(row, std::move(properties)), node_(std::move(node)), setup_{node_.get()} {
    constexpr int kMmapOffsetVersion = 4;
    requireOfKernel(parameter(I915_PARAM_HAS_EXEC_SOFTPIN) != 0 &&
                        parameter(I915_PARAM_MMAP_GTT_VERSION) >= kMmapOffsetVersion,
                    "i915 is too old");
    properties_.revision = parameter(I915_PARAM_REVISION);
    properties_.timestampHz = parameter(I915_PARAM_CS_TIMESTAMP_FREQUENCY);
    readTopology();
    if (model.features.computeEngine) findComputeEngine();
    if (model.features.localMemory) readLocalMemory();
  }

  std::unique_ptr<Context> createContext() override {
    return std::make_unique<I915Context>(*this, setup_);
  }

  // All engines count the same clock, and only the render engine's register may be read.
  uint64_t readTimestamp() override {
    const drm_i915_reg_read read{.offset = kRenderTimestampRegister | I915_REG_READ_8B_WA};
    return call(node_.get(), DRM_IOCTL_I915_REG_READ, read, "reading the timestamp").val;
  }

  uint32_t maxFrequencyMhz() const override { return readAttribute("gt_max_freq_mhz"); }

 private:
  int parameter(int name) const {
    int value = 0;
    call(node_.get(), DRM_IOCTL_I915_GETPARAM, drm_i915_getparam{name, &value}, "a parameter");
    return value;
  }

  std::vector<uint8_t> query(uint64_t id) const {
    drm_i915_query_item item{.query_id = id};
    const drm_i915_query query{.num_items = 1, .items_ptr = addressOf(&item)};
    const auto ask = [&] {
      call(node_.get(), DRM_IOCTL_I915_QUERY, query, "a query");
      if (item.length < 0)
        throw std::system_error(-item.length, std::generic_category(), "a query");
    };
    ask();  // for the length
    std::vector<uint8_t> answer(item.length);
    item.data_ptr = addressOf(answer.data());
    ask();
    return answer;
  }

  void readTopology() {
    const std::vector<uint8_t> answer = query(DRM_I915_QUERY_TOPOLOGY_INFO);
    const auto& topology = *reinterpret_cast<const drm_i915_query_topology_info*>(answer.data());
    // From Xe-HPG on, the kernel lists all subslices as one slice.
    const uint32_t perSlice =
        model.isa >= IsaFamily::XeHpg ? model.scratchSubslicesPerSlice : topology.max_subslices;
    const uint32_t count = uint32_t{topology.max_slices} * topology.max_subslices;
    for (uint32_t index = 0; index < count; ++index) {
      const uint8_t* mask = topology.data + topology.eu_offset + size_t{index} * topology.eu_stride;
      properties_.addSubslice(index / perSlice, countBits({mask, topology.eu_stride}));
    }
  }

  void findComputeEngine() {
    const std::vector<uint8_t> answer = query(DRM_I915_QUERY_ENGINE_INFO);
    const auto& info = *reinterpret_cast<const drm_i915_query_engine_info*>(answer.data());
    for (const drm_i915_engine_info& entry : std::span(info.engines, info.num_engines)) {
      if (entry.engine.engine_class != I915_ENGINE_CLASS_COMPUTE) continue;
      setup_.computeEngine = entry.engine;
      return;
    }
    requireOfKernel(false, "i915 offers no compute engine");
  }

  void readLocalMemory() {
    const std::vector<uint8_t> answer = query(DRM_I915_QUERY_MEMORY_REGIONS);
    const auto& info = *reinterpret_cast<const drm_i915_query_memory_regions*>(answer.data());
    for (const drm_i915_memory_region_info& entry : std::span(info.regions, info.num_regions)) {
      if (entry.region.memory_class != I915_MEMORY_CLASS_DEVICE) continue;
      // Kernels before 6.0 give zero, and know no flag for CPU access.
      requireOfKernel(entry.probed_cpu_visible_size != 0, "i915 is too old for this card");
      setup_.localRegion = entry.region;
      properties_.localBytes = entry.probed_size;
      properties_.visibleLocalBytes = entry.probed_cpu_visible_size;
      return;
    }
  }

  File node_;
  Setup setup_;
};

}  // namespace

std::unique_ptr<Device> openI915(File node, const zeppole::Device& model, Properties properties) {
  return std::make_unique<I915Device>(std::move(node), model, std::move(properties));
}

}  // namespace zeppole::drm
