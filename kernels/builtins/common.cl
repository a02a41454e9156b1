// Common and geometric functions, and those that take floats apart.
#include "library.h"

#define FAST_GEOMETRY(T)                                               \
  BUILTIN float fast_length(T p) { return __zep_sqrt(dot(p, p)); }     \
  BUILTIN float fast_distance(T p, T q) { return fast_length(p - q); } \
  BUILTIN T fast_normalize(T p) {                                      \
    const float square = dot(p, p);                                    \
    return p * (square == 0 ? 1 : __zep_rsqrt(square));                \
  }
FAST_GEOMETRY(float)
FAST_GEOMETRY(float2)
FAST_GEOMETRY(float3)
FAST_GEOMETRY(float4)

static constant double kReciprocalGamma[] = {0x1.5ec1275340197p-28,
                                             0x1.5372033fab1cbp-28,
                                             -0x1.b9af0d0892934p-23,
                                             0x1.3045d6e44720dp-20,
                                             -0x1.4faca92f845e7p-20,
                                             -0x1.51cef9e68440bp-16,
                                             0x1.0c8a78a9e1af1p-13,
                                             -0x1.c364fccf31d2ap-13,
                                             -0x1.317112cdf1782p-10,
                                             0x1.d919c527225ddp-8,
                                             -0x1.3b4af284842acp-7,
                                             -0x1.59af103c33358p-5,
                                             0x1.5512320b43fbfp-3,
                                             -0x1.5815e8fa27070p-5,
                                             -0x1.4fcf4026afa2ep-1,
                                             0x1.2788cfc6fb619p-1,
                                             1};

// 1 / Gamma(1 + f), for |f| <= 1/2.
HELPER float reciprocalGamma(float f) {
  return fma(f,
             polynomial(f, -0x1.15cf4ap-10f, 0x1.d10702p-8f, -0x1.3c44c4p-7f, -0x1.597f64p-5f,
                        0x1.5513f2p-3f, -0x1.581914p-5f, -0x1.4fcf44p-1f, 0x1.2788dp-1f),
             1);
}

HELPER double reciprocalGamma(double f) {
  double sum = 0;
  for (int i = 0; i < sizeof kReciprocalGamma / sizeof(double); ++i)
    sum = fma(sum, f, kReciprocalGamma[i]);
  return sum;
}

#define REAL float
#define UNSIGNED uint
#define FRACTION_BITS 23
#define BIAS 127
#include "any_float.inc"

#define REAL half
#define UNSIGNED ushort
#define FRACTION_BITS 10
#define BIAS 15
#include "any_float.inc"

#define REAL double
#define UNSIGNED ulong
#define FRACTION_BITS 52
#define BIAS 1023
#include "any_float.inc"
