// What the ICD loader sees: three exported functions, and the table behind every handle.
#include <tuple>

#include "src/api/api.h"
#include "src/api/video.h"

namespace {

// Converts to a function of any signature that fails with `kCode`.
template <cl_int kCode = CL_INVALID_OPERATION>
struct Absent {
  template <class Result, class... Args>
  using Function = Result(CL_API_CALL*)(Args...);

  template <class Result, class... Args>
  constexpr operator Function<Result, Args...>() const {
    return []([[maybe_unused]] Args... args) -> Result {
      if constexpr (std::is_pointer_v<Result>) {
        if (cl_int* status = std::get<sizeof...(Args) - 1>(std::tie(args...))) *status = kCode;
        return nullptr;
      } else {
        return kCode;
      }
    };
  }
};

// The headers give these entries no signature here, so the function reads no argument.
template <class Result>
void* windowsOnly() {
  return reinterpret_cast<void*>(+[]() -> Result {
    if constexpr (std::is_pointer_v<Result>) {
      return nullptr;
    } else {
      return CL_INVALID_OPERATION;
    }
  });
}

}  // namespace

cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  return clGetPlatformIDs(capacity, platforms, count);
}

void* clGetExtensionFunctionAddress(const char* name) {
#define ALIAS(text, function) std::pair(std::string_view(text), reinterpret_cast<void*>(function))
#define ENTRY(function) ALIAS(#function, function)
  for (const auto& [text, function] : {
           ENTRY(clIcdGetPlatformIDsKHR),
           ALIAS("clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties),
           ALIAS("clCreateProgramWithILKHR", clCreateProgramWithIL),
           ALIAS("clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo),
           ENTRY(clGetKernelSuggestedLocalWorkSizeKHR),
           ENTRY(clSetKernelArgDevicePointerEXT),
           ENTRY(clEnqueueAcquireExternalMemObjectsKHR),
           ENTRY(clEnqueueReleaseExternalMemObjectsKHR),
           ENTRY(clGetDeviceIDsFromVA_APIMediaAdapterINTEL),
           ENTRY(clCreateFromVA_APIMediaSurfaceINTEL),
           ENTRY(clEnqueueAcquireVA_APIMediaSurfacesINTEL),
           ENTRY(clEnqueueReleaseVA_APIMediaSurfacesINTEL),
           ENTRY(clHostMemAllocINTEL),
           ENTRY(clDeviceMemAllocINTEL),
           ENTRY(clSharedMemAllocINTEL),
           ENTRY(clMemFreeINTEL),
           ENTRY(clMemBlockingFreeINTEL),
           ENTRY(clGetMemAllocInfoINTEL),
           ENTRY(clSetKernelArgMemPointerINTEL),
           ENTRY(clEnqueueMemFillINTEL),
           ENTRY(clEnqueueMemsetINTEL),
           ENTRY(clEnqueueMemcpyINTEL),
           ENTRY(clEnqueueMigrateMemINTEL),
           ENTRY(clEnqueueMemAdviseINTEL),
           ENTRY(clCreateCommandBufferKHR),
           ENTRY(clRetainCommandBufferKHR),
           ENTRY(clReleaseCommandBufferKHR),
           ENTRY(clFinalizeCommandBufferKHR),
           ENTRY(clEnqueueCommandBufferKHR),
           ENTRY(clGetCommandBufferInfoKHR),
           ENTRY(clCommandBarrierWithWaitListKHR),
           ENTRY(clCommandCopyBufferKHR),
           ENTRY(clCommandCopyBufferRectKHR),
           ENTRY(clCommandCopyBufferToImageKHR),
           ENTRY(clCommandCopyImageKHR),
           ENTRY(clCommandCopyImageToBufferKHR),
           ENTRY(clCommandFillBufferKHR),
           ENTRY(clCommandFillImageKHR),
           ENTRY(clCommandNDRangeKernelKHR),
       }) {
    if (name && text == name) return function;
  }
  return nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  return platform && platform->isValid() ? clGetExtensionFunctionAddress(name) : nullptr;
}

const zeppole::core::Dispatch zeppole::core::kDispatch = {
    {
        .clGetPlatformIDs = clGetPlatformIDs,
        .clGetPlatformInfo = clGetPlatformInfo,
        .clGetDeviceIDs = clGetDeviceIDs,
        .clGetDeviceInfo = clGetDeviceInfo,
        .clCreateContext = clCreateContext,
        .clCreateContextFromType = clCreateContextFromType,
        .clRetainContext = clRetainContext,
        .clReleaseContext = clReleaseContext,
        .clGetContextInfo = clGetContextInfo,
        .clCreateCommandQueue = clCreateCommandQueue,
        .clRetainCommandQueue = clRetainCommandQueue,
        .clReleaseCommandQueue = clReleaseCommandQueue,
        .clGetCommandQueueInfo = clGetCommandQueueInfo,
        .clSetCommandQueueProperty = Absent{},
        .clCreateBuffer = clCreateBuffer,
        .clCreateImage2D = clCreateImage2D,
        .clCreateImage3D = clCreateImage3D,
        .clRetainMemObject = clRetainMemObject,
        .clReleaseMemObject = clReleaseMemObject,
        .clGetSupportedImageFormats = clGetSupportedImageFormats,
        .clGetMemObjectInfo = clGetMemObjectInfo,
        .clGetImageInfo = clGetImageInfo,
        .clCreateSampler = clCreateSampler,
        .clRetainSampler = clRetainSampler,
        .clReleaseSampler = clReleaseSampler,
        .clGetSamplerInfo = clGetSamplerInfo,
        .clCreateProgramWithSource = clCreateProgramWithSource,
        .clCreateProgramWithBinary = clCreateProgramWithBinary,
        .clRetainProgram = clRetainProgram,
        .clReleaseProgram = clReleaseProgram,
        .clBuildProgram = clBuildProgram,
        .clUnloadCompiler = clUnloadCompiler,
        .clGetProgramInfo = clGetProgramInfo,
        .clGetProgramBuildInfo = clGetProgramBuildInfo,
        .clCreateKernel = clCreateKernel,
        .clCreateKernelsInProgram = clCreateKernelsInProgram,
        .clRetainKernel = clRetainKernel,
        .clReleaseKernel = clReleaseKernel,
        .clSetKernelArg = clSetKernelArg,
        .clGetKernelInfo = clGetKernelInfo,
        .clGetKernelWorkGroupInfo = clGetKernelWorkGroupInfo,
        .clWaitForEvents = clWaitForEvents,
        .clGetEventInfo = clGetEventInfo,
        .clRetainEvent = clRetainEvent,
        .clReleaseEvent = clReleaseEvent,
        .clGetEventProfilingInfo = clGetEventProfilingInfo,
        .clFlush = clFlush,
        .clFinish = clFinish,
        .clEnqueueReadBuffer = clEnqueueReadBuffer,
        .clEnqueueWriteBuffer = clEnqueueWriteBuffer,
        .clEnqueueCopyBuffer = clEnqueueCopyBuffer,
        .clEnqueueReadImage = clEnqueueReadImage,
        .clEnqueueWriteImage = clEnqueueWriteImage,
        .clEnqueueCopyImage = clEnqueueCopyImage,
        .clEnqueueCopyImageToBuffer = clEnqueueCopyImageToBuffer,
        .clEnqueueCopyBufferToImage = clEnqueueCopyBufferToImage,
        .clEnqueueMapBuffer = clEnqueueMapBuffer,
        .clEnqueueMapImage = clEnqueueMapImage,
        .clEnqueueUnmapMemObject = clEnqueueUnmapMemObject,
        .clEnqueueNDRangeKernel = clEnqueueNDRangeKernel,
        .clEnqueueTask = clEnqueueTask,
        .clEnqueueNativeKernel = Absent{},
        .clEnqueueMarker = clEnqueueMarker,
        .clEnqueueWaitForEvents = clEnqueueWaitForEvents,
        .clEnqueueBarrier = clEnqueueBarrier,
        .clGetExtensionFunctionAddress = clGetExtensionFunctionAddress,
        .clCreateFromGLBuffer = Absent<CL_INVALID_CONTEXT>{},
        .clCreateFromGLTexture2D = Absent<CL_INVALID_CONTEXT>{},
        .clCreateFromGLTexture3D = Absent<CL_INVALID_CONTEXT>{},
        .clCreateFromGLRenderbuffer = Absent<CL_INVALID_CONTEXT>{},
        .clGetGLObjectInfo = Absent<CL_INVALID_GL_OBJECT>{},
        .clGetGLTextureInfo = Absent<CL_INVALID_GL_OBJECT>{},
        .clEnqueueAcquireGLObjects = Absent<CL_INVALID_CONTEXT>{},
        .clEnqueueReleaseGLObjects = Absent<CL_INVALID_CONTEXT>{},
        .clGetGLContextInfoKHR = Absent{},
        .clGetDeviceIDsFromD3D10KHR = windowsOnly<cl_int>(),
        .clCreateFromD3D10BufferKHR = windowsOnly<cl_mem>(),
        .clCreateFromD3D10Texture2DKHR = windowsOnly<cl_mem>(),
        .clCreateFromD3D10Texture3DKHR = windowsOnly<cl_mem>(),
        .clEnqueueAcquireD3D10ObjectsKHR = windowsOnly<cl_int>(),
        .clEnqueueReleaseD3D10ObjectsKHR = windowsOnly<cl_int>(),
        .clSetEventCallback = clSetEventCallback,
        .clCreateSubBuffer = clCreateSubBuffer,
        .clSetMemObjectDestructorCallback = clSetMemObjectDestructorCallback,
        .clCreateUserEvent = clCreateUserEvent,
        .clSetUserEventStatus = clSetUserEventStatus,
        .clEnqueueReadBufferRect = clEnqueueReadBufferRect,
        .clEnqueueWriteBufferRect = clEnqueueWriteBufferRect,
        .clEnqueueCopyBufferRect = clEnqueueCopyBufferRect,
        .clCreateSubDevicesEXT = Absent<CL_INVALID_VALUE>{},
        .clRetainDeviceEXT = clRetainDevice,
        .clReleaseDeviceEXT = clReleaseDevice,
        .clCreateEventFromGLsyncKHR = Absent<CL_INVALID_CONTEXT>{},
        .clCreateSubDevices = Absent<CL_INVALID_VALUE>{},
        .clRetainDevice = clRetainDevice,
        .clReleaseDevice = clReleaseDevice,
        .clCreateImage = clCreateImage,
        .clCreateProgramWithBuiltInKernels = clCreateProgramWithBuiltInKernels,
        .clCompileProgram = clCompileProgram,
        .clLinkProgram = clLinkProgram,
        .clUnloadPlatformCompiler = clUnloadPlatformCompiler,
        .clGetKernelArgInfo = clGetKernelArgInfo,
        .clEnqueueFillBuffer = clEnqueueFillBuffer,
        .clEnqueueFillImage = clEnqueueFillImage,
        .clEnqueueMigrateMemObjects = clEnqueueMigrateMemObjects,
        .clEnqueueMarkerWithWaitList = clEnqueueMarkerWithWaitList,
        .clEnqueueBarrierWithWaitList = clEnqueueBarrierWithWaitList,
        .clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform,
        .clCreateFromGLTexture = Absent<CL_INVALID_CONTEXT>{},
        .clGetDeviceIDsFromD3D11KHR = windowsOnly<cl_int>(),
        .clCreateFromD3D11BufferKHR = windowsOnly<cl_mem>(),
        .clCreateFromD3D11Texture2DKHR = windowsOnly<cl_mem>(),
        .clCreateFromD3D11Texture3DKHR = windowsOnly<cl_mem>(),
        .clCreateFromDX9MediaSurfaceKHR = windowsOnly<cl_mem>(),
        .clEnqueueAcquireD3D11ObjectsKHR = windowsOnly<cl_int>(),
        .clEnqueueReleaseD3D11ObjectsKHR = windowsOnly<cl_int>(),
        .clGetDeviceIDsFromDX9MediaAdapterKHR = windowsOnly<cl_int>(),
        .clEnqueueAcquireDX9MediaSurfacesKHR = windowsOnly<cl_int>(),
        .clEnqueueReleaseDX9MediaSurfacesKHR = windowsOnly<cl_int>(),
        .clCreateFromEGLImageKHR = Absent{},
        .clEnqueueAcquireEGLObjectsKHR = Absent{},
        .clEnqueueReleaseEGLObjectsKHR = Absent{},
        .clCreateEventFromEGLSyncKHR = Absent{},
        .clCreateCommandQueueWithProperties = clCreateCommandQueueWithProperties,
        .clCreatePipe = Absent{},
        .clGetPipeInfo = Absent<CL_INVALID_MEM_OBJECT>{},
        .clSVMAlloc = clSVMAlloc,
        .clSVMFree = clSVMFree,
        .clEnqueueSVMFree = clEnqueueSVMFree,
        .clEnqueueSVMMemcpy = clEnqueueSVMMemcpy,
        .clEnqueueSVMMemFill = clEnqueueSVMMemFill,
        .clEnqueueSVMMap = clEnqueueSVMMap,
        .clEnqueueSVMUnmap = clEnqueueSVMUnmap,
        .clCreateSamplerWithProperties = clCreateSamplerWithProperties,
        .clSetKernelArgSVMPointer = clSetKernelArgSVMPointer,
        .clSetKernelExecInfo = clSetKernelExecInfo,
        .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
        .clCloneKernel = clCloneKernel,
        .clCreateProgramWithIL = clCreateProgramWithIL,
        .clEnqueueSVMMigrateMem = clEnqueueSVMMigrateMem,
        .clGetDeviceAndHostTimer = clGetDeviceAndHostTimer,
        .clGetHostTimer = clGetHostTimer,
        .clGetKernelSubGroupInfo = clGetKernelSubGroupInfo,
        .clSetDefaultDeviceCommandQueue = Absent{},
        .clSetProgramReleaseCallback = Absent{},
        .clSetProgramSpecializationConstant = clSetProgramSpecializationConstant,
        .clCreateBufferWithProperties = clCreateBufferWithProperties,
        .clCreateImageWithProperties = clCreateImageWithProperties,
        .clSetContextDestructorCallback = clSetContextDestructorCallback,
    },
    clGetKernelSuggestedLocalWorkSizeKHR};
