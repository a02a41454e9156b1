// The state of one hardware thread, and what it shares with its work-group and its launch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "sim/eu/dispatch.h"
#include "sim/messages/group.h"
#include "sim/messages/memory.h"
#include "sim/timing/model.h"

namespace zeppole::sim {

struct Block;
struct Instruction;

inline constexpr unsigned kRegisterBytes = 32;
inline constexpr unsigned kGrfBytes = 128 * kRegisterBytes;

// Every register file lies in one array, so an operand is an offset whatever its file. Handlers
// read whole vectors, which may run past an operand by up to kOverread bytes.
inline constexpr unsigned kOverread = 256;
inline constexpr unsigned kAddressAt = kGrfBytes;
inline constexpr unsigned kFloatAccumulatorAt = kAddressAt + kRegisterBytes;
inline constexpr unsigned kFlagAt = kFloatAccumulatorAt + 10 * kRegisterBytes;
inline constexpr unsigned kChannelEnableAt = kFlagAt + kRegisterBytes;
inline constexpr unsigned kStateAt = kChannelEnableAt + kRegisterBytes;
inline constexpr unsigned kControlAt = kStateAt + kRegisterBytes;
inline constexpr unsigned kTimestampAt = kControlAt + kRegisterBytes;
inline constexpr unsigned kOtherFilesAt = kTimestampAt + kRegisterBytes;
inline constexpr unsigned kRegisterFileBytes = kOtherFilesAt + kRegisterBytes + kOverread;

// What every word of a0 holds until it is written: no address, and unlike any descriptor.
inline constexpr uint16_t kUnwrittenAddress = 0xFBAD;

// Fields of cr0.0.
inline constexpr uint32_t kRoundingField = 3 << 4;
inline constexpr uint32_t kFloatDenormals = 1 << 7;
inline constexpr uint32_t kHalfDenormals = 1 << 10;
inline constexpr uint32_t kIntegerRounding = 1 << 12;
inline constexpr uint32_t kSignallingMinMax = 1 << 11;

// One host thread's share of a launch.
struct Context {
  const Device* device = nullptr;
  const Launch* launch = nullptr;
  bool fused = false;  // Threads run in pairs.
  Memory memory;
  Counters counters;
  const Rates* rates = nullptr;
  Demand demand;
  const Instruction* current = nullptr;  // The one to blame for a fault.
  std::vector<Violation> warnings;

  Violation describe(std::string_view rule, std::string detail) const;
  // Reports what silicon forgives, or what Intel's own code does, once for the current kernel.
  void warn(std::string_view rule, std::string_view detail);
};

// Lanes whose instruction pointer is at the start of a block that the thread has yet to reach.
struct Waiting {
  const Block* block;
  uint32_t lanes;
};

struct Thread {
  alignas(64) std::array<std::byte, kRegisterFileBytes> registers;
  // Integer accumulators are wider than their type: 16 dword elements, then 32 word elements.
  alignas(64) std::array<int64_t, 64> accumulator;

  uint32_t live = 0;  // Lanes at the thread's instruction pointer.
  uint32_t dispatched = 0;
  std::vector<Waiting> waiting;
  uint32_t scoreboard = 0;  // A state of the worker's Scoreboard.

  Context* context = nullptr;
  Group* group = nullptr;
  Member member;
  uint64_t scratchOffset = 0;  // From the general heap.
  bool scratchUsed = false;
  ServiceTimes serviceTimes;

  template <class T>
  T read(unsigned offset) const {
    T value;
    std::memcpy(&value, &registers[offset], sizeof value);
    return value;
  }
  template <class T>
  void write(unsigned offset, const T& value) {
    std::memcpy(&registers[offset], &value, sizeof value);
  }
  uint32_t control() const { return read<uint32_t>(kControlAt); }
};

// Fills memory that a kernel must write before it reads. Different seeds give different bytes.
void fillWithGarbage(std::byte* memory, size_t size, uint32_t seed);

// Makes the host's floating-point unit round and flush as a value of cr0.0 says.
void setHostFloatMode(uint32_t control);
inline constexpr uint32_t kHostDefaultMode = kFloatDenormals | kHalfDenormals;

}  // namespace zeppole::sim
