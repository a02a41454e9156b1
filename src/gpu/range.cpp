#include "src/gpu/range.h"

#include <bit>

namespace zeppole::gpu {
namespace {

constexpr uint32_t kLargestChosenGroup = 256;

std::vector<uint32_t> divisorsUpTo(uint32_t value, uint32_t limit) {
  std::vector<uint32_t> divisors;
  for (uint32_t candidate = std::min(value, limit); candidate > 0; --candidate) {
    if (value % candidate == 0) divisors.push_back(candidate);
  }
  return divisors;
}

}  // namespace

Size3 chooseGroupSize(const Gpu& gpu, const Kernel& kernel, const Size3& global) {
  const uint32_t simd = kernel.env().simdSize;
  const uint32_t limit = std::min(kLargestChosenGroup, kernel.maxGroupSize);
  const uint64_t share = volume(global) / gpu.properties().subslices;
  const uint32_t target = std::bit_floor(std::clamp<uint64_t>(share, std::min(simd, limit), limit));
  if (global[0] % target == 0) return {target, 1, 1};

  // Idle lanes cost most, then a size far from the target. Of equals, the widest wins.
  const auto score = [&](uint32_t items) {
    const double filled = static_cast<double>(items) / static_cast<double>(alignUp(items, simd));
    return filled + 0.1 * std::min(items, target) / std::max(items, target);
  };
  const std::vector<uint32_t> heights = divisorsUpTo(global[1], limit);
  const std::vector<uint32_t> depths = divisorsUpTo(global[2], limit);
  Size3 best{1, 1, 1};
  for (const uint32_t x : divisorsUpTo(global[0], limit)) {
    for (const uint32_t y : heights) {
      for (const uint32_t z : depths) {
        if (x * y * z <= limit && score(x * y * z) > score(volume(best))) best = {x, y, z};
      }
    }
  }
  return best;
}

std::span<const std::byte> LocalIds::get(const Kernel& kernel, const Size3& local,
                                         uint32_t channelBytes, uint32_t perThreadBytes) {
  const Key key{local, kernel.env().walkOrder, kernel.env().simdSize, channelBytes, perThreadBytes};
  for (const Entry& entry : entries_) {
    if (entry.key == key) return std::as_bytes(std::span(entry.ids));
  }

  const uint32_t items = volume(local);
  const uint32_t perThread = key.perThreadBytes / 2;
  const uint32_t perChannel = channelBytes / 2;
  std::vector<uint16_t> ids(divideUp(items, key.simdSize) * perThread);
  for (uint32_t item = 0; item < items; ++item) {
    uint32_t rest = item;
    for (const uint32_t dimension : key.walkOrder) {
      const uint32_t place = dimension * perChannel + item % key.simdSize;
      if (place < perThread) ids[item / key.simdSize * perThread + place] = rest % local[dimension];
      rest /= local[dimension];
    }
  }
  Entry& entry = entries_[oldest_++ % entries_.size()] = {key, std::move(ids)};
  return std::as_bytes(std::span(entry.ids));
}

}  // namespace zeppole::gpu
