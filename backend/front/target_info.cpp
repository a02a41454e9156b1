#include "backend/front/target_info.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "backend/front/builtins/library.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// Limits on the size of a completely unrolled loop, in machine instructions.
constexpr unsigned kUnrollLimit = 400;
constexpr unsigned kPrivateArrayUnrollLimit = 6000;
constexpr unsigned kRequestedUnrollLimit = 32'000;
constexpr unsigned kOverlappedLimit = 200;
// A larger private array would not fit the registers anyway.
constexpr uint64_t kMaxRegisterArrayBytes = 1024;

// Whether unrolling may turn the indices of a private array into constants.
bool indexesPrivateArray(const Loop& loop) {
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& inst : *block) {
      const auto* address = dyn_cast<GetElementPtrInst>(&inst);
      if (address == nullptr || loop.hasLoopInvariantOperands(address)) continue;
      const auto* array = dyn_cast<AllocaInst>(getUnderlyingObject(address));
      if (array == nullptr) continue;
      const auto size = array->getAllocationSize(array->getDataLayout());
      if (size && *size <= kMaxRegisterArrayBytes) return true;
    }
  }
  return false;
}

bool isWorthOverlapping(const Loop& loop) {
  const BasicBlock& body = *loop.getHeader();
  // A store would keep the next round's loads behind it.
  return loop.getNumBlocks() == 1 &&
         any_of(body, [](const Instruction& inst) { return inst.mayReadFromMemory(); }) &&
         none_of(body, [](const Instruction& inst) { return inst.mayWriteToMemory(); });
}

// LLVM would obey `#pragma unroll N` whatever it costs.
void limitRequestedCount(Loop& loop) {
  constexpr const char* kCount = "llvm.loop.unroll.count";
  const std::optional<int> count = getOptionalIntLoopAttribute(&loop, kCount);
  if (!count) return;
  uint64_t size = 0;
  for (const BasicBlock* block : loop.blocks()) size += block->size();
  if (size * *count > kRequestedUnrollLimit) addStringMetadataToLoop(&loop, kCount, 1);
}

class TargetInfo final : public TargetTransformInfoImplCRTPBase<TargetInfo> {
 public:
  explicit TargetInfo(const DataLayout& layout) : TargetTransformInfoImplCRTPBase(layout) {}

  bool hasBranchDivergence(const Function*) const override { return true; }
  unsigned getFlatAddressSpace() const override { return kGeneric; }
  bool isValidAddrSpaceCast(unsigned from, unsigned to) const override {
    return from == kGeneric || to == kGeneric;
  }
  // A table in memory costs far more than the selects that it would replace.
  bool shouldBuildLookupTables() const override { return false; }
  bool isLoweredToCall(const Function*) const override { return false; }

  InstructionCost getInstructionCost(const User* user, ArrayRef<const Value*> operands,
                                     TTI::TargetCostKind kind) const override {
    if (const auto* call = dyn_cast<CallInst>(user); call && !isa<IntrinsicInst>(call)) {
      const Function* callee = call->getCalledFunction();
      return callee != nullptr ? std::max(1U, librarySize(callee->getName())) : 1;
    }
    if (isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(user)) return 0;
    const InstructionCost cost =
        TargetTransformInfoImplCRTPBase::getInstructionCost(user, operands, kind);
    const auto* vector = dyn_cast<FixedVectorType>(user->getType());
    return vector != nullptr && !isa<LoadInst>(user) ? cost * vector->getNumElements() : cost;
  }

  void getUnrollingPreferences(Loop* loop, ScalarEvolution&, TTI::UnrollingPreferences& unrolling,
                               OptimizationRemarkEmitter*) const override {
    limitRequestedCount(*loop);
    unrolling.Threshold = indexesPrivateArray(*loop) ? kPrivateArrayUnrollLimit : kUnrollLimit;
    unrolling.MaxIterationsCountToAnalyze = 0;
    // Several rounds at once let loads merge, and wait together.
    unrolling.Partial = unrolling.Runtime = isWorthOverlapping(*loop);
    unrolling.PartialThreshold = kOverlappedLimit;
    unrolling.MaxCount = unrolling.DefaultUnrollRuntimeCount = 4;
  }

  void getPeelingPreferences(Loop*, ScalarEvolution&,
                             TTI::PeelingPreferences& peeling) const override {
    peeling.AllowPeeling = false;
  }
};

}  // namespace

TargetIRAnalysis targetAnalysis() {
  return {[](const Function& function) {
    return TargetTransformInfo(std::make_unique<const TargetInfo>(function.getDataLayout()));
  }};
}

}  // namespace zeppole::front
