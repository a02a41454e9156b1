// Shared virtual memory, and cl_intel_unified_shared_memory. They are one kind of memory here, and
// the calls of either take the allocations of both.
#include <bit>

#include "src/api/memory.h"
#include "src/core/transfer.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Context;
using core::Place;
using core::Queue;

namespace {

// These commands also take plain host memory.
Place placeOf(const Queue& queue, const void* pointer, size_t size) {
  require(pointer != nullptr, CL_INVALID_VALUE, "no pointer");
  Place place = Place::onHost(pointer);
  auto allocation = queue.context->sharedMemory.find(pointer);
  if (allocation && place.cpu < allocation->cpu + allocation->size) {
    require(fits(place.cpu - allocation->cpu, size, allocation->size), CL_INVALID_VALUE,
            "the range leaves its allocation");
    place.allocation = std::move(allocation);
  }
  return place;
}

void* allocate(Context& context, size_t size, cl_uint alignment, core::AddressMap::Entry entry) {
  require(size != 0 && size <= context.device.memoryBytes, CL_INVALID_BUFFER_SIZE,
          "the size is zero or too large");
  require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= gpu::kPageSize),
          CL_INVALID_VALUE, "the alignment is no power of two up to a page");
  // An allocation is aligned to its size, up to a page.
  entry.allocation = context.allocate(
      std::max<size_t>(size, alignment),
      entry.type == CL_MEM_TYPE_DEVICE_INTEL ? gpu::Placement::Hidden : gpu::Placement::Host);
  entry.size = size;
  context.sharedMemory.add(entry);
  return entry.allocation->cpu;
}

void* allocateUnified(Context& context, cl_unified_shared_memory_type_intel type,
                      cl_device_id device, const cl_mem_properties_intel* list, size_t size,
                      cl_uint alignment) {
  requireDevice(context, device, type != CL_MEM_TYPE_DEVICE_INTEL);
  constexpr cl_mem_alloc_flags_intel kPlacements =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  const cl_mem_alloc_flags_intel allowed =
      CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (type == CL_MEM_TYPE_SHARED_INTEL ? kPlacements : 0);
  cl_mem_alloc_flags_intel flags = 0;
  readProperties(list, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    // Intel's driver takes a buffer's flags here too, and its libraries pass them.
    if (name == CL_MEM_FLAGS) return static_cast<void>(checkFlags(value));
    if (name != CL_MEM_ALLOC_FLAGS_INTEL || (value & ~allowed) != 0 ||
        (value & kPlacements) == kPlacements) {
      unknownProperty();
    }
    flags = value;
  });
  return allocate(context, size, alignment, {.type = type, .flags = flags, .device = device});
}

// Commands keep what they use, so the memory itself lasts until they end.
std::shared_ptr<gpu::Allocation> forget(Context& context, const void* pointer) {
  if (!pointer) return nullptr;
  auto allocation = context.sharedMemory.find(pointer);
  require(allocation && allocation->cpu == pointer, CL_INVALID_VALUE,
          "no allocation starts at the pointer");
  context.sharedMemory.remove(*allocation);
  return allocation;
}

void copy(const core::Command& command, void* destination, const void* source, size_t size) {
  Place to = placeOf(command.queue, destination, size);
  Place from = placeOf(command.queue, source, size);
  require(!overlap(to, from, {size, 1, 1}), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  core::enqueueCopy(command, std::move(to), std::move(from), {size, 1, 1});
}

void fill(const core::Command& command, void* pointer, const void* pattern, size_t patternSize,
          size_t size) {
  core::enqueueFill(command, placeOf(command.queue, pointer, size),
                    checkPattern(pattern, patternSize, reinterpret_cast<uintptr_t>(pointer), size),
                    {size, 1, 1});
}

void requireAllocated(const Queue& queue, const void* pointer, size_t size) {
  require(placeOf(queue, pointer, size).allocation != nullptr, CL_INVALID_VALUE,
          "a pointer is in no allocation");
}

}  // namespace

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return create(nullptr, [&] {
    Context& context = get<Context>(handle);
    require(flags == 0 || flags == CL_MEM_READ_WRITE || flags == CL_MEM_READ_ONLY ||
                flags == CL_MEM_WRITE_ONLY,
            CL_INVALID_VALUE, "bad flags, or fine-grained ones");
    return allocate(context, size, alignment, {});
  });
}

void clSVMFree(cl_context handle, void* pointer) {
  call([&] { forget(get<Context>(handle), pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue handle, cl_uint count, void** list,
                        void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*),
                        void* data, cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    require((count == 0) == (list == nullptr), CL_INVALID_VALUE,
            "the list and its length disagree");
    const auto release = [&queue, callback, data,
                          pointers = std::vector(list, list + count)]() mutable {
      if (callback) return callback(&queue, pointers.size(), pointers.data(), data);
      for (const void* pointer : pointers) forget(*queue.context, pointer);
    };
    queue.scheduler().enqueue(command(queue, CL_COMMAND_SVM_FREE, waitCount, waitList, event),
                              [release](core::Turn& turn) { turn.onHost(release); });
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue handle, cl_bool blocking, void* destination,
                          const void* source, size_t size, cl_uint waitCount,
                          const cl_event* waitList, cl_event* event) {
  return call([&] {
    copy(command(get<Queue>(handle), CL_COMMAND_SVM_MEMCPY, waitCount, waitList, event, blocking),
         destination, source, size);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue handle, void* pointer, const void* pattern,
                           size_t patternSize, size_t size, cl_uint waitCount,
                           const cl_event* waitList, cl_event* event) {
  return call([&] {
    fill(command(get<Queue>(handle), CL_COMMAND_SVM_MEMFILL, waitCount, waitList, event), pointer,
         pattern, patternSize, size);
  });
}

cl_int clEnqueueSVMMap(cl_command_queue handle, cl_bool blocking, cl_map_flags flags, void* pointer,
                       size_t size, cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    accessOfMap(flags);
    require(size != 0, CL_INVALID_VALUE, "the range is empty");
    placeOf(queue, pointer, size);
    queue.scheduler().enqueue(
        command(queue, CL_COMMAND_SVM_MAP, waitCount, waitList, event, blocking));
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue handle, void* pointer, cl_uint waitCount,
                         const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    placeOf(queue, pointer, 0);
    queue.scheduler().enqueue(command(queue, CL_COMMAND_SVM_UNMAP, waitCount, waitList, event));
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue handle, cl_uint count, const void** pointers,
                              const size_t* sizes, cl_mem_migration_flags flags, cl_uint waitCount,
                              const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    require(count != 0 && pointers, CL_INVALID_VALUE, "no pointers");
    for (cl_uint i = 0; i < count; ++i) requireAllocated(queue, pointers[i], sizes ? sizes[i] : 0);
    checkMigrationFlags(flags);
    queue.scheduler().enqueue(
        command(queue, CL_COMMAND_SVM_MIGRATE_MEM, waitCount, waitList, event));
  });
}

void* clHostMemAllocINTEL(cl_context handle, const cl_mem_properties_intel* list, size_t size,
                          cl_uint alignment, cl_int* status) {
  return create(status, [&] {
    return allocateUnified(get<Context>(handle), CL_MEM_TYPE_HOST_INTEL, nullptr, list, size,
                           alignment);
  });
}

void* clDeviceMemAllocINTEL(cl_context handle, cl_device_id device,
                            const cl_mem_properties_intel* list, size_t size, cl_uint alignment,
                            cl_int* status) {
  return create(status, [&] {
    return allocateUnified(get<Context>(handle), CL_MEM_TYPE_DEVICE_INTEL, device, list, size,
                           alignment);
  });
}

void* clSharedMemAllocINTEL(cl_context handle, cl_device_id device,
                            const cl_mem_properties_intel* list, size_t size, cl_uint alignment,
                            cl_int* status) {
  return create(status, [&] {
    return allocateUnified(get<Context>(handle), CL_MEM_TYPE_SHARED_INTEL, device, list, size,
                           alignment);
  });
}

cl_int clMemFreeINTEL(cl_context handle, void* pointer) {
  return call([&] { forget(get<Context>(handle), pointer); });
}

cl_int clMemBlockingFreeINTEL(cl_context handle, void* pointer) {
  return call([&] {
    Context& context = get<Context>(handle);
    if (const auto allocation = forget(context, pointer))
      context.scheduler.waitUntilUnused(*allocation);
  });
}

cl_int clGetMemAllocInfoINTEL(cl_context handle, const void* pointer, cl_mem_info_intel name,
                              size_t capacity, void* value, size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    core::AddressMap::Entry entry = get<Context>(handle).sharedMemory.describe(pointer);
    if (entry.type == CL_MEM_TYPE_UNKNOWN_INTEL || pointer >= entry.allocation->cpu + entry.size)
      entry = {};
    switch (name) {
      case CL_MEM_ALLOC_TYPE_INTEL: return entry.type;
      case CL_MEM_ALLOC_BASE_PTR_INTEL: return entry.allocation ? entry.allocation->cpu : nullptr;
      case CL_MEM_ALLOC_SIZE_INTEL: return entry.size;
      case CL_MEM_ALLOC_DEVICE_INTEL: return entry.device;
      case CL_MEM_ALLOC_FLAGS_INTEL: return entry.flags;
      default: unknownQuery();
    }
  });
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue handle, cl_bool blocking, void* destination,
                            const void* source, size_t size, cl_uint waitCount,
                            const cl_event* waitList, cl_event* event) {
  return call([&] {
    copy(command(get<Queue>(handle), CL_COMMAND_MEMCPY_INTEL, waitCount, waitList, event, blocking),
         destination, source, size);
  });
}

cl_int clEnqueueMemFillINTEL(cl_command_queue handle, void* pointer, const void* pattern,
                             size_t patternSize, size_t size, cl_uint waitCount,
                             const cl_event* waitList, cl_event* event) {
  return call([&] {
    fill(command(get<Queue>(handle), CL_COMMAND_MEMFILL_INTEL, waitCount, waitList, event), pointer,
         pattern, patternSize, size);
  });
}

cl_int clEnqueueMemsetINTEL(cl_command_queue handle, void* pointer, cl_int value, size_t size,
                            cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  const auto byte = static_cast<cl_uchar>(value);
  return clEnqueueMemFillINTEL(handle, pointer, &byte, 1, size, waitCount, waitList, event);
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue handle, const void* pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint waitCount,
                                const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    requireAllocated(queue, pointer, size);
    checkMigrationFlags(flags);
    queue.scheduler().enqueue(
        command(queue, CL_COMMAND_MIGRATEMEM_INTEL, waitCount, waitList, event));
  });
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue handle, const void* pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint waitCount,
                               const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    requireAllocated(queue, pointer, size);
    require(advice == 0, CL_INVALID_VALUE, "the extension defines no advice");
    queue.scheduler().enqueue(
        command(queue, CL_COMMAND_MEMADVISE_INTEL, waitCount, waitList, event));
  });
}
