#include "src/api/platform.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Platform;

namespace zeppole::api {

Platform& platformOrDefault(cl_platform_id handle) {
  return handle ? get<Platform>(handle) : *core::platforms().front();
}

core::Device& deviceOfType(Platform& platform, cl_device_type type) {
  constexpr cl_device_type kKnown = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                    CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                    CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~kKnown) == 0),
          CL_INVALID_DEVICE_TYPE, "no such device type");
  require(platform.device && (type & (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU)) != 0,
          CL_DEVICE_NOT_FOUND, "no device of that type");
  return *platform.device;
}

std::string joinNames(std::span<const cl_name_version> list) {
  std::string text;
  for (const cl_name_version& entry : list) text.append(text.empty() ? "" : " ").append(entry.name);
  return text;
}

}  // namespace zeppole::api

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return call([&] {
    require(platforms ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "no room for a result");
    const auto all = core::platforms();
    if (platforms) std::copy_n(all.begin(), std::min<size_t>(capacity, all.size()), platforms);
    if (count) *count = all.size();
  });
}

cl_int clGetPlatformInfo(cl_platform_id handle, cl_platform_info name, size_t capacity, void* value,
                         size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Platform& platform = platformOrDefault(handle);
    switch (name) {
      case CL_PLATFORM_PROFILE: return "FULL_PROFILE";
      case CL_PLATFORM_VERSION: return kVersionText;
      case CL_PLATFORM_NUMERIC_VERSION: return kOpenClVersion;
      case CL_PLATFORM_NAME: return "Zeppole for Intel(R) Graphics";
      case CL_PLATFORM_VENDOR: return "Zeppole";
      case CL_PLATFORM_EXTENSIONS: return joinNames(platform.extensions());
      case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return platform.extensions();
      case CL_PLATFORM_HOST_TIMER_RESOLUTION: return cl_ulong{1};
      case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
        return cl_external_memory_handle_type_khr{CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR};
      case CL_PLATFORM_ICD_SUFFIX_KHR: return "ZEP";
      default: unknownQuery();
    }
  });
}

// A compiler process leaves by itself when it is idle.
cl_int clUnloadPlatformCompiler(cl_platform_id handle) {
  return call([&] { get<Platform>(handle); });
}

cl_int clUnloadCompiler() { return CL_SUCCESS; }
