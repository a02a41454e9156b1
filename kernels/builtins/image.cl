// Reads through a sampler. All parameters but the coordinates are constants in the end.
#include "library.h"

uint4 __zep_image_sample(uint image, uint sampler, float u, float v, float r);
uint4 __zep_image_load(uint image, int u, int v, int r);
uint __zep_image_info(uint object, uint what);

// As zebin::ArgType numbers them; backend/front/builtins/image.cpp checks that.
enum { kWidth = 19, kArraySize = 22, kNormalized = 28, kNearestWithBorder = 29 };

HELPER int clampLayer(uint image, int layer) {
  return clamp(layer, 0, (int)__zep_image_info(image, kArraySize) - 1);
}

// A border's colour is a float, so integers at a border come from a load, which gives zero outside.
uint4 __sample_at_texel(uint image, uint sampler, int u, int v, int r, uint dimensions,
                        uint isArray, uint integers) {
  if (!integers || !__zep_image_info(sampler, kNearestWithBorder)) {
    return __zep_image_sample(image, sampler, u, v, r);
  }
  if (isArray && dimensions == 1) v = clampLayer(image, v);
  if (isArray && dimensions == 2) r = clampLayer(image, r);
  return __zep_image_load(image, u, v, r);
}

HELPER int texelAt(uint image, uint sampler, float x, uint axis, uint dimensions, uint isArray) {
  if (axis >= dimensions) return isArray ? clampLayer(image, convert_int_sat_rte(x)) : 0;
  const float size = __zep_image_info(image, kWidth + axis);
  return convert_int_sat_rtn(__zep_image_info(sampler, kNormalized) ? x * size : x);
}

// The sampler rounds coordinates to a few fraction bits, which would pull those just below zero
// into the image.
HELPER float snap(float x, bool wanted) { return wanted && x < 0 ? -1 : x; }

uint4 __sample_at_point(uint image, uint sampler, float u, float v, float r, uint dimensions,
                        uint isArray, uint integers) {
  const bool border = __zep_image_info(sampler, kNearestWithBorder);
  if (integers && border) {
    return __zep_image_load(image, texelAt(image, sampler, u, 0, dimensions, isArray),
                            texelAt(image, sampler, v, 1, dimensions, isArray),
                            texelAt(image, sampler, r, 2, dimensions, isArray && dimensions == 2));
  }
  return __zep_image_sample(image, sampler, snap(u, border), snap(v, border && dimensions > 1),
                            snap(r, border && dimensions > 2));
}
