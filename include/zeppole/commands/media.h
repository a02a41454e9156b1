// The media pipeline, which runs kernels up to Gen12LP.
#pragma once

#include "zeppole/commands/layout.h"

namespace zeppole::cmd {

struct MediaVfeState {
  static constexpr uint32_t kOpcode = renderOpcode(2, 0, 0), kDwords = 9;
  uint64_t scratchBase;  // from the general heap's base; aligned to 1 KiB
  uint32_t scratchCode;  // each thread has 1 KiB << code
  bool unfused;  // Gen12LP. On Gen8 this bit bypasses the gateway's open and close protocol.
  uint32_t urbEntries, maxThreadsMinusOne;
  uint32_t curbeSize, urbEntrySize;  // in 32-byte units

  constexpr void describe(auto&& field) {
    field(scratchCode, bits(1, 3, 0));
    field(scratchBase, aligned(1, 47, 10));
    field(unfused, bit(3, 6));
    field(urbEntries, bits(3, 15, 8));
    field(maxThreadsMinusOne, bits(3, 31, 16));
    field(curbeSize, bits(5, 15, 0));
    field(urbEntrySize, bits(5, 31, 16));
  }
};

template <uint32_t kSubOpcode>
struct MediaLoad {
  static constexpr uint32_t kOpcode = renderOpcode(2, 0, kSubOpcode), kDwords = 4;
  uint32_t length;  // in bytes
  uint32_t offset;  // in the dynamic heap; aligned to 64 bytes

  constexpr void describe(auto&& field) {
    field(length, bits(2, 16, 0));
    field(offset, bits(3, 31, 0));
  }
};
using MediaCurbeLoad = MediaLoad<1>;
using MediaInterfaceDescriptorLoad = MediaLoad<2>;

struct MediaStateFlush {
  static constexpr uint32_t kOpcode = renderOpcode(2, 0, 4), kDwords = 2;
  uint32_t descriptorIndex;

  constexpr void describe(auto&& field) { field(descriptorIndex, bits(1, 5, 0)); }
};

struct GpgpuWalker {
  static constexpr uint32_t kOpcode = renderOpcode(2, 1, 5), kDwords = 15;
  bool predicated, dimensionsFromRegisters;
  uint32_t descriptorIndex;
  uint32_t indirectLength, indirectOffset;  // bytes in the indirect heap; aligned to 64
  uint32_t threadWidthMax, threadHeightMax, threadDepthMax;  // threads of a group, each less one
  uint32_t simdCode;                                         // the width is 8 << code
  std::array<uint32_t, 3> groupStart, groupEnd;              // the end is exclusive
  uint32_t rightMask, bottomMask = ~0U;

  constexpr void describe(auto&& field) {
    field(predicated, bit(0, 8));
    field(dimensionsFromRegisters, bit(0, 10));
    field(descriptorIndex, bits(1, 5, 0));
    field(indirectLength, bits(2, 16, 0));
    field(indirectOffset, aligned(3, 31, 6));
    field(threadWidthMax, bits(4, 5, 0));
    field(threadHeightMax, bits(4, 13, 8));
    field(threadDepthMax, bits(4, 21, 16));
    field(simdCode, bits(4, 31, 30));
    field(groupStart[0], bits(5, 31, 0));
    field(groupEnd[0], bits(7, 31, 0));
    field(groupStart[1], bits(8, 31, 0));
    field(groupEnd[1], bits(10, 31, 0));
    field(groupStart[2], bits(11, 31, 0));
    field(groupEnd[2], bits(12, 31, 0));
    field(rightMask, bits(13, 31, 0));
    field(bottomMask, bits(14, 31, 0));
  }
};

struct InterfaceDescriptor {
  static constexpr uint32_t kDwords = 8;
  uint64_t kernelOffset;  // in the instruction heap; aligned to 64 bytes
  bool alternateFloatMode, singleProgramFlow, denormsSetByKernel, preemptionDisable;
  uint32_t samplerCountCode;     // samplers to prefetch, in fours
  uint32_t samplerOffset;        // in the dynamic heap; aligned to 32 bytes
  uint32_t bindingTableEntries;  // to prefetch
  uint32_t bindingTableOffset;   // in the first 64 KiB of the surface heap; aligned to 32 bytes
  uint32_t curbeReadOffset, perThreadRegisters;
  uint32_t threads;
  uint32_t slmCode;  // see slmSizes()
  bool barrier;
  uint32_t roundingMode, crossThreadRegisters;

  constexpr void describe(auto&& field) {
    field(kernelOffset, aligned(0, 47, 6));
    field(alternateFloatMode, bit(2, 16));
    field(singleProgramFlow, bit(2, 18));
    field(denormsSetByKernel, bit(2, 19));
    field(preemptionDisable, bit(2, 20));
    field(samplerCountCode, bits(3, 4, 2));
    field(samplerOffset, aligned(3, 31, 5));
    field(bindingTableEntries, bits(4, 4, 0));
    field(bindingTableOffset, aligned(4, 15, 5));
    field(curbeReadOffset, bits(5, 15, 0));
    field(perThreadRegisters, bits(5, 31, 16));
    field(threads, bits(6, 9, 0));
    field(slmCode, bits(6, 20, 16));
    field(barrier, bit(6, 21));
    field(roundingMode, bits(6, 23, 22));
    field(crossThreadRegisters, bits(7, 7, 0));
  }
};

}  // namespace zeppole::cmd
