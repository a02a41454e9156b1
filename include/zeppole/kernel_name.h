// A kernel's name travels in the padding after its code, so that whoever sees only GPU memory (the
// simulator, or the reader of a hang dump) can tell which kernel it is.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace zeppole {

// Lies at a multiple of its own size from the first instruction. The name follows it.
struct KernelNameRecord {
  static constexpr std::array<char, 8> kMagic{'z', 'p', 'l', 'k', 'n', 'a', 'm', 'e'};
  std::array<char, 8> magic;
  uint32_t offset;  // from the first instruction: tells this kernel's record from a neighbour's
  uint32_t length;
};

inline void appendKernelName(std::vector<uint8_t>& code, std::string_view name) {
  constexpr size_t kSize = sizeof(KernelNameRecord);
  const auto padded = [](size_t size) { return (size + kSize - 1) / kSize * kSize; };
  const KernelNameRecord record{KernelNameRecord::kMagic,
                                static_cast<uint32_t>(padded(code.size())),
                                static_cast<uint32_t>(name.size())};
  code.resize(record.offset + kSize + padded(name.size()));
  std::memcpy(&code[record.offset], &record, kSize);
  std::copy(name.begin(), name.end(), code.begin() + record.offset + kSize);
}

// The name of the kernel that `memory` starts with; empty if it has none.
inline std::string_view findKernelName(std::span<const std::byte> memory) {
  KernelNameRecord record{};
  for (size_t at = 0; at + sizeof record <= memory.size(); at += sizeof record) {
    std::memcpy(&record, &memory[at], sizeof record);
    if (record.magic != KernelNameRecord::kMagic) continue;
    const auto rest = memory.subspan(at + sizeof record);
    if (record.offset != at || record.length > rest.size()) break;
    return {reinterpret_cast<const char*>(rest.data()), record.length};
  }
  return {};
}

}  // namespace zeppole
