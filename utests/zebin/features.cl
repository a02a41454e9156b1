// Uses most of what a Zebin can describe. The test compiles it with Intel's compiler.
constant int table[4] = {1, 2, 3, 5};
constant int* constant pointers[2] = {&table[0], &table[3]};
global int zeros[100];

typedef struct {
  int first;
  char rest[9];
} Record;

__attribute__((reqd_work_group_size(16, 1, 1))) __attribute__((vec_type_hint(float4)))
kernel void buffers(global float* restrict out, Record record, local int* shared, int count) {
  int i = get_global_id(0);
  int own[300];
  for (int j = 0; j < count; ++j) own[j] = j * count;
  shared[i] = *pointers[count];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = own[i] + record.rest[i] + shared[count] + zeros[i]++;
  printf("item %d\n", i);
}

kernel void images(read_only image2d_t from, write_only image2d_t to, sampler_t given) {
  const sampler_t fixed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  int2 at = (int2)(get_global_id(0), get_image_width(from));
  write_imagef(to, at, read_imagef(from, given, at) + read_imagef(from, fixed, at));
}
