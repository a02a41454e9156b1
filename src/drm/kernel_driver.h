// What the back ends for i915 and xe have in common.
#pragma once

#include <sys/mman.h>
#include <xf86drm.h>

#include <bit>

#include "src/drm/device.h"
#include "src/drm/file.h"

namespace zeppole::drm {

// These complete `properties` from the kernel, and throw if it lacks something that we need.
std::unique_ptr<Device> openI915(File node, const zeppole::Device& model, Properties properties);
std::unique_ptr<Device> openXe(File node, const zeppole::Device& model, Properties properties);

// drmIoctl repeats a call that ends in EINTR or EAGAIN.
template <class Argument>
Argument call(int node, unsigned long request, Argument argument, const char* what) {
  if (drmIoctl(node, request, &argument) != 0) throwErrno(what);
  return argument;
}

inline void requireOfKernel(bool holds, const char* what) {
  if (!holds) throw std::system_error(ENOTSUP, std::generic_category(), what);
}

inline uint64_t addressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

inline uint32_t countBits(std::span<const uint8_t> mask) {
  uint32_t count = 0;
  for (const uint8_t bits : mask) count += std::popcount(bits);
  return count;
}

inline void mapForCpu(int node, const Object& object, uint64_t fileOffset) {
  if (mmap(reinterpret_cast<void*>(object.address), object.size, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED, node, static_cast<off_t>(fileOffset)) == MAP_FAILED) {
    throwErrno("mapping");
  }
}

// Gives a new object, or closes its handle if `prepare` throws.
Object prepared(int node, const Object& object, auto prepare) {
  try {
    prepare();
  } catch (...) {
    drmCloseBufferHandle(node, object.handle);
    throw;
  }
  return object;
}

}  // namespace zeppole::drm
