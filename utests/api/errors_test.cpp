// Each bad argument gets the code that the specification gives it.
#include <CL/cl_icd.h>

#include <array>

#include "utests/api/fixture.h"

namespace zeppole::test {
namespace {

TEST(Errors, EveryEntryOfTheDispatchTableIsFilled) {
  const auto* table = *reinterpret_cast<void* const* const*>(gpu().platform);
  constexpr size_t kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);
  for (size_t i = 0; i < kEntries; ++i) EXPECT_TRUE(table[i]) << i;
  // OpenCL 3.1 adds this one.
  EXPECT_EQ(table[kEntries], EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR));

  EXPECT_EQ(codeOf(clCreatePipe, gpu().context, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(codeOf(clCreateFromGLBuffer, gpu().context, 0, 1), CL_INVALID_CONTEXT);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(gpu().context, gpu().device, gpu().queue),
            CL_INVALID_OPERATION);
}

TEST(Errors, Queries) {
  char byte = 0;
  EXPECT_EQ(clGetDeviceInfo(gpu().device, CL_DEVICE_NAME, 1, &byte, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceInfo(gpu().device, 0, 0, nullptr, nullptr), CL_INVALID_VALUE);
  cl_uint count = 1;
  EXPECT_EQ(clGetDeviceIDs(gpu().platform, CL_DEVICE_TYPE_CPU, 0, nullptr, &count),
            CL_DEVICE_NOT_FOUND);
  EXPECT_EQ(clGetDeviceIDs(gpu().platform, 0, 0, nullptr, &count), CL_INVALID_DEVICE_TYPE);
}

TEST(Errors, HandlesOfAnotherKind) {
  const auto wrong = [](auto* like) { return reinterpret_cast<decltype(like)>(gpu().platform); };
  EXPECT_EQ(clRetainContext(wrong(cl_context{})), CL_INVALID_CONTEXT);
  EXPECT_EQ(clFinish(wrong(cl_command_queue{})), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clReleaseMemObject(wrong(cl_mem{})), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clRetainProgram(wrong(cl_program{})), CL_INVALID_PROGRAM);
  EXPECT_EQ(clRetainKernel(wrong(cl_kernel{})), CL_INVALID_KERNEL);
  EXPECT_EQ(clRetainDevice(wrong(cl_device_id{})), CL_INVALID_DEVICE);
  cl_event event = wrong(cl_event{});
  EXPECT_EQ(clWaitForEvents(1, &event), CL_INVALID_EVENT);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(gpu().queue, 1, &event, nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
}

TEST(Errors, QueueProperties) {
  const auto attempt = [](std::vector<cl_queue_properties> list) {
    list.push_back(0);
    return codeOf(clCreateCommandQueueWithProperties, gpu().context, gpu().device, list.data());
  };
  EXPECT_EQ(attempt({CL_QUEUE_PROPERTIES, 1 << 20}), CL_INVALID_VALUE);
  EXPECT_EQ(attempt({CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(attempt({CL_QUEUE_PRIORITY_KHR, 3}), CL_INVALID_VALUE);
  EXPECT_EQ(
      attempt({CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}),
      CL_INVALID_QUEUE_PROPERTIES);
}

TEST(Errors, CreatingBuffers) {
  char host[4] = {};
  const auto attempt = [](cl_mem_flags flags, size_t size, void* pointer) {
    return codeOf(clCreateBuffer, gpu().context, flags, size, pointer);
  };
  EXPECT_EQ(attempt(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(attempt(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host), CL_INVALID_VALUE);
  EXPECT_EQ(attempt(0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(attempt(0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(attempt(0, 4, host), CL_INVALID_HOST_PTR);
  EXPECT_EQ(attempt(CL_MEM_COPY_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);

  const Memory parent = newBuffer(CL_MEM_READ_ONLY, 1024);
  const auto sub = [&](cl_mem_flags flags, cl_buffer_region region) {
    return codeOf(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(sub(CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(sub(0, {128, SIZE_MAX - 64}), CL_INVALID_VALUE);
  EXPECT_EQ(sub(0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(sub(0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

TEST(Errors, BufferCommands) {
  cl_command_queue queue = gpu().queue;
  const Memory buffer = newBuffer(0, 256);
  const Context other = newContext();
  std::array<char, 256> host{};
  const auto read = [&](cl_mem memory, size_t offset, size_t size) {
    return clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, size, host.data(), 0, nullptr,
                               nullptr);
  };
  EXPECT_EQ(read(buffer, 1, 256), CL_INVALID_VALUE);
  EXPECT_EQ(read(buffer, SIZE_MAX, 2), CL_INVALID_VALUE);
  EXPECT_EQ(read(newBuffer(CL_MEM_HOST_WRITE_ONLY, 4), 0, 4), CL_INVALID_OPERATION);
  EXPECT_EQ(read(newBuffer(0, 4, nullptr, other), 0, 4), CL_INVALID_CONTEXT);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 8, 9, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(clEnqueueFillBuffer(queue, buffer, host.data(), 3, 0, 6, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, host.data(), 0, nullptr, nullptr),
            CL_INVALID_VALUE);

  using Triple = std::array<size_t, 3>;
  const auto copy = [&](Triple to, Triple region) {
    return clEnqueueCopyBufferRect(queue, buffer, buffer, Triple{}.data(), to.data(), region.data(),
                                   16, 0, 16, 0, 0, nullptr, nullptr);
  };
  EXPECT_EQ(copy({8, 0, 0}, {8, 4, 1}), CL_SUCCESS);  // the rows interleave
  EXPECT_EQ(copy({7, 0, 0}, {8, 4, 1}), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy({9, 0, 0}, {8, 4, 1}), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy({0, SIZE_MAX / 8, 0}, {8, 4, 1}), CL_INVALID_VALUE);
}

class KernelErrors : public testing::Test {
 protected:
  cl_int launch(std::vector<size_t> global, std::vector<size_t> local = {}, size_t offset = 0) {
    const std::array<size_t, 4> offsets = {offset};
    return clEnqueueNDRangeKernel(gpu().queue, kernel, global.size(), offsets.data(), global.data(),
                                  local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
  }

  const Program program = build(R"(
    kernel void k(global int* out, local int* shared, short value, float4 unused) {
      shared[0] = value;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[0] = shared[0];
    })");
  const Kernel kernel = makeKernel(program);
  Memory buffer = newBuffer(0, 4);
  const std::array<float, 4> value{};
};

TEST_F(KernelErrors, Arguments) {
  EXPECT_EQ(clSetKernelArg(kernel, 4, 4, &value), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 0, 4, &value), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&gpu().queue)),
            CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 0, nullptr), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 4, &value), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 4, &value), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 2, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 3, 12, &value), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(launch({1}), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(codeOf(clCreateKernel, program, "absent"), CL_INVALID_KERNEL_NAME);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_INVALID_OPERATION);
}

TEST_F(KernelErrors, Ranges) {
  setArguments(kernel, buffer);
  check(clSetKernelArg(kernel, 1, 4, nullptr));
  check(clSetKernelArg(kernel, 2, 2, &value));
  check(clSetKernelArg(kernel, 3, 16, &value));
  EXPECT_EQ(launch({0}), CL_SUCCESS);
  EXPECT_EQ(launch({1, 1, 1, 1}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch({10}, {3}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch({64, 64}, {64, 64}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch({1 << 20}, {1 << 20}), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(launch({size_t{1} << 32}), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(launch({2}, {}, UINT32_MAX), CL_INVALID_GLOBAL_OFFSET);
  check(clSetKernelArg(kernel, 1, SIZE_MAX, nullptr));
  EXPECT_EQ(launch({1}), CL_OUT_OF_RESOURCES);
  buffer = nullptr;
  EXPECT_EQ(launch({1}), CL_INVALID_KERNEL_ARGS);
}

}  // namespace
}  // namespace zeppole::test
