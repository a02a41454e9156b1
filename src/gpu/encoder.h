#pragma once

#include "src/gpu/arguments.h"
#include "src/gpu/batch.h"
#include "src/gpu/range.h"

namespace zeppole::gpu {

// The part of a range whose groups all have one size.
struct Walk {
  Size3 local, groupStart, groupEnd;
};

struct Launch {
  const Arguments& arguments;
  const Range& range;
  std::span<const std::shared_ptr<Allocation>> indirect;  // reached through pointers in memory
  Allocation* printfBuffer = nullptr;
};

// Writes the commands and state of the GPGPU pipeline, up to Gen12LP.
class Encoder {
 public:
  explicit Encoder(const Gpu& gpu) : gpu_(gpu) {}

  static bool fits(const Batch& batch, const Kernel& kernel);

  void begin();
  // `scratch` has room for the kernel's needs, if it has any.
  void walk(Batch& batch, const Launch& launch, const Walk& walk, const Allocation* scratch);
  // Later commands start after earlier ones have ended, and see what those wrote.
  static void stall(Batch& batch);
  static void invalidateSampler(Batch& batch);
  // These follow a stall.
  static void writeTimestamp(Batch& batch, uint64_t address);
  static void writeSerial(Batch& batch);

 private:
  void setUpPipeline(Batch& batch) const;
  uint32_t writeSurfaces(Batch& batch, const Arguments& arguments) const;

  const Gpu& gpu_;
  LocalIds localIds_;

  // What the pipeline is set up for in this batch.
  bool ready_ = false;
  bool cachesStateless_ = true;
  uint64_t codeWindow_ = 0;
  const Allocation* scratch_ = nullptr;
};

}  // namespace zeppole::gpu
