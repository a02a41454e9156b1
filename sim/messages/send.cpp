#include "sim/messages/send.h"

#include <array>
#include <atomic>
#include <bit>

#include "sim/eu/fault.h"
#include "sim/eu/kernel.h"
#include "sim/messages/image.h"

namespace zeppole::sim {
namespace {

using isa::MessageKind;

constexpr unsigned kMostRegisterDwords = kMostRegisterBytes / 4;
constexpr unsigned kLongestPayload = 15 + 32;

// acc0 and acc1, where they must be cleared.
using Accumulators = std::array<uint32_t, 16>;

void fence(const Request& request) {
  const isa::Message& message = request.message;
  Thread& thread = request.thread;
  const Context& context = *thread.context;
  // Only a fence that answers can be waited for.
  if (!message.returns && !message.lsc && context.traps.fenceNeedsCommit) return;
  if (message.images) {
    if (message.action != isa::FenceAction::None) thread.member.unflushedTexel = nullptr;
    return;
  }
  const bool isLocal = message.surface == isa::kSharedLocalMemory;
  if (isLocal || !context.device->features.slmFence)
    thread.group->fence(thread.member, Domain::Local);
  if (isLocal) return;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  thread.group->fence(thread.member, Domain::Global);
  // Without an action, a fence reaches no further than the subslice (Wa_14012437816).
  const bool isWide =
      message.scope >= isa::FenceScope::Tile && message.action != isa::FenceAction::None;
  if (!message.lsc || isWide) thread.member.hasUnfencedMemoryWrite = false;
}

void signalBarrier(Thread& thread, uint32_t payload) {
  if (thread.context->traps.barrierNeedsReset) {
    // Mesa leaves this out.
    if (thread.read<uint32_t>(kNotificationAt) != 0) {
      thread.context->warn("barrier-reset", "n0.0 must be cleared before each barrier message");
    }
    thread.write<uint32_t>(kNotificationAt, 1);
  }
  thread.group->signalBarrier(thread.member, payload);
}

void endThread(const Thread& thread) {
  if (thread.member.hasUnfencedMemoryWrite) {
    // Mesa leaves this fence out.
    thread.context->warn("eot-fence",
                         "a thread that wrote memory must end with a fence that commits");
  }
  // Debian 12's Intel compiler leaves these two out.
  if (thread.context->traps.accumulatorAtEnd &&
      thread.read<Accumulators>(kFloatAccumulatorAt) != Accumulators{}) {
    thread.context->warn("eot-accumulator",
                         "the next context can read acc0 and acc1 unless they are cleared");
  }
  if (thread.context->traps.drainsAtEnd && thread.context->current->precedesPadding) {
    thread.context->warn("eot-follower", "a valid instruction must follow the end of a thread");
  }
  if (thread.member.awaitedBarrier != 0)
    fail("barrier-order", "the last signal was never waited for");
}

void deliver(const Request& request, const uint32_t* payload) {
  Thread& thread = request.thread;
  switch (request.message.kind) {
    case MessageKind::UntypedRead:
    case MessageKind::UntypedWrite:
    case MessageKind::ScatteredRead:
    case MessageKind::ScatteredWrite:
    case MessageKind::BlockRead:
    case MessageKind::BlockWrite:
    case MessageKind::Load:
    case MessageKind::Store:
    case MessageKind::ScratchRead:
    case MessageKind::ScratchWrite: return readOrWrite(request);
    case MessageKind::Block2dLoad:
    case MessageKind::Block2dStore: return accessBlock2d(request);
    case MessageKind::Fence: return fence(request);
    case MessageKind::Barrier: return signalBarrier(thread, payload[2]);
    case MessageKind::EndOfThread: return endThread(thread);
    default: break;
  }
  setHostFloatMode(kHostDefaultMode);
  if (request.message.kind != MessageKind::Atomic)
    request.traffic.texels = std::popcount(request.lanes);
  switch (request.message.kind) {
    case MessageKind::Atomic: performAtomic(request); break;
    case MessageKind::MediaBlockRead:
    case MessageKind::MediaBlockWrite: accessMediaBlock(request); break;
    case MessageKind::Sample: sample(request); break;
    case MessageKind::SamplerFlush: thread.member.unflushedTexel = nullptr; break;
    default: accessTyped(request);
  }
  setHostFloatMode(thread.control());
}

void send(Thread& thread, const Op& op, const DecodedSend& decoded, uint32_t lanes) {
  Context& context = *thread.context;
  const unsigned registerDwords = context.registerBytes() / 4;
  std::array<uint32_t, kLongestPayload * kMostRegisterDwords> payload;
  uint32_t* end = payload.data();
  for (unsigned i = 0; i < 2; ++i) {
    const unsigned length = i == 0 ? decoded.send.source0Length() : decoded.send.source1Length;
    for (unsigned n = 0; n < length * registerDwords; n += 8, end += 8) {
      std::memcpy(end, &thread.registers[op.src[i].offset + 4 * n], 8 * sizeof *end);
    }
  }
  std::array<uint32_t, 32 * kMostRegisterDwords> discarded;
  Traffic traffic{.registers = decoded.send.source0Length() + decoded.send.source1Length +
                               decoded.lengths.response};
  const uint32_t* address = &payload[decoded.lengths.header * registerDwords];
  // Only the older messages join their two sources.
  const unsigned dataStart = decoded.message.lsc ? decoded.send.source0Length()
                                                 : decoded.lengths.header + decoded.lengths.address;
  deliver({.thread = thread,
           .send = decoded.send,
           .message = decoded.message,
           .lanes = lanes,
           .header = decoded.lengths.header != 0 ? payload.data() : nullptr,
           .address = address,
           .data = &payload[dataStart * registerDwords],
           .response = op.dst.layout == Layout::Null
                           ? discarded.data()
                           : reinterpret_cast<uint32_t*>(&thread.registers[op.dst.offset]),
           .traffic = traffic},
          payload.data());
  context.demand.add(traffic);
  thread.serviceTimes[op.origin->waits.token.value_or(0)] = serviceCycles(context.rates, traffic);
}

}  // namespace

DecodedSend decodeSend(const Device& device, const isa::Send& send, unsigned execSize) {
  const std::optional<isa::Message> message = isa::decodeMessage(device, send, execSize);
  if (!message) fail("send-message", "descriptor {:#x} names no known message", send.descriptor);
  return {send, *message, isa::payloadLengths(device, *message)};
}

isa::Send resolveDescriptors(const Thread& thread, const isa::Send& send) {
  const unsigned extendedAt =
      kAddressAt + (send.extendedInRegister ? 4 * send.extendedDescriptor : 0);
  return send.resolved(thread.read<uint32_t>(kAddressAt), thread.read<uint32_t>(extendedAt));
}

// Decoding takes longer than most messages, so the last answer for each instruction is kept.
const DecodedSend& resolveSend(const Thread& thread, const Instruction& instruction) {
  if (instruction.send) return *instruction.send;
  struct Known {
    uint64_t id = 0;
    DecodedSend decoded;
  };
  thread_local std::array<Known, 256> known;
  auto& [id, decoded] = known[instruction.id % known.size()];
  const isa::Send send = resolveDescriptors(thread, instruction.inst.send);
  if (id != instruction.id || decoded.send != send) {
    decoded = decodeSend(*thread.context->device, send, instruction.inst.execSize);
    id = instruction.id;
  }
  return decoded;
}

void runSend(Thread& thread, const Op& op) {
  const uint32_t lanes = enabledLanes(thread, op);
  if (lanes == 0) return;
  ++thread.context->counters.sends;
  send(thread, op, resolveSend(thread, *op.origin), lanes);
}

}  // namespace zeppole::sim
