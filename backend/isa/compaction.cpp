#include "backend/isa/compaction.h"

#include <algorithm>

namespace zeppole::isa {
namespace {

Format formatOf(const Layout& layout, Word word) {
  const unsigned opcode = layout.opcodes.value(layout.opcode.get(word));
  return opcode == Codes::kNone ? Format::Bare : info(static_cast<Opcode>(opcode)).format;
}

std::optional<Type> immediateType(const Layout& layout, Word native) {
  for (const OperandLayout& source : layout.src) {
    if (source.isImmediate.get(native) == 0) continue;
    const unsigned type = layout.immediateTypes.value(source.type.get(native));
    return type == Codes::kNone ? Type::UD : static_cast<Type>(type);
  }
  return std::nullopt;
}

// Twelve bits hold the top of a float and the bottom of anything else.
uint32_t shortenImmediate(Type type, uint32_t bits) {
  return type == Type::F || type == Type::HF ? bits >> 20 : bits & 0xFFF;
}

uint32_t widenImmediate(Type type, uint32_t bits) {
  constexpr uint32_t kBothHalves = 0x10001;
  const auto extended = static_cast<uint32_t>(static_cast<int32_t>(bits << 20) >> 20);
  switch (type) {
    case Type::F: return bits << 20;
    case Type::HF: return (bits << 4) * kBothHalves;
    case Type::D: return extended;
    case Type::W: return (extended & 0xFFFF) * kBothHalves;
    case Type::UW: return bits * kBothHalves;
    default: return bits;
  }
}

}  // namespace

std::optional<uint64_t> compactWord(const Layout& layout, const CompactLayout& tables,
                                    Word native) {
  const Format format = formatOf(layout, native);
  if (format == Format::Bare || format == Format::Send || format == Format::Branch) {
    return std::nullopt;
  }
  const bool ternary = format == Format::Ternary;
  const CompactForm& form = ternary ? tables.ternary : tables.basic;
  const std::optional<Type> type = ternary ? std::nullopt : immediateType(layout, native);

  Word rest = type ? native & ~layout.immediate.mask() : native;
  Word compact = layout.compacted.place(1);
  for (const Lookup* lookup : form.lookups) {
    const auto entries = std::span(lookup->entries).first(lookup->size);
    const auto found = std::ranges::find(entries, rest & lookup->mask);
    if (found == entries.end()) return std::nullopt;
    compact |= lookup->index.place(found - entries.begin());
    rest &= ~lookup->mask;
  }
  for (const Move& move : form.moves) {
    compact |= move.compact.place(static_cast<uint64_t>(rest >> move.nativeLow));
    rest &= ~(Word{move.compact.ones()} << move.nativeLow);
  }
  if (rest != 0) return std::nullopt;
  if (type) {
    const auto bits = static_cast<uint32_t>(layout.immediate.get(native));
    const uint32_t shortened = shortenImmediate(*type, bits);
    if (widenImmediate(*type, shortened) != bits) return std::nullopt;
    compact = (compact & ~tables.immediate.mask()) | tables.immediate.place(shortened);
  }
  return static_cast<uint64_t>(compact);
}

Word expandWord(const Layout& layout, const CompactLayout& tables, uint64_t compact) {
  const bool ternary = formatOf(layout, compact) == Format::Ternary;
  const CompactForm& form = ternary ? tables.ternary : tables.basic;
  Word native = 0;
  for (const Lookup* lookup : form.lookups) native |= lookup->entries[lookup->index.get(compact)];
  for (const Move& move : form.moves) native |= Word{move.compact.get(compact)} << move.nativeLow;
  if (const auto type = ternary ? std::nullopt : immediateType(layout, native)) {
    const uint32_t bits = widenImmediate(*type, tables.immediate.get(compact));
    native = (native & ~layout.immediate.mask()) | layout.immediate.place(bits);
  }
  return native;
}

}  // namespace zeppole::isa
