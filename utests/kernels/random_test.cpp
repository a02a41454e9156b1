// ZEPPOLE_TEST_SEEDS=FIRST-LAST runs other seeds than the quick slice.
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>
#include <sstream>

#include "utests/kernels/random_kernel.h"
#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

// Groups of one partial thread, of an odd number of threads, and of whole pairs.
constexpr size_t kGroupSizes[] = {5, 24, 40, 64, 75};

testing::AssertionResult matchesModel(uint64_t seed) {
  const RandomKernel kernel = generateKernel(seed);
  std::mt19937_64 random(seed);
  std::vector<uint32_t> in(kInputs);
  for (uint32_t& value : in) value = random();
  WorkItem item{.in = in.data(), .a = static_cast<uint32_t>(random()), .b = random()};
  const size_t groupSize = kGroupSizes[seed % std::size(kGroupSizes)];
  const size_t items = 3 * groupSize;
  std::vector<uint64_t> out(items * kOutputs);
  try {
    run(makeKernel(build(kernel.source, "-w")), {{items}, {groupSize}}, out, std::as_const(in),
        item.a, item.b);
  } catch (const Error& error) {
    return testing::AssertionFailure() << error.what() << '\n' << kernel.source;
  }
  for (item.globalId = 0; item.globalId < items; ++item.globalId) {
    item.groupId = item.globalId / groupSize;
    const auto expected = kernel.model(item);
    for (unsigned i = 0; i < kOutputs; ++i) {
      const uint64_t actual = out[item.globalId * kOutputs + i];
      if (actual == expected[i]) continue;
      return testing::AssertionFailure() << "item " << item.globalId << " has " << actual
                                         << " in out[" << i << "], not " << expected[i] << '\n'
                                         << kernel.source;
    }
  }
  return testing::AssertionSuccess();
}

TEST(RandomKernels, MatchTheirModels) {
  const char* range = std::getenv("ZEPPOLE_TEST_SEEDS");
  std::istringstream seeds(range != nullptr ? range : "1-40");
  uint64_t first = 0;
  uint64_t last = 0;
  char dash = 0;
  ASSERT_TRUE(seeds >> first >> dash >> last) << "ZEPPOLE_TEST_SEEDS must be FIRST-LAST";
  for (uint64_t seed = first; seed <= last; ++seed)
    ASSERT_TRUE(matchesModel(seed)) << "seed " << seed;
}

}  // namespace
}  // namespace zeppole::test
