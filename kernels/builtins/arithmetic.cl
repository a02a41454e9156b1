// The operators and conversions that the hardware lacks. The compiler calls these by name.
#include "library.h"

// The scale, about 1 / sqrt(y), keeps the reciprocal and every product in range. One correction
// then makes exact quotients such as 6 / 3 exact, unless it meets an infinity or a zero.
float __divide(float x, float y) {
  const float scale = as_float(0x5f000000 - (as_uint(y) >> 1 & 0x3f800000));
  x *= scale;
  y *= scale;
  const float r = __zep_rcp(y);
  const float rough = x * r;
  const float better = fma(fma(-y, rough, x), r, rough);
  return fabs(better) > 0 ? better : rough;
}

// For operands that were halves, and a result that will be one.
float __divide_half(float x, float y) {
  const float better = quotient(x, y);
  return fabs(better) > 0 ? better : x * __zep_rcp(y);
}

float __divide_exact(float x, float y) {
  int xExponent, yExponent;
  const float xFraction = frexp(fabs(x), &xExponent);
  const float yFraction = frexp(fabs(y), &yExponent);
  const float rough = xFraction * __zep_rcp(yFraction);
  const uint sign = (as_uint(x) ^ as_uint(y)) & 0x80000000;
  if (rough == 0 || !isfinite(rough)) return as_float(as_uint(rough) | sign);
  // A guess that is too low by less than 128 leaves a remainder that fits 32 bits.
  const uint numerator = (uint)(xFraction * 0x1p24f);
  const uint denominator = (uint)(yFraction * 0x1p24f);
  const uint guess = (uint)(rough * 0x1p26f) - 64;
  const uint rest = (numerator << 26) - guess * denominator;
  const uint digits = (guess + rest / denominator) | (rest % denominator != 0);
  const int shift = clz(digits) - 1;
  return as_float(
      sign | roundAndPack(digits << shift, xExponent - yExponent + 131 - shift, 23, 0x7f800000));
}

// The corrected root or one of its neighbours is the right one, and their residuals tell which.
float __sqrt_exact(float x) {
  const bool tiny = x < 0x1p-64f;
  x *= tiny ? 0x1p64f : 1;
  float root = __zep_sqrt(x);
  if (x > 0 && x < INFINITY) {
    root = fma(fma(-root, root, x), 0.5f * __zep_rcp(root), root);
    const float below = as_float(as_uint(root) - 1);
    const float above = as_float(as_uint(root) + 1);
    root = fma(-below, root, x) <= 0 ? below : fma(-above, root, x) > 0 ? above : root;
  }
  return root * (tiny ? 0x1p-32f : 1);
}

float __ulong_to_float(ulong x) {
  const uint shift = clz((uint)(x >> 32));
  x <<= shift;
  return (float)((uint)(x >> 32) | min((uint)x, 1U)) * powerOfTwo(32 - (int)shift);
}

float __long_to_float(long x) {
  return withSignOf(__ulong_to_float(abs(x)), as_float((int)(x >> 32)));
}

// These two saturate, and give 0 for NaN.
ulong __float_to_ulong(float x) {
  const uint high = convert_uint_sat(x * 0x1p-32f);
  return upsample(high, x >= 0x1p64f ? UINT_MAX : convert_uint_sat(fma((float)high, -0x1p32f, x)));
}

long __float_to_long(float x) {
  const ulong negative = (long)(as_int(x) >> 31);
  const ulong magnitude = min(__float_to_ulong(fabs(x)), LONG_MAX - negative);
  return (magnitude ^ negative) - negative;
}

// Two estimates that are never too high, of 20 bits each, leave the quotient at most 1 short.
uint __divide_uint(uint x, uint y) {
  const float reciprocal = __zep_rcp((float)y) * (1 - 0x1p-21f);
  const uint first = convert_uint_sat((float)x * reciprocal);
  x -= first * y;
  const uint second = convert_uint_sat((float)x * reciprocal);
  return first + second + (x - second * y >= y);
}

int __divide_int(int x, int y) {
  const uint negative = (x ^ y) >> 31;
  return (__divide_uint(abs(x), abs(y)) ^ negative) - negative;
}

// Each round takes away an estimate that is never too high, and gains some 20 bits.
ulong __divide_ulong(ulong x, ulong y) {
  if ((x | y) >> 32 == 0) return (uint)x / (uint)y;
  const float reciprocal = __zep_rcp(__ulong_to_float(y)) * (1 - 0x1p-20f);
  ulong result = 0;
  while (x >= y && y != 0) {
    const ulong part = __float_to_ulong(fmax(__ulong_to_float(x) * reciprocal, 1));
    result += part;
    x -= part * y;
  }
  return result;
}

long __divide_long(long x, long y) {
  const ulong negative = (x ^ y) >> 63;
  return (__divide_ulong(abs(x), abs(y)) ^ negative) - negative;
}

BUILTIN ulong mul_hi(ulong x, ulong y) {
  const ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
  const ulong first = x1 * y0 + (x0 * y0 >> 32);
  const ulong second = x0 * y1 + (uint)first;
  return x1 * y1 + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long x, long y) {
  return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x);
}

BUILTIN ulong mad_hi(ulong x, ulong y, ulong z) { return mul_hi(x, y) + z; }
BUILTIN long mad_hi(long x, long y, long z) { return mul_hi(x, y) + (ulong)z; }

BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) {
  return mul_hi(x, y) != 0 ? ULONG_MAX : add_sat(x * y, z);
}

BUILTIN long mad_sat(long x, long y, long z) {
  const ulong low = (ulong)x * y + z;
  const long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
  return high == (long)low >> 63 ? low : (high >> 63) ^ LONG_MAX;
}

// What is left of |x| after division by |y|, exactly, and the low bits of the quotient.
HELPER float reduce(float x, float y, uint* times) {
  const uint xBits = as_uint(fabs(x)), yBits = as_uint(fabs(y));
  *times = 0;
  if (!isfinite(x) || isnan(y) || y == 0) return NAN;
  if (xBits < yBits) return fabs(x);
  const int xExponent = max(xBits >> 23, 1U), yExponent = max(yBits >> 23, 1U);
  const uint divisor = yBits - ((yExponent - 1) << 23);
  uint rest = xBits - ((xExponent - 1) << 23);
  int bitsLeft = xExponent - yExponent;
  do {
    const int step = min(bitsLeft, 8);
    const uint part = (rest << step) / divisor;
    rest = (rest << step) - part * divisor;
    *times = (*times << step) + part;
    bitsLeft -= step;
  } while (bitsLeft > 0);
  return scaled((float)rest, yExponent - 150);
}

BUILTIN float fmod(float x, float y) {
  uint times;
  return withSignOf(reduce(x, y, &times), x);
}

BUILTIN float remquo(float x, float y, int* quotientBits) {
  uint times;
  const float rest = reduce(x, y, &times);
  const float other = fabs(y) - rest;
  const bool up = rest > other || (rest == other && (times & 1) != 0);
  const int low = (times + up) & 127;
  *quotientBits = signbit(x) != signbit(y) ? -low : low;
  return withSignOf(up ? -other : rest, x);
}

BUILTIN float remainder(float x, float y) {
  int unused;
  return remquo(x, y, &unused);
}
