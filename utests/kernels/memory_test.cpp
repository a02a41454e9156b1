// Each address space and kind of access, through the driver.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

template <typename T>
std::vector<T> counting(size_t size, T first = 0) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST(Memory, LocalMemoryCrossesABarrier) {
  std::vector<int> data = counting<int>(200);
  run(R"(kernel void mirror(global int* data, local short* given) {
           local int own[100];
           int i = get_local_id(0);
           own[i] = data[get_global_id(0)];
           given[i] = i;
           barrier(CLK_LOCAL_MEM_FENCE);
           local int* first = own;
           data[get_global_id(0)] = (first ? own[99 - i] : -1) + 1000 * given[7];
         })",
      {{200}, {100}}, data, Local{200});
  for (int i = 0; i < 200; ++i) ASSERT_EQ(data[i], i / 100 * 100 + 99 - i % 100 + 7000) << i;
}

TEST(Memory, ReductionLoopsOverBarriers) {
  std::vector<int> sums(3);
  run(R"(kernel void reduce(global int* sums, global const int* in, local int* part) {
           int i = get_local_id(0);
           part[i] = in[get_global_id(0)];
           for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
             barrier(CLK_LOCAL_MEM_FENCE);
             if (i < step) part[i] += part[i + step];
           }
           if (i == 0) sums[get_group_id(0)] = part[0];
         })",
      {{384}, {128}}, sums, counting<int>(384), Local{512});
  EXPECT_EQ(sums, (std::vector{8128, 8128 + 128 * 128, 8128 + 256 * 128}));
}

TEST(Memory, PrivateBytesAreReadAtAnyAlignment) {
  std::vector<uint32_t> out(50);
  run(R"(kernel void bytes(global uint* out, int count) {
           uchar text[64];
           int id = get_global_id(0);
           for (int i = 0; i < count; ++i) text[i] = i + id;
           out[id] = as_uint(vload4(0, text + id));
         })",
      {50}, out, 64);
  for (uint32_t i = 0; i < 50; ++i) ASSERT_EQ(out[i], 0x03020100 + 2 * i * 0x01010101) << i;
}

TEST(Memory, ConstantTablesHoldAddresses) {
  std::vector<int> out(40);
  run(R"(constant short odd[] = {1, 3, 5, 7}, even[] = {0, 2, 4, 6, 8};
         constant short* constant tables[] = {even + 1, odd};
         kernel void look(global int* out, int k) {
           int i = get_global_id(0);
           out[i] = tables[i & 1][i >> 1 & 3] + 10 * odd[k];
         })",
      {40}, out, 2);
  for (int i = 0; i < 40; ++i) ASSERT_EQ(out[i], 50 + (i & 6) + (i % 2 != 0 ? 1 : 2)) << i;
}

TEST(Memory, LanesChooseBetweenBuffers) {
  std::vector<int> left(64);
  std::vector<int> right(64);
  run(R"(kernel void either(global int* left, global int* right) {
           int i = get_global_id(0);
           global int* chosen = i % 3 ? left : right;
           chosen[i] += i;
           atomic_add(chosen, 1);
         })",
      {{63}, {21}, {1}}, left, right);
  EXPECT_EQ(left[0], 42);
  EXPECT_EQ(right[0], 21);
  for (int i = 1; i < 64; ++i) ASSERT_EQ((i % 3 != 0 ? left : right)[i], i) << i;
}

TEST(Memory, PointerStepsToItsEnd) {
  std::vector<int> sums(20);
  run(R"(kernel void sum(global int* sums, global const int* in) {
           int total = 0;
           for (global const int *p = in, *end = in + get_global_id(0); p != end; ++p) total += *p;
           sums[get_global_id(0)] = total;
         })",
      {20}, sums, counting<int>(20, 1));
  for (int i = 0; i < 20; ++i) ASSERT_EQ(sums[i], i * (i + 1) / 2) << i;
}

TEST(Memory, StructArgumentIsReadInPlaceOrIndexed) {
  struct Record {
    char tag;
    short parts[5];
    int64_t big;
  };
  const Record record{-3, {10, 20, 30, 40, 50}, int64_t{1} << 40};
  const Program program = build(R"(
      typedef struct { char tag; short parts[5]; long big; } Record;
      kernel void fixed(global long* out, Record r) { out[get_global_id(0)] = r.tag + r.parts[2] + r.big; }
      kernel void indexed(global long* out, Record r) { out[get_global_id(0)] = r.parts[get_global_id(0)] + r.tag; })");
  std::vector<int64_t> out(5);
  run(makeKernel(program, "fixed"), {5}, out, record);
  EXPECT_EQ(out, std::vector(5, record.big + 27));
  run(makeKernel(program, "indexed"), {5}, out, record);
  EXPECT_EQ(out, (std::vector<int64_t>{7, 17, 27, 37, 47}));
}

TEST(Memory, AtomicsCountEachLaneOnce) {
  std::vector<int> totals(4);
  std::vector<int> tickets(90);
  run(R"(kernel void count(global int* totals, global int* tickets) {
           local int largest;
           int i = get_global_id(0);
           if (get_local_id(0) == 0) largest = 0;
           barrier(CLK_LOCAL_MEM_FENCE);
           tickets[i] = atomic_inc(totals);
           if (i & 1) atomic_sub(totals + 1, i);
           atomic_max(&largest, i);
           int seen = 0, expected;
           do seen = atomic_cmpxchg(totals + 2, expected = seen, seen + 3); while (seen != expected);
           barrier(CLK_LOCAL_MEM_FENCE);
           if (get_local_id(0) == 0) atomic_add(totals + 3, largest);
         })",
      {{90}, {45}}, totals, tickets);
  EXPECT_EQ(totals, (std::vector{90, -45 * 45, 270, 44 + 89}));
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, counting<int>(90));
}

// More uniform values than scalar registers hold, all live at once.
TEST(Memory, ManyUniformValuesMoveToLanes) {
  constexpr int kCount = 500;
  std::string source = "kernel void many(global int* out, global const int* in) {\n";
  for (int i = 0; i < kCount; ++i) {
    source += "int v" + std::to_string(i) + " = in[" + std::to_string(i) + "];\n";
  }
  source += "for (int round = 0; round < in[2]; ++round) out[get_global_id(0)] += 0";
  for (int i = 0; i < kCount; ++i) source += " + (v" + std::to_string(i) + " ^ round)";
  std::vector<int> out(20);
  run(source + "; }", {20}, out, counting<int>(kCount));
  EXPECT_EQ(out, std::vector(20, kCount * (kCount - 1)));
}

// Kinds of fault that users have met in other compilers.

TEST(Memory, ManyArgumentsLeaveRoomForLanes) {
  std::array<uint32_t, 500> many{};
  std::iota(many.begin(), many.end(), 0);
  std::vector<uint32_t> out(40);
  run(R"(typedef struct { uint x[500]; } Many;
         kernel void last(global uint* out, Many many) {
           out[get_global_id(0)] = many.x[499] + many.x[1];
         })",
      {40}, out, many);
  EXPECT_EQ(out, std::vector<uint32_t>(40, 500));
}

TEST(Memory, DoublesAndManyUniformValuesLeaveRoomForThirtyTwoLanes) {
  std::vector<double> out(40, 1);
  std::vector<int> terms(240);
  std::iota(terms.begin(), terms.end(), 0);
  run(R"(__attribute__((intel_reqd_sub_group_size(32)))
         kernel void sum(global double* out, global const int* terms, int rounds) {
           int held[240];
           #pragma unroll
           for (int i = 0; i < 240; ++i) held[i] = terms[i];
           for (int round = 0; round < rounds; ++round) {
             #pragma unroll
             for (int i = 0; i < 240; ++i) out[get_global_id(0)] += held[i] ^ round;
           }
         })",
      {40}, out, std::as_const(terms), 2);
  EXPECT_EQ(out, std::vector<double>(40, 1 + 240 * 239));
}

// Long enough for the GPUs that have 64-bit integers to use them.
TEST(Integers, ChainsOfLongsKeepAllTheirBits) {
  std::vector<uint64_t> values(70);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 0x9E3779B97F4A7C15 * (i + 1);
  std::vector<uint64_t> expected = values;
  const uint64_t seed = 0xFEDCBA9876543210;
  const auto stir = [](uint64_t x, uint64_t y) {
    for (int round = 0; round < 8; ++round) {
      x += y;
      y ^= x << (y & 63);
      x += (static_cast<int64_t>(y) >> 7 | 0x100000001) + 0x8000000080000000;
      y += x >> 13;
    }
    return x ^ y;
  };
  for (uint64_t& value : expected) value = stir(value, value / 3) - stir(seed, 5);
  run(R"(ulong stir(ulong x, ulong y) {
           #pragma unroll
           for (int round = 0; round < 8; ++round) {
             x += y;
             y ^= x << y;
             x += ((long)y >> 7 | 0x100000001) + 0x8000000080000000;
             y += x >> 13;
           }
           return x ^ y;
         }
         kernel void chain(global ulong* values, ulong seed) {
           ulong x = values[get_global_id(0)];
           values[get_global_id(0)] = stir(x, x / 3) - stir(seed, 5);
         })",
      {70}, values, seed);
  EXPECT_EQ(values, expected);
}

TEST(KnownFaults, RotateIsNotNarrowed) {
  std::vector<uint32_t> out(32);
  run("kernel void k(global uint* out) { uint i = get_global_id(0); out[i] = rotate(1u, i); }",
      {32}, out);
  for (unsigned i = 0; i < 32; ++i) ASSERT_EQ(out[i], 1U << i);
}

TEST(KnownFaults, GridStrideLoopReturnsFromInside) {
  std::vector<int> out(100);
  run(R"(kernel void copy(global int* out, global const int* in, ulong length) {
           for (ulong i = get_global_id(0);; i += get_global_size(0)) {
             if (i >= length) return;
             out[i] = in[i];
           }
         })",
      {{100}, {10}}, out, counting<int>(100, 1), uint64_t{100});
  EXPECT_EQ(out, counting<int>(100, 1));
}

TEST(KnownFaults, AdvancedPointerTakesANegativeIndex) {
  std::vector<int> out(3);
  run(R"(kernel void k(global int* out, global const int* table, global const int* at, int rows, int pitch) {
           table += rows * pitch;
           out[get_global_id(0)] = table[at[get_global_id(0)]];
         })",
      {3}, out, counting<int>(64), std::vector{-30, 0, 5}, 5, 6);
  EXPECT_EQ(out, (std::vector{0, 30, 35}));
}

TEST(KnownFaults, OneGroupAloneShuffles) {
  std::vector<int> data(32);
  for (int i = 0; i < 32; ++i) data[i] = 100 + i;
  run(R"(__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global int* p) {
           int value = p[get_global_id(0)];
           if (get_group_id(0) == 0) value = sub_group_shuffle(value, 1);
           p[get_global_id(0)] = value;
         })",
      {{32}, {16}}, data);
  for (int i = 0; i < 32; ++i) ASSERT_EQ(data[i], i < 16 ? 101 : 100 + i) << i;
}

TEST(KnownFaults, HalvesSumThroughWidenedShuffles) {
  std::vector<float> sum(1);
  run(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void k(global float* out, global const half* in) {
           half sum = in[get_local_id(0)];
           for (uint step = 2; step != 0; step /= 2)
             sum += as_half((ushort)sub_group_shuffle_xor((uint)as_ushort(sum), step));
           if (get_local_id(0) == 0) *out = sum;
         })",
      {{4}, {4}}, sum, std::vector<uint16_t>{0x3c00, 0x4000, 0x4400, 0x4800});
  EXPECT_EQ(sum[0], 15);
}

TEST(KnownFaults, WideAtomicsAfterShufflesAddOnce) {
  std::vector<uint64_t> slots(64, 5);
  run(R"(#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
         __attribute__((intel_reqd_sub_group_size(32))) kernel void k(global ulong* p, uint last) {
           uint sum = get_sub_group_local_id();
           for (uint step = 1; step <= last; step *= 2) sum += sub_group_shuffle_xor(sum, step);
           atom_add(p + get_global_id(0), (ulong)sum << 32 | get_global_id(0));
         })",
      {{64}, {64}}, slots, 16);
  for (uint64_t i = 0; i < 64; ++i) ASSERT_EQ(slots[i], (uint64_t{496} << 32) + i + 5) << i;
}

TEST(KnownFaults, OddWidthIntegersRun) {
  std::vector<int64_t> out(40);
  run(R"(kernel void k(global long* out, int by) {
           int i = get_global_id(0);
           _BitInt(24) narrow = (_BitInt(24))(i * by);
           unsigned _BitInt(40) wide = (unsigned _BitInt(40))narrow << 9;
           out[i] = (long)(narrow >> 3) + (long)(wide >> 7);
         })",
      {40}, out, 0x12345);
  for (int i = 0; i < 40; ++i) {
    const int64_t narrow = static_cast<int32_t>(static_cast<uint32_t>(i) * 0x12345 << 8) >> 8;
    ASSERT_EQ(out[i], (narrow >> 3) + ((narrow * 512 & 0xFF'FFFF'FFFF) >> 7)) << i;
  }
}

}  // namespace
}  // namespace zeppole::test
