// The functions of Intel's extensions, which Clang's table of builtins lacks. A build reads this
// only if it needs them.
#define __FUNCTION __attribute__((overloadable, convergent))
#define __SHUFFLES(T)                                    \
  __FUNCTION T intel_sub_group_shuffle(T, uint);         \
  __FUNCTION T intel_sub_group_shuffle_xor(T, uint);     \
  __FUNCTION T intel_sub_group_shuffle_down(T, T, uint); \
  __FUNCTION T intel_sub_group_shuffle_up(T, T, uint);   \
  __FUNCTION T intel_sub_group_broadcast(T, uint);
#define __VECTOR_SHUFFLES(T) \
  __SHUFFLES(T)              \
  __SHUFFLES(T##2) __SHUFFLES(T##3) __SHUFFLES(T##4) __SHUFFLES(T##8) __SHUFFLES(T##16)
#define __OPERATION(T, op)                             \
  __FUNCTION T intel_sub_group_reduce_##op(T);         \
  __FUNCTION T intel_sub_group_scan_inclusive_##op(T); \
  __FUNCTION T intel_sub_group_scan_exclusive_##op(T);
#define __NARROW(T) __VECTOR_SHUFFLES(T) __OPERATION(T, add) __OPERATION(T, min) __OPERATION(T, max)
#define __BLOCK(T, V, suffix)                                                           \
  __FUNCTION V intel_sub_group_block_read##suffix(const __global T*);                   \
  __FUNCTION V intel_sub_group_block_read##suffix(const __local T*);                    \
  __FUNCTION void intel_sub_group_block_write##suffix(__local T*, V);                   \
  __FUNCTION V intel_sub_group_block_read##suffix(__read_only image2d_t, int2);         \
  __FUNCTION void intel_sub_group_block_write##suffix(__global T*, V);                  \
  __FUNCTION void intel_sub_group_block_write##suffix(__write_only image2d_t, int2, V); \
  __READ_WRITE(                                                                         \
      __FUNCTION V intel_sub_group_block_read##suffix(__read_write image2d_t, int2);    \
      __FUNCTION void intel_sub_group_block_write##suffix(__read_write image2d_t, int2, V);)
#define __BLOCKS(T, suffix) \
  __BLOCK(T, T, suffix)     \
  __BLOCK(T, T##2, suffix##2) __BLOCK(T, T##4, suffix##4) __BLOCK(T, T##8, suffix##8)
#ifdef __opencl_c_read_write_images
#define __READ_WRITE(declarations) declarations
#else
#define __READ_WRITE(declarations)
#endif

__NARROW(char)
__NARROW(uchar)
__NARROW(short)
__NARROW(ushort)
__VECTOR_SHUFFLES(int)
__VECTOR_SHUFFLES(uint)
__VECTOR_SHUFFLES(float)
__SHUFFLES(long)
__SHUFFLES(ulong)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#ifdef cl_khr_fp64
__SHUFFLES(double)
#endif
__BLOCKS(uint, )
__BLOCKS(uint, _ui)
__BLOCKS(ulong, _ul)
__BLOCKS(ushort, _us)
__BLOCKS(uchar, _uc)
__BLOCK(ushort, ushort16, _us16)
__BLOCK(uchar, uchar16, _uc16)

#define __BFLOAT16(n)                                                                         \
  __attribute__((overloadable)) ushort##n intel_convert_bfloat16##n##_as_ushort##n(float##n); \
  __attribute__((overloadable)) float##n intel_convert_as_bfloat16##n##_float##n(ushort##n);
__BFLOAT16()
__BFLOAT16(2)
__BFLOAT16(3)
__BFLOAT16(4)
__BFLOAT16(8)
__BFLOAT16(16)

#ifdef cl_intel_subgroup_matrix_multiply_accumulate
#define __PRODUCT(factors, k, A, B, Sum) \
  __FUNCTION Sum intel_sub_group_##factors##_matrix_mad_k##k(A, B##8, Sum);
#define __ROWS(factors, k, A, B, Sum)    \
  __PRODUCT(factors, k, A, B, Sum)       \
  __PRODUCT(factors, k, A##2, B, Sum##2) \
  __PRODUCT(factors, k, A##4, B, Sum##4) __PRODUCT(factors, k, A##8, B, Sum##8)
#define __SIGNS(bits, k, A)                  \
  __ROWS(i##bits##_i##bits, k, A, int, int)  \
  __ROWS(i##bits##_u##bits, k, A, uint, int) \
  __ROWS(u##bits##_i##bits, k, u##A, int, int) __ROWS(u##bits##_u##bits, k, u##A, uint, int)
#define __MATRICES(A) \
  __SIGNS(8, 32, A)   \
  __SIGNS(4, 64, A) __ROWS(f16_f16, 16, A, int, float) __ROWS(bf16_bf16, 16, A, int, float)
// A row of the first factor has 32 bytes, which the lanes of the least sub-group share. Only one
// form suits a GPU, but libraries such as oneDNN name both in functions that they never call.
__MATRICES(int)
__MATRICES(short)
__ROWS(bf16_bf16, 16, short, int, short)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__ROWS(f16_f16, 16, short, int, half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
