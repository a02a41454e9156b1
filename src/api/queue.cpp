#include "src/api/api.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Context;
using core::Queue;

namespace {

constexpr cl_command_queue_properties kHostFlags =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

drm::Priority priorityOf(cl_queue_properties hint) {
  switch (hint) {
    case CL_QUEUE_PRIORITY_LOW_KHR: return drm::Priority::Low;
    case CL_QUEUE_PRIORITY_MED_KHR: return drm::Priority::Normal;
    case CL_QUEUE_PRIORITY_HIGH_KHR: return drm::Priority::High;
    default: throw Error{CL_INVALID_VALUE, "no such priority"};
  }
}

cl_int enqueueMarker(cl_command_queue handle, cl_command_type type, cl_uint waitCount,
                     const cl_event* waitList, cl_event* event,
                     const char* entryPoint = __builtin_FUNCTION()) {
  return call(
      [&] {
        Queue& queue = get<Queue>(handle);
        queue.scheduler().enqueue(command(queue, type, waitCount, waitList, event));
      },
      entryPoint);
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context handle, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int* status) {
  return create(status, [&] {
    Context& context = get<Context>(handle);
    requireDevice(context, device);
    require((flags & ~kHostFlags) == 0, CL_INVALID_VALUE, "unknown queue flags");
    return core::make<Queue>(context, flags, drm::Priority::Normal,
                             std::vector<cl_queue_properties>{})
        .publish();
  });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context handle, cl_device_id device,
                                                    const cl_queue_properties* list,
                                                    cl_int* status) {
  return create(status, [&] {
    Context& context = get<Context>(handle);
    requireDevice(context, device);
    cl_command_queue_properties flags = 0;
    drm::Priority priority = drm::Priority::Normal;
    bool hasSize = false;
    auto properties = readProperties(list, CL_INVALID_VALUE, [&](auto name, auto value) {
      switch (name) {
        case CL_QUEUE_PROPERTIES: flags = value; break;
        case CL_QUEUE_PRIORITY_KHR: priority = priorityOf(value); break;
        case CL_QUEUE_SIZE: hasSize = true; break;
        default: throw Error{CL_INVALID_VALUE, "an unknown property"};
      }
    });
    constexpr cl_bitfield kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    require((flags & ~(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT)) != kOnDevice,
            CL_INVALID_QUEUE_PROPERTIES, "there are no device queues");
    require((flags & ~kHostFlags) == 0 && !hasSize, CL_INVALID_VALUE, "bad queue properties");
    return core::make<Queue>(context, flags, priority, std::move(properties)).publish();
  });
}

cl_int clRetainCommandQueue(cl_command_queue handle) { return retain<Queue>(handle); }

cl_int clReleaseCommandQueue(cl_command_queue handle) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    const core::Ref<Context> context = queue.context;
    require(queue.release(), CL_INVALID_COMMAND_QUEUE, "released too often");
    if (!context->isInherited()) context->scheduler.drain();
  });
}

cl_int clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t capacity,
                             void* value, size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Queue& queue = get<Queue>(handle);
    switch (name) {
      case CL_QUEUE_CONTEXT: return cl_context{queue.context.get()};
      case CL_QUEUE_DEVICE: return cl_device_id{&queue.context->device};
      case CL_QUEUE_REFERENCE_COUNT: return queue.retainCount();
      case CL_QUEUE_PROPERTIES: return queue.properties;
      case CL_QUEUE_PROPERTIES_ARRAY: return queue.propertyList;
      case CL_QUEUE_DEVICE_DEFAULT: return cl_command_queue{};
      case CL_QUEUE_SIZE: throw Error{CL_INVALID_COMMAND_QUEUE, "not a device queue"};
      default: unknownQuery();
    }
  });
}

cl_int clFlush(cl_command_queue handle) {
  return call([&] { get<Queue>(handle).scheduler().flush(); });
}

cl_int clFinish(cl_command_queue handle) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    queue.scheduler().finish(queue);
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue handle, cl_uint waitCount,
                                   const cl_event* waitList, cl_event* event) {
  return enqueueMarker(handle, CL_COMMAND_MARKER, waitCount, waitList, event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue handle, cl_uint waitCount,
                                    const cl_event* waitList, cl_event* event) {
  return enqueueMarker(handle, CL_COMMAND_BARRIER, waitCount, waitList, event);
}

cl_int clEnqueueMarker(cl_command_queue handle, cl_event* event) {
  if (handle && handle->isValid() && !event) return CL_INVALID_VALUE;
  return enqueueMarker(handle, CL_COMMAND_MARKER, 0, nullptr, event);
}

cl_int clEnqueueBarrier(cl_command_queue handle) {
  return enqueueMarker(handle, CL_COMMAND_BARRIER, 0, nullptr, nullptr);
}

cl_int clEnqueueWaitForEvents(cl_command_queue handle, cl_uint count, const cl_event* events) {
  if (handle && handle->isValid() && (count == 0 || !events)) return CL_INVALID_VALUE;
  const cl_int status = enqueueMarker(handle, CL_COMMAND_BARRIER, count, events, nullptr);
  return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
