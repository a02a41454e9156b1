// Assembly text, in the syntax of Intel's iga64:
//
//   loop:
//   (W&~f0.0) add (16|M0) (lt)f0.1 (sat)r10.0<1>:f -r2.0<8;8,1>:f 1.0:f {@1,$2.dst}
//             send.dc1 (16|M0) r12 r4 null 0x0 0x04205E00 {$3}
//   (f0.1)    goto.b (16|M0) done loop
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

// One line, in the syntax of Gen12 with what other generations add, so that parse() takes it for
// any GPU. Jump targets are named L<byte>, taking the instruction to lie at byte `offset`.
std::string print(const Inst& inst, uint32_t offset = 0);

// A listing of a whole kernel, with labels, in that GPU's own syntax. Stops at the zero padding.
std::string disassemble(const Device& device, std::span<const uint8_t> code);

// Takes the syntax of any generation. Gives instructions ready for assemble(): jip and uip are
// indices. Legality is not checked. Throws std::invalid_argument, naming the line, on a syntax
// error.
std::vector<Inst> parse(std::string_view text);

// Parses and assembles. Where AccWrEn is implied, it need not be written. Only instructions marked
// {Compacted} are compacted.
std::vector<uint8_t> assembleText(const Device& device, std::string_view text);

}  // namespace zeppole::isa
