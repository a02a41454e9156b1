// Whatever the system refuses, the application gets an error, loses nothing else, and can go on.
#include <dlfcn.h>
#include <i915_drm.h>
#include <link.h>
#include <malloc.h>
#include <xe_drm.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <set>

#include "sim/node/session.h"
#include "utests/api/fixture.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

// The driver has a C++ library of its own, so its blocks are those whose malloc comes from its
// code.
struct DriverHeap {
  uintptr_t begin, end;
  std::atomic<long> blocks, calls;
  long firstFailure = -1, lastFailure = -1;

  bool isCaller(void* address) const {
    return reinterpret_cast<uintptr_t>(address) - begin < end - begin;
  }
} heap;

void watchTheDriversHeap() {
  gpu();
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void*) {
        if (!std::string_view(object->dlpi_name).ends_with("libzeppole.so")) return 0;
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
          heap.begin = object->dlpi_addr + segment.p_vaddr;
          heap.end = heap.begin + segment.p_memsz;
        }
        return 1;
      },
      nullptr);
}

sim::Session& simulator() {
  static sim::Session& session = *sim::Session::current();
  return session;
}

size_t countOf(const char* folder) {
  const std::filesystem::directory_iterator entries(folder);
  return std::distance(begin(entries), end(entries));
}

bool driverHasAThread() {
  for (const std::filesystem::path& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (std::string name; std::ifstream(task / "comm") >> name && name == "zeppole") return true;
  }
  return false;
}

// The driver's blocks, the process's descriptors, its mappings of GPU memory, and the kernel
// driver's objects.
std::array<size_t, 4> resources() {
  EXPECT_TRUE(eventually([] { return !driverHasAThread(); }));
  const size_t handles = simulator().handles;
  const std::string maps = readText("/proc/self/maps");
  size_t shared = 0;
  for (size_t at = 0; (at = maps.find(" rw-s ", at + 1)) != std::string::npos;) ++shared;
  return {static_cast<size_t>(heap.blocks), countOf("/proc/self/fd"), shared, handles};
}

void useManyCalls(cl_context context, std::vector<int>& host, int& copied,
                  std::atomic<int>& calls) {
  // Whatever fails, the gate opens and the work ends before the memory that it uses does.
  struct Queues {
    Queue first, second;
    Event gate;
    ~Queues() { clSetUserEventStatus(gate, CL_COMPLETE); }
  } queues{newQueue(CL_QUEUE_PROFILING_ENABLE, context),
           newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, context),
           create(clCreateUserEvent, context)};
  const Memory inPlace = newBuffer(CL_MEM_USE_HOST_PTR, host.size() * 4, host.data(), context);
  const Memory own = newBuffer(0, 64, nullptr, context);
  const Kernel add = sharedKernel("add", context);
  setArguments(add, inPlace, 2);
  std::vector<Event> events;
  events.push_back(enqueue(queues.first, add, 8));
  events.push_back(enqueue(queues.second, add, 8, {queues.gate, events.back()}));
  check(clEnqueueBarrierWithWaitList(queues.second, 0, nullptr, events.emplace_back().address()));
  check(clEnqueueCopyBuffer(queues.second, inPlace, own, 0, 0, 4, 0, nullptr,
                            events.emplace_back().address()));
  Event read;
  check(clEnqueueReadBuffer(queues.first, own, CL_FALSE, 0, 4, &copied, 1, events.back().address(),
                            read.address()));
  const auto count = [](auto, auto... rest) {
    --*static_cast<std::atomic<int>*>(std::get<sizeof...(rest) - 1>(std::tuple(rest...)));
  };
  check(clSetEventCallback(read, CL_COMPLETE, count, &calls));
  ++calls;
  check(clSetMemObjectDestructorCallback(inPlace, count, &calls));
  ++calls;
  check(clSetUserEventStatus(queues.gate, CL_COMPLETE));
  check(clWaitForEvents(1, read.address()));
  EXPECT_EQ(copied, 5);
}

// A whole small application. Gives whether it worked; if it says so, its result is right. Either
// way each callback that was accepted is called, and the context ends.
bool runApplication() {
  std::vector<int> host(2000, 1);
  int copied = 0;
  std::atomic<int> calls = 0;
  bool worked = true;
  try {
    const Context context = newContext();
    check(clSetContextDestructorCallback(
        context, [](cl_context, void* count) { --*static_cast<std::atomic<int>*>(count); },
        &calls));
    ++calls;
    useManyCalls(context, host, copied, calls);
  } catch (const Error& error) {
    const std::set allowed = {CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY, CL_BUILD_PROGRAM_FAILURE,
                              CL_MEM_OBJECT_ALLOCATION_FAILURE,
                              CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST};
    EXPECT_TRUE(allowed.contains(error.code)) << error.what();
    worked = false;
  }
  EXPECT_TRUE(eventually([&] { return calls == 0; }));
  return worked;
}

class Faults : public testing::Test {
 protected:
  Faults() {
    watchTheDriversHeap();
    EXPECT_TRUE(runApplication());
    before_ = resources();
  }
  ~Faults() override {
    EXPECT_TRUE(runApplication());
    EXPECT_EQ(resources(), before_);
  }
  // A device that is gone takes no object back, and the simulator keeps its own view of each.
  void forgiveObjects() { std::copy_n(resources().begin() + 2, 2, before_.begin() + 2); }

 private:
  std::array<size_t, 4> before_{};
};

// The kernel always frees what exists, and fails a wait for good only once the work is gone.
bool canFail(unsigned long request, const void* argument, int error) {
  if (error == EINTR || error == EAGAIN) return true;
  switch (request) {
    case DRM_IOCTL_GEM_CLOSE:
    case DRM_IOCTL_I915_GEM_CONTEXT_DESTROY:
    case DRM_IOCTL_XE_VM_DESTROY:
    case DRM_IOCTL_XE_EXEC_QUEUE_DESTROY: return false;
    case DRM_IOCTL_XE_VM_BIND:
      return static_cast<const drm_xe_vm_bind*>(argument)->bind.op != DRM_XE_VM_BIND_OP_UNMAP;
    case DRM_IOCTL_I915_GEM_WAIT:
    case DRM_IOCTL_XE_WAIT_USER_FENCE: return error == ENOMEM;
    default: return true;
  }
}

TEST_F(Faults, EachCallToTheKernelDriverMayFail) {
  int runs = 0;
  for (const int error : {ENOMEM, ENOSPC, EIO, EINTR, EAGAIN}) {
    std::atomic<int> calls = 1;
    for (int victim = 0; victim <= calls; ++victim, ++runs) {
      calls = 0;
      const IoctlHook hook([&](unsigned long request, void* argument) {
        return canFail(request, argument, error) && calls++ == victim ? error : 0;
      });
      EXPECT_TRUE(runApplication() || (error != EINTR && error != EAGAIN)) << victim;
      resources();
    }
  }
  sim::Faults& faults = simulator().faults;
  for (int victim = 1; victim == 1 || !faults.call.isPending(); ++victim, ++runs) {
    faults.failCall(victim, ENOMEM, "mmap");
    const bool worked = runApplication();
    EXPECT_EQ(worked, faults.call.isPending());
  }
  faults.call.set(0);
  RecordProperty("runs", runs);
}

TEST_F(Faults, TheDeviceMayVanishAtEachCall) {
  std::atomic<int> calls = 1;
  int victim = 0;
  for (; victim <= calls; ++victim) {
    calls = 0;
    const IoctlHook hook([&](unsigned long, void*) {
      if (calls++ == victim) simulator().faults.unplugged = true;
      return 0;
    });
    runApplication();
    resources();
    simulator().faults.unplugged = false;
  }
  forgiveObjects();
  RecordProperty("runs", victim);
}

TEST_F(Faults, EachBatchMayHang) {
  sim::Faults& faults = simulator().faults;
  for (int victim = 1; victim == 1 || !faults.hang.isPending(); ++victim) {
    faults.hang.set(victim);
    const bool worked = runApplication();
    EXPECT_EQ(worked, faults.hang.isPending());
  }
  faults.hang.set(0);
}

TEST_F(Faults, EachAllocationMayFail) {
  if (heap.calls == 0) GTEST_SKIP() << "a sanitizer has the allocator";
  int runs = 0;
  for (const long failures : {1L, 1L << 30}) {
    for (long victim = 0; victim <= heap.calls; ++victim, ++runs) {
      heap.calls = 0;
      heap.firstFailure = victim;
      heap.lastFailure = victim + failures - 1;
      runApplication();
      heap.lastFailure = -1;
      ASSERT_FALSE(HasFailure()) << victim << " of " << failures;
    }
  }
  RecordProperty("runs", runs);
}

TEST_F(Faults, NoneLeaksOverManyLifetimes) {
  const Context context = newContext();
  const Program program = newProgram("kernel void k(global int* p) {}", context);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  std::array<size_t, 4> early{};
  for (int round = 0; round < 25'000; ++round) {
    if (round == 1000) early = resources();
    const Queue queue = newQueue(0, context);
    const Memory buffer = newBuffer(0, 1 << round % 20, nullptr, context);
    const Kernel kernel = makeKernel(program, "k");
    const Event gate = create(clCreateUserEvent, context);
    marker(queue, {gate});
    check(clSetUserEventStatus(gate, round % 2 == 0 ? CL_COMPLETE : -1));
  }
  EXPECT_EQ(resources(), early);
}

// After a reset the kernel driver reports a batch as done although it did not run.
TEST_F(Faults, NoneLeaksOverAMillionLaunches) {
  const Context context = newContext();
  const Queue queue = newQueue(0, context);
  const Memory buffer = newBuffer(0, 4, nullptr, context);
  const Kernel add = sharedKernel("add", context);
  setArguments(add, buffer, 1);
  simulator().runKernels = false;
  std::array<size_t, 4> early{};
  for (int round = 0; round < 1000; ++round) {
    if (round == 10) early = resources();
    for (int i = 0; i < 999; ++i) check(clEnqueueTask(queue, add, 0, nullptr, nullptr));
    enqueue(queue, add, 1);
    check(clFinish(queue));
  }
  simulator().runKernels = true;
  EXPECT_EQ(resources(), early);
}

TEST_F(Faults, WorkLostInAResetIsNeverComplete) {
  int reports = 0;
  const auto notify = [](const char* words, const void*, size_t, void* count) {
    if (std::string_view(words).starts_with("The GPU was reset")) ++*static_cast<int*>(count);
  };
  const Context context = create(clCreateContext, nullptr, 1, &gpu().device, +notify, &reports);
  const Queue queue = newQueue(0, context);
  const Memory buffer = newBuffer(0, 4, nullptr, context);
  const Kernel add = sharedKernel("add", context);
  setArguments(add, buffer, 1);
  const Event before = enqueue(queue, add, 1);
  check(clFinish(queue));

  int host = -1;
  simulator().faults.hang.set(1);
  Event lost = enqueue(queue, add, 1);
  Event read;
  check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &host, 0, nullptr, read.address()));
  const Event behind = enqueue(queue, add, 1);
  EXPECT_EQ(clWaitForEvents(1, lost.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(statusOf(before), CL_COMPLETE);
  EXPECT_EQ(statusOf(lost), CL_OUT_OF_RESOURCES);
  EXPECT_LT(statusOf(read), 0);
  EXPECT_LT(statusOf(behind), 0);
  EXPECT_EQ(host, -1);
  EXPECT_EQ(reports, 1);
  EXPECT_EQ(clEnqueueTask(queue, add, 0, nullptr, nullptr), CL_OUT_OF_RESOURCES);
}

TEST(Process, AnUnusableGpuIsNoDevice) {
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

TEST(Process, MayUnloadTheDriverAndExitWithWorkInFlight) {
  EXPECT_IN_NEW_PROCESS(
      [] {
        static int result = 0;
        static std::atomic<bool> started = false;
        const Kernel add = sharedKernel("add");
        const Memory buffer = newBuffer(0, 1 << 16);
        setArguments(add, buffer, 1);
        for (int i = 0; i < 10; ++i) {
          check(clSetEventCallback(
              enqueue(gpu().queue, add, 1 << 14), CL_COMPLETE,
              [](cl_event, cl_int, void*) { started = true; }, nullptr));
          check(clEnqueueReadBuffer(gpu().queue, buffer, CL_FALSE, 0, 4, &result, 0, nullptr,
                                    nullptr));
        }
        enqueue(gpu().queue, add, 1, {newUserEvent()});
        check(clFlush(gpu().queue));
        void* driver = dlopen(DRIVER, RTLD_NOW | RTLD_NOLOAD);
        ASSERT_NE(driver, nullptr);
        dlclose(driver);
        dlclose(driver);  // as the ICD loader would
        EXPECT_TRUE(eventually([] { return started.load(); }));
      }(),
      "^$");
}

}  // namespace
}  // namespace zeppole::test

#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
// NOLINTBEGIN(bugprone-reserved-identifier): the C library's own names
extern "C" void* __libc_malloc(size_t size);
extern "C" void* __libc_realloc(void* block, size_t size);
extern "C" void __libc_free(void* block);

// The driver's blocks end in a mark.
constexpr uint64_t kMark = 0x6b72'616d'2d70'657a;
static uint64_t& markOf(void* block) {
  return static_cast<uint64_t*>(block)[malloc_usable_size(block) / sizeof kMark - 1];
}

extern "C" [[gnu::visibility("default")]] void* malloc(size_t size) noexcept {
  using zeppole::test::heap;
  if (!heap.isCaller(__builtin_return_address(0))) return __libc_malloc(size);
  const long call = heap.calls++;
  if (call >= heap.firstFailure && call <= heap.lastFailure) return nullptr;
  void* block = __libc_malloc(size + sizeof kMark);
  if (!block) return nullptr;
  markOf(block) = kMark;
  ++heap.blocks;
  return block;
}

static void* unmarked(void* block) {
  if (!block || markOf(block) != kMark) return block;
  markOf(block) = 0;
  --zeppole::test::heap.blocks;
  return block;
}

extern "C" [[gnu::visibility("default")]] void* realloc(void* block, size_t size) noexcept {
  return __libc_realloc(unmarked(block), size);
}

extern "C" [[gnu::visibility("default")]] void free(void* block) noexcept {
  __libc_free(unmarked(block));
}
// NOLINTEND(bugprone-reserved-identifier)
#endif
