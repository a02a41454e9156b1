// What the instruction formats of all generations share. Each function either writes an Inst's
// members into the word or reads them from it; writing may rewrite the Inst.
#pragma once

#include <array>
#include <cstdint>

#include "backend/isa/inst.h"
#include "backend/isa/layout.h"
#include "backend/isa/ternary_region.h"
#include "zeppole/device.h"

namespace zeppole::isa {

template <const Layout& kLayout, Direction kDirection>
class Transfer : public BitTransfer<kDirection> {
  using Base = BitTransfer<kDirection>;

 public:
  using Base::coded, Base::exchange, Base::field, Base::filler, Base::implied, Base::kDecodes,
      Base::require, Base::signedField;

  Transfer(const Device& device, Word word) : Base(word), features(device.features) {}

  // Takes and gives whether the opcode has its variant code.
  [[gnu::always_inline]] bool opcode(Inst& inst, bool variant) {
    if constexpr (kDecodes) {
      variant = kLayout.variants.value(kLayout.opcode.get(this->word())) != Codes::kNone;
    }
    coded(kLayout.opcode, inst.opcode, variant ? kLayout.variants : kLayout.opcodes);
    return variant;
  }

  [[gnu::always_inline]] void header(Inst& inst) {
    field(kLayout.channelOffset, inst.channelOffset);
    field(kLayout.flag, inst.flag);
    coded(kLayout.predicate, inst.predicate, kLayout.predicates);
    field(kLayout.invertPredicate, inst.invertPredicate);
    field(kLayout.breakpoint, inst.breakpoint);
    field(kLayout.noMask, inst.noMask);
  }

  [[gnu::always_inline]] void resultControls(Inst& inst) {
    if (kLayout.accumulatorWrite.width() != 0) {
      field(kLayout.accumulatorWrite, inst.accumulatorWrite);
    }
    field(kLayout.saturate, inst.saturate);
  }

  [[gnu::always_inline]] void condition(Inst& inst) {
    coded(kLayout.function, inst.condition, codes::kConditions);
  }

  // A bit that says whether the operand is an immediate.
  [[gnu::always_inline]] bool immediateBit(Bits bits, Operand& operand) {
    const bool isImmediate = exchange(bits, operand.isImmediate());
    if (isImmediate) operand.file = File::Immediate;
    return isImmediate;
  }

  // The file and number of a directly addressed register.
  [[gnu::always_inline]] void registerName(const OperandLayout& at, Operand& operand) {
    require(!operand.indirect);
    const bool isGrf = at.isGrf.width() != 0 ? exchange(at.isGrf, operand.file == File::Grf)
                                             : !exchange(at.isNotGrf, operand.file != File::Grf);
    if (isGrf) {
      operand.file = File::Grf;
      return field(at.number, operand.number);
    }
    uint8_t name = kDecodes ? 0 : architectureName(operand);
    field(at.number, name);
    if (kDecodes) nameArchitectureRegister(name, operand);
  }

  [[gnu::always_inline]] void direct(const OperandLayout& at, Operand& operand) {
    registerName(at, operand);
    field(at.byte, operand.byte);
  }

  [[gnu::always_inline]] void wholeRegister(const OperandLayout& at, Operand& operand) {
    require(operand.byte == 0);
    registerName(at, operand);
  }

  [[gnu::always_inline]] void modifiers(const OperandLayout& at, Operand& operand) {
    field(at.abs, operand.abs);
    field(at.negate, operand.negate);
  }

  [[gnu::always_inline]] void region(const OperandLayout& at, Region& value) {
    coded(at.vertical, value.vertical, kLayout.verticalStrides);
    coded(at.width, value.width, codes::kPowers);
    coded(at.horizontal, value.horizontal, codes::kStrides);
    require(value.width <= 16);
  }

  // The operands of math macros are whole registers: the accumulator stands for the offset.
  [[gnu::always_inline]] void macroRegister(const OperandLayout& at, Operand& operand,
                                            const Inst& inst) {
    wholeRegister(at, operand);
    field(at.macro, operand.macro);
    require(operand.macro <= kNoMacro && at.macro.width() != 0);
    const bool isDestination = &operand == &inst.dst;
    if (kDecodes) operand.region = {1, 1, isDestination};
    require(isDestination
                ? operand.region.step() == 1
                : inst.execSize == 1 || operand.region.uniformStride(inst.execSize) == 1U);
  }

  void immediateValue(Bits typeBits, Operand& operand) {
    coded(typeBits, operand.type, kLayout.immediateTypes);
    require(!operand.negate && !operand.abs);
    const unsigned bytes = isPackedVector(operand.type) ? 4 : sizeOf(operand.type);
    if (bytes == 8) return field(kLayout.wideImmediate, operand.bits);
    // A 16-bit value stands in both halves.
    const uint64_t stored =
        exchange(kLayout.immediate, bytes == 2 ? operand.bits * 0x10001 : operand.bits);
    operand.bits = bytes == 2 ? stored & 0xFFFF : stored;
  }

  // All but the bits that say whether a math macro is Align16, and what its regions are.
  void basic(Inst& inst, unsigned sources) {
    resultControls(inst);
    if (inst.opcode == Opcode::Math) coded(kLayout.function, inst.math, codes::kMathFunctions);
    if (inst.opcode == Opcode::Math) sources = inst.sourceCount();
    if (inst.isMacro()) return macroMath(inst);
    typedRegister(kLayout.dst, inst.dst);
    destinationStep(kLayout.dst.horizontal, inst.dst, codes::kStrides);
    source<0>(inst);
    // Immediates overlay src1's fields, and from Gen12 64-bit ones the condition too.
    const auto isWide = [](const Operand& o) { return o.isImmediate() && sizeOf(o.type) == 8; };
    if (sources == 2) {
      require(!inst.src[0].isImmediate());
      source<1>(inst);
      require(!isWide(inst.src[1]));
    }
    constexpr bool kOverlaid = (kLayout.function.mask() & kLayout.wideImmediate.mask()) != 0;
    if (inst.opcode != Opcode::Math && !(kOverlaid && isWide(inst.src[0]))) return condition(inst);
    require(inst.condition == Condition::None);
  }

  // All operands share the bit that tells floats from integers.
  [[gnu::always_inline]] void ternaryType(Bits bits, Operand& operand, const Inst& inst) {
    coded(std::array{bits, kLayout.ternaryIsFloat}, operand.type, kLayout.registerTypes);
    require(isFloat(operand.type) == isFloat(inst.dst.type));
  }

  void ternaryOperands(Inst& inst) {
    resultControls(inst);
    ternaryType(kLayout.ternaryDst.type, inst.dst, inst);
    if (inst.isMacro()) {
      macroRegister(kLayout.ternaryDst, inst.dst, inst);
    } else {
      direct(kLayout.ternaryDst, inst.dst);
      destinationStep(kLayout.ternaryDst.horizontal, inst.dst, codes::kPowers);
    }
    ternarySource<0>(inst);
    ternarySource<1>(inst);
    ternarySource<2>(inst);
  }

 protected:
  const Features& features;

 private:
  static constexpr unsigned kMacroShift = kFirstMacroAccumulator - kLayout.firstMacroAccumulator;
  static constexpr Codes kTernaryStrides = {
      {0, 0}, {kLayout.ternarySmallStride, 1}, {4, 2}, {8, 3}};

  // The file is in the upper four bits, and the number in the lower.
  uint8_t architectureName(const Operand& operand) {
    const unsigned file = codes::kArchitectureFiles.code(static_cast<uint8_t>(operand.file));
    unsigned number = operand.number;
    if (operand.file == File::Accumulator && number >= kLayout.firstMacroAccumulator) {
      require(number >= kFirstMacroAccumulator);
      number -= kMacroShift;
    }
    require(file != Codes::kNone && operand.number < 16);
    return file << 4 | (number & 0xF);
  }

  void nameArchitectureRegister(uint8_t name, Operand& operand) {
    const unsigned file = codes::kArchitectureFiles.value(name >> 4);
    if (file == Codes::kNone) return require(false);
    operand.file = static_cast<File>(file);
    operand.number = name & 0xF;
    if (operand.file == File::Accumulator && operand.number >= kLayout.firstMacroAccumulator) {
      operand.number += kMacroShift;
    }
    require(operand.number < 16);
  }

  [[gnu::always_inline]] void typedRegister(const OperandLayout& at, Operand& operand) {
    coded(at.type, operand.type, kLayout.registerTypes);
    field(at.indirect, operand.indirect);
    if (!operand.indirect) return direct(at, operand);
    operand.file = File::Grf;
    if (kLayout.swsb.width() == 0) require(exchange(at.isGrf, true));
    field(at.addressNumber, operand.number);
    signedField(at.addressOffset, kLayout.addressOffsetBits, operand.addressOffset);
  }

  // Read back so that step(), element() and `horizontal` all agree.
  [[gnu::always_inline]] void destinationStep(Bits bits, Operand& dst, const Codes& steps) {
    auto step = static_cast<uint8_t>(dst.region.step());
    coded(bits, step, steps);
    require(step != 0);
    dst.region = {step, 1, step};
  }

  template <unsigned kIndex>
  [[gnu::always_inline]] void source(Inst& inst) {
    constexpr const OperandLayout& at = kLayout.src[kIndex];
    Operand& operand = inst.src[kIndex];
    if (immediateBit(at.isImmediate, operand)) {
      // Before Gen12 the file has two bits, both set for an immediate.
      if (kLayout.swsb.width() == 0) require(exchange(at.isGrf, true));
      return immediateValue(at.type, operand);
    }
    typedRegister(at, operand);
    modifiers(at, operand);
    if (!kDecodes && inst.execSize == 1 && operand.region.width == 1 &&
        operand.region.vertical != Region::kPerRow) {
      operand.region = Region::scalar();
    }
    region(at, operand.region);
    require(operand.indirect || operand.region.vertical != Region::kPerRow);
  }

  void macroMath(Inst& inst) {
    require(inst.condition == Condition::None);
    coded(kLayout.dst.type, inst.dst.type, kLayout.registerTypes);
    macroRegister(kLayout.dst, inst.dst, inst);
    for (unsigned i = 0; i < inst.sourceCount(); ++i) {
      coded(kLayout.src[i].type, inst.src[i].type, kLayout.registerTypes);
      macroRegister(kLayout.src[i], inst.src[i], inst);
      modifiers(kLayout.src[i], inst.src[i]);
    }
  }

  template <unsigned kIndex>
  [[gnu::always_inline]] void ternarySource(Inst& inst) {
    constexpr const OperandLayout& at = kLayout.ternary[kIndex];
    Operand& operand = inst.src[kIndex];
    ternaryType(at.type, operand, inst);
    if (immediateBit(at.isImmediate, operand)) {
      require(sizeOf(operand.type) == 2 && !operand.negate && !operand.abs && !inst.isMacro());
      return field(at.immediate, operand.bits);
    }
    // bfn has its truth table where the modifiers would be.
    if (inst.opcode != Opcode::Bfn) modifiers(at, operand);
    Region stored{kIndex == 2 ? 0 : 4, 4, 1};
    if (inst.isMacro()) {
      macroRegister(at, operand, inst);
    } else {
      direct(at, operand);
      stored = storedRegion(kIndex, operand.region, inst.execSize, kLayout.ternarySmallStride);
      require(stored.width != 0);
    }
    coded(at.vertical, stored.vertical, kTernaryStrides);
    coded(at.horizontal, stored.horizontal, codes::kStrides);
    if (!inst.isMacro()) operand.region = impliedRegion(kIndex, stored.vertical, stored.horizontal);
  }
};

}  // namespace zeppole::isa
