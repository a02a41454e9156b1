#include "sim/eu/thread.h"

#include <fmt/core.h>
#include <xmmintrin.h>

#include <algorithm>
#include <utility>

#include "backend/isa/text.h"
#include "sim/eu/kernel.h"

namespace zeppole::sim {

std::string Violation::text() const {
  if (instruction.empty()) return fmt::format("kernel {}: {}: {}", kernel, rule, detail);
  return fmt::format("kernel {}, offset {}: {}: {}\n    {}", kernel, offset, rule, detail,
                     instruction);
}

Violation Context::describe(std::string_view rule, std::string detail) const {
  Violation violation{.rule = std::string(rule), .kernel = launch->name};
  violation.detail = std::move(detail);
  if (violation.kernel.empty()) {
    violation.kernel = fmt::format("at {:#x}", launch->instructionHeap.base + launch->kernelOffset);
  }
  if (current != nullptr) {
    violation.offset = current->ip - launch->kernelOffset;
    violation.instruction = isa::print(current->inst, violation.offset);
  }
  return violation;
}

void Context::warn(std::string_view rule, std::string_view detail) {
  const auto same = [&](const Violation& warning) { return warning.rule == rule; };
  if (std::ranges::none_of(warnings, same)) warnings.push_back(describe(rule, std::string(detail)));
}

void fillWithGarbage(std::byte* memory, size_t size, uint32_t seed) {
  constexpr size_t kChunk = 8192;
  static const auto kPool = [] {
    std::array<uint64_t, 2 * kChunk / sizeof(uint64_t)> pool{};
    uint64_t state = 0x9E3779B97F4A7C15;
    for (uint64_t& word : pool) {
      state = state * 6364136223846793005 + 1442695040888963407;
      word = state ^ state >> 32;
    }
    return pool;
  }();
  const uint64_t* from = &kPool[seed * 4 % (kChunk / sizeof(uint64_t))];
  for (size_t done = 0; done < size; done += kChunk) {
    std::memcpy(memory + done, from, std::min(kChunk, size - done));
  }
}

void setHostFloatMode(uint32_t control) {
  constexpr unsigned kRounding[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                    _MM_ROUND_TOWARD_ZERO};
  constexpr unsigned kFlushInputsAndResults = 0x8040;
  const unsigned wanted = _MM_MASK_MASK | kRounding[(control & kRoundingField) >> 4] |
                          ((control & kFloatDenormals) != 0 ? 0 : kFlushInputsAndResults);
  if ((_mm_getcsr() & ~_MM_EXCEPT_MASK) != wanted) _mm_setcsr(wanted);
}

}  // namespace zeppole::sim
