#include <gtest/gtest.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <random>

#include "utests/eu/machine.h"

namespace zeppole::sim {
namespace {

constexpr uint32_t f(float value) { return std::bit_cast<uint32_t>(value); }
constexpr uint32_t n(int value) { return value; }
constexpr uint32_t kAll = ~0U, kMin = 0x80000000, kMax = 0x7FFFFFFF;
constexpr uint32_t kNan = 0x7FC00000, kInf = 0x7F800000;
constexpr uint32_t kOne = 0x3FF00000;  // The high dword of a double.

// In `code`, R stands for the result and A, B and C for the inputs, each as four packed lanes.
struct Case {
  const char* name;
  const char* code;
  Dwords expected, a, b, c;
  uint32_t control = 0x4C0;
};

// clang-format off
const Case kCases[] = {
  {"add wraps", "add (4|M0) R:d A:d -B:d", {n(-1), kMin}, {1, kMax}, {2, kAll}},
  {"add saturates", "add (4|M0) (sat)R:d A:d B:d", {kMax, kMin, 3}, {kMax, kMin, 1}, {1, kAll, 2}},
  {"unsigned saturation", "add (4|M0) (sat)R:ud A:ud -B:ud", {0, 1}, {1, kAll}, {2, kAll - 1}},
  {"narrowing saturates", "mov (4|M0) (sat)r20.0<4>:b A:d", {0x7F, 0x80, 0xFE}, {300, n(-300), n(-2)}},
  {"words extend", "mov (4|M0) R:d r2.0<4;4,1>:w", {1, n(-2), 3}, {0xFFFE0001, 3}},
  {"two-dimensional region", "mov (4|M0) R:ud r2.0<1;2,0>:ub", {1, 1, 2, 2}, {0x0201}},
  {"packed words", "add (4|M0) R:uw r2.0<4;4,1>:uw 1:uw", {0x00030000, 0x00010001}, {0x0002FFFF}},
  {"abs", "mov (4|M0) R:d -(abs)A:d", {n(-5), n(-5)}, {5, n(-5)}},
  {"vector immediate", "mov (8|M0) R:w 0x8F543210:v", {0x10000, 0x30002, 0x50004, 0xFFF8FFFF}},
  {"vector immediate at dwords", "add (4|M0) R:ud r2.0<0;1,0>:uw 0x0C080400:uv", {1, 5, 9, 13}, {1}},
  {"float vector immediate", "mov (4|M0) R:f 0xB0403000:vf", {0, f(1), f(2), f(-1)}},
  {"logic inverts", "and (4|M0) R:ud A:ud ~B:ud", {0xF0}, {0xFF}, {0x0F}},
  {"shift counts have five bits", "shl (4|M0) R:d A:d B:d", {2, kMin}, {1, 1}, {33, 31}},
  {"word shift counts too", "shr (4|M0) r20.0<2>:uw r2.0<2;1,0>:uw 17:uw", {0}, {0xFFFF}},
  {"asr", "asr (4|M0) R:d A:d 4:w", {n(-1), 1}, {n(-3), 16}},
  {"shr", "shr (4|M0) R:ud A:ud 28:w", {15}, {kAll}},
  {"rol", "rol (4|M0) R:ud A:ud B:ud", {3, 5}, {0x80000001, 5}, {1, 0}},
  {"ror of words", "ror (4|M0) R:uw r2.0<4;4,1>:uw 1:uw", {0x00018000}, {0x00020001}},
  {"avg", "avg (4|M0) R:ud A:ud B:ud", {kAll, 2}, {kAll, 1}, {kAll, 2}},
  {"lzd", "lzd (4|M0) R:ud A:ud", {32, 31, 0}, {0, 1, kAll}},
  {"fbh", "fbh (4|M0) R:ud A:d", {kAll, kAll, 31, 30}, {0, kAll, 1, n(-3)}},
  {"fbl", "fbl (4|M0) R:ud A:ud", {kAll, 3}, {0, 24}},
  {"cbit", "cbit (4|M0) R:ud A:ud", {0, 32}, {0, kAll}},
  {"bfrev", "bfrev (4|M0) R:ud A:ud", {0xC0000000}, {3}},
  {"bfe", "bfe (4|M0) R:d A:d B:d C:d", {n(-2), 0, n(-8)}, {4, 0, 8}, {4, 4, 28}, {0xE0, kAll, kMin}},
  {"bfi", "bfi1 (4|M0) r10.0<1>:ud A:ud 8:ud\n bfi2 (4|M0) R:ud r10.0<4;1>:ud B:ud C:ud {@1}",
   {0xFFFFF5FF}, {4}, {0x35}, {kAll}},
  {"dp4a", "dp4a (4|M0) R:d A:d B:d C:ud", {n(50 - 255 + 6)}, {50}, {0x02FF}, {0x03FF}},
  {"integer mad", "mad (4|M0) R:d A:d B:d -3:w", {n(-299993)}, {7}, {100000}},
  {"low product", "mul (4|M0) acc0.0<1>:d A:d r3.0<2;1,0>:uw\n mach (4|M0) R:d A:d B:d",
   {0x242D2080}, {0x12345678}, {0x9ABCDEF0}},
  {"high product", "mul (4|M0) acc0.0<1>:ud A:ud r3.0<2;1,0>:uw\n mach (4|M0) R:ud A:ud B:ud {AccWrEn}",
   {0x0B00EA4E, 0xFFFFFFFE}, {0x12345678, kAll}, {0x9ABCDEF0, kAll}},
  {"signed high product", "mul (4|M0) acc0.0<1>:d A:d r3.0<2;1,0>:uw\n mach (4|M0) R:d A:d B:d {AccWrEn}",
   {kAll, 0x40000000}, {3, kMin}, {n(-1), kMin}},
  {"carry", "addc (4|M0) r10.0<1>:ud A:ud B:ud {AccWrEn}\n mov (4|M0) R:ud acc0.0<4;4,1>:ud",
   {1, 0}, {kAll, 1}, {1, 1}},
  {"borrow", "subb (4|M0) r10.0<1>:ud A:ud B:ud {AccWrEn}\n mov (4|M0) R:ud acc0.0<4;4,1>:ud",
   {1, 0}, {0, 1}, {1, 1}},
  {"accumulator is wide", "add (4|M0) acc0.0<1>:ud A:ud B:ud\n shr (4|M0) R:ud acc0.0<4;4,1>:ud 1:w",
   {kAll}, {kAll}, {kAll}},
  {"mixed signs compare by value", "cmp (4|M0) (lt)f0.0 R:d A:d B:ud", {kAll, 0}, {kAll, 1}, {kAll, 0}},
  {"minimum", "sel (4|M0) (lt)f0.0 R:ud A:ud B:ud", {1, 2}, {kAll, 2}, {1, 3}},
  {"flag from the result", "add (4|M0) (eq)f1.1 null<1>:d A:d B:d\n (f1.1) sel (4|M0) R:d A:d 9:d",
   {5, 9}, {5, 6}, {n(-5), 1}},
  {"overflow flag", "add (4|M0) (ov)f0.0 null<1>:d A:d 1:d\n (f0.0) mov (4|M0) R:d 1:d", {1, 0}, {kMax, 1}},
  {"any of two", "(W) mov (1|M0) f0.0<1>:uw 2:uw\n (f0.0.any2h) mov (4|M0) R:d 1:d", {1, 1, 0, 0}},
  {"not all of two", "(W) mov (1|M0) f0.0<1>:uw 7:uw\n (~f0.0.all2h) mov (4|M0) R:d 1:d", {0, 0, 1, 1}},
  {"flags follow the channel offset", "(W) mov (1|M0) f0.0<1>:uw 0x200:uw\n (f0.0) mov (4|M8) R:d 1:d", {0, 1}},
  {"indirect", "(W) mov (4|M0) a0.0<1>:uw r3.0<2;1,0>:uw\n mov (4|M0) R:d r[a0.0,64]<1,0>:d",
   {8, 7, 6, 5}, {5, 6, 7, 8}, {12, 8, 4, 0}},
  {"indirect destination", "(W) mov (1|M0) a0.1<1>:uw 640:uw\n mov (2|M0) r[a0.1,4]<1>:d 7:d", {0, 7, 7, 0}},
  {"quotient", "math.iqot (4|M0) R:d A:d B:d {$2}", {n(-3), kMax}, {n(-7), 1}, {2, 0}},
  {"remainder", "math.irem (4|M0) R:d A:d B:d {$2}", {n(-1), 0}, {n(-7), kMin}, {2, kAll}},

  {"mad is fused", "mad (4|M0) R:f -A:f B:f C:f", {f(0x1p-24F)}, {f(0x1.002p0F)}, {f(0x1.001p0F)}, {f(0x1.001p0F)}},
  {"mac", "mov (4|M0) acc0.0<1>:f C:f\n mac (4|M0) R:f A:f B:f", {f(7)}, {f(2)}, {f(3)}, {f(1)}},
  {"round up", "add (4|M0) R:f A:f B:f", {f(1) + 1, f(-1)}, {f(1), f(-1)}, {1, kMin + 1}, {}, 0x4D0},
  {"round down", "add (4|M0) R:f A:f B:f", {f(1), f(-1) + 1}, {f(1), f(-1)}, {1, kMin + 1}, {}, 0x4E0},
  {"conversion rounds", "mov (4|M0) R:f A:ud", {f(0x1p32F), f(0x1p24F)}, {kAll, 0x1000001}},
  {"conversion to zero", "mov (4|M0) R:f A:ud", {f(0x1p32F) - 1, 0}, {kAll, 0}, {}, {}, 0x4F0},
  {"denormals stay", "mul (4|M0) R:f A:f 2.0:f", {2}, {1}},
  {"denormals flush", "mul (4|M0) R:f A:f B:f", {0, kMin}, {1, f(-0x1p-126F)}, {f(0x1p100F), f(0.5F)}, {}, 0},
  {"a move keeps denormals", "mov (4|M0) R:f -A:f", {kMin + 1}, {1}, {}, {}, 0},
  {"float to int", "mov (4|M0) R:d A:f", {n(-2), kMax, kMin, 0}, {f(-2.9F), f(3e9F), f(-3e9F), kNan}},
  {"float to uint", "mov (4|M0) R:ud A:f", {0, 3000000000, kAll}, {f(-2), f(3e9F), kInf}},
  {"float saturation", "mov (4|M0) (sat)R:f A:f", {0, f(1), 0, f(0.5F)}, {f(-1), f(2), kNan, f(0.5F)}},
  {"minimum skips NaN", "sel (4|M0) (lt)f0.0 R:f A:f B:f", {f(1), f(2), kMin}, {kNan, f(2), 0}, {f(1), kNan, kMin}},
  {"NaN is unequal", "cmp (4|M0) (ne)f0.0 R:f A:f B:f", {kAll, 0}, {kNan, 0}, {kNan, kMin}},
  {"csel", "csel (4|M0) (gt)f0.0 R:f A:f B:f C:f", {f(1), f(4)}, {f(1), f(2)}, {f(3), f(4)}, {f(1), kNan}},
  {"rnde", "rnde (4|M0) R:f A:f", {f(2), f(-4)}, {f(2.5F), f(-3.5F)}},
  {"rndd", "rndd (4|M0) R:f A:f", {f(2), f(-3)}, {f(2.5F), f(-2.5F)}},
  {"frc", "frc (4|M0) R:f A:f", {f(0.75F)}, {f(-1.25F)}},
  {"float to half", "mov (4|M0) r20.0<2>:hf A:f", {0x3C00, 0x7C00, 1}, {f(0x1.002p0F), f(1e6F), f(0x1p-24F)}},
  {"half denormals stay", "add (4|M0) R:hf r2.0<4;4,1>:hf 0x40:hf", {0x00410040}, {0x00010000}},
  {"half denormals flush", "mov (4|M0) R:f r2.0<2;1,0>:hf", {kMin, f(1)}, {0x8001, 0x3C00}, {}, {}, 0x80},
  // 1.5 * 683/1024 lies halfway between two halves, and the tiny addend breaks the tie.
  {"half mad rounds once", "mad (4|M0) R:hf r2.0<4;1>:hf r3.0<4;1>:hf r4.0<1>:hf", {0x3C01}, {1}, {0x3E00}, {0x3956}},
  {"exact math", "math.inv (4|M0) R:f A:f {$2}", {f(0.25F), kInf, kMin}, {f(4), 0, kMin | kInf}},
};

// Qwords are written as their low dword, then their high one.
const Case kSkylakeCases[] = {
  {"qword sum carries", "add (4|M0) R:q A:q B:q", {0, 1, kAll, kAll}, {kAll, 0, 0, 0}, {1, 0, kAll, kAll}},
  {"dwords extend by their own sign", "mov (4|M0) R:uq r2.0<2;1,0>:d", {kAll, kAll}, {kAll}},
  {"whole product", "mul (4|M0) R:uq r2.0<2;1,0>:ud r3.0<2;1,0>:ud", {1, kAll - 1}, {kAll}, {kAll}},
  {"dword product", "mul (4|M0) R:d A:d B:d", {0x242D2080}, {0x12345678}, {0x9ABCDEF0}},
  {"qword shift counts have six bits", "shl (4|M0) R:q A:q B:q", {0, 2, 2, 0}, {1, 0, 1, 0}, {33, 0, 65, 0}},
  {"qword shr", "shr (4|M0) R:uq A:uq 60:w", {15, 0}, {0, kAll}},
  {"qword asr", "asr (4|M0) R:q A:q 60:w", {kAll, kAll}, {0, kAll}},
  {"unsigned qwords compare", "cmp (4|M0) (gt)f0.0 R:q A:uq B:uq", {kAll, kAll, 0, 0}, {0, kMin, 1, 0}, {1, 0, 0, kMin}},
  {"qword minimum", "sel (4|M0) (lt)f0.0 R:q A:q B:q", {0, kMin}, {1, 0}, {0, kMin}},
  {"qwords saturate", "mov (4|M0) (sat)r20.0<2>:d A:uq", {kMax, 0, 5}, {0, kMin, 5, 0}},
  {"qword to double rounds", "mov (4|M0) R:df A:uq", {0, 0x43F00000}, {kAll, kAll}},
  {"qword to float towards zero", "mov (4|M0) r20.0<2>:f A:uq", {f(0x1p64F) - 1}, {kAll, kAll}, {}, {}, 0x4F0},
  {"float to qword", "mov (4|M0) R:q r2.0<2;1,0>:f", {kAll - 1, kAll, kAll, kMax, 0, 0}, {f(-2.5F), 0, kInf, 0, kNan}},
  {"double to uint", "mov (4|M0) r20.0<2>:ud A:df", {kAll, 0, 0}, {0, 0x43F00000, 0, 0xBFF00000}},
  {"double mad is fused", "mad (4|M0) R:df -A:df B:df C:df", {0, 0x39700000}, {2, kOne}, {1, kOne}, {1, kOne}},
  {"double denormals stay", "add (4|M0) R:df A:df A:df", {2, 0}, {1, 0}, {}, {}, 0x40},
  {"double denormals flush", "add (4|M0) R:df A:df A:df", {0, 0}, {1, 0}, {}, {}, 0x80},
  {"double to float", "mov (4|M0) r20.0<2>:f A:df", {f(1) + 1}, {1, kOne}, {}, {}, 0x4D0},
  {"double maximum skips NaN", "sel (4|M0) (ge)f0.0 R:df A:df B:df", {0, kOne}, {0, kOne}, {0, 0x7FF80000}},
  {"lrp", "lrp (4|M0) R:f A:f B:f C:f", {f(7)}, {f(0.25F)}, {f(4)}, {f(8)}},
  {"exact quotient", "math.fdiv (4|M0) R:f A:f B:f", {f(3), 0}, {f(6), f(1)}, {f(2), kInf}},
  {"pow takes the magnitude", "math.pow (4|M0) R:f A:f B:f", {f(8)}, {f(-2)}, {f(3)}},
  {"smov", "(W) mov (1|M0) a0.0<1>:uw 640:uw\n smov (4|M0) r[a0.0]<1>:d r2.0<0;1,0>:d 0x4:uw", {0, 0, 7, 0}, {7}},
};

const Case kLunarLakeCases[] = {
  {"add3", "add3 (4|M0) R:d A:d -B:d C:d", {n(-2)}, {1}, {7}, {4}},
  {"bfn", "bfn.(s0&s1|~s0&s2) (4|M0) R:ud A:ud B:ud C:ud", {0x1B}, {0xF0}, {0x12}, {0xAB}},
  {"macl", "mul (4|M0) acc0.0<1>:d A:d r3.0<2;1,0>:uw\n macl (4|M0) R:d A:d B:d", {0x242D2080}, {0x12345678}, {0x9ABCDEF0}},
  {"mach leaves the low half", "mul (4|M0) acc0.0<1>:ud A:ud r3.0<2;1,0>:uw\n mach (4|M0) r10.0<1>:ud A:ud B:ud\n"
   "mov (4|M0) R:ud acc0.0<4;4,1>:ud", {0x242D2080}, {0x12345678}, {0x9ABCDEF0}},
  {"the fourth flag", "cmp (4|M0) (eq)f3.1 null<1>:d A:d 1:d\n (f3.1) mov (4|M0) R:d 5:d", {0, 5}, {0, 1}},
  {"any of its own lanes", "(W) mov (1|M0) f0.0<1>:uw 0x10:uw\n (f0.0.any) mov (4|M0) R:d 1:d\n (f0.0.any) add (8|M0) R:d r20.0<1;1,0>:d 2:d {I@1}", {2}},
  {"one register is read whole, then written", "(W) add (32|M0) r20.0<1>:w r20.0<0;1,0>:w 1:w", Dwords(16, 0x00010001)},
  {"a further accumulator", "mov (4|M0) acc3.0<1>:f A:f\n add (4|M0) R:f acc3.0<4;4,1>:f B:f", {f(3)}, {f(1)}, {f(2)}},
  {"float to bfloat", "mov (4|M0) r20.0<2>:bf A:f", {0x3F80, 0x3F82}, {0x3F808000, 0x3F818000}},
  {"bfloat to float", "add (4|M0) R:f A:f r3.0<1;1,0>:bf", {f(3)}, {f(1)}, {0x4000}},
  // Lane 0 has the column (1, 2, 3, -1, 0 ...), and lane 1 the column (0, 0, 0, 0, 5, 0 ...).
  {"dpas", "(W) mov (32|M0) r10.0<1>:d 0:d\n (W) mov (32|M0) r12.0<1>:d 0:d\n (W) mov (32|M0) r14.0<1>:d 0:d\n"
   "(W) mov (32|M0) r16.0<1>:d 0:d\n (W) mov (1|M0) r10.0<1>:ud 0xFF030201:ud\n (W) mov (1|M0) r11.1<1>:d 5:d\n (W) sync.nop null {A@1}\n"
   "dpas.8x1 (16|M0) r20:d r2:d r10:b r3.0:ub {$2}", {100 + 10 + 40 + 90 - 200, 35}, {100}, {0xC81E140A, 7}},
};
// clang-format on

// Ternary operands have shorter regions than the others.
std::string expand(std::string_view code) {
  std::string text;
  bool isTernary = false;
  for (size_t i = 0; i < code.size(); ++i) {
    const std::string_view rest = code.substr(i);
    if (code[i] == '\n') isTernary = false;
    for (const char* name : {"mad ", "csel ", "bfe ", "bfi2 ", "dp4a ", "lrp ", "add3 ", "bfn."})
      isTernary |= rest.starts_with(name);
    if (rest.starts_with("R:")) {
      text += "r20.0<1>";
    } else if (rest.starts_with("A:") || rest.starts_with("B:") || rest.starts_with("C:")) {
      const char* ternary = code[i] == 'C' ? "<1>" : "<4;1>";
      text += "r" + std::to_string(code[i] - 'A' + 2) + ".0" + (isTernary ? ternary : "<4;4,1>");
    } else {
      text += code[i];
    }
  }
  return text;
}

std::string withFloatMode(const Machine& machine, uint32_t control) {
  return "(W) mov (1|M0) cr0.0<1>:ud " + std::to_string(control) + ":ud " + machine.drain() +
         (machine.device.features.softwareScoreboard ? "\n (W) sync.nop null " + machine.drain()
                                                     : "") +
         "\n";
}

void expectResults(const char* gpu, std::span<const Case> cases) {
  Machine machine(gpu);
  for (const Case& test : cases) {
    SCOPED_TRACE(test.name);
    machine.inputs.assign(3 * machine.registerDwords(), 0);
    machine.setInput(0, test.a);
    machine.setInput(1, test.b);
    machine.setInput(2, test.c);
    const Outcome outcome = machine.run(withFloatMode(machine, test.control) + expand(test.code));
    EXPECT_FALSE(outcome.violation) << outcome.violation->text();
    EXPECT_EQ(machine.result(test.expected.size()), test.expected);
  }
}

TEST(Arithmetic, GivesTheManualsResults) { expectResults("tgl", kCases); }
TEST(Arithmetic, HasQwordsAndDoubles) { expectResults("skl", kSkylakeCases); }
TEST(Arithmetic, HasWhatXe2Adds) { expectResults("lnl", kLunarLakeCases); }

// The sequences that Intel's compiler emits, on r2 and r3. r10 to r13 hold 0, 1, 0.5 and 1.5.
constexpr const char* kQuotient = R"(
  math.invm (4|M0) (eo)f0.0 r20.mme0:df r2.nomme:df r3.nomme:df
  (~f0.0) if (4|M0) done done
  madm (4|M0) r30.mme1:df r10.nomme:df r2.nomme:df r20.mme0:df
  madm (4|M0) r31.mme2:df r11.nomme:df -r3.nomme:df r20.mme0:df
  madm (4|M0) r32.mme3:df r2.nomme:df -r3.nomme:df r30.mme1:df
  madm (4|M0) r33.mme4:df r20.mme0:df r31.mme2:df r20.mme0:df
  madm (4|M0) r34.mme5:df r11.nomme:df -r3.nomme:df r33.mme4:df
  madm (4|M0) r20.mme6:df r20.mme0:df r31.mme2:df r33.mme4:df
  madm (4|M0) r30.mme7:df r30.mme1:df r32.mme3:df r33.mme4:df
  madm (4|M0) r33.mme0:df r33.mme4:df r20.mme6:df r34.mme5:df
  madm (4|M0) r32.mme1:df r2.nomme:df -r3.nomme:df r30.mme7:df
  madm (4|M0) r20.nomme:df r30.mme7:df r32.mme1:df r33.mme0:df
  done: endif (4|M0) after
  after:)";
constexpr const char* kRoot = R"(
  math.rsqtm (4|M0) (eo)f0.0 r20.mme0:df r2.nomme:df
  (~f0.0) if (4|M0) done done
  madm (4|M0) r30.mme1:df r10.nomme:df r12.nomme:df r20.mme0:df
  madm (4|M0) r31.mme2:df r10.nomme:df r2.nomme:df r20.mme0:df
  madm (4|M0) r32.mme3:df r12.nomme:df -r31.mme2:df r30.mme1:df
  madm (4|M0) r33.mme5:df r11.nomme:df r13.nomme:df r32.mme3:df
  madm (4|M0) r20.mme6:df r10.nomme:df r32.mme3:df r31.mme2:df
  madm (4|M0) r32.mme7:df r10.nomme:df r32.mme3:df r30.mme1:df
  madm (4|M0) r20.mme6:df r31.mme2:df r33.mme5:df r20.mme6:df
  madm (4|M0) r33.mme5:df r30.mme1:df r33.mme5:df r32.mme7:df
  madm (4|M0) r30.mme1:df r2.nomme:df -r20.mme6:df r20.mme6:df
  madm (4|M0) r20.nomme:df r20.mme6:df r30.mme1:df r33.mme5:df
  done: endif (4|M0) after
  after:)";

TEST(Arithmetic, MacrosRoundCorrectlyOverTheWholeRange) {
  constexpr double kEdges[] = {
      0, -0.0, 1, -3, INFINITY, NAN, 0x1.fffffffffffffp0, DBL_MAX, DBL_MIN, DBL_TRUE_MIN};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto draw = [&] {
    const uint64_t bits = random();
    if (bits % 4 == 0) return kEdges[bits / 4 % std::size(kEdges)];
    return std::bit_cast<double>(bits % 4 == 1 ? bits >> (bits >> 2 & 31) : bits);
  };
  Machine machine("skl");
  for (const char* code : {kQuotient, kRoot}) {
    machine.load(withFloatMode(machine, 0x4C0) + R"(
      mov (4|M0) r10.0<1>:df 0.0:df
      mov (4|M0) r11.0<1>:df 1.0:df
      mov (4|M0) r12.0<1>:df 0.5:df
      mov (4|M0) r13.0<1>:df 1.5:df)" +
                 code);
    for (int round = 0; round < 5000; ++round) {
      std::array<double, 8> in{};
      std::ranges::generate(in, draw);
      machine.inputs.resize(16);
      std::memcpy(machine.inputs.data(), in.data(), sizeof in);
      const Outcome outcome = machine.run();
      ASSERT_FALSE(outcome.violation) << outcome.violation->text();
      std::array<double, 4> out{};
      std::memcpy(out.data(), machine.result(8).data(), sizeof out);
      for (unsigned lane = 0; lane < out.size(); ++lane) {
        const double wanted = code == kRoot ? std::sqrt(in[lane]) : in[lane] / in[lane + 4];
        if (std::isnan(wanted) && std::isnan(out[lane])) continue;
        ASSERT_EQ(std::bit_cast<uint64_t>(out[lane]), std::bit_cast<uint64_t>(wanted))
            << std::hexfloat << in[lane] << ", " << in[lane + 4];
      }
    }
  }
}

// Each thread gives one row of 1 and the thread's index plus 2, times columns of (1, 3).
TEST(Arithmetic, FusedThreadsShareTheRowsOfADpasw) {
  Machine machine("dg2");
  machine.launch.threadsPerGroup = 2;
  machine.launch.systolicMode = true;
  std::string code;
  for (int number = 10; number < 20; number += 2)
    code += "(W) mov (16|M0) r" + std::to_string(number) + ".0<1>:d 0:d\n";
  const Outcome outcome = machine.run(code + R"(
    (W) mov (8|M0) r10.0<1>:ud 0x40403F80:ud
    (W) shl (1|M0) r30.0<1>:ud r1.0<0;1,0>:ud 22:uw
    (W) add (1|M0) r18.0<1>:ud r30.0<0;1,0>:ud 0x40003F80:ud {I@1}
    (W) sync.nop null {A@1}
    dpasw.8x2 (8|M0) r20:f null:f r10:bf r18.0:bf {$2})");
  ASSERT_FALSE(outcome.violation) << outcome.violation->text();
  for (const unsigned thread : {0, 1}) {
    EXPECT_EQ(machine.result(16, thread)[7], f(7));
    EXPECT_EQ(machine.result(16, thread)[8], f(10));
  }
}

TEST(Arithmetic, Simd32UsesBothHalvesOfMaskAndFlag) {
  Machine machine;
  machine.launch.simdWidth = 32;
  machine.launch.rightMask = 0x7FFFFFFF;
  ASSERT_FALSE(
      machine.run("(W) mov (1|M0) f0.0<1>:ud 0xC0010001:ud\n (f0.0) mov (32|M0) r20.0<1>:uw 7:uw")
          .violation);
  EXPECT_EQ(machine.result(16), (Dwords{7, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 7}));
}

double ulp(double value) { return std::ldexp(1, std::ilogb(value) - 23); }

TEST(Arithmetic, MathErrsUpToItsBound) {
  const struct {
    const char* name;
    double (*exact)(double);
    double (*bound)(double);
  } functions[] = {
      {"inv", [](double x) { return 1 / x; }, ulp},
      {"sqt", [](double x) { return std::sqrt(x); }, ulp},
      {"rsqt", [](double x) { return 1 / std::sqrt(x); }, [](double y) { return 3 * ulp(y); }},
      {"exp", [](double x) { return std::exp2(x); }, [](double y) { return 3 * ulp(y); }},
      {"log", [](double x) { return std::log2(x); },
       [](double y) { return 0x1p-21 * std::max(std::abs(y), 1.0); }},
      {"sin", [](double x) { return std::sin(x); }, [](double) { return 0.0008; }},
      {"cos", [](double x) { return std::cos(x); }, [](double) { return 0.0008; }},
  };
  Machine machine;
  machine.inputs.resize(16);
  for (const auto& [name, exact, bound] : functions) {
    machine.load(std::string("math.") + name + " (16|M0) r20.0<1>:f r2.0<8;8,1>:f {$2}");
    double worst = 0;
    for (float x = 0.01F; x < 50;) {
      for (uint32_t& input : machine.inputs) input = f(x *= 1.01F);
      ASSERT_FALSE(machine.run().violation);
      for (unsigned lane = 0; lane < 16; ++lane) {
        const double wanted = exact(std::bit_cast<float>(machine.inputs[lane]));
        const double got = std::bit_cast<float>(machine.result(16)[lane]);
        worst = std::max(worst, std::abs(got - wanted) / bound(wanted));
      }
    }
    EXPECT_LE(worst, 1) << name;
    EXPECT_GT(worst, 0.9) << name;
  }
}

}  // namespace
}  // namespace zeppole::sim
