// The driver's copy and fill kernels, one for each element size. A work-item moves one element of
// a box. `pitches` holds the row and slice pitch of the destination, then those of the source, in
// elements. A fill has source pitches of zero, and a `mask` that repeats its pattern.

#define DEFINE_COPY(name, type)                                                          \
  kernel void name(global type* to, global const type* from, uint4 pitches, uint mask) { \
    const uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);         \
    to[x + y * pitches.s0 + z * pitches.s1] =                                            \
        from[(x & mask) + y * pitches.s2 + z * pitches.s3];                              \
  }

DEFINE_COPY(copy1, uchar)
DEFINE_COPY(copy4, uint)
DEFINE_COPY(copy16, uint4)

// `side` holds the row pitch, which bits of an offset within a tile come from x, and the box's
// corner. A linear side has no such bits.
uint offsetOf(uint4 side, uint x, uint y) {
  x += side.s2;
  y += side.s3;
  if (side.s1 == 0) return x + y * side.s0;
  uint offset = 0;
  for (uint bit = 0; bit < 12; ++bit) {
    const uint isX = side.s1 >> bit & 1;
    offset |= ((isX ? x : y) & 1) << bit;
    x >>= isX;
    y >>= 1 - isX;
  }
  return offset + (x << 12) + (y * side.s0 << (12 - popcount(side.s1)));
}

// Moves the bytes of a 2D box to or from a tiled image.
kernel void retile(global uchar* to, global const uchar* from, uint8 sides, uint mask) {
  const uint x = get_global_id(0), y = get_global_id(1);
  to[offsetOf(sides.lo, x, y)] = from[offsetOf(sides.hi, x & mask, y)];
}
