#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "backend/front/builtins/emit.h"
#include "backend/front/optimize/memory.h"
#include "backend/front/optimize/polynomial.h"

namespace zeppole::front {
namespace {

using namespace llvm;

constexpr uint64_t kMaxElements = 32;
// A variable index costs a select for each element that it may choose.
constexpr uint64_t kMaxChoices = 16;
constexpr uint64_t kSelectsWorthAnAccess = 8;

struct Array {
  SmallVector<Instruction*> accesses;
  SmallVector<Instruction*> markers;
  unsigned elementBytes = 0;
};

// Nothing, unless the array is only loaded and stored, and always in elements of one size.
std::optional<Array> findAccesses(AllocaInst& slot) {
  Array array;
  for (SmallVector<Value*> pointers{&slot}; !pointers.empty();) {
    for (Use& use : pointers.pop_back_val()->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst>(user) && user->getType()->isPointerTy()) {
        pointers.push_back(user);
      } else if (user->isLifetimeStartOrEnd()) {
        array.markers.push_back(user);
      } else {
        const bool isAddress =
            isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1);
        if (!isAddress || user->isVolatile() || user->isAtomic()) return std::nullopt;
        const unsigned bits = getLoadStoreType(user)->getScalarSizeInBits();
        if (bits < 8 || !isPowerOf2_32(bits) ||
            (array.elementBytes != 0 && array.elementBytes != bits / 8))
          return std::nullopt;
        array.elementBytes = bits / 8;
        array.accesses.push_back(user);
      }
    }
  }
  return array.accesses.empty() ? std::nullopt : std::optional(array);
}

// The element that an access starts at is `first` plus a variable multiple of `stride`.
struct Choice {
  Polynomial offset;
  uint64_t stride;
  uint64_t first;
};

std::optional<Choice> choiceOf(Polynomial offset, unsigned elementBytes, uint64_t elements) {
  uint64_t stride = 0;
  for (const auto& term : offset.terms) stride = std::gcd(stride, AbsoluteValue(term.factor));
  if (stride % elementBytes != 0 || offset.constant % elementBytes != 0) return std::nullopt;
  // Offsets wrap at 32 bits, which only a power of two survives.
  stride = stride == 0 ? elements : (stride & -stride) / elementBytes;
  const uint64_t first = static_cast<uint64_t>(offset.constant / elementBytes) % stride;
  return Choice{std::move(offset), stride, first};
}

bool split(AllocaInst& slot, AddressAnalysis& addresses) {
  const std::optional<Array> array = findAccesses(slot);
  const auto size = slot.getAllocationSize(slot.getDataLayout());
  if (!array || !size || *size > kMaxElements * std::min(array->elementBytes, 4U)) return false;
  const uint64_t elements = *size / array->elementBytes;
  SmallVector<Choice> choices;
  uint64_t selects = 0;
  for (Instruction* access : array->accesses) {
    const auto choice = choiceOf(addresses.exact(getLoadStorePointerOperand(access)).offset,
                                 array->elementBytes, elements);
    if (!choice || elements / choice->stride > kMaxChoices) return false;
    if (!choice->offset.terms.empty())
      selects += elements / choice->stride * widthOf(getLoadStoreType(access));
    choices.push_back(*choice);
  }
  if (selects > kSelectsWorthAnAccess * choices.size()) return false;

  IRBuilder<> b(&slot);
  Type* element = b.getIntNTy(array->elementBytes * 8);
  // Each element gets a variable of its own, so that a loop carries only those that it changes.
  SmallVector<Value*> cells;
  for (uint64_t i = 0; i < elements; ++i) cells.push_back(b.CreateAlloca(element));
  // An index may be a load from this same array, so all are used before any load is replaced.
  SmallVector<Value*> offsets;
  for (auto [access, choice] : zip(array->accesses, choices)) {
    b.SetInsertPoint(access);
    offsets.push_back(b.CreateTrunc(addresses.emit(b, choice.offset), b.getInt32Ty()));
  }
  for (auto [access, choice, offset] : zip(array->accesses, choices, offsets)) {
    b.SetInsertPoint(access);
    Type* type = getLoadStoreType(access);
    const unsigned width = widthOf(type);
    Type* bits = FixedVectorType::get(element, width);
    auto* store = dyn_cast<StoreInst>(access);
    Value* value =
        store != nullptr ? b.CreateBitCast(store->getValueOperand(), bits) : UndefValue::get(bits);
    for (uint64_t start = choice.first; start < elements; start += choice.stride) {
      Value* chosen = b.CreateICmpEQ(offset, b.getInt32(start * array->elementBytes));
      for (unsigned i = 0; i < width && start + i < elements; ++i) {
        Value* cell = b.CreateLoad(element, cells[start + i]);
        Value* part = b.CreateExtractElement(value, i);
        if (store != nullptr) {
          b.CreateStore(b.CreateSelect(chosen, part, cell), cells[start + i]);
        } else {
          value = b.CreateInsertElement(
              value, start == choice.first ? cell : b.CreateSelect(chosen, cell, part), i);
        }
      }
    }
    if (store == nullptr) access->replaceAllUsesWith(b.CreateBitCast(value, type));
  }
  for (Instruction* inst : concat<Instruction* const>(array->accesses, array->markers))
    inst->eraseFromParent();
  return true;
}

}  // namespace

bool splitPrivateArrays(Function& kernel) {
  SmallVector<AllocaInst*> slots;
  for (Instruction& inst : kernel.getEntryBlock()) {
    if (auto* slot = dyn_cast<AllocaInst>(&inst)) slots.push_back(slot);
  }
  bool changed = false;
  for (AllocaInst* slot : slots) {
    AddressAnalysis addresses(kernel.getDataLayout(), false);
    changed |= split(*slot, addresses);
  }
  return changed;
}

}  // namespace zeppole::front
