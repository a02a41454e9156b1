#pragma once

#include <span>

#include "src/core/object.h"

namespace zeppole::core {

struct ImageFormat {
  cl_channel_order order;
  cl_channel_type type;
  uint16_t surfaceFormat;
  bool writable = true;
};

std::span<const ImageFormat> imageFormats();
bool allows(const ImageFormat& format, cl_mem_flags flags, cl_mem_object_type imageType);

// Zero for a pair that OpenCL does not define.
uint32_t elementSize(cl_image_format format);

// Converts the four floats or integers of clEnqueueFillImage to one element.
void packColor(cl_image_format format, const void* color, std::byte* element);

}  // namespace zeppole::core
