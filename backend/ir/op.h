// The operations of the machine IR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "backend/isa/opcode.h"

namespace zeppole::ir {

enum class Op : uint8_t {
  Mov,  // converts between the types of its source and its result
  Add,
  Mul,
  Mad,  // a + b * c
  MulHigh,
  Add3,
  Min,
  Max,
  Not,
  And,
  Or,
  Xor,
  Logic3,  // any function of three, by its truth table
  Shl,
  Shr,
  Asr,
  Rotate,   // left
  Insert,   // mask, field, base: the low bits of `field` replace the masked run of `base`
  Compare,  // all ones or zero: the form of every truth value
  Select,   // condition, if true, if false
  LeadingZeros,
  LowestBit,  // its index, or all ones
  BitCount,
  BitReverse,
  Floor,
  Ceiling,
  Truncate,
  RoundEven,
  Math,
  MadWidth,   // a + b * the SIMD width, which is chosen late
  Broadcast,  // a move that stays: its result has a copy in each lane
  Wide,       // `inner` on 64 bits, each of which is two sources or results: low, then high

  Input,    // byte offset: a dword of the cross-thread payload
  Header,   // dword index in r0
  LocalId,  // dimension
  LaneId,
  ScratchBase,  // of this thread's private memory
  AddressLow,   // symbol, addend
  AddressHigh,

  Shuffle,  // value, lane
  Ballot,   // condition

  Load,        // address
  Store,       // address, data
  Atomic,      // address, operands
  Sample,      // float coordinates
  Fetch,       // integer coordinates
  ImageWrite,  // coordinates, four channels
  BlockRead,   // of an image, for the whole thread: x in bytes, y
  BlockWrite,  // x, y, rows
  LeftFactor,  // its rows, for the products that follow in the block
  RightFactor,
  MatrixMad,  // the rows of the addend, whose registers the result takes
  Fence,
  SamplerFlush,
  Barrier,

  Test,      // moves a truth value into a flag register
  TestLive,  // sets the flag bits of the active lanes, and clears the others
  Copy,      // between locations, after allocation
  Swap,

  Jump,
  Branch,  // condition: true lanes take the first edge
  End,
};

enum OpFlag : uint8_t {
  kCommutes = 1 << 0,
  kCrossLane = 1 << 1,  // depends on which lanes are active, so it stays in its block
  kMessage = 1 << 2,
  kEffect = 1 << 3,  // needed even if its result is not
  kTerminator = 1 << 4,
  kStaged = 1 << 5,  // its payload is always built apart, from operands of any kind
  kWide = 1 << 6,    // it may have several results
};

struct OpInfo {
  std::string_view name;
  isa::Opcode opcode;  // Illegal unless one machine instruction with the same sources does it
  unsigned flags;

  constexpr bool has(unsigned mask) const { return (flags & mask) != 0; }
  // One value that is a function of its operands alone.
  constexpr bool isPure() const { return !has(kCrossLane | kMessage | kEffect | kWide); }
};

inline constexpr OpInfo kOps[] = {
    {"mov", isa::Opcode::Mov, 0},
    {"add", isa::Opcode::Add, kCommutes},
    {"mul", isa::Opcode::Mul, kCommutes},
    {"mad", isa::Opcode::Mad, 0},
    {"mulhigh", isa::Opcode::Illegal, kCommutes},
    {"add3", isa::Opcode::Add3, 0},
    {"min", isa::Opcode::Sel, kCommutes},
    {"max", isa::Opcode::Sel, kCommutes},
    {"not", isa::Opcode::Not, 0},
    {"and", isa::Opcode::And, kCommutes},
    {"or", isa::Opcode::Or, kCommutes},
    {"xor", isa::Opcode::Xor, kCommutes},
    {"logic3", isa::Opcode::Bfn, 0},
    {"shl", isa::Opcode::Shl, 0},
    {"shr", isa::Opcode::Shr, 0},
    {"asr", isa::Opcode::Asr, 0},
    {"rotate", isa::Opcode::Rol, 0},
    {"insert", isa::Opcode::Bfi2, 0},
    {"compare", isa::Opcode::Cmp, 0},
    {"select", isa::Opcode::Illegal, 0},
    {"leadingzeros", isa::Opcode::Lzd, 0},
    {"lowestbit", isa::Opcode::Fbl, 0},
    {"bitcount", isa::Opcode::Cbit, 0},
    {"bitreverse", isa::Opcode::Bfrev, 0},
    {"floor", isa::Opcode::Rndd, 0},
    {"ceiling", isa::Opcode::Rndu, 0},
    {"truncate", isa::Opcode::Rndz, 0},
    {"roundeven", isa::Opcode::Rnde, 0},
    {"math", isa::Opcode::Math, 0},
    {"madwidth", isa::Opcode::Illegal, 0},
    {"broadcast", isa::Opcode::Mov, kCrossLane},
    {"wide", isa::Opcode::Illegal, kWide},
    {"input", isa::Opcode::Illegal, 0},
    {"header", isa::Opcode::Illegal, 0},
    {"localid", isa::Opcode::Illegal, 0},
    {"laneid", isa::Opcode::Illegal, 0},
    {"scratchbase", isa::Opcode::Illegal, 0},
    {"addresslow", isa::Opcode::Illegal, 0},
    {"addresshigh", isa::Opcode::Illegal, 0},
    {"shuffle", isa::Opcode::Illegal, kCrossLane},
    {"ballot", isa::Opcode::Illegal, kCrossLane},
    {"load", isa::Opcode::Illegal, kMessage},
    {"store", isa::Opcode::Illegal, kMessage | kEffect},
    {"atomic", isa::Opcode::Illegal, kMessage | kEffect},
    {"sample", isa::Opcode::Illegal, kMessage},
    {"fetch", isa::Opcode::Illegal, kMessage},
    {"imagewrite", isa::Opcode::Illegal, kMessage | kStaged | kEffect},
    {"blockread", isa::Opcode::Illegal, kMessage | kStaged},
    {"blockwrite", isa::Opcode::Illegal, kMessage | kStaged | kEffect},
    {"leftfactor", isa::Opcode::Illegal, kMessage | kStaged | kEffect},
    {"rightfactor", isa::Opcode::Illegal, kMessage | kStaged | kEffect},
    {"matrixmad", isa::Opcode::Illegal, kMessage | kEffect},
    {"fence", isa::Opcode::Illegal, kMessage | kEffect},
    {"samplerflush", isa::Opcode::Illegal, kMessage | kEffect},
    {"barrier", isa::Opcode::Illegal, kMessage | kEffect},
    {"test", isa::Opcode::Illegal, kEffect},
    {"testlive", isa::Opcode::Illegal, kEffect},
    {"copy", isa::Opcode::Illegal, kEffect},
    {"swap", isa::Opcode::Illegal, kEffect},
    {"jump", isa::Opcode::Illegal, kEffect | kTerminator},
    {"branch", isa::Opcode::Illegal, kEffect | kTerminator},
    {"end", isa::Opcode::Illegal, kEffect | kTerminator},
};
static_assert(std::size(kOps) == static_cast<size_t>(Op::End) + 1);

constexpr const OpInfo& info(Op op) { return kOps[static_cast<size_t>(op)]; }

}  // namespace zeppole::ir
