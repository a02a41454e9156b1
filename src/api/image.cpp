#include "src/api/image.h"

#include "src/api/external_memory.h"
#include "src/api/limits.h"
#include "src/api/planar.h"
#include "src/api/video.h"
#include "src/core/image_format.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Context;
using core::Memory;
using zebin::ImageType;

namespace zeppole::api {

bool hasSlices(const gpu::ImageLayout& layout) {
  return layout.isArray() || layout.type == ImageType::Image3d;
}

core::Pitches checkHostPitches(const gpu::ImageLayout& layout, const core::Extent& extent,
                               core::Pitches given, cl_int error) {
  const size_t row = given.row != 0 ? given.row : extent[0];
  require(row >= extent[0] && row <= gpu::kWindowSize, error, "a bad row pitch");
  const size_t slice = given.slice != 0 && hasSlices(layout) ? given.slice : row * extent[1];
  require(slice >= row * extent[1], error, "the slice pitch is too small");
  return {row, slice};
}

}  // namespace zeppole::api

namespace {

ImageType typeOf(cl_mem_object_type type) {
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D: return ImageType::Image1d;
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return ImageType::Buffer;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return ImageType::Image1dArray;
    case CL_MEM_OBJECT_IMAGE2D: return ImageType::Image2d;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return ImageType::Image2dArray;
    case CL_MEM_OBJECT_IMAGE3D: return ImageType::Image3d;
    default: return ImageType::None;
  }
}

bool hasRows(ImageType type) {
  return type == ImageType::Image2d || type == ImageType::Image2dArray ||
         type == ImageType::Image3d;
}

gpu::ImageLayout shapeOf(const cl_image_desc& description) {
  gpu::ImageLayout layout{.type = typeOf(description.image_type)};
  require(layout.type != ImageType::None && description.num_mip_levels == 0 &&
              description.num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "an unknown type, mipmaps or samples");
  const auto side = [](size_t size, size_t limit) {
    require(size != 0, CL_INVALID_IMAGE_DESCRIPTOR, "the image is empty");
    require(size <= limit, CL_INVALID_IMAGE_SIZE, "the image is too large");
    return static_cast<uint32_t>(size);
  };
  const bool is3d = layout.type == ImageType::Image3d;
  const size_t limit = is3d                               ? kMaxImage3dSide
                       : layout.type == ImageType::Buffer ? kMaxImageBufferTexels
                                                          : kMaxImageSide;
  layout.width = side(description.image_width, limit);
  if (hasRows(layout.type)) layout.height = side(description.image_height, limit);
  if (is3d) layout.slices = side(description.image_depth, limit);
  if (layout.isArray()) layout.slices = side(description.image_array_size, kMaxImageLayers);
  return layout;
}

core::Ref<Memory> newImage(Context& context, cl_mem_flags flags, Memory::Image image,
                           const cl_image_desc& description, void* host) {
  gpu::ImageLayout& layout = image.layout;
  require(layout.type != ImageType::Buffer, CL_INVALID_IMAGE_DESCRIPTOR, "no buffer");
  checkHostPointer(flags, host);
  const core::Pitches given{description.image_row_pitch,
                            hasSlices(layout) ? description.image_slice_pitch : 0};
  require(host || (given.row == 0 && given.slice == 0), CL_INVALID_IMAGE_DESCRIPTOR,
          "pitches without a host pointer");
  image.hostPitches =
      checkHostPitches(layout, {size_t{layout.width} * layout.elementSize, layout.height, 1}, given,
                       CL_INVALID_IMAGE_DESCRIPTOR);
  require(image.hostPitches.row % layout.elementSize == 0 &&
              image.hostPitches.slice % image.hostPitches.row == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "the pitches are not whole elements and rows");
  layout.choosePitches(context.device.gpu.model);
  require(layout.slicePitch * layout.slices <= context.device.memoryBytes,
          CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image is larger than the memory");
  return Memory::image(context, flags, description.image_type, image, host);
}

// A dma-buf says nothing of its layout, so it is taken to be linear.
core::Ref<Memory> importImage(Context& context, cl_mem_flags flags, Memory::Image image,
                              const cl_image_desc& description, int dmaBuf) {
  gpu::ImageLayout& layout = image.layout;
  require(layout.type != ImageType::Buffer && !description.buffer, CL_INVALID_IMAGE_DESCRIPTOR,
          "an imported image cannot use a buffer");
  image.hostPitches = checkHostPitches(
      layout, {size_t{layout.width} * layout.elementSize, layout.height, 1},
      {description.image_row_pitch, description.image_slice_pitch}, CL_INVALID_IMAGE_DESCRIPTOR);
  layout.rowPitch = image.hostPitches.row;
  if (layout.isPlanar()) layout.chromaRow = layout.height;
  layout.choosePitches(context.device.gpu.model);
  require(layout.rowPitch <= kMaxImageRowPitch &&
              layout.rowPitch % (kImagePitchAlignment * layout.elementSize) == 0 &&
              (layout.isPlanar() || layout.slicePitch == image.hostPitches.slice) &&
              layout.type != ImageType::Image1dArray,
          CL_INVALID_IMAGE_DESCRIPTOR, "the GPU cannot address an image with these pitches");
  return Memory::externalImage(context, flags, description.image_type, image, dmaBuf);
}

// A 2D image may be seen with or without sRGB decoding, and as depth or red.
bool canReinterpret(cl_image_format a, cl_image_format b) {
  const auto plain = [](cl_channel_order order) -> cl_channel_order {
    return order == CL_sRGBA   ? CL_RGBA
           : order == CL_sBGRA ? CL_BGRA
           : order == CL_DEPTH ? CL_R
                               : order;
  };
  return a.image_channel_data_type == b.image_channel_data_type &&
         plain(a.image_channel_order) == plain(b.image_channel_order);
}

core::Ref<Memory> imageOver(Memory& parent, cl_mem_flags flags, Memory::Image image,
                            const cl_image_desc& description) {
  gpu::ImageLayout& layout = image.layout;
  const size_t rowBytes = size_t{layout.width} * layout.elementSize;
  require(!layout.isPlanar(), CL_INVALID_IMAGE_DESCRIPTOR,
          "an NV12 image cannot use another object");
  if (parent.imageInfo) {
    const gpu::ImageLayout& original = parent.imageInfo->layout;
    require(layout.type == ImageType::Image2d && original.type == layout.type &&
                original.width == layout.width && original.height == layout.height,
            CL_INVALID_IMAGE_DESCRIPTOR, "the two images differ in shape");
    require(canReinterpret(image.format, parent.imageInfo->format),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the two formats differ too much");
    layout.rowPitch = original.rowPitch;
    layout.tiling = original.tiling;
  } else if (layout.type == ImageType::Image2d) {
    layout.rowPitch = description.image_row_pitch != 0 ? description.image_row_pitch : rowBytes;
    require(layout.rowPitch >= rowBytes && layout.rowPitch <= kMaxImageRowPitch,
            CL_INVALID_IMAGE_DESCRIPTOR, "a bad row pitch");
    require(layout.rowPitch % (kImagePitchAlignment * layout.elementSize) == 0 &&
                parent.view().address() % (kImageBaseAlignment * layout.elementSize) == 0,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the pitch or the buffer is not aligned");
  } else {
    require(layout.type == ImageType::Buffer, CL_INVALID_IMAGE_DESCRIPTOR,
            "this type of image cannot use a buffer");
    layout.rowPitch = rowBytes;
  }
  layout.choosePitches(parent.context->device.gpu.model);
  require(layout.slicePitch <= parent.size, CL_INVALID_IMAGE_SIZE, "the buffer is too small");
  image.hostPitches = parent.imageInfo ? parent.imageInfo->hostPitches
                                       : core::Pitches{layout.rowPitch, layout.slicePitch};
  return Memory::imageOver(parent, flags, description.image_type, image);
}

// The calls of OpenCL 1.1 have one code for all that is wrong with a shape.
cl_mem createOldImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                      const cl_image_desc& description, void* host, cl_int* status) {
  cl_mem image = clCreateImage(context, flags, format, &description, host, status);
  if (status && *status == CL_INVALID_IMAGE_DESCRIPTOR) *status = CL_INVALID_IMAGE_SIZE;
  return image;
}

}  // namespace

Memory::Image zeppole::api::describeImage(const cl_image_format* format,
                                          const cl_image_desc* description, cl_mem_flags flags) {
  require(format && core::elementSize(*format) != 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "no such image format");
  require(description != nullptr, CL_INVALID_IMAGE_DESCRIPTOR, "no description");
  gpu::ImageLayout layout = shapeOf(*description);
  if (format->image_channel_order == CL_NV12_INTEL) {
    checkPlanar(layout, flags);
    flags = CL_MEM_READ_ONLY;  // its planes can be written
  }
  const auto formats = core::imageFormats();
  const auto found = std::ranges::find_if(formats, [&](const core::ImageFormat& row) {
    return row.order == format->image_channel_order &&
           row.type == format->image_channel_data_type &&
           core::allows(row, flags, description->image_type);
  });
  require(found != formats.end(), CL_IMAGE_FORMAT_NOT_SUPPORTED, "the format is not supported");
  layout.format = found->surfaceFormat;
  layout.elementSize = core::elementSize(*format);
  layout.channelOrder = found->order;
  layout.channelType = found->type;
  return {*format, layout};
}

cl_mem clCreateImageWithProperties(cl_context handle, const cl_mem_properties* list,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* description, void* host, cl_int* status) {
  return create(status, [&] {
    Context& context = get<Context>(handle);
    MemoryProperties properties(context, list);
    if (properties.addressed) unknownProperty();
    core::Ref<Memory> image;
    if (properties.dmaBuf >= 0) {
      flags = checkFlags(flags);
      checkImport(flags, host);
      const Memory::Image described = describeImage(format, description, flags);
      image = importImage(context, flags, described, *description, properties.dmaBuf);
    } else if (description && description->buffer) {
      Memory& parent = get<Memory>(description->buffer, CL_INVALID_IMAGE_DESCRIPTOR);
      require(parent.context.get() == &context, CL_INVALID_IMAGE_DESCRIPTOR,
              "the memory object belongs to another context");
      flags = inheritFlags(parent, flags);
      checkHostPointer(0, host);
      image =
          parent.imageInfo && parent.imageInfo->layout.isPlanar()
              ? planeOf(parent, flags, format, *description)
              : imageOver(parent, flags, describeImage(format, description, flags), *description);
    } else {
      flags = checkFlags(flags);
      const Memory::Image described = describeImage(format, description, flags);
      image = newImage(context, flags, described, *description, host);
    }
    return properties.publish(image);
  });
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* description, void* host, cl_int* status) {
  return clCreateImageWithProperties(context, nullptr, flags, format, description, host, status);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t rowPitch, void* host, cl_int* status) {
  return createOldImage(context, flags, format,
                        {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, rowPitch}, host, status);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t rowPitch,
                       size_t slicePitch, void* host, cl_int* status) {
  return createOldImage(context, flags, format,
                        {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, rowPitch, slicePitch},
                        host, status);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format* formats, cl_uint* count) {
  return call([&] {
    get<Context>(context);
    flags = checkFlags(flags);
    require(typeOf(type) != ImageType::None, CL_INVALID_VALUE, "no such image type");
    require(!formats || capacity != 0, CL_INVALID_VALUE, "no room for a result");
    cl_uint found = 0;
    for (const core::ImageFormat& format : core::imageFormats()) {
      if (!core::allows(format, flags, type)) continue;
      if (formats && found < capacity) formats[found] = {format.order, format.type};
      ++found;
    }
    if (count) *count = found;
  });
}

cl_int clGetImageInfo(cl_mem handle, cl_image_info name, size_t capacity, void* value,
                      size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Memory& image = get<Memory>(handle);
    require(image.imageInfo.has_value(), CL_INVALID_MEM_OBJECT, "not an image");
    const auto& [format, layout, pitches] = *image.imageInfo;
    switch (name) {
      case CL_IMAGE_FORMAT: return format;
      case CL_IMAGE_ELEMENT_SIZE: return size_t{layout.elementSize};
      case CL_IMAGE_ROW_PITCH: return pitches.row;
      case CL_IMAGE_SLICE_PITCH: return hasSlices(layout) ? pitches.slice : 0;
      case CL_IMAGE_WIDTH: return size_t{layout.width};
      case CL_IMAGE_HEIGHT: return size_t{hasRows(layout.type) ? layout.height : 0};
      case CL_IMAGE_DEPTH: return size_t{layout.type == ImageType::Image3d ? layout.slices : 0};
      case CL_IMAGE_ARRAY_SIZE: return size_t{layout.isArray() ? layout.slices : 0};
      case CL_IMAGE_BUFFER: return cl_mem{image.parent.get()};
      case CL_IMAGE_VA_API_PLANE_INTEL: return videoPlaneOf(image).plane;
      case CL_IMAGE_NUM_MIP_LEVELS:
      case CL_IMAGE_NUM_SAMPLES: return cl_uint{0};
      default: unknownQuery();
    }
  });
}
