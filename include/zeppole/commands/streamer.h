// The commands that a command streamer carries out by itself.
#pragma once

#include "zeppole/commands/layout.h"

namespace zeppole::cmd {

// Registers that a user batch may touch. Those of an engine are given for the render engine.
constexpr uint32_t kRenderMmioBase = 0x2000;
constexpr uint32_t kComputeMmioBase = 0x1a000;
constexpr uint32_t kTimestampRegister = 0x2358;  // 64 bits; what PIPE_CONTROL writes
constexpr uint32_t kContextTimestampRegister = 0x23a8;
constexpr uint32_t kDispatchDimensionRegister = 0x2500;  // X, Y and Z of an indirect walker
constexpr uint32_t kPreemptionControlRegister = 0x2580;  // CS_CHICKEN1
constexpr uint32_t kGeneralRegister = 0x2600;            // 16 of 64 bits
constexpr uint32_t kL3ControlRegister = 0x7034;          // Gen8 to Gen11; bit 0 makes room for SLM
constexpr uint32_t kBarrierModeRegister = 0x731c;        // SLICE_COMMON_ECO_CHICKEN1 of Gemini Lake

struct Noop {
  static constexpr uint32_t kOpcode = miOpcode(0x00), kDwords = 1;
  constexpr void describe(auto&& /*field*/) {}
};

// Offers a preemption point, or turns the command pre-parser off and on.
struct ArbCheck {
  static constexpr uint32_t kOpcode = miOpcode(0x05), kDwords = 1;
  bool preParserDisable, preParserModify;

  constexpr void describe(auto&& field) {
    field(preParserDisable, bit(0, 0));
    field(preParserModify, bit(0, 8));
  }
};

struct BatchBufferEnd {
  static constexpr uint32_t kOpcode = miOpcode(0x0a), kDwords = 1;
  constexpr void describe(auto&& /*field*/) {}
};

struct BatchBufferStart {
  static constexpr uint32_t kOpcode = miOpcode(0x31), kDwords = 3;
  uint64_t address;
  bool secondLevel, predicated;
  bool perProcess = true;

  constexpr void describe(auto&& field) {
    field(perProcess, bit(0, 8));
    field(predicated, bit(0, 15));
    field(secondLevel, bit(0, 22));
    field(address, aligned(1, 47, 2));
  }
};

// In the register commands, `relative` adds the engine's base to the offset, and `remap` turns an
// offset of the render engine into that of the engine which runs the command.
struct LoadRegisterImm {
  static constexpr uint32_t kOpcode = miOpcode(0x22), kDwords = 3;  // more pairs may follow
  uint32_t offset, value;
  bool relative, remap;

  constexpr void describe(auto&& field) {
    field(remap, bit(0, 17));
    field(relative, bit(0, 19));
    field(offset, aligned(1, 22, 2));
    field(value, bits(2, 31, 0));
  }
};

template <uint32_t kMiOpcode>
struct RegisterAndMemory {
  static constexpr uint32_t kOpcode = miOpcode(kMiOpcode), kDwords = 4;
  uint32_t offset;
  uint64_t address;
  bool relative, globalGtt, remap;

  constexpr void describe(auto&& field) {
    field(remap, bit(0, 17));
    field(relative, bit(0, 19));
    field(globalGtt, bit(0, 22));
    field(offset, aligned(1, 22, 2));
    field(address, aligned(2, 47, 2));
  }
};
using StoreRegisterMem = RegisterAndMemory<0x24>;
using LoadRegisterMem = RegisterAndMemory<0x29>;

struct LoadRegisterReg {
  static constexpr uint32_t kOpcode = miOpcode(0x2a), kDwords = 3;
  uint32_t source, destination;
  bool sourceRelative, destinationRelative, sourceRemap, destinationRemap;

  constexpr void describe(auto&& field) {
    field(sourceRemap, bit(0, 16));
    field(destinationRemap, bit(0, 17));
    field(sourceRelative, bit(0, 18));
    field(destinationRelative, bit(0, 19));
    field(source, aligned(1, 22, 2));
    field(destination, aligned(2, 22, 2));
  }
};

struct StoreDataImm {
  static constexpr uint32_t kOpcode = miOpcode(0x20), kDwords = 4;  // a qword takes one more
  uint64_t address;
  uint32_t value;
  bool qword, globalGtt;

  constexpr void describe(auto&& field) {
    field(qword, bit(0, 21));
    field(globalGtt, bit(0, 22));
    field(address, aligned(1, 47, 2));
    field(value, bits(3, 31, 0));
  }
};

// What the copy and video engines have in place of PIPE_CONTROL.
struct FlushDword {
  static constexpr uint32_t kOpcode = miOpcode(0x26), kDwords = 4;  // a qword takes one more
  uint64_t address;
  uint32_t value;
  bool writes, stamps, notify, globalGtt;  // a timestamp sets both of the first two

  constexpr void describe(auto&& field) {
    field(notify, bit(0, 8));
    field(writes, bit(0, 14));
    field(stamps, bit(0, 15));
    field(globalGtt, bit(1, 2));
    field(address, aligned(1, 47, 3));
    field(value, bits(3, 31, 0));
  }
};

struct CopyMemMem {
  static constexpr uint32_t kOpcode = miOpcode(0x2e), kDwords = 5;
  uint64_t destination, source;
  uint32_t globalGtt;  // one bit for each address

  constexpr void describe(auto&& field) {
    field(globalGtt, bits(0, 22, 21));
    field(destination, aligned(1, 47, 2));
    field(source, aligned(3, 47, 2));
  }
};

struct Atomic {
  static constexpr uint32_t kOpcode = miOpcode(0x2f), kDwords = 3;  // inline operands may follow
  uint64_t address;
  uint32_t operation;
  bool returnData, csStall, inlineData, qword, globalGtt;

  constexpr void describe(auto&& field) {
    field(operation, bits(0, 15, 8));
    field(returnData, bit(0, 16));
    field(csStall, bit(0, 17));
    field(inlineData, bit(0, 18));
    field(qword, bit(0, 19));
    field(globalGtt, bit(0, 22));
    field(address, aligned(1, 47, 2));
  }
};

// How the dword in memory must compare with the command's value.
enum class Compare : uint8_t { Greater, GreaterOrEqual, Less, LessOrEqual, Equal, NotEqual };

struct SemaphoreWait {
  static constexpr uint32_t kOpcode = miOpcode(0x1c), kDwords = 4;  // Xe2 adds one
  uint64_t address;
  uint32_t value;
  Compare compare;
  bool polling = true;
  bool pollRegister, globalGtt;

  constexpr void describe(auto&& field) {
    field(compare, bits(0, 14, 12));
    field(polling, bit(0, 15));
    field(pollRegister, bit(0, 16));
    field(globalGtt, bit(0, 22));
    field(value, bits(1, 31, 0));
    field(address, aligned(2, 47, 2));
  }
};

// Xe2: orders writes to system memory, by way of SystemMemoryFenceAddress.
struct MemoryFence {
  static constexpr uint32_t kOpcode = miOpcode(0x09), kDwords = 1;
  uint32_t type;  // 0 releases, 1 acquires

  constexpr void describe(auto&& field) { field(type, bits(0, 1, 0)); }
};

}  // namespace zeppole::cmd
