#include "backend/pass/pipeline.h"

#include <fmt/format.h>

#include <optional>
#include <stdexcept>

#include "backend/isa/encoding.h"
#include "backend/isa/text.h"
#include "backend/isa/validate.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

// Beyond this many registers of uniform values, they do better in lanes, which can spill.
constexpr unsigned kMostScalarRegisters = 44;
// What any one instruction needs, and so what Debug::Spill leaves.
constexpr unsigned kFewestSlots = 12;
// The scheduler may yet add scalars, and spilling its addresses.
constexpr unsigned kSafeSlots = kFewestSlots + kSpareScalarRegisters;
// The offset of a scratch block message has 12 bits, in registers.
constexpr unsigned kMostSpillBytes = 32 << 12;
// A block that needs no more fits the widest dispatch, with room to hide latency.
constexpr unsigned kLowPressure = 16;

class Pipeline {
 public:
  Pipeline(ir::Kernel& kernel, const Device& device, DebugFlags debug)
      : kernel_(kernel), device_(device), debug_(debug) {}

  Binary run() {
    checkpoint("selection");
    simplify(kernel_);
    removeDeadCode(kernel_);
    findUniformValues(kernel_, device_, false);
    if (optimise()) {
      splitAddresses(kernel_);
      mergeAccesses(kernel_);
      removeDeadCode(kernel_);
    }
    lower();
    forceWidth();
    if (scalarsCrowdOutLanes()) {
      findUniformValues(kernel_, device_, true);
      lower();
    }

    std::optional<Liveness> liveness(kernel_);
    if (optimise()) scheduleForPressure(kernel_, *liveness, kLowPressure);
    std::vector<unsigned> demands = liveness->loopDemands();
    demands[0] = std::max(demands[0], kSafeSlots);
    Layout layout = chooseWidth(kernel_, device_, demands);
    if (debug_.has(Debug::Spill)) layout.slotLimit = kFewestSlots;
    if (optimise()) {
      if (hoistLaneCode(kernel_, *liveness, layout)) liveness.emplace(kernel_);
      scheduleForLatency(kernel_, *liveness, layout);
    }
    checkpoint("scheduling");

    if (layout.hasWideValues) assignWideRegisters(kernel_, device_, layout);
    const std::vector<uint32_t> uses = kernel_.countUses();
    assignFlags(kernel_, layout);
    if (optimise()) chainCompares(kernel_, uses);
    allocateScalars(kernel_, layout);
    require(layout.slots() >= kFewestSlots, "has too many arguments for its sub-group size");
    allocateLanes(kernel_, device_, layout);
    trace("allocation");
    require(layout.spillBytes() <= kMostSpillBytes || device_.features.scratchSurface,
            "has too many values live at once");

    return encode(layout);
  }

 private:
  bool optimise() const { return !debug_.has(Debug::NoOpt); }

  void lower() {
    lowerArithmetic(kernel_, device_);
    if (optimise()) combine(kernel_, device_);
    removeDeadCode(kernel_);
    if (optimise() && device_.features.add3 && device_.features.bfn) {
      fuseTernaries(kernel_);
      removeDeadCode(kernel_);
    }
    legaliseOperands(kernel_, device_);
    if (optimise()) hoistUniformCode(kernel_);
    packScalarLoads(kernel_);
    checkpoint("lowering");
  }

  bool scalarsCrowdOutLanes() const {
    const Layout layout =
        chooseWidth(kernel_, device_, std::vector(kernel_.loops.size(), kSafeSlots));
    return layout.slots() < kSafeSlots ||
           layout.scalarRegisters > layout.payloadRegister() +
                                        layout.registersFor(kernel_.payloadBytes) +
                                        kMostScalarRegisters;
  }

  void forceWidth() {
    if (kernel_.requiredWidth != 0) return;
    for (const auto& [flag, width] :
         {std::pair(Debug::Simd8, 8U), {Debug::Simd16, 16}, {Debug::Simd32, 32}}) {
      if (debug_.has(flag) && width >= device_.minSimdWidth &&
          kernel_.groupSize <= width * device_.maxThreadsPerGroup) {
        kernel_.requiredWidth = width;
      }
    }
  }

  Code finish(Code code) const {
    if (device_.features.softwareScoreboard) addScoreboard(code, device_, debug_.has(Debug::Sync));
    if (!debug_.has(Debug::Validate)) return code;
    for (const isa::Inst& inst : code.insts) {
      if (const isa::Rule* broken = isa::validate(device_, inst)) {
        throw std::logic_error(fmt::format("{}: {}", isa::print(inst), broken->text));
      }
    }
    return code;
  }

  // It runs on into the other entry, which must start a cache line.
  std::vector<uint8_t> encodeLocalIdEntry(const Layout& layout) const {
    std::vector<isa::Inst> insts = finish(emitLocalIdEntry(kernel_, device_, layout)).insts;
    while (insts.size() * isa::kNativeBytes % 64 != 0)
      insts.push_back({.opcode = isa::Opcode::Nop});
    return isa::assemble(device_, insts, isa::Compaction::AsMarked).code;
  }

  Binary encode(const Layout& layout) {
    const uint64_t privateBytes = uint64_t{kernel_.privateBytes} * layout.width;
    require(privateBytes + layout.spillBytes() <= device_.maxScratchBytesPerThread,
            "uses too much private memory");
    Binary binary{.width = layout.width, .registers = layout.registers};
    if (device_.features.loadsPayload) binary.code = encodeLocalIdEntry(layout);
    binary.entryWithLocalIds = binary.code.size();

    const Code code = finish(emit(kernel_, device_, layout));
    const isa::Assembly assembly = isa::assemble(device_, code.insts);
    binary.code.insert(binary.code.end(), assembly.code.begin(), assembly.code.end());
    binary.symbolUses = code.symbolUses;
    for (SymbolUse& use : binary.symbolUses) {
      use.position =
          binary.entryWithLocalIds + assembly.offsets[use.position] + isa::kImmediateByte;
    }
    binary.localIdBytes = (layout.payloadRegister() - 1) * layout.registerBytes();
    binary.spillBytes = layout.spillBytes();
    binary.privateBytes = privateBytes;
    binary.trace = std::move(trace_);
    return binary;
  }

  void require(bool holds, std::string_view otherwise) const {
    if (!holds) throw std::runtime_error(fmt::format("kernel '{}' {}", kernel_.name, otherwise));
  }

  void trace(std::string_view stage) {
    if (debug_.has(Debug::Ir)) trace_ += fmt::format("// after {}\n{}\n", stage, print(kernel_));
  }

  void checkpoint(std::string_view stage) {
    trace(stage);
    if (debug_.has(Debug::Validate)) validate(kernel_);
  }

  ir::Kernel& kernel_;
  const Device& device_;
  DebugFlags debug_;
  std::string trace_;
};

}  // namespace

Binary compile(ir::Kernel& kernel, const Device& device, DebugFlags debug) {
  return Pipeline(kernel, device, debug).run();
}

}  // namespace zeppole::pass
