// cl_khr_external_memory and cl_khr_external_memory_dma_buf.
#include "src/api/external_memory.h"

#include <unistd.h>

#include <climits>

using namespace zeppole;
using namespace zeppole::api;
using core::Memory;
using core::Queue;
using core::Ref;

namespace zeppole::api {

// The list of devices has a length of its own, so these are not all pairs.
MemoryProperties::MemoryProperties(const core::Context& context, const cl_mem_properties* given) {
  if (!given) return;
  std::vector<cl_mem_properties> names;
  const cl_mem_properties* next = given;
  while (const cl_mem_properties name = *next++) {
    require(std::ranges::count(names, name) == 0, CL_INVALID_PROPERTY, "a property is given twice");
    names.push_back(name);
    cl_mem_properties value = *next++;
    if (name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && value <= CL_TRUE) {
      addressed = value == CL_TRUE;
    } else if (name == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR && value <= INT_MAX) {
      dmaBuf = static_cast<int>(value);
    } else if (name == CL_DEVICE_HANDLE_LIST_KHR) {
      for (; value != CL_DEVICE_HANDLE_LIST_END_KHR; value = *next++) {
        requireDevice(context, reinterpret_cast<cl_device_id>(value));
      }
    } else {
      unknownProperty();
    }
  }
  require(dmaBuf >= 0 || std::ranges::count(names, CL_DEVICE_HANDLE_LIST_KHR) == 0,
          CL_INVALID_PROPERTY, "a list of devices without a handle");
  list.assign(given, next);
}

Memory* MemoryProperties::publish(const Ref<Memory>& memory) {
  memory->properties = std::move(list);
  if (addressed) memory->publishAddress();
  if (dmaBuf >= 0) ::close(dmaBuf);
  return memory.publish();
}

void checkImport(cl_mem_flags flags, const void* host) {
  require((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0,
          CL_INVALID_VALUE, "imported memory takes no host pointer flags");
  checkHostPointer(flags, host);
}

void enqueueAcquire(const core::Command& command, std::vector<Ref<Memory>> objects) {
  command.queue.scheduler().enqueue(command, [objects = std::move(objects)](core::Turn& turn) {
    turn.onHost([objects] {
      for (const Ref<Memory>& memory : objects) memory->waitForOtherDrivers();
    });
  });
}

}  // namespace zeppole::api

namespace {

std::vector<Ref<Memory>> importedObjects(const Queue& queue, cl_uint count, const cl_mem* list) {
  require((count == 0) == (list == nullptr), CL_INVALID_VALUE, "the list and its length disagree");
  std::vector<Ref<Memory>> objects;
  for (cl_mem handle : std::span(list, count)) {
    objects.emplace_back(getMemory(queue, handle));
    require(objects.back()->isExternal(), CL_INVALID_MEM_OBJECT, "the memory was not imported");
  }
  return objects;
}

}  // namespace

cl_int clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue handle, cl_uint count,
                                             const cl_mem* list, cl_uint waitCount,
                                             const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    enqueueAcquire(
        command(queue, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, waitCount, waitList, event),
        importedObjects(queue, count, list));
  });
}

// Every batch ends by flushing the GPU's caches, so a marker does all that is needed.
cl_int clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue handle, cl_uint count,
                                             const cl_mem* list, cl_uint waitCount,
                                             const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    importedObjects(queue, count, list);
    queue.scheduler().enqueue(
        command(queue, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, waitCount, waitList, event));
  });
}
