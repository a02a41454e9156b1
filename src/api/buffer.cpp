#include "src/api/external_memory.h"
#include "src/core/transfer.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Extent;
using core::Memory;
using core::Pitches;
using core::Place;
using core::Queue;

namespace {

Place rangeOf(Memory& buffer, size_t offset, size_t size) {
  require(fits(offset, size, buffer.size), CL_INVALID_VALUE, "the range leaves the buffer");
  return buffer.at({offset, 0, 0});
}

Place hostRange(const void* pointer) {
  require(pointer != nullptr, CL_INVALID_VALUE, "no host pointer");
  return Place::onHost(pointer);
}

Extent extentOf(const size_t* region) {
  require(region && region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "the region is empty");
  return {region[0], region[1], region[2]};
}

// One side of a rectangle command.
struct Rectangle {
  Rectangle(const size_t* start, Pitches given, const Extent& extent, size_t limit = SIZE_MAX) {
    require(start != nullptr, CL_INVALID_VALUE, "no origin");
    origin = {start[0], start[1], start[2]};
    pitches.row = given.row != 0 ? given.row : extent[0];
    const size_t sliceSize = multiplyAdd(pitches.row, extent[1], 0);
    pitches.slice = given.slice != 0 ? given.slice : sliceSize;
    require(
        pitches.row >= extent[0] && pitches.slice >= sliceSize && pitches.slice % pitches.row == 0,
        CL_INVALID_VALUE, "the pitches do not suit the region");
    const size_t span = offsetOf({extent[0], extent[1] - 1, extent[2] - 1});
    require(fits(offsetOf(origin), span, limit), CL_INVALID_VALUE, "the region leaves the buffer");
  }

  static size_t multiplyAdd(size_t a, size_t b, size_t c) {
    require(!__builtin_mul_overflow(a, b, &a) && !__builtin_add_overflow(a, c, &a),
            CL_INVALID_VALUE, "the region is too large");
    return a;
  }
  size_t offsetOf(const Extent& place) const {
    return multiplyAdd(place[2], pitches.slice, multiplyAdd(place[1], pitches.row, place[0]));
  }

  Extent origin{};
  Pitches pitches;
};

Place rectangleOf(Memory& buffer, const size_t* origin, Pitches pitches, const Extent& extent) {
  const Rectangle rectangle(origin, pitches, extent, buffer.size);
  return buffer.at(rectangle.origin, rectangle.pitches);
}

Place hostRectangle(const void* pointer, const size_t* origin, Pitches pitches,
                    const Extent& extent) {
  const Rectangle rectangle(origin, pitches, extent);
  return Place::onHost(hostRange(pointer).cpu, rectangle.pitches, rectangle.origin);
}

void copyBetweenBuffers(const core::Command& command, Place to, Place from, const Extent& extent) {
  require(to.allocation != from.allocation || !overlap(to, from, extent), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  core::enqueueCopy(command, std::move(to), std::move(from), extent);
}

}  // namespace

cl_mem clCreateBufferWithProperties(cl_context handle, const cl_mem_properties* list,
                                    cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  return create(status, [&] {
    auto& context = get<core::Context>(handle);
    MemoryProperties properties(context, list);
    flags = checkFlags(flags);
    require(size != 0 && size <= context.device.memoryBytes, CL_INVALID_BUFFER_SIZE,
            "the size is zero or too large");
    if (properties.dmaBuf >= 0) {
      checkImport(flags, host);
      return properties.publish(Memory::externalBuffer(context, flags, size, properties.dmaBuf));
    }
    checkHostPointer(flags, host);
    return properties.publish(Memory::buffer(context, flags, size, host));
  });
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  return clCreateBufferWithProperties(context, nullptr, flags, size, host, status);
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info, cl_int* status) {
  return create(status, [&] {
    Memory& parent = get<Memory>(handle);
    require(!parent.imageInfo && !parent.parent, CL_INVALID_MEM_OBJECT, "not a whole buffer");
    flags = inheritFlags(parent, flags);
    require(type == CL_BUFFER_CREATE_TYPE_REGION && info, CL_INVALID_VALUE, "no region");
    const auto& [origin, size] = *static_cast<const cl_buffer_region*>(info);
    require(size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    require(fits(origin, size, parent.size), CL_INVALID_VALUE, "the region leaves the buffer");
    require(origin % gpu::kAllocationAlignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the origin is not aligned");
    return Memory::subBuffer(parent, flags, origin, size).publish();
  });
}

cl_int clEnqueueReadBuffer(cl_command_queue queueHandle, cl_mem handle, cl_bool blocking,
                           size_t offset, size_t size, void* host, cl_uint waitCount,
                           const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Place from = rangeOf(getBuffer(queue, handle, HostAccess::Read), offset, size);
    core::enqueueCopy(command(queue, CL_COMMAND_READ_BUFFER, waitCount, waitList, event, blocking),
                      hostRange(host), std::move(from), {size, 1, 1});
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queueHandle, cl_mem handle, cl_bool blocking,
                            size_t offset, size_t size, const void* host, cl_uint waitCount,
                            const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Place to = rangeOf(getBuffer(queue, handle, HostAccess::Write), offset, size);
    core::enqueueCopy(command(queue, CL_COMMAND_WRITE_BUFFER, waitCount, waitList, event, blocking),
                      std::move(to), hostRange(host), {size, 1, 1});
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queueHandle, cl_mem source, cl_mem destination,
                           size_t sourceOffset, size_t destinationOffset, size_t size,
                           cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Place from = rangeOf(getBuffer(queue, source), sourceOffset, size);
    Place to = rangeOf(getBuffer(queue, destination), destinationOffset, size);
    require(size != 0, CL_INVALID_VALUE, "the range is empty");
    copyBetweenBuffers(command(queue, CL_COMMAND_COPY_BUFFER, waitCount, waitList, event),
                       std::move(to), std::move(from), {size, 1, 1});
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue queueHandle, cl_mem handle, const void* pattern,
                           size_t patternSize, size_t offset, size_t size, cl_uint waitCount,
                           const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Place to = rangeOf(getBuffer(queue, handle), offset, size);
    core::enqueueFill(command(queue, CL_COMMAND_FILL_BUFFER, waitCount, waitList, event),
                      std::move(to), checkPattern(pattern, patternSize, offset, size),
                      {size, 1, 1});
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue queueHandle, cl_mem handle, cl_bool blocking,
                               const size_t* origin, const size_t* hostOrigin, const size_t* region,
                               size_t rowPitch, size_t slicePitch, size_t hostRowPitch,
                               size_t hostSlicePitch, void* host, cl_uint waitCount,
                               const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Memory& buffer = getBuffer(queue, handle, HostAccess::Read);
    const Extent extent = extentOf(region);
    core::enqueueCopy(
        command(queue, CL_COMMAND_READ_BUFFER_RECT, waitCount, waitList, event, blocking),
        hostRectangle(host, hostOrigin, {hostRowPitch, hostSlicePitch}, extent),
        rectangleOf(buffer, origin, {rowPitch, slicePitch}, extent), extent);
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queueHandle, cl_mem handle, cl_bool blocking,
                                const size_t* origin, const size_t* hostOrigin,
                                const size_t* region, size_t rowPitch, size_t slicePitch,
                                size_t hostRowPitch, size_t hostSlicePitch, const void* host,
                                cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Memory& buffer = getBuffer(queue, handle, HostAccess::Write);
    const Extent extent = extentOf(region);
    core::enqueueCopy(
        command(queue, CL_COMMAND_WRITE_BUFFER_RECT, waitCount, waitList, event, blocking),
        rectangleOf(buffer, origin, {rowPitch, slicePitch}, extent),
        hostRectangle(host, hostOrigin, {hostRowPitch, hostSlicePitch}, extent), extent);
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queueHandle, cl_mem source, cl_mem destination,
                               const size_t* sourceOrigin, const size_t* destinationOrigin,
                               const size_t* region, size_t sourceRowPitch, size_t sourceSlicePitch,
                               size_t destinationRowPitch, size_t destinationSlicePitch,
                               cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Memory& sourceBuffer = getBuffer(queue, source);
    Memory& destinationBuffer = getBuffer(queue, destination);
    const Extent extent = extentOf(region);
    Place from =
        rectangleOf(sourceBuffer, sourceOrigin, {sourceRowPitch, sourceSlicePitch}, extent);
    Place to = rectangleOf(destinationBuffer, destinationOrigin,
                           {destinationRowPitch, destinationSlicePitch}, extent);
    require(source != destination || from.pitches.row == to.pitches.row ||
                from.pitches.slice == to.pitches.slice,
            CL_INVALID_VALUE, "a copy within one buffer has two sets of pitches");
    copyBetweenBuffers(command(queue, CL_COMMAND_COPY_BUFFER_RECT, waitCount, waitList, event),
                       std::move(to), std::move(from), extent);
  });
}

void* clEnqueueMapBuffer(cl_command_queue queueHandle, cl_mem handle, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint waitCount,
                         const cl_event* waitList, cl_event* event, cl_int* status) {
  return create(status, [&] {
    Queue& queue = get<Queue>(queueHandle);
    Memory& buffer = getBuffer(queue, handle, accessOfMap(flags));
    require(size != 0 && fits(offset, size, buffer.size), CL_INVALID_VALUE,
            "the range is empty or leaves the buffer");
    return core::enqueueMap(
               command(queue, CL_COMMAND_MAP_BUFFER, waitCount, waitList, event, blocking), buffer,
               flags, {offset, 0, 0}, {size, 1, 1})
        .cpu;
  });
}
