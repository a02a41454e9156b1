// Rules on where the lanes of operands lie. Sources: Tiger Lake PRM, volume 9 ("Register Region
// Restrictions"); Mesa's brw_eu_validate.c and elk_eu_validate.c.
#pragma once

#include "backend/isa/capabilities.h"
#include "backend/isa/rules/subject.h"

namespace zeppole::isa::rules {

inline bool isRawMove(S s) {
  O source = s.sources[0];
  return s.is(Mov) && !s.inst.saturate && !isModified(source) && !isPackedVector(source.type) &&
         sizeOf(source.type) == sizeOf(s.dst.type) && isReal(source) == isReal(s.dst);
}

inline unsigned fileBytes(const Device& device, File file) {
  switch (file) {
    case File::Grf: return nameableRegisters(device) * device.registerBytes;
    case File::Accumulator: return 16 * device.registerBytes;
    case File::Flag: return 4 * device.flagRegisters;
    case File::State:
    case File::Timestamp: return 2 * device.registerBytes;
    default: return device.registerBytes;
  }
}

inline bool rowCrossesRegisters(S s, O source) {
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
inline bool firstHalfClobbersSecond(S s) {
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
inline bool linesUpWithDestination(S s, O source) {
  const unsigned channel = std::max(s.executionBytes, s.destinationStrideBytes());
  const auto stride = source.region.uniformStride(s.inst.execSize);
  return stride && *stride * sizeOf(source.type) == s.destinationStrideBytes() &&
         source.byte / channel == s.dst.byte / channel;
}

inline bool hasPackedHalfResult(S s) {
  return s.mixesFloats && sizeOf(s.dst.type) == 2 && s.dst.region.step() == 1;
}

// Whether a source's bits change their place in the register on the way to the destination.
inline bool movesLanes(S s, O source) {
  if (isBroadcast(s, source) || source.indirect) return false;
  const auto stride = source.region.uniformStride(s.inst.execSize);
  return !stride || *stride * sizeOf(source.type) != s.destinationStrideBytes() ||
         source.byte != s.dst.byte;
}

inline bool packsOrUnpacksHalves(S s, O source) {
  return s.mixesFloats && s.dst.region.step() == 1 && sizeOf(source.type) != sizeOf(s.dst.type) &&
         source.region.uniformStride(s.inst.execSize) == 1U;
}

// A product of two dwords goes through the 64-bit unit.
inline bool isWideOperation(S s) {
  const auto factors = integerFactors(s);
  return s.anyOperand(isWide) || (!factors.empty() && std::ranges::all_of(factors, isDword));
}

inline bool isOtherArchitectureRegister(O operand) {
  return hasRegion(operand) && operand.file != File::Grf && !isAccumulator(operand);
}

// Xe2 can pack narrow lanes that lie a dword or more apart only where each keeps its place within
// the part of the register that the packing leaves. Packed bytes must come from bytes.
inline bool packsNarrowLanes(S s, O source) {
  const unsigned size = sizeOf(source.type);
  const unsigned target = s.destinationStrideBytes();
  if (source.file != File::Grf || size >= 4 || target >= 4 || isPerRow(source) ||
      s.inst.execSize == 1)
    return false;
  if (target == 1 && size != 1) return true;
  const auto [vertical, width, horizontal] = source.region;
  const unsigned stride = (width == 1 ? vertical : horizontal) * size;
  const bool uniform = source.region.uniformStride(s.inst.execSize).has_value();
  if (target == 1 && width == 2 && !uniform)
    return vertical >= 4 && source.byte / (vertical / 2) != s.dst.byte % 32;
  if (!uniform && s.dst.byte % 4 != 0) return true;
  if (stride < 2 * target) return false;
  return !uniform || stride > (size == 1 ? 4 : 2) * target ||
         source.byte / stride != s.dst.byte / target % (s.device.registerBytes / stride);
}

// SIMD1 is one channel of a group, and uses that channel's bits of the mask and the flag.
inline bool breaksAlign16(S s) {
  if (s.anyOperand([](O o) { return o.file != File::Grf; })) return true;
  // Gen8 replicates a pair of halves, and reads packed ones from the start of a register.
  if (!s.features.mixedFloat &&
      s.anySource([&](O o) { return o.type == Type::HF && (isBroadcast(s, o) || o.byte != 0); })) {
    return true;
  }
  if (s.inst.execSize == 1) {
    if (s.inst.isMacro()) return true;
    const bool firstChannel = s.dst.byte % std::min(4 * sizeOf(s.dst.type), 16U) == 0;
    return !firstChannel && (!s.inst.noMask || isPredicated(s) || hasCondition(s));
  }
  return s.dst.byte % 16 != 0 || s.dst.region.step() != 1 || s.anySource([&](O o) {
    if (isBroadcast(s, o)) return isWide(o) && s.inst.execSize > 2;
    return o.byte % 16 != 0 || o.region.uniformStride(s.inst.execSize) != 1U;
  });
}

// clang-format off
inline constexpr Rule kRegions[] = {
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
  {"region-overlap", "from Gen11, the first half of a two-register result does not overwrite the "
   "second half's source", kAlu,
   [](S s) { return s.device.isa >= IsaFamily::Gen11 && firstHalfClobbersSecond(s); }},
  {"register-range", "operands lie within their register file", kAlu | kSend | kBranch | kSystolic,
   [](S s) {
     return anyFootprint(s, [&](Footprint f) { return f.end > fileBytes(s.device, f.file); }); }},
  {"region-wide", "on this GPU a 64-bit operation keeps each lane in its place, or broadcasts",
   kAlu, [](S s) {
     return !s.features.regions64 && isWideOperation(s) && s.inst.execSize > 1 &&
            (s.destinationStrideBytes() % 8 != 0 ||
             s.anySource([&](O o) { return movesLanes(s, o); })); }},
  {"region-float", "on this GPU a float operation keeps each lane in its place, or broadcasts; "
   "halves beside floats may be packed", kAlu, [](S s) {
     return !s.features.floatRegions && isReal(s.dst) && s.inst.execSize > 1 &&
            s.anySource([&](O o) { return movesLanes(s, o) && !packsOrUnpacksHalves(s, o); }); }},
  {"region-architecture", "an operation that must keep its lanes in place uses no architecture "
   "register but the accumulator, and before Xe-HPG nothing indirect", kAlu, [](S s) {
     const bool wide = !s.features.regions64 && isWideOperation(s);
     if (wide && s.features.floatRegions && s.anyOperand(isIndirect)) return true;
     return (wide || (!s.features.floatRegions && isReal(s.dst))) && s.inst.execSize > 1 &&
            s.anyOperand(isOtherArchitectureRegister); }},
  {"region-narrow", "on this GPU bytes and words that lie far apart pack only at matching offsets",
   kAlu, [](S s) {
     return !s.features.subDwordRegions &&
            s.anySource([&](O o) { return packsNarrowLanes(s, o); }); }},

  {"destination-packed-byte", "only a plain move can write packed bytes", kAlu, [](S s) {
     return s.inst.execSize > 1 && s.destinationStrideBytes() == 1 && !isRawMove(s); }},
  {"destination-stride", "a destination narrower than the execution type has that type's stride, "
   "or a dword's", kAlu, [](S s) {
     const unsigned stride = s.destinationStrideBytes();
     return s.inst.execSize > 1 && !s.dst.isNull() && s.executionBytes > sizeOf(s.dst.type) &&
            stride != s.executionBytes && stride != std::max(s.executionBytes, 4U) &&
            !isRawMove(s) && !hasPackedHalfResult(s); }},
  {"destination-alignment", "before Xe2, a byte destination lies in the low two bytes of its "
   "channel", kAlu, [](S s) {
     return s.features.subDwordRegions && s.inst.execSize > 1 && isByte(s.dst) &&
            s.dst.byte % s.executionBytes > 1; }},
  {"destination-split", "for math, and on Gen8, a result in two registers has half of its lanes in "
   "each", kBasic, [](S s) {
     const unsigned size = s.device.registerBytes;
     const unsigned stride = s.destinationStrideBytes();
     const auto upper = [&](unsigned lane) { return s.dst.byte + lane * stride >= size; };
     const unsigned half = s.inst.execSize / 2;
     return (s.is(Math) || s.device.isa == IsaFamily::Gen8) && s.dst.file == File::Grf &&
            !s.dst.indirect && half != 0 && upper(2 * half - 1) &&
            (upper(half - 1) || !upper(half)); }},
  {"half-integer-conversion", "between half and integer, the destination has dword stride and "
   "alignment", kAlu, [](S s) {
     const bool converts = s.dst.type == Type::HF ? s.anySource(isInteger)
                                                  : isInteger(s.dst) && s.hasType(Type::HF);
     return converts && s.inst.execSize > 1 && !s.is(Cmp, Cmpn) &&
            (s.destinationStrideBytes() != 4 || s.dst.byte % 4 != 0); }},
  {"mixed-float-size", "arithmetic that mixes half and float is SIMD8 at most", kAlu,
   [](S s) { return s.mixesFloats && s.hasType(Type::HF) && s.inst.execSize > 8 && !s.is(Mov); }},
  {"mixed-float-packed", "packed halves made from floats stay within half a register, and are "
   "not in the accumulator", kAlu, [](S s) {
     const unsigned half = s.device.registerBytes / 2;
     return hasPackedHalfResult(s) &&
            (s.dst.byte % half + s.inst.execSize * 2 > half || isAccumulator(s.dst)); }},
  {"mixed-float-operand", "mixed with floats, no source is indirect, nor from Gen12 a second "
   "factor narrow", kAlu, [](S s) {
     return s.mixesFloats && (s.anySource(isIndirect) ||
                              (s.features.softwareScoreboard && s.is(Mul, Mac, Mad) &&
                               sizeOf(s.sources.back().type) == 2)); }},
  {"math-region", "a math source is a scalar, or has the destination's stride and offset", kBasic,
   [](S s) {
     return s.is(Math) && s.anySource([&](O o) {
       return !isBroadcast(s, o) && !linesUpWithDestination(s, o); }); }},

  {"indirect-rows", "only src0 can have an address for each row, and at most 16 lanes", kBasic,
   [](S s) {
     O first = s.sources[0];
     if (s.sources.size() == 2 && isPerRow(s.sources[1])) return true;
     return isPerRow(first) &&
            (s.inst.execSize > 16 || first.number + s.inst.execSize / first.region.width > 16); }},
  {"indirect-float", "from Xe-HPG, rows with their own addresses hold no floats nor 64-bit values",
   kBasic, [](S s) {
     O first = s.sources[0];
     return !s.features.floatRegions && isPerRow(first) && (isReal(first) || isWide(first)); }},
  {"indirect-accumulator", "from Gen12, an indirect source excludes an accumulator destination",
   kBasic, [](S s) {
     return s.features.softwareScoreboard && isAccumulator(s.dst) && s.anySource(isIndirect); }},
  {"indexed-move", "movi copies up to a register of dwords, unconverted and packed, through "
   "a0.0 or a0.8",
   kBasic, [](S s) {
     O source = s.sources[0];
     return s.is(Movi) && (!source.indirect || source.number % 8 != 0 ||
                           s.inst.execSize > s.device.registerBytes / 4 ||
                           source.type != s.dst.type || s.dst.region.step() != 1 ||
                           s.dst.byte % 16 != 0); }},

  {"ternary-align16", "before Gen11, three-source operands are general registers, packed from a "
   "multiple of 16 bytes or scalars of up to 32 bits, and on Gen8 halves fill a register; one "
   "lane off such a multiple has no mask or flag", kTernary,
   [](S s) { return s.features.align16 && breaksAlign16(s); }},
  {"ternary-operand", "three-source operands are direct general registers or accumulators; src0 "
   "and src2 may be 16-bit immediates, and from Gen12 the destination null", kTernary, [](S s) {
     if (s.dst.isNull() && !s.features.softwareScoreboard) return true;
     return s.dst.isImmediate() || s.sources[1].isImmediate() || s.anyOperand([](O o) {
       if (o.isImmediate()) return sizeOf(o.type) != 2 || isPackedVector(o.type);
       return o.indirect || (o.file != File::Grf && !isAccumulator(o) && !o.isNull()); }); }},
  {"ternary-alignment", "on Gen11 and Gen12LP a three-source destination is aligned to 8 bytes, as "
   "is src2 unless it is a scalar", kTernary, [](S s) {
     return !s.features.align16 && s.features.floatRegions &&
            (s.dst.byte % 8 != 0 ||
             (!isBroadcast(s, s.sources[2]) && s.sources[2].byte % 8 != 0)); }},
  {"ternary-source2", "from Gen11, src2 is a scalar, or has the destination's stride and offset",
   kTernary, [](S s) {
     return !s.features.align16 && !isBroadcast(s, s.sources[2]) &&
            !linesUpWithDestination(s, s.sources[2]) && !hasPackedHalfResult(s); }},
};
// clang-format on

}  // namespace zeppole::isa::rules
