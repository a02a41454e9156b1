#include "backend/front/optimize/passes.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LastRunTrackingAnalysis.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Scalar/InferAlignment.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Evaluator.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/LoopRotationUtils.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "backend/front/error.h"
#include "backend/front/lower.h"
#include "backend/front/optimize/memory.h"
#include "backend/front/target_info.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// Forgetting only a loop's own evolutions takes a walk over all that depends on the loop.
constexpr bool kForgetAllEvolutions = true;
// LICM's time grows with the square of a loop's blocks, and such a loop has no register to spare.
constexpr size_t kMaxBlocksForHoisting = 5000;
// Unrolling a loop in part costs a walk over the kernel, and so many loops outgrow the GPU's cache.
constexpr size_t kMaxLoopsForPartialUnrolling = 500;
// Each pass over a loop walks the loops inside it again.
constexpr unsigned kMaxLoopDepth = 256;

// Named address spaces are disjoint, and nothing writes to constant memory.
struct AddressSpaceAliases : AAResultBase {
  AddressSpaceAliases() : AAResultBase() {}
  static unsigned spaceOf(const MemoryLocation& location) {
    return location.Ptr->getType()->getPointerAddressSpace();
  }
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how LLVM finds them
  AliasResult alias(const MemoryLocation& a, const MemoryLocation& b, AAQueryInfo&,
                    const Instruction*) {
    const bool apart = spaceOf(a) != spaceOf(b) && spaceOf(a) != kGeneric && spaceOf(b) != kGeneric;
    return apart ? AliasResult::NoAlias : AliasResult::MayAlias;
  }
  ModRefInfo getModRefInfoMask(const MemoryLocation& location, AAQueryInfo&, bool) {
    return spaceOf(location) == kConstant ? ModRefInfo::NoModRef : ModRefInfo::ModRef;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
  bool invalidate(Function&, const PreservedAnalyses&, FunctionAnalysisManager::Invalidator&) {
    return false;
  }
};

struct AddressSpaceAnalysis : AnalysisInfoMixin<AddressSpaceAnalysis> {
  using Result = AddressSpaceAliases;
  Result run(Function&, FunctionAnalysisManager&) { return Result(); }
  static inline AnalysisKey Key;
};

template <typename Kind>
bool contains(const Function& function) {
  return any_of(instructions(function), [](const Instruction& inst) { return isa<Kind>(inst); });
}

bool hasPrivateMemory(const Function& function) { return contains<AllocaInst>(function); }

SimplifyCFGPass simplifyCfg() {
  return {SimplifyCFGOptions().convertSwitchRangeToICmp(true).bonusInstThreshold(3)};
}

// Where lanes may part, a branch costs several instructions and then often runs both sides anyway.
// LLVM takes these limits only as command-line options.
void preferSelects() {
  static std::once_flag once;
  std::call_once(once, [] {
    constexpr std::array kArguments{"", "-two-entry-phi-node-folding-threshold=14",
                                    "-phi-node-folding-threshold=6"};
    cl::ParseCommandLineOptions(kArguments.size(), kArguments.data());
  });
}

}  // namespace

// Registered by hand, because PassBuilder would link and initialise every pass in LLVM.
struct Passes::Analyses {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  ModuleAnalysisManager modules;

  template <typename... Kinds>
  void add() {
    (functions.registerPass([] { return Kinds(); }), ...);
  }

  Analyses() {
    add<PassInstrumentationAnalysis, AssumptionAnalysis, DominatorTreeAnalysis,
        PostDominatorTreeAnalysis, LoopAnalysis, ScalarEvolutionAnalysis, MemorySSAAnalysis,
        OptimizationRemarkEmitterAnalysis, BlockFrequencyAnalysis, BranchProbabilityAnalysis,
        LastRunTrackingAnalysis, BasicAA, ScopedNoAliasAA, AddressSpaceAnalysis>();
    functions.registerPass([] {
      AAManager aliases;
      aliases.registerFunctionAnalysis<AddressSpaceAnalysis>();
      aliases.registerFunctionAnalysis<BasicAA>();
      aliases.registerFunctionAnalysis<ScopedNoAliasAA>();
      return aliases;
    });
    functions.registerPass(targetAnalysis);
    functions.registerPass([] {
      TargetLibraryInfoImpl noLibc(Triple("spir64"));
      noLibc.disableAllFunctions();
      return TargetLibraryAnalysis(noLibc);
    });
    functions.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(modules); });
    functions.registerPass([&] { return LoopAnalysisManagerFunctionProxy(loops); });
    loops.registerPass([] { return PassInstrumentationAnalysis(); });
    loops.registerPass([&] { return FunctionAnalysisManagerLoopProxy(functions); });
  }

  // Returns whether the pass changed the function.
  template <typename Pass>
  bool run(Pass pass, Function& function) {
    const PreservedAnalyses preserved = pass.run(function, functions);
    functions.invalidate(function, preserved);
    return !preserved.areAllPreserved();
  }

  // Takes note of a change by one of our own passes.
  bool keepingControlFlow(bool changed, Function& function) {
    if (changed) functions.invalidate(function, PreservedAnalyses::allInSet<CFGAnalyses>());
    return changed;
  }

  void forget(Function& function) { functions.clear(function, ""); }

  void promote(Function& function) {
    if (hasPrivateMemory(function)) run(SROAPass(SROAOptions::ModifyCFG), function);
  }

  bool hasLoops(Function& function) { return !functions.getResult<LoopAnalysis>(function).empty(); }

  size_t loopCount(Function& function) {
    return functions.getResult<LoopAnalysis>(function).getLoopsInPreorder().size();
  }

  // LLVM's own pass keeps scalar evolution and dominators up to date, by a walk over the kernel for
  // each loop.
  void rotateLoops(Function& kernel) {
    constexpr unsigned kMaxHeaderSize = 16;
    run(LoopSimplifyPass(), kernel);
    run(LCSSAPass(), kernel);
    LoopInfo& all = functions.getResult<LoopAnalysis>(kernel);
    AssumptionCache& assumptions = functions.getResult<AssumptionAnalysis>(kernel);
    const SimplifyQuery query(kernel.getDataLayout());
    const SmallVector<Loop*, 4> outermostFirst = all.getLoopsInPreorder();
    for (Loop* loop : reverse(outermostFirst)) {
      if (loop->getLoopDepth() > kMaxLoopDepth)
        throw BuildError("loops are nested more than 256 deep");
      LoopRotation(loop, &all, &functions.getResult<TargetIRAnalysis>(kernel), &assumptions,
                   nullptr, nullptr, nullptr, query, false, kMaxHeaderSize, false);
    }
    PreservedAnalyses kept;
    kept.preserve<LoopAnalysis>();
    functions.invalidate(kernel, kept);
  }

  // Unrolls the loops whose trip count is known, if they are short or index private arrays.
  bool unroll(Function& kernel) {
    const size_t before = loopCount(kernel);
    rotateLoops(kernel);
    LoopPassManager passes;
    passes.addPass(LoopFullUnrollPass(2, false, kForgetAllEvolutions));
    run(createFunctionToLoopPassAdaptor(std::move(passes)), kernel);
    return loopCount(kernel) != before;
  }
};

Passes::Passes() : analyses_(std::make_unique<Analyses>()) { preferSelects(); }
Passes::~Passes() = default;

void Passes::tidy(Function& function) {
  Analyses& a = *analyses_;
  a.promote(function);
  a.run(EarlyCSEPass(), function);
  if (function.size() > 1) a.run(simplifyCfg(), function);
  a.forget(function);
}

void Passes::optimize(Function& kernel, bool hugeBuffers) {
  Analyses& a = *analyses_;
  if (contains<AddrSpaceCastInst>(kernel) && a.run(InferAddressSpacesPass(kGeneric), kernel)) {
    a.promote(kernel);
  }
  a.keepingControlFlow(restrictByScopes(kernel), kernel);
  // Each round can make the bounds of further loops constant.
  for (int round = 0; round < 3 && a.hasLoops(kernel) && a.unroll(kernel); ++round) {
    a.run(EarlyCSEPass(), kernel);
    a.run(simplifyCfg(), kernel);
    a.promote(kernel);
  }
  a.run(InstCombinePass(), kernel);
  a.promote(kernel);
  if (lowerMemoryIntrinsics(kernel)) a.forget(kernel);
  if (a.keepingControlFlow(splitPrivateArrays(kernel), kernel)) a.promote(kernel);
  if (kernel.size() > 1) a.run(simplifyCfg(), kernel);
  if (a.hasLoops(kernel)) {
    LoopPassManager passes;
    passes.addPass(LICMPass(LICMOptions()));
    if (kernel.size() <= kMaxBlocksForHoisting)
      a.run(createFunctionToLoopPassAdaptor(std::move(passes), true), kernel);
    if (a.loopCount(kernel) <= kMaxLoopsForPartialUnrolling &&
        a.run(LoopUnrollPass(LoopUnrollOptions(2, false, kForgetAllEvolutions)), kernel))
      a.run(simplifyCfg(), kernel);
  }
  a.run(EarlyCSEPass(true), kernel);
  a.run(InferAlignmentPass(), kernel);
  a.keepingControlFlow(mergeAccesses(kernel, a.functions.getResult<AAManager>(kernel), hugeBuffers),
                       kernel);
  if (a.hasLoops(kernel)) a.run(LoopSimplifyPass(), kernel);
  reduceAddresses(kernel, a.functions.getResult<DominatorTreeAnalysis>(kernel),
                  a.functions.getResult<LoopAnalysis>(kernel), hugeBuffers);
  a.forget(kernel);
}

void Passes::cleanUp(Function& kernel) {
  Analyses& a = *analyses_;
  a.promote(kernel);
  a.run(EarlyCSEPass(), kernel);
  a.run(ADCEPass(), kernel);
  if (kernel.size() > 1)
    a.run(SimplifyCFGPass(SimplifyCFGOptions().needCanonicalLoops(false)), kernel);
  a.forget(kernel);
}

bool Passes::evaluate(Function& function) {
  optimize(function, false);
  Evaluator evaluator(function.getDataLayout(),
                      &analyses_->functions.getResult<TargetLibraryAnalysis>(function));
  Constant* result = nullptr;
  const bool done = evaluator.EvaluateFunction(&function, result, SmallVector<Constant*>());
  analyses_->forget(function);
  for (const auto& [variable, value] : evaluator.getMutatedInitializers())
    variable->setInitializer(value);
  return done;
}

}  // namespace zeppole::front
