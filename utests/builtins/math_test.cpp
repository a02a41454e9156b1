// The maths functions against MPFR, within the limits of the OpenCL C specification, section 7.4.
#include <gtest/gtest.h>
#include <mpfr.h>

#include <algorithm>
#include <cmath>

#include "utests/builtins/numbers.h"

namespace zeppole::test {
namespace {

using Out = mpfr_ptr;
using In = mpfr_srcptr;
constexpr mpfr_rnd_t kMode = MPFR_RNDZ;

// Sets the result, and returns whether it is inexact.
using Reference = int (*)(Out, In, In, In);

template <int (*f)(Out, In, mpfr_rnd_t)>
int unary(Out r, In x, In, In) {
  return f(r, x, kMode);
}
template <int (*f)(Out, In, In, mpfr_rnd_t)>
int binary(Out r, In x, In y, In) {
  return f(r, x, y, kMode);
}
template <int (*f)(Out, In, long, mpfr_rnd_t)>
int withInt(Out r, In x, In n, In) {
  return f(r, x, mpfr_get_si(n, kMode), kMode);
}

Real real(In x) { return mpfr_get_ld(x, kMode); }
int set(Out r, Real value) { return mpfr_set_ld(r, value, kMode); }

int rsqrt(Out r, In x, In, In) {
  return mpfr_zero_p(x) ? set(r, 1 / real(x)) : mpfr_rec_sqrt(r, x, kMode);
}
int powr(Out r, In x, In y, In) { return mpfr_nan_p(y) ? set(r, NAN) : mpfr_powr(r, x, y, kMode); }
int reciprocal(Out r, In x, In, In) { return mpfr_ui_div(r, 1, x, kMode); }
int exponent(Out r, In x, In, In) { return set(r, mpfr_regular_p(x) ? mpfr_get_exp(x) : 0); }

constexpr double kExact = 0;
constexpr double kAbsent = -1;

struct Function {
  const char* expression;
  Reference reference;
  double floatUlps;
  double halfUlps;
  const char* operands = "f";  // f for the type under test, i for an int
  const char* options = "";
  Real domain = HUGE_VALL;

  friend std::ostream& operator<<(std::ostream& out, const Function& f) {
    return out << f.expression;
  }
};

constexpr const char* kRounded = "-cl-fp32-correctly-rounded-divide-sqrt";

const Function kFunctions[] = {
    {"x + y", binary<mpfr_add>, kExact, kExact, "ff"},
    {"x - y", binary<mpfr_sub>, kExact, kExact, "ff"},
    {"x * y", binary<mpfr_mul>, kExact, kExact, "ff"},
    {"x / y", binary<mpfr_div>, 2.5, kExact, "ff"},
    {"x / y", binary<mpfr_div>, kExact, kAbsent, "ff", kRounded},
    {"1 / x", reciprocal, 2.5, kExact},
    {"x / 7", [](Out r, In x, In, In) { return mpfr_div_ui(r, x, 7, kMode); }, 2.5, kExact},
    {"fma(x, y, z)", [](Out r, In x, In y, In z) { return mpfr_fma(r, x, y, z, kMode); }, kExact,
     kExact, "fff"},
    {"sqrt(x)", unary<mpfr_sqrt>, 3, kExact},
    {"sqrt(x)", unary<mpfr_sqrt>, kExact, kAbsent, "f", kRounded},
    {"rsqrt(x)", rsqrt, 2, 1},
    {"cbrt(x)", unary<mpfr_cbrt>, 2, 2},
    {"hypot(x, y)", binary<mpfr_hypot>, 4, 2, "ff"},
    {"acos(x)", unary<mpfr_acos>, 4, 2},
    {"acosh(x)", unary<mpfr_acosh>, 4, 2},
    {"acospi(x)", unary<mpfr_acospi>, 5, 2},
    {"asin(x)", unary<mpfr_asin>, 4, 2},
    {"asinh(x)", unary<mpfr_asinh>, 4, 2},
    {"asinpi(x)", unary<mpfr_asinpi>, 5, 2},
    {"atan(x)", unary<mpfr_atan>, 5, 2},
    {"atanh(x)", unary<mpfr_atanh>, 5, 2},
    {"atanpi(x)", unary<mpfr_atanpi>, 5, 2},
    {"atan2(x, y)", binary<mpfr_atan2>, 6, 2, "ff"},
    {"atan2pi(x, y)", binary<mpfr_atan2pi>, 6, 2, "ff"},
    {"cos(x)", unary<mpfr_cos>, 4, 2},
    {"cosh(x)", unary<mpfr_cosh>, 4, 2},
    {"cospi(x)", unary<mpfr_cospi>, 4, 2},
    {"sin(x)", unary<mpfr_sin>, 4, 2},
    {"sinh(x)", unary<mpfr_sinh>, 4, 2},
    {"sinpi(x)", unary<mpfr_sinpi>, 4, 2},
    {"sincos(x, &other)", unary<mpfr_sin>, 4, 2},
    {"sincos(x, &other), other", unary<mpfr_cos>, 4, 2},
    {"tan(x)", unary<mpfr_tan>, 5, 2},
    {"tanh(x)", unary<mpfr_tanh>, 5, 2},
    {"tanpi(x)", unary<mpfr_tanpi>, 6, 2},
    {"erf(x)", unary<mpfr_erf>, 16, 4},
    {"erfc(x)",
     [](Out r, In x, In, In) { return real(x) > 99 ? set(r, 0) : mpfr_erfc(r, x, kMode); }, 16, 4},
    {"tgamma(x)", unary<mpfr_gamma>, 16, 4},
    {"exp(x)", unary<mpfr_exp>, 3, 2},
    {"exp2(x)", unary<mpfr_exp2>, 3, 2},
    {"exp10(x)", unary<mpfr_exp10>, 3, 2},
    {"expm1(x)", unary<mpfr_expm1>, 3, 2},
    {"log(x)", unary<mpfr_log>, 3, 2},
    {"log2(x)", unary<mpfr_log2>, 3, 2},
    {"log10(x)", unary<mpfr_log10>, 3, 2},
    {"log1p(x)", unary<mpfr_log1p>, 2, 2},
    {"pow(x, y)", binary<mpfr_pow>, 16, 4, "ff"},
    {"powr(x, y)", powr, 16, 4, "ff"},
    {"pown(x, y)", withInt<mpfr_pow_si>, 16, 4, "fi"},
    {"rootn(x, y)", withInt<mpfr_rootn_si>, 16, 4, "fi"},
    {"fmod(x, y)", binary<mpfr_fmod>, kExact, kExact, "ff"},
    {"remainder(x, y)", binary<mpfr_remainder>, kExact, kExact, "ff"},
    {"remquo(x, y, &whole), whole & 7",
     [](Out r, In x, In y, In) {
       long quotient = 0;
       mpfr_remquo(r, &quotient, x, y, kMode);
       return set(r, mpfr_nan_p(r) ? 0 : quotient & 7);
     },
     kExact, kExact, "ff"},
    {"ldexp(x, y)", withInt<mpfr_mul_2si>, kExact, kExact, "fi"},
    {"frexp(x, &whole), whole", exponent, kExact, kExact},
    {"frexp(x, &whole)",
     [](Out r, In x, In, In) {
       return mpfr_mul_2si(r, x, mpfr_regular_p(x) ? -mpfr_get_exp(x) : 0, kMode);
     },
     kExact, kExact},
    {"logb(x)", [](Out r, In x, In, In) { return set(r, std::logb(real(x))); }, kExact, kExact},
    {"modf(x, &other)", unary<mpfr_frac>, kExact, kExact},
    {"fdim(x, y)", binary<mpfr_dim>, kExact, kExact, "ff"},
    {"ceil(x)", unary<mpfr_rint_ceil>, kExact, kExact},
    {"floor(x)", unary<mpfr_rint_floor>, kExact, kExact},
    {"trunc(x)", unary<mpfr_rint_trunc>, kExact, kExact},
    {"round(x)", unary<mpfr_rint_round>, kExact, kExact},
    {"rint(x)", unary<mpfr_rint_roundeven>, kExact, kExact},
    {"length((TWO)(x, y))",
     [](Out r, In x, In y, In) {
       return mpfr_nan_p(x) || mpfr_nan_p(y) ? set(r, NAN) : mpfr_hypot(r, x, y, kMode);
     },
     4, 2, "ff"},
    {"half_sin(x)", unary<mpfr_sin>, 8192, kAbsent, "f", "", 0x1p16},
    {"half_tan(x)", unary<mpfr_tan>, 8192, kAbsent, "f", "", 0x1p16},
    {"half_exp(x)", unary<mpfr_exp>, 8192, kAbsent},
    {"half_log(x)", unary<mpfr_log>, 8192, kAbsent},
    {"half_powr(x, y)", powr, 8192, kAbsent, "ff"},
};

// The result with 64 bits, the last of them set if it is inexact, so that it rounds like the truth.
Real referenceAt(const Function& function, const std::vector<Operand>& operands, size_t row) {
  mpfr_t r, in[3];
  mpfr_inits2(64, r, in[0], in[1], in[2], nullptr);
  for (size_t k = 0; k < operands.size(); ++k)
    set(in[k], operands[k].type.value(operands[k].values[row]));
  const bool inexact = function.reference(r, in[0], in[1], in[2]) != 0;
  if (inexact && mpfr_regular_p(r) && mpfr_min_prec(r) < 64) {
    mpfr_signbit(r) ? mpfr_nextbelow(r) : mpfr_nextabove(r);
  }
  const Real result = mpfr_get_ld(r, MPFR_RNDN);
  mpfr_clears(r, in[0], in[1], in[2], nullptr);
  return result;
}

// An infinity counts as the first power of two beyond the range.
Real errorInUlps(const Type& type, Real got, Real wanted) {
  if (std::isnan(got) || std::isnan(wanted))
    return std::isnan(got) == std::isnan(wanted) ? 0 : HUGE_VALL;
  const Real beyond = type.highest() + type.ulp(type.highest());
  if (std::isinf(wanted) || wanted == 0) {
    return got == wanted && std::signbit(got) == std::signbit(wanted) ? 0 : HUGE_VALL;
  }
  const auto limited = [&](Real x) { return std::max(-beyond, std::min(x, beyond)); };
  return std::abs(limited(got) - limited(wanted)) / type.ulp(wanted);
}

double limitFor(const Function& function, const Type& type) {
  if (type.bits == 32) return function.floatUlps;
  // Double has float's limits, but divides and takes roots exactly, as half does.
  return type.bits == 16 || function.halfUlps <= kExact ? function.halfUlps : function.floatUlps;
}

class Math : public testing::TestWithParam<Function> {};

TEST_P(Math, StaysWithinItsLimit) {
  const Function& function = GetParam();
  for (const Type& type : floatTypes()) {
    const double limit = limitFor(function, type);
    if (limit == kAbsent) continue;
    std::vector<Type> types;
    for (const char kind : std::string(function.operands))
      types.push_back(kind == 'i' ? kInt : type);
    const auto operands = operandsOf(types, type.bits == 32 ? 3000 : 500);
    const Column results = evaluate({{type, function.expression}}, operands,
                                    "-DTWO=" + type.name + "2 " + function.options)[0];
    Real worst = 0;
    for (size_t row = 0; row < results.size(); ++row) {
      if (std::abs(type.value(operands[0].values[row])) > function.domain) continue;
      Real wanted = referenceAt(function, operands, row);
      if (limit == kExact) wanted = type.round(wanted, 'e');
      const Real error = errorInUlps(type, type.value(results[row]), wanted);
      worst = std::max(worst, error);
      if (error <= limit) continue;
      ADD_FAILURE() << function << " for" << describe(operands, row) << " is "
                    << describe(type.value(results[row])) << ", not " << describe(wanted) << ": "
                    << error << " ulp";
      break;
    }
    RecordProperty(type.name + "_ulps", std::to_string(worst));
  }
}

INSTANTIATE_TEST_SUITE_P(Every, Math, testing::ValuesIn(kFunctions), [](const auto& test) {
  std::string name = test.param.expression;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name + std::to_string(test.index);
});

// Short functions are repeated for each element and long ones become loops; some have two results.
TEST(Vectors, AgreeWithScalars) {
  for (const Type& type : floatTypes()) {
    std::vector<Expression> expressions;
    for (const char* text :
         {"x / y", "exp(x)", "fmod(x, y)", "fract(x, &other)", "other", "frexp(x, &whole)",
          "ldexp(y, whole)", "nextafter(x, y)", "maxmag(x, y)", "sign(x)"}) {
      expressions.push_back({type, text});
    }
    const auto operands = operandsOf({type, type}, 0);
    const std::vector<Column> scalars = evaluate(expressions, operands);
    for (const int width : {3, 16}) {
      const std::vector<Column> vectors = evaluate(expressions, operands, "", width);
      for (size_t k = 0; k < expressions.size(); ++k) {
        for (size_t row = 0; row < scalars[k].size(); ++row) {
          ASSERT_TRUE(type.same(vectors[k][row], scalars[k][row]))
              << expressions[k].text << " at width " << width << describe(operands, row);
        }
      }
    }
  }
}

TEST(Normalize, KeepsASmallElementBesideAHugeOne) {
  for (const Type& type : floatTypes()) {
    const Real huge = type.ulp(type.highest());
    const auto results = evaluate({{type, "normalize((TWO)(x, y)).y"}},
                                  {{type, {type.pattern(huge * 8)}}, {type, {type.pattern(-3)}}},
                                  "-DTWO=" + type.name + "2");
    EXPECT_LE(errorInUlps(type, type.value(results[0][0]), -3 / std::hypot(huge * 8, 3.L)), 4)
        << type;
  }
}

TEST(Fract, StaysBelowOne) {
  for (const Type& type : floatTypes()) {
    const auto results = evaluate({{type, "fract(x, &other)"}, {type, "other"}},
                                  {{type, {type.pattern(-type.ulp(1) / 16)}}});
    EXPECT_EQ(results[0][0], type.pattern(1) - 1) << type;
    EXPECT_EQ(results[1][0], type.pattern(-1)) << type;
  }
}

TEST(Division, GivesWholeQuotientsExactly) {
  std::vector<Operand> operands{{kFloat, {}}, {kFloat, {}}};
  for (int i = 0; i < 4096; ++i) {
    const auto quotient = i / 64;
    operands[0].values.push_back(kFloat.pattern(quotient * (i % 64 + 1)));
    operands[1].values.push_back(kFloat.pattern(i % 64 + 1));
  }
  const Column results = evaluate({{kFloat, "x / y"}}, operands)[0];
  for (int i = 0; i < 4096; ++i)
    ASSERT_EQ(results[i], kFloat.pattern(i >> 6)) << describe(operands, i);
}

}  // namespace
}  // namespace zeppole::test
