// The language extensions and OpenCL C 3.0 features that work from source to result. The compiler
// enables exactly these, and the driver reports them beside its own API extensions.
#pragma once

#include <cstdint>
#include <string_view>

namespace zeppole {

struct Extension {
  std::string_view name;
  uint8_t major = 1;
  uint8_t minor = 0;
  bool needsFp64 = false;  // offered only when double precision is
};

inline constexpr Extension kLanguageExtensions[] = {
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
};

inline constexpr Extension kLanguageFeatures[] = {
    {"__opencl_c_int64", 3},
};

}  // namespace zeppole
