// The one list of extensions and OpenCL C features. The driver advertises these, and the compiler
// defines their macros. A row is added only once it works from source to result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace zeppole {

enum class CapabilityKind : uint8_t {
  ApiExtension,       // the driver's alone
  LanguageExtension,  // also a macro in every program
  LanguageFeature,    // an optional part of OpenCL C 3.0
};

struct Capability {
  std::string_view name;
  CapabilityKind kind;
  bool needsFp64 = false;  // offered only with ZEPPOLE_FP64=1
  uint32_t majorVersion = 1;

  constexpr bool offered(bool fp64) const { return fp64 || !needsFp64; }
};

inline constexpr Capability kCapabilities[] = {
    {"cl_khr_icd", CapabilityKind::ApiExtension},
    {"cl_khr_create_command_queue", CapabilityKind::ApiExtension},
    {"cl_khr_device_uuid", CapabilityKind::ApiExtension},
    {"cl_khr_extended_versioning", CapabilityKind::ApiExtension},
    {"cl_khr_pci_bus_info", CapabilityKind::ApiExtension},
    {"cl_khr_priority_hints", CapabilityKind::ApiExtension},
    {"cl_khr_suggested_local_work_size", CapabilityKind::ApiExtension},
    {"cl_intel_device_attribute_query", CapabilityKind::ApiExtension},

    {"cl_khr_byte_addressable_store", CapabilityKind::LanguageExtension},
    {"cl_khr_global_int32_base_atomics", CapabilityKind::LanguageExtension},
    {"cl_khr_global_int32_extended_atomics", CapabilityKind::LanguageExtension},
    {"cl_khr_local_int32_base_atomics", CapabilityKind::LanguageExtension},
    {"cl_khr_local_int32_extended_atomics", CapabilityKind::LanguageExtension},

    {"__opencl_c_int64", CapabilityKind::LanguageFeature},
};

constexpr bool offers(std::string_view name, bool fp64 = false) {
  return std::ranges::any_of(kCapabilities, [&](const Capability& capability) {
    return capability.name == name && capability.offered(fp64);
  });
}

}  // namespace zeppole
