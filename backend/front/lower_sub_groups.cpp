// Sub-groups of 8 on a GPU whose threads have at least 16 lanes. Each half of a thread is one.
#include <llvm/IR/InstIterator.h>

#include "backend/front/builtins/library.h"
#include "backend/front/lower.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// The operand of an image block access that is 1 or 2 for a half of the thread.
constexpr unsigned kHalfOperand = 4;

class Halves {
 public:
  explicit Halves(CallInst& call) : call_(call), b_(&call) {}

  // What replaces the call; null if it does not concern sub-groups.
  Value* rewrite() {
    StringRef name = call_.getCalledFunction()->getName();
    if (!name.consume_front("__zep_")) return nullptr;
    if (name == "lane") return b_.CreateAnd(operation("__zep_lane"), kHalfThread - 1);
    if (name == "ballot") return ballot(call_.getArgOperand(0));
    if (name == "shuffle") return shuffle(call_.getArgOperand(1));
    if (name == "read_first") {
      return shuffle(
          b_.CreateBinaryIntrinsic(Intrinsic::cttz, ballot(b_.getInt32(1)), b_.getFalse()));
    }
    return name.starts_with("image_block_") ? eachInTurn() : nullptr;
  }

 private:
  Value* operation(StringRef name, ArrayRef<Value*> operands = {}) {
    return callByName(b_, name, b_.getInt32Ty(), operands);
  }
  Value* firstLane() { return b_.CreateAnd(operation("__zep_lane"), kHalfThread); }

  Value* ballot(Value* condition) {
    return b_.CreateAnd(b_.CreateLShr(operation("__zep_ballot", {condition}), firstLane()),
                        (1 << kHalfThread) - 1);
  }

  Value* shuffle(Value* lane) {
    Value* from = b_.CreateOr(b_.CreateAnd(lane, kHalfThread - 1), firstLane());
    return operation("__zep_shuffle", {call_.getArgOperand(0), from});
  }

  // A block message has one place, so each half that is here sends its own.
  Value* eachInTurn() {
    Type* type = call_.getType();
    AllocaInst* result = type->isVoidTy() ? nullptr : emitSlot(b_, type);
    for (const unsigned half : {0, 1}) {
      emitIf(b_, b_.CreateICmpEQ(firstLane(), b_.getInt32(half * kHalfThread)), [&] {
        Instruction* access = b_.Insert(call_.clone());
        access->setOperand(kHalfOperand, b_.getInt32(1 + half));
        if (result != nullptr) b_.CreateStore(access, result);
      });
    }
    return result != nullptr ? static_cast<Value*>(b_.CreateLoad(type, result)) : &call_;
  }

  CallInst& call_;
  IRBuilder<> b_;
};

}  // namespace

void halveSubGroups(Function& kernel) {
  SmallVector<CallInst*, 32> calls;
  for (Instruction& inst : instructions(kernel)) {
    if (auto* call = dyn_cast<CallInst>(&inst)) calls.push_back(call);
  }
  for (CallInst* call : calls) {
    Value* value = Halves(*call).rewrite();
    if (value == nullptr) continue;
    if (value != call) call->replaceAllUsesWith(value);
    call->eraseFromParent();
  }
}

}  // namespace zeppole::front
