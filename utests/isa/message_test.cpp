#include "backend/isa/message.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "utests/isa/common.h"

namespace zeppole::isa {
namespace {

using enum MessageKind;

// The descriptors are those that Intel's compiler emits for the same operations.
TEST(Message, BuildsTheDescriptorsOfIntelsCompiler) {
  struct Case {
    std::string_view gpu;
    Message message;
    std::string_view text;  // of the send, without its first two operands
  };
  const Case cases[] = {
      {"tgl",
       {.kind = UntypedRead, .surface = 2, .simd = 16, .channels = 3},
       "dc1 r6 0x0 0x04405C02"},
      {"tgl",
       {.kind = UntypedWrite, .surface = kSharedLocalMemory, .simd = 16},
       "dc1 r6 0x80 0x04025EFE"},
      {"tgl",
       {.kind = ScatteredRead, .surface = 3, .elementBytes = 1, .count = 4},
       "dc0 r6 0x0 0x02110803"},
      {"tgl", {.kind = Atomic, .surface = kStateless, .a64 = true}, "dc1 r6 0x40 0x040487FF"},
      {"tgl", {.kind = Fence, .returns = true}, "dc0 r6 0x0 0x0219E000"},
      {"tgl", {.kind = ScratchWrite, .count = 2, .offset = 2}, "dc0 r6 0x80 0x020F1002"},
      {"tgl", {.kind = Barrier}, "gtwy r6 0x0 0x02000004"},
      {"bdw",
       {.kind = UntypedWrite, .surface = kSharedLocalMemory, .simd = 16},
       "dc1 r6 0x0 0x08025EFE"},
      {"dg2", {.kind = EndOfThread}, "gtwy r6 0x0 0x02000010 {EOT}"},
      {"dg2",
       {.kind = Store,
        .surface = kBindlessSurface,
        .simd = 16,
        .count = 4,
        .lsc = true,
        .cache = CacheControl::WriteBack},
       "ugm r6:8 a0.0 0x240E3504"},
      {"dg2",
       {.kind = Atomic,
        .surface = kSharedLocalMemory,
        .simd = 16,
        .atomic = AtomicOp::CompareExchange,
        .lsc = true},
       "slm r6:4 0x0 0x04000512"},
      {"dg2",
       {.kind = Fence, .lsc = true, .scope = FenceScope::Tile, .action = FenceAction::Ordered},
       "ugm r6 0x0 0x0210641F"},
      {"lnl",
       {.kind = Load,
        .surface = kStateless,
        .a64 = true,
        .simd = 32,
        .count = 4,
        .lsc = true,
        .addressOffset = 16},
       "ugm r6 0x10000 0x08803580"},
      {"lnl",
       {.kind = Load,
        .surface = kStateless,
        .count = 16,
        .lsc = true,
        .transposed = true,
        .cache = CacheControl::CachedConstant,
        .addressOffset = 128},
       "ugm r6 0xFF080000 0x6219D500"},
      {"lnl",
       {.kind = TypedWrite,
        .surface = kBindlessSurface,
        .simd = 32,
        .channels = 15,
        .count = 3,
        .lsc = true},
       "tgm r6:8 a0.0 0x2C00F506"},
      {"lnl",
       {.kind = Sample,
        .surface = kBindlessSurface,
        .simd = 32,
        .channels = 15,
        .count = 2,
        .samplerOp = SamplerOp::LoadLodZero},
       "smpl r6:0 a0.0 0x0885A0FC"},
  };
  for (const auto& [gpu, message, text] : cases) {
    std::string line = "send." + std::string(text);
    line.insert(line.find(' '), " r2 r4");
    EXPECT_EQ(buildSend(*findDevice(gpu), message), parseOne(line).send) << text;
  }
}

TEST(Message, RefusesWhatTheGpuLacks) {
  const std::pair<std::string_view, Message> cases[] = {
      {"tgl", {.kind = Atomic, .surface = kStateless, .a64 = true, .simd = 16}},
      {"tgl", {.kind = Load, .lsc = true}},
      {"bdw", {.kind = Sample, .samplerOp = SamplerOp::SampleLodZero}},
      {"skl", {.kind = BlockRead, .surface = kSharedLocalMemory, .elementBytes = 16}},
      {"dg2", {.kind = Load, .simd = 32, .lsc = true}},
      {"dg2", {.kind = Load, .lsc = true, .addressOffset = 4}},
      {"dg2", {.kind = TypedRead, .lsc = true}},
      {"lnl", {.kind = UntypedRead}},
      {"lnl", {.kind = Load, .elementBytes = 2, .count = 2, .lsc = true}},
  };
  for (const auto& [gpu, message] : cases) {
    EXPECT_THROW(buildSend(*findDevice(gpu), message), std::invalid_argument) << gpu;
  }
}

TEST(Message, KnowsHowFarAnAddressOffsetReaches) {
  const Device& device = *findDevice("lnl");
  const std::pair<uint8_t, int> reaches[] = {
      {kSharedLocalMemory, 1 << 19}, {kSurfaceByOffset, 1 << 16}, {3, 1 << 11}};
  for (const auto& [surface, reach] : reaches) {
    const Message load{.kind = Load, .surface = surface, .lsc = true};
    EXPECT_TRUE(fitsAddressOffset(device, load, -reach));
    EXPECT_TRUE(fitsAddressOffset(device, load, reach - 4));
    EXPECT_FALSE(fitsAddressOffset(device, load, reach));
    EXPECT_FALSE(fitsAddressOffset(device, load, 2));
  }
}

TEST(Message, AnyDecodedMessageBuildsToItself) {
  for (const Device& device : principalDevices()) {
    std::mt19937_64 random(device.ipVersion);
    for (int found = 0; found < 2000;) {
      const uint64_t bits = random();
      const Send send{.descriptor = static_cast<uint32_t>(bits & (random() | 0x7FFF) & 0x6E7FFFFF),
                      .sfid = static_cast<Sfid>(bits >> 60)};
      const auto message = decodeMessage(device, send, 8);
      if (!message) continue;
      const auto [header, address, data, response] = payloadLengths(device, *message);
      if (header + address + data > 15 || response > 31) continue;
      ++found;
      Send built = buildSend(device, *message);
      ASSERT_EQ(decodeMessage(device, built.resolved(0, built.source1Length << 6), 8), message)
          << device.name << std::hex << " 0x" << send.descriptor << ' ' << int(send.sfid);
    }
  }
}

}  // namespace
}  // namespace zeppole::isa
