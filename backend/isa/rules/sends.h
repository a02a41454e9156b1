// Rules on sends and their messages. Sources: Tiger Lake PRM, volume 2a; Mesa's brw_eu_validate.c.
#pragma once

#include "backend/isa/message.h"
#include "backend/isa/rules/subject.h"

namespace zeppole::isa::rules {

inline constexpr unsigned kFirstEndOfThreadRegister = 112;

inline bool hasLaneSlots(const Message& m) {
  using enum MessageKind;
  return m.kind <= ScatteredWrite || m.kind == Atomic || m.kind == Sample ||
         (m.kind >= TypedRead && m.kind <= TypedAtomic);
}

inline bool allowsSurface(const Message& m) {
  constexpr uint8_t kFirstReserved = 0xF0;
  const bool table =
      m.surface < kFirstReserved || m.surface == kBindlessSurface || m.surface == kSurfaceByOffset;
  const bool stateless = m.surface == kStateless || m.surface == kStatelessIncoherent;
  const bool local = m.surface == kSharedLocalMemory;
  if (m.lsc) return true;
  if (m.a64) return stateless;
  if (m.kind == MessageKind::Fence) return m.surface == 0 || local;
  if (m.kind >= MessageKind::TypedRead) return table;
  const bool scatteredDwords =
      (m.kind == MessageKind::ScatteredRead || m.kind == MessageKind::ScatteredWrite) &&
      m.elementBytes == 4;
  return table || stateless || (local && !m.constantCache && !scatteredDwords);
}

inline bool hasWrongLengths(S s, const Message& m) {
  const isa::Send& send = s.inst.send;
  const auto [header, address, data, response] = payloadLengths(s.device, m);
  if (!m.lsc) {
    return send.source0Length() + send.source1Length != header + address + data ||
           send.destinationLength() != response;
  }
  // A few lanes of 64-bit values leave their second register empty.
  const bool few = 2 * s.inst.execSize <= m.simd && !m.transposed;
  const auto differs = [&](unsigned given, unsigned wanted, bool wide) {
    const bool shortened = few && wide && given + 1 == wanted;
    return given != wanted && !shortened;
  };
  const bool wide = m.elementBytes == 8;
  return differs(send.source0Length(), header + address, m.a64) ||
         differs(send.source1Length, data, wide) ||
         differs(send.destinationLength(), response, wide);
}

// Applies `test` to the message, when the instruction itself holds its descriptor and lengths.
bool breaksMessageRule(S s, auto test) {
  const isa::Send& send = s.inst.send;
  if (send.descriptorInRegister || (send.extendedInRegister && !send.surfaceInRegister))
    return false;
  const auto message = decodeMessage(s.device, send, s.inst.execSize);
  return message && test(*message);
}

// clang-format off
inline constexpr Rule kSends[] = {
  {"send-operand", "a send's operands are general registers, or null where their length is zero",
   kSend, [](S s) {
     const isa::Send& send = s.inst.send;
     return s.sources[0].isNull() || (s.sources[1].isNull() && send.source1Length != 0) ||
            s.anyOperand([](O o) { return o.file != File::Grf && !o.isNull(); }); }},
  {"send-overlap", "a send's two payloads do not overlap", kSend, [](S s) {
     return sourceFootprint(s.device, s.inst, 0).overlaps(sourceFootprint(s.device, s.inst, 1)); }},
  {"send-last-register", "before Gen11, a response that overlaps the payload stays out of r127",
   kSend, [](S s) {
     const Footprint response = destinationFootprint(s.device, s.inst);
     return s.features.align16 && response.end == s.device.registerCount * s.device.registerBytes &&
            response.overlaps(sourceFootprint(s.device, s.inst, 0)); }},
  {"send-message", "the descriptor names a message that this GPU has, with no reserved bit set",
   kSend, [](S s) {
     return !s.inst.send.descriptorInRegister &&
            !decodeMessage(s.device, s.inst.send, s.inst.execSize); }},
  {"send-length", "the payload and response lengths are those of the message", kSend, [](S s) {
     return breaksMessageRule(s, [&](const Message& m) { return hasWrongLengths(s, m); }); }},
  {"send-size", "a message has a slot for each lane of the send, and a transposed one is SIMD1",
   kSend, [](S s) {
     return breaksMessageRule(s, [&](const Message& m) {
       return m.transposed ? s.inst.execSize > 1
                           : hasLaneSlots(m) && s.inst.execSize > m.simd; }); }},
  {"send-surface", "this message cannot reach this kind of surface", kSend,
   [](S s) { return breaksMessageRule(s, [](const Message& m) { return !allowsSurface(m); }); }},
  {"eot-source", "the payload that ends a thread lies in r112 or above", kSend, [](S s) {
     return s.inst.send.endOfThread && s.anySource([&](O o) {
       return !o.isNull() && o.number < kFirstEndOfThreadRegister; }); }},
  {"eot-destination", "the send that ends a thread has no destination", kSend,
   [](S s) { return s.inst.send.endOfThread && !s.dst.isNull(); }},
  {"eot-target", "a thread ends by, and only by, the end-of-thread message", kSend, [](S s) {
     return breaksMessageRule(s, [&](const Message& m) {
       return s.inst.send.endOfThread != (m.kind == MessageKind::EndOfThread); }); }},
};
// clang-format on

}  // namespace zeppole::isa::rules
