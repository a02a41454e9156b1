#include "src/api/image.h"
#include "src/core/image_format.h"
#include "src/core/transfer.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Extent;
using core::Memory;
using core::Place;
using core::Queue;

namespace {

// A box of an image, in bytes, rows and slices.
struct Box {
  Box(const Queue& queue, cl_mem handle, const size_t* start, const size_t* region,
      HostAccess access = HostAccess::None)
      : image(getMemory(queue, handle)) {
    require(image.imageInfo.has_value(), CL_INVALID_MEM_OBJECT, "not an image");
    requireHostAccess(image, access);
    require(!layout().isPlanar(), CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "commands reach an NV12 image only through images of its planes");
    require(start && region, CL_INVALID_VALUE, "no origin or region");
    origin = {start[0], start[1], start[2]};
    extent = {region[0], region[1], region[2]};
    if (isLayered()) {
      std::swap(origin[1], origin[2]);
      std::swap(extent[1], extent[2]);
    }
    const Extent size = {layout().width, layout().height, layout().slices};
    for (size_t i = 0; i < 3; ++i) {
      require(extent[i] != 0 && fits(origin[i], extent[i], size[i]), CL_INVALID_VALUE,
              "the region is empty or leaves the image");
    }
    origin[0] *= layout().elementSize;
    extent[0] *= layout().elementSize;
  }

  const gpu::ImageLayout& layout() const { return image.imageInfo->layout; }
  // OpenCL gives the layer of a 1D array as its row.
  bool isLayered() const { return layout().type == zebin::ImageType::Image1dArray; }
  Place place() const { return image.at(origin); }
  Place placeWithLayersAsRows() const {
    Place first = place();
    if (isLayered()) first.pitches.row = first.pitches.slice;
    return first;
  }

  Place onHost(const void* pointer, core::Pitches pitches) const {
    require(pointer != nullptr, CL_INVALID_VALUE, "no host pointer");
    return Place::onHost(pointer, checkHostPitches(layout(), extent, pitches, CL_INVALID_VALUE));
  }

  Place inBuffer(Memory& buffer, size_t offset) const {
    require(fits(offset, gpu::volume(extent), buffer.size), CL_INVALID_VALUE,
            "the range leaves the buffer");
    require(image.type != CL_MEM_OBJECT_IMAGE1D_BUFFER || image.parent.get() != &buffer,
            CL_INVALID_MEM_OBJECT, "the image is made from that buffer");
    return buffer.at({offset, 0, 0}, {extent[0], extent[0] * extent[1]});
  }

  Memory& image;
  Extent origin{}, extent{};
};

}  // namespace

cl_int clEnqueueReadImage(cl_command_queue queueHandle, cl_mem image, cl_bool blocking,
                          const size_t* origin, const size_t* region, size_t rowPitch,
                          size_t slicePitch, void* host, cl_uint waitCount,
                          const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    const Box box(queue, image, origin, region, HostAccess::Read);
    core::enqueueCopy(command(queue, CL_COMMAND_READ_IMAGE, waitCount, waitList, event, blocking),
                      box.onHost(host, {rowPitch, slicePitch}), box.place(), box.extent);
  });
}

cl_int clEnqueueWriteImage(cl_command_queue queueHandle, cl_mem image, cl_bool blocking,
                           const size_t* origin, const size_t* region, size_t rowPitch,
                           size_t slicePitch, const void* host, cl_uint waitCount,
                           const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    const Box box(queue, image, origin, region, HostAccess::Write);
    core::enqueueCopy(command(queue, CL_COMMAND_WRITE_IMAGE, waitCount, waitList, event, blocking),
                      box.place(), box.onHost(host, {rowPitch, slicePitch}), box.extent);
  });
}

cl_int clEnqueueFillImage(cl_command_queue queueHandle, cl_mem image, const void* color,
                          const size_t* origin, const size_t* region, cl_uint waitCount,
                          const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    const Box box(queue, image, origin, region);
    require(color != nullptr, CL_INVALID_VALUE, "no colour");
    std::array<std::byte, sizeof(cl_float4)> element{};
    core::packColor(box.image.imageInfo->format, color, element.data());
    core::enqueueFill(command(queue, CL_COMMAND_FILL_IMAGE, waitCount, waitList, event),
                      box.place(), std::span(element).first(box.layout().elementSize), box.extent);
  });
}

cl_int clEnqueueCopyImage(cl_command_queue queueHandle, cl_mem source, cl_mem destination,
                          const size_t* sourceOrigin, const size_t* destinationOrigin,
                          const size_t* region, cl_uint waitCount, const cl_event* waitList,
                          cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    const Box from(queue, source, sourceOrigin, region);
    const Box to(queue, destination, destinationOrigin, region);
    require(from.layout().channelOrder == to.layout().channelOrder &&
                from.layout().channelType == to.layout().channelType,
            CL_IMAGE_FORMAT_MISMATCH, "the formats differ");
    // Both sides count in OpenCL's order, since only one may be a 1D array.
    const Extent extent = {from.extent[0], region[1], region[2]};
    const Place target = to.placeWithLayersAsRows();
    const Place origin = from.placeWithLayersAsRows();
    require(source != destination || !overlap(target, origin, extent), CL_MEM_COPY_OVERLAP,
            "the source and the destination overlap");
    core::enqueueCopy(command(queue, CL_COMMAND_COPY_IMAGE, waitCount, waitList, event), target,
                      origin, extent);
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queueHandle, cl_mem image, cl_mem buffer,
                                  const size_t* origin, const size_t* region, size_t offset,
                                  cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    const Box box(queue, image, origin, region);
    core::enqueueCopy(command(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, waitCount, waitList, event),
                      box.inBuffer(getBuffer(queue, buffer), offset), box.place(), box.extent);
  });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queueHandle, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t* origin, const size_t* region,
                                  cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    const Box box(queue, image, origin, region);
    core::enqueueCopy(command(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, waitCount, waitList, event),
                      box.place(), box.inBuffer(getBuffer(queue, buffer), offset), box.extent);
  });
}

void* clEnqueueMapImage(cl_command_queue queueHandle, cl_mem image, cl_bool blocking,
                        cl_map_flags flags, const size_t* origin, const size_t* region,
                        size_t* rowPitch, size_t* slicePitch, cl_uint waitCount,
                        const cl_event* waitList, cl_event* event, cl_int* status) {
  return create(status, [&] {
    Queue& queue = get<Queue>(queueHandle);
    const Box box(queue, image, origin, region, accessOfMap(flags));
    const bool sliced = hasSlices(box.layout());
    require(rowPitch && (slicePitch || !sliced), CL_INVALID_VALUE, "no room for the pitches");
    const Place mapped =
        core::enqueueMap(command(queue, CL_COMMAND_MAP_IMAGE, waitCount, waitList, event, blocking),
                         box.image, flags, box.origin, box.extent);
    *rowPitch = mapped.pitches.row;
    if (slicePitch) *slicePitch = sliced ? mapped.pitches.slice : 0;
    return mapped.cpu;
  });
}
