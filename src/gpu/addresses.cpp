#include "src/gpu/addresses.h"

#include <sys/mman.h>

#include <atomic>

#include "src/drm/file.h"
#include "src/gpu/gpu.h"

namespace zeppole::gpu {
namespace {

constexpr uint32_t kProcessAddressBits = 47;

bool crossesWindow(uint64_t address, uint64_t size) {
  return size <= kWindowSize && address % kWindowSize + size > kWindowSize;
}

void releaseAddresses(uint64_t address, uint64_t size) noexcept {
  if (size != 0) munmap(reinterpret_cast<void*>(address), size);
}

uint64_t reserveNear(uint64_t hint, uint64_t size) {
  void* range = mmap(reinterpret_cast<void*>(hint), size, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) drm::throwErrno("reserving addresses");
  return reinterpret_cast<uint64_t>(range);
}

// Linux hands out high addresses unless asked for a place that is free. So this goes round the
// range above the first window, where programs have their own code and data.
uint64_t reserveBelow(uint64_t limit, uint64_t size) {
  constexpr uint64_t kSmallestSkip = 16 << 20;
  static std::atomic<uint64_t> cursor = 0;
  const uint64_t room = limit - kWindowSize;
  for (uint64_t step = size, passed = 0; passed <= room; passed += step) {
    const uint64_t address = reserveNear(kWindowSize + cursor.fetch_add(step) % room, size);
    if (address + size <= limit) return address;
    releaseAddresses(address, size);
    step = std::max(size / 4 & ~(kPageSize - 1), kSmallestSkip);
  }
  throw std::system_error(ENOMEM, std::generic_category(), "reserving addresses");
}

}  // namespace

bool isUsableRange(const Device& model, uint64_t address, uint64_t size) {
  const uint64_t limit = 1ULL << std::min(model.addressBits, kProcessAddressBits);
  return address + size <= limit && !crossesWindow(address, size);
}

AddressRange::AddressRange(const Device& model, uint64_t size, uint64_t alignment)
    : size_(alignUp(size, alignment)) {
  // A range of twice the size has room on one side of a window's edge.
  for (uint64_t room = size_ + alignment - kPageSize;; room += size_) {
    const uint64_t range = model.addressBits < kProcessAddressBits
                               ? reserveBelow(1ULL << model.addressBits, room)
                               : reserveNear(0, room);
    begin_ = alignUp(range, alignment);
    if (crossesWindow(begin_, size_)) begin_ = alignUp(begin_, kWindowSize);
    if (begin_ + size_ <= range + room) {
      releaseAddresses(range, begin_ - range);
      releaseAddresses(begin_ + size_, range + room - begin_ - size_);
      return;
    }
    releaseAddresses(range, room);
  }
}

AddressRange::~AddressRange() { releaseAddresses(begin_, size_); }

}  // namespace zeppole::gpu
