#pragma once

#include <map>
#include <mutex>

#include "src/drm/kernel_driver.h"

namespace zeppole::drm {

// However often a dma-buf is imported, the kernel gives one handle and does not count its users.
class SharedHandles {
 public:
  uint32_t open(int node, int dmaBuf) {
    Users spare{{0, 0}};  // so that nothing can fail once there is a handle
    const std::lock_guard lock(mutex_);
    auto entry = spare.extract(0);
    entry.key() =
        call(node, DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle{.fd = dmaBuf}, "importing")
            .handle;
    const auto counted = users_.insert(std::move(entry)).position;
    ++counted->second;
    return counted->first;
  }

  // Takes the handles of the driver's own objects too.
  void close(int node, uint32_t handle) noexcept {
    const std::lock_guard lock(mutex_);
    if (const auto found = users_.find(handle); found != users_.end()) {
      if (--found->second != 0) return;
      users_.erase(found);
    }
    drmCloseBufferHandle(node, handle);
  }

 private:
  using Users = std::map<uint32_t, size_t>;

  std::mutex mutex_;
  Users users_;
};

}  // namespace zeppole::drm
