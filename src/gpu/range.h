#pragma once

#include "src/gpu/module.h"

namespace zeppole::gpu {

// Unused dimensions have size one. The last group in a dimension may be smaller than `local`.
struct Range {
  uint32_t dimensions = 1;
  Size3 offset{0, 0, 0};
  Size3 global{1, 1, 1};
  Size3 local{1, 1, 1};
};

// A group size that divides `global`, fills its threads and spreads over the subslices.
Size3 chooseGroupSize(const Gpu& gpu, const Kernel& kernel, const Size3& global);

// The per-thread payloads of a group. Launches mostly repeat, so the last few are kept.
class LocalIds {
 public:
  // Each thread has `perThreadBytes`, in which x, y and z lie `channelBytes` apart.
  std::span<const std::byte> get(const Kernel& kernel, const Size3& local, uint32_t channelBytes,
                                 uint32_t perThreadBytes);

 private:
  struct Key {
    Size3 local, walkOrder;
    uint32_t simdSize, channelBytes, perThreadBytes;
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key{};
    std::vector<uint16_t> ids;
  };

  std::array<Entry, 16> entries_;
  size_t oldest_ = 0;
};

}  // namespace zeppole::gpu
