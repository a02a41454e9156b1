// The builtins and operators that have one right answer: integers, conversions and relations.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <optional>

#include "utests/builtins/numbers.h"

namespace zeppole::test {
namespace {

using Wide = __int128;

struct Case {
  Expression expression;
  // The bits of the result for a row; nothing where the language leaves it open.
  std::function<std::optional<uint64_t>(Real x, Real y, Real z)> expected;
};

void check(const std::vector<Case>& cases, const std::vector<Operand>& operands, int width) {
  std::vector<Expression> expressions;
  expressions.reserve(cases.size());
  for (const Case& c : cases) expressions.push_back(c.expression);
  const std::vector<Column> results = evaluate(expressions, operands, "-cl-std=CL3.0", width);
  for (size_t k = 0; k < cases.size(); ++k) {
    const auto& [type, text] = expressions[k];
    for (size_t row = 0; row < results[k].size(); ++row) {
      const auto at = [&](size_t i) {
        return i < operands.size() ? operands[i].type.value(operands[i].values[row]) : 0;
      };
      const std::optional<uint64_t> wanted = cases[k].expected(at(0), at(1), at(2));
      if (!wanted || type.same(results[k][row], *wanted)) continue;
      ADD_FAILURE() << text << " at width " << width << " for" << describe(operands, row)
                    << std::hex << " has the bits " << results[k][row] << ", not " << *wanted;
      break;
    }
  }
}

class Integers : public testing::TestWithParam<Type> {
 protected:
  const Type& type = GetParam();
  std::vector<Case> cases;

  void add(const std::string& text, const std::function<std::optional<Wide>(Wide, Wide, Wide)>& f) {
    cases.push_back({{type, text}, [=, this](Real x, Real y, Real z) -> std::optional<uint64_t> {
                       const auto result =
                           f(static_cast<Wide>(x), static_cast<Wide>(y), static_cast<Wide>(z));
                       return result ? std::optional(type.wrap(*result)) : std::nullopt;
                     }});
  }
  Wide saturate(Wide x) const { return std::clamp<Wide>(x, type.lowest(), type.highest()); }
  // The product of two ulongs needs the sign bit too.
  Wide high(Wide x, Wide y) const {
    return type.isSigned ? x * y >> type.bits : static_cast<unsigned __int128>(x) * y >> type.bits;
  }
};

TEST_P(Integers, Builtins) {
  const int bits = type.bits;
  add("AS(abs(x))", [](Wide x, Wide, Wide) { return std::max(x, -x); });
  add("AS(abs_diff(x, y))", [](Wide x, Wide y, Wide) { return std::max(x - y, y - x); });
  add("add_sat(x, y)", [&](Wide x, Wide y, Wide) { return saturate(x + y); });
  add("sub_sat(x, y)", [&](Wide x, Wide y, Wide) { return saturate(x - y); });
  add("hadd(x, y)", [](Wide x, Wide y, Wide) { return (x + y) >> 1; });
  add("rhadd(x, y)", [](Wide x, Wide y, Wide) { return (x + y + 1) >> 1; });
  add("clamp(x, min(y, z), max(y, z))",
      [](Wide x, Wide y, Wide z) { return std::clamp(x, std::min(y, z), std::max(y, z)); });
  add("mad_hi(x, y, z)", [&](Wide x, Wide y, Wide z) { return high(x, y) + z; });
  add("mad_sat(x, y, z)", [&](Wide x, Wide y, Wide z) {
    return !type.isSigned && high(x, y) != 0 ? type.highest() : saturate(x * y + z);
  });
  add("clz(x)", [&](Wide x, Wide, Wide) { return bits - std::bit_width(type.wrap(x)); });
  add("ctz(x)", [&](Wide x, Wide, Wide) { return std::min(bits, std::countr_zero(type.wrap(x))); });
  add("popcount(x)", [&](Wide x, Wide, Wide) { return std::popcount(type.wrap(x)); });
  add("rotate(x, y)", [&](Wide x, Wide y, Wide) {
    const Wide shifted = static_cast<Wide>(type.wrap(x)) << (y & (bits - 1));
    return shifted | shifted >> bits;
  });
  add("bitselect(x, y, z)", [](Wide x, Wide y, Wide z) { return (x & ~z) | (y & z); });
  if (offers("cl_khr_extended_bit_ops")) {
    add("bitfield_insert(x, y, 2, 5)",
        [](Wide x, Wide y, Wide) { return (x & ~0x7c) | (y << 2 & 0x7c); });
    add("AS(bitfield_extract_signed(x, 3, 4))",
        [](Wide x, Wide, Wide) { return ((x >> 3 & 15) ^ 8) - 8; });
    add("AS(bitfield_extract_unsigned(x, 0, " + std::to_string(bits) + "))",
        [](Wide x, Wide, Wide) { return x; });
  }
  for (const int width : {1, 3}) check(cases, operandsOf({type, type, type}, 400), width);
}

TEST_P(Integers, Division) {
  const auto defined = [&](Wide x, Wide y) { return y != 0 && x / y == saturate(x / y); };
  add("x / y",
      [&](Wide x, Wide y, Wide) { return defined(x, y) ? std::optional(x / y) : std::nullopt; });
  add("x % y",
      [&](Wide x, Wide y, Wide) { return defined(x, y) ? std::optional(x % y) : std::nullopt; });
  for (const int64_t constant :
       {2L, 3L, 7L, 10L, 64L, -4L, -7L, 641L, 1000000007L, 0x7fffffff80L}) {
    const auto y = static_cast<Wide>(type.value(type.wrap(constant)));
    const std::string text = "(" + type.name + ")" + std::to_string(constant);
    add("x / " + text, [=](Wide x, Wide, Wide) { return x / y; });
    add("x % " + text, [=](Wide x, Wide, Wide) { return x % y; });
  }
  for (const int width : {1, 2}) check(cases, operandsOf({type, type}, 1000), width);
}

INSTANTIATE_TEST_SUITE_P(Every, Integers, testing::ValuesIn(kIntegers),
                         testing::PrintToStringParamName());

std::optional<uint64_t> converted(const Type& to, Real x, bool fromFloat, bool saturating,
                                  char mode) {
  if (to.isFloat()) return to.pattern(to.round(x, mode == 0 ? 'e' : mode));
  x = roundToWhole(x, mode == 0 ? 'z' : mode);
  if (saturating) return to.pattern(std::isnan(x) ? 0 : std::clamp(x, to.lowest(), to.highest()));
  const bool fits = x >= to.lowest() && x <= to.highest();
  if (fromFloat && !fits) return std::nullopt;
  return to.pattern(x);
}

TEST(Conversions, RoundAndSaturateBetweenAllTypes) {
  std::vector<Type> types = floatTypes();
  types.insert(types.end(), kIntegers.begin(), kIntegers.end());
  for (const Type& from : types) {
    for (const int width : {1, 2}) {
      std::vector<Case> cases;
      for (const Type& to : types) {
        for (const bool saturating : {false, true}) {
          for (const char mode : {'\0', 'e', 'z', 'p', 'n'}) {
            const bool rounds = from.isFloat() || to.isFloat();
            if ((saturating && to.isFloat()) || (mode != 0 && !rounds)) continue;
            const std::string name = "convert_" + to.name + (width == 1 ? "" : "2") +
                                     (saturating ? "_sat" : "") +
                                     (mode != 0 ? std::string("_rt") + mode : "");
            cases.push_back({{to, name + "(x)"}, [=](Real x, Real, Real) {
                               return converted(to, x, from.isFloat(), saturating, mode);
                             }});
          }
        }
      }
      check(cases, operandsOf({from}, 600), width);
    }
  }
}

TEST(Conversions, StoreHalvesInEveryDirection) {
  for (const Type& from : floatTypes()) {
    if (from.bits == 16) continue;
    std::vector<Case> cases;
    for (const char mode : {'e', 'z', 'p', 'n'}) {
      cases.push_back(
          {{kFloat, std::string("vstore_half_rt") + mode +
                        "(x, 1, (private half*)&whole), vload_half(1, (private half*)&whole)"},
           [=](Real x, Real, Real) { return kFloat.pattern(kHalf.round(x, mode)); }});
    }
    check(cases, operandsOf({from}, 2000), 1);
  }
}

TEST(Relations, AreOneInScalarsAndAllOnesInVectors) {
  for (const Type& type : floatTypes()) {
    const Type& result = kIntegers[2 * std::countr_zero(type.bits / 8U)];
    const Real normal = std::ldexp(type.ulp(0), type.precision - 1);
    for (const int width : {1, 4}) {
      std::vector<Case> cases;
      const auto add = [&](const char* text, const std::function<bool(Real, Real)>& holds) {
        cases.push_back({{result, text}, [=](Real x, Real y, Real) {
                           return result.wrap(holds(x, y) ? (width == 1 ? 1 : -1) : 0);
                         }});
      };
      add("isequal(x, y)", std::equal_to<>());
      add("isnotequal(x, y)", std::not_equal_to<>());
      add("isless(x, y)", std::less<>());
      add("isgreaterequal(x, y)", std::greater_equal<>());
      add("islessgreater(x, y)", [](Real x, Real y) { return std::islessgreater(x, y); });
      add("isunordered(x, y)", [](Real x, Real y) { return std::isunordered(x, y); });
      add("isinf(x)", [](Real x, Real) { return std::isinf(x); });
      add("isfinite(x)", [](Real x, Real) { return std::isfinite(x); });
      add("isnormal(x)", [=](Real x, Real) { return std::isfinite(x) && std::abs(x) >= normal; });
      add("signbit(x)", [](Real x, Real) { return std::signbit(x); });
      check(cases, operandsOf({type, type}, 100), width);
    }
  }
}

}  // namespace
}  // namespace zeppole::test
