#include <unistd.h>

#include <array>
#include <filesystem>

#include "src/api/newer_headers.h"
#include "utests/api/fixture.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

template <class T>
T allocationInfo(const void* pointer, cl_mem_info_intel name) {
  return info<T>(EXTENSION(clGetMemAllocInfoINTEL), gpu().context, pointer, name);
}

TEST(UnifiedMemory, EachKindIsFilledCopiedComputedOnAndDescribed) {
  cl_context context = gpu().context;
  cl_command_queue queue = gpu().queue;
  const std::array kinds = {
      create(EXTENSION(clHostMemAllocINTEL), context, nullptr, 64, 4096),
      create(EXTENSION(clDeviceMemAllocINTEL), context, gpu().device, nullptr, 64, 0),
      create(EXTENSION(clSharedMemAllocINTEL), context, nullptr, nullptr, 64, 0)};
  const Kernel add = sharedKernel("add");
  for (cl_uint type = CL_MEM_TYPE_HOST_INTEL; void* start : kinds) {
    int* data = static_cast<int*>(start);
    const int five = 5;
    check(EXTENSION(clEnqueueMemFillINTEL)(queue, data, &five, 4, 64, 0, nullptr, nullptr));
    check(EXTENSION(clSetKernelArgMemPointerINTEL)(add, 0, data + 1));
    check(clSetKernelArg(add, 1, 4, &five));
    enqueue(queue, add, 2);
    std::array<int, 4> host{};
    check(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, &host, data, 16, 0, nullptr, nullptr));
    EXPECT_EQ(host, (std::array{5, 10, 10, 5}));

    EXPECT_EQ(allocationInfo<cl_uint>(data + 15, CL_MEM_ALLOC_TYPE_INTEL), type++);
    EXPECT_EQ(allocationInfo<void*>(data + 15, CL_MEM_ALLOC_BASE_PTR_INTEL), data);
    EXPECT_EQ(allocationInfo<size_t>(data, CL_MEM_ALLOC_SIZE_INTEL), 64);
    EXPECT_EQ(allocationInfo<void*>(data + 16, CL_MEM_ALLOC_BASE_PTR_INTEL), nullptr);
    EXPECT_EQ(
        EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, data + 1, data, 8, 0, nullptr, nullptr),
        CL_MEM_COPY_OVERLAP);
    EXPECT_EQ(EXTENSION(clMemFreeINTEL)(context, data + 1), CL_INVALID_VALUE);

    const Event last = enqueue(queue, add, 2);
    check(EXTENSION(clMemBlockingFreeINTEL)(context, data));
    EXPECT_EQ(statusOf(last), CL_COMPLETE);
    EXPECT_EQ(allocationInfo<cl_uint>(data, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
  }
  EXPECT_EQ(codeOf(EXTENSION(clDeviceMemAllocINTEL), context, nullptr, nullptr, 4, 0),
            CL_INVALID_DEVICE);
  EXPECT_EQ(codeOf(EXTENSION(clHostMemAllocINTEL), context, nullptr, 0, 0), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(codeOf(EXTENSION(clHostMemAllocINTEL), context, nullptr, 4, 3), CL_INVALID_VALUE);
}

constexpr const char* kIndirect = "kernel void k(global ulong* p) { *(global int*)*p += 1; }";
constexpr size_t kOwnObject = 1 << 17;  // so that nothing else brings it into the batch

TEST(UnifiedMemory, IndirectAccessCoversLaterAllocations) {
  const Kernel kernel = makeKernel(build(kIndirect));
  const cl_bool yes = CL_TRUE;
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, 4, &yes));
  std::array<int*, 2> all{};
  for (int*& data : all) {
    data = static_cast<int*>(
        create(EXTENSION(clHostMemAllocINTEL), gpu().context, nullptr, kOwnObject, 0));
    *data = 6;
    run(kernel, {1}, std::vector{reinterpret_cast<cl_ulong>(data)});
    EXPECT_EQ(*data, 7);
  }
  for (int* data : all) check(EXTENSION(clMemFreeINTEL)(gpu().context, data));
}

TEST(BufferAddresses, ServeAsArgumentsAndInMemory) {
  const std::array<cl_mem_properties, 3> addressed = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE};
  std::vector<int> host(kOwnObject);
  for (const cl_mem_flags flags :
       {CL_MEM_COPY_HOST_PTR | CL_MEM_FORCE_HOST_MEMORY_INTEL, CL_MEM_USE_HOST_PTR}) {
    const Memory buffer = create(clCreateBufferWithProperties, gpu().context, addressed.data(),
                                 flags, kOwnObject, host.data());
    const cl_buffer_region region{128, 4};
    const Memory part = create(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    const auto address = info<cl_ulong>(clGetMemObjectInfo, part, CL_MEM_DEVICE_ADDRESS_EXT);
    EXPECT_EQ(address, info<cl_ulong>(clGetMemObjectInfo, buffer, CL_MEM_DEVICE_ADDRESS_EXT) + 128);

    const Kernel add = sharedKernel("add");
    setArguments(add, buffer, 20);
    check(EXTENSION(clSetKernelArgDevicePointerEXT)(add, 0, address));
    enqueue(gpu().queue, add, 1);
    check(clFinish(gpu().queue));
    const Kernel indirect = makeKernel(build(kIndirect));
    check(clSetKernelExecInfo(indirect, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 8, &address));
    run(indirect, {1}, std::vector{address});
    EXPECT_EQ(readInt(gpu().queue, part), 21);
  }
  EXPECT_EQ(clGetMemObjectInfo(newBuffer(0, 4), CL_MEM_DEVICE_ADDRESS_EXT, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
}

class CommandBuffers : public testing::Test {
 protected:
  ~CommandBuffers() override { EXTENSION(clReleaseCommandBufferKHR)(commands); }

  void start(cl_command_buffer_flags_khr flags) {
    const std::array<cl_properties, 3> list = {CL_COMMAND_BUFFER_FLAGS_KHR, flags};
    commands = create(EXTENSION(clCreateCommandBufferKHR), 1, &gpu().queue, list.data());
  }
  cl_int launch(cl_kernel kernel, const cl_sync_point_khr* after = nullptr) const {
    const size_t items = 2;
    return EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, kernel, 1, nullptr,
                                                &items, nullptr, after ? 1 : 0, after, nullptr,
                                                nullptr);
  }
  cl_int replay(cl_event after = nullptr) const {
    return EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, after ? 1 : 0,
                                                after ? &after : nullptr, nullptr);
  }
  cl_uint state() const {
    return info<cl_uint>(EXTENSION(clGetCommandBufferInfoKHR), commands,
                         CL_COMMAND_BUFFER_STATE_KHR);
  }

  cl_command_buffer_khr commands = nullptr;
};

TEST_F(CommandBuffers, ReplayWhatWasRecordedInOrder) {
  start(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  const Memory total = makeBuffer(std::vector{0, 0});
  {
    const Memory scratch = newBuffer(0, 8);
    const Kernel add = sharedKernel("add");
    const int three = 3;
    cl_sync_point_khr filled = 0;
    check(EXTENSION(clCommandFillBufferKHR)(commands, nullptr, scratch, &three, 4, 0, 8, 0, nullptr,
                                            &filled, nullptr));
    setArguments(add, scratch, 4);
    check(launch(add, &filled));
    check(EXTENSION(clCommandCopyBufferKHR)(commands, nullptr, scratch, total, 0, 0, 4, 0, nullptr,
                                            nullptr, nullptr));
    setArguments(add, total, 100);
    check(launch(add));
    setArguments(add, total, 1000);
  }
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  EXPECT_EQ(readBuffer<int>(total), (std::vector{0, 0}));
  for (int i = 0; i < 3; ++i) check(replay());
  EXPECT_EQ(readBuffer<int>(total), (std::vector{107, 300}));
}

TEST_F(CommandBuffers, KeepToTheirStatesAndPrint) {
  start(0);
  const Kernel kernel = makeKernel(build(R"(kernel void k(int n) { printf("%d", n); })"));
  EXPECT_EQ(launch(kernel), CL_INVALID_KERNEL_ARGS);
  for (const int n : {1, 2}) {
    setArguments(kernel, n);
    check(launch(kernel));
  }
  const cl_sync_point_khr unknown = 3;
  EXPECT_EQ(launch(kernel, &unknown), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  EXPECT_EQ(replay(), CL_INVALID_OPERATION);
  EXPECT_EQ(state(), CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  EXPECT_EQ(launch(kernel), CL_INVALID_OPERATION);

  const Event gate = newUserEvent();
  check(replay(gate));
  EXPECT_EQ(state(), CL_COMMAND_BUFFER_STATE_PENDING_KHR);
  EXPECT_EQ(replay(), CL_INVALID_OPERATION);
  testing::internal::CaptureStdout();
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(gpu().queue));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "1122");
  EXPECT_EQ(state(), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
}

TEST(Debugging, TheCallbackAndStandardErrorGetTheSameWords) {
  static constexpr const char* kWords =
      "clEnqueueTask gives CL_INVALID_KERNEL_ARGS (-52): an argument is unset or released";
  EXPECT_IN_NEW_PROCESS(
      [] {
        setenv("ZEPPOLE_DEBUG", "api", 1);
        std::string heard;
        const auto notify = [](const char* words, const void*, size_t, void* text) {
          *static_cast<std::string*>(text) += words;
        };
        const Context context = create(clCreateContext, nullptr, 1, &gpu().device, +notify, &heard);
        clEnqueueTask(newQueue(0, context), sharedKernel("add", context), 0, nullptr, nullptr);
        clEnqueueTask(gpu().queue, sharedKernel("add"), 0, nullptr, nullptr);
        EXPECT_EQ(heard, kWords);
      }(),
      "^zeppole: clEnqueueTask gives CL_INVALID_KERNEL_ARGS .-52.: an argument is unset");
}

TEST(Debugging, BatchesAreDumped) {
  EXPECT_IN_NEW_PROCESS(
      [] {
        setenv("ZEPPOLE_DEBUG", "batches", 1);
        run(sharedKernel("add"), {4}, std::vector<int>(4), 1);
      }(),
      "^zeppole: batch 1\n  object .*\n  StateBaseAddress +6101.*\n  (Gpgpu|Compute)Walker .*\n  "
      "PipeControl ");
}

TEST(Debugging, TheTimelineNamesCallsAndCommands) {
  EXPECT_IN_NEW_PROCESS(
      [] {
        const TemporaryFolder folder;
        std::filesystem::current_path(folder / "");
        setenv("ZEPPOLE_DEBUG", "timeline", 1);
        std::vector<int> data(4);
        run(sharedKernel("add"), {4}, data, 1);
        const std::string script = R"(
import json, sys
spans = {e["name"]: e for e in json.loads(open(sys.argv[1]).read() + "]") if e["ph"] == "X"}
order = [spans[name]["ts"] for name in ("clBuildProgram", "clEnqueueNDRangeKernel", "add", "READ_BUFFER")]
assert order == sorted(order), order)";
        runTool({"python3", "-c", script, "zeppole-" + std::to_string(getpid()) + ".json"});
      }(),
      "^zeppole: writing a timeline to zeppole-[0-9]+.json\n$");
}

}  // namespace
}  // namespace zeppole::test
