// Kernel arguments. Each is declared even if it is unused, because runtimes count them so.
#include <llvm/IR/Operator.h>

#include "backend/front/error.h"
#include "backend/front/select/selector.h"
#include "backend/front/target_info.h"

namespace zeppole::front {

using namespace llvm;
using ir::immediate;
using zebin::ArgType;

namespace {

constexpr uint64_t kMostArgumentBytes = 2048;

// Collects the pointers derived from `pointer`, with their offsets. Fails unless all are constant
// and only read.
bool findFields(const Value* pointer, int64_t offset, uint64_t size, const DataLayout& layout,
                SmallVectorImpl<std::pair<const Value*, uint32_t>>& fields) {
  fields.emplace_back(pointer, offset);
  return all_of(pointer->users(), [&](const User* user) {
    if (llvm::isa<LoadInst>(user))
      return offset >= 0 && offset + layout.getTypeStoreSize(user->getType()) <= size;
    APInt step(64, 0);
    const auto* gep = dyn_cast<GEPOperator>(user);
    return gep != nullptr && gep->accumulateConstantOffset(layout, step) &&
           findFields(gep, offset + step.getSExtValue(), size, layout, fields);
  });
}

zebin::PayloadArgument byValue(const Argument& argument, uint64_t size) {
  if (size > kMostArgumentBytes) {
    throw BuildError("an argument of kernel '" + argument.getParent()->getName().str() +
                     "' is larger than " + std::to_string(kMostArgumentBytes) + " bytes");
  }
  return {.size = static_cast<uint32_t>(size),
          .argIndex = static_cast<int32_t>(argument.getArgNo())};
}

}  // namespace

ir::Operand Selector::atStart(const ir::Inst& inst) {
  ir::Builder prologue(kernel_);
  return prologue.emit(inst);
}

ir::Operand Selector::input(uint32_t offset) {
  return atStart({ir::Op::Input, ir::Type::UD, {immediate(offset)}});
}

Selector::Parts Selector::readPayload(uint32_t offset, Type* type) {
  const unsigned skip = offset % 4 * 8;
  const uint32_t end = offset + layout_.getTypeStoreSize(type);
  Parts dwords;
  for (uint32_t next = offset / 4 * 4; next < end; next += 4) {
    if (skip != 0 && !dwords.empty()) {
      dwords.back() = b_.bitOr(dwords.back(), b_.shl(input(next), immediate(32 - skip)));
    }
    dwords.push_back(b_.shr(input(next), immediate(skip)));
  }
  return unpack(dwords, type);
}

void Selector::declareArgument(const Argument& argument) {
  Type* type = argument.getType();
  if (argument.hasByValAttr()) return declareStruct(argument);
  if (type->isTargetExtTy()) return declareImageOrSampler(argument);
  if (!type->isPointerTy()) {
    const uint32_t offset = payload_.place(byValue(argument, layout_.getTypeAllocSize(type)));
    parts_[&argument] = keep(readPayload(offset, type));
    return;
  }
  if (type->getPointerAddressSpace() != kLocal) return declareBuffer(argument);
  const uint32_t offset =
      payload_.place({.type = ArgType::ByPointer,
                      .size = 4,
                      .argIndex = static_cast<int32_t>(argument.getArgNo()),
                      .addressMode = zebin::AddressMode::Slm,
                      .addressSpace = zebin::AddressSpace::Local,
                      .access = zebin::Access::ReadWrite,
                      .slmAlignment = static_cast<uint32_t>(
                          std::max(argument.getParamAlign().valueOrOne(), Align(4)).value())});
  parts_[&argument] =
      keep({b_.add(input(offset), immediate(bias_ + entry_.env.slmSize)), ir::kFalse});
}

void Selector::declareBuffer(const Argument& argument) {
  const Origins::Usage usage = origins_.usageOf(&argument);
  const bool isConstant = argument.getType()->getPointerAddressSpace() == kConstant;
  const auto index = static_cast<int32_t>(argument.getArgNo());
  zebin::PayloadArgument entry{
      .type = ArgType::ByPointer,
      .size = 8,
      .argIndex = index,
      .addressMode = zebin::AddressMode::Stateless,
      .addressSpace = isConstant ? zebin::AddressSpace::Constant : zebin::AddressSpace::Global,
      .access = usage.written && !isConstant ? zebin::Access::ReadWrite : zebin::Access::ReadOnly};
  const bool stateless = options_.hugeBuffers || options_.debug.has(Debug::Stateless);
  if (!stateless && payload_.hasFreeSurface()) {
    surfaces_[&argument] = payload_.bind(entry);
    surfaceOffsets_[&argument] =
        input(payload_.place({.type = ArgType::BufferOffset, .size = 4, .argIndex = index}));
    entry = {.type = ArgType::BufferAddress, .size = 8, .argIndex = index};
    if (!usage.needsAddress) {
      parts_[&argument] = keep({ir::kFalse, ir::kFalse});
      return;
    }
  }
  parts_[&argument] = keep(readPayload(payload_.place(entry, 8), argument.getType()));
}

void Selector::declareStruct(const Argument& argument) {
  const uint64_t size = layout_.getTypeAllocSize(argument.getParamByValType());
  const uint32_t start = payload_.place(byValue(argument, size));
  SmallVector<std::pair<const Value*, uint32_t>> fields;
  if (findFields(&argument, 0, size, layout_, fields)) {
    for (const auto& [pointer, offset] : fields) payloadOffsets_[pointer] = start + offset;
    return;
  }
  const uint32_t copy = allocatePrivate(size, argument.getParamAlign().valueOrOne());
  parts_[&argument] = keep({immediate(copy), ir::kFalse});
  Parts dwords;
  for (uint32_t offset = 0; offset < size; offset += 4) dwords.push_back(input(start + offset));
  store(addressOf(&argument), dwords, 4 * dwords.size(), Align(4));
}

}  // namespace zeppole::front
