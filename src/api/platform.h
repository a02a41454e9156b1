#pragma once

#include "src/api/api.h"

namespace zeppole::api {

constexpr cl_version kOpenClVersion = CL_MAKE_VERSION(3, 0, 0);
constexpr const char* kVersionText = "OpenCL 3.0 Zeppole " ZEPPOLE_VERSION;

// Null stands for the first platform.
core::Platform& platformOrDefault(cl_platform_id handle);

// Throws CL_INVALID_DEVICE_TYPE or CL_DEVICE_NOT_FOUND.
core::Device& deviceOfType(core::Platform& platform, cl_device_type type);

std::string joinNames(std::span<const cl_name_version> list);

}  // namespace zeppole::api
