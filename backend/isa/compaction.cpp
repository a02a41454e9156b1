#include "backend/isa/compaction.h"

namespace zeppole::isa {
namespace {

Format formatOf(const Layout& layout, Word word) {
  const std::optional<Opcode> opcode = layout.opcodeOf(word);
  return opcode ? info(*opcode).format : Format::Bare;
}

const CompactForm& formOf(const CompactLayout& tables, Format format) {
  if (format == Format::Ternary) return tables.ternary;
  return format == Format::Systolic ? tables.systolic : tables.basic;
}

std::optional<Type> immediateType(const Layout& layout, Format format, Word native) {
  if (format == Format::Ternary || format == Format::Systolic) return std::nullopt;
  for (const OperandLayout& source : layout.src) {
    if (source.isImmediate.get(native) == 0) continue;
    const unsigned type = layout.immediateTypes.value(source.type.get(native));
    return type == Codes::kNone ? Type::UD : static_cast<Type>(type);
  }
  return std::nullopt;
}

// A typed immediate holds the top of a float and the bottom of anything else.
uint32_t shortenImmediate(const CompactLayout& tables, Type type, uint32_t bits) {
  if (!tables.typedImmediate) return bits & 0x1FFF;
  return type == Type::F || type == Type::HF ? bits >> 20 : bits & 0xFFF;
}

uint32_t widenImmediate(const CompactLayout& tables, Type type, uint32_t bits) {
  if (!tables.typedImmediate) return static_cast<int32_t>(bits << 19) >> 19;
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
  const CompactForm& form = formOf(tables, format);
  if (format == Format::Bare || format == Format::Send || format == Format::Branch ||
      form.lookups.empty()) {
    return std::nullopt;
  }
  auto compact = static_cast<uint64_t>(layout.compacted.place(1));
  Word open = ~Word{0};  // the bits that the short form does not account for yet
  if (const std::optional<Type> type = immediateType(layout, format, native)) {
    const auto bits = static_cast<uint32_t>(layout.immediate.get(native));
    const uint32_t shortened = shortenImmediate(tables, *type, bits);
    if (sizeOf(*type) == 8 || widenImmediate(tables, *type, shortened) != bits) return std::nullopt;
    compact |= static_cast<uint64_t>(tables.immediate.place(shortened));
    open = ~layout.immediate.mask();
    // Before Gen12, Intel's compiler also takes an entry with any offset for an immediate src0.
    const OperandLayout& first = layout.src[0];
    if (!tables.typedImmediate && first.isImmediate.get(native) != 0) open &= ~first.byte.mask();
  }
  for (const Lookup* lookup : form.lookups) {
    if ((lookup->mask() & open) == 0) continue;
    const std::optional<uint64_t> index = lookup->shorten(native, open);
    if (!index) return std::nullopt;
    compact |= *index;
    open &= ~lookup->mask();
  }
  Word rest = native & open;
  for (const Move& move : form.moves) {
    const uint64_t bits = static_cast<uint64_t>(rest >> move.nativeLow) & move.compact.ones();
    compact |= bits << move.compact.low;
    rest ^= Word{bits} << move.nativeLow;
  }
  return rest == 0 ? std::optional(compact) : std::nullopt;
}

std::optional<Word> expandWord(const Layout& layout, const CompactLayout& tables,
                               uint64_t compact) {
  const Format format = formatOf(layout, compact);
  const CompactForm& form = formOf(tables, format);
  if (form.lookups.empty()) return std::nullopt;
  Word native = 0;
  for (const Lookup* lookup : form.lookups) native |= lookup->expand(compact);
  for (const Move& move : form.moves) native |= Word{move.compact.get(compact)} << move.nativeLow;
  if (const auto type = immediateType(layout, format, native)) {
    const uint32_t bits = widenImmediate(tables, *type, tables.immediate.get(compact));
    native = (native & ~layout.immediate.mask()) | layout.immediate.place(bits);
  }
  return native;
}

}  // namespace zeppole::isa
