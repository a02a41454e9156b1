#include "backend/pass/message_plan.h"

namespace zeppole::pass {
namespace {

using ir::Op;
using ir::Space;
using isa::Message;
using isa::MessageKind;
using isa::SamplerOp;

Message addressing(const Device& device, const ir::Access& access) {
  Message message{.surface = access.surface, .a64 = access.space == Space::Flat};
  message.lsc = device.features.lsc;
  if (access.space == Space::Local) message.surface = isa::kSharedLocalMemory;
  if (access.space == Space::Flat) message.surface = isa::kStateless;
  if (access.space == Space::Private) {
    message.surface = device.features.scratchSurface ? isa::kSurfaceByOffset : isa::kStateless;
  }
  return message;
}

Message atomicMessage(const Device& device, const ir::Inst& inst, unsigned simd) {
  Message message = addressing(device, inst.access);
  message.kind = MessageKind::Atomic;
  message.simd = message.a64 && !message.lsc ? 8 : simd;
  message.elementBytes = inst.access.bytes;
  message.atomic = inst.access.atomic;
  message.returns = inst.resultCount != 0;
  return message;
}

// Gen8 has no forms for level zero, so selection has put a level among the sources.
Message samplerMessage(const Device& device, const ir::Inst& inst, unsigned simd) {
  Message message{.kind = MessageKind::Sample, .surface = inst.access.surface};
  message.simd = simd;
  message.channels = ir::lowMask(inst.resultCount);
  message.count = inst.sourceCount;
  message.sampler = inst.access.sampler;
  const bool hasLevel = device.isa == IsaFamily::Gen8;
  if (inst.op == Op::Sample) {
    message.samplerOp = hasLevel ? SamplerOp::SampleLod : SamplerOp::SampleLodZero;
  } else {
    message.samplerOp = hasLevel ? SamplerOp::Load : SamplerOp::LoadLodZero;
  }
  return message;
}

Message imageWriteMessage(const Device& device, const ir::Inst& inst, unsigned simd) {
  Message message{.kind = MessageKind::TypedWrite, .surface = inst.access.surface, .channels = 15};
  message.lsc = device.features.typedLsc;
  message.simd = message.lsc ? simd : 8;
  message.count = inst.sourceCount - 4;
  return message;
}

Message messageOf(const Device& device, const ir::Inst& inst, unsigned simd) {
  switch (inst.op) {
    case Op::Atomic: return atomicMessage(device, inst, simd);
    case Op::Sample:
    case Op::Fetch: return samplerMessage(device, inst, simd);
    case Op::ImageWrite: return imageWriteMessage(device, inst, simd);
    default: return dataMessage(device, inst, simd);
  }
}

}  // namespace

Message dataMessage(const Device& device, const ir::Inst& inst, unsigned simd) {
  const bool reads = inst.op == Op::Load;
  const unsigned bytes = inst.access.bytes;
  const unsigned dwords = reads ? inst.resultCount : payloadOf(inst).size();
  Message message = addressing(device, inst.access);
  message.simd = message.a64 && device.isa == IsaFamily::Gen8 ? 8 : simd;
  if (message.lsc) {
    message.kind = reads ? MessageKind::Load : MessageKind::Store;
    message.elementBytes = bytes != 0 ? bytes : 4;
    message.count = dwords;
    // The L1 caches of two subslices are not coherent.
    if (inst.access.isVolatile && inst.access.space <= Space::Flat) {
      message.cache = isa::CacheControl::L3Only;
    }
  } else if (bytes != 0) {
    message.kind = reads ? MessageKind::ScatteredRead : MessageKind::ScatteredWrite;
    message.elementBytes = 1;
    message.count = bytes;
  } else {
    message.kind = reads ? MessageKind::UntypedRead : MessageKind::UntypedWrite;
    message.channels = ir::lowMask(dwords);
  }
  return message;
}

MessagePlan planMessage(const Device& device, const Layout& layout, const ir::Inst& inst,
                        bool stageResults) {
  MessagePlan plan{messageOf(device, inst, layout.bankWidth())};
  const Message& message = plan.message;
  const bool typed = message.kind == MessageKind::TypedWrite;
  plan.addressSources = typed ? message.count : inst.access.addressOperands();
  const unsigned dataSources = inst.sourceCount - plan.addressSources;
  const unsigned row = message.simd / layout.registerDwords;
  // The rows of a message narrower than the bank are not consecutive in their slots.
  const bool narrow = message.simd < layout.bankWidth();
  const bool joined = !device.features.splitSend && dataSources != 0;

  plan.address.paired = message.a64;
  plan.data.paired = plan.results.paired = message.elementBytes == 8;
  if (typed) plan.headerRegisters = payloadLengths(device, message).header;
  if (message.a64 || typed || joined) plan.address.stagedRegisters = plan.addressSources * row;
  if (payloadOf(inst).size() == 0 || joined || (narrow && dataSources > 1)) {
    plan.data.stagedRegisters = dataSources * row;
  }
  if (plan.results.paired && inst.resultCount != 0) {
    plan.results.stagedRegisters = 2 * row;
  } else if (stageResults || (narrow && inst.resultCount > 1)) {
    plan.results.stagedRegisters = inst.resultCount * row;
  }
  return plan;
}

}  // namespace zeppole::pass
