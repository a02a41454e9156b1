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
struct Lookup {
  // An entry packs the `fields` together, the first one lowest.
  constexpr Lookup(Bits indexBits, std::initializer_list<Bits> fields,
                   std::initializer_list<uint64_t> packed)
      : index(indexBits) {
    for (const Bits& field : fields) mask |= field.mask();
    for (uint64_t entry : packed) {
      for (const Bits& field : fields) {
        entries[size] |= field.place(entry);
        entry >>= field.width();
      }
      ++size;
    }
  }

  Bits index;
  unsigned size = 0;
  Word mask = 0;
  std::array<Word, 32> entries{};
};

struct CompactForm {
  std::span<const Move> moves;
  std::span<const Lookup* const> lookups;
};

struct CompactLayout {
  CompactForm basic;
  CompactForm ternary;
  Bits immediate;  // takes the place of src1's fields
};

std::optional<uint64_t> compactWord(const Layout& layout, const CompactLayout& tables, Word native);
Word expandWord(const Layout& layout, const CompactLayout& tables, uint64_t compact);

}  // namespace zeppole::isa
