// The functions that come from libclc, and the corrections that they need. The packer resolves
// libclc_NAME to libclc's NAME.
#include "library.h"

// `r` is libclc's result.
#define BORROW(T, name, corrected)   \
  BUILTIN PURE T libclc_##name(T x); \
  BUILTIN T name(T x) {              \
    const T r = libclc_##name(x);    \
    return corrected;                \
  }
#define PLAIN(T, name) BORROW(T, name, r)
// libclc loses the sign of a zero.
#define ODD(T, name) BORROW(T, name, x == 0 ? x : r)
#define WITH(T, name, Second, second)     \
  BUILTIN T libclc_##name(T x, Second y); \
  BUILTIN T name(T x, Second y) { return libclc_##name(x, second); }

#define FLOAT_AND_DOUBLE(T)                                             \
  PLAIN(T, acosh)                                                       \
  PLAIN(T, acospi)                                                      \
  PLAIN(T, lgamma)                                                      \
  ODD(T, asinh)                                                         \
  ODD(T, asinpi)                                                        \
  ODD(T, atanh)                                                         \
  ODD(T, atanpi)                                                        \
  BORROW(T, sinpi, r == 0 ? 0 * x : r)                                  \
  BORROW(T, cospi, r == 0 ? 0 : r)                                      \
  BORROW(T, tanpi, r != 0 ? r : trunc(x / 2) == x / 2 ? 0 * x : 0 * -x) \
  WITH(T, lgamma_r, int*, y)
FLOAT_AND_DOUBLE(float)
FLOAT_AND_DOUBLE(double)

PLAIN(double, acos)
PLAIN(double, cbrt)
PLAIN(double, cos)
PLAIN(double, cosh)
PLAIN(double, erfc)
PLAIN(double, exp)
PLAIN(double, exp2)
PLAIN(double, exp10)
PLAIN(double, log)
PLAIN(double, log2)
PLAIN(double, log10)
ODD(double, asin)
ODD(double, atan)
ODD(double, erf)
ODD(double, expm1)
ODD(double, log1p)
ODD(double, sin)
ODD(double, sinh)
ODD(double, tan)
ODD(double, tanh)
WITH(double, atan2, double, y)
WITH(double, atan2pi, double, y)
WITH(double, fmod, double, y)
WITH(double, hypot, double, y)
WITH(double, remainder, double, y)
WITH(double, pown, int, y)
WITH(double, rootn, int, y)

// libclc's products overflow for a huge exponent, where any huge even one gives the same result.
HELPER double limited(double y) {
  return fabs(y) > 0x1p70 && isfinite(y) ? copysign(0x1p70, y) : y;
}
WITH(double, pow, double, limited(y))
WITH(double, powr, double, limited(y))

BUILTIN double libclc_sincos(double x, double* cosine);
BUILTIN double sincos(double x, double* cosine) {
  const double r = libclc_sincos(x, cosine);
  return x == 0 ? x : r;
}

BUILTIN double libclc_remquo(double x, double y, int* quotientBits);
BUILTIN double remquo(double x, double y, int* quotientBits) {
  return libclc_remquo(x, y, quotientBits);
}
