#include <elf.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "backend/zebin/program.h"
#include "backend/zebin/ze_info.h"
#include "utests/support/process.h"
#include "utests/zebin/sample.h"

namespace zeppole::zebin {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

TEST(Zebin, ReadsWhatItWrites) {
  EXPECT_TRUE(read(write(sample())) == sample());
  const Program empty{.target = {29}};
  EXPECT_TRUE(read(write(empty)) == empty);
  EXPECT_EQ(crossThreadSize(sample().kernels[0]), 64U);
}

TEST(Zebin, GivesEachSymbolANameOfItsOwn) {
  Program program = sample();
  program.symbols[0].name = "";
  program.symbols[2].name = "large";
  const std::vector<Symbol> symbols = read(write(program)).symbols;
  EXPECT_NE(symbols[0].name, "");
  EXPECT_NE(symbols[2].name, symbols[1].name);
}

TEST(Zebin, PassesReadelf) {
  const test::TemporaryFolder folder;
  test::writeFile(folder / "file", write(sample()));
  const std::string report = test::runTool({"readelf", "--all", "--lint", "-W", folder / "file"});
  EXPECT_THAT(report, HasSubstr(".rela.text.first"));
  EXPECT_THAT(report, Not(HasSubstr("readelf:")));
}

TEST(Zebin, ReadsIntelsOutput) {
  const Program program =
      read(test::compileWithOcloc(HERE "/features.cl", "-cl-std=CL2.0 -cl-kernel-arg-info"));
  EXPECT_EQ(program.target.productFamily, 29U);
  EXPECT_GE(program.globals.size(), 400U);
  EXPECT_THAT(std::string(program.strings.bytes.begin(), program.strings.bytes.end()),
              HasSubstr("item %d"));
  ASSERT_EQ(program.constants.relocations.size(), 2U);
  const Relocation& last = program.constants.relocations[1];
  EXPECT_EQ(program.symbols[last.symbol].name, "table");
  EXPECT_EQ(last.addend, 12);

  ASSERT_EQ(program.kernels.size(), 2U);
  const Kernel& buffers = program.kernels[0];
  EXPECT_EQ(buffers.env.requiredWorkGroupSize, (Size3{16, 1, 1}));
  EXPECT_EQ(buffers.attributes.vecTypeHint, "float4");
  EXPECT_EQ(buffers.memoryBuffers.size(), 1U);
  EXPECT_TRUE(buffers.args.at(0) ==
              (ArgInfo{"out", "float*", 8, "restrict", AddressSpace::Global}));
  EXPECT_EQ(buffers.args.at(1).size, 16U);
  const Kernel& images = program.kernels[1];
  EXPECT_EQ(std::ranges::count(images.payload, ImageType::Image2d, &PayloadArgument::imageType), 2);
  EXPECT_EQ(images.inlineSamplers.at(0).addressing, SamplerAddressing::ClampToBorder);

  EXPECT_TRUE(read(write(program)) == program);
}

// The undefined symbols with which current compilers leave two offsets to the runtime.
TEST(Zebin, KnowsTheRuntimesOwnSymbols) {
  const auto withSymbol = [](const std::string& name) {
    Program program = sample();
    program.symbols[0].name = name;
    program.kernels[0].relocations.resize(1);
    return read(write(program)).kernels[0].relocations;
  };
  EXPECT_TRUE(withSymbol("__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0").empty());
  EXPECT_EQ(withSymbol("__INTEL_PER_THREAD_OFF").at(0).type,
            RelocationType::PerThreadPayloadOffset);

  Kernel kernel = sample().kernels[0];
  kernel.env.inlineDataSize = 32;
  EXPECT_EQ(perThreadPayloadOffset(kernel), 32U);
}

// As oneDNN's generator wrote it at first: no notes, and the GPU in the header.
TEST(Zebin, ReadsTheOlderFileType) {
  Program program = sample();
  Bytes file = write(program);
  const std::string_view notes = ".note.intelgt.compat";
  *std::ranges::search(file, notes).begin() = '_';
  auto& header = *reinterpret_cast<Elf64_Ehdr*>(file.data());
  header.e_type = 0xFF12;
  header.e_machine = 16;
  header.e_flags = 1 << 15;
  program.target = {.coreFamily = 15};
  EXPECT_TRUE(read(file) == program);
}

TEST(Zebin, RefusesProgramsThatAreNotWhole) {
  const std::pair<void (*)(Program&), const char*> cases[] = {
      {[](Program& p) { p.target = {}; }, "which GPU"},
      {[](Program& p) { p.kernels[1].name = "first"; }, "twice"},
      {[](Program& p) { p.kernels[0].code.resize(36); }, "whole instructions"},
      {[](Program& p) { p.kernels[0].env.simdSize = 4; }, "SIMD size"},
      {[](Program& p) { p.kernels[0].payload[0].offset = ~0U; }, "too far out"},
      {[](Program& p) { p.kernels[0].payload[0].size = 16; }, "wrong size"},
      {[](Program& p) { p.kernels[0].payload[2].argIndex = 2; }, "names no argument"},
      {[](Program& p) { p.kernels[0].payload[2].argIndex = kNone; }, "names no argument"},
      {[](Program& p) { p.kernels[0].bindingTable[0].index = 254; }, "binding"},
      {[](Program& p) { p.kernels[0].relocations[0].offset = 29; }, "outside its section"},
      {[](Program& p) { p.constants.relocations[0].symbol = 3; }, "names no symbol"},
      {[](Program& p) { p.symbols[0].offset = 1; }, "outside its section"},
  };
  for (const auto& [damage, reason] : cases) {
    Program program = sample();
    damage(program);
    EXPECT_THAT([&] { write(program); }, ThrowsMessage<Error>(HasSubstr(reason)));
  }
}

TEST(ZeInfo, SaysWhyItRefuses) {
  const std::string kernel = "kernels:\n- name: k\n  execution_env: {simd_size: 8, grf_count: 1}\n";
  const std::pair<std::string, const char*> cases[] = {
      {"", "expected keys"},
      {"version: '2.0'", "version 2.0"},
      {"kernels: [", "line 2"},
      {"kernels: 3", "expected a list"},
      {"kernels: [{name: k}]", "'execution_env' is missing"},
      {kernel + "  name: again", "line 4: 'name' stands twice"},
      {kernel + "  payload_arguments: [{arg_type: sync_buffer}]", "'sync_buffer' is not supported"},
      {kernel + "  binding_table_indices: [{bti_value: -1}]", "number in range"},
      {"a: &x 1\nb: *x", "aliases"},
      {"a: " + std::string(1 << 20, '['), "too deeply"},
  };
  for (const auto& [text, reason] : cases)
    EXPECT_THAT([&] { readZeInfo(text); }, ThrowsMessage<Error>(HasSubstr(reason)));
  EXPECT_THROW(readZeInfo({}), Error);
  EXPECT_EQ(readZeInfo(kernel + "  later: {hint: [1, [2]]}\n  inline_samplers:\n").size(), 1U);
}

TEST(ZeInfo, CompletesAWalkOrder) {
  const auto order = [](const std::string& given) {
    const std::string env = "simd_size: 8, grf_count: 1, work_group_walk_order_dimensions: ";
    return readZeInfo("kernels: [{name: k, execution_env: {" + env + given + "}}]")[0]
        .env.walkOrder;
  };
  EXPECT_EQ(order("[0, 0, 0]"), (Size3{0, 1, 2}));
  EXPECT_EQ(order("[1, 0, 0]"), (Size3{1, 0, 2}));
  EXPECT_EQ(order("[2, 1, 0]"), (Size3{2, 1, 0}));
}

TEST(Zebin, RefusesEveryTruncation) {
  const Bytes file = write(sample());
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_THROW(read(Bytes(file.begin(), file.begin() + size)), Error) << size;
}

// Whatever `read` accepts is whole, so `write`, which checks the same, accepts it too.
TEST(Zebin, SurvivesRandomDamage) {
  const Bytes file = write(sample());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    Bytes damaged = file;
    for (int i = 0; i <= round % 4; ++i)
      damaged[random() % file.size()] = random() >> (round % 2 * 29);
    Program program;
    try {
      program = read(damaged);
    } catch (const Error&) {
      ++refused;
      continue;
    }
    EXPECT_NO_THROW(write(program)) << round;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace zeppole::zebin
