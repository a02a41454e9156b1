#include "src/drm/i915.h"

#include <fcntl.h>
#include <i915_drm.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace zeppole::drm {
namespace {

constexpr uint64_t kRenderTimestampRegister = 0x2358;

// drmIoctl repeats a call that ends in EINTR or EAGAIN.
template <class Argument>
Argument call(int node, unsigned long request, Argument argument, const char* what) {
  if (drmIoctl(node, request, &argument) != 0) throwErrno(what);
  return argument;
}

class I915Context final : public Context {
 public:
  explicit I915Context(int node) : node_(node) {
    // The kernel would otherwise skip a hung batch and run the next ones on its missing results.
    drm_i915_gem_context_create_ext_setparam unrecoverable{
        .base = {.name = I915_CONTEXT_CREATE_EXT_SETPARAM},
        .param = {.param = I915_CONTEXT_PARAM_RECOVERABLE, .value = 0}};
    const drm_i915_gem_context_create_ext create{
        .flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS,
        .extensions = reinterpret_cast<uintptr_t>(&unrecoverable)};
    id_ = call(node_, DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, create, "creating a context").ctx_id;
  }

  ~I915Context() override {
    drm_i915_gem_context_destroy destroy{.ctx_id = id_};
    drmIoctl(node_, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, &destroy);
  }

  Object create(uint64_t address, uint64_t size) override {
    const drm_i915_gem_create create{.size = size};
    const Object object{call(node_, DRM_IOCTL_I915_GEM_CREATE, create, "allocating").handle,
                        address, size};
    return keepIf(object, "mapping", [&] {
      drm_i915_gem_mmap_offset map{.handle = object.handle, .flags = I915_MMAP_OFFSET_WB};
      return drmIoctl(node_, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &map) == 0 &&
             mmap(reinterpret_cast<void*>(address), size, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_FIXED, node_, static_cast<off_t>(map.offset)) != MAP_FAILED;
    });
  }

  Object import(void* pages, uint64_t address, uint64_t size) override {
    const drm_i915_gem_userptr import{.user_ptr = reinterpret_cast<uintptr_t>(pages),
                                      .user_size = size};
    const Object object{call(node_, DRM_IOCTL_I915_GEM_USERPTR, import, "importing").handle,
                        address, size};
    // Pages that cannot be pinned, such as read-only ones, would otherwise fail a whole batch.
    return keepIf(object, "pinning host memory", [&] {
      drm_i915_gem_set_domain pin{.handle = object.handle, .read_domains = I915_GEM_DOMAIN_CPU};
      return drmIoctl(node_, DRM_IOCTL_I915_GEM_SET_DOMAIN, &pin) == 0;
    });
  }

  void destroy(const Object& object) noexcept override {
    drmCloseBufferHandle(node_, object.handle);
  }

  void submit(std::span<const Object> objects, uint32_t offset, uint32_t length) override {
    entries_.clear();
    // Our addresses lie below bit 47, so they are in canonical form as they are.
    for (const Object& object : objects) {
      entries_.push_back({.handle = object.handle,
                          .offset = object.address,
                          .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS});
    }
    const drm_i915_gem_execbuffer2 execute{
        .buffers_ptr = reinterpret_cast<uintptr_t>(entries_.data()),
        .buffer_count = static_cast<uint32_t>(entries_.size()),
        .batch_start_offset = offset,
        .batch_len = length,
        .flags = I915_EXEC_RENDER | I915_EXEC_NO_RELOC | I915_EXEC_BATCH_FIRST,
        .rsvd1 = id_};
    call(node_, DRM_IOCTL_I915_GEM_EXECBUFFER2, execute, "submitting");
  }

  bool wait(const Object& batch, std::chrono::nanoseconds timeout) noexcept override {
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
  Object keepIf(const Object& object, const char* what, auto prepare) {
    if (prepare()) return object;
    const int error = errno;
    destroy(object);
    throw std::system_error(error, std::generic_category(), what);
  }

  int node_;
  uint32_t id_ = 0;
  std::vector<drm_i915_gem_exec_object2> entries_;
};

class I915Device final : public Device {
 public:
  I915Device(File node, Properties properties)
      : node_(std::move(node)), properties_(std::move(properties)) {
    constexpr int kMmapOffsetVersion = 4;
    if (parameter(I915_PARAM_HAS_EXEC_SOFTPIN) == 0 ||
        parameter(I915_PARAM_MMAP_GTT_VERSION) < kMmapOffsetVersion) {
      throw std::system_error(ENOTSUP, std::generic_category(), "i915 is too old");
    }
    properties_.revision = parameter(I915_PARAM_REVISION);
    properties_.timestampHz = parameter(I915_PARAM_CS_TIMESTAMP_FREQUENCY);
    readTopology();
    if (properties_.eus == 0 || properties_.timestampHz == 0) {
      throw std::system_error(ENODEV, std::generic_category(), "i915 reports no working GPU");
    }
  }

  const Properties& properties() const override { return properties_; }

  std::unique_ptr<Context> createContext() override {
    return std::make_unique<I915Context>(node_.get());
  }

  uint64_t readTimestamp() override {
    const drm_i915_reg_read read{.offset = kRenderTimestampRegister | I915_REG_READ_8B_WA};
    return call(node_.get(), DRM_IOCTL_I915_REG_READ, read, "reading the timestamp").val;
  }

  uint32_t maxFrequencyMhz() const override {
    const std::string path = "/sys/class/drm/" + properties_.cardName + "/gt_max_freq_mhz";
    const File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 16> text{};
    uint32_t megahertz = 0;
    if (file && ::read(file.get(), text.data(), text.size()) > 0) {
      std::from_chars(text.begin(), text.end(), megahertz);
    }
    return megahertz;
  }

 private:
  int parameter(int name) const {
    int value = 0;
    call(node_.get(), DRM_IOCTL_I915_GETPARAM, drm_i915_getparam{name, &value}, "a parameter");
    return value;
  }

  std::vector<uint8_t> query(uint64_t id) const {
    drm_i915_query_item item{.query_id = id};
    const drm_i915_query query{.num_items = 1, .items_ptr = reinterpret_cast<uintptr_t>(&item)};
    const auto ask = [&] {
      call(node_.get(), DRM_IOCTL_I915_QUERY, query, "a query");
      if (item.length < 0) throw std::system_error(-item.length, std::generic_category());
    };
    ask();  // for the length
    std::vector<uint8_t> answer(item.length);
    item.data_ptr = reinterpret_cast<uintptr_t>(answer.data());
    ask();
    return answer;
  }

  void readTopology() {
    const std::vector<uint8_t> answer = query(DRM_I915_QUERY_TOPOLOGY_INFO);
    const auto& topology = *reinterpret_cast<const drm_i915_query_topology_info*>(answer.data());
    properties_.fewestEusInSubslice = topology.max_eus_per_subslice;
    for (uint32_t slice = 0; slice < topology.max_slices; ++slice) {
      const uint32_t before = properties_.subslices;
      for (uint32_t subslice = 0; subslice < topology.max_subslices; ++subslice) {
        const uint8_t* mask = topology.data + topology.eu_offset +
                              (slice * topology.max_subslices + subslice) * topology.eu_stride;
        uint32_t eus = 0;
        for (const uint8_t bits : std::span(mask, topology.eu_stride)) eus += std::popcount(bits);
        if (eus == 0) continue;
        ++properties_.subslices;
        properties_.eus += eus;
        properties_.fewestEusInSubslice = std::min(properties_.fewestEusInSubslice, eus);
      }
      if (properties_.subslices > before) ++properties_.slices;
    }
  }

  File node_;
  Properties properties_;
};

}  // namespace

std::unique_ptr<Device> openI915(File node, Properties properties) {
  return std::make_unique<I915Device>(std::move(node), std::move(properties));
}

}  // namespace zeppole::drm
