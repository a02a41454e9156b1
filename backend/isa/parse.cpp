#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <stdexcept>

#include "backend/isa/encoding.h"
#include "backend/isa/names.h"
#include "backend/isa/ternary_region.h"
#include "backend/isa/text.h"

namespace zeppole::isa {
namespace {

using Labels = std::map<std::string_view, int32_t>;

std::string_view nameOf(std::string_view name) { return name; }
std::string_view nameOf(const auto& entry) { return entry.name; }

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool isWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// Parses one instruction. Errors are thrown without their place, which the caller adds.
class LineParser {
 public:
  LineParser(std::string_view line, const Labels& labels) : rest_(line), labels_(labels) {}

  Inst parse() {
    if (accept("(")) masks();
    mnemonic();
    controls();
    switch (inst_.format()) {
      case Format::Bare: break;
      case Format::Sync: syncOperand(); break;
      case Format::Send: sendOperands(); break;
      case Format::Branch: branchOperands(); break;
      default: arithmeticOperands();
    }
    if (accept("{")) options();
    if (!trim(rest_).empty()) fail("the end of the line");
    return inst_;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw std::invalid_argument(fmt::format("expected {} at '{}'", expected, rest_));
  }

  bool accept(std::string_view text) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail(fmt::format("'{}'", text));
  }

  template <class Predicate>
  std::string_view peekWhile(Predicate matches) {
    rest_ = trim(rest_);
    size_t length = 0;
    while (length < rest_.size() && matches(rest_[length])) ++length;
    return rest_.substr(0, length);
  }

  bool atDigit() { return !peekWhile(::isdigit).empty(); }

  // The entry of `table` that `word`, the next text, names.
  template <class Enum>
  std::optional<Enum> acceptName(const auto& table, std::string_view word) {
    for (size_t i = 0; i < std::size(table) && !word.empty(); ++i) {
      if (nameOf(table[i]) == word && accept(word)) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }

  template <class Enum>
  Enum name(const auto& table, std::string_view what) {
    if (const auto found = acceptName<Enum>(table, peekWhile(isWordCharacter))) return *found;
    fail(what);
  }

  uint64_t number(uint64_t limit = UINT8_MAX) {
    const int base = accept("0x") ? 16 : 10;
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    if (error != std::errc{} || value > limit) fail(fmt::format("a number up to {}", limit));
    rest_.remove_prefix(end - rest_.begin());
    return value;
  }

  void flag() {
    expect("f");
    const uint64_t whole = number(1);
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

  void mnemonic() {
    inst_.opcode = name<Opcode>(kOpcodes, "an opcode");
    if (inst_.isBranch()) {
      inst_.branchControl = accept(".b");
    } else if (inst_.isSend()) {
      expect(".");
      inst_.send.sfid = name<Sfid>(kSfidNames, "a shared function");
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
    if (!accept("(")) return;
    if (const auto found = acceptName<Condition>(kConditionNames, peekWhile(isWordCharacter))) {
      inst_.condition = *found;
      expect(")");
      flag();
    } else {
      rest_ = mark;
    }
  }

  Operand wholeRegister() {
    if (accept("mme")) {
      return reg(File::Accumulator, kFirstMacroAccumulator + number(7), 0, Type::UD, {});
    }
    const auto file = acceptName<File>(kFileSyntax, peekWhile(::isalpha));
    if (!file) fail("a register");
    const bool numbered = kFileSyntax[static_cast<size_t>(*file)].numbered;
    return reg(*file, numbered || rest_.starts_with('0') ? number() : 0, 0, Type::UD, {});
  }

  // Until setType(), `byte` holds the sub-register number.
  Operand location() {
    if (!accept("r[a0.")) {
      Operand operand = wholeRegister();
      if (accept(".")) operand.byte = number(63);
      return operand;
    }
    Operand operand{.file = File::Grf, .number = static_cast<uint8_t>(number()), .indirect = true};
    if (accept(",")) {
      const int sign = accept("-") ? -1 : 1;
      operand.addressOffset = static_cast<int16_t>(sign * static_cast<int>(number(INT16_MAX)));
    }
    expect("]");
    return operand;
  }

  void setType(Operand& operand, Type type) const {
    if (operand.byte * sizeOf(type) > UINT8_MAX) fail("a smaller sub-register");
    operand.type = type;
    operand.byte *= sizeOf(type);
  }

  Type typeSuffix() {
    expect(":");
    return name<Type>(kTypes, "a type");
  }

  // <v;w,h>, <w,h> for rows with their own addresses, or a three-source <v;h> or <h>.
  Region region(unsigned index) {
    expect("<");
    const uint8_t first = number();
    Region result = impliedRegion(2, 0, first);
    if (accept(",")) {
      result = {Region::kPerRow, first, static_cast<uint8_t>(number())};
    } else if (accept(";")) {
      const uint8_t second = number();
      result = accept(",") ? Region{first, second, static_cast<uint8_t>(number())}
                           : impliedRegion(index, first, second);
    }
    if (result.width == 0) fail("a width above zero");
    expect(">");
    return result;
  }

  // Floats are decimal, or their bits in hexadecimal; halves only the latter.
  Operand immediateOperand() {
    const std::string_view text = peekWhile([](char c) { return c != ':'; });
    const std::string_view start = rest_;
    rest_.remove_prefix(text.size());
    const Type type = typeSuffix();
    const std::string_view after = rest_;
    rest_ = start;

    uint64_t bits = 0;
    if (text.starts_with("0x") || !isFloat(type)) {
      bits = accept("-") ? 0 - number(UINT64_MAX) : number(UINT64_MAX);
      expect(":");
    } else if (type == Type::F) {
      bits = std::bit_cast<uint32_t>(decimal<float>(text));
    } else if (type == Type::DF) {
      bits = std::bit_cast<uint64_t>(decimal<double>(text));
    } else {
      fail("hexadecimal bits");
    }
    rest_ = after;
    return immediate(type, bits);
  }

  template <class Float>
  Float decimal(std::string_view text) const {
    Float value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end()) fail("a decimal number");
    return value;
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
    operand.region = region(index);
    setType(operand, typeSuffix());
    return operand;
  }

  void arithmeticOperands() {
    inst_.saturate = accept("(sat)");
    inst_.dst = location();
    expect("<");
    const uint8_t step = number();
    if (step == 0) fail("a stride above zero");
    inst_.dst.region = {step, 1, step};
    expect(">");
    setType(inst_.dst, typeSuffix());
    for (unsigned i = 0; i < inst_.sourceCount(); ++i) inst_.src[i] = source(i);
  }

  void syncOperand() {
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

  void sendOperands() {
    inst_.dst = wholeRegister();
    inst_.src[0] = wholeRegister();
    inst_.src[1] = wholeRegister();
    Send& send = inst_.send;
    send.extendedInRegister = accept("a0.");
    send.extendedDescriptor = number(UINT32_MAX);
    if (!send.extendedInRegister) {
      constexpr uint32_t kLengthBits = 0x1F << kSource1LengthShift;
      send.source1Length = (send.extendedDescriptor & kLengthBits) >> kSource1LengthShift;
      // The low bits repeat the shared function and the end of thread, if they are given at all.
      send.extendedDescriptor &= ~0x7FFU;
    }
    send.descriptorInRegister = accept("a0.0");
    if (!send.descriptorInRegister) send.descriptor = number(UINT32_MAX);
  }

  Operand addressRegister() {
    Operand operand = location();
    setType(operand, Type::D);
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
      if (accept("@")) {
        inst_.swsb.distance = number();
      } else if (accept("$")) {
        inst_.swsb.token = number();
        inst_.swsb.mode = TokenMode::Set;
        if (accept(".src")) inst_.swsb.mode = TokenMode::WaitSource;
        if (accept(".dst")) inst_.swsb.mode = TokenMode::WaitDestination;
      } else if (accept("EOT")) {
        inst_.send.endOfThread = true;
      } else {
        inst_.*kOptions[name<size_t>(kOptions, "an option")].member = true;
      }
    } while (accept(","));
    expect("}");
  }

  std::string_view rest_;
  const Labels& labels_;
  Inst inst_;
};

[[noreturn]] void failAt(unsigned line, std::string_view message) {
  throw std::invalid_argument(fmt::format("line {}: {}", line, message));
}

}  // namespace

std::vector<Inst> parse(std::string_view text) {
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
      insts.push_back(LineParser(line, labels).parse());
    } catch (const std::invalid_argument& error) {
      failAt(number, error.what());
    }
  }
  return insts;
}

std::vector<uint8_t> assembleText(const Device& device, std::string_view text) {
  return assemble(device, parse(text), Compaction::AsMarked).code;
}

}  // namespace zeppole::isa
