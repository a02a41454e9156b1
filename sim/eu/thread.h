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
#include "sim/eu/traps.h"
#include "sim/messages/group.h"
#include "sim/messages/memory.h"
#include "sim/timing/model.h"

namespace zeppole::sim {

struct Block;
struct Instruction;

// The most that any device has.
inline constexpr unsigned kMostRegisterBytes = 64;
inline constexpr unsigned kMostGrfBytes = 256 * kMostRegisterBytes;
inline constexpr unsigned kAccumulators = 8;
inline constexpr unsigned kMostLanes = 32;

// Every register file lies in one array, so an operand is an offset whatever its file. Handlers
// read whole vectors, which may run past an operand by up to kOverread bytes.
inline constexpr unsigned kOverread = 256;
inline constexpr unsigned kSmallFileBytes = 32;
inline constexpr unsigned kAddressAt = kMostGrfBytes;
inline constexpr unsigned kFlagAt = kAddressAt + kSmallFileBytes;
inline constexpr unsigned kFloatAccumulatorAt = kFlagAt + kSmallFileBytes;
inline constexpr unsigned kChannelEnableAt =
    kFloatAccumulatorAt + kAccumulators * kMostRegisterBytes;
inline constexpr unsigned kStateAt = kChannelEnableAt + kSmallFileBytes;
inline constexpr unsigned kControlAt = kStateAt + kSmallFileBytes;
inline constexpr unsigned kTimestampAt = kControlAt + kSmallFileBytes;
inline constexpr unsigned kMessageControlAt = kTimestampAt + kSmallFileBytes;
inline constexpr unsigned kNotificationAt = kMessageControlAt + kSmallFileBytes;
inline constexpr unsigned kOtherFilesAt = kNotificationAt + kSmallFileBytes;
// Copies of the sources that the first half of an instruction is about to overwrite.
inline constexpr unsigned kSparesAt = kOtherFilesAt + kSmallFileBytes;
inline constexpr unsigned kRegisterFileBytes = kSparesAt + 4 * kOverread;

// What every word of a0 holds until it is written: no address, and unlike any descriptor.
inline constexpr uint16_t kUnwrittenAddress = 0xFBAD;

// Fields of cr0.0.
inline constexpr uint32_t kRoundingField = 3 << 4;
inline constexpr uint32_t kDoubleDenormals = 1 << 6;
inline constexpr uint32_t kFloatDenormals = 1 << 7;
inline constexpr uint32_t kHalfDenormals = 1 << 10;
inline constexpr uint32_t kIntegerRounding = 1 << 12;
inline constexpr uint32_t kSignallingMinMax = 1 << 11;

// One host thread's share of a launch.
struct Context {
  const Device* device = nullptr;  // A copy, with the counts of the launch's register mode.
  Traps traps;
  const Launch* launch = nullptr;
  bool fused = false;  // Threads run in pairs.
  Memory memory;
  Counters counters;
  Rates rates{};
  Demand demand;
  const Instruction* current = nullptr;  // The one to blame for a fault.
  std::vector<Violation> warnings;

  unsigned registerBytes() const { return device->registerBytes; }
  unsigned grfBytes() const { return device->registerCount * device->registerBytes; }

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
  // Integer accumulators are wider than their type: first the dword elements, then the words.
  static constexpr unsigned kDwordAccumulators = kAccumulators * kMostRegisterBytes / 4;
  alignas(64) std::array<int64_t, 4 * kDwordAccumulators> accumulator;
  // mme0 to mme7: for each lane, the power of two that its register's value is to be scaled by.
  std::array<std::array<int16_t, kMostLanes>, 8> macroExponents;

  uint32_t live = 0;  // Lanes at the thread's instruction pointer.
  uint32_t dispatched = 0;
  std::vector<Waiting> waiting;
  uint32_t scoreboard = 0;  // A state of the worker's Scoreboard.

  Context* context = nullptr;
  Group* group = nullptr;
  const Thread* partner = nullptr;  // On the fused EU.
  Member member;
  uint32_t physicalId = 0;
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

// Taken through its fused partner's branch.
inline bool isIdle(const Thread& thread) { return thread.live == 0 && thread.context->fused; }

// Fills memory that a kernel must write before it reads. Different seeds give different bytes.
void fillWithGarbage(std::byte* memory, size_t size, uint32_t seed);

// Makes the host's floating-point unit round and flush as a value of cr0.0 says.
void setHostFloatMode(uint32_t control);
inline constexpr uint32_t kHostDefaultMode = kFloatDenormals | kHalfDenormals;

}  // namespace zeppole::sim
