// Common shapes of GPU work outside linear algebra and neural networks.

kernel void histogram(global uint* bins, global const uchar4* in, int count) {
  local uint own[256];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) {
    uchar4 v = in[i];
    atomic_inc(own + v.x), atomic_inc(own + v.y), atomic_inc(own + v.z), atomic_inc(own + v.w);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(bins + get_local_id(0), own[get_local_id(0)]);
}

kernel void nbody(global float4* pull, global const float4* bodies, int count) {
  float3 own = bodies[get_global_id(0)].xyz, sum = 0;
  for (int i = 0; i < count; ++i) {
    float3 d = bodies[i].xyz - own;
    float inverse = rsqrt(dot(d, d) + 0.1f);
    sum += d * (bodies[i].w * inverse * inverse * inverse);
  }
  pull[get_global_id(0)] = (float4)(sum, 0);
}

kernel void sparse_gemv(global float* y, global const int* starts, global const int* columns,
                        global const float* values, global const float* x) {
  int row = get_global_id(0);
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

kernel void prefix_sum(global int* out, global const int* in) {
  local int sums[128];
  int id = get_local_id(0);
  sums[id] = in[get_global_id(0)];
  for (int step = 1; step < 128; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int earlier = id >= step ? sums[id - step] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[id] += earlier;
  }
  out[get_global_id(0)] = sums[id];
}

kernel void hash_rounds(global ulong* out, global const ulong* in, int rounds) {
  ulong x = in[get_global_id(0)];
  for (int i = 0; i < rounds; ++i) x = rotate(x ^ x >> 29, 17UL) * 0x9E3779B97F4A7C15UL + i;
  out[get_global_id(0)] = x;
}
