#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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

std::string mnemonic(const Inst& inst) {
  std::string text(info(inst.opcode).name);
  if (inst.opcode == Opcode::Math) join(text, ".", lookUp(kMathNames, inst.math));
  if (inst.opcode == Opcode::Sync) join(text, ".", lookUp(kSyncNames, inst.sync));
  if (inst.isSend()) join(text, ".", lookUp(kSfidNames, inst.send.sfid));
  if (inst.branchControl) text += ".b";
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
  return fmt::format("{}.{}", wholeRegister(operand), operand.byte / sizeOf(operand.type));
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

std::string regionText(const Inst& inst, unsigned index) {
  const Region region = inst.src[index].region;
  if (inst.format() == Format::Ternary) {
    const Region stored = storedRegion(index, region, inst.execSize);
    if (stored.width != 0 && index == 2) return fmt::format("<{}>", stored.horizontal);
    if (stored.width != 0) return fmt::format("<{};{}>", stored.vertical, stored.horizontal);
  }
  if (region.vertical == Region::kPerRow) {
    return fmt::format("<{},{}>", region.width, region.horizontal);
  }
  return fmt::format("<{};{},{}>", region.vertical, region.width, region.horizontal);
}

std::string sourceText(const Inst& inst, unsigned index) {
  const Operand& source = inst.src[index];
  const std::string_view type = info(source.type).name;
  if (source.isImmediate()) return fmt::format("{}:{}", immediateText(source), type);
  const std::string_view sign = info(inst.opcode).has(kLogic) ? "~" : "-";
  return fmt::format("{}{}{}{}:{}", source.negate ? sign : "", source.abs ? "(abs)" : "",
                     location(source), regionText(inst, index), type);
}

std::string arithmeticOperands(const Inst& inst) {
  std::string text = fmt::format("{}{}<{}>:{}", inst.saturate ? "(sat)" : "", location(inst.dst),
                                 inst.dst.region.step(), info(inst.dst.type).name);
  for (unsigned i = 0; i < inst.sourceCount(); ++i) join(text, "  ", sourceText(inst, i));
  return text;
}

std::string syncOperand(const Inst& inst) {
  const Operand& tokens = inst.src[0];
  if (!tokens.isImmediate()) return "null";
  std::string list;
  for (unsigned token = 0; token < 32; ++token) {
    if ((tokens.bits >> token & 1) != 0) join(list, ",", fmt::format("${}", token));
  }
  return "(" + list + ")";
}

std::string sendOperands(const Inst& inst) {
  const Send& send = inst.send;
  const std::string extended =
      send.extendedInRegister
          ? fmt::format("a0.{}", send.extendedDescriptor)
          : fmt::format("0x{:X}",
                        send.extendedDescriptor | send.source1Length << kSource1LengthShift);
  return fmt::format("{}  {}  {}  {}  {}", wholeRegister(inst.dst), wholeRegister(inst.src[0]),
                     wholeRegister(inst.src[1]), extended,
                     send.descriptorInRegister ? "a0.0" : fmt::format("0x{:08X}", send.descriptor));
}

// The bytes that a branch names, as offsets in the kernel.
std::vector<int64_t> targets(const Inst& inst, uint32_t offset) {
  if (!inst.isBranch() || !inst.src[0].isNull()) return {};
  const int64_t origin = inst.opcode == Opcode::Calla ? 0 : offset;
  if (!info(inst.opcode).has(kHasUip)) return {origin + inst.jip};
  return {origin + inst.jip, origin + inst.uip};
}

std::string branchOperands(const Inst& inst, uint32_t offset) {
  std::string text = inst.dst.isNull() ? "" : location(inst.dst);
  if (!inst.src[0].isNull()) join(text, "  ", location(inst.src[0]));
  for (const int64_t target : targets(inst, offset)) join(text, "  ", fmt::format("L{}", target));
  return text;
}

std::string operands(const Inst& inst, uint32_t offset) {
  switch (inst.format()) {
    case Format::Bare: return "";
    case Format::Sync: return syncOperand(inst);
    case Format::Send: return sendOperands(inst);
    case Format::Branch: return branchOperands(inst, offset);
    default: return arithmeticOperands(inst);
  }
}

std::string options(const Inst& inst) {
  std::string list;
  for (const OptionSyntax& option : kOptions) {
    if (inst.*option.member) join(list, ",", option.name);
  }
  if (inst.send.endOfThread) join(list, ",", "EOT");
  const Swsb& swsb = inst.swsb;
  if (swsb.distance != 0) join(list, ",", fmt::format("@{}", swsb.distance));
  if (swsb.mode != TokenMode::None) join(list, ",", fmt::format("${}", swsb.token));
  if (swsb.mode == TokenMode::WaitSource) list += ".src";
  if (swsb.mode == TokenMode::WaitDestination) list += ".dst";
  return list.empty() ? list : "  {" + list + "}";
}

}  // namespace

std::string print(const Inst& inst, uint32_t offset) {
  std::string head = mnemonic(inst);
  if (inst.condition != Condition::None) {
    head += fmt::format(" ({}){}", lookUp(kConditionNames, inst.condition), flagName(inst));
  }
  std::string line =
      fmt::format("{:7} {:24} {}{}", maskPrefix(inst), head, operands(inst, offset), options(inst));
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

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
    lines.emplace_back(offset, print(*inst, offset));
    std::ranges::copy(targets(*inst, offset), std::back_inserter(labels));
    offset += encodedSize(*inst);
  }
  std::ranges::sort(labels);

  std::string text;
  const auto label = [&](uint32_t at) {
    if (std::ranges::binary_search(labels, at)) text += fmt::format("L{}:\n", at);
  };
  for (const auto& [at, line] : lines) {
    label(at);
    text += line + '\n';
  }
  label(offset);
  return text;
}

}  // namespace zeppole::isa
