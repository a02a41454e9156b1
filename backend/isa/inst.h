// One machine instruction, as plain data. Counts and strides are real values, never field codes.
// See encoding.h, text.h, footprint.h, pipes.h, validate.h and message.h for what to do with one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "backend/isa/opcode.h"

namespace zeppole::isa {

enum class File : uint8_t {
  Null,
  Grf,
  Immediate,
  Address,        // a0
  Accumulator,    // acc0 and up; mme0 to mme7 are numbers 8 to 15 on every generation
  Flag,           // f0 and f1; on Xe2 also f2 and f3
  ChannelEnable,  // ce0
  State,          // sr0
  Control,        // cr0
  Notification,   // n0
  Ip,
  ThreadDependency,  // tdr0
  Timestamp,         // tm0
  Debug,             // dbg0
  MessageControl,    // msg0
};

// Lane i reads element (i / width) * vertical + (i % width) * horizontal.
// A destination uses step() alone.
struct Region {
  // As `vertical` of an indirect source: each row has its own address sub-register.
  static constexpr uint8_t kPerRow = 0xFF;

  uint8_t vertical = 0;
  uint8_t width = 1;
  uint8_t horizontal = 0;

  static constexpr Region scalar() { return {0, 1, 0}; }
  // Legal as a source, a three-source operand and a destination. One lane is always encoded scalar.
  static constexpr Region strided(unsigned stride) { return {static_cast<uint8_t>(stride), 1, 0}; }

  constexpr bool isScalar() const { return vertical == 0 && (width == 1 || horizontal == 0); }
  constexpr unsigned element(unsigned lane) const {
    return lane / width * vertical + lane % width * horizontal;
  }
  // The step of a destination. A one-column region steps by rows, so strided() serves there too.
  constexpr unsigned step() const {
    if (horizontal != 0) return horizontal;
    return vertical != 0 ? vertical : 1;
  }
  // The one distance between all neighbouring lanes, if there is one.
  constexpr std::optional<unsigned> uniformStride(unsigned lanes) const {
    if (vertical == kPerRow) return std::nullopt;
    if (lanes == 1) return 0;
    if (width == 1) return vertical;
    if (width >= lanes || vertical == width * horizontal) return horizontal;
    return std::nullopt;
  }
  bool operator==(const Region&) const = default;
};

inline constexpr uint8_t kFirstMacroAccumulator = 8;
// As Operand::macro: the operand has no extra precision.
inline constexpr uint8_t kNoMacro = 8;

struct Operand {
  File file = File::Null;
  Type type = Type::UD;
  uint8_t number = 0;  // of the register; when indirect, of the address sub-register a0.N
  uint8_t byte = 0;    // offset in the register: f0.1 is byte 2
  Region region;
  bool negate = false;
  bool abs = false;
  bool indirect = false;
  int16_t addressOffset =
      0;  // when indirect: bytes added to the address, -512 to 511; twice that on Xe2
  // For madm, math.invm and math.rsqtm, whose operands are consecutive elements: which of mme0 to
  // mme7 holds the bits that do not fit the register.
  uint8_t macro = kNoMacro;
  uint64_t bits = 0;  // of an immediate, zero-extended

  constexpr bool isNull() const { return file == File::Null; }
  constexpr bool isImmediate() const { return file == File::Immediate; }
  bool operator==(const Operand&) const = default;
};

constexpr Operand reg(File file, unsigned number, unsigned byte, Type type, Region region) {
  return {file, type, static_cast<uint8_t>(number), static_cast<uint8_t>(byte), region};
}
constexpr Operand grf(unsigned number, unsigned byte = 0, Type type = Type::UD,
                      Region region = Region::strided(1)) {
  return reg(File::Grf, number, byte, type, region);
}
constexpr Operand null(Type type = Type::UD) { return {.type = type}; }
constexpr Operand immediate(Type type, uint64_t bits) {
  const unsigned width = isPackedVector(type) ? 32 : 8 * sizeOf(type);
  return {.file = File::Immediate, .type = type, .bits = bits & (~uint64_t{0} >> (64 - width))};
}
constexpr Operand immediate(float value) {
  return immediate(Type::F, std::bit_cast<uint32_t>(value));
}

// clang-format off
enum class Predicate : uint8_t {
  None, Normal, AnyV, AllV, Any2, All2, Any4, All4, Any8, All8, Any16, All16, Any32, All32,
  Any, All,  // of the instruction's own lanes; on Xe2, which has none of the groups
};
enum class Condition : uint8_t { None, Eq, Ne, Gt, Ge, Lt, Le, Overflow = 8, Unordered };
enum class MathFunction : uint8_t {
  None, Inv, Log, Exp, Sqrt, Rsqrt, Sin, Cos,
  FloatDivide = 9, Pow, IntDivide /* quotient and remainder */, IntQuotient, IntRemainder,
  // First steps of a correctly rounded src0 / src1 and sqrt(src0). They set the flag of each lane
  // whose result is already final.
  InvMacro, RsqrtMacro,
};
enum class SyncFunction : uint8_t { Nop, AllRead = 2, AllWrite, Barrier = 14, Host };

// The shared function that a send goes to.
enum class Sfid : uint8_t {
  Null, Sampler = 2, Gateway, DataPort2, RenderCache, Urb, ThreadSpawner, MotionEstimation,
  ConstantCache, DataPort0, PixelInterpolator, DataPort1,
  Tgm, Slm, Ugm,  // the load/store cache: typed global, shared local and untyped global memory
};
// clang-format on

enum class TokenMode : uint8_t {
  None,
  Set,              // $N: this out-of-order instruction takes the token
  WaitSource,       // $N.src: wait until the token's holder has read its sources
  WaitDestination,  // $N.dst: wait until it has written its result
};

// The in-order pipes, each of which counts distances by itself. See pipes.h.
enum class Pipe : uint8_t { Implied, All, Float, Int, Long, Math };

// The software scoreboard annotation. Only some pairs of a distance and a token fit one instruction
// (see canCarry); the rest needs a sync.nop.
struct Swsb {
  uint8_t distance = 0;  // @N: wait for the in-order instruction N back; 0 to 7
  TokenMode mode = TokenMode::None;
  uint8_t token = 0;
  Pipe pipe = Pipe::Implied;  // F@N, I@N, L@N, M@N, A@N; Gen12LP has only Implied
  bool operator==(const Swsb&) const = default;
};

// A send's dst, src[0] and src[1] are whole registers or null; their lengths are in here.
// Gen8 has no src[1].
struct Send {
  uint32_t descriptor = 0;
  uint32_t extendedDescriptor = 0;  // bits 31:11; with extendedInRegister, the N of a0.N:ud
  Sfid sfid = Sfid::Null;
  uint8_t source1Length = 0;
  bool descriptorInRegister = false;  // a0.0 holds the descriptor
  bool extendedInRegister = false;    // a0.N holds the extended one, source1Length included
  bool endOfThread = false;
  // ExBSO, from Xe-HPG: a0.N holds just a surface state's offset, and source1Length counts.
  bool surfaceInRegister = false;
  int32_t addressOffset = 0;  // Xe2: Message::addressOffset, when surfaceInRegister
  bool split = false;         // Gen9 and Gen11: `sends` even though `send` would do

  constexpr unsigned source0Length() const { return descriptor >> 25 & 0xF; }
  constexpr unsigned destinationLength() const { return descriptor >> 20 & 0x1F; }
  constexpr bool hasHeader() const { return (descriptor >> 19 & 1) != 0; }

  // The same send with its descriptors filled in, given the values of a0.0:ud and a0.N:ud.
  constexpr Send resolved(uint32_t first, uint32_t extended) const {
    Send result = *this;
    if (descriptorInRegister) result.descriptor = first;
    if (extendedInRegister) {
      result.extendedDescriptor = extended & (surfaceInRegister ? ~0x3FU : ~0x7FFU);
      if (!surfaceInRegister) result.source1Length = extended >> 6 & 0x1F;
    }
    result.descriptorInRegister = result.extendedInRegister = false;
    return result;
  }
  bool operator==(const Send&) const = default;
};

// dpas adds to src0 (or zero, if null) the product of src2, `repeat` rows of K elements, and src1,
// K rows of execSize. Each of `depth` steps takes a dword of the wider factor: K is depth times
// elementsPerStep(). In src1 each lane has a dword of consecutive K in each register.
struct Systolic {
  uint8_t depth = 8;
  uint8_t repeat = 1;
  bool operator==(const Systolic&) const = default;
};

struct Inst {
  Opcode opcode = Opcode::Illegal;
  uint8_t execSize = 1;
  uint8_t channelOffset = 0;  // first lane of the masks and flags that it uses: M0, M4 ... M28
  Predicate predicate = Predicate::None;
  Condition condition = Condition::None;
  uint8_t flag = 0;  // 0 for f0.0, 1 for f0.1 ... 7 for f3.1; serves predicate and condition alike
  MathFunction math = MathFunction::None;
  SyncFunction sync = SyncFunction::Nop;
  uint8_t truthTable = 0;  // of bfn: bit (src0 + 2 * src1 + 4 * src2) is the result
  Systolic systolic;
  Swsb swsb;
  bool noMask = false;
  bool invertPredicate = false;
  bool saturate = false;
  bool accumulatorWrite = false;  // Xe2 stores no such bit: set it on addc, subb and mach alone
  bool branchControl = false;
  bool atomic = false;     // no thread switch before the next instruction
  bool serialize = false;  // a send that fused EUs issue one after the other
  // Up to Gen11, where the hardware tracks dependencies.
  bool threadSwitch = false;        // Switch: drain the pipeline, as cr0 and sr0 need
  bool noDependencyClear = false;   // NoDDClr: the destination stays busy for a later NoDDChk
  bool noDependencyCheck = false;   // NoDDChk: do not wait for earlier writes to the destination
  bool noSourceDependency = false;  // NoSrcDepSet: a send's payload is not guarded from writes
  bool noPreempt = false;
  bool noAccumulatorDependency = false;  // NoAccSBSet, on Xe2, in place of any swsb
  bool breakpoint = false;
  bool compacted = false;  // set by decode and by {Compacted}
  Send send;
  // Bytes from the start of this instruction, jmpi included; assemble() takes instruction indices.
  // A branch whose src[0] is a register goes where that says.
  int32_t jip = 0;
  int32_t uip = 0;
  Operand dst;
  std::array<Operand, 3> src;

  constexpr Format format() const { return info(opcode).format; }
  constexpr bool isSend() const { return format() == Format::Send; }
  constexpr bool isBranch() const { return format() == Format::Branch; }
  constexpr bool isMacro() const {
    return opcode == Opcode::Madm || math >= MathFunction::InvMacro;
  }
  constexpr unsigned elementsPerStep() const {
    return 32 / std::max({bitsOf(src[1].type), bitsOf(src[2].type), 4U});
  }
  constexpr unsigned sourceCount() const {
    if (opcode == Opcode::Math) {
      return math >= MathFunction::FloatDivide && math != MathFunction::RsqrtMacro ? 2 : 1;
    }
    return info(opcode).sources;
  }
  bool operator==(const Inst&) const = default;
};

}  // namespace zeppole::isa
