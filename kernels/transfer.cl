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
