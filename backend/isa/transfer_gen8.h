// The instruction formats of Gen8 to Gen11. Align16 serves only three-source instructions and math
// macros, and only as far as ordinary regions can say the same.
#pragma once

#include <bit>

#include "backend/isa/encoding.h"
#include "backend/isa/layout_gen8.h"
#include "backend/isa/transfer.h"

namespace zeppole::isa {

template <const Layout& kLayout, Direction kDirection>
class Gen8Transfer : public Transfer<kLayout, kDirection> {
  using Base = Transfer<kLayout, kDirection>;
  using Base::coded, Base::direct, Base::exchange, Base::features, Base::field, Base::filler,
      Base::implied, Base::kDecodes, Base::require, Base::wholeRegister;

 public:
  using Base::Base;

  bool run(Inst& inst) {
    Send& message = inst.send;
    const bool needsSplit = message.split || message.extendedInRegister || !inst.src[1].isNull();
    const bool split = this->opcode(inst, inst.isSend() && needsSplit);
    if (!this->ok()) return false;
    this->header(inst);
    threadControls(inst);
    const bool align16Ternary = kHasAlign16 && inst.format() == Format::Ternary;
    if (!align16Ternary) coded(kLayout.execSize, inst.execSize, codes::kPowers);
    switch (inst.format()) {
      case Format::Systolic:
      case Format::Bare: break;
      case Format::Sync: wait(inst); break;
      case Format::Basic: basic(inst); break;
      case Format::Ternary: ternary(inst); break;
      case Format::Send: split ? splitSend(inst) : send(inst); break;
      case Format::Branch: branch(inst); break;
    }
    const bool align16 = align16Ternary || (kHasAlign16 && inst.isMacro());
    require(exchange(gen8::kAlign16, align16) == align16);
    require(!align16 || inst.predicate <= Predicate::Normal);
    return this->ok();
  }

 private:
  static constexpr bool kHasAlign16 = kLayout.ternaryIsFloat.width() == 0;
  static constexpr unsigned kIp = 0xA0, kNotification = 0x90, kAddress = 0x10;
  static constexpr unsigned kSignedDword = 1;

  [[gnu::always_inline]] void threadControls(Inst& inst) {
    require(inst.swsb == Swsb{} && !inst.serialize && !inst.noAccumulatorDependency &&
            inst.atomic + inst.threadSwitch + inst.noPreempt <= 1);
    field(gen8::kNoDependencyClear, inst.noDependencyClear);
    field(gen8::kNoDependencyCheck, inst.noDependencyCheck);
    const unsigned control = exchange(gen8::kThreadControl, inst.atomic * gen8::kAtomic +
                                                                inst.threadSwitch * gen8::kSwitch +
                                                                inst.noPreempt * gen8::kNoPreempt);
    inst.atomic = control == gen8::kAtomic;
    inst.threadSwitch = control == gen8::kSwitch;
    inst.noPreempt = control == gen8::kNoPreempt;
  }

  // The gateway notifies through n0.0, and the host through n0.1.
  void wait(Inst& inst) {
    static constexpr Codes kNotifications = {{SyncFunction::Barrier, 0}, {SyncFunction::Host, 4}};
    coded(kLayout.src[0].byte, inst.sync, kNotifications);
    coded(kLayout.dst.byte, inst.sync, kNotifications);
    filler(kLayout.src[0].number, kNotification);
    filler(kLayout.dst.number, kNotification);
    filler(kLayout.dst.horizontal, 1);
  }

  void basic(Inst& inst) {
    Base::basic(inst, kHasAlign16 && inst.opcode == Opcode::Movi ? 1 : info(inst.opcode).sources);
    if (!inst.isMacro()) return;
    for (unsigned i = 0; i < inst.sourceCount(); ++i) {
      filler(kLayout.src[i].vertical[0], codes::kStrides.code(16 / sizeOf(inst.src[i].type)));
    }
  }

  void ternary(Inst& inst) {
    this->condition(inst);
    if constexpr (kHasAlign16) {
      this->resultControls(inst);
      align16Destination(inst);
      align16Source<0>(inst);
      align16Source<1>(inst);
      align16Source<2>(inst);
    } else {
      this->ternaryOperands(inst);
    }
  }

  // One lane is a group of four channels, of which the mask enables one; for a double, two.
  void align16Destination(Inst& inst) {
    constexpr const OperandLayout& at = kLayout.ternaryDst;
    Operand& dst = inst.dst;
    coded(at.type, dst.type, gen8::kAlign16Types);
    if (inst.isMacro()) {
      coded(kLayout.execSize, inst.execSize, codes::kPowers);
      return this->macroRegister(at, dst, inst);
    }
    const unsigned size = sizeOf(dst.type);
    const unsigned channels = size == 8 ? 2 : 1;
    const unsigned group = 4 / channels;
    const unsigned laneMask = (1U << channels) - 1;
    const bool single = inst.execSize == 1;
    unsigned lane = single ? dst.byte / size % group : 0;
    const unsigned mask = exchange(gen8::kWriteMask, single ? laneMask << lane * channels : 0xF);
    auto lanes = static_cast<uint8_t>(single ? group : inst.execSize);
    coded(kLayout.execSize, lanes, codes::kPowers);
    lane = std::countr_zero(mask) % 4 / channels;
    require(mask == 0xF ? lanes > 1 : lanes == group && mask == laneMask << lane * channels);
    inst.execSize = mask == 0xF ? lanes : 1;

    require(kDecodes || single || dst.region.step() == 1);
    dst.region = {1, 1, 1};
    dst.byte -= kDecodes ? 0 : lane * size;
    direct(at, dst);
    require(dst.byte % (group * size) == 0);
    dst.byte += lane * size;
  }

  // src1 and src2 have src0's type, except that on Gen9 a bit chooses between float and half.
  // A double cannot be replicated, but a swizzle can repeat its two channels.
  template <unsigned kIndex>
  void align16Source(Inst& inst) {
    constexpr const OperandLayout& at = kLayout.ternary[kIndex];
    Operand& source = inst.src[kIndex];
    const Type first = inst.src[0].type;
    if (kIndex == 0) {
      coded(at.type, source.type, gen8::kAlign16Types);
    } else if (features.mixedFloat && (first == Type::F || first == Type::HF)) {
      implied(source.type, exchange(at.type, source.type == Type::HF) ? Type::HF : Type::F);
    } else {
      implied(source.type, first);
    }
    this->modifiers(at, source);
    if (inst.isMacro()) return this->macroRegister(at, source, inst);

    const auto stride = source.region.uniformStride(inst.execSize);
    require(stride && *stride <= 1);
    const bool wide = sizeOf(source.type) == 8;
    const bool repeats = wide && stride == 0U;
    const unsigned pair = source.byte % 16 == 8 ? gen8::kZwzw : gen8::kXyxy;
    const unsigned swizzle = exchange(gen8::kSwizzle[kIndex], repeats ? pair : gen8::kXyzw);
    const bool replicated = exchange(gen8::kReplicate[kIndex], !wide && stride == 0U);
    const bool scalar = replicated || swizzle != gen8::kXyzw;
    require(wide ? !replicated && (!scalar || swizzle == gen8::kXyxy || swizzle == gen8::kZwzw)
                 : replicated || !scalar);
    require(scalar || inst.execSize > 1);
    const unsigned upper = wide && swizzle == gen8::kZwzw ? 8 : 0;
    source.byte -= kDecodes ? 0 : upper;
    direct(at, source);
    require(!wide || source.byte % 16 == 0);
    source.byte += upper;
    source.region = scalar ? Region::scalar() : Region::strided(1);
  }

  void sendControls(Inst& inst) {
    coded(kLayout.function, inst.send.sfid, codes::kSharedFunctions);
    field(gen8::kNoSourceDependency, inst.noSourceDependency);
    coded(kLayout.dst.type, inst.dst.type, kLayout.registerTypes);
    wholeRegister(kLayout.dst, inst.dst);
    field(gen8::kEndOfThread, inst.send.endOfThread);
    require(!inst.send.surfaceInRegister && inst.send.addressOffset == 0);
  }

  // The descriptor is an ordinary src1.
  void send(Inst& inst) {
    Send& message = inst.send;
    sendControls(inst);
    filler(kLayout.dst.horizontal, 1);
    coded(kLayout.src[0].type, inst.src[0].type, kLayout.registerTypes);
    wholeRegister(kLayout.src[0], inst.src[0]);
    require(message.source1Length == 0);
    if (!features.splitSend) this->region(kLayout.src[0], inst.src[0].region);
    if (features.splitSend) field(gen8::kExtendedDescriptor, message.extendedDescriptor);
    require(features.splitSend || message.extendedDescriptor == 0);
    message.descriptorInRegister =
        !exchange(kLayout.src[1].isImmediate, !message.descriptorInRegister);
    if (message.descriptorInRegister) return filler(kLayout.src[1].number, kAddress);
    filler(kLayout.src[1].isGrf, 1);
    field(gen8::kDescriptor, message.descriptor);
  }

  void splitSend(Inst& inst) {
    Send& message = inst.send;
    require(features.splitSend);
    sendControls(inst);
    wholeRegister(gen8::kPayload0, inst.src[0]);
    wholeRegister(gen8::kPayload1, inst.src[1]);
    field(gen8::kDescriptorInRegister, message.descriptorInRegister);
    if (!message.descriptorInRegister) field(gen8::kDescriptor, message.descriptor);
    field(gen8::kExtendedInRegister, message.extendedInRegister);
    message.split = inst.src[1].isNull() && !message.extendedInRegister;
    if (message.extendedInRegister)
      return field(gen8::kExtendedAddress, message.extendedDescriptor);
    field(gen8::kSplitExtendedDescriptor, message.extendedDescriptor);
    field(gen8::kSource1Length, message.source1Length);
  }

  // A branch is laid out as a basic instruction, whose unused operands have fixed values.
  void branch(Inst& inst) {
    using enum Opcode;
    const OpcodeInfo& opcode = info(inst.opcode);
    const bool calls = inst.opcode == Call || inst.opcode == Calla;
    const bool diverges = inst.opcode == Brd || inst.opcode == Brc;
    field(kLayout.branchControl, inst.branchControl);
    filler(kLayout.dst.horizontal, 1);
    if (diverges) filler(kLayout.dst.type, kSignedDword);
    if (diverges || inst.opcode == Jmpi) filler(kLayout.dst.number, kIp);
    if (inst.opcode == Jmpi) filler(kLayout.src[0].number, kIp);
    if (calls) {
      direct(kLayout.dst, inst.dst);
      coded(kLayout.dst.type, inst.dst.type, kLayout.registerTypes);
    }

    const bool inSource0 = diverges || inst.opcode == Ret || opcode.has(kHasUip);
    const OperandLayout& at = kLayout.src[inSource0 ? 0 : 1];
    Operand& target = inst.src[0];
    // Mesa marks the other source as the immediate where no register could stand.
    const bool hasJip =
        exchange(at.isImmediate, target.isNull()) || (kDecodes && opcode.sources == 0);
    require(hasJip ? opcode.has(kHasJip) : opcode.sources == 1);
    if (calls || (!hasJip && (inst.opcode == Ret || inst.opcode == Brc))) {
      filler(kLayout.src[0].vertical[0], codes::kStrides.code(inst.opcode == Ret ? 0 : 2));
      filler(kLayout.src[0].width, codes::kPowers.code(calls ? 4 : 2));
      filler(kLayout.src[0].horizontal, 1);
    }
    if (!hasJip) {
      coded(at.type, target.type, kLayout.registerTypes);
      direct(at, target);
      return require(!target.isNull());
    }
    filler(at.isGrf, 1);
    filler(at.type, kSignedDword);
    // The hardware counts a jmpi's distance from the instruction after it.
    const int64_t origin = inst.opcode == Jmpi ? encodedSize(inst) : 0;
    int64_t jip = inst.jip - origin;
    this->signedField(kLayout.jip, 32, jip);
    inst.jip = static_cast<int32_t>(jip + origin);
    if (opcode.has(kHasUip)) this->signedField(kLayout.uip, 32, inst.uip);
  }
};

}  // namespace zeppole::isa
