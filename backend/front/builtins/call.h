// One call of a builtin, as the families of expanders see it.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "backend/front/builtins/emit.h"
#include "backend/front/builtins/library.h"
#include "backend/front/builtins/signature.h"

namespace zeppole::front {

struct Call {
  Builder& b;  // stands before the call
  llvm::CallInst& inst;
  const Signature& signature;
  llvm::StringRef name;
  bool relaxedMath;

  llvm::Type* type() const { return inst.getType(); }
  unsigned count() const { return inst.arg_size(); }
  llvm::Value* arg(unsigned i) const { return inst.getArgOperand(i); }
  llvm::Type* argType(unsigned i) const { return arg(i)->getType(); }
  // An argument that may be a scalar beside vectors, made as wide as the result.
  llvm::Value* wide(unsigned i) const { return splatLike(b, arg(i), type()); }
  bool isSigned(unsigned i = 0) const { return signature.isSigned(i); }
  // What an expander returns for a builtin without a result.
  llvm::Value* done() const { return &inst; }
};

// Each returns the value of the call, or null, having emitted nothing, if it is not of its family.
llvm::Value* expandWorkItem(const Call& call);
llvm::Value* expandInteger(const Call& call);
llvm::Value* expandFloat(const Call& call);
llvm::Value* expandRelational(const Call& call);
llvm::Value* expandConversion(const Call& call);
llvm::Value* expandMemory(const Call& call);
llvm::Value* expandAtomic(const Call& call);
llvm::Value* expandImage(const Call& call);
llvm::Value* expandMatrix(const Call& call);
llvm::Value* expandCollective(const Call& call);

llvm::Value* expandPrintf(Builder& b, llvm::CallInst& call);

// The number of the image or the sampler that is argument `i`.
llvm::Value* handle(const Call& call, unsigned i);

enum class Rounding { Default, Nearest, Zero, Up, Down };

// Reads "_rte", "_rtz", "_rtp" or "_rtn".
Rounding roundingOf(llvm::StringRef suffix);

// Converts an integer or a float to the floating-point type `to`.
llvm::Value* convertToFloat(Builder& b, llvm::Value* x, bool isSigned, llvm::Type* to,
                            Rounding rounding);

// Between floats and the bits of bfloat16 numbers.
llvm::Value* convertBfloat16(Builder& b, llvm::Value* x, llvm::Type* to);

enum FenceFlags : unsigned {
  kLocalFence = 1,
  kGlobalFence = 2,
  kImageFence = 4,
  kBeyondGroup = 8,  // other work-groups, or the host, must see the order too
};
// kBeyondGroup, unless the memory_scope is known to be narrower.
unsigned reachOf(const llvm::Value* scope);
void emitFence(Builder& b, llvm::Value* flags);
void emitBarrier(Builder& b, llvm::Value* flags);

// Both count along x first, and have 32 bits.
llvm::Value* localLinearId(Builder& b);
llvm::Value* localLinearSize(Builder& b, llvm::StringRef sizes = "__zep_local_size");

}  // namespace zeppole::front
