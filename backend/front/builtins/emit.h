// Building blocks that both the builtins and the lowering of instructions use.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "backend/front/address_space.h"

namespace zeppole::front {

using Builder = llvm::IRBuilderBase;

// 1 for a scalar.
unsigned widthOf(const llvm::Type* type);

// The integer type with the shape and the size of `type`.
llvm::Type* integerLike(llvm::Type* type);

// `value` in every element of a vector like `shape`, if it is a scalar and `shape` is not.
llvm::Value* splatLike(Builder& builder, llvm::Value* value, const llvm::Type* shape);

// Clamps the integer `x` to what `to` can hold, and converts it.
llvm::Value* saturate(Builder& b, llvm::Value* x, bool fromSigned, llvm::Type* to, bool toSigned);

// A private variable in the function's entry block.
llvm::AllocaInst* emitSlot(Builder& builder, llvm::Type* type);

// The module's variable of that name in local memory.
llvm::Value* localVariable(Builder& builder, llvm::StringRef name, llvm::Type* type);

// Runs `body` where the condition holds, and leaves the builder after it.
void emitIf(Builder& builder, llvm::Value* condition, llvm::function_ref<void()> body);

// Runs `body` for start, start + step, ... while below `end`, and leaves the builder after it.
void emitLoop(Builder& builder, llvm::Value* start, llvm::Value* end, llvm::Value* step,
              llvm::function_ref<void(llvm::Value* index)> body);

// Applies `scalar` to each element of the vector operands; scalar operands reach every element.
// `scalar` costs `size` instructions, and becomes a loop where repeating it would be too long.
using ScalarBody =
    llvm::function_ref<llvm::SmallVector<llvm::Value*, 2>(llvm::ArrayRef<llvm::Value*>)>;
llvm::SmallVector<llvm::Value*, 2> perElement(Builder& builder,
                                              llvm::ArrayRef<llvm::Value*> operands, unsigned size,
                                              ScalarBody scalar);

// Calls the scalar library function `name` for each element.
llvm::Value* callPerElement(Builder& builder, llvm::StringRef name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> operands);

}  // namespace zeppole::front
