// Ranges of the process's addresses that a GPU can use as its own.
#pragma once

#include <cstdint>

#include "zeppole/device.h"

namespace zeppole::gpu {

constexpr uint64_t kPageSize = 4096;

// Lanes of one A64 message must agree in address bits 47:32 (Tiger Lake PRM, volume 14), so no
// allocation crosses a multiple of this unless it is larger.
constexpr uint64_t kWindowSize = 1ULL << 32;

// Whether the range lies within the GPU's reach and, if it can, in one window.
bool isUsableRange(const Device& model, uint64_t address, uint64_t size);

// An inaccessible mapping that is usable, and is aligned at both ends. Throws std::system_error.
class AddressRange {
 public:
  AddressRange(const Device& model, uint64_t size, uint64_t alignment);
  AddressRange(const AddressRange&) = delete;
  ~AddressRange();

  uint64_t begin() const { return begin_; }

 private:
  uint64_t begin_ = 0;
  uint64_t size_;
};

}  // namespace zeppole::gpu
