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

RandomResults runOnGpu(cl_kernel kernel, const RandomLaunch& launch) {
  const size_t items = launch.groups * launch.groupSize;
  const Memory out = makeBuffer(std::vector<uint64_t>(items * kOutputs));
  std::vector<uint64_t> totals(kTotals);
  run(kernel, {{items}, {launch.groupSize}}, out, out, totals, launch.in, launch.a, launch.b);
  return {readBuffer<uint64_t>(out), totals};
}

testing::AssertionResult matchesModel(uint64_t seed) {
  const RandomKernel generated = generateKernel(seed);
  std::mt19937_64 random(seed);
  RandomLaunch launch{.groups = 3,
                      .groupSize = kGroupSizes[seed % std::size(kGroupSizes)],
                      .in = std::vector<uint32_t>(kInputs)};
  for (uint32_t& value : launch.in) value = random();
  launch.a = random();
  launch.b = random();
  RandomResults actual;
  try {
    const Kernel kernel = makeKernel(build(generated.source, "-w -cl-std=CL3.0"));
    launch.subGroupSize =
        info<size_t>(clGetKernelSubGroupInfo, kernel, gpu().device,
                     CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof(size_t), &launch.groupSize);
    actual = runOnGpu(kernel, launch);
  } catch (const Error& error) {
    return testing::AssertionFailure() << error.what() << '\n' << generated.source;
  }
  const RandomResults expected = generated.model(launch);
  for (size_t i = 0; i < expected.out.size(); ++i) {
    if (actual.out[i] == expected.out[i]) continue;
    return testing::AssertionFailure()
           << "item " << i / kOutputs << " has " << actual.out[i] << " in out[" << i % kOutputs
           << "], not " << expected.out[i] << '\n'
           << generated.source;
  }
  if (actual.totals == expected.totals) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the totals differ\n" << generated.source;
}

TEST(RandomKernels, MatchTheirModels) {
  const char* range = std::getenv("ZEPPOLE_TEST_SEEDS");
  std::istringstream seeds(range != nullptr ? range : "1-12");
  uint64_t first = 0;
  uint64_t last = 0;
  char dash = 0;
  ASSERT_TRUE(seeds >> first >> dash >> last) << "ZEPPOLE_TEST_SEEDS must be FIRST-LAST";
  for (uint64_t seed = first; seed <= last; ++seed) {
    ASSERT_TRUE(matchesModel(seed)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace zeppole::test
