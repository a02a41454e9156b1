// Opcodes and data types, with the properties that hold on every generation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

namespace zeppole::isa {

// clang-format off
enum class Type : uint8_t {
  UB, B, UW, W, UD, D, UQ, Q, HF, F, DF, BF,
  TF32, U4, S4, U2, S2,  // the factors of dpas alone
  UV, V, VF,             // immediates of eight 4-bit integers, or four 8-bit floats
};
// clang-format on

struct TypeInfo {
  std::string_view name;
  uint8_t bytes;  // of one element, once a packed vector is expanded
  bool isFloat;
  bool isSigned;
};

inline constexpr TypeInfo kTypes[] = {
    {"ub", 1, false, false}, {"b", 1, false, true},   {"uw", 2, false, false},
    {"w", 2, false, true},   {"ud", 4, false, false}, {"d", 4, false, true},
    {"uq", 8, false, false}, {"q", 8, false, true},   {"hf", 2, true, true},
    {"f", 4, true, true},    {"df", 8, true, true},   {"bf", 2, true, true},
    {"tf32", 4, true, true}, {"u4", 1, false, false}, {"s4", 1, false, true},
    {"u2", 1, false, false}, {"s2", 1, false, true},  {"uv", 2, false, false},
    {"v", 2, false, true},   {"vf", 4, true, true},
};

constexpr const TypeInfo& info(Type type) { return kTypes[static_cast<size_t>(type)]; }
constexpr unsigned sizeOf(Type type) { return info(type).bytes; }
constexpr unsigned bitsOf(Type type) {
  if (type == Type::U4 || type == Type::S4) return 4;
  return type == Type::U2 || type == Type::S2 ? 2 : 8 * sizeOf(type);
}
constexpr bool isFloat(Type type) { return info(type).isFloat; }
constexpr bool isSigned(Type type) { return info(type).isSigned; }
constexpr bool isPackedVector(Type type) { return type >= Type::UV; }

// What differs only in its encoding is one opcode: `wait n0` is sync.bar, `sends` is send with a
// second payload, and `macl` is mach without accumulatorWrite.
// clang-format off
enum class Opcode : uint8_t {
  Illegal, Nop, Sync,
  Mov, Movi, Smov, Sel, Csel, Cmp, Cmpn,
  Not, And, Or, Xor, Shr, Shl, Asr, Ror, Rol, Bfn,
  Bfrev, Bfe, Bfi1, Bfi2, Lzd, Fbh, Fbl, Cbit,
  Add, Add3, Addc, Subb, Avg, Mul, Mac, Mach, Mad, Madm, Lrp, Dp4a, Dpas, Dpasw,
  Frc, Rndu, Rndd, Rnde, Rndz, Math,
  Send, Sendc,
  Jmpi, Brd, Brc, If, Else, Endif, While, Break, Cont, Halt, Goto, Join, Call, Calla, Ret,
};
// clang-format on

// Which operands an instruction has, and so how it is laid out and written.
enum class Format : uint8_t { Bare, Sync, Basic, Ternary, Send, Branch, Systolic };

enum OpcodeFlag : uint16_t {
  kSaturates = 1 << 0,
  kTakesCondition = 1 << 1,
  kTakesModifiers = 1 << 2,
  kLogic = 1 << 3,  // `negate` on a source means bitwise not, and `abs` is not allowed
  kReadsAccumulator = 1 << 4,
  kHasJip = 1 << 5,
  kHasUip = 1 << 6,
  kHasBranchControl = 1 << 7,
  kIntegerOnly = 1 << 8,
  kFloatOnly = 1 << 9,
  kCarries = 1 << 10,  // leaves a second result in the accumulator
  kArithmetic = kSaturates | kTakesCondition | kTakesModifiers,
  kBitwise = kTakesCondition | kTakesModifiers | kLogic | kIntegerOnly,
};

struct OpcodeInfo {
  std::string_view name;
  Format format;
  uint8_t sources;  // the most; see sourceCount
  unsigned flags;

  constexpr bool has(OpcodeFlag flag) const { return (flags & flag) != 0; }
};

inline constexpr OpcodeInfo kOpcodes[] = {
    {"illegal", Format::Bare, 0, 0},
    {"nop", Format::Bare, 0, 0},
    {"sync", Format::Sync, 1, 0},
    {"mov", Format::Basic, 1, kArithmetic},
    {"movi", Format::Basic, 2, kSaturates | kTakesModifiers},
    {"smov", Format::Basic, 2, 0},  // a mov of the lanes whose bits the immediate src1 sets
    {"sel", Format::Basic, 2, kArithmetic},
    {"csel", Format::Ternary, 3, kArithmetic},
    {"cmp", Format::Basic, 2, kTakesCondition | kTakesModifiers},
    {"cmpn", Format::Basic, 2, kTakesCondition | kTakesModifiers},
    {"not", Format::Basic, 1, kBitwise},
    {"and", Format::Basic, 2, kBitwise},
    {"or", Format::Basic, 2, kBitwise},
    {"xor", Format::Basic, 2, kBitwise},
    {"shr", Format::Basic, 2, kArithmetic | kIntegerOnly},
    {"shl", Format::Basic, 2, kArithmetic | kIntegerOnly},
    {"asr", Format::Basic, 2, kArithmetic | kIntegerOnly},
    {"ror", Format::Basic, 2, kTakesCondition | kIntegerOnly},
    {"rol", Format::Basic, 2, kTakesCondition | kIntegerOnly},
    {"bfn", Format::Ternary, 3, kTakesCondition | kIntegerOnly},
    {"bfrev", Format::Basic, 1, kIntegerOnly},
    {"bfe", Format::Ternary, 3, kIntegerOnly},
    {"bfi1", Format::Basic, 2, kIntegerOnly},
    {"bfi2", Format::Ternary, 3, kIntegerOnly},
    {"lzd", Format::Basic, 1, kArithmetic | kIntegerOnly},
    {"fbh", Format::Basic, 1, kIntegerOnly},
    {"fbl", Format::Basic, 1, kIntegerOnly},
    {"cbit", Format::Basic, 1, kIntegerOnly},
    {"add", Format::Basic, 2, kArithmetic},
    {"add3", Format::Ternary, 3, kArithmetic | kIntegerOnly},
    {"addc", Format::Basic, 2, kCarries | kTakesCondition | kIntegerOnly},
    {"subb", Format::Basic, 2, kCarries | kSaturates | kTakesCondition | kIntegerOnly},
    {"avg", Format::Basic, 2, kArithmetic | kIntegerOnly},
    {"mul", Format::Basic, 2, kArithmetic},
    {"mac", Format::Basic, 2, kArithmetic | kReadsAccumulator},
    {"mach", Format::Basic, 2, kCarries | kTakesModifiers | kReadsAccumulator | kIntegerOnly},
    {"mad", Format::Ternary, 3, kArithmetic},
    {"madm", Format::Ternary, 3, kArithmetic | kFloatOnly},
    {"lrp", Format::Ternary, 3, kArithmetic | kFloatOnly},
    {"dp4a", Format::Ternary, 3, kSaturates | kTakesCondition | kIntegerOnly},
    {"dpas", Format::Systolic, 3, 0},
    {"dpasw", Format::Systolic, 3, 0},
    {"frc", Format::Basic, 1, kTakesCondition | kTakesModifiers | kFloatOnly},
    {"rndu", Format::Basic, 1, kArithmetic | kFloatOnly},
    {"rndd", Format::Basic, 1, kArithmetic | kFloatOnly},
    {"rnde", Format::Basic, 1, kArithmetic | kFloatOnly},
    {"rndz", Format::Basic, 1, kArithmetic | kFloatOnly},
    {"math", Format::Basic, 2, kSaturates | kTakesModifiers},
    {"send", Format::Send, 2, 0},
    {"sendc", Format::Send, 2, 0},
    {"jmpi", Format::Branch, 1, kHasJip},
    {"brd", Format::Branch, 1, kHasJip},
    {"brc", Format::Branch, 1, kHasJip | kHasUip},
    {"if", Format::Branch, 0, kHasJip | kHasUip | kHasBranchControl},
    {"else", Format::Branch, 0, kHasJip | kHasUip | kHasBranchControl},
    {"endif", Format::Branch, 0, kHasJip},
    {"while", Format::Branch, 0, kHasJip},
    {"break", Format::Branch, 0, kHasJip | kHasUip},
    {"cont", Format::Branch, 0, kHasJip | kHasUip},
    {"halt", Format::Branch, 0, kHasJip | kHasUip},
    {"goto", Format::Branch, 0, kHasJip | kHasUip | kHasBranchControl},
    {"join", Format::Branch, 0, kHasJip},
    {"call", Format::Branch, 1, kHasJip},
    {"calla", Format::Branch, 1, kHasJip},
    {"ret", Format::Branch, 1, 0},
};

inline constexpr size_t kOpcodeCount = std::size(kOpcodes);
static_assert(kOpcodeCount == static_cast<size_t>(Opcode::Ret) + 1);

constexpr const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }

}  // namespace zeppole::isa
