// A micro-op: at most sixteen lanes of one instruction, with its operands resolved to offsets and
// its handler chosen. Made once, when a kernel is loaded.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "backend/isa/inst.h"
#include "sim/eu/thread.h"

namespace zeppole::sim {

inline constexpr unsigned kOpLanes = 16;

// Calls a function with the number of each lane in a mask.
template <class Function>
[[gnu::always_inline]] inline void forEachLane(uint32_t lanes, Function function) {
  for (; lanes != 0; lanes &= lanes - 1) function(static_cast<unsigned>(std::countr_zero(lanes)));
}

// How an operand's elements lie. Handlers deal with the first three inline.
enum class Layout : uint8_t {
  Dwords,
  ScalarDword,
  Immediate,
  Scalar,
  Words,
  DwordStrided,  // Elements of any size, a dword apart.
  QwordStrided,
  Region,
  Indirect,
  PackedImmediate,
  IntegerAccumulator,  // `offset` indexes Thread::accumulator.
  Null,
};

struct Place {
  Layout layout = Layout::Null;
  Layout inlineLayout = Layout::Null;  // `layout`, or Null if the value needs more than a load.
  isa::Type type = isa::Type::UD;
  isa::Region region;
  bool negate = false;
  bool abs = false;
  uint16_t offset = 0;  // When indirect, of the address sub-register.
  int16_t addressOffset = 0;
  uint32_t immediate = 0;  // Extended to 32 bits; a half is held as a float.
  uint32_t immediateHigh = 0;
};

struct Op;
using Handler = void (*)(Thread&, const Op&);

struct Op {
  Handler run = nullptr;
  const Instruction* origin = nullptr;
  uint32_t forced = 0;  // All ones under NoMask.
  uint32_t lanes = 0;   // One bit for each lane of the execution size.
  uint8_t size = 0;
  uint8_t channelOffset = 0;
  uint8_t firstLane = 0;  // 16 in the second half of a SIMD32 instruction.
  uint8_t flagBit = 0;    // Of lane 0, in the qword at flagsAt.
  uint16_t flagsAt = kFlagAt;
  isa::Opcode opcode = isa::Opcode::Illegal;
  isa::Predicate predicate = isa::Predicate::None;
  isa::Condition condition = isa::Condition::None;
  uint8_t truthTable = 0;
  bool invertPredicate = false;
  bool saturate = false;
  bool setsFlag = false;
  bool writesAccumulator = false;
  bool rawBits = false;      // Floats are moved as integers of their size.
  bool plainResult = false;  // The result goes unchanged to packed dwords, and nowhere else.
  Place dst;
  std::array<Place, 3> src;
  Place accumulator;  // The implicit one.
};

// The lanes that the predicate lets through, from lane 0 of the op.
uint32_t groupedPredicate(const Thread& thread, const Op& op);
inline uint32_t predicateLanes(const Thread& thread, const Op& op) {
  const uint32_t passed =
      op.predicate == isa::Predicate::Normal
          ? static_cast<uint32_t>(thread.read<uint64_t>(op.flagsAt) >> op.flagBit)
          : groupedPredicate(thread, op);
  return op.invertPredicate ? ~passed : passed;
}

inline uint32_t executingLanes(const Thread& thread, const Op& op) {
  return (thread.live | op.forced) >> op.channelOffset & op.lanes;
}

inline uint32_t enabledLanes(const Thread& thread, const Op& op) {
  const uint32_t lanes = executingLanes(thread, op);
  return op.predicate == isa::Predicate::None ? lanes : lanes & predicateLanes(thread, op);
}

// The lanes that read and write. The predicate of a `sel` chooses, and disables none.
inline uint32_t accessedLanes(const Thread& thread, const Op& op) {
  return op.opcode == isa::Opcode::Sel ? executingLanes(thread, op) : enabledLanes(thread, op);
}

// The byte of the GRF that a lane of an indirect operand names. Not checked.
unsigned indirectOffset(const Thread& thread, const Op& op, const Place& place, unsigned lane);

// Appends the micro-ops of an instruction, and sets instruction.op. Branches, sends and systolic
// instructions are never split.
void lower(const Device& device, Instruction& instruction, std::vector<Op>& ops);

// The accumulator operand that an instruction implies.
isa::Operand implicitAccumulator(const Device& device, const isa::Inst& inst);

// Each gives null for an opcode that it does not have.
Handler integerHandler(const Op& op);  // Results that 32-bit lanes give exactly.
Handler qwordHandler(const Op& op);
Handler floatHandler(const Op& op);
Handler doubleHandler(const Op& op);  // Also from floats to qwords.
void runWideInteger(Thread& thread, const Op& op);
void runMath(Thread& thread, const Op& op);
void runMathMacro(Thread& thread, const Op& op);
void runSystolic(Thread& thread, const Op& op);

}  // namespace zeppole::sim
