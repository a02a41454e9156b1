// Flushes, and the state that holds for many launches. The errata of commands are all here.
#pragma once

#include "src/gpu/batch.h"
#include "src/gpu/kernel.h"

namespace zeppole::gpu {

// The spaces lie one after the other. Each size is zero or a power of two.
struct Scratch {
  uint64_t address = 0;
  ScratchSizes perThread{};
  bool operator==(const Scratch&) const = default;
};

struct PipelineState {
  uint64_t codeWindow = 0;
  Scratch scratch;
  bool cachesStateless = true;
  bool slm = false;  // only where it is carved out of L3
  bool largeRegisters = false;
  bool systolic = false;
  bool unfused = false;
  bool operator==(const PipelineState&) const = default;
};

// Needs no earlier state, and waits for earlier work.
void setUpPipeline(const Gpu& gpu, Batch& batch, const PipelineState& state);

// Writes a stalling PIPE_CONTROL, in the form that this GPU takes.
void emitStall(const Device& model, Batch& batch, cmd::PipeControl control);

}  // namespace zeppole::gpu
