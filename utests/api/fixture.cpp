#include "utests/api/fixture.h"

#include <chrono>
#include <thread>

namespace zeppole::test {
namespace {

constexpr const char* kSharedSource = R"(
  kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }
  kernel void copy(global int* to, global const int* from) {
    to[get_global_id(0)] = from[get_global_id(0)];
  })";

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

int resultOf(cl_program program) {
  std::vector<int> out(1);
  run(makeKernel(program), {1}, out);
  return out[0];
}

std::string storing(const std::string& value) {
  return "kernel void k(global int* out) { *out = " + value + "; }";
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

}  // namespace zeppole::test
