// Exactly which bytes an instruction reads and writes, with a0 as a thread has it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/eu/kernel.h"

namespace zeppole::sim {

class ByteSet {
 public:
  void add(unsigned offset, unsigned bytes);
  bool empty() const { return parts_.empty(); }
  void add(const ByteSet& other);
  // A byte that the two sets have in common.
  std::optional<unsigned> shared(const ByteSet& other) const;

 private:
  static constexpr unsigned kPartBytes = 32;
  struct Part {
    uint32_t number;
    uint32_t bytes;  // One bit each.
  };
  std::vector<Part> parts_;
};

// For each word of acc0 and acc1, the kind of type that it is accessed with; 0 for none.
using AccumulatorTypes = std::array<uint8_t, kMostRegisterBytes>;

// One bit for each accumulator, each byte of the flags, and each word of a0.
struct SmallFiles {
  uint8_t accumulators = 0;
  uint16_t flags = 0;
  uint16_t addresses = 0;
};

struct Usage {
  uint32_t offset = 0;  // Of the instruction, for reports.
  // Equal for two out-of-order instructions if they queue for the same unit; 0 for in-order ones.
  uint8_t unit = 0;
  ByteSet reads;
  ByteSet writes;
  SmallFiles smallReads;
  SmallFiles smallWrites;
  AccumulatorTypes accumulatorReads{};
  AccumulatorTypes accumulatorWrites{};
  bool isLocalMessage = false;
  bool isFence = false;
  bool needsFencesDone = false;
  bool accessesControl = false;
};

// Whether a0 says what registers the instruction touches.
bool dependsOnAddress(const isa::Inst& inst);

Usage usageOf(const Thread& thread, const Instruction& instruction);

// Equal for two runs of an instruction if a0 makes them touch the same bytes. 0 if a0 has no say.
uint64_t variantOf(const Thread& thread, const Instruction& instruction);

}  // namespace zeppole::sim
