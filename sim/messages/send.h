// The send instruction, and what it hands to a shared function.
#pragma once

#include <cstdint>

#include "backend/isa/inst.h"
#include "backend/isa/message.h"
#include "sim/eu/op.h"

namespace zeppole::sim {

struct DecodedSend {
  isa::Send send;  // With the descriptors filled in.
  isa::Message message;
  isa::PayloadLengths lengths;
};

// Fails on a message that the device does not have.
DecodedSend decodeSend(const Device& device, const isa::Send& send, unsigned execSize);
isa::Send resolveDescriptors(const Thread& thread, const isa::Send& send);
// Valid until this host thread's next call.
const DecodedSend& resolveSend(const Thread& thread, const Instruction& instruction);

void runSend(Thread& thread, const Op& op);

// One message. The payload is a copy, so the response may be written at any time. A shared function
// reaches memory through thread.context->memory, and reports a broken rule with fail().
struct Request {
  Thread& thread;
  const isa::Send& send;
  const isa::Message& message;
  uint32_t lanes;          // Never empty. Bit 0 is the send's first lane, whatever its offset.
  const uint32_t* header;  // Null without one.
  const uint32_t* address;
  const uint32_t* data;
  uint32_t* response;  // The destination's registers; disabled lanes keep their contents.
  Traffic& traffic;    // For the timing model.
};

// The shared functions. All but the first run with the host's default floating-point mode.
void readOrWrite(const Request& request);
void accessBlock2d(const Request& request);
void performAtomic(const Request& request);

// Performs an atomic operation on 2, 4 or 8 aligned bytes, and gives the value to return.
uint64_t applyAtomic(isa::AtomicOp op, std::byte* at, unsigned bytes, uint64_t first,
                     uint64_t second);

}  // namespace zeppole::sim
