#include "src/gpu/clock.h"

#include <ctime>

namespace zeppole::gpu {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

// The two clocks drift apart, so a pair of readings serves only this long.
constexpr uint64_t kSampleLife = kSecond / 10;

}  // namespace

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

uint64_t Clock::toNanoseconds(uint64_t ticks) {
  if (const uint64_t before = now(); sampleTime_ == 0 || before - sampleTime_ > kSampleLife) {
    sampleTicks_ = gpu_.node->readTimestamp();
    sampleTime_ = before + (now() - before) / 2;
  }
  return sampleTime_ + between(sampleTicks_, ticks);
}

// The counter wraps, so the difference is signed in its width.
int64_t Clock::between(uint64_t fromTicks, uint64_t toTicks) const {
  const uint32_t unusedBits = 64 - gpu_.model.timestampBits;
  const int64_t elapsed = static_cast<int64_t>((toTicks - fromTicks) << unusedBits) >> unusedBits;
  const int64_t hertz = gpu_.properties().timestampHz;
  return elapsed / hertz * kSecond + elapsed % hertz * kSecond / hertz;
}

}  // namespace zeppole::gpu
