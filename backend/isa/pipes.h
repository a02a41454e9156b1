// Where an instruction runs, as the software scoreboard sees it. After IGC's G4_IR.cpp and Mesa's
// brw_lower_scoreboard.cpp. With a single pipe, every in-order instruction is in Pipe::All.
#pragma once

#include <optional>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

// Tracked by a token: sends, dpas, math before Xe2, and whatever touches a double on Xe-HPG.
bool isOutOfOrder(const Device& device, const Inst& inst);

// The pipe whose distances count this instruction; nothing if it is out of order, a sync or a nop.
// Branches count as integer instructions.
std::optional<Pipe> executionPipe(const Device& device, const Inst& inst);

// The pipe that inst.swsb.distance looks back in. Never Implied, which follows the sources' types.
Pipe awaitedPipe(const Device& device, const Inst& inst);

// Whether `inst` has room for this annotation. To combine a distance with a token, try Implied if
// awaitedPipe() then gives the pipe that you need, and All.
bool canCarry(const Device& device, const Inst& inst, Swsb swsb);

}  // namespace zeppole::isa
