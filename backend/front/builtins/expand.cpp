#include "backend/front/builtins/expand.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backend/front/builtins/call.h"
#include "backend/front/error.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// The mangled name of the overload for scalars, whose results by pointer are in private memory.
std::string scalarName(const Call& call, StringRef prefix, bool halfAsFloat) {
  std::string name = ("_Z" + Twine(prefix.size() + call.name.size()) + prefix + call.name).str();
  for (auto [i, scalar] : enumerate(call.signature.scalars)) {
    if (i < call.count() && call.argType(i)->isPointerTy()) name += 'P';
    name += halfAsFloat && scalar == "Dh" ? "f" : scalar;
  }
  return name;
}

// Calls a scalar function of the library for each element. A trailing pointer takes a second
// result.
Value* callScalar(const Call& call, StringRef name, bool halfAsFloat) {
  Builder& b = call.b;
  const auto computed = [&](Type* type) {
    return halfAsFloat && type->getScalarType()->isHalfTy() ? type->getWithNewType(b.getFloatTy())
                                                            : type;
  };
  SmallVector<Value*> operands(call.inst.args());
  Value* pointer = nullptr;
  if (!operands.empty() && operands.back()->getType()->isPointerTy()) {
    pointer = operands.pop_back_val();
  }
  for (Value*& operand : operands) operand = b.CreateFPExt(operand, computed(operand->getType()));

  Type* secondType = nullptr;
  AllocaInst* slot = nullptr;
  if (pointer != nullptr) {
    secondType = call.signature.scalars.back() == "i" ? call.type()->getWithNewType(b.getInt32Ty())
                                                      : call.type();
    slot = emitSlot(b, computed(secondType)->getScalarType());
  }
  const auto results = perElement(b, operands, librarySize(name), [&](ArrayRef<Value*> elements) {
    SmallVector<Value*> arguments(elements);
    if (slot != nullptr) arguments.push_back(slot);
    SmallVector<Value*, 2> values{
        callByName(b, name, computed(call.type())->getScalarType(), arguments)};
    if (slot != nullptr) values.push_back(b.CreateLoad(slot->getAllocatedType(), slot));
    return values;
  });
  if (pointer != nullptr) b.CreateStore(b.CreateFPTrunc(results[1], secondType), pointer);
  return call.type()->isVoidTy() ? call.done() : b.CreateFPTrunc(results[0], call.type());
}

Value* expandFromLibrary(const Call& call) {
  // Results for half come from the float function, whose error vanishes in the rounding.
  for (const bool halfAsFloat : {false, true}) {
    for (const StringRef prefix : {"relaxed_", ""}) {
      if (!prefix.empty() && !call.relaxedMath) continue;
      const std::string name = scalarName(call, prefix, halfAsFloat);
      if (librarySize(name) == 0) continue;
      const bool itself = name == call.inst.getCalledFunction()->getName();
      return itself ? nullptr : callScalar(call, name, halfAsFloat);
    }
  }
  return nullptr;
}

Value* expand(const Call& call) {
  for (auto* family :
       {expandWorkItem, expandFloat, expandInteger, expandRelational, expandConversion,
        expandMemory, expandAtomic, expandImage, expandMatrix, expandCollective}) {
    if (Value* value = family(call)) return value;
  }
  // Where the library has the very overload, it is not one that works element by element.
  const bool vectors =
      any_of(call.inst.args(), [](Value* v) { return v->getType()->isVectorTy(); });
  if (vectors && librarySize(call.inst.getCalledFunction()->getName()) != 0) return nullptr;
  return expandFromLibrary(call);
}

Value* expandUnmangled(Builder& b, CallInst& call, StringRef name) {
  if (name == "printf") return expandPrintf(b, call);
  if (name != "__to_global" && name != "__to_local" && name != "__to_private") return nullptr;
  Value* inside =
      callByName(b, "__zep_points_into", b.getInt1Ty(),
                 {call.getArgOperand(0), b.getInt32(call.getType()->getPointerAddressSpace())});
  return b.CreateSelect(inside, b.CreateAddrSpaceCast(call.getArgOperand(0), call.getType()),
                        Constant::getNullValue(call.getType()));
}

}  // namespace

void expandBuiltins(Function& function, bool relaxedMath) {
  SmallVector<CallInst*, 32> calls;
  for (Instruction& inst : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&inst);
    const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && callee->isDeclaration() && !callee->isIntrinsic()) {
      calls.push_back(call);
    }
  }
  for (CallInst* inst : calls) {
    Function& callee = *inst->getCalledFunction();
    // What counts is the declaration's attributes, which describeDeclaration makes exact.
    inst->setAttributes({});
    IRBuilder<> builder(inst);
    if (isa<FPMathOperator>(inst)) builder.setFastMathFlags(inst->getFastMathFlags());
    const std::optional<Signature> signature = demangle(callee.getName());
    Value* value = signature ? expand({builder, *inst, *signature, signature->name, relaxedMath})
                             : expandUnmangled(builder, *inst, callee.getName());
    if (value == nullptr) continue;
    if (value == inst ? !inst->use_empty() : value->getType() != inst->getType())
      throw BuildError("'" + callee.getName().str() + "' is declared unlike the builtin");
    if (value != inst) inst->replaceAllUsesWith(value);
    inst->eraseFromParent();
  }
}

}  // namespace zeppole::front
