// Seeded, well-defined random kernels, each with a model that the host can run. The kernel is
//
//   kernel void random(global ulong* out, global uchar* alias, global ulong* totals,
//                      global const uint* in, uint a, ulong b)
//
// `alias` is the buffer `out` again, in which each work-item has its own kOutputs values. All of
// them update the kTotals totals atomically.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace zeppole::test {

inline constexpr unsigned kInputs = 64;
inline constexpr unsigned kOutputs = 8;
inline constexpr unsigned kTotals = 4;
inline constexpr unsigned kLargestGroup = 128;

struct RandomLaunch {
  size_t groups = 0;
  size_t groupSize = 0;
  size_t subGroupSize = 0;
  std::vector<uint32_t> in;
  uint32_t a = 0;
  uint64_t b = 0;
};

struct RandomResults {
  std::vector<uint64_t> out;
  std::vector<uint64_t> totals;
};

struct RandomKernel {
  std::string source;
  std::function<RandomResults(const RandomLaunch&)> model;
};

RandomKernel generateKernel(uint64_t seed);

}  // namespace zeppole::test
