#include "utests/kernels/random_expression.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace zeppole::test::random {
namespace {

uint64_t inputAt(const State& state, uint64_t index, unsigned size) {
  uint64_t bits = 0;
  std::memcpy(&bits, reinterpret_cast<const char*>(state.launch->in.data()) + index * size, size);
  return bits;
}

}  // namespace

Expression Expressions::constant() {
  const uint64_t edge = (uint64_t{1} << below(64)) - below(3);
  const uint64_t number = chance(2) ? below(40) - uint64_t{6} : chance(2) ? edge : random_();
  return {to_string(number) + "ul", [=](State&) { return number; }};
}

Expression Expressions::leaf(bool uniform) {
  if (!variables_.empty() && !chance(4)) {
    const unsigned index = below(variables_.size());
    if (!uniform || variables_[index].isUniform) {
      return {"v" + to_string(index), [=](State& s) { return s.variables[index]; }};
    }
  }
  if (!loops_.empty() && chance(3)) {
    const unsigned depth = loops_[below(loops_.size())];
    return {"i" + to_string(depth), [=](State& s) { return s.counters[depth]; }};
  }
  switch (below(uniform ? 5 : 8)) {
    case 0: return {"a", [](State& s) { return s.launch->a; }};
    case 1: return {"b", [](State& s) { return s.launch->b; }};
    case 2: return {"get_group_id(0)", [](State& s) { return s.groupId; }};
    case 3:
    case 4: return constant();
    default: return {"get_global_id(0)", [](State& s) { return s.globalId; }};
  }
}

Expression Expressions::expression(Type type, unsigned depth, bool uniform) {
  const Expression raw =
      depth == 0 || chance(6) ? leaf(uniform) : operation(anyType(), depth - 1, uniform);
  return {type.cast(raw.text), [=](State& s) { return type.wrap(raw(s)); }};
}

Expression Expressions::index(unsigned bound, unsigned depth, bool uniform) {
  const Expression x = expression(kUint, depth, uniform);
  return {"(" + x.text + " & " + to_string(bound - 1) + ")",
          [=](State& s) { return x(s) & (bound - 1); }};
}

Expression Expressions::condition(unsigned depth, bool uniform) {
  if (chance(3)) return index(2 << below(2), depth, uniform);
  if (depth != 0 && chance(4)) {
    const Expression x = condition(depth - 1, uniform);
    const Expression y = condition(depth - 1, uniform || chance(2));
    if (chance(2))
      return {"(" + x.text + " && " + y.text + ")", [=](State& s) { return x(s) && y(s); }};
    return {"(!" + x.text + " || " + y.text + ")", [=](State& s) { return !x(s) || y(s); }};
  }
  const Type type = anyType();
  const Expression x = expression(type, depth, uniform);
  const Expression y = expression(type, depth, uniform);
  if (chance(5))
    return {"(" + x.text + " != " + y.text + ")", [=](State& s) { return x(s) != y(s); }};
  if (chance(2))
    return {"(" + x.text + " < " + y.text + ")", [=](State& s) { return type.less(x(s), y(s)); }};
  return {"(" + x.text + " >= " + y.text + ")", [=](State& s) { return !type.less(x(s), y(s)); }};
}

Expression Expressions::load(Type type, unsigned depth, bool uniform) {
  const unsigned size = type.bits / 8;
  const Expression at = index(kInputs * 4 / size, depth, uniform || chance(3));
  return {"((global const " + string(type.name) + "*)in)[" + at.text + "]",
          [=](State& s) { return type.wrap(inputAt(s, at(s), size)); }};
}

// The numbers are small enough for each step to be exact.
Expression Expressions::real(const Expression& x, const Expression& y) {
  struct Real {
    const char* name;
    unsigned factorBits;
  };
  constexpr Real kReals[] = {{"half", 4}, {"float", 10}, {"float", 10}, {"double", 14}};
  const auto [name, bits] = kReals[below(std::size(kReals))];
  const int mask = (1 << bits) - 1;
  const string cast = "(" + string(name) + ")";
  const string p = cast + "(((int)" + x.text + " & " + to_string(mask) + ") - 7)";
  const string q = cast + "((uint)" + y.text + " & " + to_string(mask) + ")";
  const auto make = [&](const string& text, auto compute) {
    return Expression("(int)(" + text + ")", [=](State& s) {
      return static_cast<int64_t>(
          compute(static_cast<double>(x(s) & mask) - 7, static_cast<double>(y(s) & mask)));
    });
  };
  switch (below(4)) {
    case 0:
      return make("fabs(" + p + ") * -" + q + " + " + cast + "0.25f",
                  [](double a, double b) { return 0.25 - std::abs(a) * b; });
    case 1:
      return make("fma(" + p + ", " + q + ", " + cast + "-3) - " + cast + "0.5f",
                  [](double a, double b) { return a * b - 3.5; });
    case 2:
      return make("fmin(" + p + ", " + q + ")", [](double a, double b) { return std::min(a, b); });
    default: return make(p + " <= " + q, std::less_equal<double>());
  }
}

// The bits of one operation that IEEE 754 defines, on finite numbers of any size.
template <class Real, class Bits>
Expression Expressions::rounded(const char* name, Type type, const Expression& x,
                                const Expression& y) {
  if (sizeof(Real) == 2 && type.bits > 8) type = {"short", 16, true};
  const string p = "(" + string(name) + ")" + type.cast(x.text);
  const string q = "((" + string(name) + ")" + type.cast(y.text) + " / 128)";
  const string bits = sizeof(Real) == 2 ? "as_ushort" : sizeof(Real) == 4 ? "as_uint" : "as_ulong";
  const auto make = [&](const string& text, auto compute) {
    return Expression(bits + "(" + text + ")", [=](State& s) {
      const auto toReal = [&](uint64_t n) {
        return type.isSigned ? static_cast<Real>(static_cast<int64_t>(type.wrap(n)))
                             : static_cast<Real>(type.wrap(n));
      };
      return std::bit_cast<Bits>(
          static_cast<Real>(compute(toReal(x(s)), static_cast<Real>(toReal(y(s)) / 128))));
    });
  };
  switch (below(4)) {
    case 0: return make(p + " - " + q, std::minus<Real>());
    case 1: return make(p + " * " + q, std::multiplies<Real>());
    case 2: return make("rint(" + q + ")", [](double, double b) { return std::rint(b); });
    default:
      return make("copysign(floor(" + q + "), " + p + ")",
                  [](double a, double b) { return std::copysign(std::floor(b), a); });
  }
}

// One element, chosen at run time, of a vector of any width.
Expression Expressions::vector(Type type, const Expression& x, const Expression& y, bool uniform) {
  constexpr unsigned kWidths[] = {2, 3, 4, 8, 16};
  const unsigned width = kWidths[below(std::size(kWidths))];
  const unsigned size = type.bits / 8;
  const string name = type.name + to_string(width);
  const Expression start = index(kInputs * 2 / size, 0, uniform);
  const Expression element = index(16, 0, uniform || chance(2));
  const string p = "(vload" + to_string(width) + "(0, (global const " + type.name + "*)in + " +
                   start.text + ") ^ (" + name + ")" + x.text + ")";
  const string q = "(" + name + ")" + y.text;
  const auto make = [&](const string& text, auto compute) {
    return Expression(
        "(" + text + ")[" + element.text + " % " + to_string(width) + "]", [=](State& s) {
          return type.wrap(
              compute(type.wrap(inputAt(s, start(s) + element(s) % width, size) ^ x(s)), y(s)));
        });
  };
  using U = uint64_t;
  switch (below(type.isSigned ? 3 : 5)) {
    case 0: return make(p + " | " + q, std::bit_or<U>());
    case 1:
      return make("max(" + p + ", " + q + ")", [=](U a, U b) { return type.less(a, b) ? b : a; });
    case 2:
      return make("as_" + name + "(" + p + " < " + q + ")",
                  [=](U a, U b) { return -U{type.less(a, b)}; });
    case 3: return make(p + " * " + q, std::multiplies<U>());
    default: return make(p + " >> " + q, [=](U a, U b) { return a >> b % type.bits; });
  }
}

Expression Expressions::operation(Type type, unsigned depth, bool uniform) {
  const unsigned kind = below(36);
  if (kind < 2) return load(type, depth, uniform);
  if (kind == 2 && !uniform) {
    const Expression at = index(kArraySize, depth, chance(2));
    return {"array[" + at.text + "]", [=](State& s) { return s.array[at(s)]; }};
  }
  if (kind == 23 && !uniform) {
    const Expression at = index(kOutputs * 8, depth, chance(2));
    return {"alias[" + at.text + "]",
            [=](State& s) { return reinterpret_cast<uint8_t*>(s.out)[at(s)]; }};
  }
  const Expression x = expression(type, depth, uniform);
  const Expression y = expression(type, depth, uniform || chance(3));
  const unsigned bits = type.bits;
  const auto make = [&](const string& text, auto compute) {
    return Expression(type.cast(text), [=](State& s) { return type.wrap(compute(x(s), y(s))); });
  };
  const auto infix = [&](const char* op, auto compute) {
    return make(type.carrier() + x.text + op + type.carrier() + y.text, compute);
  };
  const auto call = [&](const char* name, auto compute) {
    return make(name + ("(" + x.text + ", " + y.text + ")"), compute);
  };
  const string count = "(" + y.text + " & " + to_string(bits - 1) + ")";
  const uint64_t mask = ~uint64_t{0} >> (64 - bits);
  using U = uint64_t;
  using Wide = __int128;
  const auto exact = [=](U n) { return type.isSigned ? Wide{static_cast<int64_t>(n)} : Wide{n}; };
  const auto clamp = [=](Wide n) {
    const Wide most = type.isSigned ? mask >> 1 : mask;
    return static_cast<U>(std::clamp(n, type.isSigned ? -most - 1 : 0, most));
  };
  switch (kind) {
    case 3: return infix(" - ", std::minus<U>());
    case 4:
    case 5: return infix(" * ", std::multiplies<U>());
    case 6: return infix(" & ~", [](U p, U q) { return p & ~q; });
    case 7: return infix(" | ", std::bit_or<U>());
    case 8: return infix(" ^ ", std::bit_xor<U>());
    case 9:
      return make(type.carrier() + x.text + " << " + count,
                  [=](U p, U q) { return p << (q & (bits - 1)); });
    case 10:
      return make(x.text + " >> " + count,
                  [=](U p, U q) { return static_cast<U>(exact(p) >> (q & (bits - 1))); });
    case 11: {
      const bool remainder = chance(2);
      return make(x.text + (remainder ? " % " : " / ") + type.cast("(" + y.text + " & 63) + 1"),
                  [=](U p, U q) {
                    return static_cast<U>(remainder ? exact(p) % ((q & 63) + 1)
                                                    : exact(p) / ((q & 63) + 1));
                  });
    }
    case 12: return call("min", [=](U p, U q) { return type.less(p, q) ? p : q; });
    case 13: return call("add_sat", [=](U p, U q) { return clamp(exact(p) + exact(q)); });
    case 14: return call("sub_sat", [=](U p, U q) { return clamp(exact(p) - exact(q)); });
    case 15:
      return call("mul_hi", [=](U p, U q) {
        return static_cast<U>(static_cast<unsigned __int128>(exact(p)) * exact(q) >> bits);
      });
    case 16:
      return call("rotate", [=](U p, U q) {
        const unsigned by = q & (bits - 1);
        return by == 0 ? p : p << by | (p & mask) >> (bits - by);
      });
    case 17:
      return make("clz(" + x.text + ") + popcount(" + y.text + ")", [=](U p, U q) {
        return std::countl_zero(p & mask) - (64 - bits) + std::popcount(q & mask);
      });
    case 18:
    case 21: return real(x, y);
    case 22: return vector(type, x, y, uniform);
    case 24: return rounded<float, uint32_t>("float", type, x, y);
    case 25:
      return chance(2) ? rounded<double, uint64_t>("double", type, x, y)
                       : rounded<_Float16, uint16_t>("half", type, x, y);
    case 26: {
      const bool remainder = chance(2);
      // An even divisor is not -1, and this one is not 0.
      return make(x.text + (remainder ? " % " : " / ") + type.cast("(" + y.text + " | 2) & ~1ul"),
                  [=](U p, U q) {
                    const Wide divisor = exact((q | 2) & ~U{1});
                    return static_cast<U>(remainder ? exact(p) % divisor : exact(p) / divisor);
                  });
    }
    case 27:
      return call("rhadd",
                  [=](U p, U q) { return static_cast<U>((exact(p) + exact(q) + 1) >> 1); });
    case 28: return call("abs_diff", [=](U p, U q) { return type.less(p, q) ? q - p : p - q; });
    case 29: {
      const Type from = anyType();
      const Expression wide = expression(from, depth, uniform);
      return {"convert_" + string(type.name) + "_sat(" + wide.text + ")", [=](State& s) {
                return clamp(from.isSigned ? Wide{static_cast<int64_t>(wide(s))} : Wide{wide(s)});
              }};
    }
    case 30: return vector(type, x, y, uniform);
    case 19:
    case 20: {
      const Expression test = condition(depth, uniform || chance(3));
      return {"(" + test.text + " ? " + x.text + " : " + y.text + ")",
              [=](State& s) { return test(s) ? x(s) : y(s); }};
    }
    default: return infix(" + ", std::plus<U>());
  }
}

}  // namespace zeppole::test::random
