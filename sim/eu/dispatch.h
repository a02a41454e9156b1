// What the command streamer asks of the execution units: run one walker to completion.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace zeppole {
struct Device;
}

namespace zeppole::sim {

// GPU addresses [address, address + size) lie at `host`, until the launch ends.
struct Mapping {
  uint64_t address = 0;
  uint64_t size = 0;
  std::byte* host = nullptr;
  bool writable = true;
};

class AddressSpace {
 public:
  virtual ~AddressSpace() = default;
  // The mapping that holds a 48-bit address, if this submission may use one. Called from several
  // threads, and only a few times a launch: the answers are cached.
  virtual std::optional<Mapping> find(uint64_t address) const = 0;
};

// A heap of STATE_BASE_ADDRESS.
struct Heap {
  uint64_t base = 0;
  uint64_t size = uint64_t{1} << 32;
};

// The enabled units, which give each thread its sr0 and its scratch slot.
struct Topology {
  // Bit slice * subslicesPerSlice + subslice, by the device's row. Subslices before Gen12.
  uint32_t dualSubsliceMask = 0x3F;
  uint32_t eusPerDualSubslice = 16;
  uint32_t threadsPerEu = 7;
};

// COMPUTE_WALKER's fields for the local ids that the hardware makes.
struct GeneratedIds {
  uint32_t emitMask = 0;  // Emit Local, or 0 without Generate Local ID.
  uint32_t walkOrder = 0;
  uint32_t tileLayout = 0;
  std::array<uint32_t, 3> groupSize{1, 1, 1};  // Each Local Maximum plus one.
};

struct Launch {
  std::string name;           // For reports; when empty they give the kernel's address.
  uint64_t kernelOffset = 0;  // From instructionHeap.base.
  uint32_t simdWidth = 16;
  std::array<uint32_t, 3> groupStart{0, 0, 0};
  std::array<uint32_t, 3> groupEnd{1, 1, 1};  // The walker's "dimensions": one past the last id.
  uint32_t threadsPerGroup = 1;
  uint32_t rightMask = ~0u;  // Lanes of a group's last thread.

  // GPGPU_WALKER. Whole registers. From r1 a thread gets its share of perThreadData, then
  // crossThreadData; or the reverse with crossThreadFirst (CURBE data).
  std::span<const std::byte> crossThreadData;
  std::span<const std::byte> perThreadData;  // threadsPerGroup equal shares.
  bool crossThreadFirst = false;

  // COMPUTE_WALKER. A thread gets the generated ids from r1, then the inline data, and loads the
  // rest itself. Those loads are reported as any others.
  GeneratedIds generatedIds;
  std::span<const std::byte> inlineData;  // Empty without Emit Inline Parameter.
  uint32_t indirectOffset = 0;            // Indirect Data Start Address, from generalHeap.base.
  uint32_t scratchSurface = 0;            // Dword 1 of CFE_STATE as it is; 0 without scratch.
  bool largeRegisters = false;            // STATE_COMPUTE_MODE's Large GRF Mode.
  bool systolicMode = false;              // Set in both PIPELINE_SELECT and the walker.

  Heap generalHeap, surfaceHeap, dynamicHeap, instructionHeap, bindlessHeap;
  uint64_t bindlessSamplerBase = 0;
  uint64_t bindingTableBase = 0;    // surfaceHeap.base, or the binding table pool if enabled.
  uint32_t bindingTableOffset = 0;  // From bindingTableBase.
  uint32_t samplerOffset = 0;       // From dynamicHeap.base.
  uint64_t scratchOffset = 0;       // MEDIA_VFE_STATE's, from generalHeap.base.
  uint32_t scratchPerThread = 0;    // MEDIA_VFE_STATE's, in bytes; 0 without scratch.
  uint32_t slmSize = 0;             // Bytes.
  bool barrierEnable = false;       // Or a Number Of Barriers above 0.

  // The interface descriptor's part of cr0.
  bool alternateFloatMode = false;
  uint32_t roundingMode = 0;
  bool singleProgramFlow = false;

  bool fusionDisabled = false;  // Fused EU Dispatch, of MEDIA_VFE_STATE or CFE_STATE.

  Topology topology;
  bool exactAccesses = false;  // Report the very bytes touched, not hulls. Slow.
  // A thread that runs more instructions than this is taken to hang.
  uint64_t threadInstructionLimit = uint64_t{1} << 31;
  const std::atomic<bool>* cancel = nullptr;  // Once set, run() returns soon.
};

// Large register mode halves them.
inline uint32_t threadsPerEu(const Launch& launch) {
  return launch.topology.threadsPerEu / (launch.largeRegisters ? 2 : 1);
}

struct Counters {
  uint64_t instructions = 0;
  uint64_t sends = 0;
  uint64_t cycles = 0;  // Modelled.
  uint64_t threads = 0;
  uint64_t scratchBytes = 0;  // Moved by scratch messages.

  Counters& operator+=(const Counters& other) {
    instructions += other.instructions;
    sends += other.sends;
    cycles += other.cycles;
    threads += other.threads;
    scratchBytes += other.scratchBytes;
    return *this;
  }
};

// The cache that an access goes through.
enum class Port : uint8_t { Data, Constant, Sampler, State, Instruction };

// The hull of what a launch read, or wrote, in one mapping through one port. Scratch is left out.
struct Access {
  uint64_t begin = 0;
  uint64_t end = 0;
  Port port = Port::Data;
  bool write = false;
  bool atomic = false;  // A write too.
};

struct Violation {
  std::string rule;  // A stable name from docs/simulator-rules.md, such as "distance-raw".
  std::string kernel;
  uint32_t offset = 0;  // Bytes from the kernel's first instruction.
  std::string instruction;
  std::string detail;

  std::string text() const;
};

struct Outcome {
  Counters counters;
  std::vector<Access> accesses;
  std::optional<Violation> violation;  // The launch stopped here.
  std::vector<Violation> warnings;     // Each is given once for a kernel's code.
  uint64_t codeHash = 0;               // Tells kernels apart in statistics.
};

// The execution units of one GPU. Keeps decoded kernels, and notices when their bytes change.
class ExecutionUnits {
 public:
  // Work-groups are spread over `hostThreads` threads, the caller's included; 0 means one a core.
  explicit ExecutionUnits(const Device& device, unsigned hostThreads = 0);
  ~ExecutionUnits();

  // Calls from several threads take turns.
  Outcome run(const Launch& launch, const AddressSpace& memory);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace zeppole::sim
