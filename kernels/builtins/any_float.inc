// The builtins that are the same for half, float and double. Included once for each, with REAL, the
// integer UNSIGNED of its size, FRACTION_BITS and BIAS defined.
#define BITS(x) __builtin_astype(x, UNSIGNED)
#define FROM_BITS(x) __builtin_astype((UNSIGNED)(x), REAL)
#define POWER_OF_TWO(n) FROM_BITS((UNSIGNED)((n) + BIAS) << FRACTION_BITS)
#define VECTOR(n) JOIN(REAL, n)

BUILTIN REAL sign(REAL x) { return isnan(x) ? 0 : x == 0 ? x : copysign((REAL)1, x); }

BUILTIN REAL smoothstep(REAL low, REAL high, REAL x) {
  const REAL t = clamp((x - low) / (high - low), (REAL)0, (REAL)1);
  return t * t * fma(t, (REAL)-2, (REAL)3);
}

BUILTIN REAL fdim(REAL x, REAL y) { return x <= y ? 0 : x - y; }

BUILTIN REAL maxmag(REAL x, REAL y) {
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

BUILTIN REAL minmag(REAL x, REAL y) {
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

// Adding the number just below one half carries exactly the halves and what is above them.
BUILTIN REAL round(REAL x) { return trunc(x + copysign(FROM_BITS(BITS((REAL)0.5f) - 1), x)); }

BUILTIN REAL fract(REAL x, REAL* whole) {
  *whole = floor(x);
  const REAL fraction = fmin(x - *whole, FROM_BITS(BITS((REAL)1) - 1));
  return isnan(x) || x == 0 ? x : isinf(x) ? copysign((REAL)0, x) : fraction;
}

BUILTIN REAL modf(REAL x, REAL* whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? 0 : x - *whole, x);
}

BUILTIN REAL nan(UNSIGNED code) { return FROM_BITS(BITS((REAL)NAN) | (code & (UNSIGNED)-1 >> 1)); }

BUILTIN REAL nextafter(REAL x, REAL y) {
  const REAL next =
      x == 0 ? copysign(FROM_BITS(1), y) : FROM_BITS(BITS(x) + ((x < y) == (x > 0) ? 1 : -1));
  return isunordered(x, y) ? x + y : x == y ? y : next;
}

BUILTIN REAL frexp(REAL x, int* exponent) {
  const bool denormal = fabs(x) < POWER_OF_TWO(1 - BIAS);
  const REAL normal = denormal ? x * POWER_OF_TWO(FRACTION_BITS) : x;
  const int excess = (int)(BITS(fabs(normal)) >> FRACTION_BITS) - (BIAS - 1);
  const bool plain = x != 0 && isfinite(x);
  *exponent = plain ? excess - (denormal ? FRACTION_BITS : 0) : 0;
  return plain ? FROM_BITS(BITS(normal) - ((UNSIGNED)excess << FRACTION_BITS)) : x;
}

BUILTIN int ilogb(REAL x) {
  int exponent;
  frexp(x, &exponent);
  return x == 0 ? FP_ILOGB0 : isfinite(x) ? exponent - 1 : INT_MAX;
}

BUILTIN REAL logb(REAL x) {
  return x == 0 ? (REAL)-INFINITY : isfinite(x) ? (REAL)ilogb(x) : fabs(x);
}

// The first product is exact, so the result is rounded once.
BUILTIN REAL ldexp(REAL x, int n) {
  int exponent;
  const REAL fraction = frexp(x, &exponent);
  exponent = clamp(exponent + clamp(n, -4 * BIAS, 4 * BIAS), -BIAS - FRACTION_BITS - 1, BIAS + 2);
  return fraction * POWER_OF_TWO(exponent / 2) * POWER_OF_TWO(exponent - exponent / 2);
}

BUILTIN VECTOR(3) cross(VECTOR(3) p, VECTOR(3) q) { return mad(p.yzx, q.zxy, -p.zxy * q.yzx); }
BUILTIN VECTOR(4) cross(VECTOR(4) p, VECTOR(4) q) { return (VECTOR(4))(cross(p.xyz, q.xyz), 0); }

BUILTIN REAL length(REAL p) { return fabs(p); }
BUILTIN REAL distance(REAL p, REAL q) { return fabs(p - q); }
BUILTIN REAL normalize(REAL p) { return isnan(p) ? p : sign(p); }

#if BIAS == 15
#define GEOMETRY(n)                                                           \
  BUILTIN half length(half##n p) { return fast_length(convert_float##n(p)); } \
  BUILTIN half distance(half##n p, half##n q) {                               \
    return fast_distance(convert_float##n(p), convert_float##n(q));           \
  }                                                                           \
  BUILTIN half##n normalize(half##n p) { return convert_half##n(normalize(convert_float##n(p))); }
#else
// By the recurrence, with the product's rounding errors summed beside it.
BUILTIN REAL tgamma(REAL x) {
  const REAL limit = BIAS == 127 ? 44 : 190;
  if (!(x < limit)) return x * INFINITY;
  const REAL whole = rint(x);
  const REAL f = x - whole;
  if (x == 0) return 1 / x;
  if (x == whole && x < 0) return NAN;
  if (x < -limit) return (convert_long(floor(x)) & 1) != 0 ? -(REAL)0 : 0;
  // The scale keeps a long product finite.
  const REAL scale = fabs(x) > 20 ? POWER_OF_TWO(-BIAS * 3 / 4) : 1;
  REAL product = scale, lost = 0;
  for (int k = min((int)whole, 1); k < max((int)whole, 1); ++k) {
    const REAL factor = f + k, next = product * factor;
    lost = fma(lost, factor, fma(product, factor, -next));
    product = next;
  }
  product += lost;
  const REAL near = reciprocalGamma(f);
  return (whole > 0 ? product : scale) / (near * (whole > 0 ? scale : product));
}

// The power of two that brings a vector into range, if its square overflows or loses precision.
HELPER bool isOutOfRange(REAL square) {
  return __builtin_expect(square < POWER_OF_TWO(FRACTION_BITS - BIAS) || isinf(square), false);
}
HELPER int rescaling(REAL square) { return square < 1 ? BIAS * 3 / 4 : -BIAS * 3 / 4; }

#define GEOMETRY(n)                                                         \
  BUILTIN REAL length(VECTOR(n) p) {                                        \
    const REAL square = dot(p, p);                                          \
    if (!isOutOfRange(square)) return sqrt(square);                         \
    p *= POWER_OF_TWO(rescaling(square));                                   \
    return sqrt(dot(p, p)) * POWER_OF_TWO(-rescaling(square));              \
  }                                                                         \
  BUILTIN REAL distance(VECTOR(n) p, VECTOR(n) q) { return length(p - q); } \
  BUILTIN VECTOR(n) normalize(VECTOR(n) p) {                                \
    const REAL square = dot(p, p);                                          \
    if (!isOutOfRange(square)) return p * rsqrt(square);                    \
    if (all(p == 0)) return p;                                              \
    const bool infinite = any(isinf(p));                                    \
    if (infinite) p = copysign(isinf(p) ? (VECTOR(n))1 : (VECTOR(n))0, p);  \
    const REAL scale = infinite ? 1 : POWER_OF_TWO(rescaling(square));      \
    const REAL r = rsqrt(dot(p * scale, p * scale));                        \
    return scale > 1 ? p * scale * r : p * r * scale;                       \
  }
#endif
GEOMETRY(2)
GEOMETRY(3)
GEOMETRY(4)

#undef GEOMETRY
#undef REAL
#undef UNSIGNED
#undef FRACTION_BITS
#undef BIAS
