#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "backend/isa/encoding.h"
#include "backend/isa/names.h"
#include "backend/isa/operand_scanner.h"
#include "backend/isa/text.h"

namespace zeppole::isa {
namespace {

using Labels = std::map<std::string_view, int32_t>;

// Parses one instruction.
class LineParser : OperandScanner {
 public:
  LineParser(std::string_view line, const Labels& labels, bool impliesCarry)
      : OperandScanner(line), labels_(labels), impliesCarry_(impliesCarry) {}

  Inst parse() {
    if (accept("(")) masks();
    mnemonic();
    controls();
    switch (inst_.format()) {
      case Format::Bare: break;
      case Format::Sync: syncOperand(); break;
      case Format::Send: sendOperands(); break;
      case Format::Branch: branchOperands(); break;
      case Format::Systolic: systolicOperands(); break;
      default: arithmeticOperands();
    }
    if (accept("{")) options();
    if (!trim(rest_).empty()) fail("the end of the line");
    return inst_;
  }

 private:
  void flag() {
    expect("f");
    const uint64_t whole = number(3);
    expect(".");
    inst_.flag = 2 * whole + number(1);
  }

  void masks() {
    inst_.noMask = accept("W");
    if (!inst_.noMask || accept("&")) {
      inst_.invertPredicate = accept("~");
      flag();
      inst_.predicate =
          accept(".") ? name<Predicate>(kPredicateNames, "a predicate") : Predicate::Normal;
    }
    expect(")");
  }

  // bfn's function, as a number or an expression in s0, s1 and s2; `|` binds least, then `^`.
  unsigned truthTable(unsigned level = 0, unsigned depth = 0) {
    if (depth > 16) fail("a simpler function");
    if (level < 3) {
      constexpr std::string_view kOperators[] = {"|", "^", "&"};
      unsigned table = truthTable(level + 1, depth);
      while (accept(kOperators[level])) {
        const unsigned other = truthTable(level + 1, depth);
        table = level == 0 ? table | other : level == 1 ? table ^ other : table & other;
      }
      return table;
    }
    if (accept("~")) return ~truthTable(level, depth + 1);
    if (accept("zeros")) return 0;
    if (accept("ones")) return 0xFF;
    if (accept("s")) return std::array{0xAA, 0xCC, 0xF0}[number(2)];
    if (!accept("(")) return number();
    const unsigned table = truthTable(0, depth + 1);
    expect(")");
    return table;
  }

  void opcode() {
    inst_.send.split = accept("sends");
    if (inst_.send.split) {
      inst_.opcode = accept("c") ? Opcode::Sendc : Opcode::Send;
    } else if (accept("macl")) {
      inst_.opcode = Opcode::Mach;
    } else {
      inst_.opcode = name<Opcode>(kOpcodes, "an opcode");
      inst_.accumulatorWrite = impliesCarry_ && info(inst_.opcode).has(kCarries);
    }
  }

  void mnemonic() {
    if (accept("wait")) {
      inst_.opcode = Opcode::Sync;
      return;
    }
    opcode();
    if (inst_.isBranch()) {
      inst_.branchControl = accept(".b");
    } else if (inst_.isSend()) {
      namesSfidByNumber_ = !accept(".");
      if (!namesSfidByNumber_) inst_.send.sfid = name<Sfid>(kSfidNames, "a shared function");
    } else if (inst_.opcode == Opcode::Bfn) {
      expect(".");
      inst_.truthTable = truthTable(3);
    } else if (inst_.format() == Format::Systolic) {
      expect(".");
      inst_.systolic.depth = number();
      expect("x");
      inst_.systolic.repeat = number();
    } else if (inst_.opcode == Opcode::Math) {
      expect(".");
      inst_.math = name<MathFunction>(kMathNames, "a math function");
    } else if (inst_.opcode == Opcode::Sync) {
      expect(".");
      inst_.sync = name<SyncFunction>(kSyncNames, "a sync function");
    }
  }

  // The execution size and the condition, both optional. An operand may begin with '(' too.
  void controls() {
    std::string_view mark = rest_;
    if (accept("(") && atDigit()) {
      inst_.execSize = number();
      if (accept("|M")) inst_.channelOffset = number();
      expect(")");
      mark = rest_;
    }
    rest_ = mark;
    if (accept("(eo)")) return flag();
    if (!accept("(")) return;
    if (const auto found = acceptName<Condition>(kConditionNames, peekWhile(isWordCharacter))) {
      inst_.condition = *found;
      expect(")");
      flag();
    } else {
      rest_ = mark;
    }
  }

  Operand source(unsigned index) {
    const std::string_view mark = rest_;
    const bool negate = accept("-") || accept("~");
    if (atDigit() || accept("inf")) {
      rest_ = mark;
      return immediateOperand();
    }
    const bool abs = accept("(abs)");
    Operand operand = location();
    operand.negate = negate;
    operand.abs = abs;
    operand.region =
        inst_.isMacro() && !rest_.starts_with('<') ? Region::strided(1) : region(index);
    setType(operand, typeSuffix());
    return operand;
  }

  void arithmeticOperands() {
    inst_.saturate = accept("(sat)");
    inst_.dst = location();
    uint8_t step = 1;
    if (!inst_.isMacro()) {
      expect("<");
      step = number();
      if (step == 0) fail("a stride above zero");
      expect(">");
    }
    inst_.dst.region = {step, 1, step};
    setType(inst_.dst, typeSuffix());
    for (unsigned i = 0; i < inst_.sourceCount(); ++i) {
      const bool leftOut =
          inst_.opcode == Opcode::Movi && i == 1 && peekWhile(isWordCharacter).empty();
      if (!leftOut) inst_.src[i] = source(i);
    }
  }

  void syncOperand() {
    if (accept("n0.")) {
      inst_.sync = number(1) == 0 ? SyncFunction::Barrier : SyncFunction::Host;
      accept("<0;1,0>:ud");
      return;
    }
    if (accept("null")) return;
    uint64_t tokens = 0;
    if (accept("(")) {
      while (accept("$") || accept(",$")) tokens |= uint64_t{1} << number(31);
      expect(")");
    } else {
      tokens = number(UINT32_MAX);
      if (rest_.starts_with(':')) typeSuffix();
    }
    inst_.src[0] = immediate(Type::UD, tokens);
  }

  void systolicOperands() {
    inst_.saturate = accept("(sat)");
    for (Operand* operand : {&inst_.dst, &inst_.src[0], &inst_.src[1], &inst_.src[2]}) {
      *operand = location();
      operand->region = {1, 1, operand == &inst_.dst};
      setType(*operand, typeSuffix());
    }
  }

  Operand payload() {
    Operand operand = wholeRegister();
    if (rest_.starts_with(':')) operand.type = typeSuffix();
    return operand;
  }

  void sendOperands() {
    Send& send = inst_.send;
    inst_.dst = payload();
    inst_.src[0] = payload();
    if (!namesSfidByNumber_ || send.split) inst_.src[1] = wholeRegister();
    const bool hasLength = accept(":");
    if (hasLength) send.source1Length = number(31);
    const bool hasNumber = atDigit();
    uint32_t written = hasNumber ? number(UINT32_MAX) : 0;
    send.extendedInRegister = !hasNumber || accept(":");
    if (send.extendedInRegister) expect("a0.");
    if (send.extendedInRegister) {
      send.addressOffset = static_cast<int32_t>(kWrittenAddressOffset.get(written) << 15) >> 15;
      send.surfaceInRegister = hasLength;
      written = 0;
    }
    send.extendedDescriptor = send.extendedInRegister ? number() : written & ~0x7FFU;
    send.source1Length |= written >> kSource1LengthShift & 0x1F;
    if (namesSfidByNumber_) send.sfid = static_cast<Sfid>(written & kWrittenSfid);
    send.split &= inst_.src[1].isNull() && !send.extendedInRegister;
    send.descriptorInRegister = accept("a0.0");
    if (!send.descriptorInRegister) send.descriptor = number(UINT32_MAX);
  }

  Operand addressRegister() {
    Operand operand = location();
    if (rest_.starts_with('<')) region(0);
    setType(operand, rest_.starts_with(':') ? typeSuffix() : Type::D);
    return operand;
  }

  int32_t label() {
    const auto found = labels_.find(peekWhile(isWordCharacter));
    if (found == labels_.end()) fail("a label");
    expect(found->first);
    return found->second;
  }

  void branchOperands() {
    if (inst_.opcode == Opcode::Call || inst_.opcode == Opcode::Calla) {
      inst_.dst = addressRegister();
    }
    if (inst_.sourceCount() == 1 && !labels_.contains(peekWhile(isWordCharacter))) {
      inst_.src[0] = addressRegister();
      return;
    }
    inst_.jip = label();
    if (info(inst_.opcode).has(kHasUip)) inst_.uip = label();
  }

  void options() {
    if (accept("}")) return;
    do {
      const std::string_view pipe = peekWhile(::isupper);
      if (rest_.substr(pipe.size()).starts_with('@')) {
        if (!pipe.empty()) inst_.swsb.pipe = name<Pipe>(kPipeNames, "a pipe");
        expect("@");
        inst_.swsb.distance = number();
      } else if (accept("$")) {
        inst_.swsb.token = number();
        inst_.swsb.mode = TokenMode::Set;
        if (accept(".src")) inst_.swsb.mode = TokenMode::WaitSource;
        if (accept(".dst")) inst_.swsb.mode = TokenMode::WaitDestination;
      } else if (accept("EOT")) {
        inst_.send.endOfThread = true;
      } else if (accept("ExBSO")) {
        inst_.send.surfaceInRegister = true;
      } else {
        inst_.*kOptions[name<size_t>(kOptions, "an option")].member = true;
      }
    } while (accept(","));
    expect("}");
  }

  const Labels& labels_;
  bool impliesCarry_;
  bool namesSfidByNumber_ = false;
  Inst inst_;
};

[[noreturn]] void failAt(unsigned line, std::string_view message) {
  throw std::invalid_argument(fmt::format("line {}: {}", line, message));
}

std::vector<Inst> parseLines(std::string_view text, bool impliesCarry) {
  std::vector<std::pair<unsigned, std::string_view>> lines;
  Labels labels;
  for (unsigned number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = trim(line.substr(0, line.find("//")));
    const size_t length = std::ranges::find_if_not(line, isWordCharacter) - line.begin();
    if (length > 0 && line.substr(length).starts_with(':')) {
      if (!labels.emplace(line.substr(0, length), lines.size()).second) {
        failAt(number, "the label is defined twice");
      }
      line = trim(line.substr(length + 1));
    }
    if (!line.empty()) lines.emplace_back(number, line);
  }

  std::vector<Inst> insts;
  insts.reserve(lines.size());
  for (const auto& [number, line] : lines) {
    try {
      insts.push_back(LineParser(line, labels, impliesCarry).parse());
    } catch (const std::invalid_argument& error) {
      failAt(number, error.what());
    }
  }
  return insts;
}

}  // namespace

std::vector<Inst> parse(std::string_view text) { return parseLines(text, false); }

std::vector<uint8_t> assembleText(const Device& device, std::string_view text) {
  return assemble(device, parseLines(text, !device.features.accumulatorWriteBit),
                  Compaction::AsMarked)
      .code;
}

}  // namespace zeppole::isa
