// Sources: Tiger Lake PRM, volume 2a (each instruction's restrictions), volume 9 ("Register Region
// Restrictions", "Accumulator Restrictions") and volume 14; Mesa's brw_eu_validate.c.
#include "backend/isa/validate.h"

#include <algorithm>
#include <bit>

#include "backend/isa/encoding.h"
#include "backend/isa/footprint.h"
#include "backend/isa/message.h"
#include "backend/isa/subject.h"

namespace zeppole::isa {
namespace {

using enum Opcode;
using S = const Subject&;
using O = const Operand&;

constexpr unsigned bit(Format format) { return 1U << static_cast<unsigned>(format); }
constexpr unsigned kAll = ~0U;
constexpr unsigned kBasic = bit(Format::Basic);
constexpr unsigned kTernary = bit(Format::Ternary);
constexpr unsigned kAlu = kBasic | kTernary;
constexpr unsigned kSend = bit(Format::Send);
constexpr unsigned kBranch = bit(Format::Branch);

constexpr unsigned kEndOfThreadRegisters = 16;

bool isAccumulator(O operand) { return operand.file == File::Accumulator; }
bool isModified(O operand) { return operand.negate || operand.abs; }
bool isIndirect(O operand) { return operand.indirect; }
bool isPerRow(O operand) { return operand.region.vertical == Region::kPerRow; }
bool isInteger(O operand) { return !isFloat(operand.type); }
bool isReal(O operand) { return isFloat(operand.type); }
bool isByte(O operand) { return sizeOf(operand.type) == 1; }
bool isDword(O operand) { return isInteger(operand) && sizeOf(operand.type) == 4; }
bool isNotDword(O operand) { return !isDword(operand); }
bool hasRegion(O operand) { return !operand.isImmediate() && !operand.isNull(); }
bool isBroadcast(S s, O source) {
  return !hasRegion(source) || source.region.uniformStride(s.inst.execSize) == 0U;
}
bool hasCondition(S s) { return s.inst.condition != Condition::None; }
bool isPredicated(S s) { return s.inst.predicate != Predicate::None; }
bool isIntegerDivide(S s) { return s.is(Math) && s.inst.math >= MathFunction::IntDivide; }

// The two factors of an integer multiplication, or nothing.
std::span<const Operand> integerFactors(S s) {
  if (!s.is(Mul, Mac, Mad) || isReal(s.sources.back())) return {};
  return s.sources.last(2);
}

bool isRawMove(S s) {
  O source = s.sources[0];
  return s.is(Mov) && !s.inst.saturate && !isModified(source) && !isPackedVector(source.type) &&
         sizeOf(source.type) == sizeOf(s.dst.type) && isReal(source) == isReal(s.dst);
}

bool anyFootprint(S s, auto test) {
  if (!s.dst.indirect && test(destinationFootprint(s.device, s.inst))) return true;
  for (unsigned i = 0; i < s.sources.size(); ++i) {
    if (!s.sources[i].indirect && test(sourceFootprint(s.device, s.inst, i))) return true;
  }
  return false;
}

unsigned fileBytes(const Device& device, File file) {
  switch (file) {
    case File::Grf: return device.registerCount * device.registerBytes;
    case File::Accumulator: return 10 * device.registerBytes;
    case File::Flag: return 8;
    case File::State:
    case File::Timestamp: return 2 * device.registerBytes;
    default: return device.registerBytes;
  }
}

bool rowCrossesRegisters(S s, O source) {
  if (source.file != File::Grf || source.indirect) return false;
  const Region region = source.region;
  const unsigned size = sizeOf(source.type);
  const unsigned width = std::min(region.width, s.inst.execSize);
  const unsigned rowBytes = ((width - 1) * region.horizontal + 1) * size;
  for (unsigned row = 0; width > 1 && row * width < s.inst.execSize; ++row) {
    const unsigned start = source.byte + row * region.vertical * size;
    if (start % s.device.registerBytes + rowBytes > s.device.registerBytes) return true;
  }
  return false;
}

// An instruction that writes two registers runs as two halves, one after the other.
bool firstHalfClobbersSecond(S s) {
  const unsigned half = s.inst.execSize / 2;
  const unsigned size = s.device.registerBytes;
  const Footprint whole = destinationFootprint(s.device, s.inst);
  if (whole.file != File::Grf || s.dst.indirect || whole.end - whole.begin <= size || half == 0) {
    return false;
  }
  return s.anySource([&](O source) {
    if (source.file != File::Grf || source.indirect) return false;
    const auto registerOf = [&](unsigned lane) {
      return source.number +
             (source.byte + source.region.element(lane) * sizeOf(source.type)) / size;
    };
    return registerOf(half) == s.dst.number && registerOf(2 * half - 1) == s.dst.number;
  });
}

// Each lane of `source` lies at the same place in its register as that of the destination.
bool linesUpWithDestination(S s, O source) {
  const unsigned channel = std::max(s.executionBytes, s.destinationStrideBytes());
  const auto stride = source.region.uniformStride(s.inst.execSize);
  return stride && *stride * sizeOf(source.type) == s.destinationStrideBytes() &&
         source.byte / channel == s.dst.byte / channel;
}

bool hasPackedHalfResult(S s) {
  return s.mixesFloats && s.dst.type == Type::HF && s.dst.region.step() == 1;
}

bool lacksOperandTypes(S s) {
  if (s.has(kIntegerOnly) || isIntegerDivide(s)) {
    if (s.anyOperand(isReal)) return true;
  } else if (s.has(kFloatOnly) || s.is(Math)) {
    if (s.anySource(isInteger)) return true;
  }
  // The PRM lists dword sources alone for these, but Intel's compiler gives them words too.
  if (s.is(Fbl, Addc, Subb)) return isNotDword(s.dst);
  if (s.is(Bfrev, Bfe, Bfi1, Bfi2, Fbh, Dp4a) || isIntegerDivide(s)) {
    return isNotDword(s.dst) ||
           s.anySource([](O source) { return !source.isImmediate() && isNotDword(source); });
  }
  if (s.is(Rol, Ror)) return isByte(s.dst) || isByte(s.sources[0]);
  if (s.is(Csel)) return s.anySource([&](O o) { return sizeOf(o.type) != sizeOf(s.dst.type); });
  return s.has(kFloatOnly) && s.hasType(Type::HF);
}

bool hasLaneSlots(MessageKind kind) {
  using enum MessageKind;
  return kind <= ScatteredWrite || kind == Atomic || kind == Sample ||
         (kind >= TypedRead && kind <= TypedAtomic);
}

bool allowsSurface(const Message& m) {
  constexpr uint8_t kFirstReserved = 0xF0;
  const bool table = m.surface < kFirstReserved || m.surface == kBindlessSurface;
  const bool stateless = m.surface == kStateless || m.surface == kStatelessIncoherent;
  const bool local = m.surface == kSharedLocalMemory;
  if (m.a64) return stateless;
  if (m.kind == MessageKind::Fence) return m.surface == 0 || local;
  if (m.kind >= MessageKind::TypedRead) return table;
  const bool scatteredDwords =
      (m.kind == MessageKind::ScatteredRead || m.kind == MessageKind::ScatteredWrite) &&
      m.elementBytes == 4;
  return table || stateless || (local && !m.constantCache && !scatteredDwords);
}

// Applies `test` to the message, when the instruction itself holds all of its descriptor.
bool breaksMessageRule(S s, auto test) {
  const isa::Send& send = s.inst.send;
  if (send.descriptorInRegister || send.extendedInRegister) return false;
  const auto message = decodeMessage(s.device, send);
  return message && test(*message);
}

// clang-format off
constexpr Rule kRules[] = {
  {"illegal-opcode", "the illegal opcode must not be executed", kAll,
   [](S s) { return s.is(Illegal); }},
  {"execution-size", "the execution size is a power of two that divides the channel offset, and "
   "the lanes end by 32", kAll, [](S s) {
     return !std::has_single_bit(s.inst.execSize) || s.inst.channelOffset % s.inst.execSize != 0 ||
            s.inst.channelOffset + s.inst.execSize > 32; }},
  {"swsb-combination", "beside a distance, an out-of-order instruction can only set a token and "
   "any other only wait for a destination", kAll, [](S s) {
     const Swsb swsb = s.inst.swsb;
     return swsb.distance != 0 && swsb.mode != TokenMode::None &&
            swsb.mode != (s.inst.isOutOfOrder() ? TokenMode::Set : TokenMode::WaitDestination); }},
  {"swsb-token", "out-of-order instructions set a token, and no others do", kAll, [](S s) {
     const bool sets = s.inst.swsb.mode == TokenMode::Set;
     if (!s.inst.isOutOfOrder()) return sets;
     return s.device.features.softwareScoreboard && !sets && !s.inst.send.endOfThread &&
            !s.inst.atomic; }},
  {"flag-range", "the lanes' flag bits lie within one flag register", kAll, [](S s) {
     return (isPredicated(s) || !conditionFootprint(s.inst).empty()) &&
            s.inst.flag % 2 * 16 + s.inst.channelOffset + s.inst.execSize > 32; }},
  {"predicate-unsupported", "csel, else, endif, nop and any sync but sync.bar cannot be predicated",
   kAll, [](S s) {
     return isPredicated(s) && s.is(Csel, Else, Endif, Nop, Sync) &&
            s.inst.sync != SyncFunction::Barrier; }},
  {"saturate-unsupported", "this opcode cannot saturate", kAll,
   [](S s) { return s.inst.saturate && !s.has(kSaturates); }},
  {"condition-unsupported", "this opcode cannot take this condition", kAll, [](S s) {
     const Condition condition = s.inst.condition;
     if (condition == Condition::None) return false;
     if (s.is(Cmpn)) return condition != Condition::Lt && condition != Condition::Ge;
     return !s.has(kTakesCondition) || (s.has(kLogic) && condition > Condition::Le); }},
  {"modifier-unsupported", "this source cannot take this modifier", kAll, [](S s) {
     const bool none = !s.has(kTakesModifiers) || isIntegerDivide(s);
     return s.anySource([&](O o) {
       return isModified(o) &&
              (none || o.isImmediate() || (s.has(kLogic) && (o.abs || isAccumulator(o)))); }); }},
  {"condition-missing", "cmp, cmpn and csel need a condition, and sel either that or a predicate",
   kAlu, [](S s) {
     return s.is(Sel) ? hasCondition(s) == isPredicated(s)
                      : s.is(Cmp, Cmpn, Csel) && !hasCondition(s); }},

  {"null-source", "the null register cannot be read", kAlu,
   [](S s) { return s.anySource([](O o) { return o.isNull(); }); }},
  {"immediate-position", "only the last of two sources can be an immediate", kBasic,
   [](S s) { return s.dst.isImmediate() || (s.sources.size() == 2 && s.sources[0].isImmediate()); }},
  {"immediate-byte", "there are no byte immediates", kAlu,
   [](S s) { return s.anySource([](O o) { return o.isImmediate() && isByte(o); }); }},
  {"immediate-vector", "a vector immediate needs a destination aligned to 16 bytes, with a stride "
   "of one of its elements or a dword", kBasic, [](S s) {
     const Type type = s.sources.back().type;
     const unsigned stride = s.destinationStrideBytes();
     return isPackedVector(type) && s.inst.execSize > 1 &&
            (s.dst.byte % 16 != 0 || (stride != sizeOf(type) && stride != 4)); }},
  {"type-int64", "this GPU has no 64-bit integer operands", kAlu,
   [](S s) { return !s.device.features.int64 && (s.hasType(Type::Q) || s.hasType(Type::UQ)); }},
  {"type-fp64", "this GPU has no double operands", kAlu,
   [](S s) { return !s.device.features.fp64 && s.hasType(Type::DF); }},
  {"type-opcode", "this opcode does not work on these types", kAlu, lacksOperandTypes},
  {"type-mixed", "the sources are all integers or all floats, and only mov and cmp turn floats "
   "into integers", kAlu, [](S s) {
     return s.anySource(isReal) &&
            (s.anySource(isInteger) || (isInteger(s.dst) && !s.is(Mov, Cmp, Cmpn))); }},
  {"type-byte-source", "only src0 can be a byte", kAlu,
   [](S s) { return std::ranges::any_of(s.sources.subspan(1), isByte); }},

  {"region-width", "a row holds at least one lane and at most the execution size", kAlu, [](S s) {
     return s.anySource([&](O o) {
       return o.region.width == 0 || (s.inst.format() == Format::Basic && hasRegion(o) &&
                                      o.region.width > s.inst.execSize); }); }},
  {"region-strides", "a row of one has no horizontal stride, a broadcast has rows of one, and a "
   "single row's vertical stride is its length", kAlu, [](S s) {
     return s.anySource([&](O o) {
       const auto [vertical, width, horizontal] = o.region;
       if (!hasRegion(o) || isPerRow(o)) return false;
       if (width == 1) return horizontal != 0;
       if (horizontal == 0) return vertical == 0;
       return width == s.inst.execSize && vertical != width * horizontal; }); }},
  {"region-alignment", "an operand is aligned to its type", kAlu, [](S s) {
     return s.anyOperand([](O o) { return hasRegion(o) && o.byte % sizeOf(o.type) != 0; }); }},
  {"region-bytes", "the lanes of the widest type fill at most two registers", kAlu, [](S s) {
     return s.anyOperand([&](O o) {
       return s.inst.execSize * sizeOf(o.type) > 2 * s.device.registerBytes; }); }},
  {"region-span", "an operand spans at most two registers", kAlu, [](S s) {
     const unsigned size = s.device.registerBytes;
     return anyFootprint(s, [&](Footprint f) { return f.end > (f.begin / size + 2) * size; }); }},
  {"region-row", "a row of a source does not cross registers", kBasic,
   [](S s) { return s.anySource([&](O o) { return rowCrossesRegisters(s, o); }); }},
  {"region-overlap", "the first half of a two-register result does not overwrite the second "
   "half's source", kAlu, firstHalfClobbersSecond},
  {"register-range", "operands lie within their register file", kAlu | kSend | kBranch, [](S s) {
     return anyFootprint(s, [&](Footprint f) { return f.end > fileBytes(s.device, f.file); }); }},

  {"destination-packed-byte", "only a plain move can write packed bytes", kAlu, [](S s) {
     return s.inst.execSize > 1 && s.destinationStrideBytes() == 1 && !isRawMove(s); }},
  {"destination-stride", "a destination narrower than the execution type has that type's stride, "
   "or a dword's", kAlu, [](S s) {
     const unsigned stride = s.destinationStrideBytes();
     return s.inst.execSize > 1 && !s.dst.isNull() && s.executionBytes > sizeOf(s.dst.type) &&
            stride != s.executionBytes && stride != std::max(s.executionBytes, 4U) &&
            !isRawMove(s) && !hasPackedHalfResult(s); }},
  {"destination-alignment", "a byte destination lies in the low two bytes of its channel", kAlu,
   [](S s) { return s.inst.execSize > 1 && isByte(s.dst) && s.dst.byte % s.executionBytes > 1; }},
  {"half-integer-conversion", "between half and integer, the destination has dword stride and "
   "alignment", kAlu, [](S s) {
     const bool converts = s.dst.type == Type::HF ? s.anySource(isInteger)
                                                  : isInteger(s.dst) && s.hasType(Type::HF);
     return converts && s.inst.execSize > 1 && !s.is(Cmp, Cmpn) &&
            (s.destinationStrideBytes() != 4 || s.dst.byte % 4 != 0); }},
  {"mixed-float-size", "arithmetic that mixes half and float is SIMD8 at most", kAlu,
   [](S s) { return s.mixesFloats && s.inst.execSize > 8 && !s.is(Mov); }},
  {"mixed-float-packed", "packed halves made from floats stay within 16 aligned bytes, and are "
   "not in the accumulator", kAlu, [](S s) {
     return hasPackedHalfResult(s) &&
            (s.dst.byte % 16 + s.inst.execSize * 2 > 16 || isAccumulator(s.dst)); }},
  {"mixed-float-operand", "mixed with floats, a half cannot be a second factor, nor a source "
   "indirect", kAlu, [](S s) {
     return s.mixesFloats && (s.anySource(isIndirect) ||
                              (s.is(Mul, Mac, Mad) && s.sources.back().type == Type::HF)); }},

  {"multiply-dword", "only the first factor can be a dword", kAlu, [](S s) {
     const auto factors = integerFactors(s);
     return !factors.empty() && isDword(factors[1]) &&
            !(s.device.features.dwordMultiply && s.is(Mul) && isDword(factors[0])); }},
  {"multiply-modifier", "a word that multiplies a dword takes no source modifier", kAlu, [](S s) {
     const auto factors = integerFactors(s);
     return !factors.empty() && isDword(factors[0]) && isModified(factors[1]); }},
  {"multiply-result", "a truncated dword product can neither saturate nor set a flag", kBasic,
   [](S s) {
     return std::ranges::any_of(integerFactors(s), isDword) &&
            (s.inst.saturate || hasCondition(s)); }},

  {"math-function", "this GPU's math unit lacks this function", kBasic, [](S s) {
     if (isIntegerDivide(s)) return !s.device.features.integerDivide;
     return s.is(Math) && s.inst.math >= MathFunction::FloatDivide &&
            !s.device.features.floatDivide; }},
  {"math-divide-size", "integer division is SIMD8 at most", kBasic,
   [](S s) { return isIntegerDivide(s) && s.inst.execSize > 8; }},
  {"math-operand", "math works on direct general registers and immediates", kBasic, [](S s) {
     return s.is(Math) && s.anyOperand([](O o) {
       return o.indirect || (o.file != File::Grf && !o.isImmediate()); }); }},
  {"math-region", "a math source is a scalar, or has the destination's stride and offset", kBasic,
   [](S s) {
     return s.is(Math) && s.anySource([&](O o) {
       return !isBroadcast(s, o) && !linesUpWithDestination(s, o); }); }},

  {"accumulator-opcode", "this opcode cannot use the accumulator here", kAll, [](S s) {
     const bool explicitly = s.anyOperand(isAccumulator);
     if ((bit(s.inst.format()) & kAlu) == 0) return explicitly;
     if (s.is(Bfe, Bfi1, Bfi2, Bfrev, Cbit, Fbh, Fbl)) return explicitly || s.inst.accumulatorWrite;
     if (s.is(Mach)) return explicitly;
     return s.is(Shl) && (isAccumulator(s.dst) || s.inst.accumulatorWrite); }},
  {"accumulator-write", "addc and subb need AccWrEn, which excludes an accumulator destination",
   kAlu, [](S s) { return s.inst.accumulatorWrite ? isAccumulator(s.dst) : s.is(Addc, Subb); }},
  {"accumulator-source", "the accumulator cannot be src2, an integer factor, or converted to float",
   kAlu, [](S s) {
     return (s.sources.size() == 3 && isAccumulator(s.sources[2])) ||
            std::ranges::any_of(integerFactors(s), isAccumulator) ||
            (isReal(s.dst) && s.anySource([](O o) { return isAccumulator(o) && isInteger(o); })); }},
  {"accumulator-type", "the accumulator holds no bytes", kAlu,
   [](S s) { return s.anyOperand([](O o) { return isAccumulator(o) && isByte(o); }); }},

  {"indirect-rows", "only src0 can have an address for each row, and at most 16 lanes", kBasic,
   [](S s) {
     O first = s.sources[0];
     if (s.sources.size() == 2 && isPerRow(s.sources[1])) return true;
     return isPerRow(first) &&
            (s.inst.execSize > 16 || first.number + s.inst.execSize / first.region.width > 16); }},
  {"indirect-accumulator", "on fused EUs, an indirect source excludes an accumulator destination",
   kBasic, [](S s) {
     return s.device.features.fusedEus && isAccumulator(s.dst) && s.anySource(isIndirect); }},
  {"indexed-move", "movi copies up to 8 lanes, unconverted and packed, through a0.0 or a0.8",
   kBasic, [](S s) {
     O source = s.sources[0];
     return s.is(Movi) && (!source.indirect || source.number % 8 != 0 || s.inst.execSize > 8 ||
                           source.type != s.dst.type || s.dst.region.step() != 1 ||
                           s.dst.byte % 16 != 0); }},

  {"ternary-operand", "three-source operands are direct general registers or accumulators; src0 "
   "and src2 may be 16-bit immediates", kTernary, [](S s) {
     return s.dst.isImmediate() || s.sources[1].isImmediate() || s.anyOperand([](O o) {
       if (o.isImmediate()) return sizeOf(o.type) != 2 || isPackedVector(o.type);
       return o.indirect || (o.file != File::Grf && !isAccumulator(o) && !o.isNull()); }); }},
  {"ternary-alignment", "a three-source destination is aligned to 8 bytes, as is src2 unless it "
   "is a scalar", kTernary, [](S s) {
     return s.dst.byte % 8 != 0 || (!isBroadcast(s, s.sources[2]) && s.sources[2].byte % 8 != 0); }},
  {"ternary-source2", "src2 is a scalar, or has the destination's stride and offset", kTernary,
   [](S s) {
     return !isBroadcast(s, s.sources[2]) && !linesUpWithDestination(s, s.sources[2]) &&
            !hasPackedHalfResult(s); }},

  {"send-operand", "a send's operands are general registers, or null where their length is zero",
   kSend, [](S s) {
     const isa::Send& send = s.inst.send;
     return s.sources[0].isNull() || (s.sources[1].isNull() && send.source1Length != 0) ||
            s.anyOperand([](O o) { return o.file != File::Grf && !o.isNull(); }); }},
  {"send-overlap", "a send's two payloads do not overlap", kSend, [](S s) {
     return sourceFootprint(s.device, s.inst, 0).overlaps(sourceFootprint(s.device, s.inst, 1)); }},
  {"send-message", "the descriptor names a known message, with no reserved bit set", kSend,
   [](S s) { return !s.inst.send.descriptorInRegister && !decodeMessage(s.device, s.inst.send); }},
  {"send-length", "the payload and response lengths are those of the message", kSend, [](S s) {
     return breaksMessageRule(s, [&](const Message& m) {
       const isa::Send& send = s.inst.send;
       const auto [header, address, data, response] = payloadLengths(s.device, m);
       return send.source0Length() + send.source1Length != header + address + data ||
              send.destinationLength() != response; }); }},
  {"send-size", "a message has a slot for each lane of the send", kSend, [](S s) {
     return breaksMessageRule(s, [&](const Message& m) {
       return hasLaneSlots(m.kind) && s.inst.execSize > m.simd; }); }},
  {"send-surface", "this message cannot reach this kind of surface", kSend,
   [](S s) { return breaksMessageRule(s, [](const Message& m) { return !allowsSurface(m); }); }},
  {"eot-source", "the payload that ends a thread lies in the last 16 registers", kSend, [](S s) {
     return s.inst.send.endOfThread && s.anySource([&](O o) {
       return !o.isNull() && o.number < s.device.registerCount - kEndOfThreadRegisters; }); }},
  {"eot-destination", "the send that ends a thread has no destination", kSend,
   [](S s) { return s.inst.send.endOfThread && !s.dst.isNull(); }},
  {"eot-target", "a thread ends by, and only by, a message to the thread spawner", kSend,
   [](S s) { return s.inst.send.endOfThread != (s.inst.send.sfid == Sfid::ThreadSpawner); }},

  {"jmpi-form", "jmpi is SIMD1 and NoMask", kBranch, [](S s) {
     return s.is(Jmpi) && (s.inst.execSize != 1 || s.inst.channelOffset != 0 || !s.inst.noMask); }},
  {"jmpi-register", "fused EUs cannot jump through a register", kBranch,
   [](S s) { return s.device.features.fusedEus && s.is(Jmpi) && !s.sources[0].isNull(); }},
  {"call-destination", "a call saves its return address in an aligned qword of a general register",
   kBranch,
   [](S s) { return s.is(Call, Calla) && (s.dst.file != File::Grf || s.dst.byte % 8 != 0); }},
  {"ip-write", "fused EUs cannot write ip", kAlu,
   [](S s) { return s.device.features.fusedEus && s.dst.file == File::Ip; }},

  {"encoding", "every value fits its field", kAll,
   [](S s) { return !isEncodable(s.device, s.inst); }},
};
// clang-format on

// Expanded over the table, so that each rule is a direct call that the compiler can inline.
template <size_t... kIndices>
const Rule* firstBroken(S s, std::index_sequence<kIndices...> /*indices*/) {
  const unsigned format = bit(s.inst.format());
  const Rule* broken = nullptr;
  const auto check = [&]<size_t kIndex>() {
    if ((kRules[kIndex].formats & format) != 0 && kRules[kIndex].isBroken(s)) {
      broken = &kRules[kIndex];
    }
    return broken != nullptr;
  };
  (check.template operator()<kIndices>() || ...);
  return broken;
}

}  // namespace

const Rule* validate(const Device& device, const Inst& inst) {
  return firstBroken(Subject(device, inst), std::make_index_sequence<std::size(kRules)>());
}

std::span<const Rule> allRules() { return kRules; }

}  // namespace zeppole::isa
