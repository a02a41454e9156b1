// Pointers, loads, stores and atomics.
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "backend/front/error.h"
#include "backend/front/select/selector.h"
#include "backend/front/target_info.h"

namespace zeppole::front {

using namespace llvm;
using ir::immediate;
using ir::Op;
using ir::Space;

namespace {

constexpr uint64_t kMostPrivateBytes = 1 << 20;
constexpr uint64_t kMostLocalBytes = 1 << 24;

// How many of the `left` bytes one message moves. Private memory interleaves the lanes by dwords,
// so there it cannot pass the end of one.
unsigned chunkSize(Space space, unsigned left, Align alignment) {
  const unsigned most = space == Space::Private ? std::min<uint64_t>(alignment.value(), 4)
                        : alignment >= 4        ? 16
                                                : 4;
  return left >= 4 ? std::min(left / 4 * 4, most) : std::min(std::bit_floor(left), most);
}

bool isUsedIn(const Value& value, const Function& function) {
  return any_of(value.users(), [&](const User* user) {
    const auto* inst = dyn_cast<Instruction>(user);
    return inst != nullptr ? inst->getFunction() == &function : isUsedIn(*user, function);
  });
}

std::optional<isa::AtomicOp> atomicOpOf(AtomicRMWInst::BinOp op) {
  switch (op) {
    case AtomicRMWInst::Xchg: return isa::AtomicOp::Exchange;
    case AtomicRMWInst::Add: return isa::AtomicOp::Add;
    case AtomicRMWInst::Sub: return isa::AtomicOp::Subtract;
    case AtomicRMWInst::And: return isa::AtomicOp::And;
    case AtomicRMWInst::Or: return isa::AtomicOp::Or;
    case AtomicRMWInst::Xor: return isa::AtomicOp::Xor;
    case AtomicRMWInst::Max: return isa::AtomicOp::SignedMax;
    case AtomicRMWInst::Min: return isa::AtomicOp::SignedMin;
    case AtomicRMWInst::UMax: return isa::AtomicOp::UnsignedMax;
    case AtomicRMWInst::UMin: return isa::AtomicOp::UnsignedMin;
    default: return std::nullopt;
  }
}

}  // namespace

uint32_t Selector::allocatePrivate(uint64_t size, Align alignment) {
  const uint64_t offset = alignTo(kernel_.privateBytes, alignment);
  if (size > kMostPrivateBytes || offset > kMostPrivateBytes) {
    throw BuildError("kernel '" + kernel_.name + "' uses too much private memory");
  }
  kernel_.privateBytes = alignTo(offset + size, 4);
  return bias_ + offset;
}

// Local arguments follow the variables, and runtimes count their offsets from there.
void Selector::layOutLocalVariables() {
  uint64_t size = 0;
  for (const GlobalVariable& variable : function_.getParent()->globals()) {
    if (variable.getAddressSpace() != kLocal || !isUsedIn(variable, function_)) continue;
    Type* type = variable.getValueType();
    size = alignTo(size, variable.getAlign().value_or(layout_.getABITypeAlign(type)));
    localOffsets_[&variable] = size;
    size += alignTo(layout_.getTypeAllocSize(type), 4);
    if (size > kMostLocalBytes)
      throw BuildError("kernel '" + kernel_.name + "' uses too much local memory");
  }
  for (const Argument& argument : function_.args()) {
    if (argument.getType() == PointerType::get(argument.getContext(), kLocal)) {
      size = alignTo(size, argument.getParamAlign().valueOrOne());
    }
  }
  entry_.env.slmSize = size;
}

Selector::Parts Selector::addressOfVariable(const GlobalVariable& variable, int64_t offset) {
  if (variable.getAddressSpace() != kLocal) {
    const auto half = [&](Op op) {
      return b_.emit(op, ir::Type::UD, {immediate(symbols_.at(&variable)), immediate(offset)});
    };
    return {half(Op::AddressLow), half(Op::AddressHigh)};
  }
  return {immediate(bias_ + localOffsets_.at(&variable) + offset), ir::kFalse};
}

bool Selector::hasSurface(const Value* pointer) const {
  return pointer->getType()->isPointerTy() && surfaces_.contains(origins_.of(pointer));
}

// A null or undefined pointer that is merged with a real one has none.
ir::Operand Selector::surfaceOffset(const Value* pointer) {
  return surfaceOffsets_.lookup_or(pointer, ir::kFalse);
}

void Selector::deriveSurfaceOffset(const Instruction& inst) {
  Operand offset = surfaceOffset(inst.getOperand(0));
  if (const auto* gep = dyn_cast<GEPOperator>(&inst)) {
    offset = b_.add(offset, offsetOf(*gep, 0, 32).low);
  } else if (llvm::isa<SelectInst>(inst)) {
    offset = b_.select(partsOf(inst.getOperand(0))[0], surfaceOffset(inst.getOperand(1)),
                       surfaceOffset(inst.getOperand(2)));
  }
  surfaceOffsets_[&inst] = offset;
}

Int Selector::offsetOf(const GEPOperator& gep, unsigned index, unsigned bits) {
  Int sum = Integers::constant(0, bits);
  uint64_t fixed = 0;
  for (auto step = gep_type_begin(gep); step != gep_type_end(gep); ++step) {
    const Int position = ints_.resize(elementOf(step.getOperand(), index), bits, true);
    if (StructType* record = step.getStructTypeOrNull()) {
      fixed += layout_.getStructLayout(record)->getElementOffset(position.low.id);
    } else {
      const uint64_t stride = step.getSequentialElementStride(layout_);
      sum = ints_.add(sum, ints_.multiply(position, Integers::constant(stride, bits)));
    }
  }
  return ints_.add(sum, Integers::constant(fixed, bits));
}

Int Selector::advance(const GEPOperator& gep, unsigned index) {
  const Int base = elementOf(gep.getPointerOperand(), index);
  if (hasSurface(&gep) && !origins_.usageOf(origins_.of(&gep)).needsAddress) return base;
  const unsigned space = gep.getPointerAddressSpace();
  if (space != kPrivate && space != kLocal) return ints_.add(offsetOf(gep, index, 64), base);
  return {b_.add(base.low, offsetOf(gep, index, 32).low), base.high, 64};
}

Selector::Address Selector::addressOf(const Value* pointer) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  if (space == kPrivate || space == kLocal) {
    const Operand where = b_.subtract(elementOf(pointer).low, immediate(bias_));
    return {{.space = space == kLocal ? Space::Local : Space::Private}, {where}};
  }

  const Value* origin = origins_.of(pointer);
  const Origins::Usage usage = origins_.usageOf(origin);
  const auto* argument = dyn_cast_or_null<Argument>(origin);
  const bool alone = argument != nullptr && argument->hasNoAliasAttr() && !usage.escapes;
  ir::Access access{.space = Space::Flat,
                    .invariant = space == kConstant || (alone && !usage.written)};
  if (!hasSurface(pointer)) return {access, elementOf(pointer)};
  access.space = Space::Surface;
  access.surface = surfaces_[origin];
  access.restricted = alone;
  return {access, {surfaceOffset(pointer)}};
}

// A message with its address in place.
ir::Inst Selector::message(Op op, const Address& address, unsigned offset, Align alignment) {
  ir::Inst inst(op, ir::Type::UD, {});
  inst.access = address.access;
  inst.access.packed = address.access.space == Space::Surface || options_.device.features.lsc;
  if (address.access.space != Space::Private) {
    const Int where = ints_.add(address.where, Integers::constant(offset, address.where.bits));
    inst.addSource(where.low);
    if (where.isWide()) inst.addSource(where.high);
    return inst;
  }

  // Lanes that use the same offset share cache lines, because their dwords are neighbours.
  if (privateBase_.isNone()) {
    ir::Builder prologue(kernel_);
    const Operand lane = prologue.emit(Op::LaneId, ir::Type::UD, {});
    privateBase_ = prologue.add(prologue.shl(lane, immediate(2)),
                                prologue.emit(Op::ScratchBase, ir::Type::UD, {}));
  }
  const auto interleave = [&](Operand base, Operand dwordOffset) {
    return b_.emit(Op::MadWidth, ir::Type::D, {base, dwordOffset});
  };
  if (alignment >= 4) {
    const Operand dword =
        interleave(interleave(privateBase_, address.where.low), immediate(offset / 4 * 4));
    inst.addSource(b_.add(dword, immediate(offset % 4)));
  } else {
    const Operand where = b_.add(address.where.low, immediate(offset));
    inst.addSource(interleave(b_.add(privateBase_, b_.bitAnd(where, immediate(3))),
                              b_.bitAnd(where, immediate(~3U))));
  }
  return inst;
}

Selector::Parts Selector::resultsOf(ir::Inst inst, unsigned count) {
  inst.resultCount = count;
  const ir::Inst* placed = b_.append(inst);
  Parts results;
  for (unsigned i = 0; i < count; ++i) results.push_back(ir::value(placed->resultId(i)));
  return results;
}

Selector::Parts Selector::load(const LoadInst& inst) {
  const auto field = payloadOffsets_.find(inst.getPointerOperand());
  if (field != payloadOffsets_.end()) return readPayload(field->second, inst.getType());

  Address address = addressOf(inst.getPointerOperand());
  address.access.isVolatile = !inst.isSimple();
  address.access.invariant &= inst.isSimple();
  const Align alignment = inst.getAlign();
  unsigned size = layout_.getTypeStoreSize(inst.getType());
  // The rest of an aligned dword is there to be read.
  if (alignment >= 4 && size != 1 && size != 2) size = alignTo(size, 4);
  Parts dwords;
  for (unsigned offset = 0, chunk = 0; offset < size; offset += chunk) {
    chunk = chunkSize(address.access.space, size - offset, alignment);
    ir::Inst read = message(Op::Load, address, offset, alignment);
    if (alignment < 4 || chunk < 4) read.access.bytes = chunk;
    const Parts results = resultsOf(read, divideCeil(chunk, 4));
    if (offset % 4 == 0) {
      dwords.append(results);
    } else {
      dwords.back() = b_.insert(dwords.back(), results[0], offset % 4 * 8, chunk * 8);
    }
  }
  return unpack(dwords, inst.getType());
}

void Selector::store(const Address& address, PartsRef dwords, unsigned size, Align alignment) {
  for (unsigned offset = 0, chunk = 0; offset < size; offset += chunk) {
    chunk = chunkSize(address.access.space, size - offset, alignment);
    ir::Inst write = message(Op::Store, address, offset, alignment);
    if (alignment < 4 || chunk < 4) write.access.bytes = chunk;
    for (const Operand& dword : dwords.slice(offset / 4, divideCeil(chunk, 4))) {
      write.addSource(b_.shr(dword, immediate(offset % 4 * 8)));
    }
    b_.append(write);
  }
}

void Selector::store(const StoreInst& inst) {
  const Value* data = inst.getValueOperand();
  Type* type = data->getType();
  Parts dwords = pack(partsOf(data), type);
  if (const unsigned bits = layout_.getTypeSizeInBits(type); bits % 8 != 0) {
    dwords.back() = b_.bitAnd(dwords.back(), immediate(ir::lowMask(bits % 32)));
  }
  Address address = addressOf(inst.getPointerOperand());
  address.access.isVolatile = !inst.isSimple();
  store(address, dwords, layout_.getTypeStoreSize(type), inst.getAlign());
}

Selector::Parts Selector::atomic(const Instruction& inst) {
  const Value* pointer = inst.getOperand(0);
  const Int operand = elementOf(inst.getOperand(1));
  Address address = addressOf(pointer);
  if (operand.isWide() && address.access.space == Space::Surface) {
    address = {{.space = Space::Flat}, elementOf(pointer)};
  }
  const auto* update = dyn_cast<AtomicRMWInst>(&inst);
  const auto op =
      update != nullptr ? atomicOpOf(update->getOperation()) : isa::AtomicOp::CompareExchange;
  if (!op || operand.bits < 32 || (operand.isWide() && address.access.space != Space::Flat)) {
    unsupported(inst);
  }
  entry_.env.hasGlobalAtomics |= address.access.space != Space::Local;

  ir::Inst change = message(Op::Atomic, address, 0, Align(4));
  change.access.bytes = operand.bits / 8;
  change.access.atomic = *op;
  const bool steps = !operand.isWide() && (operand.low.is(1) || operand.low.is(~0U));
  if (steps && (op == isa::AtomicOp::Add || op == isa::AtomicOp::Subtract)) {
    const bool up = operand.low.is(1) == (op == isa::AtomicOp::Add);
    change.access.atomic = up ? isa::AtomicOp::Increment : isa::AtomicOp::Decrement;
  } else {
    for (const Value* data : drop_begin(inst.operand_values())) {
      for (const Operand& part : partsOf(data)) change.addSource(part);
    }
  }
  Parts old = resultsOf(change, operand.bits / 32);
  if (update == nullptr) {
    old.push_back(
        ints_.compare(ir::Condition::Eq, false, {old[0], old.back(), operand.bits}, operand));
  }
  return old;
}

}  // namespace zeppole::front
