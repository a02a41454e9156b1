// Address spaces, atomics, copies and the functions that work-items call together.
#include <CL/cl_ext.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "utests/builtins/numbers.h"
#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

using testing::Each;
using testing::ElementsAre;

// Runs `body`, in which `i` is the global id, and gives `out`.
std::vector<int64_t> results(const std::string& body, const Range& range, size_t count,
                             const std::string& before = "") {
  std::vector<int64_t> out(count);
  const std::string source =
      before + " kernel void test(global long* out) { int i = get_global_id(0); " + body + "}";
  run(makeKernel(build(source, "-cl-std=CL3.0")), range, out);
  return out;
}

std::vector<size_t> subGroupSizes() {
  return info<std::vector<size_t>>(clGetDeviceInfo, gpu().device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
}

TEST(GenericPointers, ReachEverySpace) {
  const auto out = results(R"(
    local long shared[12];
    long own = 100;
    shared[i] = 200;
    out[i] = 300;
    long* p = i % 3 == 0 ? (long*)&own : i % 3 == 1 ? (long*)&shared[i] : (long*)&out[i];
    bump(p);
    out[i] = *p + 1000 * ((to_private(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_global(p) != 0));
  )",
                           {{12}, {12}}, 12, "void bump(long* p) { *p += 1; }");
  for (size_t i = 0; i < out.size(); ++i)
    EXPECT_EQ(out[i], (std::array{1101, 2201, 4301}[i % 3])) << i;
}

TEST(GenericPointers, KeepNull) {
  EXPECT_THAT(
      results("local int* p = 0; int* q = p; out[0] = q == 0; out[1] = to_global(q) == 0;", {1}, 2),
      Each(1));
}

TEST(ProgramVariables, LastFromLaunchToLaunch) {
  const Kernel kernel = makeKernel(build(R"(
    global int counts[2] = {5, 7};
    int* global chosen = &counts[1];
    kernel void next(global int* out) { *out = ++*chosen + counts[0]; })",
                                         "-cl-std=CL2.0"));
  std::vector<int> out(1);
  for (const int expected : {13, 14}) {
    run(kernel, {1}, out);
    EXPECT_EQ(out[0], expected);
  }
}

TEST(Atomics, CountEveryItemInLocalAndGlobalMemory) {
  const auto out = results(R"(
    local atomic_long wide;
    local atomic_float real;
    local atomic_int lowest;
    if (get_local_id(0) == 0) atomic_init(&wide, 0), atomic_init(&real, 0), atomic_init(&lowest, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&wide, 0xffffffffL);
    atomic_fetch_add_explicit(&real, 0.5f, memory_order_relaxed);
    atomic_fetch_min_explicit(&lowest, -i, memory_order_acq_rel, memory_scope_work_group);
    long seen = atomic_load((atomic_long*)&out[3]);
    while (!atomic_compare_exchange_weak((atomic_long*)&out[3], &seen, seen + 3)) {}
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
      atom_add(&out[0], atomic_load(&wide));
      atom_add(&out[1], (long)atomic_load(&real));
      atom_min(&out[2], (long)atomic_load(&lowest));
    }
  )",
                           {{160}, {80}}, 4);
  EXPECT_THAT(out, ElementsAre(160 * 0xffffffffL, 80, -159, 480));
}

TEST(AsyncCopies, GatherAndScatter) {
  std::vector<int16_t> data(400);
  std::iota(data.begin(), data.end(), 0);
  run(R"(kernel void test(global short3* data) {
           local short3 tile[30];
           event_t event = async_work_group_strided_copy(tile, data, 30, 2, 0);
           wait_group_events(1, &event);
           event = async_work_group_copy(data + 70, tile, 30, 0);
           wait_group_events(1, &event);
         })",
      {{7}, {7}}, data);
  for (int i = 0; i < 30; ++i) EXPECT_EQ(data[4 * (70 + i) + 2], 8 * i + 2);
}

TEST(Structs, AreCopiedAndClearedAtAnySize) {
  for (const int size : {3, 23, 70, 1001}) {
    for (const char* element : {"char", "int"}) {
      const auto out = results(R"(
        Block a = {{0}}, b;
        a.v[i] = 7;
        b = a;
        global Block* there = (global Block*)(out + 3 + 512 * i);
        *there = b;
        for (int k = 0; k < sizeof a.v / sizeof *a.v; ++k) out[i] += (k + 1) * there->v[k];
      )",
                               {3}, 3 + 3 * 512,
                               fmt::format("typedef struct {{ {} v[{}]; }} Block;", element, size));
      EXPECT_THAT(std::span(out).first(3), ElementsAre(7, 14, 21)) << element << size;
    }
  }
}

TEST(Division, ByZeroLeavesTheProgramsOwnTestAlone) {
  EXPECT_THAT(results("int q = 12 / i; out[i] = i == 0 ? -1 : q;", {3}, 3), ElementsAre(-1, 12, 6));
}

TEST(Restrict, DoesNotHideWhatABarrierBringsIn) {
  std::vector<int> data(64);
  run(R"(kernel void test(global int* restrict p) {
           int i = get_local_id(0);
           p[i] = 1;
           barrier(CLK_GLOBAL_MEM_FENCE);
           p[63 - i] = 2;
           barrier(CLK_GLOBAL_MEM_FENCE);
           p[i] += 1;
         })",
      {{64}, {64}}, data);
  EXPECT_THAT(data, Each(3));
}

TEST(ByteDot, FollowsEachOperandsSign) {
  EXPECT_THAT(results(R"(
    out[0] = dot((uchar4)(255, 1, 2, i), (char4)(-1, 2, 3, 4));
    out[1] = dot_4x8packed_ss_int(0xff020304 + i, 0xff010101);
    out[2] = dot_acc_sat((uchar4)(255 - i), (uchar4)255, 0xfffffff0U);
  )",
                      {1}, 3),
              ElementsAre(-247, 10, 0xffffffff));
}

// Work-item `id` of a group of `kItems` holds id * id + 1, in sub-groups of `width`.
constexpr int kItems = 44;
constexpr int64_t held(int id) { return id * id + 1; }

struct Place {
  int id, width;
  int first() const { return id / width * width; }
  int end() const { return std::min(first() + width, kItems); }
  int lane() const { return id % width; }
};

int64_t sumOf(int first, int end, int onlyMultiplesOf = 1) {
  int64_t sum = 0;
  for (int id = first; id < end; ++id) sum += id % onlyMultiplesOf == 0 ? held(id) : 0;
  return sum;
}

const std::pair<const char*, int64_t (*)(Place)> kCollectives[] = {
    {"get_sub_group_size()", [](Place p) -> int64_t { return p.end() - p.first(); }},
    {"get_sub_group_id() * 100 + get_num_sub_groups()",
     [](Place p) -> int64_t { return p.id / p.width * 100 + (kItems + p.width - 1) / p.width; }},
    {"sub_group_reduce_add(x << 32) >> 32", [](Place p) { return sumOf(p.first(), p.end()); }},
    {"sub_group_scan_inclusive_add((float)x)", [](Place p) { return sumOf(p.first(), p.id + 1); }},
    {"sub_group_scan_exclusive_min((short)-x)",
     [](Place p) { return p.lane() == 0 ? 32767 : -held(p.id - 1); }},
    {"sub_group_reduce_max((half)x)", [](Place p) { return held(p.end() - 1); }},
    {"sub_group_broadcast((long2)(0, x), 3).y", [](Place p) { return held(p.first() + 3); }},
    {"sub_group_shuffle_xor((uchar)x, 1)", [](Place p) { return held(p.id ^ 1) & 255; }},
    {"sub_group_clustered_rotate(x, -1, 4)",
     [](Place p) { return held((p.id & ~3) | ((p.id - 1) & 3)); }},
    {"sub_group_any(i == 9) + 2 * sub_group_all(i != 9)",
     [](Place p) -> int64_t { return p.first() <= 9 && 9 < p.end() ? 1 : 2; }},
    {"sub_group_ballot_exclusive_scan(sub_group_ballot(i & 1))",
     [](Place p) -> int64_t { return p.lane() / 2; }},
    {"get_sub_group_gt_mask().x",
     [](Place p) { return (1L << (p.end() - p.first())) - (2L << p.lane()); }},
    {"i % 3 ? 0 : sub_group_non_uniform_reduce_add(x)",
     [](Place p) { return p.id % 3 != 0 ? 0 : sumOf(p.first(), p.end(), 3); }},
    {"i % 3 ? 0 : sub_group_non_uniform_scan_exclusive_add(x)",
     [](Place p) { return p.id % 3 != 0 ? 0 : sumOf(p.first(), p.id, 3); }},
    {"i % 3 ? 0 : sub_group_elect()",
     [](Place p) -> int64_t { return p.id % 3 == 0 && p.lane() < 3; }},
    {"sub_group_clustered_reduce_add(x, 4)",
     [](Place p) { return sumOf(p.id & ~3, (p.id & ~3) + 4); }},
    {"intel_sub_group_shuffle_down(i, i + (int)get_max_sub_group_size(), 2 * (i < 32))",
     [](Place p) -> int64_t { return p.id + (p.id < 32 ? 2 : 0); }},
    {"intel_sub_group_shuffle_up(i - (int)get_max_sub_group_size(), i, 3 * (i < 32))",
     [](Place p) -> int64_t { return p.id - (p.id < 32 ? 3 : 0); }},
    {"work_group_reduce_add(x)", [](Place) { return sumOf(0, kItems); }},
    {"work_group_scan_exclusive_add((int)x)", [](Place p) { return sumOf(0, p.id); }},
    {"work_group_scan_inclusive_max((float)x)", [](Place p) { return held(p.id); }},
    {"work_group_broadcast(x, 41)", [](Place) { return held(41); }},
    {"work_group_any(i == 43) + 2 * work_group_all(i != 20) + 4 * work_group_all(x)",
     [](Place) -> int64_t { return 5; }},
};

TEST(Collectives, WorkAtEveryWidthWithAShortLastSubGroup) {
  std::string body = "long x = i * i + 1;";
  for (size_t k = 0; k < std::size(kCollectives); ++k) {
    body += fmt::format("out[{} + i] = {};\n", k * kItems, kCollectives[k].first);
  }
  for (const int width : {8, 16, 32}) {
    const auto out = results(body, {{kItems}, {kItems}}, std::size(kCollectives) * kItems,
                             fmt::format("#pragma OPENCL EXTENSION cl_khr_fp16 : "
                                         "enable\n__attribute__((intel_reqd_sub_group_size({})))",
                                         width));
    for (size_t k = 0; k < std::size(kCollectives); ++k) {
      std::vector<int64_t> expected(kItems);
      for (int id = 0; id < kItems; ++id) expected[id] = kCollectives[k].second({id, width});
      EXPECT_THAT(std::span(out).subspan(k * kItems, kItems), testing::ElementsAreArray(expected))
          << kCollectives[k].first << " at width " << width;
    }
  }
}

TEST(SubGroups, MayWaitForEachOtherWithoutABarrier) {
  const auto out = results(R"(
    global atomic_int* turn = (global atomic_int*)(out + 4);
    if (get_sub_group_local_id() == 0) {
      while (atomic_load(turn) != 3 - get_sub_group_id()) {}
      out[get_sub_group_id()] = atomic_fetch_add(turn, 1);
    })",
                           {{64}, {64}}, 5, "__attribute__((intel_reqd_sub_group_size(16)))");
  EXPECT_THAT(out, ElementsAre(3, 2, 1, 0, 4));
}

TEST(Bfloat16, RoundsToNearestEvenAndKeepsNan) {
  const auto out = results(R"(
    float4 x = as_float4((uint4)(0x3f808000, 0x3f818000, 0xff7fffff, 0x7f800001) + i);
    ushort4 short_ = intel_convert_bfloat164_as_ushort4(x);
    vstore4(convert_long4(short_), 0, out);
    out[4] = as_int(intel_convert_as_bfloat16_float(short_.y));)",
                           {1}, 5);
  EXPECT_THAT(out, ElementsAre(0x3f80, 0x3f82, 0xff80, 0x7fc0, 0x3f820000));
}

TEST(IntelSubGroups, BlocksReachLocalMemory) {
  const auto out = results(R"(
    local uint room[32];
    intel_sub_group_block_write2(room, (uint2)(i, i + 16));
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = room[31 - i] + 100 * intel_sub_group_block_read(room + 16);)",
                           {{16}, {16}}, 16, "__attribute__((intel_reqd_sub_group_size(16)))");
  for (int i = 0; i < 16; ++i) EXPECT_EQ(out[i], 31 - i + 100 * (i + 16)) << i;
}

// Each product is compared with the same sum written out, from shuffled rows.
TEST(Matrices, AreMultipliedForEveryKindOfFactor) {
  if (info<std::string>(clGetDeviceInfo, gpu().device, CL_DEVICE_EXTENSIONS)
          .find("matrix_multiply") == std::string::npos)
    GTEST_SKIP();
  const size_t lanes = subGroupSizes()[0];
  // `left` and `right` are the number in the low bits of x, and `valid` keeps float factors small
  // and whole.
  struct Kind {
    const char* name;
    int bits;
    const char* sign;
    const char* sum;
    const char* left;
    const char* right;
    const char* valid = "x";
  };
  for (const Kind& kind :
       {Kind{"u8_i8_matrix_mad_k32", 8, "u", "int", "(uchar)x", "(char)x"},
        {"i4_i4_matrix_mad_k64", 4, "", "int", "(int)(x << 28) >> 28", "(int)(x << 28) >> 28"},
        {"f16_f16_matrix_mad_k16", 16, "", "float", "as_half((ushort)x)", "as_half((ushort)x)",
         "x & 0x87008700 | 0x40004000"},
        {"bf16_bf16_matrix_mad_k16", 16, "", "float", "as_float(x << 16)", "as_float(x << 16)",
         "x & 0x80e080e0 | 0x40004000"}}) {
    const auto out =
        results(fmt::format(R"(
      uint8 rows = valid((uint8)(1, 2, 3, 4, 5, 6, 7, 8) * (i + 9) * 0x9e3779b9), column = valid(rows * 0x85ebca6b >> 3);
      {0}{1}8 a = convert_{0}{1}8(rows);
      {2}8 start = ({2}8)(i, 1, 2, 3, 4, 5, 6, 7), sum = start;
      for (int round = out[i]; round < 2; ++round) sum = intel_sub_group_{3}(a, as_int8(column), sum);
      {2}2 two = intel_sub_group_{3}(a.s67, as_int8(column), start.s67);
      {2} one = intel_sub_group_{3}(a.s0, as_int8(column), start.s0);
      {2}8 once = 0;
      for (int bit = 0; bit < 256; bit += {4}) {{
        uint8 held = intel_sub_group_shuffle(rows, bit / {5}) >> bit % {5};
        for (int m = 0; m < 8; ++m) once[m] += left(held[m]) * right(column[bit / 32] >> bit % 32);
      }}
      out[i] = all(sum == start + 2 * once) + 2 * all(two == (start + once).s67) + 4 * (one == i + once.s0);)",
                            kind.sign, lanes == 8 ? "int" : "short", kind.sum, kind.name, kind.bits,
                            256 / lanes),
                {{lanes}, {lanes}}, lanes,
                fmt::format("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                            "{0} left(uint x) {{ return {1}; }} {0} right(uint x) {{ return {2}; }}"
                            "uint8 valid(uint8 x) {{ return {3}; }}",
                            kind.sum, kind.left, kind.right, kind.valid));
    EXPECT_THAT(out, Each(7)) << kind.name;
  }
}

TEST(IntelSubGroups, BlocksInterleaveTheLanes) {
  std::vector<uint16_t> data(128);
  std::iota(data.begin(), data.end(), 0);
  run(R"(__attribute__((intel_reqd_sub_group_size(16))) kernel void test(global ushort* p) {
           intel_sub_group_block_write_us2(p + 64, intel_sub_group_block_read_us4(p).wy);
         })",
      {{16}, {16}}, data);
  for (int i = 0; i < 32; ++i) EXPECT_EQ(data[64 + i], i < 16 ? 48 + i : i);
}

TEST(IntelSubGroups, ImageBlocksHoldLongsAndSixteenRows) {
  std::vector<uint32_t> pixels(64 * 16);
  std::iota(pixels.begin(), pixels.end(), 0);
  const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
  const cl_image_desc shape{
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 16};
  const Memory image =
      create(clCreateImage, gpu().context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data());
  const size_t size = subGroupSizes()[0];
  std::vector<uint64_t> out(48);
  run(makeKernel(build(R"(
    __attribute__((intel_reqd_sub_group_size(SIZE))) kernel void test(read_write image2d_t image, global ulong* out) {
      int i = get_global_id(0);
      out[i] = intel_sub_group_block_read_ul2(image, (int2)(8, 1)).y;
      out[16 + i] = intel_sub_group_block_read_us16(image, (int2)0).sd;
      intel_sub_group_block_write_ul(image, (int2)(0, 15), out[i]);
      barrier(CLK_IMAGE_MEM_FENCE);
      out[32 + i] = read_imageui(image, (int2)(i + 5, 15)).x;
    })",
                       fmt::format("-cl-std=CL3.0 -DSIZE={}", size))),
      {{size}, {size}}, image, out);
  for (uint64_t i = 0; i < size; ++i) {
    EXPECT_EQ(out[i], (130 + 2 * i) | (131 + 2 * i) << 32);
    EXPECT_EQ(out[16 + i], i % 2 == 0 ? 13 * 64 + i / 2 : 0);
    EXPECT_EQ(out[32 + i], 135 + i);
  }
}

TEST(IntelSubGroups, AKernelThatNeverAsksTheirSizeGetsEight) {
  EXPECT_THAT(
      std::span<const int64_t>(results("out[i] = intel_sub_group_shuffle(i, 0);", {{32}, {32}}, 32))
          .last(8),
      Each(24));
}

TEST(Printf, FormatsEveryKindOfArgument) {
  testing::internal::CaptureStdout();
  const auto out = results(R"(
    printf("%%\n");
    printf("a %% b %%s %s|%c|%5.2f|%ld\n", "text", 'x', 1.5f + i, -5000000000L);
    out[0] = printf("%v3hhd %v2hlf %v2lx\n", (char3)(1, -2, 3), (float2)(0.5f, i), (ulong2)(1L << 40, 10));
  )",
                           {1}, 1);
  std::fflush(stdout);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "%\na % b %s text|x| 1.50|-5000000000\n1,-2,3 0.500000,0.000000 10000000000,a\n");
  EXPECT_EQ(out[0], 0);
}

}  // namespace
}  // namespace zeppole::test
