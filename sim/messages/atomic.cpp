// Atomic messages. They are atomic on the host too, since workers and the application share memory.
#include <immintrin.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "sim/messages/target.h"

namespace zeppole::sim {
namespace {

using isa::AtomicOp;

uint64_t updated(AtomicOp op, unsigned bytes, uint64_t old, uint64_t first, uint64_t second) {
  const auto asSigned = [&](uint64_t bits) {
    return static_cast<int64_t>(bits << (64 - 8 * bytes));
  };
  const auto asFloat = [&](uint64_t bits) -> double {
    if (bytes == 8) return std::bit_cast<double>(bits);
    return bytes == 2 ? _cvtsh_ss(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
  };
  // A sum that was rounded to twice the bits and two more rounds again without harm.
  const auto toBits = [&](double sum) -> uint64_t {
    if (bytes == 8) return std::bit_cast<uint64_t>(sum);
    const auto single = static_cast<float>(sum);
    return bytes == 2 ? _cvtss_sh(single, _MM_FROUND_TO_NEAREST_INT)
                      : std::bit_cast<uint32_t>(single);
  };
  switch (op) {
    case AtomicOp::And: return old & first;
    case AtomicOp::Or: return old | first;
    case AtomicOp::Xor: return old ^ first;
    case AtomicOp::Exchange: return first;
    case AtomicOp::Increment: return old + 1;
    case AtomicOp::Decrement:
    case AtomicOp::PreDecrement: return old - 1;
    case AtomicOp::Add: return old + first;
    case AtomicOp::Subtract: return old - first;
    case AtomicOp::ReverseSubtract: return first - old;
    case AtomicOp::SignedMax: return asSigned(first) > asSigned(old) ? first : old;
    case AtomicOp::SignedMin: return asSigned(first) < asSigned(old) ? first : old;
    case AtomicOp::UnsignedMax: return std::max(old, first);
    case AtomicOp::UnsignedMin: return std::min(old, first);
    case AtomicOp::CompareExchange: return old == first ? second : old;
    case AtomicOp::FloatMax:
      return std::isnan(asFloat(old)) || asFloat(first) > asFloat(old) ? first : old;
    case AtomicOp::FloatMin:
      return std::isnan(asFloat(old)) || asFloat(first) < asFloat(old) ? first : old;
    case AtomicOp::FloatCompareExchange: return asFloat(old) == asFloat(first) ? second : old;
    case AtomicOp::FloatAdd: return toBits(asFloat(old) + asFloat(first));
    case AtomicOp::FloatSubtract: return toBits(asFloat(old) - asFloat(first));
    case AtomicOp::Load: break;
  }
  return old;
}

template <class Word>
Word apply(AtomicOp op, std::byte* at, Word first, Word second) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(at));
  Word old = word.load();
  while (!word.compare_exchange_weak(old, updated(op, sizeof old, old, first, second))) {
  }
  return op == AtomicOp::PreDecrement ? old - 1 : old;
}

}  // namespace

uint64_t applyAtomic(AtomicOp op, std::byte* at, unsigned bytes, uint64_t first, uint64_t second) {
  switch (bytes) {
    case 2: return apply<uint16_t>(op, at, first, second);
    case 4: return apply<uint32_t>(op, at, first, second);
    default: return apply<uint64_t>(op, at, first, second);
  }
}

void performAtomic(const Request& request) {
  const isa::Message& message = request.message;
  const unsigned bytes = message.elementBytes;
  // Words take a dword of the payload each.
  const unsigned dwords = bytes == 8 ? 2 : 1;
  Target target(request, Use::Atomic);
  forEachLane(target.addressLanes(1, bytes, bytes), [&](unsigned lane) {
    std::array<uint64_t, 2> operands{};
    for (unsigned i = 0; i < isa::operandCount(message.atomic); ++i) {
      std::memcpy(&operands[i], &request.data[(i * message.simd + lane) * dwords], bytes);
    }
    std::byte* at = target.at(lane, 0, bytes);
    const uint64_t old =
        at != nullptr ? applyAtomic(message.atomic, at, bytes, operands[0], operands[1]) : 0;
    if (message.returns) std::memcpy(&request.response[lane * dwords], &old, 4 * dwords);
  });
}

}  // namespace zeppole::sim
