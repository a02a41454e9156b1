// The instruction formats from Gen12LP on.
#pragma once

#include "backend/isa/capabilities.h"
#include "backend/isa/layout_gen12.h"
#include "backend/isa/swsb_code.h"
#include "backend/isa/transfer.h"

namespace zeppole::isa {

template <const Layout& kLayout, Direction kDirection>
class Gen12Transfer : public Transfer<kLayout, kDirection> {
  using Base = Transfer<kLayout, kDirection>;
  using Base::coded, Base::direct, Base::exchange, Base::features, Base::field, Base::filler,
      Base::implied, Base::kDecodes, Base::require, Base::wholeRegister;

 public:
  using Base::Base;

  bool run(Inst& inst) {
    constexpr bool kImpliesWrite = kLayout.accumulatorWrite.width() == 0;
    const bool isMacl =
        this->opcode(inst, kImpliesWrite && inst.opcode == Opcode::Mach && !inst.accumulatorWrite);
    if (!this->ok()) return false;
    if (kImpliesWrite) implied(inst.accumulatorWrite, info(inst.opcode).has(kCarries) && !isMacl);
    this->header(inst);
    coded(kLayout.execSize, inst.execSize, codes::kPowers);
    field(gen12::kAtomic, inst.atomic);
    require(!(inst.threadSwitch | inst.noDependencyClear | inst.noDependencyCheck |
              inst.noSourceDependency | inst.noPreempt));
    switch (inst.format()) {
      case Format::Bare: break;
      case Format::Sync: sync(inst); break;
      case Format::Basic: basic(inst); break;
      case Format::Ternary: ternary(inst); break;
      case Format::Send: send(inst); break;
      case Format::Branch: branch(inst); break;
      case Format::Systolic: systolic(inst); break;
    }
    swsb(inst);
    return this->ok();
  }

 private:
  // Last, because what the code means may depend on the operands' types.
  void swsb(Inst& inst) {
    const SwsbCodes& table = swsbCodes(features);
    const SwsbUser user = swsbUser(features, inst);
    constexpr bool kHasSpecial = kLayout.swsb.width() > 8;
    if constexpr (kDecodes) {
      const unsigned code = exchange(kLayout.swsb, 0U);
      inst.noAccumulatorDependency = kHasSpecial && code == gen12::kNoAccumulatorDependency;
      const auto value = inst.noAccumulatorDependency ? Swsb{} : table.decode(user, code);
      require(value.has_value());
      inst.swsb = value.value_or(Swsb{});
    } else {
      const auto code = table.encode(user, inst.swsb);
      require(code.has_value() && (!inst.noAccumulatorDependency || (kHasSpecial && code == 0U)));
      filler(kLayout.swsb,
             inst.noAccumulatorDependency ? gen12::kNoAccumulatorDependency : code.value_or(0));
    }
  }

  void sync(Inst& inst) {
    coded(kLayout.function, inst.sync, gen12::kSyncFunctions);
    filler(kLayout.dst.horizontal, 1);
    if (this->immediateBit(kLayout.src[0].isImmediate, inst.src[0])) {
      this->immediateValue(kLayout.src[0].type, inst.src[0]);
      require(sizeOf(inst.src[0].type) < 8);
    }
  }

  void basic(Inst& inst) {
    Base::basic(inst, info(inst.opcode).sources);
    if (!inst.isMacro()) return;
    filler(kLayout.dst.horizontal, 1);
    for (unsigned i = 0; i < inst.sourceCount(); ++i) filler(kLayout.src[i].vertical[0], 1);
  }

  void ternary(Inst& inst) {
    this->ternaryOperands(inst);
    if (inst.opcode != Opcode::Bfn) return this->condition(inst);
    field(gen12::kTruthTable, inst.truthTable);
    coded(gen12::kBfnCondition, inst.condition, gen12::kBfnConditions);
  }

  void systolic(Inst& inst) {
    coded(gen12::kSystolicDepth, inst.systolic.depth, codes::kPowers);
    inst.systolic.repeat = exchange(gen12::kSystolicRepeat, inst.systolic.repeat - 1U) + 1;
    field(kLayout.saturate, inst.saturate);
    this->ternaryType(kLayout.ternaryDst.type, inst.dst, inst);
    direct(kLayout.ternaryDst, inst.dst);
    inst.dst.region = {1, 1, 1};
    for (unsigned i = 0; i < 3; ++i) {
      Operand& source = inst.src[i];
      coded(std::array{kLayout.ternary[i].type, kLayout.ternaryIsFloat, gen12::kSubByte[i]},
            source.type, gen12::kSystolicTypes);
      require(isFloat(source.type) == isFloat(inst.dst.type));
      direct(kLayout.ternary[i], source);
      source.region = Region::strided(1);
    }
  }

  void send(Inst& inst) {
    Send& message = inst.send;
    field(gen12::kSerialize, inst.serialize);
    field(gen12::kEndOfThread, message.endOfThread);
    coded(kLayout.function, message.sfid, gen12::kSharedFunctions);
    wholeRegister(kLayout.dst, inst.dst);
    wholeRegister(kLayout.src[0], inst.src[0]);
    wholeRegister(kLayout.src[1], inst.src[1]);
    field(gen12::kDescriptorInRegister, message.descriptorInRegister);
    if (!message.descriptorInRegister) field(gen12::kDescriptor, message.descriptor);
    field(gen12::kExtendedInRegister, message.extendedInRegister);
    if (!message.extendedInRegister) {
      field(gen12::kExtendedDescriptor, message.extendedDescriptor);
      return field(gen12::kSource1Length, message.source1Length);
    }
    field(gen12::kExtendedAddress, message.extendedDescriptor);
    if (hasAddressOffsets(features) && message.sfid == Sfid::Ugm) {
      implied(message.surfaceInRegister, true);
      this->signedField(gen12::kAddressOffset, gen12::kAddressOffsetBits, message.addressOffset);
    } else {
      field(features.lsc ? gen12::kSurfaceInRegister : Bits{}, message.surfaceInRegister);
      require(message.addressOffset == 0);
    }
    if (message.surfaceInRegister) field(gen12::kSource1Length, message.source1Length);
  }

  void branch(Inst& inst) {
    const OpcodeInfo& opcode = info(inst.opcode);
    Operand& target = inst.src[0];
    if (inst.opcode == Opcode::Call || inst.opcode == Opcode::Calla) {
      direct(kLayout.dst, inst.dst);
      inst.dst.type = Type::D;
    } else {
      field(kLayout.branchControl, inst.branchControl);
    }
    const bool hasJip = exchange(kLayout.src[0].isImmediate, target.isNull());
    require(hasJip ? opcode.has(kHasJip) : opcode.sources == 1);
    if (!hasJip) {
      target.type = Type::D;
      direct(kLayout.src[0], target);
      return require(!target.isNull());
    }
    this->signedField(kLayout.jip, 32, inst.jip);
    if (opcode.has(kHasUip) && exchange(kLayout.src[1].isImmediate, true)) {
      this->signedField(kLayout.uip, 32, inst.uip);
    }
  }
};

}  // namespace zeppole::isa
