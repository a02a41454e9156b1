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
