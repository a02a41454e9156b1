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

// Selects the instruction encoding tables.
enum class IsaFamily : uint8_t { Gen12Lp };

struct Features {
  bool int64;               // 64-bit integer operands
  bool fp64;                // double operands
  bool integerDivide;       // math.iqot, math.irem and math.idiv
  bool floatDivide;         // math.fdiv and math.pow
  bool dwordMultiply;       // 32 x 32 bit multiply in one instruction
  bool fusedEus;            // EUs run in pairs that share one instruction stream
  bool softwareScoreboard;  // instructions carry their own dependency waits
  bool lsc;                 // load/store cache messages replace the HDC ones
  bool sharedLlc;           // CPU and GPU share the last-level cache
  bool localMemory;         // a discrete card
};

// The largest configuration. A real part may have less, so drivers ask the kernel.
struct Topology {
  uint32_t slices;
  uint32_t subslicesPerSlice;  // dual subslices, where those exist
  uint32_t eusPerSubslice;

  constexpr uint32_t subslices() const { return slices * subslicesPerSlice; }
  constexpr uint32_t eus() const { return subslices() * eusPerSubslice; }
};

struct Device {
  std::string_view name;              // as given to --device and --gpu
  std::span<const Product> products;  // the first is the one that the simulator presents
  IsaFamily isa;

  // Identity, as Zebin notes and cl_intel_device_attribute_query give it.
  uint32_t ipVersion;  // architecture << 22 | release << 14 | revision
  uint32_t productFamily;
  uint32_t coreFamily;

  Features features;

  uint32_t registerBytes;
  uint32_t registerCount;
  uint32_t tokenCount;  // scoreboard tokens
  uint32_t threadsPerEu;
  uint32_t scratchSlotsPerEu;  // scratch is indexed by physical thread id, which has gaps
  uint32_t maxThreadsPerGroup;
  uint32_t slmBytes;  // per work-group
  uint32_t maxScratchBytesPerThread;

  Topology topology;
  uint32_t l3Bytes;
  uint32_t maxFrequencyMhz;
  uint32_t timestampHz;
  uint32_t timestampBits;

  // Indices into the kernel driver's MOCS table. State fields hold them shifted left by one.
  uint32_t mocsCached;
  uint32_t mocsUncached;

  // Bytes that the hardware may read past the end of a kernel and of a batch.
  uint32_t instructionPrefetchBytes;
  uint32_t commandPrefetchBytes;

  // The marketing name of one of this row's PCI ids; empty for any other id.
  std::string_view productName(uint16_t pciId) const;
};

std::span<const Device> allDevices();

// Both give null for a GPU that is not in the table.
const Device* findDevice(std::string_view name);
const Device* findDeviceByPciId(uint16_t pciId);

}  // namespace zeppole
