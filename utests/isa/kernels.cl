// Makes Intel's compiler emit a wide range of instructions and messages.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void arithmetic(global float4* f, global long* l, global uchar4* c, global half* h) {
  size_t i = get_global_id(0);
  f[i] = pow(sin(f[i]), floor(f[i + 1])) / sqrt(f[i + 2]);
  l[i] = l[i] * l[i + 1] / (l[i + 2] >> c[i].x) + popcount(l[i]) + clz((int)l[i] % (int)i);
  c[i] = add_sat(rotate(c[i], c[i + 1]), convert_uchar4_sat_rte(f[i]));
  h[i] = fma(h[i], h[i + 1], (half)f[i].x);
}

kernel void memory(global int* g, global long* wide, constant int* table, local int* shared) {
  int own[64];
  size_t i = get_local_id(0);
  for (int k = 0; k < g[0]; ++k) {
    own[k & 63] = table[k] + intel_sub_group_shuffle(g[i], k);
    if (own[g[k] & 63] < 0) break;
  }
  shared[i] = own[g[i] & 63] + intel_sub_group_block_read((global uint*)g);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  atomic_cmpxchg(shared, g[i], atomic_inc(g));
  atom_add(wide + i, *(global int*)wide[1] + shared[i ^ 1]);
}

kernel void blocks(read_only image2d_t in, write_only image2d_t out, int2 at) {
  intel_sub_group_block_write4(out, at, intel_sub_group_block_read4(in, at));
}

kernel void images(read_only image2d_t in, write_only image3d_t out, sampler_t sampler) {
  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  write_imagef(out, at, read_imagef(in, sampler, convert_float2(at.xy)) + read_imagef(in, at.xy));
}

#ifdef cl_khr_fp64
kernel void doubles(global double* d, global float* f, global long* l, global short* s) {
  size_t i = get_global_id(0);
  d[i] = fma(d[i], d[i + 1], sqrt(d[i + 2])) / floor(d[i + 3]) + f[i] + l[i] + s[i];
  f[i] = d[i + 4] > 1 ? d[i + 5] : fmax(d[i + 6], 2);
  l[i] = d[i + 7];
}
#endif

kernel void groups(global uint* g, global ushort* narrow, local uint* shared) {
  size_t i = get_global_id(0);
  uint v = g[i];
  v += sub_group_reduce_add(v) + sub_group_scan_inclusive_max(v) + sub_group_any(v > 3);
  v = bitselect(v, g[i + 1], g[i + 2]) + mul_hi(v, g[i + 3]) + g[i + 4] + narrow[i];
  intel_sub_group_block_write2(g, (uint2)(v, sub_group_broadcast(v, g[0])));
  vstore3((uint3)(v), i, shared);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  narrow[i] = atomic_xchg((global float*)g, 1) + atomic_min(shared, v);
}

#ifdef cl_intel_subgroup_matrix_multiply_accumulate
#if WIDE_REGISTERS
#define ROW short
#define LANES 16
#else
#define ROW int
#define LANES 8
#endif
#define JOIN(a, b) a##b
#define ROWS(type, count) JOIN(type, count)
__attribute__((intel_reqd_sub_group_size(LANES))) kernel void matrices(
    global ROWS(ROW, 8) * a, global int8* b, global int8* c, global float8* f) {
  size_t i = get_global_id(0);
  c[i] = intel_sub_group_i8_i8_matrix_mad_k32(a[i], b[i], c[i]);
  c[i + 1].lo = intel_sub_group_i4_u4_matrix_mad_k64(a[i].lo, as_uint8(b[i]), 0);
  f[i] = intel_sub_group_bf16_bf16_matrix_mad_k16(a[i], b[i], f[i]);
  f[i].lo = intel_sub_group_f16_f16_matrix_mad_k16(a[i].hi, b[i], f[i].lo);
  b[i].x = intel_convert_bfloat16_as_ushort(f[i].x) + intel_convert_as_bfloat16_float(b[i].y);
}
#endif
