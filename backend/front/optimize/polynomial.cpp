#include "backend/front/optimize/polynomial.h"

#include <llvm/IR/Operator.h>

#include "backend/front/address_space.h"

namespace zeppole::front {
namespace {

using namespace llvm;

constexpr unsigned kMaxDepth = 16;
constexpr size_t kMaxTerms = 12;

int64_t wrappingSum(int64_t x, int64_t y) { return static_cast<uint64_t>(x) + y; }
int64_t wrappingProduct(int64_t x, int64_t y) { return static_cast<uint64_t>(x) * y; }

void addTerm(Polynomial& sum, const Polynomial::Product& product, int64_t factor) {
  auto* place = std::ranges::lower_bound(sum.terms, product, {}, &Polynomial::Term::product);
  if (place == sum.terms.end() || place->product != product)
    place = sum.terms.insert(place, {product, 0});
  place->factor = wrappingSum(place->factor, factor);
  if (place->factor == 0) sum.terms.erase(place);
}

}  // namespace

std::optional<Polynomial> Polynomial::times(const Polynomial& other) const {
  Polynomial result;
  result.add(*this, other.constant);
  result.add({.terms = other.terms}, constant);
  for (const Term& first : terms) {
    for (const Term& second : other.terms) {
      std::array<uint32_t, 6> both;
      std::ranges::merge(first.product, second.product, both.begin());
      if (both[2] != 0) return std::nullopt;
      addTerm(result, {both[3], both[4], both[5]}, wrappingProduct(first.factor, second.factor));
    }
  }
  return result;
}

void Polynomial::add(const Polynomial& other, int64_t factor) {
  constant = wrappingSum(constant, wrappingProduct(other.constant, factor));
  for (const Term& term : other.terms)
    addTerm(*this, term.product, wrappingProduct(term.factor, factor));
}

Address AddressAnalysis::exact(Value* pointer) { return decompose(pointer, false); }
Address AddressAnalysis::loose(Value* pointer) { return decompose(pointer, !hugeBuffers_); }

Address AddressAnalysis::decompose(Value* pointer, bool mayWrap) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  const bool narrow = space == kLocal || space == kPrivate;
  Address address{pointer};
  while (auto* step = dyn_cast<GEPOperator>(address.base)) {
    SmallMapVector<Value*, APInt, 4> indices;
    APInt constant(64, 0);
    if (!step->collectOffset(layout_, 64, indices, constant)) break;
    address.offset.add({.constant = constant.getSExtValue()}, 1);
    for (const auto& [index, scale] : indices) {
      // Only an index of bytes could wrap and still stay inside a buffer.
      const bool modular = narrow || (mayWrap && scale.abs().ugt(1));
      address.offset.add(
          expand(index,
                 modular && index->getType()->getScalarSizeInBits() >= 32 ? Extension::Modular
                                                                          : Extension::Signed,
                 0),
          scale.getSExtValue());
    }
    address.base = step->getPointerOperand();
  }
  return address;
}

Polynomial AddressAnalysis::expand(Value* value, Extension extension, unsigned depth) {
  if (const auto* constant = dyn_cast<ConstantInt>(value)) {
    const APInt& bits = constant->getValue();
    if (extension == Extension::Modular) return {.constant = bits.trunc(32).getSExtValue()};
    return {.constant = extension == Extension::Signed ? bits.getSExtValue()
                                                       : static_cast<int64_t>(bits.getZExtValue())};
  }
  const Variable variable(value, extension);
  if (const auto found = known_.find(variable); found != known_.end()) return found->second;
  auto* inst = dyn_cast<Instruction>(value);
  std::optional<Polynomial> result;
  if (inst != nullptr && depth < kMaxDepth) result = expandOperation(*inst, extension, depth + 1);
  if (!result || result->terms.size() > kMaxTerms) {
    result = Polynomial{.terms = {{{0, 0, static_cast<uint32_t>(variables_.size())}, 1}}};
    variables_.push_back(variable);
  }
  return known_[variable] = *result;
}

std::optional<Polynomial> AddressAnalysis::expandOperation(Instruction& inst, Extension extension,
                                                           unsigned depth) {
  const auto operand = [&](unsigned i) { return expand(inst.getOperand(i), extension, depth); };
  const unsigned opcode = inst.getOpcode();
  if (isa<SExtInst, ZExtInst, TruncInst>(inst)) {
    const unsigned from = inst.getOperand(0)->getType()->getScalarSizeInBits();
    if (extension == Extension::Modular && from >= 32 && from <= 64) return operand(0);
    if (opcode == Instruction::Trunc) return std::nullopt;
    if (opcode == Instruction::SExt && extension == Extension::Unsigned) return std::nullopt;
    const bool isSigned = opcode == Instruction::SExt || inst.hasNonNeg();
    return expand(inst.getOperand(0), isSigned ? Extension::Signed : Extension::Unsigned, depth);
  }

  const auto* disjoint = dyn_cast<PossiblyDisjointInst>(&inst);
  const auto* arithmetic = dyn_cast<OverflowingBinaryOperator>(&inst);
  const bool distributes =
      disjoint != nullptr
          ? disjoint->isDisjoint()
          : arithmetic != nullptr &&
                (extension == Extension::Modular || inst.getType()->isIntegerTy(64) ||
                 (extension == Extension::Signed ? arithmetic->hasNoSignedWrap()
                                                 : arithmetic->hasNoUnsignedWrap()));
  if (!distributes) return std::nullopt;
  if (opcode == Instruction::Shl) {
    const auto* count = dyn_cast<ConstantInt>(inst.getOperand(1));
    if (count == nullptr || count->uge(31)) return std::nullopt;
    return operand(0).times({.constant = int64_t{1} << count->getZExtValue()});
  }
  Polynomial result = operand(0);
  if (opcode == Instruction::Mul) return result.times(operand(1));
  result.add(operand(1), opcode == Instruction::Sub ? -1 : 1);
  return result;
}

Value* AddressAnalysis::valueOf(uint32_t variable) const {
  return variables_[variable].getPointer();
}

Polynomial AddressAnalysis::expandLike(uint32_t variable, Value* value) {
  return expand(value, variables_[variable].getInt(), 0);
}

Value* AddressAnalysis::emit(IRBuilderBase& builder, const Polynomial& polynomial) const {
  Value* sum = nullptr;
  const auto accumulate = [&](Value* value) {
    sum = sum != nullptr ? builder.CreateAdd(sum, value) : value;
  };
  for (const auto& [product, factor] : polynomial.terms) {
    Value* term = nullptr;
    for (const uint32_t variable : product) {
      if (variable == 0) continue;
      Value* value = builder.CreateIntCast(valueOf(variable), builder.getInt64Ty(),
                                           variables_[variable].getInt() != Extension::Unsigned);
      term = term != nullptr ? builder.CreateMul(term, value) : value;
    }
    accumulate(factor == 1 ? term : builder.CreateMul(term, builder.getInt64(factor)));
  }
  if (sum == nullptr || polynomial.constant != 0) accumulate(builder.getInt64(polynomial.constant));
  return sum;
}

}  // namespace zeppole::front
