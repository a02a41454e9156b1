#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace zeppole::sim {

// A submission, by its place in a ring. Those of one ring end in order.
struct Fence {
  uint32_t ring;
  uint64_t number;
};

// Signalled once all its fences are; it keeps the latest of each ring.
class FenceSet {
 public:
  FenceSet() = default;
  explicit FenceSet(Fence fence) : fences_{fence} {}

  void add(Fence fence) {
    const auto same = std::ranges::find(fences_, fence.ring, &Fence::ring);
    if (same == fences_.end()) {
      fences_.push_back(fence);
    } else {
      same->number = std::max(same->number, fence.number);
    }
  }
  void add(const FenceSet& other) {
    for (const Fence fence : other) add(fence);
  }

  std::vector<Fence>::const_iterator begin() const { return fences_.begin(); }
  std::vector<Fence>::const_iterator end() const { return fences_.end(); }

 private:
  std::vector<Fence> fences_;
};

}  // namespace zeppole::sim
