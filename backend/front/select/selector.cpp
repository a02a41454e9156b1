// Values, their parts, and control flow.
#include "backend/front/select/selector.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "backend/front/builtins/emit.h"
#include "backend/front/error.h"
#include "backend/front/select/block_order.h"
#include "backend/front/target_info.h"

namespace zeppole::front {

using namespace llvm;
using ir::immediate;
using ir::Op;

namespace {

bool comparesOffsetWithNull(const Function& function) {
  return any_of(instructions(function), [](const Instruction& inst) {
    return llvm::isa<ICmpInst>(inst) && any_of(inst.operand_values(), [](const Value* operand) {
             // Clang writes these null pointers as casts of the generic one.
             return llvm::isa<ConstantPointerNull>(operand->stripPointerCasts()) &&
                    is_contained({kPrivate, kLocal}, operand->getType()->getPointerAddressSpace());
           });
  });
}

bool isHuge(const Value* value) { return value->getType()->getScalarSizeInBits() > 64; }

}  // namespace

void selectInstructions(Function& function, const SymbolTable& symbols,
                        const CodegenOptions& options, ir::Kernel& kernel, zebin::Kernel& entry) {
  loopOverAddressWindows(function, options.hugeBuffers);
  const std::vector<BasicBlock*> order = orderBlocks(function);
  Selector(function, symbols, options, kernel, entry).run(order);
}

Selector::Selector(const Function& function, const SymbolTable& symbols,
                   const CodegenOptions& options, ir::Kernel& kernel, zebin::Kernel& entry)
    : function_(function),
      layout_(function.getDataLayout()),
      symbols_(symbols),
      options_(options),
      kernel_(kernel),
      entry_(entry),
      b_(kernel),
      ints_(b_),
      payload_(entry),
      origins_(function),
      bias_(comparesOffsetWithNull(function) ? 1U << 28 : 0) {}

// Block 0 gathers what the thread starts with, and so stays open to the end.
void Selector::run(ArrayRef<BasicBlock*> order) {
  kernel_.blocks.resize(order.size() + 1);
  for (const auto [index, block] : enumerate(order)) blocks_[block] = index + 1;
  kernel_.addEdge(0, 1);
  layOutLocalVariables();
  for (const Argument& argument : function_.args()) declareArgument(argument);
  for (const BasicBlock* block : order) createPhis(*block);

  for (const BasicBlock* block : order) {
    b_.setBlock(blocks_[block]);
    for (const Instruction& inst : make_range(block->getFirstNonPHIIt(), std::prev(block->end()))) {
      if (payloadOffsets_.contains(&inst)) continue;
      if (hasSurface(&inst)) deriveSurfaceOffset(inst);
      const PartsRef parts = keep(select(inst));
      parts_[&inst] = parts;
    }
    leave(*block);
  }
  b_.setBlock(0);
  b_.append({Op::Jump, ir::Type::UD, {}});
  kernel_.payloadBytes = payload_.size();
  kernel_.analyseControlFlow();
}

void Selector::unsupported(const Value& value) const {
  std::string text;
  raw_string_ostream(text) << "kernel '" << function_.getName()
                           << "' needs an operation that this GPU lacks: " << value;
  throw BuildError(text);
}

void Selector::createPhis(const BasicBlock& block) {
  const ir::BlockId id = blocks_[&block];
  const auto create = [&] {
    return kernel_.blocks[id].phis.emplace_back(ir::Phi{ir::value(kernel_.createValue(id))}).result;
  };
  for (const PHINode& phi : block.phis()) {
    Parts parts(countParts(phi.getType()));
    for (Operand& part : parts) part = create();
    parts_[&phi] = keep(parts);
    if (hasSurface(&phi)) surfaceOffsets_[&phi] = create();
  }
}

void Selector::leave(const BasicBlock& block) {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (branch == nullptr) {
    b_.append({Op::End, ir::Type::UD, {}});
    return;
  }
  SmallVector<const BasicBlock*, 2> targets(successors(&block));
  if (block.getUniqueSuccessor() != nullptr) targets.resize(1);
  Operand condition;
  if (targets.size() == 2) {
    condition = partsOf(branch->getCondition())[0];
    if (const ir::Inst* inverse = kernel_.defOf(condition, Op::Not)) {
      condition = inverse->source[0];
      std::swap(targets[0], targets[1]);
    }
  }
  for (const BasicBlock* target : targets) {
    kernel_.addEdge(b_.block(), blocks_[target]);
    auto next = kernel_.blocks[blocks_[target]].phis.begin();
    for (const PHINode& phi : target->phis()) {
      const Value* incoming = phi.getIncomingValueForBlock(&block);
      for (const Operand& part : partsOf(incoming)) next++->sources.push_back(part);
      if (hasSurface(&phi)) next++->sources.push_back(surfaceOffset(incoming));
    }
  }
  b_.append(condition.isNone() ? ir::Inst(Op::Jump, ir::Type::UD, {})
                               : ir::Inst(Op::Branch, ir::Type::UD, {condition}));
}

unsigned Selector::bitsOf(Type* type) const {
  return layout_.getTypeSizeInBits(type->getScalarType());
}

void Selector::addPieces(Type* type, unsigned offset, Pieces& pieces) const {
  if (auto* record = dyn_cast<StructType>(type)) {
    for (const auto [index, field] : enumerate(record->elements())) {
      addPieces(field, offset + layout_.getStructLayout(record)->getElementOffsetInBits(index),
                pieces);
    }
  } else if (auto* array = dyn_cast<ArrayType>(type)) {
    const unsigned stride = layout_.getTypeAllocSizeInBits(array->getElementType());
    for (unsigned i = 0; i < array->getNumElements(); ++i) {
      addPieces(array->getElementType(), offset + i * stride, pieces);
    }
  } else {
    const unsigned bits = bitsOf(type);
    for (unsigned i = 0; i < widthOf(type); ++i, offset += bits) {
      for (unsigned done = 0; done < bits; done += 32) {
        pieces.push_back({offset + done, std::min(bits - done, 32U)});
      }
    }
  }
}

Selector::Pieces Selector::piecesOf(Type* type) const {
  Pieces pieces;
  addPieces(type, 0, pieces);
  return pieces;
}

unsigned Selector::countParts(Type* type) const { return piecesOf(type).size(); }

Selector::PartsRef Selector::keep(PartsRef parts) { return parts.copy(arena_); }

// A constant is selected anew for each use, in the block of that use.
Selector::PartsRef Selector::partsOf(const Value* value) {
  if (const auto* constant = dyn_cast<Constant>(value)) return keep(constantParts(*constant));
  const auto found = parts_.find(value);
  if (found == parts_.end()) unsupported(*value);
  return found->second;
}

Selector::Parts Selector::constantParts(const Constant& constant) {
  Type* type = constant.getType();
  if (constant.isNullValue() || llvm::isa<UndefValue>(constant))
    return Parts(countParts(type), ir::kFalse);
  if (type->isPointerTy()) {
    APInt offset(64, 0);
    const Value* base = constant.stripAndAccumulateConstantOffsets(layout_, offset, true);
    if (const auto* variable = dyn_cast<GlobalVariable>(base)) {
      return addressOfVariable(*variable, offset.getSExtValue());
    }
  }
  if (llvm::isa<ConstantExpr>(constant)) return select(constant);

  Parts parts;
  if (type->isAggregateType() || type->isVectorTy()) {
    for (unsigned i = 0; i < widthOf(type) ||
                         (type->isAggregateType() && constant.getAggregateElement(i) != nullptr);
         ++i) {
      parts.append(constantParts(*constant.getAggregateElement(i)));
    }
  } else if (const auto* integer = dyn_cast<ConstantInt>(&constant)) {
    // Sign extension makes `true` a truth value, and small negative numbers short immediates.
    const APInt bits = integer->getValue().sext(alignTo(bitsOf(type), 32));
    for (unsigned done = 0; done < bits.getBitWidth(); done += 32) {
      parts.push_back(immediate(bits.extractBitsAsZExtValue(32, done)));
    }
  } else if (const auto* real = dyn_cast<ConstantFP>(&constant)) {
    append(parts,
           Integers::constant(real->getValue().bitcastToAPInt().getZExtValue(), bitsOf(type)));
  } else {
    unsupported(constant);
  }
  return parts;
}

// A scalar stands for each element.
Int Selector::elementOf(const Value* value, unsigned index) {
  if (isHuge(value)) unsupported(*value);
  const unsigned bits = bitsOf(value->getType());
  if (!value->getType()->isVectorTy()) {
    index = 0;
  } else if (const auto* constant = dyn_cast<Constant>(value)) {
    if (const Constant* element = constant->getAggregateElement(index)) return elementOf(element);
  }
  const PartsRef parts = partsOf(value);
  return bits > 32 ? Int{parts[2 * index], parts[2 * index + 1], bits}
                   : Int{parts[index], {}, bits};
}

void Selector::append(Parts& parts, Int element) {
  parts.push_back(element.low);
  if (element.isWide()) parts.push_back(element.high);
}

// The value's memory image, as dwords. Bits that belong to no piece are undefined.
Selector::Parts Selector::pack(PartsRef parts, Type* type) {
  Parts dwords(divideCeil(layout_.getTypeStoreSize(type), 4));
  const auto put = [&](unsigned offset, Operand field, unsigned bits) {
    Operand& dword = dwords[offset / 32];
    if (offset % 32 == 0) {
      dword = field;
    } else {
      dword = b_.insert(dword.isNone() ? ir::kFalse : dword, field, offset % 32, bits);
    }
  };
  for (const auto [piece, part] : zip(piecesOf(type), parts)) {
    const unsigned fitting = std::min(piece.bits, 32 - piece.offset % 32);
    put(piece.offset, part, fitting);
    if (fitting < piece.bits) {
      put(piece.offset + fitting, b_.shr(part, immediate(fitting)), piece.bits - fitting);
    }
  }
  for (Operand& dword : dwords) {
    if (dword.isNone()) dword = ir::kFalse;
  }
  return dwords;
}

Selector::Parts Selector::unpack(PartsRef dwords, Type* type) {
  Parts parts;
  for (const Piece piece : piecesOf(type)) {
    const unsigned shift = piece.offset % 32;
    Operand part = b_.shr(dwords[piece.offset / 32], immediate(shift));
    if (shift + piece.bits > 32) {
      part = b_.bitOr(part, b_.shl(dwords[piece.offset / 32 + 1], immediate(32 - shift)));
    }
    parts.push_back(piece.bits == 1 ? ints_.resize({part}, 1, false).low : part);
  }
  return parts;
}

Selector::Parts Selector::select(const User& user) {
  Type* type = user.getType();
  switch (Operator::getOpcode(&user)) {
    case Instruction::Alloca: {
      const auto& variable = cast<AllocaInst>(user);
      const std::optional<TypeSize> size = variable.getAllocationSize(layout_);
      if (!size) unsupported(user);
      return {immediate(allocatePrivate(*size, variable.getAlign())), ir::kFalse};
    }
    case Instruction::Load: return load(cast<LoadInst>(user));
    case Instruction::Store: store(cast<StoreInst>(user)); return {};
    case Instruction::AtomicRMW:
    case Instruction::AtomicCmpXchg: return atomic(cast<Instruction>(user));
    case Instruction::Call: return call(cast<CallInst>(user));
    case Instruction::Freeze:
    case Instruction::AddrSpaceCast: return Parts(partsOf(user.getOperand(0)));
    case Instruction::BitCast:
      return unpack(pack(partsOf(user.getOperand(0)), user.getOperand(0)->getType()), type);
    case Instruction::Select:
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
    case Instruction::ShuffleVector:
    case Instruction::ExtractValue:
    case Instruction::InsertValue: return rearrange(user);
    default: break;
  }
  if (isHuge(&user) || any_of(user.operand_values(), isHuge)) return huge(user);
  Parts parts;
  for (unsigned i = 0; i < widthOf(type); ++i) append(parts, arithmetic(user, i));
  return parts;
}

// The operations that only choose among the parts of their operands.
Selector::Parts Selector::rearrange(const User& user) {
  const PartsRef first = partsOf(user.getOperand(0));
  Type* whole = user.getOperand(0)->getType();
  Parts parts;
  if (llvm::isa<SelectInst>(user)) {
    const PartsRef ifTrue = partsOf(user.getOperand(1));
    const PartsRef ifFalse = partsOf(user.getOperand(2));
    const bool isLogic = user.getType()->isIntOrIntVectorTy(1);
    for (size_t i = 0; i < ifTrue.size(); ++i) {
      const Operand condition = first[i * first.size() / ifTrue.size()];
      if (isLogic && ifFalse[i].is(0)) {
        parts.push_back(b_.bitAnd(condition, ifTrue[i]));
      } else if (isLogic && ifTrue[i].is(~0U)) {
        parts.push_back(b_.bitOr(condition, ifFalse[i]));
      } else {
        parts.push_back(b_.select(condition, ifTrue[i], ifFalse[i]));
      }
    }
    return parts;
  }

  if (whole->isAggregateType()) {
    const auto* extract = dyn_cast<ExtractValueInst>(&user);
    unsigned start = 0;
    for (const unsigned index :
         extract ? extract->getIndices() : cast<InsertValueInst>(user).getIndices()) {
      for (unsigned i = 0; i < index; ++i)
        start += countParts(ExtractValueInst::getIndexedType(whole, i));
      whole = ExtractValueInst::getIndexedType(whole, index);
    }
    if (extract != nullptr) return Parts(first.slice(start, countParts(whole)));
    parts.assign(first);
    copy(partsOf(user.getOperand(1)), parts.begin() + start);
    return parts;
  }

  const unsigned width = widthOf(whole);
  const unsigned each = first.size() / width;
  if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&user)) {
    const PartsRef second = partsOf(user.getOperand(1));
    for (const int from : shuffle->getShuffleMask()) {
      const unsigned index = std::max(from, 0);
      append_range(parts, (index < width ? first : second).slice(index % width * each, each));
    }
    return parts;
  }

  const bool inserts = Operator::getOpcode(&user) == Instruction::InsertElement;
  const Operand index = ints_.resize(elementOf(user.getOperand(inserts ? 2 : 1)), 32, false).low;
  const PartsRef element = inserts ? partsOf(user.getOperand(1)) : PartsRef();
  parts.assign(inserts ? first : first.take_front(each));
  for (unsigned i = inserts ? 0 : 1; i < width; ++i) {
    if (index.isImmediate() && index.id != i) continue;
    const Operand chosen = b_.compare(ir::Condition::Eq, ir::Type::UD, index, immediate(i));
    for (unsigned half = 0; half < each; ++half) {
      Operand& part = parts[inserts ? i * each + half : half];
      part = b_.select(chosen, inserts ? element[half] : first[i * each + half], part);
    }
  }
  return parts;
}

}  // namespace zeppole::front
