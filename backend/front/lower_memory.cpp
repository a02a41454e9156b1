#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "backend/front/builtins/emit.h"
#include "backend/front/lower.h"

namespace zeppole::front {
namespace {

using namespace llvm;

constexpr unsigned kMessageBytes = 16;
constexpr unsigned kMaxStraightPieces = 16;

class Transfer {
 public:
  explicit Transfer(MemIntrinsic& inst) : b_(&inst), inst_(inst) {
    const DataLayout& layout = inst.getDataLayout();
    alignment_ =
        std::max(inst.getDestAlign().valueOrOne(), getKnownAlignment(inst.getDest(), layout));
    if (auto* copy = dyn_cast<MemTransferInst>(&inst)) {
      alignment_ = std::min(alignment_, std::max(copy->getSourceAlign().valueOrOne(),
                                                 getKnownAlignment(copy->getSource(), layout)));
    }
  }

  void lower() {
    Value* length = b_.CreateZExtOrTrunc(inst_.getLength(), b_.getInt64Ty());
    const auto* constant = dyn_cast<ConstantInt>(length);
    const uint64_t widest = alignment_ >= 4 ? kMessageBytes : 4;
    if (constant != nullptr && constant->getZExtValue() <= widest * kMaxStraightPieces) {
      straight(0, constant->getZExtValue(), widest);
    } else if (constant == nullptr || isa<MemMoveInst>(inst_)) {
      byteLoop(length);
    } else {
      const uint64_t rounds = constant->getZExtValue() / widest;
      Type* index = b_.getIntNTy(isUInt<31>(constant->getZExtValue()) ? 32 : 64);
      emitLoop(b_, ConstantInt::get(index, 0), ConstantInt::get(index, rounds * widest),
               ConstantInt::get(index, widest),
               [&](Value* offset) { write(offset, read(offset, widest, widest), widest); });
      straight(rounds * widest, constant->getZExtValue(), widest);
    }
  }

 private:
  // Reads all before it writes, which makes it right for overlapping ranges too.
  void straight(uint64_t offset, uint64_t end, uint64_t widest) {
    SmallVector<std::pair<uint64_t, Value*>> pieces;
    while (offset < end) {
      const uint64_t left = std::min(end - offset, widest);
      const uint64_t bytes = left >= 4 ? alignDown(left, 4) : std::bit_floor(left);
      pieces.emplace_back(offset, read(b_.getInt64(offset), bytes, offset));
      offset += bytes;
    }
    for (const auto& [at, value] : pieces) write(b_.getInt64(at), value, at);
  }

  void byteLoop(Value* length) {
    Value* backwards = nullptr;
    if (const auto* move = dyn_cast<MemMoveInst>(&inst_)) {
      backwards = b_.CreateICmpUGT(b_.CreatePtrToInt(move->getRawDest(), b_.getInt64Ty()),
                                   b_.CreatePtrToInt(move->getRawSource(), b_.getInt64Ty()));
    }
    emitLoop(b_, b_.getInt64(0), length, b_.getInt64(1), [&](Value* offset) {
      if (backwards != nullptr) {
        offset = b_.CreateSelect(backwards, b_.CreateAdd(length, b_.CreateNot(offset)), offset);
      }
      write(offset, read(offset, 1, 1), 1);
    });
  }

  // `multiple` divides the offset.
  Value* read(Value* offset, uint64_t bytes, uint64_t multiple) {
    Type* word = b_.getIntNTy(std::min<uint64_t>(bytes, 4) * 8);
    Type* type = bytes > 4 ? FixedVectorType::get(word, bytes / 4) : word;
    if (const auto* copy = dyn_cast<MemTransferInst>(&inst_)) {
      return b_.CreateAlignedLoad(type, b_.CreateInBoundsPtrAdd(copy->getRawSource(), offset),
                                  commonAlignment(alignment_, multiple), inst_.isVolatile());
    }
    Value* byte = b_.CreateZExt(cast<MemSetInst>(inst_).getValue(), word);
    Constant* spread =
        ConstantInt::get(word, APInt::getSplat(word->getIntegerBitWidth(), APInt(8, 1)));
    return splatLike(b_, b_.CreateMul(byte, spread), type);
  }

  void write(Value* offset, Value* value, uint64_t multiple) {
    b_.CreateAlignedStore(value, b_.CreateInBoundsPtrAdd(inst_.getRawDest(), offset),
                          commonAlignment(alignment_, multiple), inst_.isVolatile());
  }

  IRBuilder<> b_;
  MemIntrinsic& inst_;
  Align alignment_;
};

}  // namespace

bool lowerMemoryIntrinsics(Function& function) {
  SmallVector<MemIntrinsic*> transfers;
  for (Instruction& inst : instructions(function)) {
    if (auto* transfer = dyn_cast<MemIntrinsic>(&inst)) transfers.push_back(transfer);
  }
  for (MemIntrinsic* transfer : transfers) {
    Transfer(*transfer).lower();
    transfer->eraseFromParent();
  }
  return !transfers.empty();
}

}  // namespace zeppole::front
