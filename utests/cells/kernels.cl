// Each kernel leans on one part of the contract between a compiler and a runtime.

kernel void saxpy(global float* y, global const float* x, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void ids(global uint* out) {
  size_t index = 0;
  for (int d = 2; d >= 0; --d)
    index = index * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  for (int d = 0; d < 3; ++d) {
    uint8 values = (uint8)(get_global_id(d), get_local_id(d), get_group_id(d), get_local_size(d),
                           get_num_groups(d), get_global_size(d), get_global_offset(d), get_work_dim());
    vstore8(values, index * 3 + d, out);
  }
}

typedef struct {
  char small;
  long large;
  short list[3];
} Record;

kernel void values(global int* unusedFirst, global long* out, char c, short s, Record record,
                   int4 vector, long l, int unusedLast) {
  out[0] = c, out[1] = s, out[2] = record.small, out[3] = record.large;
  out[4] = record.list[2], out[5] = vector.w, out[6] = l;
}

kernel void reduce(global int* sums, global const int* in, local char* tags, local int* partial) {
  local int bias[201];  // so large that counting it twice would pass the end of local memory
  int id = get_local_id(0);
  if (id == 0) bias[get_local_size(0)] = get_group_id(0);
  tags[id] = id;
  partial[id] = in[get_global_id(0)];
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) partial[id] += partial[id + step];
  }
  if (id == 0) sums[get_group_id(0)] = partial[0] + bias[128] + tags[get_local_size(0) - 1];
}

constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant int squares[] = {0, 1, 4, 9};
constant int* constant tables[] = {primes + 4, squares};

kernel void constants(global int* out, constant int* scale) {
  int i = get_global_id(0);
  out[i] = tables[i % 2][i / 2 % 4] * scale[i % 3] + primes[i % 8];
}

kernel void privates(global uint* data, int count) {
  uint own[200];
  uint value = data[get_global_id(0)];
  for (int i = 0; i < count; ++i) own[i] = value * i;
  uint sum = 0;
  for (int i = 0; i < count; i += 3) sum += own[(value + i) % count];
  data[get_global_id(0)] = sum;
}

kernel void histogram(global uint* bins, global const uchar* in) {
  local uint own[16];
  int id = get_local_id(0);
  if (id < 16) own[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&own[in[get_global_id(0)] % 16]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 16) atomic_add(&bins[id], own[id]);
}

kernel void collatz(global ulong* data) {
  ulong value = data[get_global_id(0)], steps = 0;
  for (; value != 1; ++steps) value = value % 2 ? 3 * value + 1 : value / 2;
  data[get_global_id(0)] = steps;
}

// No single argument stands behind the pointer, so it needs a 64-bit address.
kernel void either(global short* even, global short* odd, global int* absent) {
  int i = get_global_id(0);
  global short* to = i % 2 ? odd : even;
  to[i / 2] = absent ? -1 : i;
}

kernel void maths(global float4* data) {
  float4 v = data[get_global_id(0)];
  data[get_global_id(0)] = (float4)(sqrt(v.x), exp(v.y), sin(v.z), v.x / v.w);
}

// More live values than registers.
kernel void crowded(global uint* data, int rounds) {
  uint16 v[10];
  size_t first = get_global_id(0) * 10;
#pragma unroll
  for (int i = 0; i < 10; ++i) v[i] = vload16(first + i, data);
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 10; ++i) v[i] += v[(i + 1) % 10] >> 1;
  }
#pragma unroll
  for (int i = 0; i < 10; ++i) vstore16(v[i], first + i, data);
}

kernel void reverse(global uint* data, local uint* room, uint first) {
  room[first + get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = room[first + get_local_size(0) - 1 - get_local_id(0)];
}
