#include "src/api/api.h"
#include "src/core/kernel.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Kernel;
using core::Queue;

namespace {

// Kernels compute global ids in 32 bits.
constexpr size_t kMaxGlobalId = UINT32_MAX;

Kernel& kernelFor(const Queue& queue, cl_kernel handle) {
  Kernel& kernel = get<Kernel>(handle);
  require(&kernel.context() == queue.context.get(), CL_INVALID_CONTEXT,
          "the kernel belongs to another context");
  return kernel;
}

// Without `global` the range is empty.
gpu::Range rangeOf(cl_uint dimensions, const size_t* offset, const size_t* global) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION, "not 1 to 3 dimensions");
  gpu::Range range{.dimensions = dimensions};
  for (cl_uint i = 0; i < dimensions; ++i) {
    const size_t size = global ? global[i] : 0;
    const size_t first = offset ? offset[i] : 0;
    require(size <= kMaxGlobalId, CL_INVALID_GLOBAL_WORK_SIZE, "the global size exceeds 32 bits");
    require(first <= kMaxGlobalId && first + size <= kMaxGlobalId + 1, CL_INVALID_GLOBAL_OFFSET,
            "the global ids exceed 32 bits");
    range.global[i] = size;
    range.offset[i] = first;
  }
  return range;
}

bool isEmpty(const gpu::Range& range) { return std::ranges::min(range.global) == 0; }

gpu::Size3 groupSizeOf(const Kernel& kernel, const gpu::Range& range, const size_t* local) {
  const size_t limit = kernel.context().device.gpu.maxGroupSize();
  gpu::Size3 size = local ? gpu::Size3{1, 1, 1} : kernel.suggestGroupSize(range.global);
  for (cl_uint i = 0; local && i < range.dimensions; ++i) {
    require(local[i] != 0, CL_INVALID_WORK_GROUP_SIZE, "the local size is zero");
    require(local[i] <= limit, CL_INVALID_WORK_ITEM_SIZE, "the local size is too large");
    size[i] = local[i];
  }
  const gpu::Size3 required = kernel.requiredGroupSize();
  require(required[0] == 0 || size == required, CL_INVALID_WORK_GROUP_SIZE,
          "the kernel requires another local size");
  require(std::ranges::max(size) <= limit && gpu::volume(size) <= kernel.code().maxGroupSize,
          CL_INVALID_WORK_GROUP_SIZE, "the work-group is too large");
  for (size_t i = 0; i < 3; ++i) {
    require(size[i] != 0 && (kernel.allowsUnevenGroups() || range.global[i] % size[i] == 0),
            CL_INVALID_WORK_GROUP_SIZE, "the local size does not divide the global size");
  }
  return size;
}

void enqueue(const core::Command& command, Kernel& kernel, gpu::Range range, const size_t* local) {
  require(kernel.hasAllArguments(), CL_INVALID_KERNEL_ARGS, "an argument is unset or released");
  if (isEmpty(range)) return command.queue.scheduler().enqueue(command);
  range.local = groupSizeOf(kernel, range, local);
  require(kernel.localBytes() <= kernel.context().device.gpu.model.slmBytes, CL_OUT_OF_RESOURCES,
          "the kernel needs too much local memory");
  kernel.enqueue(command, range);
}

}  // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue queueHandle, cl_kernel handle, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Kernel& kernel = kernelFor(queue, handle);
    enqueue(command(queue, CL_COMMAND_NDRANGE_KERNEL, waitCount, waitList, event), kernel,
            rangeOf(dimensions, offset, global), local);
  });
}

cl_int clEnqueueTask(cl_command_queue queueHandle, cl_kernel handle, cl_uint waitCount,
                     const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Kernel& kernel = kernelFor(queue, handle);
    const size_t one = 1;
    enqueue(command(queue, CL_COMMAND_TASK, waitCount, waitList, event), kernel, {}, &one);
  });
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queueHandle, cl_kernel handle,
                                            cl_uint dimensions, const size_t* offset,
                                            const size_t* global, size_t* suggested) {
  return call([&] {
    const Kernel& kernel = kernelFor(get<Queue>(queueHandle), handle);
    require(kernel.hasAllArguments(), CL_INVALID_KERNEL_ARGS, "an argument is unset or released");
    const gpu::Range range = rangeOf(dimensions, offset, global);
    require(!isEmpty(range), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    require(suggested != nullptr, CL_INVALID_VALUE, "no room for a result");
    std::copy_n(kernel.suggestGroupSize(range.global).begin(), dimensions, suggested);
  });
}
