// The environment picks the runtime and the compiler.
#include <gtest/gtest.h>

#include <algorithm>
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

// Sizes that are powers of two let the hardware make the local ids, from Xe-HPG on.
TEST_F(Cells, LocalIdsOfEveryShape) {
  for (const auto& local :
       {std::vector<size_t>{4, 2, 3}, {1, 1, 5}, {32, 4, 1}, {3, 4, 2}, {1, 8, 2}}) {
    const size_t items = 2 * local[0] * local[1] * local[2];
    std::vector<uint32_t> out(items * 24);
    run(kernel("ids"), {{2 * local[0], local[1], local[2]}, local}, out);
    for (size_t index = 0; index < items; ++index) {
      const size_t rows = index / (2 * local[0]);
      const std::array<size_t, 3> expected{index % local[0], rows % local[1], rows / local[1]};
      for (size_t d = 0; d < 3; ++d) ASSERT_EQ(out[24 * index + 8 * d + 1], expected[d]) << index;
    }
  }
}

TEST_F(Cells, TheLargestGroupWithAllOfLocalMemory) {
  const Kernel reverse = kernel("reverse");
  const auto group =
      info<size_t>(clGetKernelWorkGroupInfo, reverse, gpu().device, CL_KERNEL_WORK_GROUP_SIZE);
  const auto most = info<cl_ulong>(clGetDeviceInfo, gpu().device, CL_DEVICE_LOCAL_MEM_SIZE);
  for (const size_t bytes : {size_t{5} << 10, size_t{20} << 10, most}) {
    std::vector<uint32_t> data = counting<uint32_t>(2 * group);
    run(reverse, {{2 * group}, {group}}, data, Local{bytes},
        static_cast<uint32_t>(bytes / 4 - group));
    for (size_t i = 0; i < data.size(); ++i)
      ASSERT_EQ(data[i], i / group * group + group - 1 - i % group) << bytes;
  }
}

TEST_F(Cells, TransfersBetweenLaunches) {
  constexpr size_t kCount = 3000;
  const Memory y = makeBuffer(counting<float>(kCount)), x = makeBuffer(kCount * 4);
  const float one = 1;
  check(clEnqueueFillBuffer(gpu().queue, x, &one, 4, 0, kCount * 4, 0, nullptr, nullptr));
  run(kernel("saxpy"), {kCount}, y, x, 5.0F);
  auto* mapped =
      static_cast<float*>(create(clEnqueueMapBuffer, gpu().queue, y, CL_TRUE,
                                 CL_MAP_READ | CL_MAP_WRITE, 400, 4000, 0, nullptr, nullptr));
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(std::exchange(mapped[i], -1), i + 105) << i;
  check(clEnqueueUnmapMemObject(gpu().queue, y, mapped, 0, nullptr, nullptr));
  check(clEnqueueCopyBuffer(gpu().queue, y, x, 0, 0, kCount * 4, 0, nullptr, nullptr));
  run(kernel("saxpy"), {kCount}, y, x, 1.0F);
  const std::vector<float> result = readBuffer<float>(y);
  for (size_t i = 0; i < kCount; ++i)
    ASSERT_EQ(result[i], i >= 100 && i < 1100 ? -2.0 : 2 * i + 10) << i;
}

TEST(IntelBinaries, RecursionWithImplicitArguments) {
  const char* compiler = getenv("CELLS_COMPILER");
  if (!compiler || compiler != std::string("current-ocloc")) GTEST_SKIP();
  const Program program = build(R"(
    int sum(int n) { return n < 2 ? get_global_id(0) + 100 * get_local_id(0) + get_num_groups(0) : sum(n - 1) + sum(n - 2); }
    kernel void test(global int* out, int n) { out[get_global_id(0) - 7] = sum(n); })");
  std::vector<int> out(72);
  run(makeKernel(program), {{72}, {24}, {7}}, out, 4);
  for (int i = 0; i < 72; ++i) ASSERT_EQ(out[i], 5 * (i + 7 + 100 * (i % 24) + 3)) << i;
}

TEST_F(Cells, LargeAndSmallRegisterModesAlternate) {
  if (deviceRow().largeRegisterCount == 0) GTEST_SKIP();
  const Kernel large =
      makeKernel(build("kernel void test(global float* y) { y[get_global_id(0)] += 1; }",
                       "-cl-intel-256-GRF-per-thread"));
  const Kernel small = kernel("saxpy");
  const auto items =
      info<size_t>(clGetKernelWorkGroupInfo, large, gpu().device, CL_KERNEL_WORK_GROUP_SIZE);
  const Memory y = makeBuffer(std::vector<float>(items));
  run(large, {items}, y);
  run(small, {items}, y, y, 1.0F);
  for (cl_kernel next : std::array<cl_kernel, 3>{large, small, large})
    check(
        clEnqueueNDRangeKernel(gpu().queue, next, 1, nullptr, &items, &items, 0, nullptr, nullptr));
  EXPECT_EQ(readBuffer<float>(y), std::vector<float>(items, 7));
}

// Run on a simulator that is slowed down until the launch, as one submission, would be cancelled.
TEST(Machine, ALongLaunchSurvivesTheWatchdog) {
  if (!getenv("CELLS_LONG")) GTEST_SKIP();
  const Program program = build(R"(
    kernel void test(global int* counts) { ++counts[get_global_id(1) * 300 + get_global_id(0)]; })");
  std::vector<int> counts(size_t{300} * 500);
  run(makeKernel(program), {{300, 500}, {1, 1}}, counts);
  EXPECT_EQ(counts, std::vector(counts.size(), 1));
}

// CELLS_UNITS lists the EUs that each of the machine's usable GPUs should report.
TEST(Machine, EveryGpuAppearsAndWorks) {
  const char* expected = getenv("CELLS_UNITS");
  if (!expected) GTEST_SKIP();
  std::array<cl_platform_id, 8> platforms{};
  cl_uint count = 0;
  check(clGetPlatformIDs(platforms.size(), platforms.data(), &count));
  std::vector<cl_uint> units;
  std::vector<int> data = counting<int>(1024);
  for (cl_platform_id platform : std::span(platforms).first(count)) {
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr));
    units.push_back(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS));
    const Context context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    const Queue queue = create(clCreateCommandQueueWithProperties, context, device, nullptr);
    const char* source = "kernel void test(global int* data) { data[get_global_id(0)] += 3; }";
    const Program program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    const Kernel kernel = makeKernel(program);
    const size_t items = data.size();
    const Memory buffer =
        create(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4 * items, data.data());
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * items, data.data(), 0, nullptr,
                              nullptr));
  }
  EXPECT_EQ(data, counting<int>(1024, 3 * count));
  std::ranges::sort(units);
  EXPECT_EQ(testing::PrintToString(units), expected);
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
