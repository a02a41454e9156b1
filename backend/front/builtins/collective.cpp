// Sub-group and work-group functions. A sub-group is the lanes of one hardware thread, and all
// exchange between them is built on a 32-bit shuffle and a ballot.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/VectorUtils.h>

#include "backend/front/builtins/call.h"

namespace zeppole::front {
namespace {

using namespace llvm;

constexpr unsigned kMaxSubGroups = 128;

Value* operation(Builder& b, StringRef name, ArrayRef<Value*> operands = {}) {
  return callByName(b, name, b.getInt32Ty(), operands);
}
Value* lane(Builder& b) { return operation(b, "__zep_lane"); }
Value* simdWidth(Builder& b) { return operation(b, "__zep_sub_group_size"); }
Value* ballot(Builder& b, Value* condition) {
  return operation(b, "__zep_ballot", {b.CreateZExt(condition, b.getInt32Ty())});
}
Value* activeLanes(Builder& b) { return ballot(b, b.getTrue()); }

Value* lowestBit(Builder& b, Value* x) {
  return b.CreateBinaryIntrinsic(Intrinsic::cttz, x, b.getFalse());
}
// -1 if there is none.
Value* highestBit(Builder& b, Value* x) {
  return b.CreateSub(b.getInt32(31), b.CreateBinaryIntrinsic(Intrinsic::ctlz, x, b.getFalse()));
}
// The lanes up to and including `last`, and those before `end`, which is below 32.
Value* lanesThrough(Builder& b, Value* last) {
  return b.CreateSub(b.CreateShl(b.getInt32(2), last), b.getInt32(1));
}
Value* lanesBefore(Builder& b, Value* end) { return b.CreateLShr(lanesThrough(b, end), 1); }

Value* subGroupId(Builder& b) {
  return b.CreateLShr(operation(b, "__zep_read_first", {localLinearId(b)}),
                      lowestBit(b, simdWidth(b)));
}
Value* subGroupCount(Builder& b, Value* items) {
  return b.CreateLShr(b.CreateAdd(items, b.CreateSub(simdWidth(b), b.getInt32(1))),
                      lowestBit(b, simdWidth(b)));
}
// The last sub-group of a work-group may be short.
Value* lastLane(Builder& b) {
  Value* first = b.CreateMul(subGroupId(b), simdWidth(b));
  Value* size = b.CreateBinaryIntrinsic(Intrinsic::umin, simdWidth(b),
                                        b.CreateSub(localLinearSize(b), first));
  return b.CreateSub(size, b.getInt32(1));
}
Value* existingLanes(Builder& b) { return lanesThrough(b, lastLane(b)); }

// Applies a 32-bit operation to all the bits of any scalar or vector.
Value* perDword(Builder& b, Value* x, function_ref<Value*(Value*)> move) {
  Type* type = x->getType();
  const unsigned bits = type->getScalarSizeInBits();
  if (bits == 64) {
    Type* dwords = FixedVectorType::get(b.getInt32Ty(), 2 * widthOf(type));
    return b.CreateBitCast(perDword(b, b.CreateBitCast(x, dwords), move), type);
  }
  Value* moved = perElement(b, {b.CreateBitCast(x, integerLike(type))}, 1, [&](ArrayRef<Value*> e) {
    return SmallVector<Value*, 2>{
        b.CreateTrunc(move(b.CreateZExt(e[0], b.getInt32Ty())), e[0]->getType())};
  })[0];
  return b.CreateBitCast(moved, type);
}

Value* shuffle(Builder& b, Value* x, Value* from) {
  from = b.CreateAnd(b.CreateZExtOrTrunc(from, b.getInt32Ty()), 31);
  // Freezing keeps what comes from an inactive lane from poisoning the lanes that ignore it.
  return perDword(b, b.CreateFreeze(x),
                  [&](Value* dword) { return operation(b, "__zep_shuffle", {dword, from}); });
}

Value* readFirst(Builder& b, Value* x) {
  return perDword(b, x, [&](Value* dword) { return operation(b, "__zep_read_first", {dword}); });
}

// Tells the selector too that all lanes hold the same.
Value* broadcast(Builder& b, Value* x, Value* from) { return readFirst(b, shuffle(b, x, from)); }

// The operator of a reduction or a scan.
class Combiner {
 public:
  Combiner(const Call& call, StringRef name)
      : b_(call.b), name_(name), type_(call.type()), isSigned_(call.isSigned()) {}

  Value* operator()(Value* x, Value* y) const {
    const bool real = type_->isFloatingPointTy();
    if (name_ == "add") return real ? b_.CreateFAdd(x, y) : b_.CreateAdd(x, y);
    if (name_ == "mul") return real ? b_.CreateFMul(x, y) : b_.CreateMul(x, y);
    if (name_ == "and") return b_.CreateAnd(x, y);
    if (name_ == "or") return b_.CreateOr(x, y);
    if (name_ == "xor") return b_.CreateXor(x, y);
    const Intrinsic::ID min = real        ? Intrinsic::minnum
                              : isSigned_ ? Intrinsic::smin
                                          : Intrinsic::umin;
    const Intrinsic::ID max = real        ? Intrinsic::maxnum
                              : isSigned_ ? Intrinsic::smax
                                          : Intrinsic::umax;
    return b_.CreateBinaryIntrinsic(name_ == "min" ? min : max, x, y);
  }

  Value* identity() const {
    const bool isMin = name_ == "min";
    const bool bounds = isMin || name_ == "max";
    if (type_->isFloatingPointTy()) {
      return bounds ? ConstantFP::getInfinity(type_, !isMin)
                    : ConstantFP::get(type_, name_ == "mul");
    }
    APInt value(type_->getIntegerBitWidth(), name_ == "mul");
    if (isMin || name_ == "and") value.setAllBits();
    if (bounds && isSigned_) value.flipBit(value.getBitWidth() - 1);
    return ConstantInt::get(type_, value);
  }

 private:
  Builder& b_;
  StringRef name_;
  Type* type_;
  bool isSigned_;
};

// A value that a loop carries; SROA makes it a phi.
class Variable {
 public:
  Variable(Builder& b, Value* initial) : b_(b), slot_(emitSlot(b, initial->getType())) {
    set(initial);
  }
  Value* get() const { return b_.CreateLoad(slot_->getAllocatedType(), slot_); }
  void set(Value* value) const { b_.CreateStore(value, slot_); }

 private:
  Builder& b_;
  AllocaInst* slot_;
};

void forEachDoubling(Builder& b, function_ref<void(Value*)> body) {
  emitLoop(b, b.getInt32(0), lowestBit(b, simdWidth(b)), b.getInt32(1), body);
}

// Hillis and Steele's scan, for when every lane takes part.
Value* inclusiveScan(Builder& b, Value* x, const Combiner& combine) {
  const Variable sum(b, x);
  forEachDoubling(b, [&](Value* round) {
    Value* from = b.CreateSub(lane(b), b.CreateShl(b.getInt32(1), round));
    sum.set(b.CreateSelect(b.CreateIsNeg(from), sum.get(),
                           combine(shuffle(b, sum.get(), from), sum.get())));
  });
  return sum.get();
}

// The same by pointer jumping, over the lanes that `previous` links; -1 ends a chain.
Value* linkedScan(Builder& b, Value* x, Value* previous, const Combiner& combine) {
  const Variable sum(b, x);
  const Variable link(b, previous);
  forEachDoubling(b, [&](Value*) {
    Value* from = link.get();
    Value* ended = b.CreateIsNeg(from);
    sum.set(b.CreateSelect(ended, sum.get(), combine(shuffle(b, sum.get(), from), sum.get())));
    link.set(b.CreateSelect(ended, from, shuffle(b, from, from)));
  });
  return sum.get();
}

Value* exclusive(Builder& b, Value* inclusive, Value* previous, Value* identity) {
  return b.CreateSelect(b.CreateIsNeg(previous), identity, shuffle(b, inclusive, previous));
}

// `name` is like "reduce_add" or "scan_inclusive_logical_and".
Value* subGroupArithmetic(const Call& c, StringRef name, bool everyLane, Value* clusterSize) {
  Builder& b = c.b;
  const Combiner combine(c, name.rsplit('_').second);
  const bool logical = name.contains("logical");
  Value* x = logical ? b.CreateZExt(b.CreateIsNotNull(c.arg(0)), c.type()) : c.arg(0);
  Value* members = everyLane ? nullptr : activeLanes(b);
  if (clusterSize != nullptr) {
    Value* within = b.CreateAnd(b.CreateSub(clusterSize, b.getInt32(1)), 31);
    Value* first = b.CreateAnd(lane(b), b.CreateNot(within));
    members = b.CreateAnd(members, b.CreateShl(lanesThrough(b, within), first));
  }
  Value* previous = everyLane ? b.CreateSub(lane(b), b.getInt32(1))
                              : highestBit(b, b.CreateAnd(members, lanesBefore(b, lane(b))));
  Value* scan = everyLane ? inclusiveScan(b, x, combine) : linkedScan(b, x, previous, combine);
  if (name.starts_with("scan_inclusive")) return scan;
  if (name.starts_with("scan_exclusive")) {
    return exclusive(b, scan, previous,
                     logical ? b.CreateAnd(combine.identity(), 1) : combine.identity());
  }
  if (clusterSize != nullptr) return shuffle(b, scan, highestBit(b, members));
  return broadcast(b, scan, everyLane ? lastLane(b) : highestBit(b, members));
}

Value* asBallot(const Call& c, Value* mask) {
  return c.b.CreateInsertElement(Constant::getNullValue(c.type()), mask, uint64_t{0});
}

Value* subGroupQuery(const Call& c, StringRef name) {
  Builder& b = c.b;
  if (name == "max_sub_group_size") return simdWidth(b);
  if (name == "num_sub_groups") return subGroupCount(b, localLinearSize(b));
  if (name == "enqueued_num_sub_groups") {
    return subGroupCount(b, localLinearSize(b, "__zep_enqueued_local_size"));
  }
  if (!name.consume_front("sub_group_")) return nullptr;
  if (name == "size") return b.CreateAdd(lastLane(b), b.getInt32(1));
  if (name == "id") return subGroupId(b);
  if (name == "local_id") return lane(b);
  if (!name.consume_back("_mask")) return nullptr;
  Value* before = lanesBefore(b, lane(b));
  Value* through = lanesThrough(b, lane(b));
  Value* mask = StringSwitch<Value*>(name)
                    .Case("eq", b.CreateXor(before, through))
                    .Case("lt", before)
                    .Case("le", through)
                    .Case("gt", b.CreateNot(through))
                    .Default(b.CreateNot(before));
  return asBallot(c, b.CreateAnd(mask, existingLanes(b)));
}

Value* ballotFunction(const Call& c, StringRef name) {
  Builder& b = c.b;
  Value* mask = b.CreateExtractElement(c.arg(0), uint64_t{0});
  const auto count = [&](Value* lanes) {
    return b.CreateUnaryIntrinsic(Intrinsic::ctpop, b.CreateAnd(mask, lanes));
  };
  if (name == "inverse_ballot") return b.CreateAnd(b.CreateLShr(mask, lane(b)), 1);
  if (name == "ballot_bit_extract") {
    Value* word = b.CreateExtractElement(c.arg(0), b.CreateAnd(b.CreateLShr(c.arg(1), 5), 3));
    return b.CreateAnd(b.CreateLShr(word, b.CreateAnd(c.arg(1), 31)), 1);
  }
  if (name == "ballot_inclusive_scan") return count(lanesThrough(b, lane(b)));
  if (name == "ballot_exclusive_scan") return count(lanesBefore(b, lane(b)));
  // The rest go by the largest sub-group, even in a smaller one.
  Value* widest = lanesThrough(b, b.CreateSub(simdWidth(b), b.getInt32(1)));
  if (name == "ballot_bit_count") return count(widest);
  mask = b.CreateAnd(mask, widest);
  return name == "ballot_find_lsb" ? lowestBit(b, mask) : highestBit(b, mask);
}

Value* vote(const Call& c, StringRef name) {
  Builder& b = c.b;
  Value* x = c.arg(0);
  Value* dissent = nullptr;
  if (name == "all_equal") {
    dissent = x->getType()->isFloatingPointTy() ? b.CreateFCmpUNE(x, readFirst(b, x))
                                                : b.CreateICmpNE(x, readFirst(b, x));
  } else {
    dissent = name == "all" ? b.CreateIsNull(x) : b.CreateIsNotNull(x);
  }
  Value* lanes = ballot(b, dissent);
  return b.CreateZExt(name == "any" ? b.CreateIsNotNull(lanes) : b.CreateIsNull(lanes), c.type());
}

Value* permute(const Call& c, StringRef name) {
  Builder& b = c.b;
  Value* amount = c.arg(name == "clustered_rotate" ? 1 : c.count() - 1);
  if (name == "shuffle") return shuffle(b, c.arg(0), amount);
  if (name == "shuffle_xor") return shuffle(b, c.arg(0), b.CreateXor(lane(b), amount));
  Value* from = name == "shuffle_up" ? b.CreateSub(lane(b), amount) : b.CreateAdd(lane(b), amount);
  if (name.starts_with("shuffle") && c.count() == 2) return shuffle(b, c.arg(0), from);

  Value* within = b.CreateSub(name == "clustered_rotate" ? c.arg(2) : simdWidth(b), b.getInt32(1));
  Value* wrapped = b.CreateOr(b.CreateAnd(from, within), b.CreateAnd(lane(b), b.CreateNot(within)));
  if (name.ends_with("rotate")) return shuffle(b, c.arg(0), wrapped);
  // Intel's forms go on into a second value at the sub-group's end.
  Value* first = name == "shuffle_up" ? b.CreateIsNeg(from) : b.CreateICmpULE(from, within);
  return b.CreateSelect(first, shuffle(b, c.arg(0), wrapped), shuffle(b, c.arg(1), wrapped));
}

// Up to eight rows of an image, `down` rows and `right` bytes from the call's place, with up to a
// dword for each lane. It reads if there is no `data`.
Value* imageRows(const Call& c, Value* right, unsigned down, Type* type, Value* data) {
  Builder& b = c.b;
  Type* dwords = type->getWithNewBitWidth(32);
  SmallVector<Value*, 6> operands{
      handle(c, 0), b.CreateAdd(b.CreateExtractElement(c.arg(1), uint64_t{0}), right),
      b.CreateAdd(b.CreateExtractElement(c.arg(1), 1), b.getInt32(down)),
      b.getInt32(type->getScalarSizeInBits() / 8), /*half=*/b.getInt32(0)};
  const std::string rows = std::to_string(widthOf(type));
  if (data == nullptr)
    return b.CreateTrunc(callByName(b, "__zep_image_block_read" + rows, dwords, operands), type);
  operands.push_back(b.CreateZExt(data, dwords));
  callByName(b, "__zep_image_block_write" + rows, b.getVoidTy(), operands);
  return c.done();
}

// A row of longs is two rows of dwords side by side, in which each long takes two lanes.
Value* longImageRows(const Call& c, Type* type, Value* data) {
  Builder& b = c.b;
  Type* dwords = type->getWithNewBitWidth(32);
  Value* secondHalf = b.CreateShl(simdWidth(b), 2);
  if (data == nullptr) {
    Value* left = imageRows(c, b.getInt32(0), 0, dwords, nullptr);
    Value* right = imageRows(c, secondHalf, 0, dwords, nullptr);
    const auto dword = [&](unsigned which) {
      Value* index = b.CreateOr(b.CreateShl(lane(b), 1), which);
      Value* from = b.CreateAnd(index, b.CreateSub(simdWidth(b), b.getInt32(1)));
      return b.CreateZExt(b.CreateSelect(b.CreateICmpEQ(index, from), shuffle(b, left, from),
                                         shuffle(b, right, from)),
                          type);
    };
    return b.CreateOr(dword(0), b.CreateShl(dword(1), 32));
  }
  Value* shift =
      splatLike(b, b.CreateZExt(b.CreateShl(b.CreateAnd(lane(b), 1), 5), b.getInt64Ty()), type);
  for (const bool second : {false, true}) {
    Value* from = b.CreateLShr(second ? b.CreateAdd(lane(b), simdWidth(b)) : lane(b), 1);
    imageRows(c, second ? secondHalf : b.getInt32(0), 0, dwords,
              b.CreateTrunc(b.CreateLShr(shuffle(b, data, from), shift), dwords));
  }
  return c.done();
}

Value* imageBlockAccess(const Call& c) {
  constexpr unsigned kMaxRows = 8;
  Value* data = c.count() == 3 ? c.arg(2) : nullptr;
  Type* type = data != nullptr ? data->getType() : c.type();
  if (type->getScalarSizeInBits() == 64) return longImageRows(c, type, data);
  if (widthOf(type) <= kMaxRows) return imageRows(c, c.b.getInt32(0), 0, type, data);
  SmallVector<Value*, 2> halves;
  for (const unsigned down : {0U, kMaxRows}) {
    Value* part = data != nullptr
                      ? c.b.CreateShuffleVector(data, createSequentialMask(down, kMaxRows, 0))
                      : nullptr;
    halves.push_back(imageRows(c, c.b.getInt32(0), down,
                               FixedVectorType::get(type->getScalarType(), kMaxRows), part));
  }
  return data != nullptr ? c.done() : concatenateVectors(c.b, halves);
}

// Element k of lane i lies k sub-groups and i elements on.
Value* blockAccess(const Call& c) {
  Builder& b = c.b;
  const bool isRead = c.count() == 1;
  Type* type = isRead ? c.type() : c.argType(1);
  Type* element = type->getScalarType();
  Value* first = b.CreateGEP(element, c.arg(0), lane(b));
  Value* vector = isRead ? PoisonValue::get(type) : c.arg(1);
  for (unsigned k = 0; k < widthOf(type); ++k) {
    Value* address = b.CreateGEP(element, first, b.CreateNSWMul(simdWidth(b), b.getInt32(k)));
    if (isRead) {
      Value* part = b.CreateLoad(element, address);
      vector = type == element ? part : b.CreateInsertElement(vector, part, k);
    } else {
      b.CreateStore(type == element ? vector : b.CreateExtractElement(vector, k), address);
    }
  }
  return isRead ? vector : c.done();
}

Value* subGroupFunction(const Call& c, StringRef name) {
  Builder& b = c.b;
  if (name == "elect") {
    return b.CreateZExt(b.CreateICmpEQ(lane(b), readFirst(b, lane(b))), c.type());
  }
  if (c.count() == 0) return nullptr;
  if (name.starts_with("block_"))
    return c.signature.scalars[0].starts_with("ocl_image") ? imageBlockAccess(c) : blockAccess(c);
  if (name == "ballot") return asBallot(c, ballot(b, b.CreateIsNotNull(c.arg(0))));
  if (name.contains("ballot")) return ballotFunction(c, name);
  if (name.starts_with("shuffle") || name.ends_with("rotate")) return permute(c, name);
  if (name == "broadcast_first") return readFirst(b, c.arg(0));
  if (name.consume_front("clustered_")) return subGroupArithmetic(c, name, false, c.arg(1));
  const bool everyLane = !name.consume_front("non_uniform_");
  if (name == "broadcast") return broadcast(b, c.arg(0), c.arg(1));
  if (name == "any" || name.starts_with("all")) return vote(c, name);
  const bool arithmetic = name.starts_with("reduce_") || name.starts_with("scan_");
  return arithmetic ? subGroupArithmetic(c, name, everyLane, nullptr) : nullptr;
}

// Sub-groups meet in local memory, with one 64-bit slot for each.
Value* groupSlot(Builder& b, Value* index) {
  Type* type = ArrayType::get(b.getInt64Ty(), kMaxSubGroups);
  return b.CreateInBoundsGEP(b.getInt64Ty(), localVariable(b, "library.group_slots", type), index);
}

// One work-item of those that `writes` names stores `x`, and then all may read it.
void publish(Builder& b, Value* writes, Value* x, Value* slot) {
  emitIf(b, writes, [&] { b.CreateStore(x, slot); });
  emitBarrier(b, b.getInt32(kLocalFence));
}

Value* workGroupFunction(const Call& c, StringRef name) {
  Builder& b = c.b;
  const bool isVote = name == "any" || name == "all";
  Value* result = nullptr;
  if (name == "broadcast") {
    Value* owner = b.getTrue();
    for (unsigned d = 0; d < 3; ++d) {
      Value* wanted =
          d + 1 < c.count() ? b.CreateTrunc(c.arg(d + 1), b.getInt32Ty()) : b.getInt32(0);
      owner = b.CreateAnd(owner,
                          b.CreateICmpEQ(operation(b, "__zep_local_id", {b.getInt32(d)}), wanted));
    }
    publish(b, owner, c.arg(0), groupSlot(b, b.getInt32(0)));
    result = b.CreateLoad(c.type(), groupSlot(b, b.getInt32(0)));
  } else if (isVote || name.starts_with("reduce_") || name.starts_with("scan_")) {
    const Combiner combine(c, name == "any" ? "or" : isVote ? "and" : name.rsplit('_').second);
    const bool isScan = name.starts_with("scan_");
    Value* own = isVote ? vote(c, name) : inclusiveScan(b, c.arg(0), combine);
    publish(b, b.CreateICmpEQ(lane(b), lastLane(b)), own, groupSlot(b, subGroupId(b)));
    const Variable sum(b, combine.identity());
    emitLoop(b, b.getInt32(0), isScan ? subGroupId(b) : subGroupCount(b, localLinearSize(b)),
             b.getInt32(1), [&](Value* i) {
               sum.set(combine(sum.get(), b.CreateLoad(c.type(), groupSlot(b, i))));
             });
    if (name.starts_with("scan_exclusive")) {
      own = exclusive(b, own, b.CreateSub(lane(b), b.getInt32(1)), combine.identity());
    }
    result = isScan ? combine(sum.get(), own) : sum.get();
  } else {
    return nullptr;
  }
  // Nobody may reuse the slots until all have read them.
  emitBarrier(b, b.getInt32(kLocalFence));
  return result;
}

}  // namespace

Value* expandCollective(const Call& call) {
  StringRef name = call.name;
  if (name.consume_front("get_")) return subGroupQuery(call, name);
  if (name.consume_front("work_group_")) return workGroupFunction(call, name);
  name.consume_front("intel_");
  return name.consume_front("sub_group_") ? subGroupFunction(call, name) : nullptr;
}

}  // namespace zeppole::front
