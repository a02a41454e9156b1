#include <cstring>

#include "src/api/api.h"
#include "src/core/kernel.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Kernel;
using core::Memory;
using gpu::ParameterKind;
using zebin::ImageType;

namespace {

const gpu::Parameter& parameterOf(const Kernel& kernel, cl_uint index) {
  require(index < kernel.code().parameters.size(), CL_INVALID_ARG_INDEX, "no such argument");
  return kernel.code().parameters[index];
}

template <class Handle>
Handle handleIn(size_t size, const void* value) {
  require(size == sizeof(Handle), CL_INVALID_ARG_SIZE, "the size is not that of a handle");
  Handle handle = nullptr;
  if (value) std::memcpy(static_cast<void*>(&handle), value, sizeof(Handle));
  return handle;
}

Memory& memoryFor(const Kernel& kernel, cl_mem handle) {
  Memory& memory = get<Memory>(handle);
  require(memory.context.get() == &kernel.context(), CL_INVALID_MEM_OBJECT,
          "the memory object belongs to another context");
  return memory;
}

void setBuffer(Kernel& kernel, cl_uint index, cl_mem handle) {
  Memory* buffer = handle ? &memoryFor(kernel, handle) : nullptr;
  require(!buffer || !buffer->imageInfo, CL_INVALID_MEM_OBJECT, "not a buffer");
  kernel.setMemory(index, buffer);
}

ImageType withoutDepth(ImageType type) {
  if (type == ImageType::Image2dDepth) return ImageType::Image2d;
  return type == ImageType::Image2dArrayDepth ? ImageType::Image2dArray : type;
}

void setImage(Kernel& kernel, cl_uint index, cl_mem handle) {
  const gpu::Parameter& parameter = parameterOf(kernel, index);
  Memory& image = memoryFor(kernel, handle);
  require(image.imageInfo.has_value(), CL_INVALID_MEM_OBJECT, "not an image");
  require(parameter.imageType == ImageType::None ||
              withoutDepth(parameter.imageType) == image.imageInfo->layout.type,
          CL_INVALID_ARG_VALUE, "the image is of another type");
  require(!image.imageInfo->layout.isPlanar() || parameter.imageAccess == zebin::Access::ReadOnly,
          CL_INVALID_ARG_VALUE, "a kernel writes an NV12 image only through images of its planes");
  const bool forbidden =
      (image.flags & CL_MEM_NO_ACCESS_INTEL) != 0 ||
      (parameter.imageAccess == zebin::Access::ReadOnly &&
       (image.flags & CL_MEM_WRITE_ONLY) != 0) ||
      (parameter.imageAccess == zebin::Access::WriteOnly && !image.kernelsMayWrite());
  require(!forbidden, CL_INVALID_ARG_VALUE, "the image's flags forbid the kernel's access");
  kernel.setMemory(index, &image);
}

void setSampler(Kernel& kernel, cl_uint index, cl_sampler handle) {
  const auto& sampler = get<core::Sampler>(handle);
  require(sampler.context.get() == &kernel.context(), CL_INVALID_SAMPLER,
          "the sampler belongs to another context");
  kernel.setSampler(index, sampler);
}

void setPointer(Kernel& kernel, cl_uint index, const core::AddressMap& map, const void* pointer,
                bool mustBeKnown) {
  const ParameterKind kind = parameterOf(kernel, index).kind;
  require(kind == ParameterKind::Buffer || kind == ParameterKind::Unknown, CL_INVALID_ARG_VALUE,
          "the argument is no global or constant pointer");
  auto allocation = map.find(pointer);
  require(allocation || !pointer || !mustBeKnown, CL_INVALID_ARG_VALUE,
          "the pointer is in no SVM allocation");
  kernel.setPointer(index, pointer, std::move(allocation));
}

core::Allocations allocationsIn(const core::AddressMap& map, size_t size, const void* value) {
  require(size % sizeof(void*) == 0 && (value || size == 0), CL_INVALID_VALUE,
          "not a list of pointers");
  core::Allocations allocations;
  for (const void* pointer : std::span(static_cast<void* const*>(value), size / sizeof(void*))) {
    if (!pointer) continue;
    allocations.push_back(map.find(pointer));
    require(allocations.back() != nullptr, CL_INVALID_VALUE, "a pointer is in no allocation");
  }
  return allocations;
}

bool switchIn(size_t size, const void* value) {
  require(value && size == sizeof(cl_bool), CL_INVALID_VALUE, "the value is not a cl_bool");
  return *static_cast<const cl_bool*>(value) != CL_FALSE;
}

}  // namespace

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  return call([&] {
    Kernel& kernel = get<Kernel>(handle);
    const gpu::Parameter& parameter = parameterOf(kernel, index);
    switch (parameter.kind) {
      case ParameterKind::Unknown: return kernel.setValue(index, {});
      case ParameterKind::Value:
        require(size >= parameter.minSize && size <= parameter.maxSize, CL_INVALID_ARG_SIZE,
                "the size is not that of the argument");
        require(value != nullptr, CL_INVALID_ARG_VALUE, "no value");
        return kernel.setValue(index, {static_cast<const std::byte*>(value), size});
      case ParameterKind::Buffer: return setBuffer(kernel, index, handleIn<cl_mem>(size, value));
      case ParameterKind::Local:
        require(size != 0, CL_INVALID_ARG_SIZE, "local memory of no size");
        require(value == nullptr, CL_INVALID_ARG_VALUE, "local memory takes no value");
        return kernel.setLocal(index, size);
      case ParameterKind::Image:
        require(value != nullptr, CL_INVALID_ARG_VALUE, "no value");
        return setImage(kernel, index, handleIn<cl_mem>(size, value));
      case ParameterKind::Sampler:
        require(value != nullptr, CL_INVALID_ARG_VALUE, "no value");
        return setSampler(kernel, index, handleIn<cl_sampler>(size, value));
    }
  });
}

cl_int clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  return call([&] {
    Kernel& kernel = get<Kernel>(handle);
    setPointer(kernel, index, kernel.context().sharedMemory, pointer, true);
  });
}

// This and the next take any pointer, so long as the kernel does not follow it.
cl_int clSetKernelArgMemPointerINTEL(cl_kernel handle, cl_uint index, const void* pointer) {
  return call([&] {
    Kernel& kernel = get<Kernel>(handle);
    setPointer(kernel, index, kernel.context().sharedMemory, pointer, false);
  });
}

cl_int clSetKernelArgDevicePointerEXT(cl_kernel handle, cl_uint index, cl_ulong address) {
  return call([&] {
    Kernel& kernel = get<Kernel>(handle);
    setPointer(kernel, index, kernel.context().addressedBuffers,
               reinterpret_cast<const void*>(address), false);
  });
}

cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                           const void* value) {
  return call([&] {
    Kernel& kernel = get<Kernel>(handle);
    const core::Context& context = kernel.context();
    switch (name) {
      case CL_KERNEL_EXEC_INFO_SVM_PTRS:
      case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        return kernel.setIndirect(name, allocationsIn(context.sharedMemory, size, value));
      case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
        return kernel.setIndirect(name, allocationsIn(context.addressedBuffers, size, value));
      case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
      case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
      case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        return kernel.setIndirect(name, {}, switchIn(size, value));
      case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
        return require(!switchIn(size, value), CL_INVALID_OPERATION,
                       "there is no fine-grained system SVM");
      default: throw Error{CL_INVALID_VALUE, "an unknown name"};
    }
  });
}
