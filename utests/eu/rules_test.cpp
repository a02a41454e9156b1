// Each rule is broken on purpose. A case is one program in two forms: [[wrong|right]] marks where
// they differ. The wrong form must break the named rule, and the right form none.
#include <gtest/gtest.h>

#include "utests/eu/machine.h"

namespace zeppole::sim {
namespace {

struct Case {
  const char* rule;
  std::string code;
  void (*prepare)(Machine&, bool wrong) = nullptr;
  bool isWhole = false;
};

void twoThreads(Machine& machine, bool /*wrong*/) {
  machine.launch.threadsPerGroup = 2;
  machine.launch.barrierEnable = true;
  machine.launch.slmSize = 1024;
}
void fourThreads(Machine& machine, bool wrong) {
  twoThreads(machine, wrong);
  machine.launch.threadsPerGroup = 4;
}
void withScratch(Machine& machine, bool /*wrong*/) { machine.giveScratch(1024, 256); }

const std::string kLoad = "send.dc1 (8|M0) r10 r22 null 0x0 0x02106E01 {$2}\n";
const std::string kInOtherArm = "(W) mov (1|M0) f0.0<1>:uw 0xF:uw\n (f0.0) if (8|M0) other end\n" +
                                kLoad + "else (8|M0) end end\n other: ";
const std::string kCopy = "(W) mov (8|M0) r30.0<1>:ud r20.0<8;8,1>:ud\n";
const std::string kClear = "(W) mov (16|M0) acc0.0<1>:f 0.0:f\n";
const std::string kLastSend = "(W) send.ts (8|M0) null r127 null 0x0 0x02000010 ";
const std::string kEnd = kClear + kLastSend + "{EOT,@1}\n nop\n";
const std::string kBarrier = R"(
  (W) and (8|M0) r15.0<1>:ud r0.2<0;1,0>:ud 0x7F000000:ud
  (W) send.gtwy (1|M0) null r15 null 0x0 0x02000004 {@1,$5}
  (W) sync.bar null
)";
const std::string kIsFirstThread = "(W) cmp (16|M0) (eq)f0.0 null<1>:d r1.0<0;1,0>:d 0:d\n";
// Lanes 0 to 7 read at the addresses in r12 and r13, all of which name the data.
const std::string kFlatAddresses = R"(
  (W) mov (8|M0) r12.0<2>:ud 0:ud
  (W) mov (8|M0) r12.1<2>:ud 1:ud
)";
const std::string kFlatLoad = "\n send.dc1 (8|M0) r10 r12 null 0x0 0x041401FF {@1,$2}";

std::string repeat(const std::string& line, int count) {
  return count == 0 ? "" : line + repeat(line, count - 1);
}

// clang-format off
const Case kCases[] = {
  {"distance-raw", "mov (8|M0) r10.0<1>:d 1:d\n add (8|M0) r11.0<1>:d r10.0<8;8,1>:d 1:d [[|{@1}]]"},
  {"distance-raw", "mov (8|M0) r10.0<1>:d 1:d\n" + kCopy + "mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d {@[[3|2]]}"},
  {"distance-raw", "mov (1|M0) r10.1<1>:d 1:d\n mov (8|M0) r11.0<1>:d r10.[[1|0]]<0;1,0>:d"},
  {"distance-raw", "mov (8|M0) r10.0<1>:d 1:d\n" + repeat(kCopy, 9) + "[[|" + kCopy + "]] mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d"},
  {"distance-raw", "mov (8|M0) r11.0<1>:d 1:d\n" + kLoad + "mov (8|M0) r12.0<1>:d r11.0<8;8,1>:d {@[[2|1]]}"},
  {"distance-raw", "(W) mov (1|M0) a0.0<1>:uw [[320|352]]:uw\n mov (8|M0) r10.0<1>:d 1:d\n mov (8|M0) r12.0<1>:d r[a0.0]<8;8,1>:d"},
  {"distance-raw", "(W) mov (1|M0) a0.0<1>:uw 320:uw\n (W) mov (1|M0) f0.0<1>:uw [[2|1]]:uw\n"
                   "(f0.0) mov (8|M0) r[a0.0]<1>:d 1:d\n mov (8|M0) r12.0<1>:d r10.1<0;1,0>:d"},
  {"distance-waw", "mov (8|M0) r10.0<1>:d 1:d\n math.inv (8|M0) r10.0<1>:f r20.0<8;8,1>:f {[[|@1,]]$2}"},
  {"distance-war", "mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d\n [[|(W) sync.nop null {@1}\n]]" + kLoad},
  {"token-raw", kLoad + "mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d {$2.[[src|dst]]}"},
  {"token-raw", kLoad + "(W) sync.[[allrd|allwr]] null\n mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d"},
  {"token-raw", "(W) mov (1|M0) a0.0<1>:ud 0x02106E01:ud\n send.dc1 (8|M0) r10 r22 null 0x0 a0.0 {@1,$2}\n"
                "mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d [[|{$2.dst}]]"},
  {"token-other-arm", kInOtherArm + "mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d [[|{$2.dst}]]\n end: endif (8|M0) after\n after: nop"},
  {"token-raw", kInOtherArm + "(W) mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d [[|{$2.dst}]]\n end: endif (8|M0) after\n after: nop"},
  {"token-waw", kLoad + "mov (8|M0) r10.0<1>:d 1:d {$[[3|2]].dst}"},
  {"token-war", kLoad + "mov (8|M0) r22.0<1>:d 1:d [[|{$2.src}]]"},
  {"token-war", kLoad + "send.dc1 (8|M0) r22 r21 null 0x0 0x02106E[[FE|01]] {$3}", twoThreads},
  // The second thread has no lane in the block, so a masked instruction there does not wait.
  {"token-raw", "(W) " + kLoad + kIsFirstThread + R"(
     (~f0.0) goto (16|M0) skip skip
     [[|(W)]] sync.nop null {$2.dst}
     skip: join (16|M0) after
     after: mov (8|M0) r11.0<1>:d r10.0<8;8,1>:d)", twoThreads},
  {"control-interlock", kCopy + "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw [[|{@1}]]\n (W) sync.nop null {@1}"},
  {"control-interlock", "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw {@1}\n mov (8|M0) r10.0<1>:d 1:d [[|{@1}]]"},
  {"accumulator-type", "mov (8|M0) acc0.0<1>:[[f|d]] 0:d\n mov (8|M0) r10.0<1>:d acc0.0<8;8,1>:d"},
  {"accumulator-type", "(W) mul (1|M0) acc0.[[0|2]]<1>:d r1.0<0;1,0>:d r1.0<0;1,0>:uw\n (W) mach (1|M0) r10.2<1>:d r1.0<0;1,0>:d r1.0<0;1,0>:d"},
  {"indirect-dead-lane", "(W) mov ([[4|8]]|M0) a0.0<1>:uw 0:uw\n mov (8|M0) r10.0<1>:d r[a0.0]<1,0>:d",
   [](Machine& m, bool) { m.launch.rightMask = 0xF; }},
  {"indirect-address", "(W) mov (1|M0) a0.0<1>:uw [[4096|4092]]:uw\n mov (8|M0) r10.0<1>:d r[a0.0]<0;1,0>:d"},
  {"indirect-address", "(W) mov (1|M0) a0.0<1>:uw [[2|4]]:uw\n mov (8|M0) r10.0<1>:d r[a0.0]<0;1,0>:d"},
  {"indirect-accumulator", "(W) mov (1|M0) a0.0<1>:uw 0:uw\n add (8|M0) [[acc0|r10]].0<1>:d r[a0.0]<8;8,1>:d 1:d"},
  {"region-span", "mov (16|M0) r10.0<1>:d r20.[[1|0]]<1;1,0>:d"},

  {"goto-target", "goto (16|M0) there there\n" + kCopy + "there: [[|join (16|M0) after]]\n after:"},
  {"join-skipped", R"(
     (W) mov (1|M0) f0.0<1>:uw 1:uw
     (f0.0) goto (16|M0) first first
     goto (16|M0) [[second|first]] second
     nop
     first: join (16|M0) second
     second: join (16|M0) after
     after:)"},
  {"fused-jump", "(W) cmp (16|M0) (eq)f0.0 null<1>:d r1.[[0|1]]<0;1,0>:d 0:d\n (W&f0.0) jmpi after\n" + kCopy + "after:", twoThreads},
  {"branch-target", "break (16|M0) end [[after|end]]\n end: while (16|M0) end\n after:"},
  {"return-address", R"(
     call (16|M0) r10.0 callee
     (W) jmpi after
     callee: (W) mov (1|M0) r10.[[0|2]]<1>:ud 0:ud
     ret (16|M0) r10.0 {@1}
     after:)"},
  {"runaway", "(W) mov (1|M0) f0.0<1>:uw [[1|0]]:uw\n again: (W&f0.0) jmpi again",
   [](Machine& m, bool) { m.launch.threadInstructionLimit = 1000; }},
  {"illegal-opcode", kCopy + "[[|" + kEnd + "]]", nullptr, true},
  {"first-instruction", "[[|(W)]] mov (8|M8) r10.0<1>:d 0:d\n" + kEnd,
   [](Machine& m, bool) { m.launch.rightMask = 0xFF; }, true},
  {"instruction-prefetch", "", [](Machine& m, bool wrong) { m.codePadding = wrong ? 64 : 512; }},

  {"eot-distance", kClear + kLastSend + "{EOT[[|,@1]]}\n nop", nullptr, true},
  {"eot-accumulator", "[[" + kCopy + "|" + kClear + "]]" + kLastSend + "{EOT,@1}\n nop", nullptr, true},
  {"eot-follower", kClear + kLastSend + "{EOT,@1}\n [[|nop]]", nullptr, true},
  {"eot-source", kClear + "(W) send.ts (8|M0) null r[[30|112]] null 0x0 0x02000010 {EOT,@1}\n nop", nullptr, true},
  {"eot-fence", Machine().start() + R"(
     send.dc1 (8|M0) null r20 r21 0x40 0x02026E01 {$2}
     (W) send.dc0 (8|M0) r10 r0 null 0x0 0x0219E0[[FE|00]] {$3}
     (W) sync.nop null {$3.dst}
   )" + kEnd, nullptr, true},
  {"eot-lanes-waiting", kCopy + R"(
     (W) mov (1|M0) f0.0<1>:uw [[1|0]]:uw
     (f0.0) goto (16|M0) late late
   )" + kEnd + "late: join (16|M0) end\n end:" + kEnd, nullptr, true},
  {"fence-wait", "(W) send.dc0 (8|M0) r10 r0 null 0x0 0x0219E0FE {$3}\n [[|(W) sync.nop null {$3.dst}]]" + kBarrier, twoThreads},
  {"barrier-enable", kBarrier, [](Machine& m, bool wrong) { m.launch.barrierEnable = !wrong; }},
  {"barrier-payload", R"(
     (W) and (8|M0) r15.0<1>:ud r0.2<0;1,0>:ud [[0x8F000000|0x7F000000]]:ud
     (W) send.gtwy (1|M0) null r15 null 0x0 0x02000004 {@1,$5}
     (W) sync.bar null)", twoThreads},
  {"barrier-order", "(W) mov (1|M0) f0.0<1>:uw [[1|0]]:uw\n (W&f0.0.any16h) sync.bar (16|M0) null", twoThreads},
  {"barrier-deadlock", "(W) cmp (16|M0) (lt)f0.0 null<1>:d r1.0<0;1,0>:d [[2|4]]:d\n (~f0.0) goto (16|M0) skip skip" +
                       kBarrier + "skip: join (16|M0) after\n after:", fourThreads},
  {"barrier-fence", R"(
     shl (8|M0) r22.0<1>:ud r1.0<0;1,0>:ud 2:uw
     send.dc1 (8|M0) null r22 r21 0x40 0x02026EFE {@1,$2}
     (W) send.dc0 (8|M0) r10 r0 null 0x0 0x0219E0[[00|FE]] {$3}
     (W) sync.nop null {$3.dst})" + kBarrier + "send.dc1 (8|M0) r11 r20 null 0x0 0x02106EFE {$4}", twoThreads},

  {"alignment", "mov (8|M0) r22.0<1>:d [[2|4]]:d\n (W) sync.nop null {@1}\n" + kLoad},
  {"a64-window", kFlatAddresses + "(W) mov (1|M0) r13.7<1>:ud [[2|1]]:ud" + kFlatLoad},
  {"unmapped", kFlatAddresses + "(W) mov (1|M0) r12.0<1>:ud [[4096|4092]]:ud" + kFlatLoad},
  {"unmapped", kLoad, [](Machine& m, bool wrong) {
     m.setSurface(1, {.type = cmd::SurfaceType::Buffer, .base = Machine::kData - (wrong ? 64 : 0)}, 64); }},
  {"read-only", "send.dc1 (8|M0) null r20 r21 0x40 0x02026E01 {$2}", [](Machine& m, bool wrong) {
     m.setSurface(1, {.type = cmd::SurfaceType::Buffer, .base = wrong ? Machine::kCode : Machine::kData}, 64); }},
  {"surface-type", kLoad, [](Machine& m, bool wrong) {
     m.setSurface(1, {.type = wrong ? cmd::SurfaceType::Image2d : cmd::SurfaceType::Null}, 64); }},
  {"surface-mocs", kLoad, [](Machine& m, bool wrong) {
     m.setSurface(1, {.type = cmd::SurfaceType::Buffer, .mocs = wrong ? 3U : 4U, .base = Machine::kData}, 64); }},
  {"atomic-l1", "send.dc1 (8|M0) null r20 null 0x0 0x02009501 {$2}", [](Machine& m, bool wrong) {
     m.setSurface(1, {.type = cmd::SurfaceType::Buffer, .mocs = wrong ? 96U : 4U, .base = Machine::kData}, 64); }},
  {"slm-bounds", "send.dc1 (8|M0) r10 r20 null 0x0 0x02106EFE {$2}", [](Machine& m, bool wrong) { m.launch.slmSize = wrong ? 0 : 1024; }},
  {"slm-bounds", "mov (8|M0) r20.0<1>:d [[1024|1020]]:d\n send.dc1 (8|M0) r10 r20 null 0x0 0x02106EFE {@1,$2}", twoThreads},
  {"scratch-bounds", "(W) send.dc0 (8|M0) r10 r0 null 0x0 0x021C00[[20|1F]] {$2}", withScratch},
  // Sized for the seven threads of an EU, and not for its eight ids.
  {"scratch-bounds", "(W) send.dc0 (8|M0) r10 r0 null 0x0 0x021C0000 {$2}", [](Machine& m, bool wrong) {
     withScratch(m, wrong);
     m.scratch.resize(2 * 16 * (wrong ? 7 : 8) * 256); }},
  {"send-message", "(W) mov (1|M0) a0.0<1>:ud [[0x0213FF01|0x02106E01]]:ud\n send.dc1 (8|M0) r10 r22 null 0x0 a0.0 {@1,$2}"},
  {"dispatch", "", [](Machine& m, bool wrong) { m.launch.rightMask = wrong ? 0x10000 : 1; }},
  {"unsupported", "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud [[1|0x80]]:uw {@1}\n (W) sync.nop null {@1}"},
};

const std::string kGen9End = "(W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud\n" + kLastSend + "{EOT}";
std::string gen9Barrier(const std::string& mask, const std::string& reset) {
  return "\n(W) and (8|M0) r15.0<1>:ud r0.2<0;1,0>:ud " + mask + ":ud\n" + reset +
         "\n(W) send.gtwy (1|M0) null r15 null 0x0 0x02000004\n (W) sync.bar null\n";
}
const std::string kReset = "(W) mov (1|M0) n0.0<1>:ud 0:ud {Switch}";

const Case kSkylakeCases[] = {
  {"barrier-payload", gen9Barrier("[[0x7F000000|0x8F000000]]", kReset), twoThreads},
  {"barrier-reset", gen9Barrier("0x8F000000", "[[|" + kReset + "]]"), twoThreads},
  {"fence-wait", "(W) send.dc0 (8|M0) r10 r0 null 0x0 0x0219E000\n [[|(W) mov (8|M0) null<1>:ud r10.0<8;8,1>:ud]]" +
                 gen9Barrier("0x8F000000", kReset), twoThreads},
  {"control-switch", "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw [[|{Switch}]]"},
  {"divide-follower", "math.pow (8|M0) r10.0<1>:f r20.0<8;8,1>:f r20.0<8;8,1>:f\n [[|nop]]\n mov (16|M0) r12.0<1>:d 0:d"},
  {"eot-flags", "cmp (8|M0) (eq)f1.0 null<1>:d r1.0<0;1,0>:d 0:d\n (W) mov (1|M0) null<1>:ud f[[0|1]].0<0;1,0>:ud\n" + kGen9End, nullptr, true},
  // A forward goto takes the lanes whose predicate is false.
  {"unmapped", "(W) mov (1|M0) f0.0<1>:uw [[1|0]]:uw\n (f0.0) goto (16|M0) skip skip\n"
               "send.dc1 (8|M0) r10 r20 null 0x0 0x041401FF\n skip: join (16|M0) after\n after:"},
};

const Case kIceLakeCases[] = {
  {"barrier-payload", gen9Barrier("[[0x8F000000|0x7F000000]]", ""), twoThreads},
  {"send-overlap", "send.dc1 (8|M0) r[[22|10]] r22 null 0x0 0x02106E01"},
  {"eot-fence", Machine("icl").start() + "send.dc1 (8|M0) null r20 r21 0x40 0x02026E01\n"
                "[[|(W) send.dc0 (8|M0) r10 r0 null 0x0 0x0219E000\n (W) mov (8|M0) null<1>:ud r10.0<8;8,1>:ud]]\n" + kGen9End, nullptr, true},
};

const std::string kFloat = "mov (8|M0) r10.0<1>:f 1.0:f\n";
const std::string kDpas = "dpas.8x8 (8|M0) r30:d r30:d r40:b r50.0:b ";
void large(Machine& machine, bool /*wrong*/) { machine.launch.largeRegisters = true; }
void systolic(Machine& machine, bool /*wrong*/) { machine.launch.systolicMode = true; }

const Case kAlchemistCases[] = {
  {"distance-raw", kFloat + "mov (8|M0) r11.0<1>:d r10.0<1;1,0>:d {[[I|F]]@1}"},
  // Only instructions of its own pipe bring one to retire.
  {"distance-raw", kFloat + repeat("[[" + kCopy + "|mov (8|M0) r31.0<1>:f 0.0:f\n]]", 10) + "mov (8|M0) r11.0<1>:d r10.0<1;1,0>:d"},
  {"distance-waw", kFloat + "mov (8|M0) r10.0<1>:[[d|f]] 1:d"},
  {"distance-war", "mov (8|M0) r11.0<1>:f r10.0<1;1,0>:f\n mov (8|M0) r10.0<1>:d 1:d [[|{F@1}]]"},
  {"accumulator-war", "mov (8|M0) acc0.0<1>:f 1.0:f\n mov (8|M0) r10.0<1>:f acc0.0<1;1,0>:f\n mov (8|M0) acc0.0<1>:d 1:d [[|{F@1}]]"},
  {"address-war", "(W) mov (1|M0) a0.0<1>:uw 0:uw\n mov (8|M0) r10.0<1>:f r[a0.0]<0;1,0>:f\n (W) mov (1|M0) a0.0<1>:uw 4:uw [[|{F@1}]]"},
  {"control-interlock", kFloat + "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw {[[I|A]]@1}\n (W) sync.nop null {A@1}"},
  {"token-raw", kDpas + "{Atomic}\n dpas.8x8 (8|M0) r60:d r60:d r40:b r50.0:b {$2}\n mov (8|M0) r10.0<1>:d r37.0<1;1,0>:d [[|{$2.dst}]]", systolic},
  {"systolic-mode", kDpas + "{$2}", [](Machine& m, bool wrong) { m.launch.systolicMode = !wrong; }},
  {"dpasw-partner", "dpasw.8x8 (8|M0) r30:d r30:d r40:b r50.0:b {$2}", [](Machine& m, bool wrong) {
     systolic(m, wrong);
     m.launch.threadsPerGroup = wrong ? 1 : 2; }},
  {"barrier-payload", R"(
     (W) mov (1|M0) r15.2<1>:ud 0:ud
     (W) mov ([[1|2]]|M0) r15.10<1>:ub r0.11<0;1,0>:ub
     (W) send.gtwy (1|M0) null r15 null:0 0x0 0x02000004 {A@1,$5}
     (W) sync.bar null)", twoThreads},
  {"slm-fence-race", "send.slm (8|M0) null r20 r21:1 0x0 0x02000504 {$2}\n [[|(W) sync.allwr null]]\n"
                     "(W) send.slm (1|M0) r10 r0 null:0 0x0 0x0210001F {$3}", twoThreads},
  // Without an action, a fence stops at the subslice.
  {"eot-fence", Machine("dg2").start() + R"(
     send.ugm (8|M0) null r20 null:0 0x01000000 0x62000508 {$2}
     (W) send.ugm (1|M0) r10 r0 null:0 0x0 0x0210[[0|6]]41F {$3}
     (W) sync.nop null {$3.dst}
     (W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,A@1}
     nop)", nullptr, true},
  {"alignment", "(W) mov (1|M0) r22.0<1>:d [[2|4]]:d\n (W) send.ugm (1|M0) r10 r22 null:0 0x01000000 0x62108500 {A@1,$2}"},
  {"scratch-bounds", "(W) send.dc0 (8|M0) r10 r0 null:0 0x0 0x021C00[[20|1F]] {$2}", withScratch},
  {"scratch-bounds", "(W) send.dc0 (8|M0) r10 r0 null:0 0x0 0x021C0000 {$2}", [](Machine& m, bool wrong) { m.giveScratch(1024, wrong ? 255 : 256); }},
  {"local-ids", "(W) mov (8|M0) r1.0<1>:ud 0:ud", [](Machine& m, bool wrong) {
     m.launch.generatedIds = {.emitMask = 3, .walkOrder = wrong ? 0U : 2U, .groupSize = {3, 4, 1}}; }},
  {"eot-latches", "(W) csel (1|M0) (eq)f0.0 r10.0<1>:w r10.0<0;0>:w r10.0<0;0>:w r10.0<0>:w\n"
                  "[[|(W) csel (1|M0) (eq)f0.0 r11.0<1>:f r11.0<0;0>:f r11.0<0;0>:f r11.0<0>:f]]", large},
};

const Case kMeteorLakeCases[] = {
  {"token-raw", "mov (8|M0) r10.0<1>:df 1.0:df {$2}\n mov (8|M0) r12.0<1>:d r10.0<1;1,0>:d [[{A@1}|{$2.dst}]]"},
  {"token-raw", "cmp (8|M0) (eq)f0.0 null<1>:df r20.0<1;1,0>:df r22.0<1;1,0>:df {$2}\n (f0.0) mov (8|M0) r12.0<1>:d 1:d [[|{$2.dst}]]"},
};

const Case kLunarLakeCases[] = {
  {"distance-raw", "math.inv (16|M0) r10.0<1>:f r20.0<1;1,0>:f\n mov (16|M0) r11.0<1>:f r10.0<1;1,0>:f {[[F|M]]@1}"},
  {"distance-raw", "mov (8|M0) r10.0<1>:df 1.0:df\n" + repeat("mov (8|M0) r12.0<1>:df 0.0:df\n", 13) +
                   "[[|mov (8|M0) r12.0<1>:df 0.0:df\n]] mov (8|M0) r14.0<1>:df r10.0<1;1,0>:df"},
  {"token-raw", "send.ugm (16|M0) r10 r20 null:0 0x01000000 0x62100500 {$31}\n mov (16|M0) r11.0<1>:d r10.0<1;1,0>:d {$[[15|31]].dst}", large},
  {"register-range", "mov (8|M0) r200.0<1>:d 1:d", [](Machine& m, bool wrong) { m.launch.largeRegisters = !wrong; }},
  {"multiply-reuse", "mov (16|M0) acc0.0<1>:d 0:d\n add (16|M0) r10.0<1>:d r20.0<1;1,0>:d r21.0<1;1,0>:d\n [[|(W) add (1|M0) null<1>:uw null<0;1,0>:uw 1:uw]]\n"
                     "mach (16|M0) r11.0<1>:d r20.0<1;1,0>:d r21.0<1;1,0>:d"},
  {"address-war", "(W) mov (1|M0) a0.0<1>:ud 128:ud\n send.ugm (16|M0) r10 r20 null:0 a0.0 0x42100500 {ExBSO,I@1,$2}\n"
                  "(W) mov (1|M0) a0.0<1>:ud 0:ud [[|{$2.src}]]"},
  {"block-2d", "(W) send.ugm (1|M0) r10 r2 null:0 0x0 0x02100403 {$2}", [](Machine& m, bool wrong) {
     m.setInput(0, {wrong ? 4U : 0U, 1, 63, 3, 127, 0, 0, 0x101}); }},
  {"dispatch", "", [](Machine& m, bool wrong) { m.launch.simdWidth = wrong ? 8 : 16; }},
  {"dispatch", "", [](Machine& m, bool wrong) {
     m.launch.threadsPerGroup = 33;
     m.launch.largeRegisters = wrong; }},
  {"instruction-prefetch", "", [](Machine& m, bool wrong) { m.codePadding = wrong ? 512 : 3584; }},
};
// clang-format on

std::string formOf(std::string code, bool wrong) {
  for (size_t open; (open = code.find("[[")) != std::string::npos;) {
    const size_t close = code.find("]]", open);
    size_t bar = code.find('|', open);
    while (code.compare(bar, 2, "|M") == 0 && code[bar + 2] != ']') bar = code.find('|', bar + 1);
    const std::string kept =
        wrong ? code.substr(open + 2, bar - open - 2) : code.substr(bar + 1, close - bar - 1);
    code.replace(open, close + 2 - open, kept);
  }
  return code;
}

std::optional<Violation> run(const char* gpu, const Case& test, bool wrong) {
  Machine machine(gpu);
  if (test.prepare != nullptr) test.prepare(machine, wrong);
  const std::string code = formOf(test.code, wrong);
  test.isWhole ? machine.loadWhole(code) : machine.load(code);
  const Outcome outcome = machine.run();
  return outcome.violation || outcome.warnings.empty() ? outcome.violation : outcome.warnings[0];
}

void expectBitesOnlyWhenBroken(const char* gpu, std::span<const Case> cases) {
  for (const Case& test : cases) {
    SCOPED_TRACE(test.rule + ("\n" + test.code));
    const Violation broken = run(gpu, test, true).value_or(Violation{});
    EXPECT_EQ(broken.rule, test.rule) << broken.text();
    const std::optional<Violation> mended = run(gpu, test, false);
    EXPECT_FALSE(mended) << mended->text();
  }
}

TEST(Rules, OfGen9) { expectBitesOnlyWhenBroken("skl", kSkylakeCases); }
TEST(Rules, OfGen11) { expectBitesOnlyWhenBroken("icl", kIceLakeCases); }
TEST(Rules, OfGen12Lp) { expectBitesOnlyWhenBroken("tgl", kCases); }
TEST(Rules, OfXeHpg) { expectBitesOnlyWhenBroken("dg2", kAlchemistCases); }
TEST(Rules, OfXeHpgWithDoubles) { expectBitesOnlyWhenBroken("mtl", kMeteorLakeCases); }
TEST(Rules, OfXe2) { expectBitesOnlyWhenBroken("lnl", kLunarLakeCases); }

TEST(Rules, NameKernelInstructionAndRule) {
  const std::string text = run("tgl", kCases[0], true)->text();
  for (const char* part : {"kernel test", "offset 80", "distance-raw", "r10 is", "add (8|M0)"}) {
    EXPECT_NE(text.find(part), std::string::npos) << text;
  }
}

}  // namespace
}  // namespace zeppole::sim
