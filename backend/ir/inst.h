// An instruction of the machine IR. Every value is one dword, for each lane or for the whole
// thread: wider types are several values, and narrower ones leave the upper bits undefined.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "backend/ir/op.h"
#include "backend/isa/message.h"

namespace zeppole::ir {

using isa::Condition;
using isa::Type;

using ValueId = uint32_t;

enum class Kind : uint8_t {
  None,
  Value,
  Immediate,
  LocalId,  // of a dimension, read as the packed words in which it arrives
  // Locations, which replace values as they are allocated.
  Slot,    // a per-lane register
  Scalar,  // a dword of the register file, counted from r0.0
  Memory,  // a per-lane place in scratch
  // A qword, in which the halves of a double stand side by side while it is worked on.
  WideSlot,
  WideScalar,
};

// A view of a dword: `type` and `byte` pick a part of it, which is then extended and modified.
struct Operand {
  uint32_t id = 0;  // or the bits of an immediate, with the view already applied
  Kind kind = Kind::None;
  Type type = Type::UD;
  uint8_t byte = 0;
  bool negate : 1 = false;  // on a bitwise operation: invert
  bool abs : 1 = false;

  constexpr bool isNone() const { return kind == Kind::None; }
  constexpr bool isValue() const { return kind == Kind::Value; }
  constexpr bool isImmediate() const { return kind == Kind::Immediate; }
  constexpr bool is(uint32_t bits) const { return isImmediate() && id == bits; }
  constexpr bool isWide() const { return kind == Kind::WideSlot || kind == Kind::WideScalar; }
  constexpr bool hasModifier() const { return negate || abs; }
  constexpr bool isNarrow() const { return isa::sizeOf(type) < 4; }
  // The dword as it is.
  constexpr bool isPlain() const { return !isNarrow() && !hasModifier(); }
  constexpr bool sameSource(const Operand& other) const {
    return kind == other.kind && id == other.id;
  }
  constexpr Operand plain() const { return {id, kind}; }

  // A view of the plain dword.
  Operand as(Type view, unsigned offset = 0) const;
  Operand negated() const;
  Operand absolute() const;
  // This view of another dword.
  Operand withSource(const Operand& source) const;

  bool operator==(const Operand&) const = default;
};

constexpr Operand value(ValueId id) { return {id, Kind::Value}; }
constexpr Operand immediate(uint32_t bits) { return {bits, Kind::Immediate}; }
inline constexpr Operand kFalse = immediate(0);
inline constexpr Operand kTrue = immediate(~0U);
inline constexpr uint32_t kSignBit = 0x80000000;
inline constexpr unsigned kLocalIdBits = 11;

constexpr uint32_t lowMask(unsigned bits) { return bits >= 32 ? ~0U : (1U << bits) - 1; }

enum class Space : uint8_t {
  Surface,  // by binding table index: an image, or a buffer with a 32-bit offset
  Flat,     // a 64-bit address, in two operands
  Local,
  Private,
};

struct Access {
  Space space = Space::Surface;
  uint8_t surface = 0;
  uint8_t sampler = 0;
  // 1, 2 or 4 bytes at any address, or 0 for aligned dwords. An atomic has 4 or 8.
  uint8_t bytes = 0;
  isa::AtomicOp atomic = isa::AtomicOp::Add;
  bool isVolatile : 1 = false;
  bool invariant : 1 = false;    // nothing writes the memory while the kernel runs
  bool restricted : 1 = false;   // no other surface reaches the memory
  bool packed : 1 = false;       // if uniform, it is a block read, whose dwords share a register
  bool apart : 1 = false;        // the results may not replace the address
  bool beyondGroup : 1 = false;  // a fence that other work-groups must see
  uint8_t half : 2 = 0;          // 1 or 2 if an image block is for only that half of the lanes
  int32_t offset = 0;  // added to the address; once operands are legal, only a uniform load has one

  constexpr unsigned addressOperands() const { return space == Space::Flat ? 2 : 1; }
};

// The lanes in which a comparison replaces what its flag holds.
enum class Chain : uint8_t { None, IfSet, IfClear };

inline constexpr unsigned kMaxSources = 10;
inline constexpr int8_t kNoFlag = -1;

struct Inst {
  Op op = Op::Mov;
  Op inner = Op::Mov;
  uint8_t truthTable = 0;             // bit (a + 2 * b + 4 * c)
  std::array<Type, 2> factorTypes{};  // of a MatrixMad
  Condition condition = Condition::None;
  Chain chain = Chain::None;
  isa::MathFunction math = isa::MathFunction::None;
  bool saturate : 1 = false;
  bool contractible : 1 = false;  // a float product or sum that may fuse with the other
  bool uniform : 1 = false;       // runs once for the thread, whatever lanes are active
  bool fillsFlag : 1 = false;     // uniform, yet sets every lane's bit of its flag
  int8_t flag = kNoFlag;          // written; or read in place of a condition, or as a load's guard
  uint8_t resultCount = 0;        // consecutive values or locations, from `result` on
  uint8_t sourceCount = 0;
  Access access;
  Operand result;
  std::array<Operand, kMaxSources> source;

  Inst() = default;
  Inst(Op operation, Type type, std::initializer_list<Operand> operands) : op(operation) {
    result.type = type;
    setSources(operands);
  }

  void setSources(std::initializer_list<Operand> operands) {
    sourceCount = 0;
    for (const Operand& operand : operands) addSource(operand);
  }
  void addSource(const Operand& operand) { source.at(sourceCount++) = operand; }
  std::span<Operand> sources() { return {source.data(), sourceCount}; }
  std::span<const Operand> sources() const { return {source.data(), sourceCount}; }
  ValueId resultId(unsigned index) const { return result.id + index; }
  bool isFloat() const { return isa::isFloat(result.type); }
  bool readsFlag() const { return op == Op::Select || op == Op::Branch; }
};

// Sources [begin, end).
struct SourceRange {
  unsigned begin = 0;
  unsigned end = 0;
  constexpr unsigned size() const { return end - begin; }
  constexpr bool contains(unsigned index) const { return index >= begin && index < end; }
};

// The sources that a message reads in place from consecutive per-lane registers.
SourceRange payloadOf(const Inst& inst);

// Whether the hardware reads the source as a whole per-lane register, with no view.
bool needsLaneRegister(const Inst& inst, unsigned index);

// Whether results are written before all sources are read, and so may not share their registers.
bool clobbersEarly(const Inst& inst);

// How many dwords apart the results of a uniform load arrive: a block read packs them, and any
// other message gives each a register.
constexpr unsigned resultStride(const Inst& load) { return load.access.packed ? 1 : 8; }

// Whether an integer multiplier can take the operand as its 16-bit side.
bool isWord(const Operand& operand);

// The condition that holds of (b, a) when this one holds of (a, b).
Condition swapped(Condition condition);
// The condition that holds of two integers when this one does not.
Condition inverted(Condition condition);

}  // namespace zeppole::ir
