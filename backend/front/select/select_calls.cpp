// Intrinsics, and the __zep_ functions by which the builtin library names hardware operations.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicInst.h>

#include "backend/front/builtins/emit.h"
#include "backend/front/select/selector.h"

namespace zeppole::front {

using namespace llvm;
using ir::immediate;
using ir::Op;
using isa::MathFunction;
using zebin::ArgType;

namespace {

constexpr uint32_t kLocalFenceFlag = 1;
constexpr uint32_t kGlobalFenceFlag = 2;
constexpr uint32_t kImageFenceFlag = 4;
constexpr uint32_t kBeyondGroupFlag = 8;
constexpr uint32_t kGroupIdDwords[] = {1, 6, 7};  // in r0

MathFunction mathFunctionNamed(StringRef name) {
  return StringSwitch<MathFunction>(name)
      .Case("rcp", MathFunction::Inv)
      .Case("sqrt", MathFunction::Sqrt)
      .Case("rsqrt", MathFunction::Rsqrt)
      .Case("exp2", MathFunction::Exp)
      .Case("log2", MathFunction::Log)
      .Case("sin", MathFunction::Sin)
      .Case("cos", MathFunction::Cos)
      .Default(MathFunction::None);
}

std::optional<ArgType> rangeNamed(StringRef name) {
  return StringSwitch<std::optional<ArgType>>(name)
      .Case("local_size", ArgType::LocalSize)
      .Case("enqueued_local_size", ArgType::EnqueuedLocalSize)
      .Case("num_groups", ArgType::GroupCount)
      .Case("global_size", ArgType::GlobalSize)
      .Case("global_offset", ArgType::GlobalIdOffset)
      .Default(std::nullopt);
}

}  // namespace

Selector::Parts Selector::call(const CallInst& call) {
  Parts parts;
  if (const auto* builtin = dyn_cast<IntrinsicInst>(&call)) {
    const Intrinsic::ID id = builtin->getIntrinsicID();
    const bool isHint = builtin->isAssumeLikeIntrinsic() && call.getType()->isVoidTy();
    if (isHint || id == Intrinsic::trap || id == Intrinsic::donothing) return parts;
    for (unsigned i = 0; i < widthOf(call.getType()); ++i) append(parts, intrinsic(call, i));
    return parts;
  }

  StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front("__zep_")) unsupported(call);
  if (const MathFunction function = mathFunctionNamed(name); function != MathFunction::None) {
    return {b_.math(function, ir::Type::F, {partsOf(call.getArgOperand(0))[0]})};
  }
  if (name.consume_front("image_")) return imageOperation(name, call);
  if (name.consume_front("matrix_")) return matrixProduct(name, call);
  if (name == "barrier") {
    entry_.env.barrierCount = 1;
    b_.append({Op::Barrier, ir::Type::UD, {}});
  } else if (name == "fence") {
    fence(elementOf(call.getArgOperand(0)).low.id);
  } else if (name == "printf_buffer") {
    parts =
        readPayload(payload_.place({.type = ArgType::PrintfBuffer, .size = 8}, 8), call.getType());
  } else if (const Operand result = workItemQuery(name, call); !result.isNone()) {
    if (const std::optional<ConstantRange> range = call.getRange()) {
      kernel_.values[result.id].bits = range->getActiveBits();
    }
    parts.push_back(result);
  } else {
    parts.push_back(subGroupOperation(name, call));
  }
  return parts;
}

void Selector::fence(uint32_t flags) {
  const auto append = [&](ir::Space space) {
    ir::Access& access = b_.append({Op::Fence, ir::Type::UD, {}})->access;
    access.space = space;
    access.beyondGroup = space != ir::Space::Local && (flags & kBeyondGroupFlag) != 0;
  };
  const bool global = (flags & kGlobalFenceFlag) != 0;
  if ((flags & kLocalFenceFlag) != 0 && (!global || options_.device.features.slmFence))
    append(ir::Space::Local);
  if (global) append(ir::Space::Surface);
  if ((flags & kImageFenceFlag) != 0) {
    entry_.env.hasFenceForImageAccess = true;
    b_.append({Op::SamplerFlush, ir::Type::UD, {}});
  }
}

ir::Operand Selector::workItemQuery(StringRef name, const CallInst& call) {
  if (name == "work_dim")
    return input(payload_.place({.type = ArgType::WorkDimensions, .size = 4}));
  const std::optional<ArgType> range = rangeNamed(name);
  if (!range && name != "local_id" && name != "group_id") return {};
  const Operand dimension = elementOf(call.getArgOperand(0)).low;
  if (!dimension.isImmediate() || dimension.id > 2) unsupported(call);
  if (range) return input(payload_.place({.type = *range, .size = 12}) + 4 * dimension.id);
  if (name == "local_id") return atStart({Op::LocalId, ir::Type::UD, {dimension}});
  return atStart({Op::Header, ir::Type::UD, {immediate(kGroupIdDwords[dimension.id])}});
}

ir::Operand Selector::subGroupOperation(StringRef name, const CallInst& call) {
  const auto argument = [&](unsigned position) {
    return elementOf(call.getArgOperand(position)).low;
  };
  const auto emit = [&](Op op, std::initializer_list<Operand> sources) {
    return b_.emit(op, ir::Type::UD, sources);
  };
  if (name == "sub_group_size")
    return atStart({Op::MadWidth, ir::Type::D, {immediate(0), immediate(1)}});
  if (name == "lane") return atStart({Op::LaneId, ir::Type::UD, {}});
  if (name == "shuffle") return emit(Op::Shuffle, {argument(0), argument(1)});
  if (name == "ballot") return emit(Op::Ballot, {argument(0)});
  if (name != "read_first") unsupported(call);
  return emit(Op::Shuffle, {argument(0), emit(Op::LowestBit, {emit(Op::Ballot, {ir::kTrue})})});
}

}  // namespace zeppole::front
