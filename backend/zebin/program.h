// A plain model of a Zebin: the ELF file, with YAML in its .ze_info section, that carries compiled
// kernels from a compiler to a runtime. Intel's compiler and runtime share the format, which
// IGC/ZEBinWriter/zebin/spec/ in intel-graphics-compiler describes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace zeppole::zebin {

using Bytes = std::vector<uint8_t>;
using Size3 = std::array<uint32_t, 3>;

// Marks an index that does not apply.
inline constexpr int32_t kNone = -1;

// What the runtime puts at a place in the cross-thread payload. Ranges are up to three 32-bit
// values, and addresses have 64 bits.
enum class ArgType : uint8_t {
  ByValue,        // `size` bytes of argument `argIndex`, from `sourceOffset` on
  ByPointer,      // a buffer, local memory, an image or a sampler: see `addressMode`
  BufferAddress,  // the address of a buffer that the kernel also reaches by surface
  BufferOffset,   // 32 bits: the distance from the base of its surface to the buffer
  BufferSize,
  GlobalIdOffset,
  GlobalSize,
  LocalSize,
  EnqueuedLocalSize,
  GroupCount,
  WorkDimensions,
  PrivateBase,  // the address of the MemoryBuffer of kind Global
  PrintfBuffer,
  ConstantBase,  // the address of Program::constants; its surface is `bindingIndex`, if any
  GlobalBase,    // the same for Program::globals
  ImplicitArgBuffer,
  IndirectDataPointer,
  ScratchPointer,
  InlineSampler,  // the bindless offset of the inline sampler `samplerIndex`
  ImageWidth,
  ImageHeight,
  ImageDepth,
  ImageArraySize,
  ImageChannelDataType,
  ImageChannelOrder,
  ImageNumSamples,
  ImageNumMipLevels,
  SamplerAddress,
  SamplerNormalized,
  SamplerSnapWorkaround,
};

enum class AddressMode : uint8_t {
  None,
  Stateless,  // the payload holds the address
  Stateful,   // by Kernel::bindingTable or `samplerIndex`; `size` is 0
  Bindless,   // the payload holds the offset of a surface or sampler state
  Slm,        // the payload holds the offset in shared local memory, aligned to `slmAlignment`
};
enum class AddressSpace : uint8_t { None, Global, Local, Constant, Image, Sampler };
enum class Access : uint8_t { None, ReadOnly, WriteOnly, ReadWrite };
enum class ImageType : uint8_t {
  None,
  Buffer,
  Image1d,
  Image1dArray,
  Image2d,
  Image2dArray,
  Image2dDepth,
  Image2dArrayDepth,
  Image3d,
};

// One kernel argument may have several entries, or none if the kernel does not use it.
struct PayloadArgument {
  ArgType type = ArgType::ByValue;
  uint32_t offset = 0;  // in the cross-thread payload
  uint32_t size = 0;
  int32_t argIndex = kNone;
  int32_t sourceOffset = kNone;  // set only for the pieces of a struct
  AddressMode addressMode = AddressMode::None;
  AddressSpace addressSpace = AddressSpace::None;
  Access access = Access::None;
  uint32_t slmAlignment = 0;
  ImageType imageType = ImageType::None;
  int32_t samplerIndex = kNone;
  int32_t bindingIndex = kNone;
  bool operator==(const PayloadArgument&) const = default;
};

enum class PerThreadType : uint8_t {
  LocalId,         // x, y, z as far as `size` reaches: 16 bits a lane, each padded to a register
  PackedLocalIds,  // three 16-bit values, for kernels of one lane
};

struct PerThreadArgument {
  PerThreadType type = PerThreadType::LocalId;
  uint32_t offset = 0;
  uint32_t size = 0;
  bool operator==(const PerThreadArgument&) const = default;
};

struct Binding {
  uint32_t index = 0;  // in the binding table
  uint32_t argIndex = 0;
  bool operator==(const Binding&) const = default;
};

enum class MemoryKind : uint8_t { Scratch, Global, Slm };
enum class MemoryUsage : uint8_t { Single, Private, Spill };

// Memory that each hardware thread needs for itself.
struct MemoryBuffer {
  MemoryKind kind = MemoryKind::Scratch;
  MemoryUsage usage = MemoryUsage::Single;
  uint32_t size = 0;
  bool perLane = false;  // `size` counts for each lane, not for the thread
  uint32_t slot = 0;
  bool operator==(const MemoryBuffer&) const = default;
};

enum class SamplerAddressing : uint8_t { None, ClampToEdge, ClampToBorder, Repeat, Mirror };
enum class SamplerFilter : uint8_t { Nearest, Linear };

struct InlineSampler {
  uint32_t index = 0;
  SamplerAddressing addressing = SamplerAddressing::None;
  SamplerFilter filter = SamplerFilter::Nearest;
  bool normalized = false;
  bool operator==(const InlineSampler&) const = default;
};

enum class ThreadScheduling : uint8_t { Default, AgeBased, RoundRobin, RoundRobinOnStall };

struct ExecutionEnv {
  uint32_t simdSize = 0;
  uint32_t grfCount = 128;  // above Device::registerCount, it asks for large register mode
  uint32_t barrierCount = 0;
  uint32_t slmSize = 0;  // without the local arguments, which lie after it
  // 0: a local argument's offset counts from the end of `slmSize`, which the code adds itself.
  // 1: it counts from the start of SLM. NEO 22.43 knows only 0.
  uint32_t slmAllocationMode = 0;
  Size3 requiredWorkGroupSize{};
  uint32_t requiredSubGroupSize = 0;
  Size3 walkOrder{0, 1, 2};
  uint32_t inlineDataSize = 0;  // how much of the payload's start travels in the walker command
  uint32_t offsetToSkipPerThreadLoad = 0;  // the entry when the hardware makes the local ids
  uint32_t privateSize = 0;  // these two only inform; memoryBuffers says what to allocate
  uint32_t spillSize = 0;
  bool disableMidThreadPreemption = false;
  bool disableEuFusion = false;
  bool has4GbBuffers = false;
  bool hasFenceForImageAccess = false;
  bool hasGlobalAtomics = false;
  bool hasNoStatelessWrite = false;
  bool hasStackCalls = false;
  bool hasDpas = false;
  bool independentForwardProgress = false;
  bool hasSample = false;
  bool hasIndirectCalls = false;
  ThreadScheduling scheduling = ThreadScheduling::Default;  // a hint
  bool operator==(const ExecutionEnv&) const = default;
};

// The attributes in the kernel's source; zero or empty where absent.
struct Attributes {
  Size3 requiredWorkGroupSize{};
  Size3 workGroupSizeHint{};
  uint32_t requiredSubGroupSize = 0;
  std::string vecTypeHint;
  std::string invalidReason;  // why the compiler could not build this kernel
  bool operator==(const Attributes&) const = default;
};

// What clGetKernelArgInfo reports. The address space is None for private, Global for images.
struct ArgInfo {
  std::string name;
  std::string typeName;        // "float*"
  uint32_t size = 0;           // what clSetKernelArg must be given: 8 for pointers and handles
  std::string typeQualifiers;  // any of "const restrict volatile pipe", with spaces between
  AddressSpace addressSpace = AddressSpace::None;
  Access access = Access::None;
  bool operator==(const ArgInfo&) const = default;
};

enum class Segment : uint8_t { Constants, Globals, Strings };

struct Symbol {
  std::string name;
  Segment segment = Segment::Constants;
  uint64_t offset = 0;
  uint64_t size = 0;
  bool operator==(const Symbol&) const = default;
};

enum class RelocationType : uint8_t {
  Address64 = 1,
  AddressLow = 2,
  AddressHigh = 3,
  PerThreadPayloadOffset = 4,  // 32 bits: perThreadPayloadOffset(); takes no symbol
};

// Replaces the bytes at `offset` by the address of the symbol plus `addend`. In code, `offset` is
// that of the immediate itself.
struct Relocation {
  uint64_t offset = 0;
  RelocationType type = RelocationType::Address64;
  uint32_t symbol = 0;  // an index into Program::symbols
  int64_t addend = 0;
  bool operator==(const Relocation&) const = default;
};

struct Kernel {
  std::string name;
  Bytes code;
  std::vector<Relocation> relocations;
  ExecutionEnv env;
  std::vector<PayloadArgument> payload;
  std::vector<PerThreadArgument> perThread;
  std::vector<Binding> bindingTable;
  std::vector<MemoryBuffer> memoryBuffers;
  std::vector<InlineSampler> inlineSamplers;
  Attributes attributes;
  std::vector<ArgInfo> args;  // in order; Intel's compiler gives it only with -cl-kernel-arg-info
  bool operator==(const Kernel&) const = default;
};

struct Data {
  Bytes bytes;
  uint64_t zeroFill = 0;  // so many zero bytes follow
  std::vector<Relocation> relocations;
  uint64_t size() const { return bytes.size() + zeroFill; }
  bool operator==(const Data&) const = default;
};

// The GPUs that the code is for, in Intel's numbering; zero where unstated. Give at least one.
struct Target {
  uint32_t productFamily = 0;  // PRODUCT_FAMILY: Tiger Lake is 29
  uint32_t coreFamily = 0;     // GFXCORE_FAMILY: Gen12LP is 18
  uint32_t ipVersion = 0;      // architecture << 22 | release << 14 | revision
  bool operator==(const Target&) const = default;
};

struct Program {
  Target target;
  std::vector<Kernel> kernels;
  Data constants;
  Data globals;
  Data strings;  // printf's formats and literals, which stay on the host
  std::vector<Symbol> symbols;
  std::string buildOptions;
  Bytes spirv;  // the program's IL, if the compiler kept it
  bool operator==(const Program&) const = default;
};

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Bytes write(const Program& program);

// Throws Error, with the reason, for a file that is damaged or needs what the model cannot say.
// Afterwards every relocation and symbol lies inside its segment, and every index is in range.
Program read(std::span<const uint8_t> file);

// The size of the cross-thread payload: the end of its last entry, rounded up to 32 bytes.
uint32_t crossThreadSize(const Kernel& kernel);

// Where the per-thread payloads begin in the indirect data, which lacks the inline part.
uint32_t perThreadPayloadOffset(const Kernel& kernel);

}  // namespace zeppole::zebin
