// Each release adds its build of this file here, and every later one must still run it:
//   zeppolec --device tgl -o VERSION-tgl.zebin source.cl
constant int weights[] = {3, 5, 7, 11};

kernel void reverse(global int* data, local int* room, int bias) {
  local int last;
  int id = get_local_id(0);
  if (id == 0) last = get_local_size(0) - 1;
  room[id] = data[id] * weights[id % 4];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[id] = room[last - id] + bias;
}
