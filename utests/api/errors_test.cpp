// Each bad argument gets the code that the specification gives it.
#include <CL/cl_icd.h>

#include <array>

#include <random>
#include <set>

#include "utests/api/fixture.h"

namespace zeppole::test {
namespace {

TEST(Errors, EveryEntryOfTheDispatchTableIsFilled) {
  const auto* table = *reinterpret_cast<void* const* const*>(gpu().platform);
  for (size_t i = 0; i < sizeof(cl_icd_dispatch) / sizeof(void*); ++i) EXPECT_TRUE(table[i]) << i;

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

// Calls with handles and numbers drawn at random, many of them wrong. Each must succeed exactly if
// the specification finds no fault in it, and else name one of its faults.
class RandomCalls : public testing::Test {
 protected:
  static constexpr size_t kSize = 1024;
  using Wide = unsigned __int128;
  using Triple = std::array<size_t, 3>;

  template <class T>
  T oneOf(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }
  bool rarely() { return random_() % 12 == 0; }
  size_t number(size_t usual = kSize / 2) {
    if (!rarely()) return random_() % usual;
    return oneOf<size_t>({0, kSize, size_t{1} << 32, size_t{1} << 63, -kSize}) + random_() % 3 - 1;
  }
  Triple triple(size_t least) { return {number(8) + least, number(4) + least, number(2) + least}; }

  void fault(bool holds, cl_int code) {
    if (holds) faults_.insert(code);
  }
  cl_mem memory(cl_mem right) {
    if (!rarely()) return right;
    cl_mem wrong = oneOf<cl_mem>({nullptr, foreign, right == image ? first : image,
                                  reinterpret_cast<cl_mem>(gpu().context)});
    fault(true, wrong == foreign ? CL_INVALID_CONTEXT : CL_INVALID_MEM_OBJECT);
    return wrong;
  }
  size_t rangeIn(size_t size) {
    const size_t offset = number();
    fault(Wide{offset} + size > kSize, CL_INVALID_VALUE);
    return offset;
  }

  cl_int step() {
    cl_command_queue queue =
        rarely() ? reinterpret_cast<cl_command_queue>(cl_mem{first}) : gpu().queue;
    fault(queue != gpu().queue, CL_INVALID_COMMAND_QUEUE);
    cl_event event = rarely() ? oneOf<cl_event>({nullptr, foreignEvent}) : cl_event{done};
    fault(event != done, event ? CL_INVALID_CONTEXT : CL_INVALID_EVENT_WAIT_LIST);
    const size_t size = number();
    const cl_bool blocking = random_() % 2;
    switch (random_() % 7) {
      case 0:
        return clEnqueueReadBuffer(queue, memory(first), blocking, rangeIn(size), size, &host, 1,
                                   &event, nullptr);
      case 1:
        return clEnqueueWriteBuffer(queue, memory(first), blocking, rangeIn(size), size, &host, 1,
                                    &event, nullptr);
      case 2:
        fault(size == 0, CL_INVALID_VALUE);
        return clEnqueueCopyBuffer(queue, memory(first), memory(second), rangeIn(size),
                                   rangeIn(size), size, 1, &event, nullptr);
      case 3: {
        const size_t unit = oneOf<size_t>({1, 1, 1, 2, 0, 3, 256}), offset = rangeIn(size);
        fault(unit == 0 || unit > 2 || (offset | size) % unit != 0, CL_INVALID_VALUE);
        return clEnqueueFillBuffer(queue, memory(first), &host, unit, offset, size, 1, &event,
                                   nullptr);
      }
      case 4: {
        const Triple origin = triple(0), region = triple(1), zero{};
        Wide end = 0;
        for (size_t axis = 0; const size_t pitch : {1, 32, 256}) {
          end += (Wide{origin[axis]} + region[axis] - 1) * pitch;
          fault(region[axis] == 0 || (axis < 2 && region[axis] > (axis == 0 ? 32 : 8)),
                CL_INVALID_VALUE);
          ++axis;
        }
        fault(end >= kSize, CL_INVALID_VALUE);
        return clEnqueueReadBufferRect(queue, memory(first), blocking, origin.data(), zero.data(),
                                       region.data(), 32, 256, 0, 0, &host, 1, &event, nullptr);
      }
      case 5: {
        const Triple origin = triple(0), region = triple(1);
        for (size_t axis = 0; axis < 3; ++axis) {
          fault(region[axis] == 0 || Wide{origin[axis]} + region[axis] > 12, CL_INVALID_VALUE);
        }
        return clEnqueueFillImage(queue, memory(image), &host, origin.data(), region.data(), 1,
                                  &event, nullptr);
      }
      default: {
        const size_t offset = number(), local = number(5);
        const size_t global = rarely() ? -kSize : size % 64 + 1;
        fault(global > UINT32_MAX, CL_INVALID_GLOBAL_WORK_SIZE);
        fault(Wide{offset} + global > Wide{1} << 32, CL_INVALID_GLOBAL_OFFSET);
        fault(local > kSize / 2, CL_INVALID_WORK_ITEM_SIZE);
        fault(local == 0 || global % local != 0, CL_INVALID_WORK_GROUP_SIZE);
        return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 1, &event,
                                      nullptr);
      }
    }
  }

  const Context other = newContext();
  const Memory first = newBuffer(0, kSize), second = newBuffer(0, kSize),
               foreign = newBuffer(0, kSize, nullptr, other);
  const cl_image_format format{CL_R, CL_FLOAT};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE3D, 12, 12, 12};
  const Memory image = create(clCreateImage, gpu().context, 0, &format, &shape, nullptr);
  const Event done = marker(gpu().queue), foreignEvent = create(clCreateUserEvent, other);
  const Kernel kernel = makeKernel(build("kernel void k() {}"));
  std::array<char, kSize> host{};
  std::set<cl_int> faults_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
};

TEST_F(RandomCalls, GiveTheSpecifiedErrors) {
  std::set<cl_int> seen;
  for (int i = 0; i < 10'000; ++i) {
    faults_.clear();
    const cl_int code = step();
    EXPECT_TRUE(faults_.empty() ? code == CL_SUCCESS : faults_.contains(code))
        << i << " gives " << code;
    if (HasFailure()) break;
    seen.insert(code);
  }
  check(clFinish(gpu().queue));
  EXPECT_EQ(seen.size(), 10);
}

}  // namespace
}  // namespace zeppole::test
