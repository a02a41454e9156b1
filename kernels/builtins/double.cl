// IEEE 754 double precision on the bits, rounded to nearest even, with denormals. The compiler
// calls these by name for what the hardware lacks.
#include "library.h"

#define SIGN 0x8000000000000000UL
#define INFINITE 0x7ff0000000000000UL
#define QUIET_NAN 0x7ff8000000000000UL
#define ONE 0x3ff0000000000000UL
#define RARE(condition) __builtin_expect(condition, false)

HELPER ulong magnitude(ulong x) { return x & ~SIGN; }
HELPER int exponentField(ulong x) { return (uint)(x >> 52) & 0x7ff; }
HELPER bool isNan(ulong x) { return magnitude(x) > INFINITE; }
HELPER bool isInfinite(ulong x) { return magnitude(x) == INFINITE; }
HELPER bool isZero(ulong x) { return magnitude(x) == 0; }
HELPER bool isSpecial(ulong x) { return magnitude(x) - 1 >= INFINITE - 1; }  // any of those three

HELPER ulong shiftRightSticky(ulong x, int count) {
  count = min(count, 63);
  return x >> count | (x << 1 << (63 - count) != 0);
}

// The value digits * 2^(exponent - 1085). A normal one has bit 62 as its highest, and then the
// exponent is that of the encoding.
typedef struct {
  ulong digits;
  int exponent;
} Number;

HELPER Number normal(ulong digits, int exponent) {
  const int shift = (int)clz(digits) - 1;
  return (Number){digits << shift, exponent - shift};
}

HELPER Number raw(ulong x) {
  const int exponent = max(exponentField(x), 1);
  return (Number){(magnitude(x) - ((ulong)(exponent - 1) << 52)) << 10, exponent};
}

HELPER Number unpack(ulong x) {
  const Number n = raw(x);
  return RARE(exponentField(x) == 0) ? normal(n.digits, n.exponent) : n;
}

HELPER ulong pack(ulong sign, Number n) {
  if (RARE(n.exponent < 1)) n = (Number){shiftRightSticky(n.digits, 1 - n.exponent), 1};
  const ulong rounded = (n.digits + 0x1ff + ((uint)n.digits >> 10 & 1)) >> 10;
  return (sign & SIGN) | (n.exponent > 2046 ? INFINITE : ((ulong)(n.exponent - 1) << 52) + rounded);
}

ulong __double_add(ulong x, ulong y) {
  const bool swap = magnitude(x) < magnitude(y);
  const ulong larger = swap ? y : x, smaller = swap ? x : y;
  const Number a = raw(larger), b = raw(smaller);
  const ulong aligned = shiftRightSticky(b.digits >> 1, a.exponent - b.exponent);
  const ulong sum = (a.digits >> 1) + ((long)(x ^ y) < 0 ? -aligned : aligned);
  if (RARE(a.exponent == 0x7ff)) return isNan(larger) || (x ^ y) == SIGN ? QUIET_NAN : larger;
  return sum == 0 ? x & y & SIGN : pack(larger, normal(sum, a.exponent + 1));
}

// A product of which a factor is zero, infinite or NaN.
HELPER ulong specialProduct(ulong x, ulong y) {
  const bool zero = isZero(x) || isZero(y), infinite = isInfinite(x) || isInfinite(y);
  return isNan(x) || isNan(y) || (zero && infinite) ? QUIET_NAN
                                                    : ((x ^ y) & SIGN) | (zero ? 0 : INFINITE);
}

ulong __double_multiply(ulong x, ulong y) {
  if (RARE(isSpecial(x) || isSpecial(y))) return specialProduct(x, y);
  const Number a = unpack(x), b = unpack(y);
  const ulong high = mul_hi(a.digits, b.digits << 1) | (a.digits * (b.digits << 1) != 0);
  const bool low = high >> 62 == 0;
  return pack(x ^ y, (Number){low ? high << 1 : high, a.exponent + b.exponent - 1022 - low});
}

typedef struct {
  ulong high, low;
} Wide;

HELPER Wide shiftRightSticky(Wide x, int count) {
  if (count >= 64) return (Wide){0, shiftRightSticky(x.high, count - 64) | (x.low != 0)};
  return (Wide){x.high >> count, x.high << 1 << (63 - count) | shiftRightSticky(x.low, count)};
}

HELPER Wide negated(Wide x) { return (Wide){-x.high - (x.low != 0), -x.low}; }

ulong __double_fma(ulong x, ulong y, ulong z) {
  if (RARE(isSpecial(x) || isSpecial(y))) {
    const ulong product = specialProduct(x, y);
    if (isZero(product)) return isZero(z) ? product & z : z;
    return isNan(z) || (product ^ z) == SIGN ? QUIET_NAN : product;
  }
  if (RARE(exponentField(z) == 0x7ff)) return z;
  // Both terms stay below bit 62 of the high word, so their sum keeps clear of the sign.
  const Number a = unpack(x), b = unpack(y), c = unpack(z);
  const Wide product = {mul_hi(a.digits, b.digits), a.digits * b.digits};
  const Wide addend = {c.digits >> 1, 0};
  const int productExponent = a.exponent + b.exponent - 1021;
  const int addendExponent = isZero(z) ? -4096 : c.exponent + 1;
  const bool productLeads = productExponent >= addendExponent;
  const Wide leading = productLeads ? product : addend;
  Wide other =
      shiftRightSticky(productLeads ? addend : product, (int)abs(productExponent - addendExponent));
  if ((long)(x ^ y ^ z) < 0) other = negated(other);
  Wide sum = {leading.high + other.high + (leading.low + other.low < other.low),
              leading.low + other.low};
  const ulong sign = (productLeads ? x ^ y : z) ^ sum.high;
  if ((long)sum.high < 0) sum = negated(sum);
  int exponent = max(productExponent, addendExponent);
  if (RARE(sum.high == 0)) {
    if (sum.low == 0) return 0;
    sum = (Wide){sum.low >> 1, sum.low << 63};
    exponent -= 63;
  }
  const int shift = (int)clz(sum.high) - 1;
  const ulong digits = sum.high << shift | sum.low >> 1 >> (63 - shift) | (sum.low << shift != 0);
  return pack(sign, (Number){digits, exponent - shift});
}

HELPER ulong specialQuotient(ulong x, ulong y) {
  return specialProduct(x, isZero(y) || isInfinite(y) ? y ^ INFINITE : y);
}

// Long division, 19 bits a step. A float estimate of each digit is at most 1 too low, and the next
// step takes that up.
ulong __double_divide(ulong x, ulong y) {
  if (RARE(isSpecial(x) || isSpecial(y))) return specialQuotient(x, y);
  const Number a = unpack(x), b = unpack(y);
  const ulong divisor = b.digits >> 10;
  const float reciprocal = __zep_rcp((float)(uint)(divisor >> 22)) * (0x1p19f - 0x1p-2f);
  ulong rest = a.digits >> 10, digits = 0;
  for (int step = 0; step < 3; ++step) {
    const uint digit = (uint)((float)(uint)(rest >> 23) * 2 * reciprocal);
    rest = (rest << 19) - digit * divisor;
    digits = (digits << 19) + digit;
  }
  while (rest >= divisor) {
    rest -= divisor;
    ++digits;
  }
  return pack(x ^ y, normal(digits | (rest != 0), a.exponent - b.exponent + 1028));
}

HELPER ulong specialRoot(ulong x) { return isZero(x) || x == INFINITE ? x : QUIET_NAN; }

// A bit a step.
ulong __double_sqrt(ulong x) {
  if (RARE(x - 1 >= INFINITE - 1)) return specialRoot(x);
  const Number a = unpack(x);
  ulong bits = (a.exponent & 1) != 0 ? a.digits : a.digits << 1, root = 0, rest = 0;
  for (int step = 0; step < 55; ++step) {
    rest = rest << 2 | bits >> 62;
    bits <<= 2;
    const ulong trial = root << 2 | 1;
    root = root << 1 | (rest >= trial);
    rest -= rest >= trial ? trial : 0;
  }
  return pack(0, (Number){root << 8 | (rest != 0), (a.exponent + 1023) >> 1});
}

// The two functions for hardware that has doubles work on numbers near 1, where no step overflows.
HELPER double nearOne(ulong digits, bool doubled) {
  return as_double((digits >> 10) + ((ulong)(1022 + doubled) << 52));
}

// Newton's method leaves the right quotient or a neighbour, and the exact remainder tells which.
ulong __double_native_divide(ulong x, ulong y) {
  if (RARE(isSpecial(x) || isSpecial(y))) return specialQuotient(x, y);
  const Number a = unpack(x), b = unpack(y);
  const bool low = a.digits < b.digits;
  const double n = nearOne(a.digits, low), d = nearOne(b.digits, false);
  double r = __zep_rcp((float)d);
  r = fma(fma(-d, r, 1), r, r);
  double q = n * r;
  q = fma(fma(-d, q, n), r, q);
  const double miss = fma(-d, q, n);
  q += fabs(miss) > d * 0x1p-53 ? copysign(0x1p-52, miss) : 0;
  const double rest = fma(-d, q, n);
  const ulong digits = ((as_ulong(q) - (1022UL << 52)) << 10) + ((rest > 0) - (rest < 0));
  return pack(x ^ y, (Number){digits, a.exponent - b.exponent + 1023 - low});
}

// Goldschmidt's iteration, and Tuckerman's test of the neighbours.
ulong __double_native_sqrt(ulong x) {
  if (RARE(x - 1 >= INFINITE - 1)) return specialRoot(x);
  const Number a = unpack(x);
  const double m = nearOne(a.digits, (a.exponent & 1) == 0);
  const double seed = __zep_rsqrt((float)m);
  const double miss = fma(-m * seed, 0.5 * seed, 0.5);
  const double rough = fma(m * seed, miss, m * seed);
  const double root = fma(fma(-rough, rough, m), fma(0.5 * seed, miss, 0.5 * seed), rough);
  const ulong bits = as_ulong(root);
  const int step = fma(-as_double(bits - 1), root, m) <= 0 ? -1 : fma(-as_double(bits + 1), root, m) > 0;
  return bits + step + ((ulong)((a.exponent - 1023) >> 1) << 52);
}

// Orders numbers as integers, with both zeros equal.
HELPER long rank(ulong x) { return (long)x < 0 ? -magnitude(x) : x; }

// 1 for equal, 2 for greater, 4 for less and 8 for unordered, as in LLVM's predicates.
uint __double_compare(ulong x, ulong y) {
  return isNan(x) || isNan(y) ? 8 : rank(x) == rank(y) ? 1 : rank(x) > rank(y) ? 2 : 4;
}

ulong __double_min(ulong x, ulong y) {
  return isNan(x) || (!isNan(y) && rank(y) < rank(x)) ? y : x;
}
ulong __double_max(ulong x, ulong y) {
  return isNan(x) || (!isNan(y) && rank(y) > rank(x)) ? y : x;
}

// The bits below the point, for a magnitude of at least 1.
HELPER ulong fractionMask(ulong x) {
  return 0xfffffffffffffUL >> clamp(exponentField(x) - 1023, 0, 52);
}

HELPER ulong roundOff(ulong x, bool awayFromZero) {
  if (magnitude(x) < ONE) return (x & SIGN) | (awayFromZero && !isZero(x) ? ONE : 0);
  return (x + (awayFromZero ? fractionMask(x) : 0)) & ~fractionMask(x);
}

ulong __double_trunc(ulong x) { return roundOff(x, false); }
ulong __double_floor(ulong x) { return roundOff(x, (long)x < 0); }
ulong __double_ceil(ulong x) { return roundOff(x, (long)x >= 0); }

ulong __double_rint(ulong x) {
  const ulong unit = fractionMask(x) + 1;
  const ulong twice = 2 * (x & fractionMask(x));
  return roundOff(x, magnitude(x) < ONE ? magnitude(x) > 0x3fe0000000000000UL
                                        : twice + ((x & unit) != 0) > unit);
}

ulong __double_from_ulong(ulong x) {
  const bool top = (long)x < 0;
  return x == 0 ? 0 : pack(0, normal(top ? x >> 1 | (x & 1) : x, 1085 + top));
}

ulong __double_from_long(long x) { return (x & SIGN) | __double_from_ulong(abs(x)); }

// These two saturate, and give 0 for NaN.
ulong __double_to_ulong(ulong x) {
  if (x < ONE || x > INFINITE) return 0;
  return exponentField(x) > 1086 ? ULONG_MAX : (x << 11 | SIGN) >> (1086 - exponentField(x));
}

long __double_to_long(ulong x) {
  const ulong negative = (long)x >> 63;
  return (min(__double_to_ulong(magnitude(x)), LONG_MAX - negative) ^ negative) - negative;
}

ulong __double_from_float(float x) {
  const bool denormal = fabs(x) < FLT_MIN;
  const uint bits = as_uint(fabs(denormal ? x * 0x1p24f : x));
  const uint excess = bits == 0 ? 0 : bits >= 0x7f800000 ? 1792 : denormal ? 896 - 24 : 896;
  return ((ulong)(as_uint(x) & 0x80000000) << 32) | (((ulong)bits << 29) + ((ulong)excess << 52));
}

HELPER uint narrow(ulong x, int bias, int fractionBits, uint infinity) {
  const uint digits = ((uint)(x >> 22) & 0x3fffffff) | 0x40000000 | ((x & 0x3fffff) != 0);
  return isNan(x) ? infinity | 1U << (fractionBits - 1)
                  : roundAndPack(digits, exponentField(x) - 1023 + bias, fractionBits, infinity);
}

float __double_to_float(ulong x) {
  return as_float(((uint)(x >> 32) & 0x80000000) | narrow(x, 127, 23, 0x7f800000));
}

half __double_to_half(ulong x) {
  return as_half((ushort)((x >> 48 & 0x8000) | narrow(x, 15, 10, 0x7c00)));
}

BUILTIN double rsqrt(double x) { return 1 / sqrt(x); }
