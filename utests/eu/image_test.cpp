// What a driver's test cannot see of images: where tiles put a texel, typed reads and atomics, and
// the rules. utests/images has the rest.
#include <gtest/gtest.h>

#include <numeric>

#include "backend/isa/message.h"
#include "utests/eu/machine.h"

namespace zeppole::sim {
namespace {

using isa::MessageKind;

constexpr uint32_t kR32Uint = 0x0D7;
constexpr uint32_t kR32Float = 0x0D8;
constexpr uint32_t kSamplerOffset = 0x8000;
constexpr uint32_t kOne = 0x3F800000;

constexpr isa::Message kLoad{.kind = MessageKind::Sample,
                             .surface = 1,
                             .count = 2,
                             .samplerOp = isa::SamplerOp::LoadLodZero};
constexpr isa::Message kSample{.kind = MessageKind::Sample,
                               .surface = 1,
                               .count = 2,
                               .samplerOp = isa::SamplerOp::SampleLodZero};
constexpr isa::Message kWrite{.kind = MessageKind::TypedWrite, .surface = 1, .count = 2};
constexpr isa::Message kBlockRead{.kind = MessageKind::MediaBlockRead, .surface = 1};

// One lane sends messages to a 128 x 64 image in which each dword holds its own index.
struct Scene {
  cmd::SurfaceState surface{.type = cmd::SurfaceType::Image2d,
                            .format = kR32Uint,
                            .widthMinusOne = 127,
                            .heightMinusOne = 63,
                            .pitchMinusOne = 511,
                            .base = Machine::kData};
  cmd::SamplerState sampler{.borderColorOffset = kSamplerOffset + 64,
                            .wrap = {cmd::Wrap::Border, cmd::Wrap::Border},
                            .unnormalized = true};
  std::vector<isa::Message> messages{kLoad};
  // The first dword of each payload register, which all messages share.
  Dwords payload{0, 0, 0};
  uint32_t control = 0;  // dword 2 of the first
  const char* gpu = "tgl";

  uint32_t answer = 0;
  Dwords memory;

  // The rule broken, if any.
  std::string run() {
    Machine machine(gpu);
    machine.data.assign(kSamplerOffset / 4 + 32, 0);
    std::iota(machine.data.begin(), machine.data.begin() + kSamplerOffset / 4, 0);
    std::ranges::copy(cmd::pack(sampler), &machine.data[kSamplerOffset / 4]);
    machine.launch.dynamicHeap.base = Machine::kData;
    machine.launch.samplerOffset = kSamplerOffset;
    machine.setSurface(1, surface, surface.elements());
    machine.inputs.resize(8 * payload.size());
    for (size_t i = 0; i < payload.size(); ++i) machine.inputs[8 * i] = payload[i];
    machine.inputs[2] = control;

    std::string code;
    for (const isa::Message& message : messages) {
      isa::Inst send{
          .opcode = isa::Opcode::Send, .swsb = {0, isa::TokenMode::Set, 2}, .noMask = true};
      send.send = isa::buildSend(machine.device, message);
      send.dst = send.send.destinationLength() == 0 ? isa::null() : isa::grf(20);
      send.src[0] = isa::grf(2);
      if (send.send.source1Length != 0) send.src[1] = isa::grf(2 + send.send.source0Length());
      code += isa::print(send) + "\n(W) sync.allwr null\n";
    }
    const Outcome outcome = machine.run(code);
    answer = machine.result(1)[0];
    memory = machine.data;
    return outcome.violation ? outcome.violation->rule : "";
  }
};

// The offsets are worked from the address bits in the Tiger Lake PRM, volume 5.
TEST(Image, TilesPlaceATexel) {
  const std::tuple<cmd::Tiling, uint32_t, uint32_t, uint32_t> cases[] = {
      {cmd::Tiling::Linear, 37, 9, 9 * 1024 + 148},
      {cmd::Tiling::X, 37, 9, 2 * 4096 + 512 + 148},
      {cmd::Tiling::Y, 3, 2, 2 * 16 + 12},
      {cmd::Tiling::Y, 37, 9, 4096 + 512 + 9 * 16 + 4},
  };
  for (const auto& [tiling, x, y, offset] : cases) {
    Scene scene{.payload = {x, y}};
    scene.surface.tiling = tiling;
    scene.surface.pitchMinusOne = 1023;
    ASSERT_EQ(scene.run(), "");
    EXPECT_EQ(scene.answer, offset / 4);
  }
  Scene secondRowOfTiles{.payload = {0, 33}};
  secondRowOfTiles.surface.tiling = cmd::Tiling::Y;
  ASSERT_EQ(secondRowOfTiles.run(), "");
  EXPECT_EQ(secondRowOfTiles.answer, (4 * 4096 + 16) / 4U);
}

// From the tables of lines in Mesa's docs/isl/tiling.rst, and the swizzles of Intel's gmmlib.
TEST(Image, TheTilesOfXeHpgPlaceATexel) {
  constexpr auto kTile64 = static_cast<cmd::Tiling>(1);
  const std::tuple<cmd::Tiling, uint32_t, uint32_t, uint32_t> cases[] = {
      {cmd::Tiling::Y, 5, 6, 0x140 + 0x24},
      {cmd::Tiling::Y, 48, 8, 4096 + 0x600},
      {kTile64, 33, 32, 0x5000 + 4},
  };
  for (const auto& [tiling, x, y, offset] : cases) {
    Scene scene{.payload = {x, y}, .gpu = "dg2"};
    scene.surface.tiling = tiling;
    ASSERT_EQ(scene.run(), "");
    EXPECT_EQ(scene.answer, offset / 4);
  }
}

TEST(Image, TypedReadsAndAtomics) {
  Scene read{.messages = {{.kind = MessageKind::TypedRead, .surface = 1, .count = 2}},
             .payload = {5, 2}};
  ASSERT_EQ(read.run(), "");
  EXPECT_EQ(read.answer, 261U);
  read.payload[0] = 128;
  ASSERT_EQ(read.run(), "");
  EXPECT_EQ(read.answer, 0U);

  Scene add{
      .messages = {{.kind = MessageKind::TypedAtomic, .surface = 1, .count = 2, .returns = true}},
      .payload = {5, 2, 1000}};
  ASSERT_EQ(add.run(), "");
  EXPECT_EQ(add.answer, 261U);
  EXPECT_EQ(add.memory[261], 1261U);
}

TEST(Image, ASampleFlushesDenormalsAndALoadKeepsThem) {
  Scene scene{.payload = {7, 0}};
  scene.surface.format = kR32Float;
  ASSERT_EQ(scene.run(), "");
  EXPECT_EQ(scene.answer, 7U);
  scene.messages = {kSample};
  scene.payload = {std::bit_cast<uint32_t>(7.F), 0};
  ASSERT_EQ(scene.run(), "");
  EXPECT_EQ(scene.answer, 0U);
}

TEST(Image, ATinyNegativeCoordinateMissesTheBorder) {
  Scene scene{.messages = {kSample}, .payload = {std::bit_cast<uint32_t>(-0.001F), kOne}};
  ASSERT_EQ(scene.run(), "");
  EXPECT_EQ(scene.answer, 128U);
  scene.payload[0] = std::bit_cast<uint32_t>(-1.F);
  ASSERT_EQ(scene.run(), "");
  EXPECT_EQ(scene.answer, 0U);
}

struct Case {
  std::string_view rule;
  std::vector<isa::Message> messages;
  void (*spoil)(Scene&);
};

// clang-format off
const Case kCases[] = {
  {"image-format", {kLoad}, [](Scene& s) { s.surface.format = cmd::kRawFormat; }},
  {"image-format", {kWrite}, [](Scene& s) { s.surface.format = 0x146; }},
  {"image-layout", {kWrite}, [](Scene& s) { s.surface.base += 2; }},
  {"image-layout", {kLoad}, [](Scene& s) { s.surface.tiling = cmd::Tiling::Y; s.surface.base += 64; }},
  {"image-layout", {kLoad}, [](Scene& s) { s.surface.tiling = cmd::Tiling::Y; s.surface.pitchMinusOne = 575; }},
  {"image-layout", {kLoad}, [](Scene& s) { s.surface.depthMinusOne = 1; s.surface.qPitch = 16; }},
  {"image-layout", {kLoad}, [](Scene& s) { s.surface.depthMinusOne = 1; s.surface.array = true; s.surface.qPitch = 15; }},
  {"surface-type", {kLoad}, [](Scene& s) { s.surface.type = cmd::SurfaceType::Cube; }},
  {"unsupported", {kLoad}, [](Scene& s) { s.surface.mipCount = 1; }},
  {"typed-header", {kWrite}, [](Scene& s) { s.messages[0].header = true; s.payload.resize(4); }},
  {"media-block", {kBlockRead}, [](Scene& s) { s.control = 0x3F; }},
  {"media-block", {kBlockRead}, [](Scene& s) { s.control = 0x1001F; }},
  {"media-block", {kBlockRead}, [](Scene& s) { s.payload[0] = 2; }},
  {"media-block", {kBlockRead}, [](Scene& s) { s.surface.pitchMinusOne = 515; }},
  {"sampler-state", {kSample}, [](Scene& s) { s.sampler.wrap[1] = cmd::Wrap::Repeat; }},
  {"sampler-state", {kSample}, [](Scene& s) { s.sampler.minFilter = s.sampler.magFilter = cmd::Filter::Linear; }},
  {"sampler-state", {kSample}, [](Scene& s) { s.surface.type = cmd::SurfaceType::Buffer; }},
  {"sampler-length", {kLoad}, [](Scene& s) { s.messages[0].header = true; s.control = 0xC000; }},
  {"sampler-stale", {kWrite, {.kind = MessageKind::SamplerFlush}, kLoad},
   [](Scene& s) { s.messages = {kWrite, kLoad}; }},
};
// clang-format on

TEST(Image, EachRuleIsEnforced) {
  for (const auto& [rule, messages, spoil] : kCases) {
    Scene scene{.messages = messages, .control = 0x1F};
    EXPECT_EQ(scene.run(), "") << rule;
    spoil(scene);
    EXPECT_EQ(scene.run(), rule);
  }
}

}  // namespace
}  // namespace zeppole::sim
