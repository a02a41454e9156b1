// dpas and dpasw, after IGC's documentation/visa/instructions/DPAS.md and DPASW.md.
#include <algorithm>

#include "backend/isa/footprint.h"
#include "sim/eu/fault.h"
#include "sim/eu/kernel.h"
#include "sim/eu/lanes.h"

namespace zeppole::sim {
namespace {

using isa::Type;

constexpr unsigned kMostRows = 8;
using Factor = std::array<uint32_t, kMostRows * 8>;

// The element that starts at a bit of each lane. Denormals are kept, whatever cr0 says.
template <class Vector>
Vector elementAt(Type type, U32 dwords, unsigned bit) {
  const unsigned unused = 32 - isa::bitsOf(type);
  const U32 top = dwords >> bit << unused;
  if constexpr (std::is_same_v<Vector, U32>) {
    return isSigned(type) ? std::bit_cast<U32>(std::bit_cast<I32>(top) >> unused) : top >> unused;
  } else if (type == Type::HF) {
    return inHalves<F32>([](auto half) { return _mm256_cvtph_ps(std::bit_cast<__m128i>(half)); },
                         convert<U16>(top >> 16));
  } else {
    return std::bit_cast<F32>(type == Type::TF32 ? top & ~0x1FFFU : top);
  }
}

// The rows of src2. Of a dpasw, the even thread of the pair holds the first half.
Factor gatherRows(const Thread& thread, const Op& op) {
  const isa::Inst& inst = op.origin->inst;
  const isa::Footprint own = isa::sourceFootprint(*thread.context->device, inst, 2);
  Factor rows{};
  if (inst.opcode == isa::Opcode::Dpas) {
    std::memcpy(rows.data(), &thread.registers[own.begin],
                std::min<size_t>(own.end - own.begin, sizeof rows));
    return rows;
  }
  if (thread.partner == nullptr) fail("dpasw-partner", "no thread runs on the fused EU");
  const unsigned registerBytes = thread.context->registerBytes();
  const unsigned half = std::min<unsigned>(
      (own.end - own.begin + registerBytes - 1) / registerBytes * registerBytes, sizeof rows / 2);
  const auto [even, odd] = std::minmax({&thread, thread.partner});
  std::memcpy(rows.data(), &even->registers[own.begin], half);
  std::memcpy(&rows[half / 4], &odd->registers[own.begin], half);
  return rows;
}

template <class Vector>
void multiply(Thread& thread, const Op& op, uint32_t mask) {
  const isa::Inst& inst = op.origin->inst;
  const Type columnType = inst.src[1].type;
  const Type rowType = inst.src[2].type;
  const unsigned perStep = inst.elementsPerStep();
  const unsigned inner = inst.systolic.depth * perStep;
  const Factor rows = gatherRows(thread, op);

  std::array<Vector, kMostRows> sums{};
  const auto rowOf = [&](const Place& place, unsigned row) {
    const unsigned bytes = isa::sizeOf(place.type);
    Place result{.layout = bytes == 4 ? Layout::Dwords : Layout::Words, .type = place.type};
    result.offset = place.offset + row * inst.execSize * bytes;
    return result;
  };
  for (unsigned row = 0; row < inst.systolic.repeat && !inst.src[0].isNull(); ++row) {
    sums[row] = std::bit_cast<Vector>(loadUnmodified(thread, op, rowOf(op.src[0], row)));
  }
  for (unsigned step = 0; step < inst.systolic.depth; ++step) {
    // The products of one step are summed before they are added to the rest.
    std::array<Vector, kMostRows> products{};
    for (unsigned k = step * perStep; k < (step + 1) * perStep; ++k) {
      const unsigned bit = k * isa::bitsOf(columnType);
      const auto column = elementAt<Vector>(
          columnType, thread.read<U32>(op.src[1].offset + bit / 32 * inst.execSize * 4), bit % 32);
      for (unsigned row = 0; row < inst.systolic.repeat; ++row) {
        const unsigned at = (row * inner + k) * isa::bitsOf(rowType);
        products[row] += column * elementAt<Vector>(rowType, U32{} + rows[at / 32], at % 32);
      }
    }
    for (unsigned row = 0; row < inst.systolic.repeat; ++row) sums[row] += products[row];
  }
  for (unsigned row = 0; row < inst.systolic.repeat; ++row) {
    Op part = op;
    part.dst = rowOf(op.dst, row);
    if constexpr (std::is_same_v<Vector, U32>) {
      finishInteger(thread, part, sums[row], mask);
    } else {
      finishFloat(thread, part, sums[row], mask);
    }
  }
}

}  // namespace

void runSystolic(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0 || op.origin->isOvertaken) return;
  if (!thread.context->launch->systolicMode && thread.context->traps.systolicMode) {
    fail("systolic-mode", "the walker and PIPELINE_SELECT must enable the systolic mode");
  }
  if (!isFloat(op.dst.type)) return multiply<U32>(thread, op, mask);
  setHostFloatMode(kHostDefaultMode);
  multiply<F32>(thread, op, mask);
  setHostFloatMode(thread.control());
}

}  // namespace zeppole::sim
