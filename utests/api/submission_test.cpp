// What the driver asks of the kernel driver.
#include <CL/cl_ext.h>
#include <i915_drm.h>

#include <algorithm>

#include "utests/api/batch_commands.h"
#include "utests/api/fixture.h"

namespace zeppole::test {
namespace {

// A W for each walker of a batch, and a bar where the pipeline drains between two.
std::string outline(const drm_i915_gem_execbuffer2& batch) {
  std::string text;
  bool stalled = false;
  for (const std::span<uint32_t> command : commandsOf(batch)) {
    const uint32_t opcode = cmd::opcodeOf(command[0]);
    stalled |= opcode == cmd::PipeControl::kOpcode;
    if (opcode == cmd::GpgpuWalker::kOpcode) {
      text += std::exchange(stalled, false) && !text.empty() ? "|W" : "W";
    }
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
    if (request == DRM_IOCTL_I915_GEM_EXECBUFFER2) {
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

TEST_F(Submissions, ASmallReadDoesNotHoldUpItsQueue) {
  int first = 0;
  const int next = 42;
  setArguments(copy, b, a);
  enqueue(gpu().queue, copy, 1);
  check(clEnqueueReadBuffer(gpu().queue, b, CL_FALSE, 0, 4, &first, 0, nullptr, nullptr));
  check(clEnqueueWriteBuffer(gpu().queue, a, CL_FALSE, 0, 4, &next, 0, nullptr, nullptr));
  enqueue(gpu().queue, copy, 1);
  check(clEnqueueWriteBuffer(gpu().queue, c, CL_FALSE, 0, 4, &first, 0, nullptr, nullptr));
  check(clFinish(gpu().queue));
  EXPECT_EQ(batches.size(), 1);
  EXPECT_EQ(readInt(gpu().queue, b), 42);
  EXPECT_EQ(readInt(gpu().queue, c), 1);
}

// Each item is a thread, and they fill the GPU 150 times.
TEST_F(Submissions, ALaunchThatMayTakeLongGoesInSeveralRuns) {
  const size_t items = size_t{150} * 672, group = 1;
  const Memory data = makeBuffer(std::vector<int>(items));
  const Kernel add = sharedKernel("add");
  setArguments(add, data, 1);
  Event done;
  check(clEnqueueNDRangeKernel(gpu().queue, add, 1, nullptr, &items, &group, 0, nullptr,
                               done.address()));
  check(clFlush(gpu().queue));
  check(clWaitForEvents(1, done.address()));
  ASSERT_GE(batches.size(), 2);
  EXPECT_GT(std::ranges::count(batches[0], 'W'), 1);
  EXPECT_EQ(readBuffer<int>(data), std::vector(items, 1));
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

TEST(Allocations, ASmallBufferStartsAsZerosThoughItsMemoryIsReused) {
  for (int round = 0; round < 3; ++round) {
    const Memory buffer = newBuffer(0, 536);
    EXPECT_EQ(readBuffer<int>(buffer), std::vector(134, 0));
    const Kernel add = sharedKernel("add");
    setArguments(add, buffer, 7);
    enqueue(gpu().queue, add, 134);
    EXPECT_EQ(readInt(gpu().queue, buffer), 7);
  }
}

TEST(Allocations, ALoadAcrossABuffersEndGivesTheBytesWithin) {
  for (const size_t size : {4096, 1 << 17}) {
    std::vector<uint32_t> pixel(1);
    run(R"(kernel void k(global uchar* bytes, int at, global uchar4* pixel) {
      *pixel = vload4(0, bytes + at);
    })",
        {1}, makeBuffer(std::vector<uint8_t>(size, 7)), static_cast<int>(size) - 3, pixel);
    EXPECT_EQ(pixel[0] & 0xffffff, 0x070707);
  }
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

}  // namespace
}  // namespace zeppole::test
