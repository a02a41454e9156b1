#pragma once

#include <optional>

#include "src/gpu/arguments.h"
#include "src/gpu/pipeline.h"
#include "src/gpu/range.h"
#include "src/gpu/walker.h"

namespace zeppole::gpu {

struct Launch {
  const Arguments& arguments;
  const Range& range;
  std::span<const std::shared_ptr<Allocation>> indirect;  // reached through pointers in memory
  Allocation* printfBuffer = nullptr;
};

// Writes launches into a batch: their payloads, their state, and the pipeline's where it changes.
class Encoder {
 public:
  explicit Encoder(const Gpu& gpu) : gpu_(gpu) {}

  static bool fits(const Batch& batch, const Kernel& kernel);

  // Starts on a new batch.
  void begin();
  // `scratch` has room for the kernel's needs, if it has any.
  void walk(Batch& batch, const Launch& launch, const Walk& walk, const Scratch& scratch);
  // Later commands start after earlier ones have ended, and see what those wrote.
  void stall(Batch& batch) const;
  // A stall after which the CPU sees it too.
  void drain(Batch& batch) const;
  void invalidateSampler(Batch& batch) const;
  // These follow a stall.
  void writeTimestamp(Batch& batch, uint64_t address) const;
  void writeNumber(Batch& batch, uint32_t offset, uint64_t value) const;  // into the batch

 private:
  void prepare(Batch& batch, const Arguments& arguments, const Scratch& scratch);
  uint32_t writeSurfaces(Batch& batch, const Arguments& arguments, Dispatch& dispatch) const;
  void writePayload(Batch& batch, const Launch& launch, uint32_t surfaces, Dispatch& dispatch);

  const Gpu& gpu_;
  LocalIds localIds_;
  std::optional<PipelineState> state_;  // in this batch
  bool bypassedCache_ = false;          // by some launch in this batch
};

}  // namespace zeppole::gpu
