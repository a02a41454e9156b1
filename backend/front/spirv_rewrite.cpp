// Both rewrites copy whatever is malformed as it is, for the tools to refuse.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "backend/front/spirv.h"

namespace zeppole::front {
namespace {

using Words = std::span<const uint32_t>;

constexpr size_t kIdBoundWord = 3;
constexpr uint32_t kMaxInstructionWords = 0xffff;

enum Opcode : uint32_t {
  kUndef = 1,
  kEntryPoint = 15,
  kTypeVoid = 19,
  kTypeBool,
  kTypeInt,
  kTypeFloat,
  kTypeVector,
  kTypeForwardPointer = 39,
  kConstantFalse = 42,
  kConstant,
  kConstantNull = 46,
  kFunction = 54,
  kVariable = 59,
  kPtrAccessChain = 67,
  kVectorShuffle = 79,
  kCompositeConstruct,
  kCompositeExtract,
  kCompositeInsert,
  kCopyObject,
  kSConvert = 114,
  kConvertPtrToU = 117,
  kISub = 130,
  kSDiv = 135,
  kIEqual = 170,
  kINotEqual,
  kLifetimeStart = 256,
  kLifetimeStop,
  kPtrEqual = 401,
  kPtrNotEqual,
  kPtrDiff,
};

uint32_t opcodeOf(Words inst) { return inst[0] & 0xffff; }

std::vector<Words> instructionsOf(Words words) {
  std::vector<Words> all;
  for (words = words.subspan(kSpirvHeaderWords); !words.empty();
       words = words.subspan(all.back().size())) {
    all.push_back(words.first(std::clamp<size_t>(words[0] >> 16, 1, words.size())));
  }
  return all;
}

class Rewriter {
 public:
  std::vector<uint32_t> run(Words words) {
    result_.assign(words.begin(), words.begin() + kSpirvHeaderWords);
    for (const Words inst : instructionsOf(words)) {
      noteType(inst);
      if (!rewrite(inst)) result_.insert(result_.end(), inst.begin(), inst.end());
    }
    return std::move(result_);
  }

 private:
  struct Type {
    uint32_t opcode = 0;
    uint32_t bits = 0;     // of a number
    uint32_t element = 0;  // of a vector
    uint32_t length = 0;
  };

  void emit(Opcode opcode, const std::vector<uint32_t>& operands) {
    result_.push_back((operands.size() + 1) << 16 | opcode);
    result_.insert(result_.end(), operands.begin(), operands.end());
  }

  uint32_t compute(Opcode opcode, uint32_t type, std::vector<uint32_t> operands) {
    const uint32_t id = result_[kIdBoundWord]++;
    operands.insert(operands.begin(), {type, id});
    emit(opcode, operands);
    return id;
  }

  // Only an instruction with a result has a type as its first operand.
  void noteType(Words inst) {
    const uint32_t opcode = opcodeOf(inst);
    if (inst.size() >= 2 && opcode >= kTypeVoid && opcode <= kTypeForwardPointer) {
      Type& type = types_[inst[1]] = {opcode};
      if ((opcode == kTypeInt || opcode == kTypeFloat) && inst.size() >= 3) type.bits = inst[2];
      if (opcode == kTypeVector && inst.size() == 4)
        type = {opcode, 0, inst[2], std::min(inst[3], 16U)};
      if (opcode == kTypeInt && type.bits == 64) long_ = inst[1];
    } else if (inst.size() >= 3 && types_.contains(inst[1])) {
      typeOf_[inst[2]] = inst[1];
    }
  }

  Type typeOfValue(uint32_t id) { return types_[typeOf_[id]]; }

  bool rewrite(Words inst) {
    switch (opcodeOf(inst)) {
      case kFunction: declareHelpers(); return false;
      case kConstantNull: return inst.size() == 3 && spellOutZero(inst[1], inst[2]);
      case kVectorShuffle: return inst.size() > 5 && spellOutShuffle(inst);
      case kCompositeConstruct: return inst.size() > 3 && spellOutConstruction(inst);
      case kPtrEqual:
      case kPtrNotEqual:
      case kPtrDiff: return inst.size() == 5 && compareAddresses(inst);
      case kLifetimeStart:
      case kLifetimeStop: return true;
      default: return false;
    }
  }

  void declareHelpers() {
    if (one_ != 0) return;
    if (long_ == 0) emit(kTypeInt, {long_ = result_[kIdBoundWord]++, 64, 0});
    one_ = compute(kConstant, long_, {1, 0});
  }

  bool spellOutZero(uint32_t typeId, uint32_t id) {
    const Type type = types_[typeId];
    if (type.opcode != kTypeBool && type.bits == 0) return false;
    std::vector<uint32_t> operands{typeId, id};
    operands.resize(type.bits > 32 ? 4 : type.bits > 0 ? 3 : 2);
    emit(type.bits == 0 ? kConstantFalse : kConstant, operands);
    return true;
  }

  bool spellOutShuffle(Words inst) {
    const uint32_t first = typeOfValue(inst[3]).length;
    if (first == typeOfValue(inst[4]).length) return false;
    std::vector<uint32_t> parts;
    for (const uint32_t given : inst.subspan(5)) {
      const uint32_t index = given == UINT32_MAX ? 0 : given;  // which is "any"
      parts.push_back(index < first ? extract(inst[3], index) : extract(inst[4], index - first));
    }
    construct(inst[1], inst[2], parts);
    return true;
  }

  bool spellOutConstruction(Words inst) {
    std::vector<uint32_t> parts;
    for (const uint32_t part : inst.subspan(3)) {
      const uint32_t length = types_[inst[1]].length != 0 ? typeOfValue(part).length : 0;
      if (length == 0) parts.push_back(part);
      for (uint32_t i = 0; i < length; ++i) parts.push_back(extract(part, i));
    }
    construct(inst[1], inst[2], parts);
    return true;
  }

  uint32_t extract(uint32_t vector, uint32_t index) {
    return compute(kCompositeExtract, typeOfValue(vector).element, {vector, index});
  }

  void construct(uint32_t type, uint32_t id, const std::vector<uint32_t>& parts) {
    uint32_t whole = compute(kUndef, type, {});
    for (uint32_t i = 0; i + 1 < parts.size(); ++i)
      whole = compute(kCompositeInsert, type, {parts[i], whole, i});
    emit(kCompositeInsert,
         {type, id, parts.back(), whole, static_cast<uint32_t>(parts.size() - 1)});
  }

  bool compareAddresses(Words inst) {
    const uint32_t x = compute(kConvertPtrToU, long_, {inst[3]});
    const uint32_t y = compute(kConvertPtrToU, long_, {inst[4]});
    if (opcodeOf(inst) != kPtrDiff) {
      emit(opcodeOf(inst) == kPtrEqual ? kIEqual : kINotEqual, {inst[1], inst[2], x, y});
      return true;
    }
    const uint32_t next = compute(kPtrAccessChain, typeOf_[inst[3]], {inst[3], one_});
    const uint32_t stride = compute(kISub, long_, {compute(kConvertPtrToU, long_, {next}), x});
    const uint32_t count = compute(kSDiv, long_, {compute(kISub, long_, {x, y}), stride});
    emit(inst[1] == long_ ? kCopyObject : kSConvert, {inst[1], inst[2], count});
    return true;
  }

  std::vector<uint32_t> result_;
  std::unordered_map<uint32_t, Type> types_;
  std::unordered_map<uint32_t, uint32_t> typeOf_;
  uint32_t long_ = 0;
  uint32_t one_ = 0;
};

}  // namespace

std::vector<uint32_t> completeInterfaces(Words words) {
  const std::vector<Words> all = instructionsOf(words);
  std::set<uint32_t> variables;
  for (const Words inst : all) {
    if (opcodeOf(inst) == kFunction) break;
    if (opcodeOf(inst) == kVariable && inst.size() > 3) variables.insert(inst[2]);
  }
  std::vector<uint32_t> result(words.begin(), words.begin() + kSpirvHeaderWords);
  for (Words inst : all) {
    // The name's last word ends in a zero byte, and the interface follows it.
    size_t end = 3;
    while (end < inst.size() && inst[end] >> 24 != 0) ++end;
    if (opcodeOf(inst) == kEntryPoint && end < inst.size() &&
        end + variables.size() < kMaxInstructionWords) {
      result.push_back((end + 1 + variables.size()) << 16 | kEntryPoint);
      result.insert(result.end(), inst.begin() + 1, inst.begin() + end + 1);
      result.insert(result.end(), variables.begin(), variables.end());
    } else {
      result.insert(result.end(), inst.begin(), inst.end());
    }
  }
  return result;
}

std::vector<uint32_t> avoidTranslatorFaults(Words words) { return Rewriter().run(words); }

}  // namespace zeppole::front
