#include "src/api/api.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Event;

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
  return create(status, [&] {
    return core::make<Event>(get<core::Context>(context), nullptr, CL_COMMAND_USER, false)
        .publish();
  });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return call([&] {
    const core::Ref event = get<Event>(handle);
    require(event->type == CL_COMMAND_USER, CL_INVALID_EVENT, "not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "status must be CL_COMPLETE or negative");
    event->context->scheduler.resolve(*event, status);
  });
}

cl_int clRetainEvent(cl_event handle) { return retain<Event>(handle); }
cl_int clReleaseEvent(cl_event handle) { return release<Event>(handle); }

cl_int clWaitForEvents(cl_uint count, const cl_event* list) {
  return call([&] {
    require(count != 0 && list, CL_INVALID_VALUE, "no events");
    // A callback may release them while we wait.
    std::vector<core::Ref<Event>> events;
    events.reserve(count);
    for (cl_event handle : std::span(list, count)) {
      events.emplace_back(get<Event>(handle));
      require(events.back()->context.get() == events.front()->context.get(), CL_INVALID_CONTEXT,
              "the events are of several contexts");
    }
    require(events.front()->context->scheduler.wait(events),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a command failed");
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int trigger,
                          void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* data) {
  return call([&] {
    const core::Ref event = get<Event>(handle);
    require(callback && trigger >= CL_COMPLETE && trigger <= CL_SUBMITTED, CL_INVALID_VALUE,
            "no callback, or a status that has none");
    event->context->scheduler.addCallback(*event, {trigger, callback, data});
  });
}

cl_int clGetEventInfo(cl_event handle, cl_event_info name, size_t capacity, void* value,
                      size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const core::Ref event = get<Event>(handle);
    switch (name) {
      case CL_EVENT_COMMAND_QUEUE: return cl_command_queue{event->queue.get()};
      case CL_EVENT_CONTEXT: return cl_context{event->context.get()};
      case CL_EVENT_COMMAND_TYPE: return event->type;
      case CL_EVENT_COMMAND_EXECUTION_STATUS: return event->context->scheduler.poll(*event);
      case CL_EVENT_REFERENCE_COUNT: return event->retainCount();
      default: unknownQuery();
    }
  });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t capacity,
                               void* value, size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const core::Ref event = get<Event>(handle);
    require(event->timed && event->queue->profiles() &&
                event->context->scheduler.poll(*event) == CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not profiled, or not complete");
    switch (name) {
      case CL_PROFILING_COMMAND_QUEUED: return event->times().queued;
      case CL_PROFILING_COMMAND_SUBMIT: return event->times().submitted;
      case CL_PROFILING_COMMAND_START: return event->times().started;
      case CL_PROFILING_COMMAND_END:
      case CL_PROFILING_COMMAND_COMPLETE: return event->times().ended;
      default: unknownQuery();
    }
  });
}
