#include "backend/front/prepare.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "backend/front/builtins/expand.h"
#include "backend/front/builtins/library.h"
#include "backend/front/error.h"
#include "backend/front/optimize/passes.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// Library functions up to this size are inlined before optimisation, which can then see into them.
constexpr unsigned kSmallLibraryFunction = 12;
constexpr unsigned kMaxWorkGroupSize = 1024;
// Clang moves each kernel's body to a function with this prefix, which other kernels can call.
constexpr StringRef kKernelBodyPrefix = "__clang_ocl_kern_imp_";

constexpr StringRef kPicksLanes = "zeppole.picks-lanes";
constexpr StringRef kMultipliesMatrices = "zeppole.multiplies-matrices";
constexpr StringRef kAsksSubGroupSize = "zeppole.asks-sub-group-size";
// Inlining can grow a program exponentially. Hashcat's largest kernels need a tenth of this.
constexpr size_t kMaxInlinedInstructions = 4'000'000;

std::string sourceName(const GlobalValue& value) {
  StringRef name = value.getName();
  name.consume_front(kKernelBodyPrefix);
  return "'" + demangle(name) + "'";
}

SmallVector<CallInst*, 32> callsIn(Function& function) {
  SmallVector<CallInst*, 32> calls;
  for (Instruction& inst : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&inst);
    if (call == nullptr || isa<IntrinsicInst>(call)) continue;
    if (call->getCalledFunction() == nullptr) {
      const auto* target = dyn_cast<Function>(call->getCalledOperand());
      throw BuildError(target != nullptr
                           ? "a call of " + sourceName(*target) + " does not match its definition"
                           : "indirect calls and inline assembly are not supported");
    }
    calls.push_back(call);
  }
  return calls;
}

// Bounds the local ids and sizes, exactly where the kernel requires a size.
void boundWorkItemQueries(Function& kernel) {
  const MDNode* required = kernel.getMetadata("reqd_work_group_size");
  const MDNode* subGroupSize = kernel.getMetadata("intel_reqd_sub_group_size");
  const bool uniform = kernel.getFnAttribute("uniform-work-group-size").getValueAsBool();
  for (CallInst* call : callsIn(kernel)) {
    const StringRef name = call->getCalledFunction()->getName();
    if (subGroupSize != nullptr && name == "__zep_sub_group_size") {
      call->replaceAllUsesWith(mdconst::extract<ConstantInt>(subGroupSize->getOperand(0)));
    }
    const bool isId = name == "__zep_local_id";
    const bool isEnqueued = name == "__zep_enqueued_local_size";
    if (!isId && !isEnqueued && name != "__zep_local_size") continue;
    uint64_t size = kMaxWorkGroupSize;
    if (required != nullptr) {
      const uint64_t dimension = cast<ConstantInt>(call->getArgOperand(0))->getZExtValue();
      size = numberAt(required, dimension);
    }
    if (required != nullptr && (size == 1 || (!isId && (uniform || isEnqueued)))) {
      call->replaceAllUsesWith(ConstantInt::get(call->getType(), isId ? 0 : size));
      call->eraseFromParent();
    } else if (size <= kMaxWorkGroupSize) {
      call->addRangeRetAttr(
          ConstantRange(APInt(32, isId ? 0 : 1), APInt(32, isId ? size : size + 1)));
    }
  }
}

// To LLVM, `restrict` says that no other call touches the memory. But a barrier does bring in what
// other work-items wrote through the same argument.
void dropRestrictIfSynchronized(Function& function) {
  if (none_of(callsIn(function), [](const CallInst* call) {
        const StringRef name = call->getCalledFunction()->getName();
        return name == "__zep_barrier" || name == "__zep_fence";
      })) {
    return;
  }
  const MDNode* qualifiers = function.getMetadata("kernel_arg_type_qual");
  for (Argument& argument : function.args()) {
    const auto* text =
        qualifiers ? cast<MDString>(qualifiers->getOperand(argument.getArgNo())) : nullptr;
    if (text == nullptr || !text->getString().contains("const"))
      argument.removeAttr(Attribute::NoAlias);
  }
}

// In OpenCL, dividing by zero gives some value. LLVM would take it as proof that the divisor is not
// zero, and delete the program's own test of that.
void guardDivisors(Function& function) {
  for (Instruction& inst : instructions(function)) {
    if (!inst.isIntDivRem()) continue;
    IRBuilder<> b(&inst);
    Value* divisor = inst.getOperand(1);
    inst.setOperand(1, b.CreateSelect(b.CreateIsNull(divisor),
                                      ConstantInt::get(divisor->getType(), 1), divisor));
  }
}

// Nobody else sees private memory, so `volatile` would only keep a variable out of registers. On a
// float it stays, because programs use it to force a rounding.
void relaxPrivateVolatiles(Function& function) {
  for (Instruction& inst : instructions(function)) {
    if (!inst.isVolatile() || !isa<LoadInst, StoreInst>(inst) ||
        getLoadStoreAddressSpace(&inst) != kPrivate || getLoadStoreType(&inst)->isFPOrFPVectorTy())
      continue;
    if (auto* load = dyn_cast<LoadInst>(&inst)) load->setVolatile(false);
    if (auto* store = dyn_cast<StoreInst>(&inst)) store->setVolatile(false);
  }
}

// A kernel that picks lanes by number, and neither states nor asks the size of its sub-groups, has
// assumed one. CLBlast and OpenCV assume 8, which Intel's compiler gives them where it can. Matrix
// products need the hardware's least.
void settleSubGroupSize(Function& kernel, const Device& device) {
  constexpr StringRef kSize = "intel_reqd_sub_group_size";
  const bool multiplies = kernel.hasFnAttribute(kMultipliesMatrices);
  const bool mayHalve = !multiplies && !kernel.hasFnAttribute(kMaySpin);
  const bool assumes = multiplies || (kernel.hasFnAttribute(kPicksLanes) &&
                                      !kernel.hasFnAttribute(kAsksSubGroupSize));
  if (assumes && !kernel.hasMetadata(kSize)) {
    kernel.addFnAttr(kAssumedSubGroupSize);
    Constant* size = ConstantInt::get(Type::getInt32Ty(kernel.getContext()),
                                      mayHalve ? kHalfThread : device.minSimdWidth);
    kernel.setMetadata(kSize, MDNode::get(kernel.getContext(), ConstantAsMetadata::get(size)));
  }
  if (mayHalve && device.minSimdWidth == 2 * kHalfThread &&
      numberAt(kernel.getMetadata(kSize), 0) == kHalfThread) {
    kernel.addFnAttr(kHalvedSubGroups);
    halveSubGroups(kernel);
  }
}

// Whether a loop looks at an atomic. If so, it may go round until another sub-group has its turn.
bool maySpin(Function& kernel) {
  const auto polls = [](const Instruction& inst) { return inst.isAtomic() && !inst.use_empty(); };
  for (auto part = scc_begin(&kernel); !part.isAtEnd(); ++part) {
    if (part.hasCycle() && any_of(*part, [&](BasicBlock* block) { return any_of(*block, polls); }))
      return true;
  }
  return false;
}

// Marks the function with what it, or a function that it calls, does with sub-groups.
void noteSubGroupUse(Function& function, const Function& callee) {
  const StringRef name = callee.getName();
  if (callee.hasFnAttribute(kPicksLanes) || name.starts_with("_Z23intel_sub_group_shuffle"))
    function.addFnAttr(kPicksLanes);
  if (callee.hasFnAttribute(kMultipliesMatrices) || name.contains("_matrix_mad_k"))
    function.addFnAttr(kMultipliesMatrices);
  if (callee.hasFnAttribute(kAsksSubGroupSize) || name.ends_with("sub_group_sizev") ||
      name.ends_with("sub_groupsv"))
    function.addFnAttr(kAsksSubGroupSize);
}

class Preparation {
 public:
  Preparation(Module& module, const PrepareOptions& options) : module_(module), options_(options) {}

  void run() {
    SmallVector<Function*> kernels;
    for (Function& function : module_) {
      if (isKernel(function)) {
        kernels.push_back(&function);
      } else if (function.isDeclaration()) {
        if (!function.isIntrinsic()) describeDeclaration(function);
      } else if (librarySize(function.getName()) != 0 || isHardwareOperation(function)) {
        // The library's own calls must not reach the program's function of the same name.
        function.setName("." + function.getName());
      }
    }
    runConstructors();
    erase_if(kernels, [](const Function* kernel) { return !isKernel(*kernel); });
    for (Function* kernel : kernels) prepareKernel(*kernel);
    dropUnused();
  }

 private:
  enum class State { Open, Flat, Library };

  // Nothing runs before a program's first kernel, so C++'s global objects are constructed here.
  void runConstructors() {
    GlobalVariable* list = module_.getNamedGlobal("llvm.global_ctors");
    if (list == nullptr) return;
    for (const Value* entry : list->getInitializer()->operands()) {
      auto& constructor = *cast<Function>(cast<User>(entry)->getOperand(1)->stripPointerCasts());
      constructor.setCallingConv(CallingConv::SPIR_FUNC);
      flatten(constructor);
      if (!passes_.evaluate(constructor))
        throw BuildError("the constructor of a global object cannot be run while compiling");
    }
    list->eraseFromParent();
  }

  void prepareKernel(Function& kernel) {
    flatten(kernel);
    if (options_.independentProgress && maySpin(kernel)) kernel.addFnAttr(kMaySpin);
    settleSubGroupSize(kernel, options_.device);
    if (resolveHandles(kernel)) passes_.tidy(kernel);
    boundWorkItemQueries(kernel);
    if (options_.optimize) passes_.optimize(kernel, options_.hugeBuffers);
    lowerMemoryIntrinsics(kernel);
    lowerPointersAndAtomics(kernel);
    lowerInstructions(kernel, options_);
    inlineLibrary(kernel);
    passes_.cleanUp(kernel);
    // Inlining a function with a struct argument copies it, and folding can form an intrinsic.
    lowerMemoryIntrinsics(kernel);
    while (lowerInstructions(kernel, options_)) inlineLibrary(kernel);
    lockLongLocalAtomics(kernel);
  }

  // Afterwards the function calls only hardware operations and large library functions.
  void flatten(Function& function) {
    const auto [state, isNew] = states_.try_emplace(&function, State::Open);
    if (!isNew && state->second == State::Open) {
      throw BuildError(sourceName(function) + " is recursive, which OpenCL C does not allow");
    }
    if (!isNew) return;
    for (const CallInst* call : callsIn(function))
      noteSubGroupUse(function, *call->getCalledFunction());
    guardDivisors(function);
    relaxPrivateVolatiles(function);
    expandBuiltins(function, options_.relaxedMath);
    // A kernel's body is tidied in the kernel, which has little else.
    const bool isBody = function.getName().starts_with(kKernelBodyPrefix);
    SmallVector<CallInst*, 32> calls = callsIn(function);
    for (CallInst* call : calls) {
      Function& callee = *call->getCalledFunction();
      if (!callee.isDeclaration() && states_.lookup(&callee) != State::Library) {
        flatten(callee);
        noteSubGroupUse(function, callee);
        inlineCall(*call);
      } else if (isInlinedEarly(callee)) {
        inlineCall(loadCallee(*call));
      }
    }
    dropRestrictIfSynchronized(function);
    if (!isBody) passes_.tidy(function);
    states_[&function] = State::Flat;
  }

  void inlineCall(CallInst& call) {
    inlined_ += call.getCalledFunction()->getInstructionCount();
    if (inlined_ > kMaxInlinedInstructions) {
      throw BuildError("the program is too large: inlining its calls takes more than " +
                       std::to_string(kMaxInlinedInstructions) + " instructions");
    }
    InlineFunctionInfo info;
    const InlineResult result = InlineFunction(call, info, false, nullptr, false);
    if (!result.isSuccess()) {
      throw BuildError("cannot inline " + sourceName(*call.getCalledFunction()) + ": " +
                       result.getFailureReason());
    }
  }

  static bool isInlinedEarly(const Function& function) {
    const unsigned size = librarySize(function.getName());
    return size != 0 && (size <= kSmallLibraryFunction || !function.doesNotAccessMemory());
  }

  void inlineLibrary(Function& function) {
    for (CallInst* call : callsIn(function)) {
      if (!isHardwareOperation(*call->getCalledFunction())) inlineCall(loadCallee(*call));
    }
  }

  // Gives the callee its definition from the library, fully lowered.
  CallInst& loadCallee(CallInst& call) {
    Function& callee = *call.getCalledFunction();
    if (!callee.isDeclaration()) return call;
    if (loadFromLibrary(callee) == nullptr) {
      throw BuildError("undefined function " + sourceName(callee));
    }
    states_[&callee] = State::Library;
    expandBuiltins(callee, false);
    lowerInstructions(callee, {options_.device});
    inlineLibrary(callee);
    return call;
  }

  void dropUnused() {
    for (Function& function : module_) {
      if (!isKernel(function)) function.deleteBody();
    }
    for (const char* name : {"llvm.used", "llvm.compiler.used"}) {
      if (GlobalVariable* list = module_.getNamedGlobal(name)) list->eraseFromParent();
    }
    for (bool again = true; again;) {
      again = false;
      for (GlobalVariable& variable : make_early_inc_range(module_.globals())) {
        variable.removeDeadConstantUsers();
        const bool hostMayLook = variable.getAddressSpace() == kGlobal && !variable.isDeclaration();
        if (!variable.use_empty() || hostMayLook) continue;
        variable.eraseFromParent();
        again = true;
      }
    }
    for (const GlobalVariable& variable : module_.globals()) {
      if (variable.isDeclaration()) throw BuildError("undefined variable " + sourceName(variable));
    }
    for (Function& function : make_early_inc_range(module_)) {
      function.removeDeadConstantUsers();
      if (!isKernel(function) && function.use_empty()) function.eraseFromParent();
    }
  }

  Module& module_;
  const PrepareOptions& options_;
  Passes passes_;
  DenseMap<const Function*, State> states_;
  size_t inlined_ = 0;
};

}  // namespace

void prepareModule(Module& module, const PrepareOptions& options) {
  // With native integer sizes stated, LLVM narrows 64-bit arithmetic and never widens to it.
  module.setDataLayout(module.getDataLayoutStr() + "-n16:32");
  Preparation(module, options).run();
}

}  // namespace zeppole::front
