// cl_intel_planar_yuv: NV12 images, and images of their two planes.
#pragma once

#include "src/api/memory.h"

namespace zeppole::api {

void checkPlanar(const gpu::ImageLayout& shape, cl_mem_flags flags);

core::Ref<core::Memory> planeOf(core::Memory& whole, cl_mem_flags flags,
                                const cl_image_format* format, cl_image_desc description);

}  // namespace zeppole::api
