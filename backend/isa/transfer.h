// One description of the instruction formats that runs in both directions: a Transfer either
// writes an Inst's members into a Word or reads them from it.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "backend/isa/inst.h"
#include "backend/isa/layout.h"
#include "backend/isa/ternary_region.h"

namespace zeppole::isa {

enum class Direction : uint8_t { Encode, Decode };

template <const Layout& kLayout, Direction kDirection>
class Transfer {
 public:
  explicit Transfer(Word word = 0) : word_(word) {}

  Word word() const { return word_; }

  // False if a value does not fit its field, or a code is reserved. Encoding may rewrite `inst`.
  bool run(Inst& inst) {
    coded(kLayout.opcode, inst.opcode, kLayout.opcodes);
    if (!ok_) return false;
    header(inst);
    switch (inst.format()) {
      case Format::Systolic:
      case Format::Bare: break;
      case Format::Sync: sync(inst); break;
      case Format::Basic: basic(inst); break;
      case Format::Ternary: ternary(inst); break;
      case Format::Send: send(inst); break;
      case Format::Branch: branch(inst); break;
    }
    return ok_;
  }

 private:
  static constexpr bool kDecodes = kDirection == Direction::Decode;

  static constexpr Codes kPowers = {{1, 0}, {2, 1}, {4, 2}, {8, 3}, {16, 4}, {32, 5}};
  static constexpr Codes kStrides = {{0, 0}, {1, 1},  {2, 2},  {4, 3},
                                     {8, 4}, {16, 5}, {32, 6}, {Region::kPerRow, 15}};
  static constexpr Codes kTernaryStrides = {{0, 0}, {1, 1}, {4, 2}, {8, 3}};

  void require(bool condition) { ok_ = ok_ && condition; }

  template <size_t kCount, class T>
  [[gnu::always_inline]] void field(const std::array<Bits, kCount>& parts, T& value) {
    uint64_t stored = 0;
    for (const Bits& part : parts) {
      if constexpr (kDecodes) {
        stored |= part.get(word_);
      } else {
        word_ |= part.place(static_cast<uint64_t>(value));
        stored |= static_cast<uint64_t>(value) & part.ones() << part.shift;
      }
    }
    if constexpr (kDecodes) value = static_cast<T>(stored);
    require(stored == static_cast<uint64_t>(value));
  }

  template <class T>
  [[gnu::always_inline]] void field(Bits bits, T& value) {
    field(std::array{bits}, value);
  }

  template <class Where, class T>
  [[gnu::always_inline]] void coded(Where where, T& value, const Codes& codes) {
    unsigned code = codes.code(static_cast<uint8_t>(value));
    field(where, code);
    if constexpr (kDecodes) {
      require(codes.value(code) != Codes::kNone);
      if (ok_) value = static_cast<T>(codes.value(code));
    }
  }

  template <class T>
  [[gnu::always_inline]] void signedField(Bits bits, T& value) {
    const int64_t sign = int64_t{1} << (bits.width() - 1);
    uint64_t stored = value & bits.ones();
    field(bits, stored);
    const int64_t extended = (static_cast<int64_t>(stored) ^ sign) - sign;
    if constexpr (kDecodes) value = static_cast<T>(extended);
    require(value == extended);
  }

  // A bit that says whether the operand is an immediate.
  [[gnu::always_inline]] bool immediateBit(Bits bits, Operand& operand) {
    bool isImmediate = operand.isImmediate();
    field(bits, isImmediate);
    if (isImmediate) operand.file = File::Immediate;
    return isImmediate;
  }

  void header(Inst& inst) {
    swsb(inst);
    coded(kLayout.execSize, inst.execSize, kPowers);
    field(kLayout.channelOffset, inst.channelOffset);
    field(kLayout.flag, inst.flag);
    field(kLayout.predicate, inst.predicate);
    require(inst.predicate <= Predicate::All32);
    field(kLayout.invertPredicate, inst.invertPredicate);
    field(kLayout.breakpoint, inst.breakpoint);
    field(kLayout.noMask, inst.noMask);
    field(kLayout.atomic, inst.atomic);
  }

  // With a distance, the token's mode is not stored: the opcode implies it.
  void swsb(Inst& inst) {
    static constexpr Codes kModes = {{TokenMode::None, 0},
                                     {TokenMode::WaitDestination, 2},
                                     {TokenMode::WaitSource, 3},
                                     {TokenMode::Set, 4}};
    constexpr unsigned kBoth = 8;
    const TokenMode implied = inst.isOutOfOrder() ? TokenMode::Set : TokenMode::WaitDestination;
    Swsb& value = inst.swsb;
    const bool hasToken = value.mode != TokenMode::None;
    const bool both = hasToken && value.distance != 0;
    const unsigned kind =
        both ? kBoth + value.distance : kModes.code(static_cast<uint8_t>(value.mode));
    unsigned code = kind << 4 | (hasToken ? value.token : value.distance);
    field(kLayout.swsb, code);
    if constexpr (kDecodes) {
      const auto high = static_cast<uint8_t>(code >> 4);
      const auto low = static_cast<uint8_t>(code & 0xF);
      require(high > kBoth || kModes.value(high) != Codes::kNone);
      if (high > kBoth) {
        value = {static_cast<uint8_t>(high - kBoth), implied, low};
      } else if (high == 0) {
        value = {.distance = low};
      } else if (ok_) {
        value = {0, static_cast<TokenMode>(kModes.value(high)), low};
      }
    }
    require(value.distance < 8 && value.token < 16 && (!both || value.mode == implied));
  }

  // The file and number of a directly addressed register.
  [[gnu::always_inline]] void registerName(const OperandLayout& at, Operand& operand) {
    bool isGrf = operand.file == File::Grf;
    field(at.isGrf, isGrf);
    if (isGrf) {
      operand.file = File::Grf;
      field(at.number, operand.number);
    } else {
      const auto middle = static_cast<uint8_t>(at.number.low + 4);
      coded(Bits{at.number.high, middle}, operand.file, kLayout.architectureFiles);
      field(Bits{static_cast<uint8_t>(middle - 1), at.number.low}, operand.number);
    }
  }

  [[gnu::always_inline]] void direct(const OperandLayout& at, Operand& operand) {
    require(!operand.indirect);
    registerName(at, operand);
    field(at.byte, operand.byte);
  }

  [[gnu::always_inline]] void typedRegister(const OperandLayout& at, Operand& operand) {
    coded(at.type, operand.type, kLayout.registerTypes);
    field(at.indirect, operand.indirect);
    if (!operand.indirect) return direct(at, operand);
    operand.file = File::Grf;
    field(at.addressNumber, operand.number);
    signedField(at.addressOffset, operand.addressOffset);
  }

  // Read back so that step(), element() and `horizontal` all agree.
  [[gnu::always_inline]] void destinationStep(Bits bits, Operand& dst, const Codes& codes) {
    auto step = static_cast<uint8_t>(dst.region.step());
    coded(bits, step, codes);
    require(step != 0);
    dst.region = {step, 1, step};
  }

  void immediateValue(Bits typeBits, Operand& operand) {
    coded(typeBits, operand.type, kLayout.immediateTypes);
    require(!operand.negate && !operand.abs);
    const unsigned bytes = isPackedVector(operand.type) ? 4 : sizeOf(operand.type);
    if (bytes == 8)
      return field(std::array{kLayout.immediate, kLayout.immediateHigh}, operand.bits);
    // A 16-bit value stands in both halves.
    uint64_t stored = bytes == 2 ? operand.bits * 0x10001 : operand.bits;
    field(kLayout.immediate, stored);
    operand.bits = bytes == 2 ? stored & 0xFFFF : stored;
  }

  template <unsigned kIndex>
  void source(Inst& inst) {
    constexpr const OperandLayout& at = kLayout.src[kIndex];
    Operand& operand = inst.src[kIndex];
    if (immediateBit(at.isImmediate, operand)) return immediateValue(at.type, operand);
    typedRegister(at, operand);
    field(at.abs, operand.abs);
    field(at.negate, operand.negate);
    Region& region = operand.region;
    if (!kDecodes && inst.execSize == 1 && region.width == 1 &&
        region.vertical != Region::kPerRow) {
      region = Region::scalar();
    }
    coded(at.vertical, region.vertical, kStrides);
    coded(at.width, region.width, kPowers);
    coded(at.horizontal, region.horizontal, kStrides);
    require(region.width <= 16 && (operand.indirect || region.vertical != Region::kPerRow));
  }

  void resultControls(Inst& inst) {
    field(kLayout.accumulatorWrite, inst.accumulatorWrite);
    field(kLayout.saturate, inst.saturate);
  }

  void condition(Inst& inst) {
    field(kLayout.function, inst.condition);
    const bool relational = inst.condition <= Condition::Le;
    require(relational || inst.condition == Condition::Overflow ||
            inst.condition == Condition::Unordered);
  }

  void sync(Inst& inst) {
    coded(kLayout.function, inst.sync, kLayout.syncFunctions);
    uint8_t unusedStep = 1;
    coded(kLayout.dst.horizontal, unusedStep, kStrides);
    if (immediateBit(kLayout.src[0].isImmediate, inst.src[0])) {
      immediateValue(kLayout.src[0].type, inst.src[0]);
    }
  }

  void basic(Inst& inst) {
    resultControls(inst);
    if (inst.opcode == Opcode::Math) coded(kLayout.function, inst.math, kLayout.mathFunctions);
    typedRegister(kLayout.dst, inst.dst);
    destinationStep(kLayout.dst.horizontal, inst.dst, kStrides);
    source<0>(inst);
    // Immediates overlay src1's fields, and 64-bit ones the condition too.
    const auto isWide = [](const Operand& o) { return o.isImmediate() && sizeOf(o.type) == 8; };
    if (inst.sourceCount() == 2) {
      require(!inst.src[0].isImmediate());
      source<1>(inst);
      require(!isWide(inst.src[1]));
    }
    if (inst.opcode != Opcode::Math && !isWide(inst.src[0])) return condition(inst);
    require(inst.condition == Condition::None);
  }

  // All operands share the bit that tells floats from integers.
  [[gnu::always_inline]] void ternaryType(Bits bits, Operand& operand, const Inst& inst) {
    coded(std::array{bits, kLayout.ternaryIsFloat}, operand.type, kLayout.registerTypes);
    require(isFloat(operand.type) == isFloat(inst.dst.type));
  }

  template <unsigned kIndex>
  void ternarySource(const OperandLayout& at, Inst& inst) {
    constexpr const TernarySourceLayout& own = kLayout.ternary[kIndex];
    Operand& operand = inst.src[kIndex];
    ternaryType(own.type, operand, inst);
    if (kIndex != 1 && immediateBit(at.isImmediate, operand)) {
      require(sizeOf(operand.type) == 2 && !operand.negate && !operand.abs);
      return field(own.immediate, operand.bits);
    }
    direct(at, operand);
    field(own.abs, operand.abs);
    field(own.negate, operand.negate);
    Region stored = storedRegion(kIndex, operand.region, inst.execSize);
    require(stored.width != 0);
    if constexpr (kIndex != 2) coded(own.vertical, stored.vertical, kTernaryStrides);
    coded(at.horizontal, stored.horizontal, kStrides);
    operand.region = impliedRegion(kIndex, stored.vertical, stored.horizontal);
  }

  void ternary(Inst& inst) {
    resultControls(inst);
    condition(inst);
    ternaryType(kLayout.ternaryDstType, inst.dst, inst);
    direct(kLayout.dst, inst.dst);
    destinationStep(kLayout.ternaryDstStride, inst.dst, kPowers);
    ternarySource<0>(kLayout.src[0], inst);
    ternarySource<1>(kLayout.src[1], inst);
    ternarySource<2>(kLayout.src2, inst);
  }

  [[gnu::always_inline]] void wholeRegister(const OperandLayout& at, Operand& operand) {
    require(operand.byte == 0 && !operand.indirect);
    registerName(at, operand);
  }

  void send(Inst& inst) {
    Send& message = inst.send;
    field(kLayout.serialize, inst.serialize);
    field(kLayout.endOfThread, message.endOfThread);
    coded(kLayout.function, message.sfid, kLayout.sharedFunctions);
    wholeRegister(kLayout.dst, inst.dst);
    wholeRegister(kLayout.src[0], inst.src[0]);
    wholeRegister(kLayout.src[1], inst.src[1]);
    field(kLayout.descriptorInRegister, message.descriptorInRegister);
    if (!message.descriptorInRegister) field(kLayout.descriptor, message.descriptor);
    field(kLayout.extendedInRegister, message.extendedInRegister);
    if (message.extendedInRegister) {
      return field(kLayout.extendedAddress, message.extendedDescriptor);
    }
    field(kLayout.extendedDescriptor, message.extendedDescriptor);
    field(kLayout.source1Length, message.source1Length);
  }

  void branch(Inst& inst) {
    const OpcodeInfo& opcode = info(inst.opcode);
    field(kLayout.branchControl, inst.branchControl);
    if (inst.opcode == Opcode::Call || inst.opcode == Opcode::Calla) {
      direct(kLayout.dst, inst.dst);
      inst.dst.type = Type::D;
    }
    Operand& target = inst.src[0];
    bool hasJip = target.isNull();
    field(kLayout.src[0].isImmediate, hasJip);
    require(hasJip ? opcode.has(kHasJip) : opcode.sources == 1);
    if (!hasJip) {
      target.type = Type::D;
      direct(kLayout.src[0], target);
      return require(!target.isNull());
    }
    signedField(kLayout.jip, inst.jip);
    bool hasUip = opcode.has(kHasUip);
    if (!hasUip) return;
    field(kLayout.src[1].isImmediate, hasUip);
    if (hasUip) signedField(kLayout.uip, inst.uip);
  }

  Word word_;
  bool ok_ = true;
};

}  // namespace zeppole::isa
