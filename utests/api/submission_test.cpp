// What the driver asks of the kernel driver, and how it takes a refusal.
#include <CL/cl_ext.h>
#include <i915_drm.h>

#include <algorithm>

#include "utests/api/fixture.h"
#include "zeppole/commands.h"

namespace zeppole::test {
namespace {

bool isSubmission(unsigned long request) { return request == DRM_IOCTL_I915_GEM_EXECBUFFER2; }

// A W for each walker of a batch, and a bar where the pipeline drains between two.
std::string outline(const drm_i915_gem_execbuffer2& batch) {
  const auto* objects = reinterpret_cast<const drm_i915_gem_exec_object2*>(batch.buffers_ptr);
  const auto* next =
      reinterpret_cast<const uint32_t*>(objects[0].offset + batch.batch_start_offset);
  std::string text;
  bool stalled = false;
  while (cmd::opcodeOf(*next) != cmd::BatchBufferEnd::kOpcode) {
    const uint32_t opcode = cmd::opcodeOf(*next);
    stalled |= opcode == cmd::PipeControl::kOpcode;
    if (opcode == cmd::GpgpuWalker::kOpcode) {
      text += std::exchange(stalled, false) && !text.empty() ? "|W" : "W";
    }
    next += opcode == cmd::PipelineSelect::kOpcode ? 1 : (*next & 0xff) + 2;
  }
  return text;
}

class Submissions : public testing::Test {
 protected:
  const Kernel copy = sharedKernel("copy");
  const Memory a = makeBuffer(std::vector{1}), b = makeBuffer(std::vector{2}),
               c = makeBuffer(std::vector{3});
  const cl_int idle = clFinish(gpu().queue);
  std::vector<std::string> batches;
  const IoctlHook hook{[this](unsigned long request, void* argument) {
    if (isSubmission(request)) {
      batches.push_back(outline(*static_cast<drm_i915_gem_execbuffer2*>(argument)));
    }
    return 0;
  }};
};

TEST_F(Submissions, OnlyLaunchesThatShareWrittenMemoryStall) {
  for (const auto& [to, from] : {std::pair{&b, &a}, {&c, &a}, {&a, &b}, {&c, &a}}) {
    setArguments(copy, *to, *from);
    enqueue(gpu().queue, copy, 1);
  }
  EXPECT_TRUE(batches.empty());
  check(clFlush(gpu().queue));
  EXPECT_EQ(batches, std::vector<std::string>{"WW|W|W"});
  EXPECT_EQ(readInt(gpu().queue, c), 1);
}

TEST_F(Submissions, LaunchesAreBatchedAndStartWithoutAFlush) {
  constexpr size_t kLaunches = 2000;
  setArguments(copy, a, b);
  for (size_t i = 0; i < kLaunches; ++i) enqueue(gpu().queue, copy, 1);
  EXPECT_FALSE(batches.empty());
  check(clFinish(gpu().queue));
  EXPECT_LE(batches.size(), kLaunches / 16);
  size_t walkers = 0;
  for (const std::string& batch : batches) walkers += std::ranges::count(batch, 'W');
  EXPECT_EQ(walkers, kLaunches);
}

TEST_F(Submissions, SmallTransfersBetweenLaunchesStayInTheBatch) {
  const int value = 42;
  setArguments(copy, b, a);
  enqueue(gpu().queue, copy, 1);
  check(clEnqueueWriteBuffer(gpu().queue, a, CL_FALSE, 0, 4, &value, 0, nullptr, nullptr));
  check(clEnqueueCopyBuffer(gpu().queue, a, c, 0, 0, 4, 0, nullptr, nullptr));
  EXPECT_EQ(readInt(gpu().queue, c), 42);
  EXPECT_EQ(readInt(gpu().queue, b), 1);
  EXPECT_EQ(batches, std::vector<std::string>{"W|W|W"});
}

TEST(Allocations, SmallBuffersShareAndReuseObjects) {
  size_t calls = 0;
  const Context context = newContext();
  const IoctlHook hook([&](unsigned long, void*) { return ++calls, 0; });
  for (int round = 0; round < 10; ++round) {
    std::vector<Memory> buffers(100);
    for (Memory& buffer : buffers) buffer = newBuffer(0, 256, nullptr, context);
  }
  EXPECT_LE(calls, 2);
}

TEST(Priorities, TheContextTakesTheHighestOfItsQueues) {
  const Context context = newContext();
  std::vector<int64_t> levels;
  const IoctlHook hook([&](unsigned long request, void* argument) {
    if (request != DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM) return 0;
    levels.push_back(static_cast<drm_i915_gem_context_param*>(argument)->value);
    return IoctlHook::kSwallow;
  });
  const std::array<cl_queue_properties, 3> low = {CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR};
  const Queue background =
      create(clCreateCommandQueueWithProperties, context, gpu().device, low.data());
  newQueue(0, context);
  EXPECT_EQ(levels, (std::vector<int64_t>{-511, 0, -511}));
}

TEST(Faults, AnUnusableGpuIsNoDevice) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, which has not yet looked
  const auto look = [] {
    const IoctlHook hook([](unsigned long, void*) { return EACCES; });
    cl_platform_id platform = nullptr;
    cl_uint count = 0;
    check(clGetPlatformIDs(1, &platform, nullptr));
    std::exit(-clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) + 10);
  };
  EXPECT_EXIT(look(), testing::ExitedWithCode(-CL_DEVICE_NOT_FOUND + 10), "^$");
}

// A whole small application. Gives whether it worked; if it says so, its result is right.
bool runApplication() {
  try {
    const Context context = newContext();
    const Queue queue = newQueue(CL_QUEUE_PROFILING_ENABLE, context);
    std::vector<int> host(2000, 1);
    const Memory buffer = newBuffer(CL_MEM_USE_HOST_PTR, 8000, host.data(), context);
    const Kernel add = sharedKernel("add", context);
    setArguments(add, buffer, 2);
    Event event = enqueue(queue, add, 8);
    check(clWaitForEvents(1, event.address()));
    EXPECT_EQ(readInt(queue, buffer), 3);
    return true;
  } catch (const Error& error) {
    EXPECT_TRUE(error.code == CL_OUT_OF_RESOURCES || error.code == CL_BUILD_PROGRAM_FAILURE ||
                error.code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                error.code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        << error.what();
    return false;
  }
}

TEST(Faults, EachIoctlMayFail) {
  for (const int error : {ENOMEM, ENOSPC, EIO, EINTR, EAGAIN}) {
    for (int victim = 0, calls = 1; victim < calls; ++victim) {
      calls = 0;
      const IoctlHook hook([&](unsigned long request, void*) {
        // The real call cannot fail without the work being lost, which the next test covers.
        if (request == DRM_IOCTL_I915_GEM_WAIT) return 0;
        return calls++ == victim ? error : 0;
      });
      const bool worked = runApplication();
      EXPECT_TRUE(worked || (error != EINTR && error != EAGAIN)) << victim;
    }
  }
  EXPECT_TRUE(runApplication());
}

// After a reset the kernel driver reports a batch as done although it did not run.
TEST(Faults, WorkLostInAResetIsNeverComplete) {
  int reports = 0;
  const auto notify = [](const char*, const void*, size_t, void* count) {
    ++*static_cast<int*>(count);
  };
  const Context context = create(clCreateContext, nullptr, 1, &gpu().device, +notify, &reports);
  const Queue queue = newQueue(0, context);
  const Memory buffer = newBuffer(0, 4, nullptr, context);
  const Kernel add = sharedKernel("add", context);
  setArguments(add, buffer, 1);
  const Event before = enqueue(queue, add, 1);
  check(clFinish(queue));

  int host = -1;
  Event lost = enqueue(queue, add, 1);
  Event read;
  check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &host, 0, nullptr, read.address()));
  const Event behind = enqueue(queue, add, 1);
  {
    const IoctlHook hook([](unsigned long request, void*) {
      return isSubmission(request) ? IoctlHook::kSwallow : 0;
    });
    EXPECT_EQ(clWaitForEvents(1, lost.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  }
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(statusOf(before), CL_COMPLETE);
  EXPECT_EQ(statusOf(lost), CL_OUT_OF_RESOURCES);
  EXPECT_LT(statusOf(read), 0);
  EXPECT_LT(statusOf(behind), 0);
  EXPECT_EQ(host, -1);
  EXPECT_EQ(reports, 1);
  EXPECT_EQ(clEnqueueTask(queue, add, 0, nullptr, nullptr), CL_OUT_OF_RESOURCES);
  EXPECT_TRUE(runApplication());
}

}  // namespace
}  // namespace zeppole::test
