// Functions that Intel's compiler leaves as calls find the launch's shape in this record. Each
// version only adds to the end of the one before.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace zeppole::zebin {

struct ImplicitArgs {
  uint8_t size = 140, version = 1;
  uint8_t dimensions, simdWidth;
  std::array<uint32_t, 3> localSize;
  std::array<uint64_t, 3> globalSize;
  uint64_t printfBuffer;
  std::array<uint64_t, 3> globalOffset;
  uint64_t localIdTable;
  std::array<uint32_t, 3> groupCount;
  std::array<uint64_t, 4> unusedBuffers;
  std::array<uint32_t, 3> enqueuedLocalSize;
};

// The record, padded to whole cache lines. A kernel with stack calls that loads its own payload
// finds the record at the start of that, and read() makes its code skip so much. It then has an
// ImplicitArgBuffer entry of size zero.
constexpr uint32_t kImplicitArgsBytes = 192;
static_assert(offsetof(ImplicitArgs, enqueuedLocalSize) == 128);

// One thread's part of the table, which has all three dimensions whatever the register size.
constexpr uint32_t localIdTableBytes(uint32_t simdWidth) {
  return 3 * 2 * std::max(simdWidth, 16U);
}

}  // namespace zeppole::zebin
