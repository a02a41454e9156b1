#include "tools/zeppole-doctor/steps.h"

#include <fmt/core.h>

#include <array>
#include <bit>

namespace zeppole::doctor {
namespace {

using enum Harness;

uint32_t sum(uint32_t first, uint32_t count, uint32_t stride = 1) {
  uint32_t total = 0;
  for (uint32_t k = 0; k < count; ++k) total += input(first + k * stride);
  return total;
}

template <uint32_t kWidth>
constexpr Step subGroups(std::string_view name) {
  return {name,
          Buffers,
          "out[i] = sub_group_reduce_add(in[i]) ^ sub_group_shuffle_xor(in[i], 1u);",
          [](uint32_t i) { return sum(i / kWidth * kWidth, kWidth) ^ input(i ^ 1); },
          "cl_khr_subgroup_shuffle",
          kWidth};
}

// More live values than the registers hold.
uint32_t spilled(uint32_t i) {
  constexpr uint32_t kValues = 192;
  uint32_t hash = sum(i, kValues);
  for (uint32_t k = 0; k < kValues; ++k) hash = hash * 33 ^ input(i + k);
  return hash;
}

// Floating-point steps round to whole numbers that are far from a tie, so they compare exactly.
constexpr Step kSteps[] = {
    {"memory", NoKernel, "", input},
    {"store", OneItem, "out[0] = 0x600D;", [](uint32_t i) { return i == 0 ? 0x600DU : 0; }},
    {"work-items", Buffers, "out[i] = get_group_id(0) << 16 | get_local_id(0);",
     [](uint32_t i) { return i / kGroup << 16 | i % kGroup; }},
    {"load", Buffers, "out[i] = in[1023 - i];", [](uint32_t i) { return input(1023 - i); }},
    {"bytes", Buffers,
     "for (int k = 0; k < 4; ++k) ((volatile global uchar*)out)[4 * i + k] ="
     " ((global const uchar*)in)[4 * i + 3 - k];",
     [](uint32_t i) { return __builtin_bswap32(input(i)); }},
    {"integers", Buffers,
     "uint x = in[i]; out[i] = x * x + x / (i + 1) + popcount(x) + rotate(x, i);",
     [](uint32_t i) {
       const uint32_t x = input(i);
       return x * x + x / (i + 1) + std::popcount(x) + std::rotl(x, static_cast<int>(i));
     }},
    {"long-integers", Buffers, "ulong x = in[i]; out[i] = (x * x + (x << i % 40)) / (i + 3) >> 16;",
     [](uint32_t i) {
       const uint64_t x = input(i);
       return static_cast<uint32_t>((x * x + (x << i % 40)) / (i + 3) >> 16);
     }},
    {"float", Buffers, "float x = in[i] >> 22; out[i] = fma(x, x, 0.25f * 8 * x);",
     [](uint32_t i) { return (input(i) >> 22) * ((input(i) >> 22) + 2); }},
    {"math-unit", Buffers,
     "float x = i + 1; out[i] = rint(sqrt(x * x)) + rint(exp2(log2(x))) + rint(x * x / x) +"
     " rint(8 * (sin(x) * sin(x) + cos(x) * cos(x)));",
     [](uint32_t i) { return 3 * (i + 1) + 8; }},
    {"half", Buffers, "half x = in[i] >> 27; out[i] = x * x + x;",
     [](uint32_t i) { return (input(i) >> 27) * ((input(i) >> 27) + 1); }, "cl_khr_fp16"},
    {"double", Buffers, "double x = in[i] >> 8; out[i] = rint(sqrt(x * x) * 3 / 3);",
     [](uint32_t i) { return input(i) >> 8; }, "cl_khr_fp64"},
    {"branches", Buffers,
     "uint t = 0; for (uint k = 0; k < i % 13; ++k) { if (i % 5 == 0) break; t += in[(i + k) % "
     "1024]; }"
     " out[i] = t;",
     [](uint32_t i) { return i % 5 == 0 ? 0 : sum(i, i % 13); }},
    {"constants", Buffers,
     "static constant uint primes[] = {2, 3, 5, 7, 11, 13, 17}; out[i] = primes[in[i] % 7];",
     [](uint32_t i) { return std::array{2U, 3U, 5U, 7U, 11U, 13U, 17U}[input(i) % 7]; }},
    {"private-memory", Buffers,
     "volatile uint a[128]; for (uint k = 0; k < 128; ++k) a[k] = i + k * k; out[i] = a[in[i] >> "
     "25];",
     [](uint32_t i) { return i + (input(i) >> 25) * (input(i) >> 25); }},
    {"spills", Buffers,
     "uint16 v[12]; uint hash = 0; volatile global const uint* p = in;\n"
     "#pragma unroll\nfor (int k = 0; k < 192; ++k) hash += v[k / 16][k % 16] = p[(i + k) % "
     "1024];\n"
     "#pragma unroll\nfor (int k = 0; k < 192; ++k) hash = hash * 33 ^ v[k / 16][k % 16];\n"
     "out[i] = hash;",
     spilled, "cl_intel_required_subgroup_size", 16},
    {"local-memory", Buffers,
     "local uint shared[64]; shared[i % 64] = in[i]; barrier(CLK_LOCAL_MEM_FENCE);"
     " out[i] = shared[63 - i % 64];",
     [](uint32_t i) { return input(i ^ (kGroup - 1)); }},
    {"atomics", Buffers, "atomic_add(out + i % 4, in[i]);",
     [](uint32_t i) { return i < 4 ? sum(i, kItems / 4, 4) : 0; }},
    {"local-atomics", Buffers,
     "local uint total; total = 0; barrier(CLK_LOCAL_MEM_FENCE); atomic_add(&total, in[i]);"
     " barrier(CLK_LOCAL_MEM_FENCE); out[i] = total;",
     [](uint32_t i) { return sum(i / kGroup * kGroup, kGroup); }},
    {"long-atomics", Buffers, "atom_add((global ulong*)out, 0x180000000ul);",
     [](uint32_t i) { return i == 1 ? kItems * 3 / 2 : 0; }, "cl_khr_int64_base_atomics"},
    subGroups<8>("simd8"),
    subGroups<16>("simd16"),
    subGroups<32>("simd32"),
    {"dependencies", Chain, "out[i] = in[(i + 100) % 1024] + 1;",
     [](uint32_t i) { return input(i + 400) + 4; }},
    {"host-memory", HostPointer, "out[i] = ~in[i];", [](uint32_t i) { return ~input(i); }},
    {"shared-memory", Svm, "global const uint* volatile p = in + i; out[i] = *p + 1;",
     [](uint32_t i) { return input(i) + 1; }},
    {"transfers", Transfer, "out[i] = in[i * 512];", [](uint32_t) { return input(0); }},
    {"image-read", Images,
     "out[i] = as_uint(convert_uchar4_rte(255 * read_imagef(source, (int2)(i % 32, i / 32))));",
     input},
    {"sampler", Images,
     "const sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;"
     " float2 at = ((float2)(i % 32, i / 32) + 32.5f) / 32;"
     " out[i] = as_uint(convert_uchar4_rte(255 * read_imagef(source, s, at)));",
     input},
    {"image-write", Images,
     "write_imagef(target, (int2)(i % 32, i / 32), convert_float4(as_uchar4(in[i])) / 255);",
     input},
    {"printf", Printf, R"(if (i == 7) printf("item %u of %s\n", i, "1024"); out[i] = i;)",
     [](uint32_t i) { return i; }},
    {"timestamps", Profiled, "out[i] = in[i];", input},
};

}  // namespace

std::span<const Step> steps() { return kSteps; }

std::string sourceOf(const Step& step) {
  const auto line = [](bool wanted, const std::string& text) { return wanted ? text + "\n" : ""; };
  return line(step.extension == "cl_khr_fp16", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable") +
         line(step.width != 0,
              fmt::format("__attribute__((intel_reqd_sub_group_size({})))", step.width)) +
         "kernel void self_test(global uint* out, global const uint* in\n" +
         line(step.harness == Images, ", read_only image2d_t source, write_only image2d_t target") +
         fmt::format(") {{\nconst uint i = get_global_id(0);\n{}\n}}\n", step.body);
}

}  // namespace zeppole::doctor
