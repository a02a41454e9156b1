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
