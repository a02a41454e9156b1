// The language extensions and OpenCL C 3.0 features that work from source to result. The compiler
// enables exactly these, and the driver reports them beside its own API extensions.
#pragma once

#include <cstdint>
#include <string_view>

#include "zeppole/device.h"

namespace zeppole {

struct Extension {
  std::string_view name;
  uint8_t major = 1;
  uint8_t minor = 0;
  bool needsFp64 = false;  // offered only when double precision is
  bool Features::* needs = nullptr;

  constexpr bool isOffered(const Device& device, bool fp64) const {
    return (!needsFp64 || fp64) && (!needs || device.features.*needs);
  }
};

// The compiler reads SPIR-V from 1.0 up to this version.
inline constexpr uint32_t kSpirvMinorVersion = 4;

inline constexpr Extension kLanguageExtensions[] = {
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
    {"cl_khr_int64_base_atomics"},
    {"cl_khr_int64_extended_atomics"},
    {"cl_khr_fp16"},
    {"cl_khr_fp64", 1, 0, true},
    {"cl_khr_extended_bit_ops"},
    {"cl_khr_integer_dot_product", 2},
    {"cl_ext_float_atomics"},
    {"cl_khr_3d_image_writes"},
    {"cl_khr_depth_images"},
    {"cl_khr_image2d_from_buffer"},
    {"cl_intel_planar_yuv"},
    {"cl_khr_subgroups"},
    {"cl_khr_subgroup_extended_types"},
    {"cl_khr_subgroup_non_uniform_vote"},
    {"cl_khr_subgroup_ballot"},
    {"cl_khr_subgroup_non_uniform_arithmetic"},
    {"cl_khr_subgroup_shuffle"},
    {"cl_khr_subgroup_shuffle_relative"},
    {"cl_khr_subgroup_clustered_reduce"},
    {"cl_khr_subgroup_rotate"},
    {"cl_intel_required_subgroup_size"},
    {"cl_intel_subgroups"},
    {"cl_intel_subgroups_char"},
    {"cl_intel_subgroups_short"},
    {"cl_intel_subgroups_long"},
    {"cl_intel_subgroup_local_block_io"},
    {"cl_intel_bfloat16_conversions"},
    {"cl_intel_subgroup_matrix_multiply_accumulate", 1, 1, false, &Features::dpas},
    {"cl_khr_expect_assume"},
    {"cl_khr_spirv_no_integer_wrap_decoration"},
    {"cl_khr_spirv_linkonce_odr"},
};

inline constexpr Extension kLanguageFeatures[] = {
    {"__opencl_c_int64", 3},
    {"__opencl_c_fp64", 3, 0, true},
    {"__opencl_c_atomic_order_acq_rel", 3},
    {"__opencl_c_atomic_order_seq_cst", 3},
    {"__opencl_c_atomic_scope_device", 3},
    {"__opencl_c_atomic_scope_all_devices", 3},
    {"__opencl_c_generic_address_space", 3},
    {"__opencl_c_program_scope_global_variables", 3},
    {"__opencl_c_subgroups", 3},
    {"__opencl_c_work_group_collective_functions", 3},
    {"__opencl_c_images", 3},
    {"__opencl_c_read_write_images", 3},
    {"__opencl_c_3d_image_writes", 3},
    {"__opencl_c_integer_dot_product_input_4x8bit", 3},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", 3},
    {"__opencl_c_ext_fp32_global_atomic_add", 3},
    {"__opencl_c_ext_fp32_global_atomic_min_max", 3},
    {"__opencl_c_ext_fp32_local_atomic_add", 3},
    {"__opencl_c_ext_fp32_local_atomic_min_max", 3},
};

}  // namespace zeppole
