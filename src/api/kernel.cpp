#include "src/core/kernel.h"

#include "src/api/api.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Kernel;

namespace {

std::string attributesOf(const zebin::Attributes& attributes) {
  std::string text;
  const auto add = [&](const char* name, const std::string& value) {
    text.append(text.empty() ? "" : " ").append(name).append("(").append(value).append(")");
  };
  const auto addSize = [&](const char* name, const zebin::Size3& size) {
    if (size[0] == 0) return;
    add(name,
        std::to_string(size[0]) + "," + std::to_string(size[1]) + "," + std::to_string(size[2]));
  };
  if (!attributes.vecTypeHint.empty()) add("vec_type_hint", attributes.vecTypeHint);
  addSize("work_group_size_hint", attributes.workGroupSizeHint);
  addSize("reqd_work_group_size", attributes.requiredWorkGroupSize);
  if (attributes.requiredSubGroupSize != 0) {
    add("intel_reqd_sub_group_size", std::to_string(attributes.requiredSubGroupSize));
  }
  return text;
}

cl_kernel_arg_address_qualifier addressQualifier(zebin::AddressSpace space) {
  switch (space) {
    case zebin::AddressSpace::Image:
    case zebin::AddressSpace::Global: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case zebin::AddressSpace::Local: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    case zebin::AddressSpace::Constant: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier accessQualifier(zebin::Access access) {
  switch (access) {
    case zebin::Access::ReadOnly: return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    case zebin::Access::WriteOnly: return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    case zebin::Access::ReadWrite: return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    default: return CL_KERNEL_ARG_ACCESS_NONE;
  }
}

cl_kernel_arg_type_qualifier typeQualifiers(const std::string& words) {
  const auto bit = [&](const char* word, cl_kernel_arg_type_qualifier value) {
    return words.find(word) != std::string::npos ? value : 0;
  };
  return bit("const", CL_KERNEL_ARG_TYPE_CONST) | bit("restrict", CL_KERNEL_ARG_TYPE_RESTRICT) |
         bit("volatile", CL_KERNEL_ARG_TYPE_VOLATILE);
}

std::array<size_t, 3> widen(const gpu::Size3& size) { return {size[0], size[1], size[2]}; }

size_t maxGroupSize(const Kernel& kernel) {
  const size_t limit = kernel.code().maxGroupSize;
  const size_t required = gpu::volume(kernel.requiredGroupSize());
  return required != 0 ? std::min(required, limit) : limit;
}

std::span<const size_t> sizesIn(size_t inputSize, const void* input) {
  require(
      input && inputSize % sizeof(size_t) == 0 && inputSize != 0 && inputSize <= 3 * sizeof(size_t),
      CL_INVALID_VALUE, "the input is not one to three sizes");
  return {static_cast<const size_t*>(input), inputSize / sizeof(size_t)};
}

// A thread may hold two sub-groups.
size_t subGroupSize(const Kernel& kernel) {
  const zebin::ExecutionEnv& env = kernel.code().env();
  return env.simdSize == 2 * env.requiredSubGroupSize ? env.requiredSubGroupSize : env.simdSize;
}

std::vector<size_t> groupSizeFor(const Kernel& kernel, size_t subGroups, size_t dimensions) {
  const size_t simd = subGroupSize(kernel);
  std::array<size_t, 3> size = widen(kernel.requiredGroupSize());
  if (size[0] == 0) size = {std::min(subGroups, maxGroupSize(kernel)) * simd, 1, 1};
  const size_t items = gpu::volume(size);
  if (items == 0 || items > maxGroupSize(kernel) || gpu::divideUp(items, simd) != subGroups)
    size = {};
  return {size.begin(), size.begin() + std::clamp<size_t>(dimensions, 1, 3)};
}

}  // namespace

cl_kernel clCreateKernel(cl_program handle, const char* name, cl_int* status) {
  return create(status, [&] {
    auto& program = get<core::Program>(handle);
    require(name != nullptr, CL_INVALID_VALUE, "no name");
    return core::make<Kernel>(program, name).publish();
  });
}

cl_int clCreateKernelsInProgram(cl_program handle, cl_uint capacity, cl_kernel* handles,
                                cl_uint* count) {
  return call([&] {
    auto& program = get<core::Program>(handle);
    const auto module = program.executable();
    const std::span<const gpu::Kernel> all = module->kernels();
    if (handles) {
      require(capacity >= all.size(), CL_INVALID_VALUE, "no room for all kernels");
      std::vector<core::Ref<Kernel>> kernels;
      for (const gpu::Kernel& code : all) {
        kernels.push_back(core::make<Kernel>(program, code.source->name));
      }
      std::ranges::transform(kernels, handles, &core::Ref<Kernel>::publish);
    }
    if (count) *count = all.size();
  });
}

cl_kernel clCloneKernel(cl_kernel handle, cl_int* status) {
  return create(status, [&] { return get<Kernel>(handle).clone().publish(); });
}

cl_int clRetainKernel(cl_kernel handle) { return retain<Kernel>(handle); }
cl_int clReleaseKernel(cl_kernel handle) { return release<Kernel>(handle); }

cl_int clGetKernelInfo(cl_kernel handle, cl_kernel_info name, size_t capacity, void* value,
                       size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Kernel& kernel = get<Kernel>(handle);
    switch (name) {
      case CL_KERNEL_FUNCTION_NAME: return kernel.source().name;
      case CL_KERNEL_NUM_ARGS: return static_cast<cl_uint>(kernel.code().parameters.size());
      case CL_KERNEL_REFERENCE_COUNT: return kernel.retainCount();
      case CL_KERNEL_CONTEXT: return cl_context{&kernel.context()};
      case CL_KERNEL_PROGRAM: return cl_program{kernel.program.get()};
      case CL_KERNEL_ATTRIBUTES: return attributesOf(kernel.source().attributes);
      default: unknownQuery();
    }
  });
}

cl_int clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                          void* value, size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Kernel& kernel = get<Kernel>(handle);
    require(index < kernel.code().parameters.size(), CL_INVALID_ARG_INDEX, "no such argument");
    // With or without -cl-kernel-arg-info, as libraries for Intel GPUs expect.
    require(index < kernel.source().args.size(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program's binary holds no argument information");
    const zebin::ArgInfo& info = kernel.source().args[index];
    switch (name) {
      case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return addressQualifier(info.addressSpace);
      case CL_KERNEL_ARG_ACCESS_QUALIFIER: return accessQualifier(info.access);
      case CL_KERNEL_ARG_TYPE_NAME: return info.typeName;
      case CL_KERNEL_ARG_TYPE_QUALIFIER: return typeQualifiers(info.typeQualifiers);
      case CL_KERNEL_ARG_NAME: return info.name;
      default: unknownQuery();
    }
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void* value,
                                size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Kernel& kernel = get<Kernel>(handle);
    requireDevice(kernel.context(), device, true);
    const gpu::Kernel& code = kernel.code();
    switch (name) {
      case CL_KERNEL_WORK_GROUP_SIZE: return maxGroupSize(kernel);
      case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return widen(kernel.requiredGroupSize());
      case CL_KERNEL_LOCAL_MEM_SIZE: return cl_ulong{kernel.localBytes()};
      case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return size_t{code.env().simdSize};
      case CL_KERNEL_PRIVATE_MEM_SIZE:
        return cl_ulong{code.memoryPerThread() / code.env().simdSize};
      case CL_KERNEL_SPILL_MEM_SIZE_INTEL: return cl_ulong{code.env().spillSize};
      default: unknownQuery();
    }
  });
}

cl_int clGetKernelSubGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t inputSize, const void* input, size_t capacity, void* value,
                               size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Kernel& kernel = get<Kernel>(handle);
    requireDevice(kernel.context(), device, true);
    const size_t simd = subGroupSize(kernel);
    switch (name) {
      case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: sizesIn(inputSize, input); return simd;
      case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: {
        size_t items = 1;
        for (const size_t side : sizesIn(inputSize, input)) items *= side;
        return size_t{gpu::divideUp(items, simd)};
      }
      case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        require(sizesIn(inputSize, input).size() == 1, CL_INVALID_VALUE, "the input is one size");
        return groupSizeFor(kernel, sizesIn(inputSize, input)[0],
                            capacity != 0 ? capacity / sizeof(size_t) : 3);
      case CL_KERNEL_MAX_NUM_SUB_GROUPS: return size_t{gpu::divideUp(maxGroupSize(kernel), simd)};
      case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return size_t{0};
      case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
        return size_t{kernel.source().attributes.requiredSubGroupSize};
      default: unknownQuery();
    }
  });
}
