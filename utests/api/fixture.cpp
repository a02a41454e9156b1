#include "utests/api/fixture.h"

#include <dlfcn.h>

#include <chrono>
#include <cstdarg>
#include <mutex>
#include <thread>

namespace zeppole::test {
namespace {

constexpr const char* kSharedSource = R"(
  kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }
  kernel void copy(global int* to, global const int* from) {
    to[get_global_id(0)] = from[get_global_id(0)];
  })";

// The driver's thread may be in the hook when a test is done with it.
std::mutex hookMutex;
IoctlHook::Function* activeHook = nullptr;

int verdictOn(unsigned long request, void* argument) {
  const std::lock_guard lock(hookMutex);
  return activeHook ? (*activeHook)(request, argument) : 0;
}

const cl_event* listOf(const std::vector<cl_event>& events) {
  return events.empty() ? nullptr : events.data();
}

}  // namespace

Context newContext() {
  return create(clCreateContext, nullptr, 1, &gpu().device, nullptr, nullptr);
}

Queue newQueue(cl_command_queue_properties flags, cl_context context) {
  return create(clCreateCommandQueue, context, gpu().device, flags);
}

Event newUserEvent() { return create(clCreateUserEvent, gpu().context); }

Memory newBuffer(cl_mem_flags flags, size_t size, void* host, cl_context context) {
  return create(clCreateBuffer, context, flags, size, host);
}

Program newProgram(const std::string& source, cl_context context) {
  const char* text = source.c_str();
  return create(clCreateProgramWithSource, context, 1, &text, nullptr);
}

cl_int statusOf(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 20'000 && !condition(); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return condition();
}

Kernel sharedKernel(const char* name, cl_context context) {
  const Program program = newProgram(kSharedSource, context);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  return makeKernel(program, name);
}

Event enqueue(cl_command_queue queue, cl_kernel kernel, size_t items,
              const std::vector<cl_event>& waitList) {
  Event event;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, waitList.size(),
                               listOf(waitList), event.address()));
  return event;
}

Event marker(cl_command_queue queue, const std::vector<cl_event>& waitList) {
  Event event;
  check(clEnqueueMarkerWithWaitList(queue, waitList.size(), listOf(waitList), event.address()));
  return event;
}

int readInt(cl_command_queue queue, cl_mem buffer, size_t index) {
  int value = 0;
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0,
                            nullptr, nullptr));
  return value;
}

IoctlHook::IoctlHook(Function function) : function_(std::move(function)) {
  const std::lock_guard lock(hookMutex);
  activeHook = &function_;
}

IoctlHook::~IoctlHook() {
  const std::lock_guard lock(hookMutex);
  activeHook = nullptr;
}

}  // namespace zeppole::test

extern "C" [[gnu::visibility("default")]] int ioctl(int descriptor, unsigned long request, ...) {
  using zeppole::test::IoctlHook;
  static const auto next = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);

  const int verdict = zeppole::test::verdictOn(request, argument);
  if (verdict == 0) return next(descriptor, request, argument);
  if (verdict == IoctlHook::kSwallow) return 0;
  errno = verdict;
  return -1;
}
