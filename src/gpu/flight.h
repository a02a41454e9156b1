// Batches on their way through the kernel driver.
//
// i915 cancels a submission 20 seconds after it is made, even if it spent them in the queue. There,
// batches are held back while enough work is ahead of them, and a long one goes in several runs
// that end between walkers. Times are estimated from each kernel's last launches.
#pragma once

#include <chrono>
#include <deque>

#include "src/gpu/encoder.h"

namespace zeppole::gpu {

class Flight {
 public:
  Flight(drm::Context& context, const Encoder& encoder) : context_(context), encoder_(encoder) {}

  struct Cut {
    uint32_t pieces = 1;
    float leastWaveSeconds = 0;
  };
  // How to cut a launch into walkers. A wave is as many threads as the GPU runs at once.
  Cut cut(const Allocation& code, float waves) const;

  // Takes a finished batch, and submits it as soon as that is safe.
  void add(std::shared_ptr<Batch> batch) noexcept;
  // Gives the oldest batch if it has run. With `askKernel` it also finds one that never will.
  std::shared_ptr<Batch> land(bool askKernel) noexcept;

  size_t size() const { return entries_.size(); }
  const std::shared_ptr<Batch>& oldest() const { return entries_.front().batch; }
  // Whether some work reaches the GPU only through later calls of land().
  bool holdsWork() const { return !entries_.empty() && entries_.back().stage != Stage::LastRun; }
  // After a reset or a failed submission, no later batch runs.
  bool lost() const { return lost_; }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Stage : uint8_t { Held, EarlyRun, LastRun };

  struct Entry {
    std::shared_ptr<Batch> batch;
    Stage stage = Stage::Held;
    size_t firstPiece = 0, endPiece = 0;  // of the current run
    float seconds = 0;                    // that it is expected to take
    Clock::time_point submitted;
    std::array<std::byte, 64> displaced;  // by the commands that end an early run
  };

  void feed() noexcept;
  static void plan(Entry& entry);
  void submit(Entry& entry, bool followsIdle);
  bool hasEnded(const Entry& entry, bool askKernel) noexcept;
  static void learn(const Entry& entry);

  drm::Context& context_;
  const Encoder& encoder_;
  std::deque<Entry> entries_;
  bool lost_ = false;
};

}  // namespace zeppole::gpu
