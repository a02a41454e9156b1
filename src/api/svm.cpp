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
            "the range leaves its SVM allocation");
    place.allocation = std::move(allocation);
  }
  return place;
}

}  // namespace

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return create(nullptr, [&] {
    Context& context = get<Context>(handle);
    require(flags == 0 || flags == CL_MEM_READ_WRITE || flags == CL_MEM_READ_ONLY ||
                flags == CL_MEM_WRITE_ONLY,
            CL_INVALID_VALUE, "bad flags, or fine-grained ones");
    require(size != 0 && size <= context.device.memoryBytes, CL_INVALID_BUFFER_SIZE,
            "the size is zero or too large");
    require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= gpu::kPageSize),
            CL_INVALID_VALUE, "a bad alignment");
    // An allocation is aligned to its size, up to a page.
    const auto allocation = context.allocate(std::max<size_t>(size, alignment));
    context.sharedMemory.add(allocation);
    return allocation->cpu;
  });
}

void clSVMFree(cl_context handle, void* pointer) {
  call([&] { get<Context>(handle).sharedMemory.remove(pointer); });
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
      for (const void* pointer : pointers) queue.context->sharedMemory.remove(pointer);
    };
    queue.scheduler().enqueue(command(queue, CL_COMMAND_SVM_FREE, waitCount, waitList, event),
                              [release](core::Turn& turn) { turn.onHost(release); });
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue handle, cl_bool blocking, void* destination,
                          const void* source, size_t size, cl_uint waitCount,
                          const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    Place to = placeOf(queue, destination, size);
    Place from = placeOf(queue, source, size);
    require(!overlap(to, from, {size, 1, 1}), CL_MEM_COPY_OVERLAP,
            "the source and the destination overlap");
    core::enqueueCopy(command(queue, CL_COMMAND_SVM_MEMCPY, waitCount, waitList, event, blocking),
                      std::move(to), std::move(from), {size, 1, 1});
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue handle, void* pointer, const void* pattern,
                           size_t patternSize, size_t size, cl_uint waitCount,
                           const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    core::enqueueFill(
        command(queue, CL_COMMAND_SVM_MEMFILL, waitCount, waitList, event),
        placeOf(queue, pointer, size),
        checkPattern(pattern, patternSize, reinterpret_cast<uintptr_t>(pointer), size),
        {size, 1, 1});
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
    for (cl_uint i = 0; i < count; ++i) {
      require(placeOf(queue, pointers[i], sizes ? sizes[i] : 0).allocation != nullptr,
              CL_INVALID_VALUE, "a pointer is in no SVM allocation");
    }
    checkMigrationFlags(flags);
    queue.scheduler().enqueue(
        command(queue, CL_COMMAND_SVM_MIGRATE_MEM, waitCount, waitList, event));
  });
}
