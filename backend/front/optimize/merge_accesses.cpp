#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "backend/front/builtins/emit.h"
#include "backend/front/optimize/memory.h"
#include "backend/front/optimize/polynomial.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// One message moves up to four aligned dwords a lane, or up to four bytes from anywhere.
constexpr unsigned kMessageBytes = 16;
// How many other accesses one may pass; more would cost compile time and registers.
constexpr size_t kMaxDistance = 128;

struct Access {
  Instruction* inst;
  size_t group;  // those of one group differ only in `offset`; 0 for what cannot be merged
  int64_t offset;
  unsigned bytes;
  size_t position;  // among the block's instructions that touch memory
  size_t movedTo;   // where it happens once it is merged

  bool isLoad() const { return isa<LoadInst>(inst); }
};

using Run = SmallVector<Access*, 4>;

bool canMerge(const Instruction& inst) {
  if (!isa<LoadInst, StoreInst>(inst) || inst.isVolatile() || inst.isAtomic()) return false;
  const unsigned bits = getLoadStoreType(&inst)->getScalarSizeInBits();
  // Private memory interleaves its lanes by dwords.
  return bits >= 8 && isPowerOf2_32(bits) && getLoadStoreAddressSpace(&inst) != kPrivate;
}

class BlockMerger {
 public:
  BlockMerger(BasicBlock& block, AddressAnalysis& addresses, BatchAAResults& aliases)
      : aliases_(aliases) {
    std::map<std::pair<Value*, SmallVector<Polynomial::Term, 4>>, size_t> groups;
    for (Instruction& inst : block) {
      if (!inst.mayReadOrWriteMemory() || isa<IntrinsicInst>(inst)) continue;
      Access access{.inst = &inst, .position = accesses_.size(), .movedTo = accesses_.size()};
      if (canMerge(inst)) {
        const Address address = addresses.loose(getLoadStorePointerOperand(&inst));
        access.group = groups.try_emplace({address.base, address.offset.terms}, groups.size() + 1)
                           .first->second;
        access.offset = address.offset.constant;
        access.bytes = getLoadStoreType(&inst)->getPrimitiveSizeInBits() / 8;
      }
      accesses_.push_back(access);
    }
  }

  void findRuns(std::vector<std::vector<Access>>& runs) {
    SmallVector<Access*> order;
    for (Access& access : accesses_) {
      if (access.group != 0 && access.bytes < kMessageBytes) order.push_back(&access);
    }
    std::ranges::sort(order, {}, [](const Access* a) {
      return std::tuple(a->group, a->isLoad(), a->offset, a->position);
    });
    for (size_t i = 0; i < order.size(); ++i) {
      const Run run = longestRun(ArrayRef(order).drop_front(i).take_front(kMaxDistance));
      if (run.size() < 2) continue;
      const size_t place = placeOf(run);
      runs.emplace_back();
      for (Access* access : run) {
        access->movedTo = place;
        runs.back().push_back(*access);
        taken_.insert(access);
      }
    }
  }

 private:
  // Loads rise to the first, and stores sink to the last.
  static size_t placeOf(const Run& run) {
    const auto [first, last] = std::ranges::minmax(run, {}, &Access::position);
    return run[0]->isLoad() ? first->position : last->position;
  }

  bool conflict(const Access& access, const Access& other) {
    if (access.isLoad() && !other.inst->mayWriteToMemory()) return false;
    if (access.group == other.group) {
      return access.offset < other.offset + other.bytes &&
             other.offset < access.offset + access.bytes;
    }
    const ModRefInfo effect = aliases_.getModRefInfo(other.inst, MemoryLocation::get(access.inst));
    return access.isLoad() ? isModSet(effect) : isModOrRefSet(effect);
  }

  // An access passes all that now happen between its old place and its new one.
  bool canMove(const Run& run) {
    const size_t place = placeOf(run);
    for (const Access* access : run) {
      const auto [low, high] = std::minmax(access->position, place);
      if (high - low > kMaxDistance) return false;
      const size_t end = std::min(accesses_.size(), high + kMaxDistance + 1);
      for (size_t i = low - std::min(low, kMaxDistance); i < end; ++i) {
        const Access& other = accesses_[i];
        const bool between = other.movedTo >= low && other.movedTo <= high;
        if (between && !is_contained(run, &other) && conflict(*access, other)) return false;
      }
    }
    return true;
  }

  Run longestRun(ArrayRef<Access*> candidates) {
    const Access& head = *candidates[0];
    if (taken_.contains(&head)) return {};
    const unsigned limit = getLoadStoreAlignment(head.inst) >= 4 ? kMessageBytes : 4;
    const auto elementBits = [](const Access& a) {
      return getLoadStoreType(a.inst)->getScalarSizeInBits();
    };
    Run run{candidates[0]};
    size_t whole = 1;
    unsigned bytes = head.bytes;
    for (Access* next : candidates.drop_front()) {
      if (next->group != head.group || next->isLoad() != head.isLoad() ||
          next->offset > head.offset + bytes)
        break;
      if (next->offset < head.offset + bytes || bytes + next->bytes > limit ||
          elementBits(*next) != elementBits(head) || taken_.contains(next))
        continue;
      run.push_back(next);
      if (!canMove(run)) {
        run.pop_back();
        continue;
      }
      bytes += next->bytes;
      if (bytes == 2 || bytes % 4 == 0) whole = run.size();
    }
    run.resize(whole);
    return run;
  }

  BatchAAResults& aliases_;
  std::vector<Access> accesses_;
  SmallPtrSet<const Access*, 16> taken_;
};

void merge(const std::vector<Access>& run) {
  const Access& head = run.front();
  const Access& place = *std::ranges::find(run, head.movedTo, &Access::position);
  IRBuilder<> b(place.inst);
  const unsigned elementBits = getLoadStoreType(head.inst)->getScalarSizeInBits();
  const auto indexAt = [&](int64_t offset) {
    return static_cast<unsigned>(offset - head.offset) * 8 / elementBits;
  };
  Type* element = b.getIntNTy(elementBits);
  Type* type = FixedVectorType::get(element, indexAt(run.back().offset + run.back().bytes));
  Value* pointer = getLoadStorePointerOperand(place.inst);
  if (&place != &head) pointer = b.CreatePtrAdd(pointer, b.getInt64(head.offset - place.offset));
  const Align alignment = getLoadStoreAlignment(head.inst);

  Value* whole = head.isLoad() ? static_cast<Value*>(b.CreateAlignedLoad(type, pointer, alignment))
                               : PoisonValue::get(type);
  for (const Access& access : run) {
    Type* own = getLoadStoreType(access.inst);
    const unsigned first = indexAt(access.offset);
    if (head.isLoad()) {
      Value* part = own->isVectorTy()
                        ? b.CreateShuffleVector(whole, createSequentialMask(first, widthOf(own), 0))
                        : b.CreateExtractElement(whole, first);
      access.inst->replaceAllUsesWith(b.CreateBitCast(part, own));
      continue;
    }
    Value* part = b.CreateBitCast(access.inst->getOperand(0), integerLike(own));
    for (unsigned i = 0; i < widthOf(own); ++i) {
      whole = b.CreateInsertElement(
          whole, own->isVectorTy() ? b.CreateExtractElement(part, i) : part, first + i);
    }
  }
  if (!head.isLoad()) b.CreateAlignedStore(whole, pointer, alignment);
  for (const Access& access : run) access.inst->eraseFromParent();
}

}  // namespace

bool mergeAccesses(Function& kernel, AAResults& aliases, bool hugeBuffers) {
  AddressAnalysis addresses(kernel.getDataLayout(), hugeBuffers);
  BatchAAResults batch(aliases);
  std::vector<std::vector<Access>> runs;
  for (BasicBlock& block : kernel) BlockMerger(block, addresses, batch).findRuns(runs);
  for (const std::vector<Access>& run : runs) merge(run);
  return !runs.empty();
}

}  // namespace zeppole::front
