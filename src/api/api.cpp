#include "src/api/api.h"

#include <cstdio>

#include "src/api/names.h"
#include "src/core/timeline.h"

namespace zeppole::api {
namespace {

thread_local Watch* innermost = nullptr;

}  // namespace

void Watch::enter() {
  entered_ = true;
  outer_ = std::exchange(innermost, this);
  if (core::timeline::isOn()) start_ = gpu::now();
}

void Watch::leave() {
  innermost = outer_;
  if (start_ != 0) core::timeline::addCall(entryPoint_, start_, gpu::now());
  if (context_) context_->drop();
}

// Once the application has released a context, the data of its callback may be gone.
void Watch::note(core::Context& context) {
  if (!innermost || innermost->context_ || !context.listens() || context.retainCount() == 0) return;
  context.hold();
  innermost->context_ = &context;
}

cl_int Watch::fail() const noexcept {
  const Error error = core::currentError();
  const bool prints = error.code != CL_OUT_OF_HOST_MEMORY && core::settings().debug.has(Debug::Api);
  if (!prints && !context_) return error.code;
  std::array<char, 512> words{};
  std::snprintf(words.data(), words.size(), "%s gives %s (%d): %s", entryPoint_,
                errorName(error.code), error.code, error.reason);
  if (prints) std::fprintf(stderr, "zeppole: %s\n", words.data());
  if (context_) context_->report(words.data());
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
  return {queue,
          type,
          {waitList, waitCount},
          event,
          blocking != CL_FALSE,
          queue.recording,
          commandName(type)};
}

void requireDevice(const core::Context& context, cl_device_id device, bool optional) {
  require(device == &context.device || (optional && !device), CL_INVALID_DEVICE,
          "the device is not the context's");
}

}  // namespace zeppole::api
