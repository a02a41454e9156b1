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

constexpr unsigned kRegisterDwords = kRegisterBytes / 4;
constexpr unsigned kLongestPayload = 15 + 31;

using Accumulators = std::array<uint32_t, 2 * kRegisterDwords>;

void fence(const Request& request) {
  // Only a fence that answers can be waited for.
  if (!request.message.returns) return;
  const bool isLocal = request.message.surface == isa::kSharedLocalMemory;
  if (!isLocal) std::atomic_thread_fence(std::memory_order_seq_cst);
  request.thread.group->fence(request.thread.member, isLocal ? Domain::Local : Domain::Global);
}

void endThread(const Thread& thread) {
  if (thread.member.hasUnfencedMemoryWrite) {
    // Mesa leaves this fence out.
    thread.context->warn("eot-fence",
                         "a thread that wrote memory must end with a fence that commits");
  }
  // Debian 12's Intel compiler leaves these two out.
  if (thread.read<Accumulators>(kFloatAccumulatorAt) != Accumulators{}) {
    thread.context->warn("eot-accumulator",
                         "the next context can read acc0 and acc1 unless they are cleared");
  }
  if (thread.context->current->precedesPadding) {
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
    case MessageKind::ScratchRead:
    case MessageKind::ScratchWrite: return readOrWrite(request);
    case MessageKind::Fence: return fence(request);
    case MessageKind::Barrier: return thread.group->signalBarrier(thread.member, payload[2]);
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
  std::array<uint32_t, kLongestPayload * kRegisterDwords> payload;
  uint32_t* end = payload.data();
  for (unsigned i = 0; i < 2; ++i) {
    const unsigned length = i == 0 ? decoded.send.source0Length() : decoded.send.source1Length;
    for (unsigned n = 0; n < length; ++n, end += kRegisterDwords) {
      std::memcpy(end, &thread.registers[op.src[i].offset + n * kRegisterBytes], kRegisterBytes);
    }
  }
  std::array<uint32_t, 31 * kRegisterDwords> discarded;
  Traffic traffic{.registers = static_cast<uint32_t>(end - payload.data()) / kRegisterDwords +
                               decoded.lengths.response};
  const uint32_t* address = &payload[decoded.lengths.header * kRegisterDwords];
  deliver({.thread = thread,
           .send = decoded.send,
           .message = decoded.message,
           .lanes = lanes,
           .header = decoded.lengths.header != 0 ? payload.data() : nullptr,
           .address = address,
           .data = address + decoded.lengths.address * kRegisterDwords,
           .response = op.dst.layout == Layout::Null
                           ? discarded.data()
                           : reinterpret_cast<uint32_t*>(&thread.registers[op.dst.offset]),
           .traffic = traffic},
          payload.data());
  Context& context = *thread.context;
  context.demand.add(traffic);
  thread.serviceTimes[op.origin->inst.swsb.token] = serviceCycles(*context.rates, traffic);
}

}  // namespace

DecodedSend decodeSend(const Device& device, const isa::Send& send) {
  const std::optional<isa::Message> message = isa::decodeMessage(device, send);
  if (!message) fail("send-message", "descriptor {:#x} names no known message", send.descriptor);
  return {send, *message, isa::payloadLengths(device, *message)};
}

isa::Send resolveDescriptors(const Thread& thread, isa::Send send) {
  if (send.descriptorInRegister) send.descriptor = thread.read<uint32_t>(kAddressAt);
  if (send.extendedInRegister) {
    const auto extended = thread.read<uint32_t>(kAddressAt + 4 * send.extendedDescriptor);
    send.source1Length = extended >> 6 & 0x1F;
    send.extendedDescriptor = extended & ~0x7FFU;
  }
  send.descriptorInRegister = false;
  send.extendedInRegister = false;
  return send;
}

DecodedSend resolveSend(const Thread& thread, const Instruction& instruction) {
  if (instruction.send) return *instruction.send;
  const Device& device = *thread.context->device;
  isa::Inst inst = instruction.inst;
  inst.send = resolveDescriptors(thread, inst.send);
  return decodeSend(device, inst.send);
}

void runSend(Thread& thread, const Op& op) {
  const uint32_t lanes = enabledLanes(thread, op);
  if (lanes == 0) return;
  ++thread.context->counters.sends;
  const Instruction& instruction = *op.origin;
  if (instruction.send) return send(thread, op, *instruction.send, lanes);
  send(thread, op, resolveSend(thread, instruction), lanes);
}

}  // namespace zeppole::sim
