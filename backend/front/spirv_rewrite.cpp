#include <algorithm>
#include <unordered_map>

#include "backend/front/spirv.h"

namespace zeppole::front {
namespace {

using Words = std::span<const uint32_t>;

constexpr size_t kIdBoundWord = 3;

enum Opcode : uint32_t {
  kUndef = 1,
  kTypeBool = 20,
  kTypeInt,
  kTypeFloat,
  kTypeVector,
  kConstantFalse = 42,
  kConstant,
  kConstantNull = 46,
  kVectorShuffle = 79,
  kCompositeConstruct,
  kCompositeExtract,
  kCompositeInsert,
};

// The module is not yet validated. Whatever is malformed is copied as it is.
class Rewriter {
 public:
  std::vector<uint32_t> run(Words words) {
    result_.assign(words.begin(), words.begin() + kSpirvHeaderWords);
    for (words = words.subspan(kSpirvHeaderWords); !words.empty();) {
      const Words inst = words.first(std::clamp<size_t>(words[0] >> 16, 1, words.size()));
      words = words.subspan(inst.size());
      noteTypes(inst);
      if (!spellOutZero(inst) && !spellOutShuffle(inst) && !spellOutConstruction(inst))
        result_.insert(result_.end(), inst.begin(), inst.end());
    }
    return std::move(result_);
  }

 private:
  struct Vector {
    uint32_t elementType;
    uint32_t length;
  };

  static uint32_t opcodeOf(Words inst) { return inst[0] & 0xffff; }

  void emit(Opcode opcode, const std::vector<uint32_t>& operands) {
    result_.push_back((operands.size() + 1) << 16 | opcode);
    result_.insert(result_.end(), operands.begin(), operands.end());
  }

  void noteTypes(Words inst) {
    const uint32_t opcode = opcodeOf(inst);
    if (opcode == kTypeBool && inst.size() == 2) literalWords_[inst[1]] = 0;
    if (inst.size() < 3) return;
    if (opcode == kTypeInt || opcode == kTypeFloat) literalWords_[inst[1]] = inst[2] > 32 ? 2 : 1;
    if (opcode == kTypeVector && inst.size() == 4 && inst[3] <= 16) {
      vectorTypes_[inst[1]] = {inst[2], inst[3]};
    } else if (vectorTypes_.contains(inst[1])) {
      vectors_[inst[2]] = vectorTypes_[inst[1]];
    }
  }

  bool spellOutZero(Words inst) {
    if (opcodeOf(inst) != kConstantNull || inst.size() != 3 || !literalWords_.contains(inst[1]))
      return false;
    std::vector<uint32_t> operands{inst[1], inst[2]};
    operands.resize(2 + literalWords_[inst[1]]);
    emit(operands.size() == 2 ? kConstantFalse : kConstant, operands);
    return true;
  }

  bool spellOutShuffle(Words inst) {
    if (opcodeOf(inst) != kVectorShuffle || inst.size() < 6) return false;
    const uint32_t first = vectors_[inst[3]].length;
    if (first == vectors_[inst[4]].length) return false;
    std::vector<uint32_t> parts;
    for (const uint32_t given : inst.subspan(5)) {
      const uint32_t index = given == UINT32_MAX ? 0 : given;  // which is "any"
      parts.push_back(index < first ? extract(inst[3], index) : extract(inst[4], index - first));
    }
    construct(inst[1], inst[2], parts);
    return true;
  }

  bool spellOutConstruction(Words inst) {
    if (opcodeOf(inst) != kCompositeConstruct || inst.size() < 4) return false;
    std::vector<uint32_t> parts;
    for (const uint32_t part : inst.subspan(3)) {
      const uint32_t length = vectorTypes_.contains(inst[1]) ? vectors_[part].length : 0;
      if (length == 0) parts.push_back(part);
      for (uint32_t i = 0; i < length; ++i) parts.push_back(extract(part, i));
    }
    construct(inst[1], inst[2], parts);
    return true;
  }

  uint32_t extract(uint32_t vector, uint32_t index) {
    const uint32_t element = result_[kIdBoundWord]++;
    emit(kCompositeExtract, {vectors_[vector].elementType, element, vector, index});
    return element;
  }

  void construct(uint32_t type, uint32_t id, const std::vector<uint32_t>& parts) {
    uint32_t whole = result_[kIdBoundWord]++;
    emit(kUndef, {type, whole});
    for (uint32_t i = 0; i < parts.size(); ++i) {
      const uint32_t next = i + 1 == parts.size() ? id : result_[kIdBoundWord]++;
      emit(kCompositeInsert, {type, next, parts[i], whole, i});
      whole = next;
    }
  }

  std::vector<uint32_t> result_;
  std::unordered_map<uint32_t, uint32_t> literalWords_;  // of each scalar type
  std::unordered_map<uint32_t, Vector> vectorTypes_;
  std::unordered_map<uint32_t, Vector> vectors_;
};

}  // namespace

std::vector<uint32_t> avoidTranslatorFaults(Words words) { return Rewriter().run(words); }

}  // namespace zeppole::front
