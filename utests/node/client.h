// A minimal user of the render node, through the C library as any driver is.
#pragma once

#include <fcntl.h>
#include <i915_drm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include <atomic>
#include <cerrno>
#include <string>

#include "utests/node/scene.h"

namespace zeppole::test {

constexpr const char* kNodePath = "/dev/dri/renderD128";

inline uint64_t address(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

inline int openNode(unsigned gpu) {
  return open(("/dev/dri/renderD" + std::to_string(128 + gpu)).c_str(), O_RDWR | O_CLOEXEC);
}

// Holds a submission of one mapped object that is ready to go, for a test to alter.
struct Client : Scene {
  explicit Client(unsigned gpu = 0) : node(openNode(gpu)) {
    objects.push_back(entry(create(kSceneBytes), kBase));
    call(DRM_IOCTL_I915_GEM_SET_CACHING,
         drm_i915_gem_caching{objects[0].handle, I915_CACHING_CACHED});
    memory = static_cast<std::byte*>(map(objects[0].handle, kSceneBytes));
  }
  Client(const Client&) = delete;
  ~Client() {
    munmap(memory, kSceneBytes);
    close(node);
  }

  // Returns 0 or the errno.
  int call(unsigned long request, auto&& arguments) const {
    return ioctl(node, request, &arguments) == 0 ? 0 : errno;
  }
  uint32_t create(uint64_t size = 4096) const {
    drm_i915_gem_create arguments{.size = size};
    call(DRM_IOCTL_I915_GEM_CREATE, arguments);
    return arguments.handle;
  }
  uint32_t wrap(void* pages) const {
    drm_i915_gem_userptr arguments{.user_ptr = address(pages), .user_size = 4096};
    call(DRM_IOCTL_I915_GEM_USERPTR, arguments);
    return arguments.handle;
  }
  uint32_t createContext() const {
    drm_i915_gem_context_create arguments{};
    call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, arguments);
    return arguments.ctx_id;
  }
  uint32_t createSync() const {
    uint32_t handle = 0;
    drmSyncobjCreate(node, 0, &handle);
    return handle;
  }
  void* map(uint32_t handle, size_t size) const {
    drm_i915_gem_mmap_offset arguments{.handle = handle, .flags = I915_MMAP_OFFSET_WB};
    if (call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, arguments) == ENODEV) {
      arguments.flags = I915_MMAP_OFFSET_FIXED;
      call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, arguments);
    }
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, node, arguments.offset);
  }
  static drm_i915_gem_exec_object2 entry(uint32_t handle, uint64_t at, uint64_t flags = 0) {
    return {.handle = handle,
            .offset = at,
            .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS | flags};
  }
  int submit() {
    finish(memory);
    return resubmit();
  }
  int resubmit() {
    exec.buffers_ptr = address(objects.data());
    exec.buffer_count = objects.size();
    return call(DRM_IOCTL_I915_GEM_EXECBUFFER2, exec);
  }
  int wait(int64_t timeout = -1) const {
    return call(DRM_IOCTL_I915_GEM_WAIT, drm_i915_gem_wait{objects[0].handle, 0, timeout});
  }
  std::atomic_ref<uint32_t> at(uint64_t gpuAddress) const {
    return std::atomic_ref(*reinterpret_cast<uint32_t*>(memory + (gpuAddress - kBase)));
  }

  int node;
  std::vector<drm_i915_gem_exec_object2> objects;
  drm_i915_gem_execbuffer2 exec{.flags = I915_EXEC_BATCH_FIRST};
  std::byte* memory;
};

}  // namespace zeppole::test
