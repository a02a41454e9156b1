// The compute pipeline, which runs kernels from Xe-HPG on.
#pragma once

#include "zeppole/commands/pipeline.h"

namespace zeppole::cmd {

struct CfeState {
  static constexpr uint32_t kOpcode = renderOpcode(2, 2, 0), kDwords = 6;
  // The offset of a scratch surface's state in the surface heap, shifted by kScratchShift. Threads
  // get it in the same bits of r0.5.
  uint32_t scratchSurface;
  bool unfused;  // Xe-HPG
  bool singleSlice;
  uint32_t overDispatch;
  uint32_t maxThreads;

  static constexpr uint32_t kScratchShift = 6;

  constexpr void describe(auto&& field) {
    field(scratchSurface, bits(1, 31, 10));
    field(unfused, bit(3, 6));
    field(singleSlice, bit(3, 13));
    field(overDispatch, bits(3, 15, 14));
    field(maxThreads, bits(3, 31, 16));
  }
};

// The orders in which the hardware can make local ids, by code: the fastest dimension first.
constexpr std::array<std::array<uint32_t, 3>, 6> kWalkOrders = {
    {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}};

// What COMPUTE_WALKER says, with its interface descriptor. ComputeWalkerOn lays it out.
struct ComputeWalker {
  static constexpr uint32_t kOpcode = renderOpcode(2, 2, 8);
  bool predicated, partitioned, dimensionsFromRegisters;
  bool systolic;                            // Xe-HPG
  uint32_t indirectLength, indirectOffset;  // bytes in the general heap; aligned to 64
  uint32_t partitionType;
  uint32_t simdCode, messageSimdCode;  // the width is 8 << code
  uint32_t tileLayout, walkOrder;
  bool emitInline, generateLocalIds;
  uint32_t emitLocalIds;  // a bit for each dimension
  uint32_t rightMask;
  std::array<uint32_t, 3> localMax;              // the group's size, each less one
  std::array<uint32_t, 3> groupStart, groupEnd;  // the end is exclusive

  uint32_t kernelOffset;  // in the instruction heap; aligned to 64 bytes
  bool alternateFloatMode, singleProgramFlow, denormsSetByKernel;
  bool preemptionBit;  // disables mid-thread preemption on Xe-HPG, and enables it on Xe2
  uint32_t samplerCountCode, samplerOffset;
  uint32_t bindingTableEntries, bindingTableOffset;
  uint32_t threads;
  uint32_t slmCode;           // see slmSizes()
  uint32_t preferredSlmCode;  // see preferredSlmSizes()
  uint32_t roundingMode;
  uint32_t dispatchSizeCode;  // 8 >> code groups go to a subslice at a time
  uint32_t barrierCode;       // 0 and 1 are those counts

  PostSync postSync;  // a timestamp writes four values: context and global, at start and end
  bool postSyncFlush, postSyncSubsliceFlush;
  uint32_t postSyncMocs;
  uint64_t postSyncAddress, postSyncImmediate;

  std::array<uint32_t, 8> inlineData;
};

template <IsaFamily kIsa>
struct ComputeWalkerOn : ComputeWalker {
  static constexpr bool kXe2 = kIsa >= IsaFamily::Xe2;
  static constexpr uint32_t kDescriptor = kXe2 ? 19 : 18;
  static constexpr uint32_t kPostSync = kDescriptor + 8, kInline = kPostSync + 5;
  static constexpr uint32_t kDwords = kInline + 8;

  constexpr void describe(auto&& field) {
    field(predicated, bit(0, 8));
    field(partitioned, bit(0, 9));
    field(dimensionsFromRegisters, bit(0, 10));
    field(systolic, bit(0, 14));
    field(indirectLength, bits(2, 16, 0));
    field(partitionType, bits(2, 31, 30));
    field(indirectOffset, aligned(3, 31, 6));
    field(messageSimdCode, bits(4, 18, 17));
    field(tileLayout, bits(4, 21, 19));
    field(walkOrder, bits(4, 24, 22));
    field(emitInline, bit(4, 25));
    field(emitLocalIds, bits(4, 28, 26));
    field(generateLocalIds, bit(4, 29));
    field(simdCode, bits(4, 31, 30));
    field(rightMask, bits(5, 31, 0));
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; ++i) {
      field(localMax[i], bits(6, 10 * i + 9, 10 * i));
      field(groupEnd[i], bits(7 + i, 31, 0));
      field(groupStart[i], bits(10 + i, 31, 0));
    }

    field(kernelOffset, aligned(kDescriptor, 31, 6));
    field(alternateFloatMode, bit(kDescriptor + 2, 16));
    field(singleProgramFlow, bit(kDescriptor + 2, 18));
    field(denormsSetByKernel, bit(kDescriptor + 2, 19));
    field(preemptionBit, bit(kDescriptor + 2, 20));
    field(samplerCountCode, bits(kDescriptor + 3, 4, 2));
    field(samplerOffset, aligned(kDescriptor + 3, 31, 5));
    field(bindingTableEntries, bits(kDescriptor + 4, 4, 0));
    field(bindingTableOffset, aligned(kDescriptor + 4, 20, 5));
    field(threads, bits(kDescriptor + 5, 9, 0));
    field(slmCode, bits(kDescriptor + 5, 20, 16));
    field(roundingMode, bits(kDescriptor + 5, 23, 22));
    field(dispatchSizeCode, bits(kDescriptor + 5, 27, 26));
    field(barrierCode, bits(kDescriptor + 5, 30, 28));
    field(preferredSlmCode, bits(kDescriptor + (kXe2 ? 7 : 6), 3, 0));

    field(postSync, bits(kPostSync, 1, 0));
    field(postSyncFlush, bit(kPostSync, 2));
    field(postSyncMocs, bits(kPostSync, 10, 4));
    field(postSyncSubsliceFlush, bit(kPostSync, 12));
    field(postSyncAddress, aligned(kPostSync + 1, 47, 0));
    field(postSyncImmediate, bits(kPostSync + 3, 63, 0));

#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) field(inlineData[i], bits(kInline + i, 31, 0));
  }
};

}  // namespace zeppole::cmd
