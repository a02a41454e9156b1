// What Zeppole knows about each GPU. Code asks a row for a feature, never for a product name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace zeppole {

// One PCI device id of a GPU.
struct Product {
  uint16_t pciId;
  std::string_view name;
};

// Selects the layouts of instructions, messages and commands. Oldest first, so `>=` means "since".
enum class IsaFamily : uint8_t { Gen8, Gen9, Gen11, Gen12Lp, XeHpg, Xe2 };

struct Features {
  // Arithmetic.
  bool int64;           // 64-bit integer operands
  bool int64Multiply;   // mul with a 64-bit product of two dwords
  bool fp64;            // double operands
  bool fp64OutOfOrder;  // double instructions take a token, as sends do
  bool integerDivide;   // math.iqot, math.irem and math.idiv
  bool floatDivide;     // math.fdiv and math.pow
  bool mathMacros;      // madm, math.invm and math.rsqtm, for correct rounding
  bool halfMath;        // the math unit takes half operands
  bool mixedFloat;      // half and float operands in one arithmetic instruction
  bool dwordMultiply;   // 32 x 32 bit multiply in one instruction
  bool rotate;          // rol and ror
  bool dp4a;
  bool add3;
  bool bfn;  // any boolean function of three sources
  bool macl;
  bool dpas;
  bool bfloat16;

  // Operands and control flow.
  bool align16;              // Align16 access mode
  bool align1Ternary;        // three-source instructions have regions and immediates
  bool byteSource1;          // byte types in src1 and src2
  bool regions64;            // 64-bit operations may move lanes, and address indirectly
  bool floatRegions;         // so may float operations
  bool subDwordRegions;      // byte and word sources may have any stride
  bool accumulatorWriteBit;  // AccWrEn
  bool fusedEus;             // EUs run in pairs that share one instruction stream
  bool softwareScoreboard;   // instructions carry their own dependency waits
  bool separatePipes;        // distances count the integer, float and long pipes apart
  bool inOrderMath;          // math is a pipe of its own, and takes no token

  // Messages.
  bool splitSend;          // two payloads in one send
  bool lsc;                // load/store cache messages replace the HDC ones
  bool hdc;                // the data port messages of Gen8 to Xe-HPG
  bool typedLsc;           // image reads and writes are LSC messages
  bool blocks2d;           // two-dimensional block loads and stores
  bool slmFence;           // local memory has a fence of its own
  bool slmBlocks;          // block messages reach local memory
  bool floatAtomics;       // min, max and compare-exchange on floats
  bool floatAtomicAdd;     // on global memory
  bool int64Atomics;       // on global memory
  bool unifiedBarrier;     // the barrier message counts producers and consumers
  bool gatewayEndsThread;  // the last send goes to the gateway, not to the thread spawner

  // Dispatch and state.
  bool computeWalker;     // COMPUTE_WALKER and CFE_STATE replace the media pipeline
  bool loadsPayload;      // a kernel fetches its own arguments and local ids
  bool scratchSurface;    // r0.5 names a surface state, not an address
  bool bindlessSurfaces;  // a send may name a surface state by its offset
  bool computeEngine;
  bool slmInL3;  // local memory is carved out of L3 by a register write

  // Memory.
  bool sharedLlc;    // CPU and GPU share the last-level cache
  bool localMemory;  // a discrete card
  bool patIndex;     // coherence is chosen per mapping, by an index into the PAT
};

// The configuration of a row's first product. Parts differ, so drivers ask the kernel.
struct Topology {
  uint32_t slices;
  uint32_t subslicesPerSlice;  // dual subslices or Xe cores, where those exist
  uint32_t eusPerSubslice;

  constexpr uint32_t subslices() const { return slices * subslicesPerSlice; }
  constexpr uint32_t eus() const { return subslices() * eusPerSubslice; }
};

struct Device {
  std::string_view name;  // as given to --device and --gpu
  // The principal row that this one derives from, and whose code it runs; itself for those.
  std::string_view principal;
  std::span<const Product> products;  // the first is the one that the simulator presents
  IsaFamily isa;

  // Identity, as Zebin notes and cl_intel_device_attribute_query give it.
  uint32_t ipVersion;  // architecture << 22 | release << 14 | revision
  uint32_t productFamily;
  uint32_t coreFamily;

  Features features;

  uint32_t registerBytes;
  uint32_t registerCount;
  uint32_t largeRegisterCount;  // in the mode that halves the threads per EU; zero without one
  uint32_t flagRegisters;       // of 32 bits
  uint32_t minSimdWidth;        // of a dispatch
  uint32_t tokenCount;          // scoreboard tokens
  uint32_t largeTokenCount;     // in large register mode
  uint32_t inlineDataBytes;     // arguments that travel in the walker command
  uint32_t threadsPerEu;
  uint32_t maxThreadsPerGroup;
  uint32_t slmBytes;  // per work-group
  uint32_t slmBytesPerSubslice;
  uint32_t maxScratchBytesPerThread;

  // Scratch is indexed by physical thread id, which has gaps.
  uint32_t scratchSlotsPerEu;
  uint32_t scratchSubslicesPerSlice;

  Topology topology;
  uint32_t l3Bytes;
  uint32_t maxFrequencyMhz;
  uint32_t timestampHz;
  uint32_t timestampBits;
  uint32_t addressBits;  // of the GPU's virtual addresses

  // Indices into the kernel driver's MOCS table. State fields hold them shifted left by one.
  // Gen8 has no table, and the fields hold the cache controls themselves.
  uint32_t mocsCached;
  uint32_t mocsUncached;
  // Indices into the kernel driver's PAT: for memory that the CPU caches, and for device memory.
  uint32_t patCoherent;
  uint32_t patLocal;

  // Bytes that the hardware may read past the end of a kernel and of a batch.
  uint32_t instructionPrefetchBytes;
  uint32_t commandPrefetchBytes;

  constexpr bool isPrincipal() const { return name == principal; }
  constexpr uint32_t architecture() const { return ipVersion >> 22; }
  constexpr uint32_t release() const { return ipVersion >> 14 & 0xFF; }

  // The marketing name of one of this row's PCI ids; empty for any other id.
  std::string_view productName(uint16_t pciId) const;
};

std::span<const Device> allDevices();
// The first rows of allDevices(): one for each kind of code, oldest first.
std::span<const Device> principalDevices();

// Both give null for a GPU that is not in the table.
const Device* findDevice(std::string_view name);
const Device* findDeviceByPciId(uint16_t pciId);

}  // namespace zeppole
