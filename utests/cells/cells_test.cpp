// The environment picks the runtime and the compiler.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "utests/support/opencl.h"
#include "utests/support/process.h"
#include "zeppole/device.h"

namespace zeppole::test {
namespace {

class Cells : public testing::Test {
 protected:
  static void SetUpTestSuite() { program = build(readText(HERE "/kernels.cl")); }
  static void TearDownTestSuite() { program = nullptr; }
  static Kernel kernel(const char* name) { return makeKernel(program, name); }
  static inline Program program;
};

template <class T>
std::vector<T> counting(size_t size, T first = 0) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_F(Cells, BuffersAndAPartlyFilledThread) {
  std::vector<float> y = counting<float>(1001);
  run(kernel("saxpy"), {{1000}, {50}}, y, counting<float>(1000, 1), 2.0F);
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(y[i], 3 * i + 2) << i;
  EXPECT_EQ(y[1000], 1000);
}

TEST_F(Cells, SubBuffersAndDependentLaunches) {
  const Memory whole = makeBuffer(std::vector<float>(1024, 1));
  const cl_buffer_region region{2048, 2048};
  const Memory upper = create(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  const Kernel saxpy = kernel("saxpy");
  run(saxpy, {512}, upper, upper, 1.0F);
  const size_t items = 512;
  for (int i = 0; i < 9; ++i)
    check(clEnqueueNDRangeKernel(gpu().queue, saxpy, 1, nullptr, &items, nullptr, 0, nullptr,
                                 nullptr));
  const std::vector<float> result = readBuffer<float>(whole);
  for (int i = 0; i < 1024; ++i) ASSERT_EQ(result[i], i < 512 ? 1 : 1024) << i;
}

TEST_F(Cells, WorkItemFunctions) {
  const Range range{{10, 6, 4}, {5, 3, 2}, {100, 20, 3}};
  std::vector<uint32_t> out(240 * 24);
  std::vector<uint32_t> expected;
  run(kernel("ids"), range, out);
  for (size_t index = 0; index < 240; ++index) {
    for (size_t d = 0, rest = index; d < 3; rest /= range.global[d++]) {
      const size_t size = range.global[d], group = range.local[d], id = rest % size;
      for (const size_t value : {id + range.offset[d], id % group, id / group, group, size / group,
                                 size, range.offset[d], size_t{3}})
        expected.push_back(value);
    }
  }
  EXPECT_EQ(out, expected);
}

TEST_F(Cells, ArgumentsByValueAndUnused) {
  const struct {
    int8_t small;
    int64_t large;
    int16_t list[3];
  } record{-3, -(int64_t{1} << 40), {1, 2, -5}};
  std::vector<int64_t> out(7);
  run(kernel("values"), {1}, std::vector<int>(1), out, int8_t{-1}, int16_t{-300}, record,
      cl_int4{{1, 2, 3, 4}}, int64_t{1} << 50, 0);
  EXPECT_EQ(out, (std::vector<int64_t>{-1, -300, -3, record.large, -5, 4, int64_t{1} << 50}));
}

TEST_F(Cells, LocalMemoryAndBarriers) {
  std::vector<int> sums(5);
  run(kernel("reduce"), {{640}, {128}}, sums, counting<int>(640), Local{129}, Local{512});
  for (int group = 0; group < 5; ++group)
    EXPECT_EQ(sums[group], 128 * 128 * group + 127 * 64 + group + 127);
}

TEST_F(Cells, ConstantsAndRelocations) {
  const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
  const std::vector<int> scale{1, 100, -7};
  std::vector<int> out(48);
  run(kernel("constants"), {48}, out, scale);
  for (int i = 0; i < 48; ++i) {
    const int at = i / 2 % 4;
    EXPECT_EQ(out[i], (i % 2 ? at * at : primes[4 + at]) * scale[i % 3] + primes[i % 8]) << i;
  }
}

TEST_F(Cells, PrivateArrays) {
  std::vector<uint32_t> data = counting<uint32_t>(512);
  run(kernel("privates"), {{512}, {64}}, data, 200);
  for (uint32_t value = 0; value < 512; ++value) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < 200; i += 3) sum += value * ((value + i) % 200);
    ASSERT_EQ(data[value], sum) << value;
  }
}

TEST_F(Cells, Atomics) {
  std::vector<uint8_t> in(2048);
  std::vector<uint32_t> bins(16), expected(16);
  for (size_t i = 0; i < in.size(); ++i) ++expected[(in[i] = i * i / 7) % 16];
  run(kernel("histogram"), {{2048}, {128}}, bins, in);
  EXPECT_EQ(bins, expected);
}

TEST_F(Cells, DivergentLoopsOnLongs) {
  const uint64_t first = (uint64_t{1} << 32) - 20;
  std::vector<uint64_t> data = counting(64, first);
  run(kernel("collatz"), {64}, data);
  for (uint64_t i = 0; i < 64; ++i) {
    uint64_t steps = 0;
    for (uint64_t value = first + i; value != 1; ++steps)
      value = value % 2 ? 3 * value + 1 : value / 2;
    EXPECT_EQ(data[i], steps) << i;
  }
}

TEST_F(Cells, AddressesAndNullBuffers) {
  std::vector<int16_t> even(35), odd(35);
  run(kernel("either"), {70}, even, odd, Memory());
  for (int i = 0; i < 70; ++i) EXPECT_EQ((i % 2 ? odd : even)[i / 2], i);
}

TEST_F(Cells, Maths) {
  std::vector<float> in(256);
  for (size_t i = 0; i < in.size(); ++i) in[i] = 0.13F * static_cast<float>(i + 1);
  std::vector<float> out = in;
  run(kernel("maths"), {64}, out);
  for (size_t i = 0; i < in.size(); i += 4) {
    EXPECT_FLOAT_EQ(out[i], std::sqrt(in[i]));
    EXPECT_FLOAT_EQ(out[i + 1], std::exp(in[i + 1]));
    EXPECT_FLOAT_EQ(out[i + 2], std::sin(in[i + 2]));
    EXPECT_FLOAT_EQ(out[i + 3], in[i] / in[i + 3]);
  }
}

TEST_F(Cells, Spills) {
  std::vector<uint32_t> data = counting<uint32_t>(96 * 160);
  std::vector<uint32_t> expected = data;
  run(kernel("crowded"), {{96}, {32}}, data, 3);
  for (int round = 0; round < 3; ++round)
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] += expected[i - i % 160 + (i + 16) % 160] >> 1;
  EXPECT_EQ(data, expected);
}

TEST(StoredBinaries, StillRun) {
  if (deviceRow().principal != "tgl") GTEST_SKIP() << "they are for Tiger Lake";
  for (const std::string release : {"0.1.0"}) {
    std::vector<int> data{1, 2, 3, 4};
    run(makeKernel(buildBinary(readFile(HERE "/stored/" + release + "-tgl.zebin"))), {{4}, {4}},
        data, Local{16}, 100);
    EXPECT_EQ(data, (std::vector<int>{144, 121, 110, 103})) << release;
  }
}

}  // namespace
}  // namespace zeppole::test
