// Rules on opcodes, masks, flags, dependencies and branches. Sources: Tiger Lake PRM, volume 2a
// (each instruction's restrictions) and volume 14; IGA's iga_types_swsb.cpp.
#pragma once

#include "backend/isa/capabilities.h"
#include "backend/isa/pipes.h"
#include "backend/isa/rules/subject.h"

namespace zeppole::isa::rules {

// clang-format off
inline constexpr Rule kControl[] = {
  {"illegal-opcode", "the illegal opcode must not be executed", kAll,
   [](S s) { return s.is(Illegal); }},
  {"opcode-unsupported", "this GPU lacks this opcode", kAll,
   [](S s) { return !hasOpcode(s.device, s.inst.opcode); }},
  {"execution-size", "the execution size is a power of two that divides the channel offset, and "
   "the lanes end by 32", kAll, [](S s) {
     return !std::has_single_bit(s.inst.execSize) || s.inst.channelOffset % s.inst.execSize != 0 ||
            s.inst.channelOffset + s.inst.execSize > 32; }},
  {"swsb-combination", "this instruction has no room for this distance beside this token", kAll,
   [](S s) {
     const Swsb swsb = s.inst.swsb;
     return swsb.distance != 0 && swsb.mode != TokenMode::None &&
            !canCarry(s.device, s.inst, swsb); }},
  {"swsb-token", "out-of-order instructions set a token, and no others do; the last send need "
   "not", kAll, [](S s) {
     const bool sets = s.inst.swsb.mode == TokenMode::Set;
     if (!s.features.softwareScoreboard || !isOutOfOrder(s.device, s.inst)) return sets;
     return !sets && !s.inst.atomic && !s.inst.send.endOfThread; }},
  {"option-unsupported", "NoPreempt is for Gen11 and Serialize for fused EUs; a send has no "
   "dependency control, nor on Gen11 Switch", kAll, [](S s) {
     const Inst& inst = s.inst;
     const bool gen11 = s.device.isa == IsaFamily::Gen11;
     return (inst.noPreempt && !gen11) || (inst.serialize && !s.features.fusedEus) ||
            (inst.isSend() && (inst.noDependencyClear || inst.noDependencyCheck ||
                               (gen11 && inst.threadSwitch))); }},
  {"control-switch", "without a software scoreboard, a write to cr0 or sr0 needs Switch", kAlu,
   [](S s) {
     return !s.features.softwareScoreboard && !s.inst.threadSwitch &&
            (s.dst.file == File::Control || s.dst.file == File::State); }},
  {"flag-range", "the lanes' flag bits lie within one flag register", kAll, [](S s) {
     return (isPredicated(s) || !conditionFootprint(s.inst).empty()) &&
            s.inst.flag % 2 * 16 + s.inst.channelOffset + s.inst.execSize > 32; }},
  {"predicate-unsupported", "csel, else, endif, nop and any sync but sync.bar cannot be predicated",
   kAll, [](S s) {
     return isPredicated(s) && s.is(Csel, Else, Endif, Nop, Sync) &&
            s.inst.sync != SyncFunction::Barrier; }},
  {"saturate-unsupported", "this opcode cannot saturate", kAll,
   [](S s) {
     return s.inst.saturate && (!s.has(kSaturates) || (s.is(Lzd) && s.features.separatePipes)); }},
  {"condition-unsupported", "this opcode cannot take this condition", kAll, [](S s) {
     const Condition condition = s.inst.condition;
     if (condition == Condition::None) return false;
     if (s.is(Cmpn)) return condition != Condition::Lt && condition != Condition::Ge;
     return !s.has(kTakesCondition) || (s.has(kLogic) && condition > Condition::Le); }},
  {"modifier-unsupported", "this source cannot take this modifier", kAll, [](S s) {
     const bool none = !s.has(kTakesModifiers) || isIntegerDivide(s) ||
                       (s.is(Lzd) && s.device.isa >= IsaFamily::Xe2);
     return s.anySource([&](O o) {
       return isModified(o) &&
              (none || o.isImmediate() || (s.has(kLogic) && (o.abs || isAccumulator(o)))); }); }},
  {"condition-missing", "cmp, cmpn and csel need a condition, and sel either that or a predicate",
   kAlu, [](S s) {
     // Intel's generators clear operand latches by a csel that has nothing to choose.
     if (s.is(Csel) && s.sources[0] == s.sources[1]) return false;
     return s.is(Sel) ? hasCondition(s) == isPredicated(s)
                      : s.is(Cmp, Cmpn, Csel) && !hasCondition(s); }},

  {"jmpi-form", "jmpi is SIMD1 and NoMask", kBranch, [](S s) {
     return s.is(Jmpi) && (s.inst.execSize != 1 || s.inst.channelOffset != 0 || !s.inst.noMask); }},
  {"jmpi-register", "fused EUs cannot jump through a register", kBranch,
   [](S s) { return s.features.fusedEus && s.is(Jmpi) && !s.sources[0].isNull(); }},
  {"call-destination", "a call saves its return address in an aligned qword of a general register",
   kBranch,
   [](S s) { return s.is(Call, Calla) && (s.dst.file != File::Grf || s.dst.byte % 8 != 0); }},
  {"ip-write", "fused EUs cannot write ip", kAlu,
   [](S s) { return s.features.fusedEus && s.dst.file == File::Ip; }},
};
// clang-format on

}  // namespace zeppole::isa::rules
