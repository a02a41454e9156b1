#include <bit>
#include <cinttypes>
#include <cstdio>

#include "src/api/limits.h"
#include "src/api/platform.h"
#include "src/core/compiler.h"
#include "src/core/printf.h"

using namespace zeppole::api;
namespace core = zeppole::core;
namespace gpu = zeppole::gpu;
using core::Device;

namespace {

using Uuid = std::array<cl_uchar, CL_UUID_SIZE_KHR>;
using MaybeAnswer = std::optional<Answer>;

constexpr cl_uint kIntelVendorId = 0x8086;
constexpr cl_device_fp_config kIeee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                      CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

template <class T>
T ifOffered(const Device& device, std::string_view name, std::type_identity_t<T> value) {
  return device.offers(name) ? value : T{};
}

// Applications key their own caches on this, so it changes with the compiler.
std::string driverVersion() {
  std::array<char, 10> build{};
  std::snprintf(build.data(), build.size(), "+%08" PRIx32,
                static_cast<uint32_t>(core::compilerIdentity()));
  return std::string(ZEPPOLE_VERSION) + build.data();
}

// The layout that Intel's OpenCL, Level Zero and Vulkan drivers share.
Uuid deviceUuid(const zeppole::drm::Properties& properties) {
  const auto& at = properties.location;
  return std::bit_cast<Uuid>(std::array<uint32_t, 4>{
      kIntelVendorId | uint32_t{properties.pciId} << 16, properties.revision | at.domain << 16,
      at.bus | at.device << 8 | at.function << 16, 0});
}

MaybeAnswer identity(Device& device, cl_device_info name) {
  const zeppole::drm::Properties& properties = device.gpu.properties();
  switch (name) {
    case CL_DEVICE_TYPE: return cl_device_type{CL_DEVICE_TYPE_GPU};
    case CL_DEVICE_PLATFORM: return cl_platform_id{&device.platform};
    case CL_DEVICE_NAME: return std::string(device.gpu.model.productName(properties.pciId));
    case CL_DEVICE_VENDOR: return "Intel(R) Corporation";
    case CL_DEVICE_VENDOR_ID: return kIntelVendorId;
    case CL_DEVICE_PROFILE: return "FULL_PROFILE";
    case CL_DEVICE_VERSION: return kVersionText;
    case CL_DEVICE_NUMERIC_VERSION: return kOpenClVersion;
    case CL_DRIVER_VERSION: return driverVersion();
    // The form is fixed, and this value means that none was submitted to Khronos.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return "v0000-01-01-00";
    case CL_DEVICE_EXTENSIONS: return joinNames(device.extensions());
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return device.extensions();
    case CL_DEVICE_UUID_KHR: return deviceUuid(properties);
    case CL_DRIVER_UUID_KHR:
      return std::bit_cast<Uuid>(
          std::array{0x656c'6f70'7065'7aULL, 0ULL + core::compilerIdentity()});
    case CL_DEVICE_LUID_VALID_KHR: return Answer::boolean(false);
    case CL_DEVICE_LUID_KHR: return std::array<cl_uchar, CL_LUID_SIZE_KHR>{};
    case CL_DEVICE_NODE_MASK_KHR: return cl_uint{0};
    case CL_DEVICE_PCI_BUS_INFO_KHR: {
      const auto& at = properties.location;
      return cl_device_pci_bus_info_khr{at.domain, at.bus, at.device, at.function};
    }
    case CL_DEVICE_ID_INTEL: return cl_uint{properties.pciId};
    case CL_DEVICE_IP_VERSION_INTEL: return cl_uint{device.gpu.model.ipVersion};
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return Answer::boolean(true);
    case CL_DEVICE_REFERENCE_COUNT: return cl_uint{1};
    default: return std::nullopt;
  }
}

std::vector<size_t> subGroupSizes(const zeppole::Device& model) {
  std::vector<size_t> sizes;
  for (size_t size = model.minSimdWidth; size <= 32; size *= 2) sizes.push_back(size);
  return sizes;
}

MaybeAnswer execution(Device& device, cl_device_info name) {
  const gpu::Gpu& gpu = device.gpu;
  const zeppole::drm::Properties& properties = gpu.properties();
  const size_t groupSize = gpu.maxGroupSize();
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS: return cl_uint{properties.eus};
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: {
      const cl_uint reported = gpu.node->maxFrequencyMhz();
      return reported != 0 ? reported : gpu.model.maxFrequencyMhz;
    }
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return cl_uint{3};
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return std::array{groupSize, groupSize, groupSize};
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return groupSize;
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return size_t{32};
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return Answer::boolean(true);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return ifOffered<cl_uint>(device, "__opencl_c_subgroups", gpu.threadsPerGroup());
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
      return Answer::boolean(device.offers("cl_khr_subgroups"));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL: return subGroupSizes(gpu.model);
    case CL_DEVICE_EXECUTION_CAPABILITIES: return cl_device_exec_capabilities{CL_EXEC_KERNEL};
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return cl_command_queue_properties{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                         CL_QUEUE_PROFILING_ENABLE};
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return size_t{gpu::divideUp(1'000'000'000, properties.timestampHz)};
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return core::kPrintfBufferSize;
    case CL_DEVICE_MAX_PARAMETER_SIZE: return size_t{2048};
    case CL_DEVICE_NUM_SLICES_INTEL: return cl_uint{properties.slices};
    case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
      return static_cast<cl_uint>(gpu::divideUp(properties.subslices, properties.slices));
    case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
      return static_cast<cl_uint>(gpu::divideUp(properties.eus, properties.subslices));
    case CL_DEVICE_NUM_THREADS_PER_EU_INTEL: return cl_uint{gpu.model.threadsPerEu};
    case CL_DEVICE_FEATURE_CAPABILITIES_INTEL:
      return cl_device_feature_capabilities_intel{
          (gpu.model.features.dp4a ? CL_DEVICE_FEATURE_FLAG_DP4A_INTEL : 0U) |
          (gpu.model.features.dpas ? CL_DEVICE_FEATURE_FLAG_DPAS_INTEL : 0U)};
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return cl_device_command_buffer_capabilities_khr{
          CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
          CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR |
          CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR};
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return cl_command_queue_properties{0};
    default: return std::nullopt;
  }
}

MaybeAnswer memory(Device& device, cl_device_info name) {
  const zeppole::Device& model = device.gpu.model;
  switch (name) {
    case CL_DEVICE_ADDRESS_BITS: return cl_uint{64};
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return cl_ulong{device.memoryBytes};
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return cl_device_mem_cache_type{CL_READ_WRITE_CACHE};
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return cl_uint{64};
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return cl_ulong{model.l3Bytes};
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
      return std::min<cl_ulong>(device.memoryBytes, 128 << 20);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return cl_uint{64};
    case CL_DEVICE_LOCAL_MEM_TYPE: return cl_device_local_mem_type{CL_LOCAL};
    case CL_DEVICE_LOCAL_MEM_SIZE: return cl_ulong{model.slmBytes};
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return cl_uint{gpu::kAllocationAlignment * 8};
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return cl_uint{gpu::kAllocationAlignment};
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return Answer::boolean(false);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return Answer::boolean(!model.features.localMemory);
    case CL_DEVICE_SVM_CAPABILITIES:
      return cl_device_svm_capabilities{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER};
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      // Atomics do not cross the bus of a discrete card.
      if (model.features.localMemory) return cl_bitfield{CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL};
      [[fallthrough]];
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
      return cl_bitfield{CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL |
                         CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL};
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL: return cl_bitfield{0};
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR:
      return cl_external_memory_handle_type_khr{CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR};
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return cl_uint{0};
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return ifOffered<size_t>(device, "__opencl_c_program_scope_global_variables", 64 << 20);
    default: return std::nullopt;
  }
}

MaybeAnswer images(Device& device, cl_device_info name) {
  switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT: return Answer::boolean(true);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: return cl_uint{128};
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
      return ifOffered<cl_uint>(device, "__opencl_c_read_write_images", 128);
    case CL_DEVICE_MAX_SAMPLERS: return cl_uint{gpu::kMaxSamplers};
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
    case CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL: return kMaxImageSide;
    case CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL: return kMaxPlanarHeight;
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH: return kMaxImage3dSide;
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return kMaxImageLayers;
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return kMaxImageBufferTexels;
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT: return cl_uint{kImagePitchAlignment};
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return cl_uint{kImageBaseAlignment};
    default: return std::nullopt;
  }
}

cl_device_atomic_capabilities atomicCapabilities(const Device& device) {
  using Bits = cl_device_atomic_capabilities;
  return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
         ifOffered<Bits>(device, "__opencl_c_atomic_order_acq_rel",
                         CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
         ifOffered<Bits>(device, "__opencl_c_atomic_order_seq_cst",
                         CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
         ifOffered<Bits>(device, "__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
         ifOffered<Bits>(device, "__opencl_c_atomic_scope_all_devices",
                         CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

cl_bitfield floatAtomicCapabilities(const Device& device, const std::string& type) {
  const std::array<std::string, 3> operations = {"load_store", "add", "min_max"};
  const std::string global = "__opencl_c_ext_" + type + "_global_atomic_";
  const std::string local = "__opencl_c_ext_" + type + "_local_atomic_";
  cl_bitfield bits = 0;
  for (size_t i = 0; i < operations.size(); ++i) {
    bits |= ifOffered<cl_bitfield>(device, global + operations[i], 1 << i) |
            ifOffered<cl_bitfield>(device, local + operations[i], 1 << (16 + i));
  }
  return bits;
}

std::string ilVersions() {
  std::string text;
  for (const auto& [version, name] : Device::intermediateLanguages()) {
    text.append(text.empty() ? "" : " ").append(name).append("_1.");
    text += std::to_string(CL_VERSION_MINOR(version));
  }
  return text;
}

MaybeAnswer language(Device& device, cl_device_info name) {
  const zeppole::Features& features = device.gpu.model.features;
  const auto version = [](int major, int minor) {
    return core::nameVersion("OpenCL C", CL_MAKE_VERSION(major, minor, 0));
  };
  switch (name) {
    case CL_DEVICE_OPENCL_C_VERSION: return "OpenCL C 1.2 ";
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: return version(1, 2).version;
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return std::array{version(1, 0), version(1, 1), version(1, 2), version(3, 0)};
    case CL_DEVICE_OPENCL_C_FEATURES: return device.languageFeatures();
    case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT: return version(1, 0).version;
    case CL_DEVICE_IL_VERSION: return ilVersions();
    case CL_DEVICE_ILS_WITH_VERSION: return Device::intermediateLanguages();
    case CL_DEVICE_SINGLE_FP_CONFIG: return kIeee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    case CL_DEVICE_HALF_FP_CONFIG:
      return ifOffered<cl_device_fp_config>(device, "cl_khr_fp16", kIeee);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return ifOffered<cl_device_fp_config>(device, "cl_khr_fp64",
                                            kIeee | (features.fp64 ? 0 : CL_FP_SOFT_FLOAT));
    // Work-items are the vector lanes, so vector types gain only what wider loads do.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return cl_uint{4};
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return cl_uint{2};
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return cl_uint{1};
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return ifOffered<cl_uint>(device, "cl_khr_fp16", 2);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return ifOffered<cl_uint>(device, "cl_khr_fp64", 1);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return atomicCapabilities(device);
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return atomicCapabilities(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
             CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
      return floatAtomicCapabilities(device, "fp32");
    case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
      return floatAtomicCapabilities(device, "fp64");
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: return floatAtomicCapabilities(device, "fp16");
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
      return Answer::boolean(device.offers("__opencl_c_generic_address_space"));
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      return Answer::boolean(device.offers("__opencl_c_work_group_collective_functions"));
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      return ifOffered<cl_device_integer_dot_product_capabilities_khr>(
          device, "cl_khr_integer_dot_product",
          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR |
              CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
      return cl_device_integer_dot_product_acceleration_properties_khr{
          .signed_accelerated = features.dp4a,
          .unsigned_accelerated = features.dp4a,
          .mixed_signedness_accelerated = features.dp4a};
    default: return std::nullopt;
  }
}

// Sub-devices, pipes, device queues and built-in kernels.
MaybeAnswer absentFeatures(Device& /*device*/, cl_device_info name) {
  switch (name) {
    case CL_DEVICE_PARENT_DEVICE: return cl_device_id{};
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_TYPE: return cl_device_partition_property{0};
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: return cl_bitfield{0};
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return cl_uint{0};
    case CL_DEVICE_BUILT_IN_KERNELS: return "";
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return std::vector<cl_name_version>{};
    default: return std::nullopt;
  }
}

}  // namespace

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  return call([&] {
    core::Platform& platform = platformOrDefault(handle);
    require(devices ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "no room for a result");
    if (count) *count = 0;
    Device& device = deviceOfType(platform, type);
    if (devices) devices[0] = &device;
    if (count) *count = 1;
  });
}

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info name, size_t capacity, void* value,
                       size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    Device& device = get<Device>(handle);
    for (const auto topic : {identity, execution, memory, images, language, absentFeatures}) {
      if (MaybeAnswer answer = topic(device, name)) return std::move(*answer);
    }
    unknownQuery();
  });
}

cl_int clRetainDevice(cl_device_id handle) {
  return call([&] { get<Device>(handle); });
}

cl_int clReleaseDevice(cl_device_id handle) {
  return call([&] { get<Device>(handle); });
}

cl_int clGetHostTimer(cl_device_id handle, cl_ulong* hostTime) {
  return call([&] {
    get<Device>(handle);
    require(hostTime != nullptr, CL_INVALID_VALUE, "no room for a result");
    *hostTime = gpu::now();
  });
}

// GPU times are always converted, so the two timers are one.
cl_int clGetDeviceAndHostTimer(cl_device_id handle, cl_ulong* deviceTime, cl_ulong* hostTime) {
  return call([&] {
    get<Device>(handle);
    require(deviceTime && hostTime, CL_INVALID_VALUE, "no room for a result");
    *deviceTime = *hostTime = gpu::now();
  });
}
