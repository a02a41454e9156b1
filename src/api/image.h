#pragma once

#include "src/api/memory.h"

namespace zeppole::api {

// Checks the format and the shape, and leaves the pitches open.
core::Memory::Image describeImage(const cl_image_format* format, const cl_image_desc* description,
                                  cl_mem_flags flags);

// Fills in pitches of zero and checks the others. For a 1D array, a slice is one layer.
core::Pitches checkHostPitches(const gpu::ImageLayout& layout, const core::Extent& extent,
                               core::Pitches given, cl_int error);

bool hasSlices(const gpu::ImageLayout& layout);

}  // namespace zeppole::api
