// The passes, in the order in which pipeline.cpp runs them.
#pragma once

#include "backend/ir/kernel.h"
#include "backend/pass/code.h"
#include "backend/pass/layout.h"
#include "backend/pass/liveness.h"
#include "zeppole/device.h"

namespace zeppole::pass {

// Folds constants, removes trivial phis, and computes each expression once.
void simplify(ir::Kernel& kernel);

// Afterwards every instruction and phi contributes to an effect.
void removeDeadCode(ir::Kernel& kernel);

// Decides which values live in scalar registers, and which branches part lanes. With `minimal`,
// only those values stay scalar that cannot be anything else.
void findUniformValues(ir::Kernel& kernel, const Device& device, bool minimal);

// Afterwards a 32-bit address is a base, which neighbouring accesses share, and a constant offset.
void splitAddresses(ir::Kernel& kernel);

// Joins loads, and stores, of consecutive bytes.
void mergeAccesses(ir::Kernel& kernel);

// Afterwards the hardware has each product and rotation that is left.
void lowerArithmetic(ir::Kernel& kernel, const Device& device);

// Moves extensions and signs into the operands that use them, and fuses multiply-adds.
void combine(ir::Kernel& kernel, const Device& device);

// Forms add3 and bfn.
void fuseTernaries(ir::Kernel& kernel);

// Afterwards each operand is of a kind that its instruction can read.
void legaliseOperands(ir::Kernel& kernel, const Device& device);

// Takes uniform instructions out of the loops in which they do not change.
void hoistUniformCode(ir::Kernel& kernel);

// Reorders each block that needs more than `enough` per-lane registers so that it needs fewer.
void scheduleForPressure(ir::Kernel& kernel, const Liveness& liveness, unsigned enough);

// Copies long-lived results of uniform loads out of the whole registers in which they arrive.
void packScalarLoads(ir::Kernel& kernel);

// The layout of the widest dispatch whose registers hold the per-lane values of each loop.
Layout chooseWidth(const ir::Kernel& kernel, const Device& device,
                   std::span<const unsigned> loopDemands);

// Takes per-lane instructions out of loops that have registers to spare. Says whether any moved.
bool hoistLaneCode(ir::Kernel& kernel, const Liveness& liveness, const Layout& layout);

// Starts slow instructions early, as far as the registers allow without spilling.
void scheduleForLatency(ir::Kernel& kernel, const Liveness& liveness, const Layout& layout);

// Afterwards the operations on 64 bits work on wide registers. None is live between blocks.
void assignWideRegisters(ir::Kernel& kernel, const Device& device, const Layout& layout);

// Gives each comparison, select and branch a flag register. No flag is live between blocks.
void assignFlags(ir::Kernel& kernel, const Layout& layout);

// Builds `and` and `or` of comparisons up in their flag. `uses` is from before flags were assigned.
void chainCompares(ir::Kernel& kernel, const std::vector<uint32_t>& uses);

// How many registers, from r0 on, the payload and the uniform values need.
unsigned countScalarRegisters(const ir::Kernel& kernel, const Layout& layout);

// Replaces uniform values by scalar registers, and sets layout.scalarRegisters.
void allocateScalars(ir::Kernel& kernel, Layout& layout);

// Replaces per-lane values by registers and scratch, and sets layout.spillSlots.
void allocateLanes(ir::Kernel& kernel, const Device& device, Layout& layout);

// Machine instructions, with goto and join for the branches.
Code emit(const ir::Kernel& kernel, const Device& device, const Layout& layout);

// What a thread runs first if it must fetch its own local ids.
Code emitLocalIdEntry(const ir::Kernel& kernel, const Device& device, const Layout& layout);

// Adds the distances and tokens that make each instruction wait for what it depends on.
// With `serialise`, every instruction waits for all before it.
void addScoreboard(Code& code, const Device& device, bool serialise);

}  // namespace zeppole::pass
