// The errata that one instruction can run into. docs/errata.md has their sources.
#pragma once

#include "backend/isa/message.h"
#include "backend/isa/rules/sends.h"

namespace zeppole::isa::rules {

inline bool isOn(S s, IsaFamily family) { return s.device.isa == family; }

inline bool hasWordSource1(S s) {
  return s.sources.size() > 1 && hasRegion(s.sources[1]) && isInteger(s.sources[1]) &&
         sizeOf(s.sources[1].type) == 2;
}

// clang-format off
inline constexpr Rule kErrata[] = {
  {"erratum-mixed-select", "a sel that mixes half and float writes floats "
   "(WaMixModeSelInstDstNotPacked)", kBasic,
   [](S s) { return s.is(Sel) && s.mixesFloats && s.dst.type == Type::HF; }},
  {"erratum-send-r2", "on Gen11, a send whose payload starts at r2 has NoPreempt", kSend, [](S s) {
     return isOn(s, IsaFamily::Gen11) && s.sources[0].number == 2 && !s.inst.noPreempt; }},
  {"erratum-accumulator-stride", "on Gen12LP, an accumulator destination at offset 0 is packed "
   "(Wa_14014617373)", kAlu, [](S s) {
     return isOn(s, IsaFamily::Gen12Lp) && isAccumulator(s.dst) && s.dst.byte == 0 &&
            s.inst.execSize > 1 && s.dst.region.step() != 1; }},
  {"erratum-half-broadcast", "on Xe2, math on halves takes no broadcast (Wa_22016140776)", kBasic,
   [](S s) {
     return isOn(s, IsaFamily::Xe2) && s.is(Math) && s.inst.execSize > 1 && s.anySource([&](O o) {
       return o.type == Type::HF && hasRegion(o) && isBroadcast(s, o); }); }},
  {"erratum-select-word", "on Xe2, a sel of dwords into words is aligned to 8 bytes "
   "(Wa_18027439769)", kBasic, [](S s) {
     return isOn(s, IsaFamily::Xe2) && s.is(Sel) && isInteger(s.dst) && sizeOf(s.dst.type) == 2 &&
            s.anySource(isDword) && s.dst.byte % 8 != 0; }},
  {"erratum-byte-source1", "on Xe2, bytes a dword apart take no word src1 at an odd offset "
   "(Wa_14017715663), and closer ones no strided one (Wa_16012383669)", kAlu, [](S s) {
     if (!isOn(s, IsaFamily::Xe2) || !isByte(s.dst) || s.dst.isNull() || !hasWordSource1(s)) {
       return false;
     }
     O source = s.sources[1];
     return s.dst.region.step() > 2 ? source.byte % 4 != 0
                                    : source.region.uniformStride(s.inst.execSize) == 2U; }},
  {"erratum-fence-discard", "on Xe2, no fence discards (Wa_22017182272)", kSend, [](S s) {
     return isOn(s, IsaFamily::Xe2) && breaksMessageRule(s, [](const Message& m) {
       return m.action == FenceAction::Discard; }); }},
};
// clang-format on

}  // namespace zeppole::isa::rules
