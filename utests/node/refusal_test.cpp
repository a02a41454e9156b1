// Each check of an ioctl is broken once. The errors are those of Linux 6.12.
#include <gtest/gtest.h>

#include "utests/node/client.h"

namespace zeppole::test {
namespace {

constexpr uint32_t kMissing = 999;
alignas(4096) std::byte page[4096];

void* pageWith(int protection) {
  return mmap(nullptr, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int queryItem(Client& c, drm_i915_query_item item) {
  const int error = c.call(DRM_IOCTL_I915_QUERY, drm_i915_query{1, 0, address(&item)});
  return error != 0 ? error : std::max(-item.length, 0);
}

int createWith(Client& c, const auto& extension) {
  return c.call(DRM_IOCTL_I915_GEM_CREATE_EXT,
                drm_i915_gem_create_ext{.size = 1, .extensions = address(&extension)});
}

int createIn(Client& c, drm_i915_gem_memory_class_instance region, uint32_t count = 1) {
  return createWith(
      c, drm_i915_gem_create_ext_memory_regions{.num_regions = count, .regions = address(&region)});
}

int createContextWith(Client& c, const drm_i915_gem_context_create_ext_setparam& extension) {
  return c.call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT,
                drm_i915_gem_context_create_ext{0, I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS,
                                                address(&extension)});
}

int setParameter(Client& c, uint32_t context, uint64_t name, uint64_t value, uint32_t size = 0) {
  return c.call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
                drm_i915_gem_context_param{context, size, name, value});
}

int setEngine(Client& c, uint32_t context, uint16_t engineClass, uint32_t size = 12,
              uint64_t extensions = 0) {
  const uint64_t engines[] = {extensions, engineClass};
  return setParameter(c, context, I915_CONTEXT_PARAM_ENGINES, address(engines), size);
}

int submitWithFence(Client& c, drm_i915_gem_exec_fence fence) {
  c.exec.flags |= I915_EXEC_FENCE_ARRAY;
  c.exec.num_cliprects = 1;
  c.exec.cliprects_ptr = address(&fence);
  return c.submit();
}

int submitWithPoint(Client& c, uint32_t flags, uint64_t point, uint32_t name = 0) {
  const drm_i915_gem_exec_fence fence{c.createSync(), flags};
  const drm_i915_gem_execbuffer_ext_timeline_fences extension{
      {.name = name}, 1, address(&fence), address(&point)};
  c.exec.flags |= I915_EXEC_USE_EXTENSIONS;
  c.exec.cliprects_ptr = address(&extension);
  return c.submit();
}

int submitAlso(Client& c, drm_i915_gem_exec_object2 entry) {
  c.objects.push_back(entry);
  return c.submit();
}

int waitForSync(Client& c, uint32_t handle, uint32_t flags) {
  return c.call(DRM_IOCTL_SYNCOBJ_WAIT, drm_syncobj_wait{address(&handle), 0, 1, flags});
}

int mapError(const void* result) { return result == MAP_FAILED ? errno : 0; }

struct Case {
  int error, line;
  int (*attempt)(Client& c);
};

#define TRY(error, ...)                                    \
  Case {                                                   \
    error, __LINE__, [](Client& c) -> int { __VA_ARGS__; } \
  }
#define CORE(error, name, type, ...) \
  TRY(error, return c.call(DRM_IOCTL_##name, drm_##type{__VA_ARGS__}))
#define I915(error, name, type, ...) CORE(error, I915_##name, i915_##type, __VA_ARGS__)
#define SUBMIT(error, ...) TRY(error, __VA_ARGS__; return c.submit())

// clang-format off
const Case kCases[] = {
  TRY(EINVAL, return c.call(DRM_IOWR(0x9f, int), 0)),
  TRY(EFAULT, return ioctl(c.node, DRM_IOCTL_VERSION, nullptr) == 0 ? 0 : errno),
  CORE(EINVAL, GET_CAP, get_cap, kMissing),
  CORE(EINVAL, GEM_CLOSE, gem_close, kMissing),
  I915(EINVAL, GETPARAM, getparam, kMissing, reinterpret_cast<int*>(page)),
  I915(EFAULT, GETPARAM, getparam, I915_PARAM_CHIPSET_ID, nullptr),
  I915(EINVAL, REG_READ, reg_read, 0x2030),
  I915(EINVAL, QUERY, query, .flags = 1),
  TRY(EINVAL, return queryItem(c, {0})),
  TRY(EINVAL, return queryItem(c, {kMissing})),
  TRY(ENODEV, return queryItem(c, {DRM_I915_QUERY_HWCONFIG_BLOB})),
  TRY(EINVAL, return queryItem(c, {DRM_I915_QUERY_TOPOLOGY_INFO, 0, 1})),
  TRY(EINVAL, return queryItem(c, {DRM_I915_QUERY_TOPOLOGY_INFO, 4, 0, address(page)})),
  TRY(EFAULT, return queryItem(c, {DRM_I915_QUERY_TOPOLOGY_INFO, 4096})),
  TRY(EINVAL, uint32_t dirty[64] = {1}; return queryItem(c, {DRM_I915_QUERY_ENGINE_INFO, 256, 0, address(dirty)})),

  I915(EINVAL, GEM_CREATE, gem_create, 0),
  I915(E2BIG, GEM_CREATE, gem_create, 1ULL << 50),
  I915(EINVAL, GEM_CREATE_EXT, gem_create_ext, .size = 1, .flags = 1),
  TRY(0, return createIn(c, {I915_MEMORY_CLASS_SYSTEM})),
  TRY(EINVAL, return createIn(c, {I915_MEMORY_CLASS_DEVICE})),
  TRY(EINVAL, return createIn(c, {I915_MEMORY_CLASS_SYSTEM}, 0)),
  TRY(EINVAL, return createWith(c, i915_user_extension{.name = kMissing})),
  TRY(EINVAL, return createWith(c, i915_user_extension{.name = 1, .flags = 1})),
  TRY(ENODEV, return createWith(c, i915_user_extension{.name = 2})),
  I915(EINVAL, GEM_USERPTR, gem_userptr, address(page), 0),
  I915(EINVAL, GEM_USERPTR, gem_userptr, address(page) + 64, 4096),
  I915(EINVAL, GEM_USERPTR, gem_userptr, address(page), 4096, 0x100),
  I915(E2BIG, GEM_USERPTR, gem_userptr, address(page), 1ULL << 44),
  I915(EFAULT, GEM_USERPTR, gem_userptr, 1ULL << 60, 4096),
  I915(EFAULT, GEM_USERPTR, gem_userptr, 4096, 4096, I915_USERPTR_PROBE),
  I915(ENODEV, GEM_USERPTR, gem_userptr, address(page), 4096, I915_USERPTR_READ_ONLY),
  I915(ENOENT, GEM_MMAP_OFFSET, gem_mmap_offset, .handle = kMissing, .flags = I915_MMAP_OFFSET_WB),
  I915(ENODEV, GEM_MMAP_OFFSET, gem_mmap_offset, .handle = c.wrap(page), .flags = I915_MMAP_OFFSET_WB),
  I915(ENODEV, GEM_MMAP_OFFSET, gem_mmap_offset, .handle = 1, .flags = I915_MMAP_OFFSET_FIXED),
  I915(ENODEV, GEM_MMAP_OFFSET, gem_mmap_offset, .handle = 1, .flags = I915_MMAP_OFFSET_GTT),
  I915(EINVAL, GEM_MMAP_OFFSET, gem_mmap_offset, .handle = 1, .flags = kMissing),
  I915(EINVAL, GEM_MMAP_OFFSET, gem_mmap_offset, .handle = 1, .flags = I915_MMAP_OFFSET_WB, .extensions = 1),
  TRY(EINVAL, return mapError(c.map(c.create(), 8192))),
  TRY(EINVAL, return mapError(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, c.node, 0))),
  I915(EINVAL, GEM_SET_DOMAIN, gem_set_domain, 1, I915_GEM_DOMAIN_RENDER),
  I915(EINVAL, GEM_SET_DOMAIN, gem_set_domain, 1, I915_GEM_DOMAIN_CPU, I915_GEM_DOMAIN_WC),
  I915(EINVAL, GEM_SET_CACHING, gem_caching, 1, kMissing),
  I915(ENXIO, GEM_SET_CACHING, gem_caching, c.wrap(page), I915_CACHING_NONE),
  I915(ENXIO, GEM_SET_TILING, gem_set_tiling, c.wrap(page), I915_TILING_Y, 128),
  I915(EINVAL, GEM_SET_TILING, gem_set_tiling, 1, kMissing, 512),
  I915(EINVAL, GEM_SET_TILING, gem_set_tiling, 1, I915_TILING_Y, 64),
  I915(EINVAL, GEM_MADVISE, gem_madvise, 1, kMissing),
  I915(ENOENT, GEM_BUSY, gem_busy, kMissing),
  I915(ENOENT, GEM_WAIT, gem_wait, kMissing),
  I915(EINVAL, GEM_WAIT, gem_wait, 1, 1),

  I915(EINVAL, GEM_CONTEXT_CREATE_EXT, gem_context_create_ext, .flags = 4),
  TRY(0, return createContextWith(c, {.param = {.param = I915_CONTEXT_PARAM_RECOVERABLE}})),
  TRY(EINVAL, return createContextWith(c, {.param = {.ctx_id = 1, .param = I915_CONTEXT_PARAM_RECOVERABLE}})),
  TRY(EINVAL, return createContextWith(c, {.base = {.name = 1}})),
  TRY(E2BIG, drm_i915_gem_context_create_ext_setparam loop{.param = {.param = I915_CONTEXT_PARAM_RECOVERABLE}};
      loop.base.next_extension = address(&loop); return createContextWith(c, loop)),
  I915(ENOENT, GEM_CONTEXT_DESTROY, gem_context_destroy, 0),
  I915(EINVAL, GEM_CONTEXT_DESTROY, gem_context_destroy, c.createContext(), 1),
  I915(EINVAL, GEM_CONTEXT_GETPARAM, gem_context_param, .param = I915_CONTEXT_PARAM_ENGINES),
  I915(EINVAL, GEM_CONTEXT_GETPARAM, gem_context_param, .size = 1, .param = I915_CONTEXT_PARAM_SSEU),
  TRY(ENOENT, return setParameter(c, kMissing, I915_CONTEXT_PARAM_PRIORITY, 0)),
  TRY(EINVAL, return setParameter(c, 0, kMissing, 0)),
  TRY(EINVAL, return setParameter(c, 0, I915_CONTEXT_PARAM_PRIORITY, 0, 8)),
  TRY(EINVAL, return setParameter(c, 0, I915_CONTEXT_PARAM_PRIORITY, -1024)),
  TRY(EPERM, return setParameter(c, 0, I915_CONTEXT_PARAM_PRIORITY, 1)),
  TRY(EPERM, return setParameter(c, 0, I915_CONTEXT_PARAM_BANNABLE, 0)),
  TRY(ENODEV, return setParameter(c, 0, I915_CONTEXT_PARAM_SSEU, address(page), 32)),
  TRY(ENODEV, return setParameter(c, c.createContext(), I915_CONTEXT_PARAM_PROTECTED_CONTENT, 1)),
  TRY(ENOENT, return setParameter(c, c.createContext(), I915_CONTEXT_PARAM_VM, kMissing)),
  TRY(EINVAL, return setParameter(c, 0, I915_CONTEXT_PARAM_VM, 1)),
  TRY(0, return setEngine(c, c.createContext(), I915_ENGINE_CLASS_RENDER)),
  TRY(ENOENT, return setEngine(c, c.createContext(), I915_ENGINE_CLASS_COMPUTE)),
  TRY(EINVAL, return setEngine(c, c.createContext(), I915_ENGINE_CLASS_RENDER, 10)),
  TRY(EINVAL, return setEngine(c, c.createContext(), I915_ENGINE_CLASS_RENDER, 8 + 4 * 65)),
  TRY(EEXIST, return setEngine(c, c.createContext(), I915_ENGINE_CLASS_RENDER, 12, address(page))),
  TRY(EINVAL, setEngine(c, c.createContext(), 0); return setEngine(c, 1, 0)),
  TRY(EINVAL, c.exec.rsvd1 = c.createContext(); c.submit(); return setEngine(c, c.exec.rsvd1, 0)),
  I915(EINVAL, GET_RESET_STATS, reset_stats, .flags = 1),
  I915(ENOENT, GET_RESET_STATS, reset_stats, kMissing),
  I915(EINVAL, GEM_VM_CREATE, gem_vm_control, .flags = 1),
  I915(EINVAL, GEM_VM_DESTROY, gem_vm_control, .flags = 1),
  I915(ENOENT, GEM_VM_DESTROY, gem_vm_control, .vm_id = kMissing),

  SUBMIT(0, ),
  I915(EINVAL, GEM_EXECBUFFER2, gem_execbuffer2, 0),
  SUBMIT(EINVAL, c.exec.flags |= 1ULL << 30),
  SUBMIT(EINVAL, c.exec.flags |= I915_EXEC_FENCE_IN),
  SUBMIT(EINVAL, c.exec.flags |= I915_EXEC_VEBOX + 1),
  SUBMIT(EINVAL, setEngine(c, c.exec.rsvd1 = c.createContext(), 0); c.exec.flags |= I915_EXEC_RENDER),
  SUBMIT(ENODEV, c.exec.flags |= I915_EXEC_SECURE),
  SUBMIT(EINVAL, c.exec.num_cliprects = 1),
  SUBMIT(EINVAL, c.exec.DR1 = 1),
  SUBMIT(EINVAL, c.exec.batch_len = 4),
  SUBMIT(EINVAL, c.exec.batch_start_offset = 4),
  SUBMIT(EINVAL, c.exec.batch_start_offset = kSceneBytes),
  SUBMIT(EINVAL, c.exec.batch_len = kSceneBytes + 8),
  SUBMIT(ENOENT, c.exec.rsvd1 = kMissing),
  SUBMIT(ENOENT, c.objects[0].handle = kMissing),
  SUBMIT(EINVAL, c.objects[0].flags |= EXEC_OBJECT_WRITE),
  SUBMIT(EINVAL, c.objects[0].flags |= 1 << 20),
  SUBMIT(EINVAL, c.objects[0].flags &= ~EXEC_OBJECT_PINNED),
  SUBMIT(EINVAL, c.objects[0].flags &= ~EXEC_OBJECT_SUPPORTS_48B_ADDRESS),
  SUBMIT(EINVAL, c.objects[0].flags |= EXEC_OBJECT_PAD_TO_SIZE; c.objects[0].pad_to_size = 1),
  SUBMIT(EINVAL, c.objects[0].relocation_count = 1),
  SUBMIT(EINVAL, c.objects[0].alignment = 3),
  SUBMIT(EINVAL, c.objects[0].alignment = 2 * kBase),
  SUBMIT(EINVAL, c.objects[0].offset += 64),
  SUBMIT(EINVAL, c.objects[0].offset = 1ULL << 47),
  SUBMIT(0, c.objects[0].offset = ~0ULL << 47),
  SUBMIT(EINVAL, c.objects[0].offset = -4096),
  TRY(ENOSPC, return submitAlso(c, c.entry(c.create(), kData))),
  TRY(0, return submitAlso(c, c.entry(c.create(), kBase + kSceneBytes))),
  TRY(EFAULT, return submitAlso(c, c.entry(c.wrap(pageWith(PROT_READ)), 4096))),
  TRY(EFAULT, void* gone = pageWith(PROT_WRITE); const uint32_t handle = c.wrap(gone); munmap(gone, 4096);
      return submitAlso(c, c.entry(handle, 4096))),
  TRY(ENOENT, return submitWithFence(c, {kMissing, I915_EXEC_FENCE_SIGNAL})),
  TRY(EINVAL, return submitWithFence(c, {c.createSync(), 4})),
  TRY(EINVAL, return submitWithFence(c, {c.createSync(), I915_EXEC_FENCE_WAIT})),
  TRY(0, return submitWithPoint(c, I915_EXEC_FENCE_SIGNAL, 1)),
  TRY(EINVAL, return submitWithPoint(c, I915_EXEC_FENCE_WAIT, 1)),
  TRY(EINVAL, return submitWithPoint(c, I915_EXEC_FENCE_WAIT | I915_EXEC_FENCE_SIGNAL, 1)),
  TRY(EINVAL, return submitWithPoint(c, I915_EXEC_FENCE_SIGNAL, 1, kMissing)),
  TRY(EINVAL, c.exec.flags |= I915_EXEC_FENCE_ARRAY; return submitWithPoint(c, I915_EXEC_FENCE_SIGNAL, 1)),

  CORE(EINVAL, SYNCOBJ_CREATE, syncobj_create, .flags = 2),
  CORE(EINVAL, SYNCOBJ_DESTROY, syncobj_destroy, kMissing),
  CORE(EINVAL, SYNCOBJ_DESTROY, syncobj_destroy, c.createSync(), 1),
  CORE(EINVAL, SYNCOBJ_RESET, syncobj_array, ),
  CORE(EINVAL, SYNCOBJ_SIGNAL, syncobj_array, ),
  CORE(EINVAL, SYNCOBJ_QUERY, syncobj_timeline_array, ),
  CORE(EINVAL, SYNCOBJ_TRANSFER, syncobj_transfer, c.createSync(), c.createSync()),
  CORE(EINVAL, SYNCOBJ_TRANSFER, syncobj_transfer, .pad = 1),
  TRY(ENOENT, return waitForSync(c, kMissing, 0)),
  TRY(EINVAL, return waitForSync(c, c.createSync(), 0)),
  TRY(EINVAL, return waitForSync(c, c.createSync(), DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE)),
  TRY(ETIME, return waitForSync(c, c.createSync(), DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT)),
};
// clang-format on

TEST(Node, RefusesWhatLinuxRefuses) {
  for (const Case& each : kCases) {
    Client client;
    ASSERT_GE(client.node, 0) << "run this under zeppole-sim";
    EXPECT_STREQ(strerrorname_np(each.attempt(client)), strerrorname_np(each.error))
        << "line " << each.line;
  }
}

}  // namespace
}  // namespace zeppole::test
