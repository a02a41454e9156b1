// Instructions to bits and back.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

inline constexpr unsigned kNativeBytes = 16;
inline constexpr unsigned kCompactBytes = 8;

using NativeBits = std::array<uint64_t, 2>;

constexpr unsigned encodedSize(const Inst& inst) {
  return inst.compacted ? kCompactBytes : kNativeBytes;
}

// The full form. Throws std::invalid_argument if a value has no place in it; an instruction that
// passes validate() always has one.
NativeBits encode(const Device& device, const Inst& inst);
bool isEncodable(const Device& device, const Inst& inst);

// The short form of the same instruction, if there is one.
std::optional<uint64_t> compact(const Device& device, const NativeBits& native);

// The instruction at the start of `code`, or nothing if it is cut short or uses a reserved value.
std::optional<Inst> decode(const Device& device, std::span<const uint8_t> code);

// Whether `code` is all padding.
bool isPadding(std::span<const uint8_t> code);

enum class Compaction : uint8_t { WherePossible, AsMarked };

struct Assembly {
  std::vector<uint8_t> code;      // padded with zeros to a multiple of 64 bytes
  std::vector<uint32_t> offsets;  // of each instruction, and last of their end
};

// Encodes a kernel whose jip and uip are indices into `insts` (its size names the end).
// An immediate to be relocated needs the full form: see kRelocationPlaceholder.
Assembly assemble(const Device& device, std::span<const Inst> insts,
                  Compaction compaction = Compaction::WherePossible);

// A 32-bit immediate that no short form can hold, and the byte of the instruction where it lies.
inline constexpr uint32_t kRelocationPlaceholder = 0x7E10CA7E;
inline constexpr unsigned kImmediateByte = 12;

}  // namespace zeppole::isa
