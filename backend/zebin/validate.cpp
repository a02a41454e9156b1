// The checks that let a runtime use a Program's offsets and indices without looking at them again.
#include <algorithm>
#include <bit>
#include <unordered_set>

#include "backend/zebin/elf_format.h"

namespace zeppole::zebin {
namespace {

// Far above what any GPU allows, and low enough that no sum or product of them overflows.
constexpr uint32_t kMaxPayloadSize = 1 << 16;
constexpr uint32_t kMaxArguments = 1 << 12;
constexpr uint32_t kMaxMemorySize = 1 << 26;
constexpr uint64_t kMaxZeroFill = uint64_t{1} << 40;
// Higher binding table indices name SLM and the stateless modes.
constexpr uint32_t kMaxBindings = 240;
constexpr uint32_t kMaxSamplers = 32;

void require(bool holds, const char* reason) {
  if (!holds) throw Error(reason);
}

bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
  return size <= limit && offset <= limit - size;
}

bool isOneOf(uint32_t value, std::initializer_list<uint32_t> allowed) {
  return std::ranges::find(allowed, value) != allowed.end();
}

bool isNoneOrBelow(int32_t index, uint32_t limit) {
  return index == kNone || static_cast<uint32_t>(index) < limit;
}

bool describesArgument(ArgType type) {
  return type <= ArgType::BufferSize || type >= ArgType::ImageWidth;
}

bool hasRightSize(const PayloadArgument& entry) {
  using enum ArgType;
  switch (entry.type) {
    case ByValue: return true;
    case GlobalIdOffset:
    case GlobalSize:
    case LocalSize:
    case EnqueuedLocalSize:
    case GroupCount: return isOneOf(entry.size, {4, 8, 12});
    case ByPointer:
    case ImplicitArgBuffer:
    case ConstantBase:
    case GlobalBase: return isOneOf(entry.size, {0, 4, 8});
    default: return isOneOf(entry.size, {4, 8});
  }
}

void validate(const PayloadArgument& entry, uint32_t argLimit) {
  require(fits(entry.offset, entry.size, kMaxPayloadSize), "a payload entry lies too far out");
  require(hasRightSize(entry), "a payload entry has the wrong size");
  require(isNoneOrBelow(entry.argIndex, argLimit) &&
              (entry.argIndex != kNone || !describesArgument(entry.type)),
          "a payload entry names no argument");
  require(isNoneOrBelow(entry.sourceOffset, kMaxPayloadSize), "a source offset is out of range");
  require(isNoneOrBelow(entry.samplerIndex, kMaxSamplers), "a sampler index is out of range");
  require(isNoneOrBelow(entry.bindingIndex, kMaxBindings), "a binding index is out of range");
  require(entry.slmAlignment <= kMaxPayloadSize && std::popcount(entry.slmAlignment) <= 1,
          "a local argument has a bad alignment");
}

void validate(const std::vector<Relocation>& relocations, const Bytes& target, size_t symbols) {
  for (const Relocation& relocation : relocations) {
    require(fits(relocation.offset, patchSize(relocation.type), target.size()),
            "a relocation lies outside its section");
    require(
        relocation.type == RelocationType::PerThreadPayloadOffset || relocation.symbol < symbols,
        "a relocation names no symbol");
  }
}

void validate(const Kernel& kernel, size_t symbols) {
  const ExecutionEnv& env = kernel.env;
  require(!kernel.name.empty() && kernel.name.find('\0') == std::string::npos, "bad name");
  require(!kernel.code.empty() && kernel.code.size() % 8 == 0,
          "its code is not whole instructions");
  require(isOneOf(env.simdSize, {1, 8, 16, 32}), "its SIMD size is not 1, 8, 16 or 32");
  require(env.slmSize <= kMaxMemorySize, "it needs too much local memory");
  require(env.offsetToSkipPerThreadLoad < kernel.code.size(), "an entry lies outside its code");
  require(env.inlineDataSize <= kMaxPayloadSize, "its inline data is too large");
  require(
      std::ranges::all_of(env.requiredWorkGroupSize, [](uint32_t size) { return size < 1 << 16; }),
      "its work-group size is too large");
  require(std::ranges::max(env.walkOrder) <= 2, "bad walk order");
  require(env.slmAllocationMode <= 1, "its way of placing local arguments is not supported");
  require(kernel.args.size() <= kMaxArguments, "it has too many arguments");
  validate(kernel.relocations, kernel.code, symbols);

  const uint32_t argLimit = kernel.args.empty() ? kMaxArguments : kernel.args.size();
  for (const PayloadArgument& entry : kernel.payload) validate(entry, argLimit);
  for (const PerThreadArgument& entry : kernel.perThread)
    require(fits(entry.offset, entry.size, 256), "its per-thread payload is too large");
  for (const Binding& binding : kernel.bindingTable)
    require(binding.index < kMaxBindings && binding.argIndex < argLimit,
            "a binding is out of range");
  for (const MemoryBuffer& buffer : kernel.memoryBuffers)
    require(buffer.size <= kMaxMemorySize && buffer.slot < 2, "it needs too much private memory");
  for (const InlineSampler& sampler : kernel.inlineSamplers)
    require(sampler.index < kMaxSamplers, "a sampler index is out of range");
}

}  // namespace

void validate(const Program& program) {
  require(program.target != Target{}, "the file does not say which GPU it is for");
  for (const SegmentFormat& segment : kSegments) {
    const Data& data = program.*segment.data;
    require(data.zeroFill <= (segment.zeroFillName.empty() ? 0 : kMaxZeroFill),
            "a data section is too large");
    validate(data.relocations, data.bytes, program.symbols.size());
    require(std::ranges::count(data.relocations, RelocationType::PerThreadPayloadOffset,
                               &Relocation::type) == 0,
            "data has a relocation that only code may have");
  }
  for (const Symbol& symbol : program.symbols) {
    const Data& data = program.*kSegments[static_cast<size_t>(symbol.segment)].data;
    require(fits(symbol.offset, symbol.size, data.size()), "a symbol lies outside its section");
  }
  std::unordered_set<std::string_view> names;
  for (const Kernel& kernel : program.kernels) {
    try {
      require(names.insert(kernel.name).second, "it stands twice");
      validate(kernel, program.symbols.size());
    } catch (const Error& error) {
      throw Error("kernel " + kernel.name + ": " + error.what());
    }
  }
}

}  // namespace zeppole::zebin
