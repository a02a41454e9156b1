#pragma once

#include "src/gpu/flight.h"

namespace zeppole::gpu {

// The one line of GPU work of an OpenCL context. Work runs as if in order, but launches that
// share no written memory overlap. Batches are numbered from one, so "all work up to serial N"
// is how callers name a point in it. Not thread-safe, but for Pending::wait.
class Stream {
 public:
  // The oldest batch in flight, for a thread that waits without its lock.
  struct Pending {
    drm::Context* context;
    std::shared_ptr<const Batch> batch;
    void wait() const;
  };

  Stream(const Gpu& gpu, drm::Context& context, Heap& heap, bool dumps)
      : dumps_(dumps),
        gpu_(gpu),
        context_(context),
        heap_(heap),
        encoder_(gpu),
        flight_(context, encoder_) {}
  ~Stream();

  void launch(const Launch& launch);
  // Writes 64 bits once all earlier work has ended.
  void timestamp(Allocation& allocation, uint64_t offset);

  void flush() noexcept;
  // Flushes if enough work has gathered to be worth a submission.
  void flushIfFull() noexcept;

  // Takes note of batches that have run. With `askKernel` it also finds one that never will.
  void retire(bool askKernel) noexcept;
  Pending oldest() const { return {&context_, flight_.oldest()}; }

  uint64_t written() const { return written_; }
  uint64_t submitted() const { return open_ ? written_ - 1 : written_; }
  uint64_t completed() const { return completed_; }
  bool inFlight() const { return flight_.size() != 0; }
  // Whether flushed work reaches the GPU only through later calls of retire().
  bool holdsWork() const { return flight_.holdsWork(); }
  // After a reset or a failed submission, nothing beyond completed() ever runs.
  bool lost() const { return flight_.lost(); }

 private:
  Batch& batchFor(const Kernel* kernel);
  void openBatch();
  void submit() noexcept;
  void stall();
  void order(const Launch& launch);
  void markUses(const Launch& launch);
  const Scratch& scratchFor(const Kernel& kernel);

  const bool dumps_;
  const Gpu& gpu_;
  drm::Context& context_;
  Heap& heap_;
  Encoder encoder_;
  Flight flight_;
  std::shared_ptr<Allocation> scratchMemory_;
  Scratch scratch_;

  std::shared_ptr<Batch> open_;
  std::vector<std::shared_ptr<Batch>> idle_;  // oldest first
  uint64_t written_ = 0;
  uint64_t completed_ = 0;

  static constexpr uint32_t kFirstLaunchLimit = 64;
  uint32_t launches_ = 0;
  uint64_t items_ = 0;
  uint32_t launchLimit_ = kFirstLaunchLimit;

  uint64_t epoch_ = 1;         // counts stalls
  uint64_t samplerEpoch_ = 1;  // when the sampler's cache was last emptied
};

}  // namespace zeppole::gpu
