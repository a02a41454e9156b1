// Flushes, and the state that both compute pipelines share.
#pragma once

#include "zeppole/commands/layout.h"

namespace zeppole::cmd {

enum class PostSync : uint8_t { None, WriteImmediate, WriteDepthCount, WriteTimestamp };

struct PipeControl {
  static constexpr uint32_t kOpcode = renderOpcode(3, 2, 0), kDwords = 6;
  bool hdcFlush;      // from Gen12LP
  bool untypedFlush;  // from Xe-HPG: the L1 cache of LSC messages; goes with hdcFlush
  bool depthFlush, pixelScoreboardStall, stateInvalidate, constantInvalidate, vertexInvalidate;
  bool dcFlush, pipeControlFlush, notify;
  bool textureInvalidate, instructionInvalidate, renderTargetFlush, depthStall;
  PostSync postSync;  // writes a qword, which must be aligned
  bool mediaStateClear, tlbInvalidate, csStall, globalGtt;
  uint64_t address, immediate;

  constexpr void describe(auto&& field) {
    field(hdcFlush, bit(0, 9));
    field(untypedFlush, bit(0, 11));
    field(depthFlush, bit(1, 0));
    field(pixelScoreboardStall, bit(1, 1));
    field(stateInvalidate, bit(1, 2));
    field(constantInvalidate, bit(1, 3));
    field(vertexInvalidate, bit(1, 4));
    field(dcFlush, bit(1, 5));
    field(pipeControlFlush, bit(1, 7));
    field(notify, bit(1, 8));
    field(textureInvalidate, bit(1, 10));
    field(instructionInvalidate, bit(1, 11));
    field(renderTargetFlush, bit(1, 12));
    field(depthStall, bit(1, 13));
    field(postSync, bits(1, 15, 14));
    field(mediaStateClear, bit(1, 16));
    field(tlbInvalidate, bit(1, 18));
    field(csStall, bit(1, 20));
    field(globalGtt, bit(1, 24));
    field(address, aligned(2, 47, 2));
    field(immediate, bits(4, 63, 0));
  }
};

// From Xe2: a lighter way to order walkers.
struct ResourceBarrier {
  static constexpr uint32_t kOpcode = 5U << 29 | 3 << 26, kDwords = 5;
  static constexpr uint32_t kTopStage = 1, kComputeStage = 4;
  enum class Kind : uint8_t { Immediate, Signal, Wait, Uav };
  uint32_t waitStage, signalStage;  // the first waits for earlier work in the second
  Kind kind;
  bool invalidateL1, flushL1, textureInvalidate, stateInvalidate, constantInvalidate;

  // Whether later walkers wait for earlier ones.
  constexpr bool stalls() const {
    return (signalStage & kComputeStage) && (waitStage & (kTopStage | kComputeStage));
  }

  constexpr void describe(auto&& field) {
    field(waitStage, bits(1, 11, 0));
    field(signalStage, bits(1, 23, 12));
    field(kind, bits(1, 31, 30));
    field(invalidateL1, bit(2, 21));
    field(flushL1, bit(2, 24));
    field(textureInvalidate, bit(2, 25));
    field(stateInvalidate, bit(2, 26));
    field(constantInvalidate, bit(2, 29));
  }
};

enum class Pipeline : uint8_t { Render3d, Media, Gpgpu };

struct PipelineSelect {
  static constexpr uint32_t kOpcode = renderOpcode(1, 1, 4), kDwords = 1;
  Pipeline pipeline;
  bool mediaSamplerClockGate = true;
  bool systolic;               // Xe-HPG: dpas may run
  uint32_t modifyMask = 0x13;  // which of the low eight bits take effect; Gen8 has no mask

  constexpr void describe(auto&& field) {
    field(pipeline, bits(0, 1, 0));
    field(mediaSamplerClockGate, bit(0, 4));
    field(systolic, bit(0, 7));
    field(modifyMask, bits(0, 15, 8));
  }
};

// 3DSTATE_CC_STATE_POINTERS. Gen8 and Gen9 want it cleared before GPGPU is selected.
struct ColorCalcStatePointer {
  static constexpr uint32_t kOpcode = renderOpcode(3, 0, 0x0e), kDwords = 2;
  bool valid;

  constexpr void describe(auto&& field) { field(valid, bit(1, 0)); }
};

template <uint32_t kSubOpcode>
struct StateAddress {
  static constexpr uint32_t kOpcode = renderOpcode(0, 1, kSubOpcode), kDwords = 3;
  uint64_t address;

  constexpr void describe(auto&& field) { field(address, aligned(1, 47, 4)); }
};
using SystemRoutineAddress = StateAddress<2>;  // STATE_SIP
using SystemMemoryFenceAddress = StateAddress<9>;

// Wherever a layout has `mocs`, it is the table index shifted left by one.
struct Heap {
  uint64_t base;  // aligned to 4 KiB
  uint32_t pages, mocs;
  bool modifyBase, modifySize;

  constexpr void describe(auto&& field, unsigned baseDword, unsigned sizeDword = 0) {
    field(modifyBase, bit(baseDword, 0));
    field(mocs, bits(baseDword, 10, 4));
    field(base, aligned(baseDword, 47, 12));
    if (sizeDword == 0) return;
    field(modifySize, bit(sizeDword, 0));
    field(pages, bits(sizeDword, 31, 12));
  }
};

// How stateless and surface accesses use the L1 cache of Xe-HPG and later.
enum class L1Policy : uint8_t { WriteBypass, Uncached, WriteBack, WriteThrough, WriteStreaming };

struct StateBaseAddress {
  static constexpr uint32_t kOpcode = renderOpcode(0, 1, 1), kDwords = 22;
  Heap general, surface, dynamic, indirect, instruction;  // the surface heap has no size
  Heap bindlessSurface;  // up to Gen12LP, `pages` counts states, less one
  uint32_t statelessMocs;
  L1Policy statelessL1;
  uint32_t bindlessStatesLow;  // from Xe-HPG the count has 32 bits, and these are the low twelve
  Heap bindlessSampler;

  static constexpr uint32_t dwordsOn(IsaFamily isa) {
    return isa == IsaFamily::Gen8 ? 16 : isa == IsaFamily::Gen9 ? 19 : kDwords;
  }

  constexpr void describe(auto&& field) {
    general.describe(field, 1, 12);
    field(statelessMocs, bits(3, 22, 16));
    field(statelessL1, bits(3, 25, 23));
    surface.describe(field, 4);
    dynamic.describe(field, 6, 13);
    indirect.describe(field, 8, 14);
    instruction.describe(field, 10, 15);
    bindlessSurface.describe(field, 16);
    field(bindlessStatesLow, bits(18, 11, 0));
    field(bindlessSurface.pages, bits(18, 31, 12));
    bindlessSampler.describe(field, 19);
    field(bindlessSampler.pages, bits(21, 31, 12));
  }
};

// While enabled, binding table pointers count from this pool and not from the surface heap. From
// Xe-HPG there is no `enable`: a pool is in use if it has pages.
struct BindingTablePoolAlloc {
  static constexpr uint32_t kOpcode = renderOpcode(3, 1, 0x19), kDwords = 4;
  uint64_t base;
  uint32_t pages, mocs;
  bool enable;

  constexpr void describe(auto&& field) {
    field(mocs, bits(1, 6, 0));
    field(enable, bit(1, 11));
    field(base, aligned(1, 47, 12));
    field(pages, bits(3, 31, 12));
  }
};

// From Gen12LP.
struct StateComputeMode {
  static constexpr uint32_t kOpcode = renderOpcode(0, 1, 5), kDwords = 2;  // Xe2 adds one
  static constexpr uint32_t kCoherencyBits = 3 << 3, kLargeRegistersBit = 1 << 15;
  uint32_t forceNonCoherent;  // up to DG2: 2 keeps accesses out of the CPU's coherency domain
  bool largeRegisters;
  uint32_t modifyMask;  // which of the low sixteen bits take effect

  static constexpr uint32_t dwordsOn(IsaFamily isa) { return isa >= IsaFamily::Xe2 ? 3 : kDwords; }

  constexpr void describe(auto&& field) {
    field(forceNonCoherent, bits(1, 4, 3));
    field(largeRegisters, bit(1, 15));
    field(modifyMask, bits(1, 31, 16));
  }
};

}  // namespace zeppole::cmd
