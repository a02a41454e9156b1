#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <numeric>
#include <random>

#include "utests/api/fixture.h"

namespace zeppole::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Triple = std::array<size_t, 3>;

// Random commands, none of them blocking, against a copy of the buffers on the host. Kernels in
// between make the driver choose now the CPU and now the GPU.
class RandomTransfers : public testing::TestWithParam<int> {
 protected:
  static constexpr size_t kSize = 4096;

  size_t below(size_t limit) { return random_() % limit; }
  // Mostly aligned, so that the wide copy kernels run too.
  size_t grain() { return std::array{1, 4, 16, 16}[below(4)]; }
  Bytes& keep(size_t size) {
    Bytes& bytes = kept_.emplace_back(size);
    std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random_()); });
    return bytes;
  }

  void step() {
    const size_t target = below(2);
    cl_mem buffer = buffers[target];
    uint8_t* model = models[target].data();
    const size_t unit = grain();
    const size_t offset = below(kSize / 2 / unit) * unit;
    const size_t size = 1 + below(kSize / 2);
    switch (below(6)) {
      case 0: {
        const Bytes& data = keep(size);
        check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, size, data.data(), 0, nullptr,
                                   nullptr));
        std::ranges::copy(data, model + offset);
        break;
      }
      case 1: {
        Bytes& data = keep(size);
        check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, data.data(), 0, nullptr,
                                  nullptr));
        reads.emplace_back(&data, Bytes(model + offset, model + offset + size));
        break;
      }
      case 2: {
        const size_t from = below(kSize / 2 / unit) * unit;
        check(clEnqueueCopyBuffer(queue, buffers[1 - target], buffer, from, offset, size, 0,
                                  nullptr, nullptr));
        std::copy_n(models[1 - target].data() + from, size, model + offset);
        break;
      }
      case 3: {
        const Bytes pattern = keep(size_t{1} << below(8));
        const size_t start = offset & -pattern.size();
        const size_t length = size & -pattern.size();
        check(clEnqueueFillBuffer(queue, buffer, pattern.data(), pattern.size(), start, length, 0,
                                  nullptr, nullptr));
        for (size_t i = 0; i < length; ++i) model[start + i] = pattern[i % pattern.size()];
        break;
      }
      case 4: return copyRectangle(target, unit);
      default:
        setArguments(add, buffer, 3);
        enqueue(queue, add, kSize / 4);
        for (uint32_t& word : std::span(reinterpret_cast<uint32_t*>(model), kSize / 4)) word += 3;
    }
  }

  void copyRectangle(size_t target, size_t unit) {
    const Triple region = {1 + below(40), 1 + below(4), 1 + below(3)};
    const Triple from = {below(2) * unit, below(3), below(2)};
    const Triple to = {below(2) * unit, below(3), below(2)};
    const size_t fromRow = 64 + below(3) * unit;
    const size_t toRow = 64 + below(3) * unit;
    check(clEnqueueCopyBufferRect(queue, buffers[1 - target], buffers[target], from.data(),
                                  to.data(), region.data(), fromRow, fromRow * 7, toRow, toRow * 8,
                                  0, nullptr, nullptr));
    for (size_t z = 0; z < region[2]; ++z) {
      for (size_t y = 0; y < region[1]; ++y) {
        std::copy_n(&models[1 - target][from[0] + (from[1] + y + (from[2] + z) * 7) * fromRow],
                    region[0], &models[target][to[0] + (to[1] + y + (to[2] + z) * 8) * toRow]);
      }
    }
  }

  cl_command_queue queue = gpu().queue;
  const Kernel add = sharedKernel("add");
  std::array<Bytes, 2> models = {Bytes(kSize), Bytes(kSize)};
  const std::array<Memory, 2> buffers = {makeBuffer(models[0]), makeBuffer(models[1])};
  std::vector<std::pair<const Bytes*, Bytes>> reads;

 private:
  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
  std::deque<Bytes> kept_;
};

TEST_P(RandomTransfers, MatchTheHost) {
  for (int i = 0; i < 200; ++i) step();
  check(clFinish(queue));
  for (const auto& [actual, expected] : reads) ASSERT_EQ(*actual, expected);
  for (size_t i = 0; i < 2; ++i) EXPECT_EQ(readBuffer<uint8_t>(buffers[i]), models[i]);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomTransfers, testing::Range(1, 4));

TEST(Memory, LargeFillsAndCopies) {
  constexpr size_t kSize = (1 << 20) + 20;
  const Memory first = newBuffer(0, kSize);
  const Memory second = newBuffer(0, kSize);
  const uint32_t pattern = 0x01020304;
  check(clEnqueueFillBuffer(gpu().queue, first, &pattern, 4, 0, kSize, 0, nullptr, nullptr));
  check(clEnqueueCopyBuffer(gpu().queue, first, second, 0, 0, kSize, 0, nullptr, nullptr));
  EXPECT_EQ(readBuffer<uint32_t>(second), std::vector(kSize / 4, pattern));
}

TEST(Memory, NeighbouringHostPointersAreUsedInPlace) {
  std::vector<int> host(5000);
  const Kernel add = sharedKernel("add");
  const std::array<size_t, 4> bounds = {1, 8, 3001, 4999};
  std::vector<Memory> buffers;
  for (size_t i = 0; i < 3; ++i) {
    const size_t count = bounds[i + 1] - bounds[i];
    buffers.push_back(newBuffer(CL_MEM_USE_HOST_PTR, count * 4, &host[bounds[i]]));
    setArguments(add, buffers.back(), static_cast<int>(i + 1));
    enqueue(gpu().queue, add, count);
  }
  check(clFinish(gpu().queue));
  for (size_t i = 0; i < host.size(); ++i) {
    ASSERT_EQ(host[i], (std::ranges::upper_bound(bounds, i) - bounds.begin()) % 4) << i;
  }
  void* mapped = create(clEnqueueMapBuffer, gpu().queue, buffers[1], CL_TRUE, CL_MAP_READ, 8, 4, 0,
                        nullptr, nullptr);
  EXPECT_EQ(mapped, &host[10]);
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, buffers[1], CL_MEM_MAP_COUNT), 1);
  check(clEnqueueUnmapMemObject(gpu().queue, buffers[1], mapped, 0, nullptr, nullptr));
}

TEST(Memory, LaunchesOnOverlappingHostPointersStayInOrder) {
  std::vector<int> host(4096);
  const Kernel add = sharedKernel("add");
  std::vector<Memory> buffers;
  for (const size_t count : {4096, 2000, 3000}) {
    buffers.push_back(newBuffer(CL_MEM_USE_HOST_PTR, count * 4, host.data()));
    setArguments(add, buffers.back(), 1);
    enqueue(gpu().queue, add, count);
  }
  check(clFinish(gpu().queue));
  EXPECT_EQ((std::array{host[0], host[2500], host[4095]}), (std::array{3, 2, 1}));
}

TEST(Memory, AReadOnlyHostPointerWorks) {
  static constexpr std::array<int, 4> kConstants = {4, 3, 2, 1};
  const Memory source =
      newBuffer(CL_MEM_USE_HOST_PTR, sizeof kConstants, const_cast<int*>(kConstants.data()));
  std::vector<int> result(4);
  run(sharedKernel("copy"), {4}, result, source);
  EXPECT_EQ(result, (std::vector{4, 3, 2, 1}));
  EXPECT_EQ(create(clEnqueueMapBuffer, gpu().queue, source, CL_TRUE, CL_MAP_READ, 0, 16, 0, nullptr,
                   nullptr),
            kConstants.data());
}

TEST(Memory, AHostPointerMayCrossFourGibibytes) {
  constexpr size_t kWindow = size_t{1} << 32;
  constexpr size_t kReserved = kWindow + 8192;
  void* range = mmap(nullptr, kReserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(range, MAP_FAILED);
  const uintptr_t boundary = (reinterpret_cast<uintptr_t>(range) + 4095 + kWindow) & -kWindow;
  ASSERT_EQ(mprotect(reinterpret_cast<void*>(boundary - 4096), 8192, PROT_READ | PROT_WRITE), 0);
  int* host = reinterpret_cast<int*>(boundary) - 3;
  run(R"(kernel void k(global int* p, global ulong* address) {
           ((global int*)((ulong)p ^ *address))[get_global_id(0)] = 7;
         })",
      {16}, newBuffer(CL_MEM_USE_HOST_PTR, 64, host), std::vector<cl_ulong>{0});
  EXPECT_EQ(std::count(host, host + 17, 7), 16);
  munmap(range, kReserved);
}

TEST(Memory, DestructorCallbacksWaitForTheGpuAndRunInReverse) {
  static std::atomic<int> digits;
  digits = 0;
  std::vector<int> host(16);
  const Kernel add = sharedKernel("add");
  const Event gate = newUserEvent();
  {
    const Memory buffer = newBuffer(CL_MEM_USE_HOST_PTR, 64, host.data());
    const auto append = [](cl_mem, void* digit) {
      digits = digits * 10 + *static_cast<int*>(digit);
    };
    static int first = 1;
    check(clSetMemObjectDestructorCallback(buffer, append, &first));
    check(clSetMemObjectDestructorCallback(buffer, append, &host[15]));
    setArguments(add, buffer, 2);
    enqueue(gpu().queue, add, 16, {gate});
  }
  EXPECT_EQ(digits, 0);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_TRUE(eventually([] { return digits == 21; })) << digits;
}

TEST(Memory, RecycledMemoryStaysInItsContext) {
  for (const size_t size : {size_t{64}, size_t{1} << 20}) {
    makeBuffer(Bytes(size, 0xaa));
    const Context other = newContext();
    EXPECT_EQ(readInt(newQueue(0, other), newBuffer(0, size, nullptr, other)), 0);
  }
}

TEST(Memory, SharedVirtualMemoryHoldsPointers) {
  struct Node {
    Node* next;
    cl_long value;
  };
  cl_command_queue queue = gpu().queue;
  auto* head = static_cast<Node*>(clSVMAlloc(gpu().context, 0, 2 * sizeof(Node), 0));
  auto* tail = static_cast<Node*>(clSVMAlloc(gpu().context, 0, sizeof(Node), 4096));
  ASSERT_TRUE(head && tail);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(tail) % 4096, 0);
  const std::array<Node, 2> nodes = {{{nullptr, 5}, {tail, 30}}};
  const cl_long zero = 0;
  check(clEnqueueSVMMemcpy(queue, CL_FALSE, head, nodes.data(), sizeof nodes, 0, nullptr, nullptr));
  check(clEnqueueSVMMemFill(queue, tail, &zero, 8, sizeof(Node), 0, nullptr, nullptr));

  const Kernel kernel = makeKernel(build(R"(
    typedef struct Node { global struct Node* next; long value; } Node;
    kernel void k(global Node* node) { node->next->value += node->value + node[-1].value; })",
                                         "-cl-std=CL3.0"));
  check(clSetKernelArgSVMPointer(kernel, 0, head + 1));
  std::array<void*, 2> pointers = {tail, head};
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void*),
                            static_cast<void*>(pointers.data())));
  enqueue(queue, kernel, 1);
  enqueue(queue, kernel, 1);
  check(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, tail, sizeof(Node), 0, nullptr, nullptr));
  EXPECT_EQ(tail->value, 70);
  check(clEnqueueSVMUnmap(queue, tail, 0, nullptr, nullptr));

  const Memory buffer = newBuffer(CL_MEM_USE_HOST_PTR, 8, &tail->value);
  EXPECT_TRUE(info<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
  EXPECT_EQ(readInt(queue, buffer), 70);
  check(clEnqueueSVMFree(queue, 2, pointers.data(), nullptr, nullptr, 0, nullptr, nullptr));
  check(clFinish(queue));
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel, 0, tail), CL_INVALID_ARG_VALUE);
}

TEST(Memory, ABufferAboveFourGibibytesNeedsNoOption) {
  constexpr size_t kSize = size_t{5} << 30;
  if (info<cl_ulong>(clGetDeviceInfo, gpu().device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) < kSize) {
    GTEST_SKIP() << "this machine has too little memory";
  }
  const Memory buffer = newBuffer(0, kSize);
  const Program fromSource = build(R"(
    global int calls;
    kernel void count(global int* p) { *p = ++calls; }
    kernel void spread(global int* p) { p[get_global_id(0) << 30] = 10 * calls + get_global_id(0); })",
                                   "-cl-std=CL2.0");
  const Program fromBinary = buildBinary(binaryOf(fromSource));
  for (const auto& [program, calls] : {std::pair{&fromSource, 1}, {&fromBinary, 2}}) {
    for (int i = 0; i < calls; ++i) run(makeKernel(*program, "count"), {1}, std::vector{0});
    run(makeKernel(*program, "spread"), {{2}, {2}}, buffer);
    EXPECT_EQ(readInt(gpu().queue, buffer, 0), 10 * calls);
    EXPECT_EQ(readInt(gpu().queue, buffer, size_t{1} << 30), 10 * calls + 1);
  }
}

}  // namespace
}  // namespace zeppole::test
