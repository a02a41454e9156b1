// Takes the parts of an operand off the front of a line of assembly text.
#pragma once

#include <bit>

#include "backend/isa/names.h"
#include "backend/isa/scanner.h"
#include "backend/isa/ternary_region.h"

namespace zeppole::isa {

class OperandScanner : protected Scanner {
 protected:
  explicit OperandScanner(std::string_view line) : Scanner(line) {}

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
      if (accept(".mme")) {
        operand.macro = number(7);
      } else if (!accept(".nomme") && accept(".")) {
        operand.byte = number();
      }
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
    const unsigned byte = operand.byte * bitsOf(type) / 8;
    if (byte > UINT8_MAX) fail("a smaller sub-register");
    operand.type = type;
    operand.byte = byte;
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
};

}  // namespace zeppole::isa
