// The self-test's steps, each of which uses one more part of the hardware than those before it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace zeppole::doctor {

// Every kernel is launched over kItems work-items, in groups of kGroup.
constexpr uint32_t kItems = 1024;
constexpr uint32_t kGroup = 64;

// Element i of the buffer `in`, and pixel (i % 32, i / 32) of the image `source`, in RGBA bytes.
constexpr uint32_t input(uint32_t i) { return (i % kItems + 1) * 0x9E3779B1U; }

// How the host takes part.
enum class Harness : uint8_t {
  NoKernel,     // writes and reads a buffer
  OneItem,      // only out[0] is checked, and the rest must stay as it was
  Buffers,      // `in` and `out`
  Chain,        // four launches, each of which reads what the last wrote
  HostPointer,  // `in` and `out` are the application's memory, at odd addresses
  Svm,
  Transfer,  // `in` comes from a fill and a copy that are large enough for the GPU
  Images,    // also `source`, and `target`, which is copied to `out` if the kernel has it
  Profiled,
  Printf,  // `out`, and the text kPrinted
};

constexpr std::string_view kPrinted = "item 7 of 1024\n";

struct Step {
  std::string_view name;
  Harness harness;
  // The kernel's statements. They have `i`, the global id, and `out`, which starts as zeros.
  std::string_view body;
  uint32_t (*expected)(uint32_t i);
  std::string_view extension = {};  // without which the step is skipped
  uint32_t width = 0;               // a required sub-group size, likewise
};

std::span<const Step> steps();

std::string sourceOf(const Step& step);

}  // namespace zeppole::doctor
