// An address as a base pointer plus a polynomial, in which neighbouring accesses are easy to
// compare.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

#include <compare>

namespace zeppole::front {

struct Polynomial {
  // Indices of variables, ascending; zeros fill the unused places.
  using Product = std::array<uint32_t, 3>;
  struct Term {
    Product product;
    int64_t factor;
    auto operator<=>(const Term&) const = default;
  };

  llvm::SmallVector<Term, 4> terms;  // sorted, without zero factors
  int64_t constant = 0;

  void add(const Polynomial& other, int64_t factor);
  // Nothing if a product would have too many variables.
  std::optional<Polynomial> times(const Polynomial& other) const;
};

struct Address {
  llvm::Value* base = nullptr;
  Polynomial offset;
};

class AddressAnalysis {
 public:
  // Without huge buffers, two valid addresses in one buffer are less than 4 GiB apart.
  AddressAnalysis(const llvm::DataLayout& layout, bool hugeBuffers)
      : layout_(layout), hugeBuffers_(hugeBuffers) {}

  // The pointer's very value.
  Address exact(llvm::Value* pointer);
  // Sees through arithmetic that may wrap too. If two pointers are both accessed, and their loose
  // forms differ by a small constant, then so do they.
  Address loose(llvm::Value* pointer);

  // The integer that a variable stands for, before its extension to 64 bits.
  llvm::Value* valueOf(uint32_t variable) const;
  // What `value` is under the same extension as the variable.
  Polynomial expandLike(uint32_t variable, llvm::Value* value);
  llvm::Value* emit(llvm::IRBuilderBase& builder, const Polynomial& polynomial) const;

 private:
  // How a value reaches the 64-bit offset. Of a Modular one only the low 32 bits count.
  enum class Extension { Signed, Unsigned, Modular };
  using Variable = llvm::PointerIntPair<llvm::Value*, 2, Extension>;

  Address decompose(llvm::Value* pointer, bool mayWrap);
  Polynomial expand(llvm::Value* value, Extension extension, unsigned depth);
  std::optional<Polynomial> expandOperation(llvm::Instruction& inst, Extension extension,
                                            unsigned depth);

  const llvm::DataLayout& layout_;
  bool hugeBuffers_;
  std::vector<Variable> variables_{Variable()};
  llvm::DenseMap<Variable, Polynomial> known_;
};

}  // namespace zeppole::front
