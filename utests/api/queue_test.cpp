#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <thread>

#include "utests/api/fixture.h"

namespace zeppole::test {
namespace {

class Queues : public testing::Test {
 protected:
  Queues() { setArguments(add, counter, 1); }

  const Kernel add = sharedKernel("add");
  const Memory counter = makeBuffer(std::vector<int>(1));
};

TEST_F(Queues, ABlockedLaunchKeepsItsArgumentsAndHoldsUpItsQueueAlone) {
  const Queue blocked = newQueue();
  const Event gate = newUserEvent();
  enqueue(blocked, add, 1, {gate});
  setArguments(add, counter, 10);
  Event second = enqueue(blocked, add, 1);
  setArguments(add, counter, 100);
  enqueue(gpu().queue, add, 1);
  EXPECT_EQ(readInt(gpu().queue, counter), 100);
  EXPECT_EQ(statusOf(second), CL_QUEUED);

  std::jthread opener([&] { clSetUserEventStatus(gate, CL_COMPLETE); });
  check(clWaitForEvents(1, second.address()));
  EXPECT_EQ(readInt(gpu().queue, counter), 111);
}

TEST_F(Queues, OutOfOrderCommandsOvertakeUpToABarrier) {
  const Queue queue = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Event gate = newUserEvent();
  const Event late = enqueue(queue, add, 1, {gate});
  const Event all = marker(queue);
  Event early = enqueue(queue, add, 1);
  check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  const Event behindBarrier = enqueue(queue, add, 1);

  check(clWaitForEvents(1, early.address()));
  EXPECT_EQ(readInt(gpu().queue, counter), 1);
  for (const Event* event : {&late, &all, &behindBarrier}) EXPECT_EQ(statusOf(*event), CL_QUEUED);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue));
  for (const Event* event : {&late, &all, &behindBarrier}) EXPECT_EQ(statusOf(*event), CL_COMPLETE);
  EXPECT_EQ(readInt(queue, counter), 3);
}

TEST_F(Queues, AFailedEventCancelsItsDependentsOnly) {
  const Queue queue = newQueue();
  const Event gate = newUserEvent();
  Event cancelled = enqueue(queue, add, 1, {gate});
  check(clSetUserEventStatus(gate, -7));
  EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT_EQ(clWaitForEvents(1, cancelled.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_LT(statusOf(cancelled), 0);

  int value = 0;
  EXPECT_EQ(
      clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, 4, &value, 1, cancelled.address(), nullptr),
      CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  enqueue(queue, add, 1);
  EXPECT_EQ(readInt(queue, counter), 1);
}

TEST_F(Queues, AHostCommandOrdersTwoQueues) {
  const Queue first = newQueue();
  const Queue second = newQueue();
  const Memory copy = newBuffer(0, 4);
  int host = 0;
  Event read;
  enqueue(first, add, 1);
  check(clEnqueueReadBuffer(first, counter, CL_FALSE, 0, 4, &host, 0, nullptr, read.address()));
  enqueue(first, add, 1);
  check(clEnqueueWriteBuffer(second, copy, CL_FALSE, 0, 4, &host, 1, read.address(), nullptr));
  EXPECT_EQ(readInt(second, copy), 1);
  EXPECT_EQ(readInt(first, counter), 2);
}

TEST_F(Queues, FlushedWorkEndsWithNoFurtherCall) {
  static std::atomic<int> seen;
  seen = 0;
  const Queue queue = newQueue();
  int host = 0;
  enqueue(queue, add, 1);
  check(clEnqueueReadBuffer(queue, counter, CL_FALSE, 0, 4, &host, 0, nullptr, nullptr));
  const Event last = enqueue(queue, add, 1);
  for (const cl_int trigger : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) {
    check(clSetEventCallback(
        last, trigger,
        [](cl_event event, cl_int status, void*) {
          if (statusOf(event) <= status) seen += 1 << status;
        },
        nullptr));
  }
  check(clFlush(queue));
  EXPECT_TRUE(eventually([] { return seen == 7; })) << seen;
  EXPECT_EQ(host, 1);
}

TEST_F(Queues, ProfiledTimesAreInOrder) {
  const Queue queue = newQueue(CL_QUEUE_PROFILING_ENABLE);
  cl_ulong before = 0;
  cl_ulong host = 0;
  check(clGetDeviceAndHostTimer(gpu().device, &before, &host));
  int value = 0;
  std::vector<Event> events;
  for (int i = 0; i < 50; ++i) {
    events.push_back(marker(queue));
    events.push_back(enqueue(queue, add, 1));
    if (i % 8 != 0) continue;
    check(clEnqueueReadBuffer(queue, counter, CL_FALSE, 0, 4, &value, 0, nullptr,
                              events.emplace_back().address()));
  }
  check(clFinish(queue));

  cl_ulong lastEnd = before;
  for (const Event& event : events) {
    std::array<cl_ulong, 5> times{};
    for (cl_uint i = 0; i < times.size(); ++i) {
      times[i] = info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED + i);
    }
    ASSERT_TRUE(std::ranges::is_sorted(times));
    ASSERT_GE(times[0], before);
    ASSERT_GE(times[2], lastEnd);
    lastEnd = times[3];
  }
  EXPECT_EQ(
      clGetEventProfilingInfo(marker(gpu().queue), CL_PROFILING_COMMAND_END, 8, &host, nullptr),
      CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_F(Queues, ALongChainOfEventsUnwinds) {
  const std::array<Queue, 2> queues = {newQueue(), newQueue()};
  const Event gate = newUserEvent();
  Event last = marker(queues[0], {gate});
  for (int i = 0; i < 100'000; ++i) last = marker(queues[i % 2], {last});
  EXPECT_EQ(statusOf(last), CL_QUEUED);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(clWaitForEvents(1, last.address()), CL_SUCCESS);
}

TEST_F(Queues, ThreadsShareAQueue) {
  constexpr int kThreads = 16;
  constexpr int kRounds = 20;
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int id = 0; id < kThreads; ++id) {
      threads.emplace_back([&, id] {
        const Kernel own = create(clCloneKernel, add);
        for (int round = 0; round < kRounds; ++round) {
          const Memory buffer = makeBuffer(std::vector{round});
          setArguments(own, buffer, id);
          enqueue(gpu().queue, own, 1);
          enqueue(gpu().queue, add, 1);
          EXPECT_EQ(readInt(gpu().queue, buffer), round + id);
        }
      });
    }
  }
  EXPECT_EQ(readInt(gpu().queue, counter), kThreads * kRounds);
}

// Each thread's work waits for a gate that the next thread opens, while all of them wait, poll and
// take callbacks on the same two queues.
TEST_F(Queues, ThreadsThatOpenEachOthersGatesDoNotDeadlock) {
  constexpr int kThreads = 16;
  constexpr int kRounds = 10;
  const std::array<Queue, 2> queues = {
      newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
      newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)};
  std::vector<Event> gates(kThreads * kRounds + 1);
  for (Event& gate : gates) gate = newUserEvent();
  const auto open = [](cl_event, cl_int, void* gate) {
    clSetUserEventStatus(static_cast<cl_event>(gate), CL_COMPLETE);
  };
  std::vector<std::jthread> threads(kThreads);
  for (int id = 0; id < kThreads; ++id) {
    threads[id] = std::jthread([&, id] {
      for (int step = id; step < kThreads * kRounds; step += kThreads) {
        // Reads of both sizes: one is staged, and one holds up what depends on it.
        std::vector<int> host(step % 3 == 0 ? 1 << 15 : 1);
        const Memory own = makeBuffer(host);
        Event added = enqueue(queues[step % 2], add, 1, {gates[step]});
        Event copied, read;
        check(clEnqueueCopyBuffer(queues[0], counter, own, 0, 0, 4, 1, added.address(),
                                  copied.address()));
        check(clEnqueueReadBuffer(queues[1], own, CL_FALSE, 0, 4 * host.size(), host.data(), 1,
                                  copied.address(), read.address()));
        check(clSetEventCallback(read, CL_COMPLETE, open, cl_event{gates[step + 1]}));
        statusOf(added);
        check(clWaitForEvents(1, read.address()));
        EXPECT_EQ(host[0], step + 1);
      }
    });
  }
  check(clSetUserEventStatus(gates[0], CL_COMPLETE));
  check(clWaitForEvents(1, gates.back().address()));
}

// A value spreads along a random tree of commands over several queues. User events hold some back
// and are set in random order, so a command that starts too early copies a zero.
TEST(Dependencies, HoldInRandomGraphs) {
  constexpr size_t kNodes = 150;
  const Kernel copy = sharedKernel("copy");
  for (uint32_t seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    const std::array<Queue, 4> queues = {newQueue(), newQueue(CL_QUEUE_PROFILING_ENABLE),
                                         newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                         newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    const auto anyQueue = [&]() -> cl_command_queue { return queues[random() % queues.size()]; };
    std::vector<int> host(kNodes);
    std::vector<Memory> buffers(kNodes);
    std::vector<Event> done(kNodes);
    std::vector<Event> gates;
    buffers[0] = makeBuffer(std::vector{7});
    done[0] = marker(anyQueue());
    for (size_t node = 1; node < kNodes; ++node) {
      const size_t parent = node - 1 - random() % std::min<size_t>(node, 5);
      const Memory& from = buffers[parent];
      const Memory& to = buffers[node] = makeBuffer(std::vector{0});
      std::vector<cl_event> after = {done[parent]};
      if (node > seed * 15 && random() % 10 == 0)
        after.push_back(gates.emplace_back(newUserEvent()));
      Event read;
      switch (random() % 3) {
        case 0:
          setArguments(copy, to, from);
          done[node] = enqueue(anyQueue(), copy, 1, after);
          break;
        case 1:
          check(clEnqueueCopyBuffer(anyQueue(), from, to, 0, 0, 4, after.size(), after.data(),
                                    done[node].address()));
          break;
        default:
          check(clEnqueueReadBuffer(anyQueue(), from, CL_FALSE, 0, 4, &host[node], after.size(),
                                    after.data(), read.address()));
          check(clEnqueueWriteBuffer(anyQueue(), to, CL_FALSE, 0, 4, &host[node], 1, read.address(),
                                     done[node].address()));
      }
      if (random() % 8 == 0) check(clEnqueueBarrierWithWaitList(anyQueue(), 0, nullptr, nullptr));
      if (random() % 8 == 0) check(clFlush(anyQueue()));
    }
    std::ranges::shuffle(gates, random);
    const std::jthread opener([&] {
      for (const Event& gate : gates) clSetUserEventStatus(gate, CL_COMPLETE);
    });
    for (const Queue& queue : queues) check(clFinish(queue));
    for (size_t node = 0; node < kNodes; ++node) {
      ASSERT_EQ(statusOf(done[node]), CL_COMPLETE) << seed << " " << node;
      ASSERT_EQ(readInt(gpu().queue, buffers[node]), 7) << seed << " " << node;
    }
  }
}

TEST(Contexts, ReleasingAllWithWorkInFlightEndsTheContext) {
  static std::atomic<bool> destroyed;
  destroyed = false;
  std::vector<int> host(64);
  {
    const Context context = newContext();
    check(clSetContextDestructorCallback(
        context, [](cl_context, void*) { destroyed = true; }, nullptr));
    const Queue queue = newQueue(0, context);
    const Memory buffer = newBuffer(CL_MEM_COPY_HOST_PTR, 256, host.data(), context);
    const Kernel add = sharedKernel("add", context);
    setArguments(add, buffer, 9);
    enqueue(queue, add, 64);
    check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 256, host.data(), 0, nullptr, nullptr));
  }
  ASSERT_TRUE(eventually([] { return destroyed.load(); }));
  EXPECT_EQ(host, std::vector(64, 9));
}

TEST(Launches, TheLastGroupsMayBeSmaller) {
  const Kernel kernel = makeKernel(build(R"(
    kernel void k(global int* out) {
      size_t x = get_global_id(0) - 1, y = get_global_id(1) - 2, z = get_global_id(2);
      out[(z * 5 + y) * 21 + x] = get_local_size(0) * get_local_size(1) * get_local_size(2) +
                                  1000 * get_num_groups(0) + 10000 * get_group_id(1);
    })",
                                         "-cl-std=CL3.0"));
  std::vector<int> out(21 * 5 * 3);
  run(kernel, {{21, 5, 3}, {8, 2, 2}, {1, 2, 0}}, out);
  for (int i = 0; i < std::ssize(out); ++i) {
    const int x = i % 21, y = i / 21 % 5, z = i / 105;
    ASSERT_EQ(out[i], (x < 16 ? 8 : 5) * (y < 4 ? 2 : 1) * (z < 2 ? 2 : 1) + 3000 + y / 2 * 10000)
        << i;
  }
}

}  // namespace
}  // namespace zeppole::test
