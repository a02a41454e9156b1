#include "backend/isa/encoding.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <random>

#include "backend/isa/footprint.h"
#include "backend/isa/message.h"
#include "backend/isa/validate.h"
#include "utests/isa/common.h"

namespace zeppole::isa {
namespace {

std::optional<Inst> decodeBits(const NativeBits& bits) {
  return decode(tigerLake(), std::bit_cast<std::array<uint8_t, kNativeBytes>>(bits));
}

// Most random bits use some reserved value, so this draws until they do not.
Inst randomInst(uint64_t seed, bool compacted) {
  constexpr uint64_t kCompactBit = uint64_t{1} << 29;
  std::mt19937_64 random(seed);
  const uint64_t opcodeAndForm = 0x7F | kCompactBit;
  for (;;) {
    const uint64_t opcode = random() & 0x7F;
    for (int attempt = 0; attempt < 200; ++attempt) {
      const uint64_t low = (random() & ~opcodeAndForm) | opcode | (compacted ? kCompactBit : 0);
      const auto inst = decodeBits({low, random()});
      // The encoder makes the sources of a single lane scalar.
      if (inst && (inst->execSize > 1 || inst->format() != Format::Basic)) return *inst;
    }
  }
}

RC_GTEST_PROP(Encoding, AnyDecodedInstructionEncodesToItself, (uint64_t seed)) {
  const Inst inst = randomInst(seed, false);
  RC_LOG() << print(inst);
  RC_ASSERT(decodeBits(encode(tigerLake(), inst)) == std::optional(inst));
}

RC_GTEST_PROP(Encoding, CompactionKeepsTheInstruction, (uint64_t seed)) {
  const Inst inst = randomInst(seed, true);
  RC_PRE(inst.format() == Format::Basic || inst.format() == Format::Ternary);
  // A shortened form may need table entries for fields that the instruction does not use.
  const auto shortForm = compact(tigerLake(), encode(tigerLake(), inst));
  RC_PRE(shortForm.has_value());
  RC_LOG() << print(inst);
  RC_ASSERT(decodeBits({*shortForm, 0}) == std::optional(inst));
}

RC_GTEST_PROP(Encoding, LegalInstructionsPrintAndParseBack, (uint64_t seed)) {
  Inst inst;
  for (std::mt19937_64 seeds(seed); validate(tigerLake(), inst) != nullptr || inst.isBranch();) {
    inst = randomInst(seeds(), true);
  }
  RC_ASSERT(print(parseOne(print(inst))) == print(inst));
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

// The descriptors are those that Intel's compiler emits for the same operations.
TEST(Message, BuildsTheDescriptorsOfIntelsCompiler) {
  using enum MessageKind;
  const std::pair<Message, std::string_view> cases[] = {
      {{.kind = UntypedRead, .surface = 2, .simd = 16, .channels = 3}, "dc1 0x0 0x04405C02"},
      {{.kind = UntypedWrite, .surface = kSharedLocalMemory, .simd = 16}, "dc1 0x80 0x04025EFE"},
      {{.kind = ScatteredRead, .surface = 3, .elementBytes = 1, .count = 4}, "dc0 0x0 0x02110803"},
      {{.kind = Atomic, .surface = kStateless, .a64 = true}, "dc1 0x40 0x040487FF"},
      {{.kind = Fence, .returns = true}, "dc0 0x0 0x0219E000"},
      {{.kind = ScratchWrite, .count = 2, .offset = 2}, "dc0 0x80 0x020F1002"},
      {{.kind = Barrier}, "gtwy 0x0 0x02000004"},
  };
  for (const auto& [message, text] : cases) {
    const size_t space = text.find(' ');
    const std::string line = "send." + std::string(text.substr(0, space)) + " r2 r4 r6" +
                             std::string(text.substr(space));
    EXPECT_EQ(buildSend(tigerLake(), message), parseOne(line).send) << text;
  }
  EXPECT_THROW(
      buildSend(tigerLake(), {.kind = Atomic, .surface = kStateless, .a64 = true, .simd = 16}),
      std::invalid_argument);
}

RC_GTEST_PROP(Message, AnyDecodedMessageBuildsToItself, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  std::optional<Message> message;
  while (!message) {
    const Send send{.descriptor = static_cast<uint32_t>(random() & 0x0E7FFFFF),
                    .sfid = static_cast<Sfid>(random() & 0xF)};
    message = decodeMessage(tigerLake(), send);
  }
  const PayloadLengths lengths = payloadLengths(tigerLake(), *message);
  RC_PRE(lengths.header + lengths.address < 16U);
  RC_ASSERT(decodeMessage(tigerLake(), buildSend(tigerLake(), *message)) == message);
}

TEST(Device, IsFoundByNameAndPciId) {
  EXPECT_EQ(findDeviceByPciId(0x9A78), &tigerLake());
  EXPECT_EQ(tigerLake().productName(0x9A49), "Intel(R) Iris(R) Xe Graphics");
  EXPECT_EQ(findDeviceByPciId(0x1234), nullptr);
  EXPECT_EQ(findDevice("none"), nullptr);
}

}  // namespace
}  // namespace zeppole::isa
