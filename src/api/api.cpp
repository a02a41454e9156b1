#include "src/api/api.h"

#include <cstdio>

namespace zeppole::api {

cl_int fail(const char* entryPoint) noexcept {
  const Error error = core::currentError();
  if (error.code != CL_OUT_OF_HOST_MEMORY && core::settings().debug.has(Debug::Api)) {
    std::fprintf(stderr, "zeppole: %s gives %d: %s\n", entryPoint, error.code, error.reason);
  }
  return error.code;
}

void Answer::deliver(size_t capacity, void* value, size_t* size) const {
  require(!value || capacity >= bytes_.size(), CL_INVALID_VALUE, "the answer does not fit");
  if (value) bytes_.copy(static_cast<char*>(value), bytes_.size());
  if (size) *size = bytes_.size();
}

void unknownQuery() { throw Error{CL_INVALID_VALUE, "no such query"}; }

core::Command command(core::Queue& queue, cl_command_type type, cl_uint waitCount,
                      const cl_event* waitList, cl_event* event, cl_bool blocking) {
  require((waitCount == 0) == (waitList == nullptr), CL_INVALID_EVENT_WAIT_LIST,
          "the wait list and its length disagree");
  for (cl_event handle : std::span(waitList, waitCount)) {
    require(
        get<core::Event>(handle, CL_INVALID_EVENT_WAIT_LIST).context.get() == queue.context.get(),
        CL_INVALID_CONTEXT, "an event belongs to another context");
  }
  return {queue, type, {waitList, waitCount}, event, blocking != CL_FALSE};
}

void requireDevice(const core::Context& context, cl_device_id device, bool optional) {
  require(device == &context.device || (optional && !device), CL_INVALID_DEVICE,
          "the device is not the context's");
}

}  // namespace zeppole::api
