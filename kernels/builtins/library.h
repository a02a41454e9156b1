// Shared by the files of the builtin library. Only scalar overloads are needed: the compiler
// applies them to vectors, and itself expands the builtins that take a few instructions.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))
#define PURE __attribute__((const))
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

// The math unit. Its bounds, from the Tiger Lake PRM, volume 9, "Extended Math Function": 1 ulp for
// rcp and sqrt, 3 for exp2 and rsqrt, 2^-21 for log2 and 0.0008 for sin and cos. That is too loose
// for most of OpenCL's full-precision functions.
PURE float __zep_rcp(float x);
PURE float __zep_sqrt(float x);
PURE float __zep_rsqrt(float x);
PURE float __zep_exp2(float x);
PURE float __zep_log2(float x);
PURE float __zep_sin(float x);
PURE float __zep_cos(float x);

// 2^n, for -126 <= n <= 127.
HELPER float powerOfTwo(int n) { return as_float((n + 127) << 23); }

// x * 2^n with one rounding, for x near 1 and -250 <= n <= 254.
HELPER float scaled(float x, int n) {
  const uint biased = n + 254;
  const uint first = biased >> 1 << 23;
  return x * as_float(first) * as_float((biased << 23) - first);
}

HELPER float withSignOf(float magnitude, float x) {
  return as_float(as_uint(magnitude) ^ (as_uint(x) & 0x80000000));
}

// Horner's rule, highest power first. The coefficients in this library are minimax fits of the
// relative error over the stated range.
HELPER float polynomial(float x, float a, float b) { return fma(a, x, b); }
#define HORNER(parameters, ...)                                           \
  HELPER float polynomial(float x, float a, float b, EXPAND parameters) { \
    return polynomial(x, fma(a, x, b), __VA_ARGS__);                      \
  }
#define EXPAND(...) __VA_ARGS__
HORNER((float c), c)
HORNER((float c, float d), c, d)
HORNER((float c, float d, float e), c, d, e)
HORNER((float c, float d, float e, float f), c, d, e, f)
HORNER((float c, float d, float e, float f, float g), c, d, e, f, g)
HORNER((float c, float d, float e, float f, float g, float h), c, d, e, f, g, h)

// x / y within 1 ulp or so, where y and the quotient are far from the ends of the range.
HELPER float quotient(float x, float y) {
  const float r = __zep_rcp(y);
  const float q = x * r;
  return fma(fma(-y, q, x), r, q);
}

// Shifts right, and leaves a 1 in the lowest bit if any 1 was lost. The count is not negative.
HELPER uint shiftRightSticky(uint x, int count) {
  count = min(count, 31);
  return x >> count | ((x & ((1U << count) - 1)) != 0);
}

// The bits of the float nearest to digits * 2^(exponent - 157), where bit 30 of `digits` is the
// highest one set. With 10 fraction bits, those of the half nearest to digits * 2^(exponent - 45).
HELPER uint roundAndPack(uint digits, int exponent, int fractionBits, uint infinity) {
  const int spare = 30 - fractionBits;
  digits = shiftRightSticky(digits, max(1 - exponent, 0));
  digits = (digits + (1U << (spare - 1)) - 1 + (digits >> spare & 1)) >> spare;
  return min(((uint)clamp(exponent - 1, 0, 255) << fractionBits) + digits, infinity);
}
