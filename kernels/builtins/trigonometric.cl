// Sine, cosine and tangent, and their inverses.
#include "library.h"

#define HALF_PI_LOW -0x1.777a5cp-25f

typedef struct {
  float angle;  // within about pi/4 of zero
  uint quadrant;
} Reduced;

// Cody and Waite's method, with pi/2 in three parts. It is exact enough below 2^16.
HELPER Reduced reduceSmall(float x) {
  const float rounded = fma(x, M_2_PI_F, 0x1.8p23f);
  const float n = rounded - 0x1.8p23f;
  return (Reduced){fma(n, 0x1.ee59dap-50f, fma(n, -HALF_PI_LOW, fma(n, -M_PI_2_F, x))),
                   as_uint(rounded)};
}

HELPER uint funnel(uint high, uint low, uint shift) {
  return high << shift | low >> 1 >> (31 - shift);
}

// Payne and Hanek's method: only 96 bits of 2/pi reach the fraction of x * 2/pi.
HELPER Reduced reduceLarge(float x) {
  const uint position = (as_uint(x) >> 23) - 120;
  const uint word = position >> 5, shift = position & 31;
  const uint bits[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                       0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
  uint window[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    window[i] = bits[i];
#pragma unroll
    for (int w = 1; w <= 4; ++w) window[i] = word >= w ? bits[w + i] : window[i];
  }
  const uint digits = (as_uint(x) & 0x7fffff) | 0x800000;
  const ulong product = upsample(digits * funnel(window[0], window[1], shift),
                                 mul_hi(digits, funnel(window[2], window[3], shift))) +
                        (ulong)digits * funnel(window[1], window[2], shift);
  // The fraction's sign says whether to round the quadrant up.
  const int high = (int)(product >> 30);
  const float head = high & ~0xff;
  const float tail = fma((float)(uint)(product << 2), 0x1p-32f, (float)(high & 0xff));
  const float sum = head + tail;
  const float lost =
      fma((float)(uint)(product << 2), 0x1p-32f, (float)(high & 0xff) + (head - sum));
  const float angle = fma(sum, M_PI_2_F, fma(sum, HALF_PI_LOW, lost * M_PI_2_F)) * 0x1p-32f;
  return (Reduced){x < INFINITY ? angle : NAN, (uint)(product >> 62) + ((uint)high >> 31)};
}

HELPER Reduced reduce(float x) {
  if (__builtin_expect(fabs(x) >= 0x1p16f, false)) return reduceLarge(fabs(x));
  return reduceSmall(fabs(x));
}

// The sine of the angle, so many quadrants further on.
HELPER float sine(Reduced x, uint quadrants) {
  quadrants += x.quadrant;
  const float z = x.angle * x.angle;
  const float s =
      fma(polynomial(z, -0x1.992becp-13f, 0x1.1106fcp-7f, -0x1.555544p-3f) * z, x.angle, x.angle);
  const float c = polynomial(z, 0x1.98f21p-16f, -0x1.6c0754p-10f, 0x1.55553ap-5f, -0.5f, 1);
  return withSignOf((quadrants & 1) != 0 ? c : s, as_float(quadrants << 30));
}

HELPER float tangent(Reduced x) {
  const float z = x.angle * x.angle;
  const float curve = polynomial(z, 0x1.3a4438p-7f, 0x1.6bd788p-9f, 0x1.93bfp-6f, 0x1.b50fecp-5f,
                                 0x1.11316ap-3f, 0x1.5554ccp-2f);
  const float t = fma(curve * z, x.angle, x.angle);
  return (x.quadrant & 1) != 0 ? quotient(-1, t) : t;
}

BUILTIN float sin(float x) { return withSignOf(sine(reduce(x), 0), x); }
BUILTIN float cos(float x) { return sine(reduce(x), 1); }
BUILTIN float tan(float x) { return withSignOf(tangent(reduce(x)), x); }

BUILTIN float sincos(float x, float* cosine) {
  const Reduced reduced = reduce(x);
  *cosine = sine(reduced, 1);
  return withSignOf(sine(reduced, 0), x);
}

// Beyond 2^16 any value of the function will do, but only an infinity or a NaN may give a NaN.
HELPER Reduced reduceInRange(float x) { return reduceSmall(fabs(x) <= 0x1p16f ? fabs(x) : x - x); }

BUILTIN float half_sin(float x) { return withSignOf(sine(reduceInRange(x), 0), x); }
BUILTIN float half_cos(float x) { return sine(reduceInRange(x), 1); }
BUILTIN float half_tan(float x) { return withSignOf(tangent(reduceInRange(x)), x); }

// Relaxed maths still asks for 2^-11, which is more than the math unit gives.
BUILTIN float relaxed_sin(float x) { return sine(reduceSmall(x), 0); }
BUILTIN float relaxed_cos(float x) { return sine(reduceSmall(x), 1); }
BUILTIN float relaxed_tan(float x) { return tangent(reduceSmall(x)); }

BUILTIN float relaxed_sincos(float x, float* cosine) {
  *cosine = relaxed_cos(x);
  return relaxed_sin(x);
}

BUILTIN float native_sin(float x) { return __zep_sin(x); }
BUILTIN float native_cos(float x) { return __zep_cos(x); }
BUILTIN float native_tan(float x) { return __zep_sin(x) * __zep_rcp(__zep_cos(x)); }

// atan(t) for 0 <= t <= 1.
HELPER float nearAtan(float t) {
  const float z = t * t;
  const float curve = polynomial(z, 0x1.7eb6fp-9f, -0x1.0c1e8p-6f, 0x1.61f2ep-5f, -0x1.35521ap-4f,
                                 0x1.b4df08p-4f, -0x1.230a98p-3f, 0x1.9978ecp-3f, -0x1.5554dcp-2f);
  return fma(curve * z, t, t);
}

BUILTIN float atan(float x) {
  const bool steep = fabs(x) > 1;
  const float angle = nearAtan(steep ? __zep_rcp(fabs(x)) : fabs(x));
  return withSignOf(steep ? M_PI_2_F - (angle - HALF_PI_LOW) : angle, x);
}

// The angle of (x, y), in a unit of which a half turn has `halfTurn`.
HELPER float angleOf(float y, float x, float halfTurn) {
  const float larger = fmax(fabs(x), fabs(y)), smaller = fmin(fabs(x), fabs(y));
  float angle = nearAtan(smaller / larger) * (halfTurn / M_PI_F);
  angle = smaller == 0 ? 0 : smaller == larger ? halfTurn / 4 : angle;
  angle = fabs(y) > fabs(x) ? halfTurn / 2 - angle : angle;
  angle = signbit(x) ? halfTurn - angle : angle;
  return isunordered(x, y) ? NAN : withSignOf(angle, y);
}

BUILTIN float atan2(float y, float x) { return angleOf(y, x, M_PI_F); }
BUILTIN float atan2pi(float y, float x) { return angleOf(y, x, 1); }

// asin(|x|) up to 1/2. Beyond, asin(sqrt((1 - |x|) / 2)), which is half of acos(|x|).
HELPER float foldedAsin(float x) {
  const bool far = fabs(x) > 0.5f;
  const float z = far ? fma(fabs(x), -0.5f, 0.5f) : x * x;
  const float rough = __zep_sqrt(z);
  const float root = z == 0 ? 0 : fma(fma(-rough, rough, z), 0.5f * __zep_rcp(rough), rough);
  const float t = far ? root : fabs(x);
  const float curve =
      polynomial(z, 0x1.59d9e6p-5f, 0x1.8ba34ap-6f, 0x1.748c5p-5f, 0x1.33014ep-4f, 0x1.5555cap-3f);
  return fma(curve * z, t, t);
}

BUILTIN float asin(float x) {
  const float folded = foldedAsin(x);
  return withSignOf(fabs(x) > 0.5f ? fma(folded, -2, M_PI_2_F) : folded, x);
}

BUILTIN float acos(float x) {
  const float folded = foldedAsin(x);
  return x > 0.5f    ? 2 * folded
         : x < -0.5f ? fma(folded, -2, M_PI_F)
                     : M_PI_2_F - withSignOf(folded, x);
}
