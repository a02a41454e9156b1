#include "backend/isa/validate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "utests/isa/common.h"

namespace zeppole::isa {
namespace {

// In `text`, [[A||B]] is A in the instruction that breaks the rule, and B in its legal twin.
struct Case {
  std::string_view rule;
  std::string_view text;
  std::string_view gpu = "tgl";
};

// clang-format off
constexpr Case kCases[] = {
  {"illegal-opcode", "[[illegal||nop]]"},
  {"execution-size", "mov (16|M[[8||16]]) r2.0<1>:d 0:d"},
  {"execution-size", "mov ([[3||4]]) r2.0<1>:d 0:d"},
  {"swsb-combination", "mov (8) r2.0<1>:d 0:d {@1,$2.[[src||dst]]}"},
  {"swsb-token", "mov (8) r2.0<1>:d 0:d {$2[[||.dst]]}"},
  {"swsb-token", "math.inv (8) r2.0<1>:f r3.0<8;8,1>:f {[[@1||$1]]}"},
  {"flag-range", "(f0.[[1||0]]) mov (16|M16) r2.0<1>:d 0:d"},
  {"predicate-unsupported", "(W&f0.0.any16h) sync.[[nop||bar]] null"},
  {"saturate-unsupported", "[[and||add]] (8) (sat)r2.0<1>:d r3.0<8;8,1>:d 1:w"},
  {"condition-unsupported", "[[cbit||lzd]] (8) (eq)f0.0 r2.0<1>:ud r3.0<8;8,1>:ud"},
  {"condition-unsupported", "and (8) ([[ov||eq]])f0.0 r2.0<1>:d r3.0<8;8,1>:d 1:w"},
  {"condition-unsupported", "cmpn (8) ([[eq||lt]])f0.0 null<1>:f r3.0<8;8,1>:f 1.0:f"},
  {"modifier-unsupported", "and (8) r2.0<1>:d [[(abs)||~]]r3.0<8;8,1>:d 1:w"},
  {"modifier-unsupported", "math.iqot (8) r2.0<1>:d [[-||]]r3.0<8;8,1>:d 3:d {$1}"},
  {"condition-missing", "cmp (8) [[||(eq)f0.0]] null<1>:d r3.0<8;8,1>:d 1:w"},
  {"condition-missing", "[[(f0.0)||]] sel (8) (lt)f0.0 r2.0<1>:d r3.0<8;8,1>:d 1:w"},
  {"null-source", "mov (8) r2.0<1>:d [[null||r3.0]]<0;1,0>:d"},
  {"null-source", "add (1) [[r2.0||null]]<1>:uw null<0;1,0>:uw 0:uw"},
  {"condition-missing", "csel (8) r2.0<1>:w r[[3||2]].0<1;0>:w r2.0<1;0>:w r2.0<1>:w"},
  {"immediate-position", "add (8) r2.0<1>:d [[1:d r3.0<8;8,1>:d||r3.0<8;8,1>:d 1:d]]"},
  {"immediate-byte", "mov (8) r2.0<1>:d 1:[[b||w]]"},
  {"immediate-vector", "mov (8) r2.[[4||8]]<1>:w 0x76543210:v"},
  {"immediate-vector", "mov (4) r2.0<[[2||1]]>:f 0x30303030:vf"},
  {"type-int64", "mov (4) r2.0<1>:[[q||d]] r4.0<4;4,1>:d"},
  {"type-fp64", "mov (4) r2.0<1>:f r4.0<4;4,1>:[[df||f]]"},
  {"type-opcode", "[[and||add]] (8) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:f"},
  {"type-opcode", "rndd (8) r2.0<1>:f r3.0<8;8,1>:[[d||f]]"},
  {"type-opcode", "bfrev (8) r2.0<1>:ud r3.0<8;8,1>:[[uw||ud]]"},
  {"type-mixed", "add (8) r2.0<1>:f r3.0<8;8,1>:[[d||f]] r4.0<8;8,1>:f"},
  {"type-mixed", "add (8) r2.0<1>:[[d||f]] r3.0<8;8,1>:f r4.0<8;8,1>:f"},
  {"type-byte-source", "add (8) r2.0<1>:d r3.0<8;8,1>:b r4.0<8;8,1>:[[b||w]]"},
  {"region-width", "mov ([[4||8]]) r2.0<1>:d r3.0<8;8,1>:d"},
  {"region-strides", "mov (8) r2.0<1>:d r3.0<1;1,[[1||0]]>:d"},
  {"region-strides", "mov (8) r2.0<1>:d r3.0<0;[[4||1]],0>:d"},
  {"region-strides", "mov (8) r2.0<1>:d r3.0<[[4||8]];8,1>:d"},
  {"region-bytes", "cmp ([[32||16]]) (eq)f0.0 null<1>:d r3.0<0;1,0>:d 0:w"},
  {"region-span", "mov (16) r2.[[1||0]]<1>:d 0:d"},
  {"region-span", "mov (16) r2.0<1>:d r4.0<[[2||1]];1,0>:d"},
  {"region-row", "mov (8) r2.0<1>:d r4.4<[[8;8||4;4]],1>:d"},
  {"region-overlap", "mov (16) r2.0<1>:d r[[2||3]].0<16;16,1>:w"},
  {"region-overlap", "add (16) r2.0<1>:d r4.0<8;8,1>:d r[[2||3]].0<0;1,0>:d"},
  {"register-range", "mov (16) r[[127||126]].0<1>:d 0:d"},
  {"register-range", "mov (1) f[[2||1]].0<1>:uw 0:uw"},
  {"register-range", "send.dc1 (16) r[[127||126]] r2 null 0x0 0x04205E00 {$1}"},
  {"destination-packed-byte", "mov (16) [[(sat)||]]r2.0<1>:b r3.0<16;16,1>:ub"},
  {"destination-stride", "mov (8) r2.0<[[1||2]]>:w r3.0<8;8,1>:d"},
  {"destination-alignment", "mov (8) r2.[[2||1]]<4>:b r4.0<8;8,1>:d"},
  {"half-integer-conversion", "mov (8) r2.0<[[1||2]]>:hf r3.0<8;8,1>:w"},
  {"half-integer-conversion", "mov (8) r2.[[1||0]]<2>:w r3.0<8;8,1>:hf"},
  {"mixed-float-size", "add ([[16||8]]) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:hf"},
  {"mixed-float-packed", "mov (16) r2.0<[[1||2]]>:hf r4.0<8;8,1>:f"},
  {"mixed-float-operand", "[[mul||add]] (8) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:hf"},
  {"multiply-dword", "mul (8) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:[[d||w]]"},
  {"multiply-dword", "mad (8) r2.0<1>:d r3.0<8;1>:d r4.0<8;1>:d r5.0<0>:[[d||w]]"},
  {"multiply-modifier", "mul (8) r2.0<1>:d r3.0<8;8,1>:d [[-||]]r4.0<8;8,1>:w"},
  {"multiply-result", "mul (8) (sat)r2.0<1>:d r3.0<8;8,1>:[[d||w]] r4.0<8;8,1>:w"},
  {"math-function", "math.[[pow||inv]] (8) r2.0<1>:f r3.0<8;8,1>:f [[2.0:f||]] {$1}"},
  {"math-divide-size", "math.iqot ([[16||8]]) r2.0<1>:d r4.0<8;8,1>:d 3:d {$1}"},
  {"math-operand", "math.inv (8) [[acc0||r2]].0<1>:f r3.0<8;8,1>:f {$1}"},
  {"math-region", "math.inv (4) r2.0<1>:f r3.[[4||0]]<4;4,1>:f {$1}"},
  {"accumulator-opcode", "[[shl||shr]] (8) acc0.0<1>:ud r3.0<8;8,1>:ud 1:w"},
  {"accumulator-opcode", "mach (8) r2.0<1>:d [[acc0||r3]].0<8;8,1>:d r4.0<8;8,1>:d"},
  {"accumulator-write", "addc (8) r2.0<1>:ud r3.0<8;8,1>:ud 1:ud {[[||AccWrEn]]}"},
  {"accumulator-write", "add (8) [[acc0||r2]].0<1>:d r3.0<8;8,1>:d 1:d {AccWrEn}"},
  {"accumulator-source", "mad (8) r2.0<1>:f r3.0<8;1>:f r4.0<8;1>:f [[acc0||r5]].0<1>:f"},
  {"accumulator-source", "mov (8) r2.0<1>:[[f||d]] acc0.0<8;8,1>:d"},
  {"accumulator-type", "mov (8) r2.0<1>:d acc0.0<8;8,1>:[[b||w]]"},
  {"indirect-rows", "mov (16) r2.0<1>:w r[a0.[[8||0]]]<1,0>:w"},
  {"indirect-rows", "add (8) r2.0<1>:d r3.0<8;8,1>:d r[a0.0]<[[||1;]]1,0>:d"},
  {"indirect-accumulator", "mov (8) [[acc0||r2]].0<1>:f r[a0.0]<8;8,1>:f"},
  {"indexed-move", "movi (8) r2.0<1>:d r[a0.[[4||8]]]<1,0>:d null<0;1,0>:ud"},
  {"ternary-operand", "mad (8) r2.0<1>:f [[1.0||r3.0<0;0>]]:f r4.0<8;1>:f r5.0<1>:f"},
  {"ternary-alignment", "mad (1) r2.[[1||2]]<1>:f r3.0<0;0>:f r4.0<0;0>:f r5.1<0>:f"},
  {"ternary-source2", "mad (8) r2.0<1>:d r3.0<8;1>:d r4.0<8;1>:d r5.0<[[1||2]]>:w"},
  {"send-operand", "send.dc1 (16) null r2 [[null||r4]] 0x80 0x04025E00 {$1}"},
  {"send-overlap", "send.dc1 (16) null r2 r[[3||4]] 0x80 0x04025E00 {$1}"},
  {"send-message", "send.dc1 (16) r4 r2 null 0x0 0x04205[[F||E]]00 {$1}"},
  {"send-length", "send.dc1 (16) r4 r2 null 0x0 0x04[[1||2]]05E00 {$1}"},
  {"send-length", "send.dc1 (16) null r2 r4 0x[[4||8]]0 0x04025E00 {$1}"},
  {"send-size", "send.dc1 ([[16||8]]) r4 r2 null 0x0 0x02106E00 {$1}"},
  {"send-surface", "send.dc1 (8) r4 r2 null 0x0 0x04146E[[FE||FF]] {$1}"},
  {"eot-source", "send.ts (8) null r[[111||112]] null 0x0 0x02000010 {EOT}"},
  {"eot-destination", "send.ts (8) [[r2||null]] r127 null 0x0 0x02000010 {EOT}"},
  {"eot-target", "send.gtwy (1) null r127 null 0x0 0x02000004 {[[EOT||$1]]}"},
  {"jmpi-form", "here: [[||(W)]] jmpi here"},
  {"jmpi-register", "here: (W) jmpi [[r2.0||here]]"},
  {"call-destination", "here: call (8) r2.[[1||2]] here"},
  {"ip-write", "mov (1) [[ip||r2.0]]<1>:ud 0:ud"},
  {"encoding", "mov (4) r2.0<[[3||2]]>:d 0:d"},
  {"encoding", "mov (8) r2.0<1>:d 0:d {@[[8||7]]}"},

  {"opcode-unsupported", "[[rol||shl]] (8) r2.0<1>:ud r3.0<8;8,1>:ud 1:w", "skl"},
  {"opcode-unsupported", "[[add3||mad]] (8) r2.0<1>:d r3.0<1;0>:d r4.0<1;0>:d 1:w"},
  {"option-unsupported", "send (8) r4 r6 0xC 0x02106E00 {[[NoPreempt||Switch]]}", "skl"},
  {"option-unsupported", "send (8) r4 r6 0xC 0x02106E00 {[[Switch||NoPreempt]]}", "icl"},
  {"source1-file",
   "add (8) r2.0<1>:f [[r3.0<8;8,1>:f acc0||acc0.0<8;8,1>:f r3]].0<8;8,1>:f", "icl"},
  {"ternary-operand",
   "mad (8) (gt)f0.0 [[null||r2.0]]<1>:f r3.0<2;1>:f r4.0<2;1>:f r5.0<1>:f", "icl"},
  {"type-opcode", "macl (16) r2.0<1>:d r3.0<1;1,0>:d 5:[[w||d]]", "lnl"},
  {"control-switch", "(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw {[[||Switch]]}", "skl"},
  {"swsb-token", "mov (8) r2.0<1>:d 0:d [[{$1}||]]", "icl"},
  {"type-int64", "mov (4) r2.0<1>:[[q||d]] 1:d", "icl"},
  {"type-byte-source", "add (8) r2.0<1>:d r3.0<8;8,1>:b r4.0<8;8,1>:[[b||w]]", "icl"},
  {"type-conversion", "mov (4) r2.0<1>:df r4.0<4;4,1>:[[hf||f]]", "skl"},
  {"type-conversion", "mov (4) r2.0<4>:[[b||w]] r4.0<4;4,1>:q", "skl"},
  {"type-mixed-float", "add (8) r2.0<1>:f r3.0<8;8,1>:f r4.0<8;8,1>:[[hf||f]]", "bdw"},
  {"type-mixed-float", "add (4) r2.0<1>:df r3.0<4;4,1>:df r4.0<4;4,1>:[[f||df]]", "skl"},
  {"type-opcode",
   "mad (8) r2.0<1>:[[d||f]] r3.0<2;1>:[[d||f]] r4.0<2;1>:[[d||f]] r5.0<1>:[[d||f]]", "skl"},
  {"multiply-dword", "mul (8) r2.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:[[d||w]]", "icl"},
  {"multiply-wide", "mul (4) r2.0<1>:q r3.0<4;4,1>:[[q||d]] 3:w", "skl"},
  {"math-function", "math.inv (8) r2.0<1>:[[hf||f]] r3.0<8;8,1>:[[hf||f]]", "bdw"},
  {"accumulator-lanes", "mul ([[16||8]]) acc0.0<1>:d r4.0<8;8,1>:d 3:w", "skl"},
  {"region-wide", "mov (4) r2.0<1>:q r4.0<[[1||2]];1,0>:d", "glk"},
  {"region-wide", "mul (4) r2.0<[[1||2]]>:d r4.0<[[1||2]];1,0>:d r6.0<0;1,0>:d", "glk"},
  {"region-architecture", "mov (4) r2.0<1>:q [[r[a0.0]||r4.0]]<4;4,1>:q", "glk"},
  {"destination-split", "mov (8) r2.[[2||4]]<1>:d 0:d", "bdw"},
  {"ternary-align16", "mad (4) r2.0<1>:f r3.[[1||4]]<2;1>:f r4.1<0;0>:f r5.0<1>:f", "skl"},
  {"ternary-align16", "mad (4) r2.0<1>:df r3.0<[[0;0||2;1]]>:df r4.0<2;1>:df r5.0<1>:df", "skl"},
  {"ternary-align16", "[[||(W)]] mad (1) r2.1<1>:f r3.0<0;0>:f r4.0<0;0>:f r5.0<0>:f", "skl"},
  {"ternary-align16", "mad (8) r2.0<1>:hf r3.0<[[0;0||2;1]]>:hf r4.0<2;1>:hf r5.0<1>:hf", "bdw"},
  {"ternary-operand", "mad (8) r2.0<1>:f [[1.0||r3.0<0;0>]]:f r4.0<8;1>:f r5.0<1>:f", "icl"},
  {"send-last-register", "send (16) r126 r[[126||124]] 0xC 0x04205E00", "skl"},
  {"send-message", "send (1) r2 r3 0xA 0x0219E0[[FE||00]]", "skl"},
  {"send-message", "send (8) r2 r4 0xC 0x0414[[1||0]]1FF", "bdw"},
  {"encoding", "[[sends||send]] (8) r2 r4 [[null||]] 0xC 0x02106E00", "bdw"},

  {"swsb-combination", "send.ugm (8) r2 r4 null 0x0 0x04100580 {[[I||A]]@1,$1}", "dg2"},
  {"swsb-token", "add (4) r2.0<1>:df r4.0<1;1,0>:df r6.0<1;1,0>:df {[[||$1]]}", "mtl"},
  {"type-bfloat", "mov (8) r2.0<1>:[[bf||hf]] r4.0<1;1,0>:f", "mtl"},
  {"type-bfloat", "mov (8) r2.0<2>:bf r4.0<1;1,0>:[[d||f]]", "dg2"},
  {"math-function", "math.[[iqot||inv]] (8) r2.0<1>:[[d||f]] r4.0<1;1,0>:[[d 3:d||f]] {$1}", "dg2"},
  {"region-float", "add (8) r2.0<1>:f r4.[[1||0]]<1;1,0>:f 1.0:f", "dg2"},
  {"region-float", "mov (8) r2.0<1>:f r4.0<[[1||2]];1,0>:w", "dg2"},
  {"indirect-float", "mov (8) r2.0<1>:[[f||d]] r[a0.0]<1,0>:[[f||d]]", "dg2"},
  {"register-range", "mov (16) r[[255||254]].0<1>:d 0:d", "dg2"},
  {"systolic-types", "dpas.8x8 (8) r8:[[f||d]] null:[[f||d]] r16:b r24.0:u4 {$1}", "dg2"},
  {"systolic-types", "dpas.8x8 (8) r8:f r8:f r16:bf r24.0:[[hf||bf]] {$1}", "dg2"},
  {"systolic-shape", "dpas.8x8 ([[8||16]]) r8:d r8:d r16:b r24.0:b {$1}", "lnl"},
  {"systolic-operand", "dpas.8x1 (8) r8:d r8:d r16:b r24.[[4||0]]:b {$1}", "dg2"},
  {"send-size", "send.ugm ([[8||1]]) r2 r4 null 0x0 0x02188580 {$1}", "dg2"},
  {"send-length", "send.ugm (16) null r2 r8:[[4||2]] a0.0 0x240E0504 {ExBSO,$1}", "dg2"},
  {"send-message", "send.[[ts||gtwy]] (1) null r127 null 0x0 0x02000010 {EOT}", "dg2"},

  {"swsb-combination", "mov (16) r2.0<1>:d 0:d {[[F||A]]@1,$31.dst}", "lnl"},
  {"swsb-token", "math.inv (16) r2.0<1>:f r4.0<1;1,0>:f {[[$1||M@1]]}", "lnl"},
  {"region-narrow", "mov (16) r2.0<1>:w r4.[[2||0]]<2;1,0>:w", "lnl"},
  {"region-narrow", "mov (8) r2.0<1>:w r4.0<[[4||2]];1,0>:w", "lnl"},
  {"erratum-half-broadcast", "math.inv (16) r2.0<1>:hf r4.0<[[0||1]];1,0>:hf", "lnl"},
  {"register-range", "mov (1) f[[4||3]].0<1>:uw 0:uw", "lnl"},
  {"send-message", "send.[[dc1||ugm]] (16) r4 r2 null 0x0 0x[[04205E00||04100580]] {$1}", "lnl"},
  {"encoding", "(W&f0.0.[[any16h||any]]) mov (16) r2.0<1>:d 0:d", "lnl"},

  {"erratum-mixed-select",
   "(f0.0) sel (8) r2.0[[<2>:hf||<1>:f]] r4.0<8;8,1>:f r5.0<8;8,1>:hf", "skl"},
  {"erratum-send-r2", "send (8) r4 r2 0xC 0x02106E00 {[[||NoPreempt]]}", "icl"},
  {"erratum-accumulator-stride", "mov (8) acc0.0<[[2||1]]>:w r4.0<8;8,1>:w"},
  {"erratum-select-word", "(f0.0) sel (8) r2.[[2||4]]<2>:w r4.0<1;1,0>:d 1:w", "lnl"},
  {"erratum-byte-source1", "add (8) r2.0<4>:b r4.0<1;1,0>:d r5.[[1||0]]<2;1,0>:w", "lnl"},
  {"erratum-byte-source1", "add (8) r2.0<2>:b r4.0<1;1,0>:w r5.0<[[2||1]];1,0>:w", "lnl"},
  {"erratum-fence-discard", "send.ugm (1) r2 r0 null 0x0 0x0210[[3||2]]61F {$1}", "lnl"},
};
// clang-format on

std::string choose(std::string_view pattern, bool legal) {
  std::string text(pattern);
  for (size_t open = 0; (open = text.find("[[")) != std::string::npos;) {
    const size_t bar = text.find("||", open);
    const size_t close = text.find("]]", bar);
    text.replace(
        open, close + 2 - open,
        legal ? text.substr(bar + 2, close - bar - 2) : text.substr(open + 2, bar - open - 2));
  }
  return text;
}

std::string_view brokenRule(const Inst& inst, const Device& device = tigerLake()) {
  const Rule* rule = validate(device, inst);
  return rule == nullptr ? "" : rule->id;
}

TEST(Validate, NamesTheRuleBrokenAndAcceptsTheLegalTwin) {
  for (const auto& [rule, text, gpu] : kCases) {
    const Device& device = *findDevice(gpu);
    EXPECT_EQ(brokenRule(parseOne(choose(text, false)), device), rule) << choose(text, false);
    EXPECT_EQ(brokenRule(parseOne(choose(text, true)), device), "") << choose(text, true);
  }
}

// Assembly text counts whole elements, so it cannot break this rule.
constexpr std::string_view kAlignmentRule = "region-alignment";

TEST(Validate, RefusesAMisalignedOperand) {
  Inst inst = parseOne("mov (1) r2.0<1>:d r3.0<0;1,0>:d");
  inst.src[0].byte = 2;
  EXPECT_EQ(brokenRule(inst), kAlignmentRule);
}

TEST(Validate, EveryRuleIsTested) {
  for (const Rule& rule : allRules()) {
    const bool listed = std::ranges::find(kCases, rule.id, &Case::rule) != std::end(kCases);
    EXPECT_TRUE(listed || rule.id == kAlignmentRule) << rule.id;
  }
}

TEST(Validate, FollowsTheDeviceFeatures) {
  Device device = tigerLake();
  device.features.int64 = device.features.regions64 = true;
  device.features.integerDivide = false;
  EXPECT_EQ(brokenRule(parseOne("mov (4) r2.0<1>:q r4.0<4;4,1>:d"), device), "");
  EXPECT_EQ(brokenRule(parseOne("math.iqot (8) r2.0<1>:d r4.0<8;8,1>:d 3:d {$1}"), device),
            "math-function");
}

}  // namespace
}  // namespace zeppole::isa
