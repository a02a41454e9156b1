#pragma once

#include <CL/cl_ext.h>
#include <gtest/gtest.h>

#include <functional>

#include "utests/api/ioctl_hook.h"
#include "utests/support/opencl.h"

// An extension's function, which the ICD loader does not export.
#define EXTENSION(name)                \
  reinterpret_cast<decltype(&(name))>( \
      clGetExtensionFunctionAddressForPlatform(gpu().platform, #name))

namespace zeppole::test {

// The code that a call leaves in its last parameter.
template <class Function, class... Args>
cl_int codeOf(Function function, Args&&... args) {
  cl_int status = CL_SUCCESS;
  const auto result = function(std::forward<Args>(args)..., &status);
  EXPECT_EQ(result == nullptr, status != CL_SUCCESS);
  return status;
}

Context newContext();
Queue newQueue(cl_command_queue_properties flags = 0, cl_context context = gpu().context);
Event newUserEvent();
Memory newBuffer(cl_mem_flags flags, size_t size, void* host = nullptr,
                 cl_context context = gpu().context);
Program newProgram(const std::string& source, cl_context context = gpu().context);
cl_int statusOf(cl_event event);

// Polls for a while, for what happens on the driver's own thread.
bool eventually(const std::function<bool()>& condition);

// Small kernels that many tests share: add(data, amount) and copy(to, from), on ints.
Kernel sharedKernel(const char* name, cl_context context = gpu().context);

// The source of a kernel that stores an int, and what such a kernel stores.
std::string storing(const std::string& value);
int resultOf(cl_program program);

template <class... Args>
void setArguments(cl_kernel kernel, const Args&... args) {
  cl_uint index = 0;
  (check(clSetKernelArg(kernel, index++, sizeof(Args), static_cast<const void*>(&args))), ...);
}

Event enqueue(cl_command_queue queue, cl_kernel kernel, size_t items,
              const std::vector<cl_event>& waitList = {});
Event marker(cl_command_queue queue, const std::vector<cl_event>& waitList = {});
int readInt(cl_command_queue queue, cl_mem buffer, size_t index = 0);

// Runs a statement in a new process, where the driver has yet to read its settings.
#define EXPECT_IN_NEW_PROCESS(statement, errorOutput)                                          \
  GTEST_FLAG_SET(death_test_style, "threadsafe");                                              \
  EXPECT_EXIT((statement, std::exit(testing::Test::HasFailure())), testing::ExitedWithCode(0), \
              errorOutput)

}  // namespace zeppole::test
