// Neural-network operators, written as an inference library would: sizes are arguments, and tensors
// are row-major.

// Combines one value from each item of the group, and gives all of them the result.
#define DEFINE_GROUP_REDUCE(name, combine)                         \
  float name(float value, local float* room) {                     \
    int id = get_local_id(0);                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                  \
    room[id] = value;                                              \
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {  \
      barrier(CLK_LOCAL_MEM_FENCE);                                \
      if (id < step) room[id] = combine(room[id], room[id + step]); \
    }                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                  \
    return room[0];                                                \
  }
#define ADD(a, b) ((a) + (b))
DEFINE_GROUP_REDUCE(group_sum, ADD)
DEFINE_GROUP_REDUCE(group_max, fmax)

#define EACH_IN_GROUP(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))

float sigmoid(float x) { return 1.0f / (1.0f + exp(-x)); }

// The mean, and the inverse of the standard deviation.
float2 moments(global const float* in, int count, local float* room) {
  float sum = 0, squares = 0;
  EACH_IN_GROUP(i, count) sum += in[i], squares += in[i] * in[i];
  float mean = group_sum(sum, room) / count;
  return (float2)(mean, rsqrt(group_sum(squares, room) / count - mean * mean + 1e-5f));
}

kernel void softmax(global float* out, global const float* in, int width) {
  local float room[64];
  in += get_group_id(0) * width, out += get_group_id(0) * width;
  float top = -INFINITY, sum = 0;
  EACH_IN_GROUP(i, width) top = fmax(top, in[i]);
  top = group_max(top, room);
  EACH_IN_GROUP(i, width) sum += exp(in[i] - top);
  sum = group_sum(sum, room);
  EACH_IN_GROUP(i, width) out[i] = exp(in[i] - top) / sum;
}

kernel void layer_norm(global float* out, global const float* in, global const float* scale,
                       global const float* bias, int width) {
  local float room[64];
  size_t row = get_group_id(0) * width;
  float2 m = moments(in + row, width, room);
  EACH_IN_GROUP(i, width) out[row + i] = (in[row + i] - m.x) * m.y * scale[i] + bias[i];
}

kernel void instance_norm(global float4* out, global const float4* in, global const float* scale,
                          int quads, int channels) {
  local float room[64];
  int plane = get_group_id(0);
  float2 m = moments((global const float*)(in + plane * quads), quads * 4, room);
  float factor = m.y * scale[plane % channels];
  EACH_IN_GROUP(i, quads) out[plane * quads + i] = (in[plane * quads + i] - m.x) * factor;
}

kernel void group_norm(global float* out, global const float* in, global const float* scale,
                       int area, int channelsInGroup) {
  local float room[64];
  int count = area * channelsInGroup, first = get_group_id(0) * count;
  float2 m = moments(in + first, count, room);
  EACH_IN_GROUP(i, count) out[first + i] = (in[first + i] - m.x) * m.y * scale[(first + i) / area];
}

kernel void l2_norm(global float* out, global const float* in, int channels) {
  size_t x = get_global_id(0), area = get_global_size(0);
  float squares = 0;
  for (int c = 0; c < channels; ++c) squares += in[c * area + x] * in[c * area + x];
  float factor = rsqrt(fmax(squares, 1e-12f));
  for (int c = 0; c < channels; ++c) out[c * area + x] = in[c * area + x] * factor;
}

kernel void reduce_mean(global float* out, global const float* in, int length, int inner) {
  int x = get_global_id(0), outer = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < length; ++i) sum += in[(outer * length + i) * inner + x];
  out[outer * inner + x] = sum / length;
}

kernel void argmax(global int* out, global const float* in, int width) {
  global const float* row = in + get_global_id(0) * width;
  int best = 0;
  for (int i = 1; i < width; ++i)
    if (row[i] > row[best]) best = i;
  out[get_global_id(0)] = best;
}

// Each item computes 4 x 4 elements.
kernel void batched_gemm(global float* c, global const float* a, global const float* b, int m, int n,
                         int k) {
  int column = get_global_id(0) * 4, row = get_global_id(1) * 4, batch = get_global_id(2);
  a += (batch * m + row) * k, b += batch * k * n + column, c += (batch * m + row) * n + column;
  float4 sum[4] = {0, 0, 0, 0};
  for (int i = 0; i < k; ++i) {
    float4 right = vload4(0, b + i * n);
    for (int r = 0; r < 4; ++r) sum[r] += a[r * k + i] * right;
  }
  for (int r = 0; r < 4; ++r) vstore4(sum[r], 0, c + r * n);
}

// A 3 x 3 x 3 filter over cubes, padded with zeros.
kernel void conv3d(global float* out, global const float* in, constant float* weights, int size,
                   int channels) {
  int x = get_global_id(0), y = get_global_id(1);
  int z = get_global_id(2) % size, filter = get_global_id(2) / size;
  float sum = 0;
  for (int c = 0; c < channels; ++c)
    for (int k = 0; k < 3; ++k)
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i) {
          int u = x + i - 1, v = y + j - 1, w = z + k - 1;
          if (u >= 0 && u < size && v >= 0 && v < size && w >= 0 && w < size)
            sum += in[((c * size + w) * size + v) * size + u] *
                   weights[(filter * channels + c) * 27 + k * 9 + j * 3 + i];
        }
  out[(get_global_id(2) * size + y) * size + x] = sum;
}

// The transpose of a strided 3 x 3 x 3 convolution, for one output channel.
kernel void deconv3d(global float* out, global const float* in, global const float* weights,
                     int size, int channels, int stride) {
  int3 at = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
  float sum = 0;
  for (int k = at.z % stride; k < 3 && k <= at.z; k += stride)
    for (int j = at.y % stride; j < 3 && j <= at.y; j += stride)
      for (int i = at.x % stride; i < 3 && i <= at.x; i += stride) {
        int3 from = (at - (int3)(i, j, k)) / stride;
        for (int c = 0; c < channels; ++c)
          sum += in[((c * size + from.z) * size + from.y) * size + from.x] *
                 weights[c * 27 + k * 9 + j * 3 + i];
      }
  out[(at.z * get_global_size(1) + at.y) * get_global_size(0) + at.x] = sum;
}

kernel void lstm_cell(global float* hidden, global const float* cell, global const float* in,
                      global const float4* weights, int inputs) {
  int unit = get_global_id(0), units = get_global_size(0), batch = get_global_id(1);
  float4 gates = 0;
  for (int i = 0; i < inputs; ++i) gates += in[batch * inputs + i] * weights[i * units + unit];
  float next = sigmoid(gates.y) * cell[batch * units + unit] + sigmoid(gates.x) * tanh(gates.z);
  hidden[batch * units + unit] = sigmoid(gates.w) * tanh(next);
}

kernel void gru_cell(global float* out, global const float* hidden, global const float* in,
                     global const float* weights) {
  int unit = get_global_id(0), units = get_global_size(0), batch = get_global_id(1);
  float3 state = 0, given = vload3(batch * units + unit, in);
  for (int i = 0; i < units; ++i) state += hidden[batch * units + i] * vload3(i * units + unit, weights);
  float update = sigmoid(given.y + state.y);
  float candidate = tanh(given.z + sigmoid(given.x + state.x) * state.z);
  out[batch * units + unit] = mix(candidate, hidden[batch * units + unit], update);
}

kernel void gelu(global float4* out, global const float4* in) {
  float4 x = in[get_global_id(0)];
  out[get_global_id(0)] = 0.5f * x * (1.0f + erf(x * M_SQRT1_2_F));
}

kernel void mish(global float* out, global const float* in) {
  float x = in[get_global_id(0)];
  out[get_global_id(0)] = x * tanh(log1p(exp(x)));
}

kernel void quantized_prelu(global uchar8* out, global const uchar8* in, float slope, int zero) {
  float8 x = convert_float8(convert_int8(in[get_global_id(0)]) - zero);
  out[get_global_id(0)] = convert_uchar8_sat_rte(select(x, x * slope, x < 0) + (float)zero);
}

kernel void resize_bilinear(global float* out, global const float* in, int size, float scale) {
  int x = get_global_id(0), y = get_global_id(1);
  float2 at = clamp(((float2)(x, y) + 0.5f) * scale - 0.5f, 0.0f, size - 1.0f);
  int2 low = convert_int2(at), high = min(low + 1, size - 1);
  float2 part = at - convert_float2(low);
  float top = mix(in[low.y * size + low.x], in[low.y * size + high.x], part.x);
  float bottom = mix(in[high.y * size + low.x], in[high.y * size + high.x], part.x);
  out[y * get_global_size(0) + x] = mix(top, bottom, part.y);
}

int reflect(int i, int size) { return i < 0 ? -i : i >= size ? 2 * size - 2 - i : i; }

kernel void pad_reflect(global float* out, global const float* in, int size, int margin) {
  int x = get_global_id(0), y = get_global_id(1);
  out[y * get_global_size(0) + x] = in[reflect(y - margin, size) * size + reflect(x - margin, size)];
}

kernel void depth_to_space(global short* out, global const short* in, int size, int block) {
  int x = get_global_id(0), y = get_global_id(1);
  int channel = y % block * block + x % block;
  out[y * size * block + x] = in[(channel * size + y / block) * size + x / block];
}

kernel void compare_select(global float4* out, global const float4* a, global const float4* b,
                           global const char4* mask) {
  size_t i = get_global_id(0);
  out[i] = select(a[i], b[i], isgreater(a[i], b[i]) & (convert_int4(mask[i]) != 0));
}
