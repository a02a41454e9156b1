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
  for (const auto& [rule, text] : kCases) {
    EXPECT_EQ(brokenRule(parseOne(choose(text, false))), rule) << choose(text, false);
    EXPECT_EQ(brokenRule(parseOne(choose(text, true))), "") << choose(text, true);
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
  device.features.int64 = true;
  device.features.integerDivide = false;
  EXPECT_EQ(brokenRule(parseOne("mov (4) r2.0<1>:q r4.0<4;4,1>:d"), device), "");
  EXPECT_EQ(brokenRule(parseOne("math.iqot (8) r2.0<1>:d r4.0<8;8,1>:d 3:d {$1}"), device),
            "math-function");
}

}  // namespace
}  // namespace zeppole::isa
