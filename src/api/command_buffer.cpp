// cl_khr_command_buffer. A command is recorded by its clEnqueue* twin, on a queue that records.
#include "src/core/command_buffer.h"

#include "src/api/api.h"

using namespace zeppole;
using namespace zeppole::api;
using core::CommandBuffer;
using core::Queue;

namespace {

// The parameters that all clCommand* calls share.
struct Step {
  cl_command_buffer_khr buffer;
  cl_command_queue queue;
  cl_uint waitCount;
  const cl_sync_point_khr* waitList;
  cl_sync_point_khr* syncPoint;
  cl_mutable_command_khr* mutableHandle;
};

// `enqueue` takes the arguments after its queue, then a wait list and an event.
template <class... Args>
cl_int record(const char* entryPoint, const Step& step, auto enqueue, Args... args) {
  cl_int outcome = CL_SUCCESS;
  const auto add = [&](Queue& recorder, size_t earlier) {
    require((step.waitCount == 0) == (step.waitList == nullptr) &&
                std::ranges::all_of(std::span(step.waitList, step.waitCount),
                                    [&](size_t point) { return point != 0 && point <= earlier; }),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point is not one of this command buffer");
    outcome = enqueue(&recorder, args..., 0, nullptr, nullptr);
    if (outcome == CL_SUCCESS && step.syncPoint) *step.syncPoint = earlier + 1;
  };
  const cl_int code = call(
      [&] {
        CommandBuffer& buffer = get<CommandBuffer>(step.buffer);
        require(!step.queue, CL_INVALID_COMMAND_QUEUE, "a command cannot name its queue");
        require(!step.mutableHandle, CL_INVALID_VALUE, "commands are not mutable");
        buffer.record(add);
      },
      entryPoint);
  return code != CL_SUCCESS ? code : outcome;
}

}  // namespace

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue* queues,
                                               const cl_command_buffer_properties_khr* list,
                                               cl_int* status) {
  return create(status, [&] {
    require(count == 1 && queues, CL_INVALID_VALUE, "a command buffer takes one queue");
    Queue& queue = get<Queue>(queues[0]);
    bool simultaneous = false;
    auto properties = readProperties(list, CL_INVALID_VALUE, [&](auto name, auto value) {
      simultaneous = value == CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR;
      require(name == CL_COMMAND_BUFFER_FLAGS_KHR && (simultaneous || value == 0), CL_INVALID_VALUE,
              "an unknown property or flag");
    });
    return core::make<CommandBuffer>(queue, simultaneous, std::move(properties)).publish();
  });
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr handle) {
  return retain<CommandBuffer>(handle);
}
cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr handle) {
  return release<CommandBuffer>(handle);
}

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr handle) {
  return call([&] { get<CommandBuffer>(handle).finalize(); });
}

cl_int clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue* queues,
                                 cl_command_buffer_khr handle, cl_uint waitCount,
                                 const cl_event* waitList, cl_event* event) {
  return call([&] {
    CommandBuffer& buffer = get<CommandBuffer>(handle);
    require(count == (queues ? 1 : 0), CL_INVALID_VALUE, "give one queue or none");
    Queue& queue = queues ? get<Queue>(queues[0]) : *buffer.queue;
    require(queue.context.get() == buffer.context.get(), CL_INVALID_CONTEXT,
            "the queue belongs to another context");
    require(queue.properties == buffer.queue->properties, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR,
            "the queue's properties are not those that the commands were recorded for");
    buffer.enqueue(command(queue, CL_COMMAND_COMMAND_BUFFER_KHR, waitCount, waitList, event));
  });
}

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr handle, cl_command_buffer_info_khr name,
                                 size_t capacity, void* value, size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    CommandBuffer& buffer = get<CommandBuffer>(handle);
    switch (name) {
      case CL_COMMAND_BUFFER_QUEUES_KHR: return cl_command_queue{buffer.queue.get()};
      case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return cl_uint{1};
      case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return buffer.retainCount();
      case CL_COMMAND_BUFFER_STATE_KHR: return buffer.state();
      case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return buffer.properties;
      case CL_COMMAND_BUFFER_CONTEXT_KHR: return cl_context{buffer.context.get()};
      default: unknownQuery();
    }
  });
}

cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                       cl_uint waitCount, const cl_sync_point_khr* waitList,
                                       cl_sync_point_khr* syncPoint,
                                       cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueBarrierWithWaitList);
}

cl_int clCommandCopyBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue, cl_mem source,
                              cl_mem destination, size_t sourceOffset, size_t destinationOffset,
                              size_t size, cl_uint waitCount, const cl_sync_point_khr* waitList,
                              cl_sync_point_khr* syncPoint, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueCopyBuffer, source, destination, sourceOffset, destinationOffset, size);
}

cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                  cl_mem source, cl_mem destination, const size_t* sourceOrigin,
                                  const size_t* destinationOrigin, const size_t* region,
                                  size_t sourceRowPitch, size_t sourceSlicePitch,
                                  size_t destinationRowPitch, size_t destinationSlicePitch,
                                  cl_uint waitCount, const cl_sync_point_khr* waitList,
                                  cl_sync_point_khr* syncPoint, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueCopyBufferRect, source, destination, sourceOrigin, destinationOrigin,
                region, sourceRowPitch, sourceSlicePitch, destinationRowPitch,
                destinationSlicePitch);
}

cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     cl_mem source, cl_mem image, size_t offset,
                                     const size_t* origin, const size_t* region, cl_uint waitCount,
                                     const cl_sync_point_khr* waitList,
                                     cl_sync_point_khr* syncPoint, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueCopyBufferToImage, source, image, offset, origin, region);
}

cl_int clCommandCopyImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue, cl_mem source,
                             cl_mem destination, const size_t* sourceOrigin,
                             const size_t* destinationOrigin, const size_t* region,
                             cl_uint waitCount, const cl_sync_point_khr* waitList,
                             cl_sync_point_khr* syncPoint, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueCopyImage, source, destination, sourceOrigin, destinationOrigin, region);
}

cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     cl_mem image, cl_mem destination, const size_t* origin,
                                     const size_t* region, size_t offset, cl_uint waitCount,
                                     const cl_sync_point_khr* waitList,
                                     cl_sync_point_khr* syncPoint, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueCopyImageToBuffer, image, destination, origin, region, offset);
}

cl_int clCommandFillBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                              cl_mem destination, const void* pattern, size_t patternSize,
                              size_t offset, size_t size, cl_uint waitCount,
                              const cl_sync_point_khr* waitList, cl_sync_point_khr* syncPoint,
                              cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueFillBuffer, destination, pattern, patternSize, offset, size);
}

cl_int clCommandFillImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue, cl_mem image,
                             const void* color, const size_t* origin, const size_t* region,
                             cl_uint waitCount, const cl_sync_point_khr* waitList,
                             cl_sync_point_khr* syncPoint, cl_mutable_command_khr* handle) {
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueFillImage, image, color, origin, region);
}

cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                 const cl_ndrange_kernel_command_properties_khr* properties,
                                 cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                                 const size_t* global, const size_t* local, cl_uint waitCount,
                                 const cl_sync_point_khr* waitList, cl_sync_point_khr* syncPoint,
                                 cl_mutable_command_khr* handle) {
  if (properties && properties[0] != 0) return CL_INVALID_VALUE;
  return record(__func__, {buffer, queue, waitCount, waitList, syncPoint, handle},
                clEnqueueNDRangeKernel, kernel, dimensions, offset, global, local);
}
