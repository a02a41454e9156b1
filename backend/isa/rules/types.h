// Rules on the types of operands, and on what each unit can do with them. Sources: Tiger Lake PRM,
// volumes 2a and 9; Mesa's brw_eu_validate.c; IGC's HWCaps.inc.
#pragma once

#include "backend/isa/rules/subject.h"

namespace zeppole::isa::rules {

inline bool lacksOperandTypes(S s) {
  if (s.has(kIntegerOnly) || isIntegerDivide(s)) {
    if (s.anyOperand(isReal)) return true;
  } else if (s.has(kFloatOnly) || s.is(Math)) {
    if (s.anySource(isInteger)) return true;
  }
  // The PRM lists dword sources alone for these, but Intel's compiler gives them words too.
  if (s.is(Fbl, Addc, Subb)) return isNotDword(s.dst) || s.anySource(isWide);
  if (s.is(Bfrev, Bfe, Bfi1, Bfi2, Fbh, Dp4a) || isIntegerDivide(s)) {
    return isNotDword(s.dst) ||
           s.anySource([](O source) { return !source.isImmediate() && isNotDword(source); });
  }
  if (s.is(Rol, Ror)) return isByte(s.dst) || isByte(s.sources[0]);
  if (s.is(Mach) && s.features.macl && !s.inst.accumulatorWrite) return s.anyOperand(isNotDword);
  if (s.is(Add3, Bfn)) return s.anyOperand([](O o) { return isByte(o) || isWide(o); });
  if (s.is(Cbit, Lzd, Avg, Mach) && s.anyOperand(isWide)) return true;
  if (s.is(Lrp) || (s.is(Csel) && s.features.align16)) {
    return s.anyOperand([](O o) { return o.type != Type::F; });
  }
  if (s.is(Mad) && s.features.align16) return isInteger(s.dst);
  if (s.inst.isMacro()) return s.anySource([&](O o) { return o.type != s.dst.type; });
  if (s.is(Math)) return s.hasType(Type::DF) || s.hasType(Type::BF);
  if (s.is(Csel))
    return s.anyOperand(isWide) ||
           s.anySource([&](O o) { return sizeOf(o.type) != sizeOf(s.dst.type); });
  return s.has(kFloatOnly) && s.anySource([](O o) { return o.type != Type::F; });
}

inline bool lacksSystolicTypes(S s) {
  const Type factor = s.sources[1].type;
  if (isInteger(s.dst)) {
    return isNotDword(s.dst) || isNotDword(s.sources[0]) || !isByte(s.sources[1]) ||
           !isByte(s.sources[2]);
  }
  // Xe2 alone has tf32, and sums as narrow as the factors.
  const bool wideRegisters = s.device.registerBytes > 32;
  const auto isSum = [&](O o) {
    return o.type == Type::F || (wideRegisters && o.type == factor && sizeOf(factor) == 2);
  };
  return !isSum(s.dst) || !isSum(s.sources[0]) || factor != s.sources[2].type ||
         (sizeOf(factor) != 2 && (!wideRegisters || factor != Type::TF32));
}

// clang-format off
inline constexpr Rule kTypeRules[] = {
  {"null-source", "the null register cannot be read, except for a result that goes nowhere", kAlu,
   [](S s) {
     const bool idle = s.dst.isNull() && !hasCondition(s) && !s.inst.accumulatorWrite;
     return !idle && s.anySource([](O o) { return o.isNull(); }); }},
  {"source1-file", "before Gen12, src1 of two is a general register or an immediate", kBasic,
   [](S s) {
     O second = s.inst.src[1];
     if (s.is(Smov)) return !second.isImmediate();
     return !s.features.softwareScoreboard && s.sources.size() == 2 && !second.isImmediate() &&
            second.file != File::Grf; }},
  {"immediate-position", "only the last of two sources can be an immediate", kBasic,
   [](S s) {
     return s.dst.isImmediate() || (s.sources.size() == 2 && s.sources[0].isImmediate()); }},
  {"immediate-byte", "there are no byte immediates", kAlu,
   [](S s) { return s.anySource([](O o) { return o.isImmediate() && isByte(o); }); }},
  {"immediate-vector", "a vector immediate needs a destination aligned to 16 bytes, with a stride "
   "of one of its elements or a dword", kBasic, [](S s) {
     const Type type = s.sources.back().type;
     const unsigned stride = s.destinationStrideBytes();
     return isPackedVector(type) && s.inst.execSize > 1 &&
            (s.dst.byte % 16 != 0 || (stride != sizeOf(type) && stride != 4)); }},
  {"type-int64", "this GPU has no 64-bit integer operands", kAlu,
   [](S s) { return !s.features.int64 && (s.hasType(Type::Q) || s.hasType(Type::UQ)); }},
  {"type-fp64", "this GPU has no double operands", kAlu,
   [](S s) { return !s.features.fp64 && s.hasType(Type::DF); }},
  {"type-bfloat", "bfloat needs a GPU that has it, is converted to and from float alone, and "
   "serves arithmetic only beside a float", kAlu, [](S s) {
     return s.hasType(Type::BF) &&
            (!s.features.bfloat16 || !s.is(Mov, Add, Mul, Mac, Mad, Sel, Cmp) ||
             s.anyOperand([](O o) { return o.type != Type::BF && o.type != Type::F; }) ||
             (!s.hasType(Type::F) && !s.is(Mov))); }},
  {"type-opcode", "this opcode does not work on these types", kAlu, lacksOperandTypes},
  {"type-mixed", "the sources are all integers or all floats, and only mov and cmp turn floats "
   "into integers", kAlu, [](S s) {
     return s.anySource(isReal) &&
            (s.anySource(isInteger) || (isInteger(s.dst) && !s.is(Mov, Cmp, Cmpn))); }},
  {"type-byte-source", "from Gen11, only src0 can be a byte", kAlu, [](S s) {
     return !s.features.byteSource1 && std::ranges::any_of(s.sources.subspan(1), isByte); }},
  {"type-conversion", "nothing converts between 64 bits and a byte or a half", kAlu, [](S s) {
     const auto isSmall = [](O o) { return isByte(o) || o.type == Type::HF; };
     return isWide(s.dst) ? isSmall(s.sources[0]) : isSmall(s.dst) && s.anySource(isWide); }},
  {"type-mixed-float", "only mov mixes double with another type, or on this GPU half with float",
   kAlu, [](S s) {
     if (s.is(Mov)) return false;
     if (s.hasType(Type::HF) && s.hasType(Type::F)) return !s.features.mixedFloat;
     return s.hasType(Type::DF) && s.anySource([](O o) { return o.type != Type::DF; }); }},

  {"multiply-dword", "only the first factor can be a dword", kAlu, [](S s) {
     const auto factors = integerFactors(s);
     return !factors.empty() && isDword(factors[1]) &&
            !((s.features.dwordMultiply || s.features.int64Multiply) && s.is(Mul) &&
              isDword(factors[0])); }},
  {"multiply-wide", "no factor has 64 bits, nor on this GPU the product", kAlu, [](S s) {
     const auto factors = integerFactors(s);
     return !factors.empty() &&
            (s.anySource(isWide) || (isWide(s.dst) && !s.features.int64Multiply)); }},
  {"multiply-modifier", "from Gen12, a word that multiplies a dword takes no source modifier", kAlu,
   [](S s) {
     const auto factors = integerFactors(s);
     return s.features.softwareScoreboard && !factors.empty() && isDword(factors[0]) &&
            isModified(factors[1]); }},
  {"multiply-result", "a truncated dword product can neither saturate nor set a flag", kBasic,
   [](S s) {
     return std::ranges::any_of(integerFactors(s), isDword) &&
            (s.inst.saturate || hasCondition(s)); }},

  {"math-function", "this GPU's math unit lacks this function", kBasic, [](S s) {
     if (!s.is(Math)) return false;
     if (isIntegerDivide(s)) return !s.features.integerDivide;
     if (s.inst.isMacro()) return !s.features.mathMacros;
     return (s.inst.math >= MathFunction::FloatDivide && !s.features.floatDivide) ||
            (s.hasType(Type::HF) && !s.features.halfMath); }},
  {"math-divide-size", "integer division is SIMD8 at most", kBasic,
   [](S s) { return isIntegerDivide(s) && s.inst.execSize > 8; }},
  {"math-operand", "math works on direct general registers and immediates", kBasic, [](S s) {
     return s.is(Math) && s.anyOperand([](O o) {
       return o.indirect || (o.file != File::Grf && !o.isImmediate()); }); }},

  {"accumulator-opcode", "this opcode cannot use the accumulator here", kAll, [](S s) {
     const bool explicitly = s.anyOperand(isAccumulator);
     if ((bit(s.inst.format()) & kAlu) == 0) return explicitly;
     if (s.is(Bfe, Bfi1, Bfi2, Bfrev, Cbit, Fbh, Fbl)) return explicitly || s.inst.accumulatorWrite;
     if (s.is(Mach)) return explicitly;
     return s.is(Shl) && (isAccumulator(s.dst) || s.inst.accumulatorWrite); }},
  {"accumulator-write", "addc and subb need AccWrEn, which excludes an accumulator destination",
   kAlu, [](S s) { return s.inst.accumulatorWrite ? isAccumulator(s.dst) : s.is(Addc, Subb); }},
  {"accumulator-source", "the accumulator cannot be an integer factor, nor before Xe-HPG src2 or "
   "converted to float", kAlu, [](S s) {
     if (std::ranges::any_of(integerFactors(s), isAccumulator)) return true;
     return !s.features.separatePipes &&
            ((s.sources.size() == 3 && isAccumulator(s.sources[2])) ||
             (isReal(s.dst) &&
              s.anySource([](O o) { return isAccumulator(o) && isInteger(o); }))); }},
  {"accumulator-type", "the accumulator holds no bytes", kAlu,
   [](S s) { return s.anyOperand([](O o) { return isAccumulator(o) && isByte(o); }); }},
  {"accumulator-lanes", "the accumulator holds one register of dwords, and from Gen12 two", kAlu,
   [](S s) {
     const unsigned lanes = s.device.registerBytes / (s.features.softwareScoreboard ? 2 : 4);
     const bool implicitly = s.inst.accumulatorWrite || s.has(kReadsAccumulator);
     return s.inst.execSize > lanes &&
            s.anyOperand([&](O o) { return isDword(o) && (implicitly || isAccumulator(o)); }); }},

  {"systolic-types", "dpas adds products of small integers to dwords, or of equal narrow floats to "
   "floats", kSystolic, lacksSystolicTypes},
  {"systolic-shape", "dpas has a register of dwords as its lanes, a depth of 8, and no predicate",
   kSystolic, [](S s) {
     return s.inst.execSize != s.device.registerBytes / 4 || s.inst.systolic.depth != 8 ||
            isPredicated(s); }},
  {"systolic-operand", "dpas works on general registers, from the start of a row; src0 may be null",
   kSystolic, [](S s) {
     const unsigned row = s.inst.systolic.depth * s.inst.elementsPerStep();
     return s.anyOperand([&](O o) {
       if (o.file != File::Grf) return !o.isNull() || &o != &s.sources[0];
       if (&o == &s.sources[1]) return o.byte != 0;
       const unsigned elements = &o == &s.sources[2] ? row : s.inst.execSize;
       return 8 * o.byte % (elements * bitsOf(o.type)) != 0; }); }},
};
// clang-format on

}  // namespace zeppole::isa::rules
