#include "src/api/planar.h"

#include "src/api/image.h"
#include "src/api/limits.h"

namespace zeppole::api {

using core::Memory;

void checkPlanar(const gpu::ImageLayout& shape, cl_mem_flags flags) {
  require((flags & CL_MEM_HOST_NO_ACCESS) != 0, CL_INVALID_VALUE,
          "an NV12 image needs CL_MEM_HOST_NO_ACCESS");
  require(shape.type == zebin::ImageType::Image2d && shape.width % 4 == 0 && shape.height % 4 == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "an NV12 image is 2D, with sides that are multiples of 4");
  require(shape.height <= kMaxPlanarHeight, CL_INVALID_IMAGE_SIZE, "the image is too large");
}

// The description's depth names the plane, and its other sizes are ignored.
core::Ref<Memory> planeOf(Memory& whole, cl_mem_flags flags, const cl_image_format* format,
                          cl_image_desc description) {
  const Memory::Image& both = *whole.imageInfo;
  const size_t plane = description.image_depth;
  require(description.image_type == CL_MEM_OBJECT_IMAGE2D && plane <= 1,
          CL_INVALID_IMAGE_DESCRIPTOR, "NV12 has the 2D planes 0 and 1");
  require(format && format->image_channel_order == (plane == 0 ? CL_R : CL_RG) &&
              (format->image_channel_data_type == CL_UNORM_INT8 ||
               format->image_channel_data_type == CL_UNSIGNED_INT8),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "plane 0 is CL_R and plane 1 is CL_RG, of bytes");
  description.image_width = both.layout.width >> plane;
  description.image_height = both.layout.height >> plane;

  Memory::Image image = describeImage(format, &description, flags);
  image.layout.rowPitch = both.layout.rowPitch;
  image.layout.choosePitches(whole.context->device.gpu.model);
  image.hostPitches = {both.hostPitches.row, both.hostPitches.row * image.layout.height};
  return plane == 0 ? Memory::imageOver(whole, flags, CL_MEM_OBJECT_IMAGE2D, image)
                    : Memory::chromaPlane(whole, flags, image);
}

}  // namespace zeppole::api
