// The short form of an instruction: some bits are moved, and the rest become indices into tables.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "backend/isa/layout.h"

namespace zeppole::isa {

struct Move {
  Bits compact;
  uint8_t nativeLow;
};

// A table, with each entry spread out over the bits of the full form that it stands for.
class Lookup {
 public:
  // An entry packs the `fields` together, the first one lowest.
  constexpr Lookup(SplitBits index, std::initializer_list<Bits> fields,
                   std::initializer_list<uint64_t> packed)
      : index_(index) {
    for (const Bits& field : fields) mask_ |= field.mask();
    for (uint64_t entry : packed) {
      for (const Bits& field : fields) {
        entries_[size_] |= field.place(entry);
        entry >>= field.width();
      }
      ++size_;
    }
    while (!fillSlots()) multiplier_ = multiplier_ * kMixer + 2;
  }

  constexpr Word mask() const { return mask_; }
  constexpr Word expand(uint64_t compact) const { return entries_[index_.get(compact)]; }

  // The index, in its place, of an entry that agrees with `native` in the `wanted` bits.
  constexpr std::optional<uint64_t> shorten(Word native, Word wanted) const {
    native &= mask_ & wanted;
    unsigned found = slots_[slotOf(native)];
    if (entries_[found] != native) {
      found = (mask_ & ~wanted) == 0 ? size_ : 0;
      while (found < size_ && (entries_[found] & wanted) != native) ++found;
      if (found == size_) return std::nullopt;
    }
    return static_cast<uint64_t>(index_.place(found));
  }

 private:
  static constexpr uint64_t kMixer = 0x9E3779B97F4A7C15;

  constexpr unsigned slotOf(Word entry) const {
    const uint64_t folded =
        static_cast<uint64_t>(entry) ^ static_cast<uint64_t>(entry >> 64) * kMixer;
    return (folded ^ folded >> 32) * multiplier_ >> 56;
  }

  // False if two entries share a slot: a perfect hash needs another multiplier.
  constexpr bool fillSlots() {
    slots_ = {};
    for (unsigned i = size_; i-- > 0;) slots_[slotOf(entries_[i])] = i;
    for (unsigned i = 0; i < size_; ++i) {
      if (entries_[slots_[slotOf(entries_[i])]] != entries_[i]) return false;
    }
    return true;
  }

  SplitBits index_;
  unsigned size_ = 0;
  uint64_t multiplier_ = kMixer;
  Word mask_ = 0;
  std::array<uint8_t, 256> slots_{};
  std::array<Word, 32> entries_{};
};

// With no lookups, instructions of this form are never short.
struct CompactForm {
  std::span<const Move> moves;
  std::span<const Lookup* const> lookups;
};

struct CompactLayout {
  CompactForm basic, ternary, systolic;
  SplitBits immediate;  // takes the place of src1's fields
  bool typedImmediate;  // twelve bits whose meaning follows the type, or else thirteen with a sign
};

std::optional<uint64_t> compactWord(const Layout& layout, const CompactLayout& tables, Word native);
std::optional<Word> expandWord(const Layout& layout, const CompactLayout& tables, uint64_t compact);

}  // namespace zeppole::isa
