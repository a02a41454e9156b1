// What a thread finds in its registers when it starts.
#pragma once

#include <cstdint>

#include "sim/eu/thread.h"

namespace zeppole::sim {

// Where a thread runs.
struct Seat {
  unsigned subslice;  // Its bit in the topology's mask.
  unsigned eu;
  unsigned threadInEu;
  unsigned slot;  // Among the threads that its worker runs at once.
};

// Fails if the launch's threads cannot be given their payloads.
void checkPayload(const Device& device, const Launch& launch);

// Fills every register file: the payload, the state registers, and garbage elsewhere.
void loadRegisters(Thread& thread, const Seat& seat, uint64_t group);

}  // namespace zeppole::sim
