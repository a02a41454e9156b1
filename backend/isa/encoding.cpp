#include "backend/isa/encoding.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "backend/isa/compaction_gen12.h"
#include "backend/isa/compaction_gen8.h"
#include "backend/isa/compaction_xe2.h"
#include "backend/isa/text.h"
#include "backend/isa/transfer_gen12.h"
#include "backend/isa/transfer_gen8.h"

namespace zeppole::isa {
namespace {

constexpr unsigned kKernelAlignment = 64;

template <template <const Layout&, Direction> class Formats, const Layout& kLayout>
struct Directions {
  static std::optional<Word> write(const Device& device, Inst& inst) {
    Formats<kLayout, Direction::Encode> transfer(device, 0);
    return transfer.run(inst) ? std::optional(transfer.word()) : std::nullopt;
  }
  static bool read(const Device& device, Word word, Inst& inst) {
    return Formats<kLayout, Direction::Decode>(device, word).run(inst);
  }
};

struct Codec {
  const Layout& layout;
  const CompactLayout& compactLayout;
  std::optional<Word> (*write)(const Device&, Inst&);
  bool (*read)(const Device&, Word, Inst&);
};

template <template <const Layout&, Direction> class Formats, const Layout& kLayout>
constexpr Codec codec(const CompactLayout& compactLayout) {
  using Both = Directions<Formats, kLayout>;
  return {kLayout, compactLayout, Both::write, Both::read};
}

// In the order of IsaFamily.
constexpr Codec kCodecs[] = {
    codec<Gen8Transfer, kGen8Layout>(gen8::kCompactLayout),
    codec<Gen8Transfer, kGen8Layout>(gen8::kCompactLayout),
    codec<Gen8Transfer, kGen11Layout>(gen8::kGen11CompactLayout),
    codec<Gen12Transfer, kGen12Layout>(gen12::kCompactLayout),
    codec<Gen12Transfer, kGen12Layout>(gen12::kHpgCompactLayout),
    codec<Gen12Transfer, kXe2Layout>(xe2::kCompactLayout),
};

const Codec& codecOf(const Device& device) { return kCodecs[static_cast<size_t>(device.isa)]; }

// Rewrites `inst` to what would be decoded, so that `original` names it in an error.
Word encodeWord(const Device& device, Inst& inst, const Inst& original) {
  if (const auto word = codecOf(device).write(device, inst)) return *word;
  throw std::invalid_argument("cannot encode: " + print(original));
}

// Up to Gen12LP the compaction tables spell consecutive elements as rows of up to eight.
void preferCompactRegions(const Device& device, Inst& inst) {
  const bool ternary = inst.format() == Format::Ternary;
  if (device.isa > IsaFamily::Gen12Lp || (!ternary && inst.format() != Format::Basic)) return;
  const uint8_t width = ternary ? 8 : std::min<uint8_t>(inst.execSize, 8);
  for (Operand& source : std::span(inst.src).first(std::min(inst.sourceCount(), 2U))) {
    const unsigned rowBytes = width * sizeOf(source.type);
    if (source.region == Region::strided(1) && !source.indirect && width > 1 &&
        rowBytes <= device.registerBytes && source.byte % rowBytes == 0) {
      source.region = {width, width, 1};
    }
  }
}

// From Gen12, Intel's assembler has no short form of math, and its compiler emits none.
bool mayCompact(const Device& device, const Inst& inst) {
  return inst.opcode != Opcode::Math || !device.features.softwareScoreboard;
}

bool hasJumpOffsets(const Inst& inst) { return inst.isBranch() && inst.src[0].isNull(); }

}  // namespace

NativeBits encode(const Device& device, const Inst& inst) {
  Inst copy = inst;
  return std::bit_cast<NativeBits>(encodeWord(device, copy, inst));
}

bool isEncodable(const Device& device, const Inst& inst) {
  Inst copy = inst;
  return codecOf(device).write(device, copy).has_value();
}

std::optional<uint64_t> compact(const Device& device, const NativeBits& native) {
  const Codec& codec = codecOf(device);
  return compactWord(codec.layout, codec.compactLayout, std::bit_cast<Word>(native));
}

std::optional<Inst> decode(const Device& device, std::span<const uint8_t> code) {
  if (code.size() < kCompactBytes) return std::nullopt;
  const Codec& codec = codecOf(device);
  Word word = 0;
  std::memcpy(&word, code.data(), std::min<size_t>(code.size(), kNativeBytes));
  const bool compacted = codec.layout.compacted.get(word) != 0;
  if (compacted) {
    const auto full = expandWord(codec.layout, codec.compactLayout, static_cast<uint64_t>(word));
    if (!full) return std::nullopt;
    word = *full;
  } else if (code.size() < kNativeBytes) {
    return std::nullopt;
  }
  Inst inst{.compacted = compacted};
  return codec.read(device, word, inst) ? std::optional(inst) : std::nullopt;
}

bool isPadding(std::span<const uint8_t> code) {
  return std::ranges::all_of(code, [](uint8_t byte) { return byte == 0; });
}

Assembly assemble(const Device& device, std::span<const Inst> insts, Compaction compaction) {
  const Codec& codec = codecOf(device);
  Assembly result;
  result.code.resize(insts.size() * kNativeBytes);
  result.offsets.reserve(insts.size() + 1);

  // Branches are never compacted, so all sizes are known before any jump is.
  uint32_t offset = 0;
  for (const Inst& original : insts) {
    Inst inst = original;
    result.offsets.push_back(offset);
    if (compaction == Compaction::WherePossible) preferCompactRegions(device, inst);
    const Word word = encodeWord(device, inst, original);
    const bool wanted =
        compaction == Compaction::WherePossible ? mayCompact(device, inst) : inst.compacted;
    const auto shortForm =
        wanted ? compactWord(codec.layout, codec.compactLayout, word) : std::nullopt;
    if (shortForm) {
      std::memcpy(&result.code[offset], &*shortForm, kCompactBytes);
      offset += kCompactBytes;
    } else if (compaction == Compaction::AsMarked && inst.compacted) {
      throw std::invalid_argument("cannot compact: " + print(original));
    } else {
      std::memcpy(&result.code[offset], &word, kNativeBytes);
      offset += kNativeBytes;
    }
  }
  result.offsets.push_back(offset);

  for (size_t i = 0; i < insts.size(); ++i) {
    if (!hasJumpOffsets(insts[i])) continue;
    Inst inst = insts[i];
    inst.compacted = false;
    const uint32_t origin = inst.opcode == Opcode::Calla ? 0 : result.offsets[i];
    inst.jip = static_cast<int32_t>(result.offsets.at(inst.jip) - origin);
    if (info(inst.opcode).has(kHasUip)) {
      inst.uip = static_cast<int32_t>(result.offsets.at(inst.uip) - origin);
    }
    const Word word = encodeWord(device, inst, insts[i]);
    std::memcpy(&result.code[result.offsets[i]], &word, kNativeBytes);
  }

  result.code.resize(offset);
  result.code.resize((offset + kKernelAlignment - 1) / kKernelAlignment * kKernelAlignment);
  return result;
}

}  // namespace zeppole::isa
