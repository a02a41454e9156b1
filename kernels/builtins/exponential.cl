// Exponentials, logarithms, powers and roots, and the functions that are built on them.
#include "library.h"

#define LN2_LOW -0x1.05c61p-29f
#define LOG2E_LOW 0x1.4ae0cp-26f
#define LOG10_2 0x1.344136p-2f
#define LOG10_2_LOW -0x1.ec10cp-27f
#define LOG2_10 0x1.a934fp1f
// Adding this leaves the nearest integer, plus the 254 that `scaled` adds, in the lowest bits.
#define ROUNDER (0x1.8p23f + 254)

HELPER int wholePart(float rounded) { return as_int(rounded) - as_int(ROUNDER); }

// e^r - 1, for |r| <= ln(2) / 2.
HELPER float nearExpm1(float r) {
  return fma(
      r * r,
      polynomial(r, 0x1.6beba4p-10f, 0x1.1227fcp-7f, 0x1.555674p-5f, 0x1.5554bp-3f, 0x1.fffffep-2f),
      r);
}

// 2^r, for |r| <= 1/2.
HELPER float nearExp2(float r) {
  return polynomial(r, 0x1.41fb36p-13f, 0x1.5f4024p-10f, 0x1.3b2d52p-7f, 0x1.c6aee6p-5f,
                    0x1.ebfbdcp-3f, 0x1.62e43p-1f, 1);
}

// Splits x, which is below 2^8 or so, into n ln(2) + r.
HELPER float splitByLn2(float x, int* n) {
  const float rounded = fma(x, M_LOG2E_F, ROUNDER);
  const float whole = rounded - ROUNDER;
  *n = wholePart(rounded);
  return fma(whole, -LN2_LOW, fma(whole, -M_LN2_F, x));
}

HELPER float keepNan(float x, float result) { return isnan(x) ? x : result; }

BUILTIN float exp(float x) {
  int n;
  const float r = splitByLn2(clamp(x, -105.0f, 89.0f), &n);
  const float near =
      polynomial(r, 0x1.1062cep-7f, 0x1.572afep-5f, 0x1.5557bp-3f, 0x1.fffdfap-2f, 1, 1);
  return keepNan(x, scaled(near, n));
}

BUILTIN float exp2(float x) { return __zep_exp2(x); }

BUILTIN float exp10(float x) {
  const float limited = clamp(x, -46.0f, 39.0f);
  const float rounded = fma(limited, LOG2_10, ROUNDER);
  const float r = fma(limited, 0x1.2f346ep-24f, fma(limited, LOG2_10, ROUNDER - rounded));
  return keepNan(x, scaled(nearExp2(r), wholePart(rounded)));
}

// (e^x - 1) / 4, which is finite wherever sinh(x) is, for -20 <= x <= 90.
HELPER float quarterExpm1(float x) {
  int n;
  const float near = nearExpm1(splitByLn2(x, &n));
  const float scale = powerOfTwo(min(n - 2, 127));
  return fma(near, scale, scale - 0.25f) * (n > 129 ? 2 : 1);
}

HELPER bool isNegligible(float x) { return !(fabs(x) >= 0x1p-26f); }  // or NaN

BUILTIN float expm1(float x) {
  return isNegligible(x) ? x : 4 * quarterExpm1(clamp(x, -20.0f, 89.0f));
}

BUILTIN float sinh(float x) {
  const float t = quarterExpm1(fmin(fabs(x), 90));
  const float small = fmin(t, 0x1p30f);
  return isNegligible(x) ? x : withSignOf(fma(quotient(small, small + 0.25f), 0.5f, 2 * t), x);
}

BUILTIN float cosh(float x) {
  int n;
  const float near = 1 + nearExpm1(splitByLn2(fmin(fabs(x), 90), &n));
  const float halfExp = scaled(near, n - 1);
  return keepNan(x, fma(__zep_rcp(halfExp), 0.25f, halfExp));
}

BUILTIN float tanh(float x) {
  const float t = quarterExpm1(fmin(2 * fabs(x), 20));
  return isNegligible(x) ? x : withSignOf(quotient(t, t + 0.5f), x);
}

// Splits a positive, finite float into 2^exponent * m, where m lies between sqrt(1/2) and sqrt(2).
HELPER float splitNormalNearOne(int bits, float* exponent) {
  const int whole = (bits - as_int(M_SQRT1_2_F)) >> 23;
  *exponent = whole;
  return as_float(bits - (int)((uint)whole << 23));
}

HELPER float splitNearOne(float x, float* exponent) {
  return splitNormalNearOne(x < FLT_MIN ? as_int(x * 0x1p23f) - (23 << 23) : as_int(x), exponent);
}

// (ln(1 + f) - f) / f^2, for 1 + f as splitNearOne gives it.
HELPER float logCurve(float f) {
  return polynomial(f, 0x1.65b636p-4f, -0x1.2500fcp-3f, 0x1.31868ep-3f, -0x1.535dbep-3f,
                    0x1.98d2acp-3f, -0x1.000498p-2f, 0x1.5556f4p-2f, -0x1.fffffap-2f);
}

// The math unit is exact for zero, infinity, NaN and negative numbers.
HELPER float logSpecials(float x, float result) {
  const float rough = __zep_log2(x);
  return fabs(rough) < INFINITY ? result : rough;
}

// The logarithm of x in the base whose logarithms of 2 and of e are given.
HELPER float logarithm(float x, float ofTwo, float ofE) {
  float exponent;
  const float f = splitNearOne(x, &exponent) - 1;
  return logSpecials(x, fma(exponent, ofTwo, fma(logCurve(f) * f, f, f) * ofE));
}

BUILTIN float log(float x) { return logarithm(x, M_LN2_F, 1); }
BUILTIN float log2(float x) { return logarithm(x, 1, M_LOG2E_F); }
BUILTIN float log10(float x) { return logarithm(x, LOG10_2, M_LOG10E_F); }

// What rounding 1 + x loses comes back by the logarithm's slope.
BUILTIN float log1p(float x) {
  const float sum = 1 + x;
  float exponent;
  const float f = splitNormalNearOne(as_int(sum), &exponent) - 1;
  const float lost = (x - (sum - 1)) * __zep_rcp(sum);
  const float result =
      fma(exponent, M_LN2_F, fma(logCurve(f) * f, f, fma(exponent, LN2_LOW, lost)) + f);
  return x == 0 ? x : logSpecials(sum, result);
}

// log2(x) as the sum of two floats, from ln(m) = 2 atanh((m - 1) / (m + 1)).
HELPER float2 wideLog2(float x) {
  float exponent;
  const float f = splitNearOne(x, &exponent) - 1;
  const float r = __zep_rcp(f + 2);
  const float s = f * r;
  const float sLow = fma(-s, f, fma(s, -2, f)) * r;
  const float z = s * s;
  const float curve = polynomial(z, 0x1.320666p-3f, 0x1.995d82p-3f, 0x1.55557cp-2f);
  const float tail = fma(curve * z, s, fma(sLow, z, sLow));
  const float high = fma(s, 2 * M_LOG2E_F, exponent);
  const float low =
      fma(tail, 2 * M_LOG2E_F, fma(s, 2 * LOG2E_LOW, fma(s, 2 * M_LOG2E_F, exponent - high)));
  const float sum = high + low;
  return (float2)(logSpecials(x, sum), low - (sum - high));
}

// x^(y + yLow) for x >= 0. It is NaN where y log2(x) is.
HELPER float power(float x, float y, float yLow) {
  const float2 logarithm = wideLog2(x);
  const float product = y * logarithm.x;
  const float rounded = product + ROUNDER;
  const float r =
      fma(yLow, logarithm.x, fma(y, logarithm.y, fma(y, logarithm.x, ROUNDER - rounded)));
  return fabs(product) < 200 ? scaled(nearExp2(r), wholePart(rounded)) : __zep_exp2(product);
}

BUILTIN float powr(float x, float y) { return power(x, y, 0); }

HELPER float signedPower(float x, float y, float magnitude) {
  const bool whole = trunc(y) == y;
  const bool odd = whole && trunc(y * 0.5f) != y * 0.5f;
  const float result = odd ? withSignOf(magnitude, x) : magnitude;
  return y == 0 || x == 1 || (x == -1 && isinf(y)) ? 1
         : x < 0 && x > -INFINITY && !whole        ? NAN
                                                   : result;
}

BUILTIN float pow(float x, float y) { return signedPower(x, y, power(fabs(x), y, 0)); }

BUILTIN float pown(float x, int n) {
  const float y = n;
  const float magnitude = power(fabs(x), y, (float)(n - convert_int_sat(y)));
  return n == 0 ? 1 : (n & 1) != 0 ? withSignOf(magnitude, x) : magnitude;
}

BUILTIN float rootn(float x, int n) {
  const float y = __zep_rcp(n);
  const float magnitude = power(fabs(x), y, fma(-(float)n, y, 1) * y);
  return n == 0 || (x < 0 && (n & 1) == 0) ? NAN
         : (n & 1) != 0                    ? withSignOf(magnitude, x)
                                           : magnitude;
}

// These two improve the math unit's estimate by a step of Newton's method, which fails only where
// the estimate is exact.
BUILTIN float rsqrt(float x) {
  const float rough = __zep_rsqrt(x);
  const float better = fma(fma(-x * rough, rough, 1), 0.5f * rough, rough);
  return isnan(better) ? rough : better;
}

BUILTIN float cbrt(float x) {
  const bool tiny = fabs(x) < 0x1p-96f;
  const float a = fabs(x) * (tiny ? 0x1p48f : 1);
  const float rough = __zep_exp2(__zep_log2(a) * (1.0f / 3));
  const float square = rough * rough;
  const float better = fma(fma(-square, rough, a) * __zep_rcp(square), 1.0f / 3, rough);
  return withSignOf((isnan(better) ? rough : better) * (tiny ? 0x1p-16f : 1), x);
}

BUILTIN float hypot(float x, float y) {
  const float larger = fmax(fabs(x), fabs(y));
  const uint exponent = clamp(as_uint(larger) & 0x7f800000, 0x00800000U, 0x7e800000U);
  const float scale = as_float(0x7f000000 - exponent);
  x *= scale;
  y *= scale;
  return isinf(larger) ? larger : __zep_sqrt(fma(x, x, y * y)) * as_float(exponent);
}

// erfc(a) for a >= 0, as e^(-a^2) times a function that is smooth in 2 / (2 + a).
HELPER float positiveErfc(float a) {
  a = fmin(a, 10.1f);
  const float t = quotient(2, 2 + a);
  const float u = t - 0.5f;
  const float head = polynomial(u, 0x1.7f335ap-7f, -0x1.147754p-4f, 0x1.7cfddp-5f, 0x1.8ea3a2p-4f);
  const float smooth = t * polynomial(u, head, -0x1.a5b9e2p-4f, -0x1.604b9ap-3f, 0x1.2a7b8p-3f,
                                      0x1.1e2dc6p-1f, 0x1.5fd38ep-1f, 0x1.058672p-1f);
  const float square = a * a;
  int n;
  const float r = splitByLn2(-square, &n) - fma(a, a, -square);
  return scaled(fma(nearExpm1(r), smooth, smooth), n);
}

BUILTIN float erfc(float x) {
  const float tail = positiveErfc(fabs(x));
  return keepNan(x, x < 0 ? 2 - tail : tail);
}

// From 1 on, log2(erfc(x)) is smooth, and the math unit's error in erfc vanishes beside the 1.
BUILTIN float erf(float x) {
  const float near = polynomial(x * x, 0x1.4ae424p-14f, -0x1.a485acp-11f, 0x1.5419ecp-8f,
                                -0x1.b7fbb4p-6f, 0x1.ce2d2p-4f, -0x1.81273ep-2f, 0x1.06eba8p-3f);
  const float far =
      polynomial(fmin(fabs(x), 4) - 1, 0x1.18c14ep-12f, -0x1.59550ap-9f, 0x1.d3966ap-7f,
                 -0x1.ea7a8ep-5f, -0x1.37638ap0f, -0x1.e7532p1f, -0x1.558eaep1f);
  const float beyond = withSignOf(1 - __zep_exp2(far), x);
  const float within = fma(near, x, x);
  return fabs(x) >= 1 ? beyond : within;
}

BUILTIN float native_exp(float x) { return __zep_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp2(float x) { return __zep_exp2(x); }
BUILTIN float native_exp10(float x) { return __zep_exp2(x * LOG2_10); }
BUILTIN float native_log(float x) { return __zep_log2(x) * M_LN2_F; }
BUILTIN float native_log2(float x) { return __zep_log2(x); }
BUILTIN float native_log10(float x) { return __zep_log2(x) * LOG10_2; }
BUILTIN float native_powr(float x, float y) { return __zep_exp2(y * __zep_log2(x)); }
BUILTIN float native_sqrt(float x) { return __zep_sqrt(x); }
BUILTIN float native_rsqrt(float x) { return __zep_rsqrt(x); }
BUILTIN float native_recip(float x) { return __zep_rcp(x); }
BUILTIN float native_divide(float x, float y) { return x * __zep_rcp(y); }

// The half_ functions keep 11 bits everywhere, which the math unit's logarithm does not near 1.
BUILTIN float half_exp(float x) { return native_exp(x); }
BUILTIN float half_exp2(float x) { return native_exp2(x); }
BUILTIN float half_exp10(float x) { return native_exp10(x); }
BUILTIN float half_log(float x) { return log(x); }
BUILTIN float half_log2(float x) { return log2(x); }
BUILTIN float half_log10(float x) { return log10(x); }
BUILTIN float half_powr(float x, float y) { return __zep_exp2(y * log2(x)); }
BUILTIN float half_sqrt(float x) { return __zep_sqrt(x); }
BUILTIN float half_rsqrt(float x) { return __zep_rsqrt(x); }
BUILTIN float half_recip(float x) { return __zep_rcp(x); }
BUILTIN float half_divide(float x, float y) { return x / y; }

// The compiler prefers relaxed_NAME to NAME under -cl-unsafe-math-optimizations.
// exp has no such form: near 0 it is allowed 3 ulp, all of which the math unit may take.
BUILTIN float relaxed_exp10(float x) { return native_exp10(x); }
BUILTIN float relaxed_powr(float x, float y) { return native_powr(x, y); }
BUILTIN float relaxed_pow(float x, float y) { return signedPower(x, y, native_powr(fabs(x), y)); }
