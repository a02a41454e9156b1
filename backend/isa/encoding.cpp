#include "backend/isa/encoding.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "backend/isa/compaction_gen12lp.h"
#include "backend/isa/text.h"
#include "backend/isa/transfer.h"

namespace zeppole::isa {
namespace {

constexpr unsigned kKernelAlignment = 64;

template <const Layout& kLayout>
std::optional<Word> write(Inst inst) {
  Transfer<kLayout, Direction::Encode> transfer;
  return transfer.run(inst) ? std::optional(transfer.word()) : std::nullopt;
}

template <const Layout& kLayout>
std::optional<Inst> read(Word word) {
  Inst inst;
  if (!Transfer<kLayout, Direction::Decode>(word).run(inst)) return std::nullopt;
  return inst;
}

struct Codec {
  const Layout& layout;
  const CompactLayout& compactLayout;
  std::optional<Word> (*write)(Inst);
  std::optional<Inst> (*read)(Word);
};

// In the order of IsaFamily, from Gen12LP.
constexpr Codec kCodecs[] = {
    {kGen12LpLayout, gen12lp::kCompactLayout, write<kGen12LpLayout>, read<kGen12LpLayout>},
};

const Codec& codecOf(const Device& device) {
  const size_t index = static_cast<size_t>(device.isa) - static_cast<size_t>(IsaFamily::Gen12Lp);
  if (index >= std::size(kCodecs)) throw std::invalid_argument("no encoding for this GPU");
  return kCodecs[index];
}

Word encodeWord(const Codec& codec, const Inst& inst) {
  if (const auto word = codec.write(inst)) return *word;
  throw std::invalid_argument("cannot encode: " + print(inst));
}

// The compaction tables spell consecutive elements as rows of up to eight.
void preferCompactRegions(const Device& device, Inst& inst) {
  const bool ternary = inst.format() == Format::Ternary;
  if (!ternary && inst.format() != Format::Basic) return;
  const uint8_t width = ternary ? 8 : std::min<uint8_t>(inst.execSize, 8);
  for (Operand& source : std::span(inst.src).first(std::min(inst.sourceCount(), 2U))) {
    const unsigned rowBytes = width * sizeOf(source.type);
    if (source.region == Region::strided(1) && !source.indirect && width > 1 &&
        rowBytes <= device.registerBytes && source.byte % rowBytes == 0) {
      source.region = {width, width, 1};
    }
  }
}

bool hasJumpOffsets(const Inst& inst) { return inst.isBranch() && inst.src[0].isNull(); }

}  // namespace

NativeBits encode(const Device& device, const Inst& inst) {
  return std::bit_cast<NativeBits>(encodeWord(codecOf(device), inst));
}

bool isEncodable(const Device& device, const Inst& inst) {
  return codecOf(device).write(inst).has_value();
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
    word = expandWord(codec.layout, codec.compactLayout, static_cast<uint64_t>(word));
  } else if (code.size() < kNativeBytes) {
    return std::nullopt;
  }
  std::optional<Inst> inst = codec.read(word);
  if (inst) inst->compacted = compacted;
  return inst;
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
  for (Inst inst : insts) {
    result.offsets.push_back(offset);
    if (compaction == Compaction::WherePossible) preferCompactRegions(device, inst);
    const Word word = encodeWord(codec, inst);
    const bool wanted = compaction == Compaction::WherePossible || inst.compacted;
    const auto shortForm =
        wanted ? compactWord(codec.layout, codec.compactLayout, word) : std::nullopt;
    if (shortForm) {
      std::memcpy(&result.code[offset], &*shortForm, kCompactBytes);
      offset += kCompactBytes;
    } else if (compaction == Compaction::AsMarked && inst.compacted) {
      throw std::invalid_argument("cannot compact: " + print(inst));
    } else {
      std::memcpy(&result.code[offset], &word, kNativeBytes);
      offset += kNativeBytes;
    }
  }
  result.offsets.push_back(offset);

  for (size_t i = 0; i < insts.size(); ++i) {
    if (!hasJumpOffsets(insts[i])) continue;
    Inst inst = insts[i];
    const uint32_t origin = inst.opcode == Opcode::Calla ? 0 : result.offsets[i];
    inst.jip = static_cast<int32_t>(result.offsets.at(inst.jip) - origin);
    if (info(inst.opcode).has(kHasUip)) {
      inst.uip = static_cast<int32_t>(result.offsets.at(inst.uip) - origin);
    }
    const Word word = encodeWord(codec, inst);
    std::memcpy(&result.code[result.offsets[i]], &word, kNativeBytes);
  }

  result.code.resize(offset);
  result.code.resize((offset + kKernelAlignment - 1) / kKernelAlignment * kKernelAlignment);
  return result;
}

}  // namespace zeppole::isa
