#pragma once

#include <CL/cl_va_api_media_sharing_intel.h>

#include "src/core/memory.h"

namespace zeppole::api {

// Throws CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL.
VADisplay checkDisplay(void* display);

// Throws CL_INVALID_VA_API_MEDIA_SURFACE_INTEL.
const core::Memory::VideoPlane& videoPlaneOf(const core::Memory& memory);

}  // namespace zeppole::api
