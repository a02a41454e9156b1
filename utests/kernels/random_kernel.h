// Seeded, well-defined random kernels, each with a model that the host can run. The kernel is
//
//   kernel void random(global ulong* out, global const uint* in, uint a, ulong b)
//
// and each work-item writes its own kOutputs values.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

namespace zeppole::test {

inline constexpr unsigned kInputs = 64;
inline constexpr unsigned kOutputs = 8;

struct WorkItem {
  uint64_t globalId = 0;
  uint64_t groupId = 0;
  const uint32_t* in = nullptr;
  uint32_t a = 0;
  uint64_t b = 0;
};

struct RandomKernel {
  std::string source;
  std::function<std::array<uint64_t, kOutputs>(const WorkItem&)> model;
};

RandomKernel generateKernel(uint64_t seed);

}  // namespace zeppole::test
