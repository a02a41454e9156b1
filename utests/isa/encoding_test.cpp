#include "backend/isa/encoding.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <random>

#include "backend/isa/footprint.h"
#include "backend/isa/pipes.h"
#include "backend/isa/validate.h"
#include "utests/isa/common.h"

namespace zeppole::isa {
namespace {

std::optional<Inst> decodeBits(const NativeBits& bits, const Device& device = tigerLake()) {
  return decode(device, std::bit_cast<std::array<uint8_t, kNativeBytes>>(bits));
}

// Most random bits use some reserved value, so this draws until they do not. Sparse words have the
// zeros that Align16 forms and math macros need.
Inst randomInst(const Device& device, uint64_t seed, bool compacted) {
  constexpr uint64_t kCompactBit = uint64_t{1} << 29;
  std::mt19937_64 random(seed);
  const uint64_t opcodeAndForm = 0x7F | kCompactBit;
  for (;;) {
    const uint64_t opcode = random() & 0x7F;
    const bool sparse = (random() & 1) != 0;
    const auto draw = [&] { return random() & (sparse ? random() : ~uint64_t{0}); };
    for (int attempt = 0; attempt < 50; ++attempt) {
      const uint64_t low = (draw() & ~opcodeAndForm) | opcode | (compacted ? kCompactBit : 0);
      const auto inst = decodeBits({low, draw()}, device);
      // The encoder makes the sources of a single lane scalar.
      if (inst && (inst->execSize > 1 || inst->format() != Format::Basic)) return *inst;
    }
  }
}

RC_GTEST_PROP(Encoding, AnyDecodedInstructionEncodesToItself, (uint64_t seed)) {
  for (const Device& device : principalDevices()) {
    const Inst inst = randomInst(device, seed, false);
    RC_LOG() << device.name << print(inst) << '\n';
    RC_ASSERT(decodeBits(encode(device, inst), device) == std::optional(inst));
  }
}

RC_GTEST_PROP(Encoding, CompactionKeepsTheInstruction, (uint64_t seed)) {
  for (const Device& device : principalDevices()) {
    const Inst inst = randomInst(device, seed, true);
    // A shortened form may need table entries for fields that the instruction does not use.
    const auto shortForm = compact(device, encode(device, inst));
    RC_LOG() << device.name << print(inst) << '\n';
    if (shortForm) RC_ASSERT(decodeBits({*shortForm, 0}, device) == std::optional(inst));
  }
}

RC_GTEST_PROP(Encoding, LegalInstructionsPrintAndParseBack, (uint64_t seed)) {
  const Device& device = principalDevices()[seed % principalDevices().size()];
  Inst inst;
  for (std::mt19937_64 seeds(seed); validate(device, inst) != nullptr || inst.isBranch();) {
    inst = randomInst(device, seeds(), true);
  }
  RC_ASSERT(print(parseOne(print(inst))) == print(inst));
}

// CI's iga64 is older than Xe2, so these bits are kept from a newer one.
TEST(Encoding, MatchesIntelsAssemblerOnXe2) {
  const std::pair<std::string_view, NativeBits> cases[] = {
      {"(f3.0.any) mov (16|M16) r2.63<1>:ub r4.63<0;1,0>:ub {M@1}", {0x02FD00020AD02961, 0x8004FC}},
      {"mov (8|M8) r[a0.2,-1023]<1>:ub r[a0.1,1023]<1;1,0>:ub {A@3,$17.dst}",
       {0x2801000A010F7161, 0x9117FC}},
      {"macl (16|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud {Compacted}",
       {0x03000201E8000053, 0x0}},
      {"mach (16|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud",
       {0x0105022000100049, 0x10030402100204}},
      {"mad (32|M0) r2.0<1>:f r4.0<1;0>:f r6.0<1;0>:f r8.0<1>:f {Compacted}",
       {0x06080402201C005B, 0x0}},
      {"madm (16|M0) r2.nomme:f r3.mme6:f -r4.mme1:f r5.mme5:f",
       {0x02440AA00010005D, 0x52D040D0A820335}},
      {"dpas.8x8 (16|M0) r8:f r8:f r16:hf r24.0:hf {Compacted,$3}", {0x1018080823BCC359, 0x0}},
      {"send.ugm (16|M0) null r2 r4:1 0x84000:a0.2 0x42000504 {F@1,$1}",
       {0x00020A4000122131, 0x400040CFA08020C}},
  };
  for (const auto& [text, bits] : cases) {
    NativeBits ours{};
    std::memcpy(ours.data(), assembleText(*findDevice("lnl"), text).data(), sizeof ours);
    EXPECT_EQ(ours, bits) << text;
  }
}

TEST(Encoding, RefusesReservedValuesAndShortInput) {
  const std::vector<uint8_t> code = assembleText(tigerLake(), "mov (8) r2.0<1>:d 7:d");
  EXPECT_TRUE(decode(tigerLake(), code));
  EXPECT_FALSE(decode(tigerLake(), std::span(code).first(kCompactBytes)));
  EXPECT_FALSE(decodeBits({0x7F, 0}));
  EXPECT_THROW(assembleText(tigerLake(), "mov (4) r2.0<3>:d 7:d"), std::invalid_argument);
  EXPECT_THROW(assembleText(tigerLake(), "mov (8) r2.0<1>:f 0.1:f {Compacted}"),
               std::invalid_argument);
}

TEST(Assemble, CompactsAndTurnsIndicesIntoOffsets) {
  const Assembly assembly = assemble(tigerLake(), parse(R"(
    loop:   add (16) r2.0<1>:f r2.0<1;1,0>:f 1.0:f
            mad (16) r4.0<1>:f r2.0<1;0>:f r6.0<1;0>:f r8.0<1>:f
            add (16) r2.0<1>:f r2.0<1;1,0>:f 0.1:f
    (f0.0)  goto.b (16) done loop
    done:)"));
  EXPECT_EQ(assembly.offsets, (std::vector<uint32_t>{0, 8, 16, 32, 48}));
  EXPECT_EQ(assembly.code.size(), 64U);
  const auto jump = decode(tigerLake(), std::span(assembly.code).subspan(32));
  ASSERT_TRUE(jump);
  EXPECT_EQ(jump->jip, 16);
  EXPECT_EQ(jump->uip, -32);
}

TEST(Encoding, DecodesMesasWhileOnGen9) {
  const auto loop = decodeBits({0x00000E0000600027, 0xFFFFFF9808000000}, *findDevice("skl"));
  ASSERT_TRUE(loop);
  EXPECT_EQ(loop->opcode, Opcode::While);
  EXPECT_EQ(loop->jip, -104);
}

TEST(Assemble, CompactsMathOnlyBeforeGen12) {
  const auto size = [](std::string_view gpu) {
    return assemble(*findDevice(gpu), parse("math.inv (16) r2.0<1>:f r4.0<8;8,1>:f"))
        .offsets.back();
  };
  EXPECT_EQ(size("skl"), kCompactBytes);
  EXPECT_EQ(size("tgl"), kNativeBytes);
}

TEST(Assemble, LeavesARelocationInPlace) {
  Inst inst = parseOne("(W) add (1) r2.0<1>:ud r3.0<0;1,0>:ud 0:ud");
  inst.src[1].bits = kRelocationPlaceholder;
  uint32_t stored = 0;
  std::memcpy(&stored, &assemble(tigerLake(), {&inst, 1}).code[kImmediateByte], sizeof stored);
  EXPECT_EQ(stored, kRelocationPlaceholder);
}

TEST(Assemble, StoresAUniformStrideInThreeSourceForm) {
  Inst inst = parseOne("mad (8) r2.0<2>:f r4.0<0;0>:f r6.0<0;0>:f r8.0<2>:f");
  inst.src[0].region = Region::strided(2);
  inst.src[1].region = Region::strided(4);
  const auto decoded = decodeBits(encode(tigerLake(), inst));
  ASSERT_TRUE(decoded);
  EXPECT_EQ(decoded->src[0].region.uniformStride(8), 2U);
  EXPECT_EQ(decoded->src[1].region.uniformStride(8), 4U);
}

TEST(Parse, NamesTheLineAndWhatItExpected) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"nop\nmove (8)", "line 2: expected an opcode at 'move (8)'"},
      {"mov (8) r2.0<1>:x 0:d", "line 1: expected a type at 'x 0:d'"},
      {"mov (8) r256.0<1>:d 0:d", "line 1: expected a number up to 255 at '256.0<1>:d 0:d'"},
      {"join (8) nowhere", "line 1: expected a label at 'nowhere'"},
      {"a:\na:", "line 2: the label is defined twice"},
      {"nop nop", "line 1: expected the end of the line at 'nop'"},
  };
  for (const auto& [text, message] : cases) {
    try {
      parse(text);
      ADD_FAILURE() << text;
    } catch (const std::invalid_argument& error) {
      EXPECT_EQ(error.what(), message);
    }
  }
}

TEST(Footprint, CoversRegionsPayloadsAndFlags) {
  const Inst add = parseOne("(f1.0) add (8|M16) (eq)f1.0 r2.1<2>:w r4.2<4;1,0>:w 1:w");
  EXPECT_EQ(destinationFootprint(tigerLake(), add), (Footprint{File::Grf, 66, 96}));
  EXPECT_EQ(sourceFootprint(tigerLake(), add, 0), (Footprint{File::Grf, 132, 190}));
  EXPECT_TRUE(sourceFootprint(tigerLake(), add, 1).empty());
  EXPECT_EQ(predicateFootprint(add), (Footprint{File::Flag, 6, 7}));
  EXPECT_EQ(conditionFootprint(add), (Footprint{File::Flag, 6, 7}));

  const Inst any = parseOne("(f0.1.any16h) mov (1) r2.0<1>:d r[a0.0]<0;1,0>:d");
  EXPECT_EQ(predicateFootprint(any), (Footprint{File::Flag, 2, 4}));
  EXPECT_EQ(sourceFootprint(tigerLake(), any, 0), (Footprint{File::Grf, 0, 4096}));

  const Inst send = parseOne("send.dc1 (16) null r2 r6 0x100 0x04025C02 {$1}");
  EXPECT_EQ(sourceFootprint(tigerLake(), send, 0), (Footprint{File::Grf, 64, 128}));
  EXPECT_EQ(sourceFootprint(tigerLake(), send, 1), (Footprint{File::Grf, 192, 320}));
}

TEST(Footprint, CoversTheMatricesOfDpas) {
  const Device& device = *findDevice("dg2");
  const Inst dpas = parseOne("dpas.8x4 (8) r8:d null:d r16:u4 r24.0:b");
  EXPECT_EQ(destinationFootprint(device, dpas), (Footprint{File::Grf, 8 * 32, 12 * 32}));
  EXPECT_EQ(sourceFootprint(device, dpas, 1), (Footprint{File::Grf, 16 * 32, 20 * 32}));
  EXPECT_EQ(sourceFootprint(device, dpas, 2), (Footprint{File::Grf, 24 * 32, 28 * 32}));
}

TEST(Pipes, FollowTheDestinationAndAwaitTheSources) {
  const Inst convert = parseOne("mov (8) r2.0<1>:df r4.0<2;1,0>:d {@1}");
  const Inst math = parseOne("math.inv (8) r2.0<1>:f r4.0<1;1,0>:f {I@1}");
  const Device& mtl = *findDevice("mtl");
  const Device& lnl = *findDevice("lnl");
  EXPECT_EQ(executionPipe(lnl, convert), Pipe::Long);
  EXPECT_EQ(awaitedPipe(lnl, convert), Pipe::Int);
  EXPECT_TRUE(isOutOfOrder(mtl, convert));
  EXPECT_EQ(executionPipe(lnl, math), Pipe::Math);
  EXPECT_EQ(executionPipe(mtl, math), std::nullopt);
  EXPECT_EQ(awaitedPipe(mtl, math), Pipe::Int);
  EXPECT_EQ(awaitedPipe(tigerLake(), convert), Pipe::All);
  EXPECT_TRUE(canCarry(lnl, math, {1, TokenMode::WaitSource, 31}));
  EXPECT_FALSE(canCarry(mtl, math, {1, TokenMode::WaitSource, 3}));
}

TEST(Assemble, CountsAJumpFromItsOwnStartOnEveryGeneration) {
  for (const Device& device : principalDevices()) {
    const std::vector<uint8_t> code = assembleText(device, "(W) jmpi end\nnop\nend:");
    const auto jump = decode(device, code);
    ASSERT_TRUE(jump);
    EXPECT_EQ(jump->jip, 32) << device.name;
    EXPECT_EQ(code[kImmediateByte], device.features.softwareScoreboard ? 32 : 16) << device.name;
  }
}

TEST(Device, IsFoundByNameAndPciId) {
  EXPECT_EQ(findDeviceByPciId(0x9A78), &tigerLake());
  EXPECT_EQ(tigerLake().productName(0x9A49), "Intel(R) Iris(R) Xe Graphics");
  EXPECT_EQ(findDeviceByPciId(0x1234), nullptr);
  EXPECT_EQ(findDevice("none"), nullptr);
}

}  // namespace
}  // namespace zeppole::isa
