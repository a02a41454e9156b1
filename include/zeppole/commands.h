// Layouts of the commands and state that a compute dispatch uses (Tiger Lake PRM volumes 2a and
// 2d). Each layout is a plain struct whose `describe` says where its members lie; pack() and
// unpack() both follow that one description, and inline to shifts and masks.
//
//   auto dwords = pack(PipeControl{.hdcFlush = true, .dcFlush = true, .csStall = true});
#pragma once

#include <array>
#include <cstdint>

namespace zeppole::cmd {

// Bits high..low, counted from the start of a dword. `high` may reach into the next dword.
struct Bits {
  unsigned dword, high, low;
  bool inPlace = false;  // an aligned address: the value is masked, not shifted

  constexpr uint64_t mask() const { return (~0ULL >> (63 - high)) & (~0ULL << low); }
};

constexpr Bits bit(unsigned dword, unsigned index) { return {dword, index, index}; }
constexpr Bits bits(unsigned dword, unsigned high, unsigned low) { return {dword, high, low}; }
constexpr Bits aligned(unsigned dword, unsigned high, unsigned low) {
  return {dword, high, low, true};
}

// The first dword of a command without its length and flags.
constexpr uint32_t miOpcode(uint32_t opcode) { return opcode << 23; }
constexpr uint32_t renderOpcode(uint32_t pipeline, uint32_t opcode, uint32_t subOpcode) {
  return 3U << 29 | pipeline << 27 | opcode << 24 | subOpcode << 16;
}
constexpr uint32_t opcodeOf(uint32_t header) {
  return header & (header >> 29 == 0 ? 0xff800000 : 0xffff0000);
}

template <class Layout>
[[gnu::flatten]] constexpr std::array<uint32_t, Layout::kDwords> pack(Layout layout) {
  std::array<uint32_t, Layout::kDwords> dwords{};
  if constexpr (requires { Layout::kOpcode; }) {
    dwords[0] = Layout::kOpcode | (Layout::kDwords > 1 ? Layout::kDwords - 2 : 0);
  }
  layout.describe([&](auto value, Bits at) {
    const uint64_t placed = (static_cast<uint64_t>(value) << (at.inPlace ? 0 : at.low)) & at.mask();
    dwords[at.dword] |= static_cast<uint32_t>(placed);
    if (at.high > 31) dwords[at.dword + 1] |= static_cast<uint32_t>(placed >> 32);
  });
  return dwords;
}

template <class Layout>
[[gnu::flatten]] constexpr Layout unpack(const uint32_t* dwords) {
  Layout layout{};
  layout.describe([&]<class Value>(Value& value, Bits at) {
    uint64_t placed = dwords[at.dword];
    if (at.high > 31) placed |= uint64_t{dwords[at.dword + 1]} << 32;
    value = static_cast<Value>((placed & at.mask()) >> (at.inPlace ? 0 : at.low));
  });
  return layout;
}

// Registers of the render engine that a user batch may touch.
constexpr uint32_t kRenderMmioBase = 0x2000;
constexpr uint32_t kTimestampRegister = 0x2358;  // 64 bits; what PIPE_CONTROL writes
constexpr uint32_t kContextTimestampRegister = 0x23a8;
constexpr uint32_t kDispatchDimensionRegister = 0x2500;  // X, Y and Z of an indirect walker
constexpr uint32_t kPreemptionControlRegister = 0x2580;  // CS_CHICKEN1
constexpr uint32_t kGeneralRegister = 0x2600;            // 16 of 64 bits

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

// In the register commands, `relative` adds the engine's base to the offset.
struct LoadRegisterImm {
  static constexpr uint32_t kOpcode = miOpcode(0x22), kDwords = 3;  // more pairs may follow
  uint32_t offset, value;
  bool relative;

  constexpr void describe(auto&& field) {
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
  bool relative, globalGtt;

  constexpr void describe(auto&& field) {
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
  bool sourceRelative, destinationRelative;

  constexpr void describe(auto&& field) {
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
  static constexpr uint32_t kOpcode = miOpcode(0x1c), kDwords = 4;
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

enum class PostSync : uint8_t { None, WriteImmediate, WriteDepthCount, WriteTimestamp };

struct PipeControl {
  static constexpr uint32_t kOpcode = renderOpcode(3, 2, 0), kDwords = 6;
  bool hdcFlush, depthFlush, stateInvalidate, constantInvalidate, dcFlush, pipeControlFlush, notify;
  bool textureInvalidate, instructionInvalidate, renderTargetFlush, depthStall;
  PostSync postSync;  // writes a qword, which must be aligned
  bool mediaStateClear, tlbInvalidate, csStall, globalGtt;
  uint64_t address, immediate;

  constexpr void describe(auto&& field) {
    field(hdcFlush, bit(0, 9));
    field(depthFlush, bit(1, 0));
    field(stateInvalidate, bit(1, 2));
    field(constantInvalidate, bit(1, 3));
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

enum class Pipeline : uint8_t { Render3d, Media, Gpgpu };

struct PipelineSelect {
  static constexpr uint32_t kOpcode = renderOpcode(1, 1, 4), kDwords = 1;
  Pipeline pipeline;
  bool mediaSamplerClockGate = true;
  uint32_t modifyMask = 0x13;  // which of the low eight bits take effect

  constexpr void describe(auto&& field) {
    field(pipeline, bits(0, 1, 0));
    field(mediaSamplerClockGate, bit(0, 4));
    field(modifyMask, bits(0, 15, 8));
  }
};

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

struct StateBaseAddress {
  static constexpr uint32_t kOpcode = renderOpcode(0, 1, 1), kDwords = 22;
  Heap general, surface, dynamic, indirect, instruction;  // the surface heap has no size
  Heap bindlessSurface;                                   // `pages` counts states, less one
  uint32_t statelessMocs;

  constexpr void describe(auto&& field) {
    general.describe(field, 1, 12);
    field(statelessMocs, bits(3, 22, 16));
    surface.describe(field, 4);
    dynamic.describe(field, 6, 13);
    indirect.describe(field, 8, 14);
    instruction.describe(field, 10, 15);
    bindlessSurface.describe(field, 16);
    field(bindlessSurface.pages, bits(18, 31, 12));
  }
};

// While enabled, binding table pointers count from this pool and not from the surface heap.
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

struct StateComputeMode {
  static constexpr uint32_t kOpcode = renderOpcode(0, 1, 5), kDwords = 2;
  uint32_t forceNonCoherent;  // 2 keeps data port accesses out of the CPU's coherency domain
  uint32_t modifyMask;        // which of the low sixteen bits take effect

  constexpr void describe(auto&& field) {
    field(forceNonCoherent, bits(1, 4, 3));
    field(modifyMask, bits(1, 31, 16));
  }
};

struct MediaVfeState {
  static constexpr uint32_t kOpcode = renderOpcode(2, 0, 0), kDwords = 9;
  uint64_t scratchBase;  // from the general heap's base; aligned to 1 KiB
  uint32_t scratchCode;  // each thread has 1 KiB << code
  uint32_t urbEntries, maxThreadsMinusOne;
  uint32_t curbeSize, urbEntrySize;  // in 32-byte units

  constexpr void describe(auto&& field) {
    field(scratchCode, bits(1, 3, 0));
    field(scratchBase, aligned(1, 47, 10));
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
  uint32_t slmCode;  // 0 for none, else 512 << code bytes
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

enum class SurfaceType : uint8_t { Image1d, Image2d, Image3d, Cube, Buffer, Structured, Null = 7 };
enum class Tiling : uint8_t { Linear, X = 2, Y };
enum class Channel : uint8_t { Zero, One, Red = 4, Green, Blue, Alpha };
constexpr uint32_t kRawFormat = 0x1ff;

// Aligned to 64 bytes. A binding table entry is its offset in the surface heap.
struct SurfaceState {
  static constexpr uint32_t kDwords = 16;
  SurfaceType type;
  uint32_t format;
  Tiling tiling;
  bool array;
  uint32_t horizontalAlignCode = 1, verticalAlignCode = 1;  // 2 << code texels
  uint32_t qPitch;                                          // rows between slices, over four
  uint32_t mocs;
  uint32_t widthMinusOne, heightMinusOne, depthMinusOne, pitchMinusOne;
  uint32_t viewExtent, firstArrayElement, mipCount, minLod;
  bool cpuCoherent;
  uint32_t xOffset, yOffset;  // over four
  uint32_t auxiliaryMode, tiledResourceMode;
  std::array<Channel, 4> swizzle = {Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha};
  uint64_t base;

  // A buffer spreads its number of elements, less one, over the three sizes.
  constexpr void setElements(uint64_t count) {
    widthMinusOne = (count - 1) & 0x7f;
    heightMinusOne = (count - 1) >> 7 & 0x3fff;
    depthMinusOne = (count - 1) >> 21 & 0x7ff;
  }
  constexpr uint64_t elements() const {
    return (uint64_t{depthMinusOne} << 21 | heightMinusOne << 7 | (widthMinusOne & 0x7f)) + 1;
  }

  constexpr void describe(auto&& field) {
    field(tiling, bits(0, 13, 12));
    field(horizontalAlignCode, bits(0, 15, 14));
    field(verticalAlignCode, bits(0, 17, 16));
    field(format, bits(0, 27, 18));
    field(array, bit(0, 28));
    field(type, bits(0, 31, 29));
    field(qPitch, bits(1, 14, 0));
    field(mocs, bits(1, 30, 24));
    field(widthMinusOne, bits(2, 13, 0));
    field(heightMinusOne, bits(2, 29, 16));
    field(pitchMinusOne, bits(3, 17, 0));
    field(depthMinusOne, bits(3, 31, 21));
    field(viewExtent, bits(4, 17, 7));
    field(firstArrayElement, bits(4, 28, 18));
    field(mipCount, bits(5, 3, 0));
    field(minLod, bits(5, 7, 4));
    field(cpuCoherent, bit(5, 14));
    field(tiledResourceMode, bits(5, 19, 18));
    field(yOffset, bits(5, 23, 21));
    field(xOffset, bits(5, 31, 25));
    field(auxiliaryMode, bits(6, 2, 0));
    for (unsigned i = 0; i < 4; ++i) field(swizzle[i], bits(7, 27 - 3 * i, 25 - 3 * i));
    field(base, aligned(8, 47, 0));
  }
};

enum class Filter : uint8_t { Nearest, Linear };
enum class Wrap : uint8_t {
  Repeat,
  Mirror,
  Clamp,
  Cube,
  Border,
  MirrorOnce,
  HalfBorder,
  Mirror101
};

struct SamplerState {
  static constexpr uint32_t kDwords = 4;
  Filter minFilter, magFilter;
  uint32_t mipFilter, lodPreClampMode;
  bool disable;
  uint32_t minLod, maxLod;
  uint32_t borderColorOffset;  // in the dynamic heap; aligned to 64 bytes
  std::array<Wrap, 3> wrap;
  bool unnormalized;
  uint32_t addressRounding;  // six bits: R, V and U, each for minifying and magnifying

  constexpr void describe(auto&& field) {
    field(minFilter, bits(0, 16, 14));
    field(magFilter, bits(0, 19, 17));
    field(mipFilter, bits(0, 21, 20));
    field(lodPreClampMode, bits(0, 28, 27));
    field(disable, bit(0, 31));
    field(maxLod, bits(1, 19, 8));
    field(minLod, bits(1, 31, 20));
    field(borderColorOffset, aligned(2, 23, 6));
    for (unsigned i = 0; i < 3; ++i) field(wrap[i], bits(3, 8 - 3 * i, 6 - 3 * i));
    field(unnormalized, bit(3, 10));
    field(addressRounding, bits(3, 18, 13));
  }
};

}  // namespace zeppole::cmd
