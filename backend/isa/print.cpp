#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/isa/capabilities.h"
#include "backend/isa/encoding.h"
#include "backend/isa/names.h"
#include "backend/isa/ternary_region.h"
#include "backend/isa/text.h"

namespace zeppole::isa {
namespace {

template <class Table, class Enum>
auto lookUp(const Table& table, Enum value) {
  return table[static_cast<size_t>(value)];
}

void join(std::string& list, std::string_view separator, std::string_view item) {
  if (!list.empty()) list += separator;
  list += item;
}

// Where iga64's syntax depends on the generation. The default says all, for any of them.
struct Dialect {
  Dialect() = default;
  explicit Dialect(const Device& device)
      : beforeGen12(!device.features.softwareScoreboard),
        lengthOnPayload(device.features.lsc),
        impliesUgmSurface(hasAddressOffsets(device.features)),
        namesMacl(device.features.macl),
        showsAccumulatorWrite(device.features.accumulatorWriteBit),
        moviHasSource1(!device.features.align16) {}

  bool beforeGen12 = false;
  bool lengthOnPayload = false;
  bool impliesUgmSurface = false;
  bool namesMacl = true;
  bool showsAccumulatorWrite = true;
  bool moviHasSource1 = true;
};

bool isSplit(const Inst& inst) {
  return inst.send.split || inst.send.extendedInRegister || !inst.src[1].isNull();
}

std::string flagName(const Inst& inst) {
  return fmt::format("f{}.{}", inst.flag / 2, inst.flag % 2);
}

std::string maskPrefix(const Inst& inst) {
  std::string text = inst.noMask ? "W" : "";
  if (inst.predicate != Predicate::None) {
    join(text, "&", (inst.invertPredicate ? "~" : "") + flagName(inst));
    if (inst.predicate != Predicate::Normal) {
      join(text, ".", lookUp(kPredicateNames, inst.predicate));
    }
  }
  return text.empty() ? text : "(" + text + ")";
}

std::string mnemonic(const Dialect& dialect, const Inst& inst) {
  if (dialect.beforeGen12 && inst.opcode == Opcode::Sync) return "wait";
  std::string text(info(inst.opcode).name);
  if (dialect.namesMacl && inst.opcode == Opcode::Mach && !inst.accumulatorWrite) text = "macl";
  if (inst.opcode == Opcode::Bfn) text += fmt::format(".0x{:02X}", inst.truthTable);
  if (inst.format() == Format::Systolic) {
    text += fmt::format(".{}x{}", inst.systolic.depth, inst.systolic.repeat);
  }
  if (inst.opcode == Opcode::Math) join(text, ".", lookUp(kMathNames, inst.math));
  if (inst.opcode == Opcode::Sync) join(text, ".", lookUp(kSyncNames, inst.sync));
  if (inst.isSend() && !dialect.beforeGen12) join(text, ".", lookUp(kSfidNames, inst.send.sfid));
  if (inst.isSend() && dialect.beforeGen12 && isSplit(inst)) text.insert(4, "s");
  if (inst.branchControl && info(inst.opcode).has(kHasBranchControl)) text += ".b";
  const bool sizeless =
      inst.format() == Format::Bare || inst.opcode == Opcode::Sync || inst.opcode == Opcode::Jmpi;
  if (!sizeless || inst.execSize != 1 || inst.channelOffset != 0) {
    text += fmt::format(" ({}|M{})", inst.execSize, inst.channelOffset);
  }
  return text;
}

std::string wholeRegister(const Operand& operand) {
  if (operand.file == File::Accumulator && operand.number >= kFirstMacroAccumulator) {
    return fmt::format("mme{}", operand.number - kFirstMacroAccumulator);
  }
  const FileSyntax file = lookUp(kFileSyntax, operand.file);
  return file.numbered ? fmt::format("{}{}", file.name, operand.number) : std::string(file.name);
}

std::string location(const Operand& operand) {
  if (operand.indirect) {
    if (operand.addressOffset == 0) return fmt::format("r[a0.{}]", operand.number);
    return fmt::format("r[a0.{},{}]", operand.number, operand.addressOffset);
  }
  if (!lookUp(kFileSyntax, operand.file).numbered) return wholeRegister(operand);
  return fmt::format("{}.{}", wholeRegister(operand), 8 * operand.byte / bitsOf(operand.type));
}

// Decimal where that is short; it always reads back to the same bits.
std::string floatText(uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  std::string text = fmt::format("{}", value);
  if (!std::isfinite(value) || text.find('e') != std::string::npos) {
    return fmt::format("0x{:08X}", bits);
  }
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string immediateText(const Operand& operand) {
  if (operand.type == Type::F) return floatText(operand.bits);
  if (!isSigned(operand.type) || isFloat(operand.type) || isPackedVector(operand.type)) {
    return fmt::format("0x{:X}", operand.bits);
  }
  const unsigned unused = 64 - 8 * sizeOf(operand.type);
  return fmt::format("{}", static_cast<int64_t>(operand.bits << unused) >> unused);
}

std::string regionText(const Dialect& dialect, const Inst& inst, unsigned index) {
  const Region region = inst.src[index].region;
  if (inst.format() == Format::Ternary) {
    const Region stored = storedRegion(index, region, inst.execSize, dialect.beforeGen12 ? 2 : 1);
    if (stored.width != 0 && index == 2) return fmt::format("<{}>", stored.horizontal);
    if (stored.width != 0) return fmt::format("<{};{}>", stored.vertical, stored.horizontal);
  }
  if (region.vertical == Region::kPerRow) {
    return fmt::format("<{},{}>", region.width, region.horizontal);
  }
  return fmt::format("<{};{},{}>", region.vertical, region.width, region.horizontal);
}

std::string macroLocation(const Operand& operand) {
  return wholeRegister(operand) +
         (operand.macro == kNoMacro ? ".nomme" : fmt::format(".mme{}", operand.macro));
}

std::string sourceText(const Dialect& dialect, const Inst& inst, unsigned index) {
  const Operand& source = inst.src[index];
  const std::string_view type = info(source.type).name;
  if (source.isImmediate()) return fmt::format("{}:{}", immediateText(source), type);
  const std::string_view sign = info(inst.opcode).has(kLogic) ? "~" : "-";
  return fmt::format(
      "{}{}{}:{}", source.negate ? sign : "", source.abs ? "(abs)" : "",
      inst.isMacro() ? macroLocation(source) : location(source) + regionText(dialect, inst, index),
      type);
}

std::string typed(const std::string& name, const Operand& operand) {
  return fmt::format("{}:{}", name, info(operand.type).name);
}

std::string arithmeticOperands(const Dialect& dialect, const Inst& inst) {
  const Operand& dst = inst.dst;
  std::string text = inst.saturate ? "(sat)" : "";
  text += typed(
      inst.isMacro() ? macroLocation(dst) : fmt::format("{}<{}>", location(dst), dst.region.step()),
      dst);
  const unsigned sources =
      inst.opcode == Opcode::Movi && !dialect.moviHasSource1 ? 1 : inst.sourceCount();
  for (unsigned i = 0; i < sources; ++i) join(text, "  ", sourceText(dialect, inst, i));
  return text;
}

std::string systolicOperands(const Inst& inst) {
  const auto name = [](const Operand& o) {
    return typed(o.byte == 0 ? wholeRegister(o) : location(o), o);
  };
  return fmt::format("{}{}  {}  {}  {}", inst.saturate ? "(sat)" : "", name(inst.dst),
                     name(inst.src[0]), name(inst.src[1]),
                     typed(location(inst.src[2]), inst.src[2]));
}

std::string syncOperand(const Dialect& dialect, const Inst& inst) {
  if (dialect.beforeGen12) return fmt::format("n0.{:d}<0;1,0>:ud", inst.sync == SyncFunction::Host);
  const Operand& tokens = inst.src[0];
  if (!tokens.isImmediate()) return "null";
  if (inst.sync >= SyncFunction::Barrier || tokens.bits == 0)
    return fmt::format("0x{:X}", tokens.bits);
  std::string list;
  for (unsigned token = 0; token < 32; ++token) {
    if ((tokens.bits >> token & 1) != 0) join(list, ",", fmt::format("${}", token));
  }
  return "(" + list + ")";
}

std::string extendedText(const Dialect& dialect, const Send& send, bool holdsLength) {
  if (send.extendedInRegister) {
    const auto offset = static_cast<uint32_t>(kWrittenAddressOffset.place(send.addressOffset));
    return fmt::format("{}a0.{}", offset == 0 ? "" : fmt::format("0x{:X}:", offset),
                       send.extendedDescriptor);
  }
  uint32_t bits = send.extendedDescriptor;
  if (holdsLength) bits |= send.source1Length << kSource1LengthShift;
  if (dialect.beforeGen12)
    bits |= static_cast<uint32_t>(send.sfid) | send.endOfThread * kWrittenEndOfThread;
  return fmt::format("0x{:X}", bits);
}

std::string sendOperands(const Dialect& dialect, const Inst& inst) {
  const Send& send = inst.send;
  const auto name = [&](const Operand& operand) {
    const bool hasType = dialect.beforeGen12 && operand.type != Type::UD;
    return hasType ? typed(wholeRegister(operand), operand) : wholeRegister(operand);
  };
  const bool lengthOnPayload =
      send.extendedInRegister ? send.surfaceInRegister : dialect.lengthOnPayload;
  std::string text = name(inst.dst) + "  " + name(inst.src[0]);
  if (!dialect.beforeGen12 || isSplit(inst)) join(text, "  ", wholeRegister(inst.src[1]));
  if (lengthOnPayload) text += fmt::format(":{}", send.source1Length);
  return fmt::format("{}  {}  {}", text, extendedText(dialect, send, !lengthOnPayload),
                     send.descriptorInRegister ? "a0.0" : fmt::format("0x{:08X}", send.descriptor));
}

// The bytes that a branch names, as offsets in the kernel.
std::vector<int64_t> targets(const Inst& inst, uint32_t offset) {
  if (!inst.isBranch() || !inst.src[0].isNull()) return {};
  const int64_t origin = inst.opcode == Opcode::Calla ? 0 : offset;
  if (!info(inst.opcode).has(kHasUip)) return {origin + inst.jip};
  return {origin + inst.jip, origin + inst.uip};
}

std::string branchOperands(const Dialect& dialect, const Inst& inst, uint32_t offset) {
  const auto name = [&](const Operand& o) {
    return dialect.beforeGen12 ? typed(location(o), o) : location(o);
  };
  std::string text = inst.dst.isNull() ? "" : name(inst.dst);
  if (!inst.src[0].isNull()) join(text, "  ", name(inst.src[0]));
  for (const int64_t target : targets(inst, offset)) join(text, "  ", fmt::format("L{}", target));
  return text;
}

std::string operands(const Dialect& dialect, const Inst& inst, uint32_t offset) {
  switch (inst.format()) {
    case Format::Bare: return "";
    case Format::Sync: return syncOperand(dialect, inst);
    case Format::Send: return sendOperands(dialect, inst);
    case Format::Systolic: return systolicOperands(inst);
    case Format::Branch: return branchOperands(dialect, inst, offset);
    default: return arithmeticOperands(dialect, inst);
  }
}

std::string options(const Dialect& dialect, const Inst& inst) {
  std::string list;
  for (const OptionSyntax& option : kOptions) {
    const bool hidden = option.member == &Inst::accumulatorWrite && !dialect.showsAccumulatorWrite;
    if (inst.*option.member && !hidden) join(list, ",", option.name);
  }
  if (inst.send.endOfThread) join(list, ",", "EOT");
  const bool impliesSurface = dialect.impliesUgmSurface && inst.send.sfid == Sfid::Ugm;
  if (inst.send.surfaceInRegister && !impliesSurface) join(list, ",", "ExBSO");
  const Swsb& swsb = inst.swsb;
  if (swsb.distance != 0)
    join(list, ",", fmt::format("{}@{}", lookUp(kPipeNames, swsb.pipe), swsb.distance));
  if (swsb.mode != TokenMode::None) join(list, ",", fmt::format("${}", swsb.token));
  if (swsb.mode == TokenMode::WaitSource) list += ".src";
  if (swsb.mode == TokenMode::WaitDestination) list += ".dst";
  return list.empty() ? list : "  {" + list + "}";
}

std::string line(const Dialect& dialect, const Inst& inst, uint32_t offset) {
  std::string head = mnemonic(dialect, inst);
  if (inst.math >= MathFunction::InvMacro) head += " (eo)" + flagName(inst);
  if (inst.condition != Condition::None) {
    head += fmt::format(" ({}){}", lookUp(kConditionNames, inst.condition), flagName(inst));
  }
  std::string text = fmt::format("{:7} {:24} {}{}", maskPrefix(inst), head,
                                 operands(dialect, inst, offset), options(dialect, inst));
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

}  // namespace

std::string print(const Inst& inst, uint32_t offset) { return line({}, inst, offset); }

std::string disassemble(const Device& device, std::span<const uint8_t> code) {
  std::vector<std::pair<uint32_t, std::string>> lines;
  std::vector<int64_t> labels;
  uint32_t offset = 0;
  while (!isPadding(code.subspan(offset))) {
    const std::optional<Inst> inst = decode(device, code.subspan(offset));
    if (!inst) {
      lines.emplace_back(offset, fmt::format("// byte {} does not decode", offset));
      break;
    }
    lines.emplace_back(offset, line(Dialect(device), *inst, offset));
    std::ranges::copy(targets(*inst, offset), std::back_inserter(labels));
    offset += encodedSize(*inst);
  }
  std::ranges::sort(labels);

  std::string text;
  const auto label = [&](uint32_t at) {
    if (std::ranges::binary_search(labels, at)) text += fmt::format("L{}:\n", at);
  };
  for (const auto& [at, instruction] : lines) {
    label(at);
    text += instruction + '\n';
  }
  label(offset);
  return text;
}

}  // namespace zeppole::isa
