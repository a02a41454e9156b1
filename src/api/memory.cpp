#include "src/api/memory.h"

#include <bit>

#include "src/api/video.h"
#include "src/core/transfer.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Memory;
using core::Queue;

namespace zeppole::api {
namespace {

constexpr cl_mem_flags kKernelAccess =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_NO_ACCESS_INTEL;
constexpr cl_mem_flags kHostAccess =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostPointer =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// Applications pass this to any Intel GPU to lift a limit that we do not have.
constexpr cl_mem_flags kAllowUnrestrictedSizeIntel = 1 << 23;
constexpr cl_mem_flags kHints = kAllowUnrestrictedSizeIntel | CL_MEM_FORCE_HOST_MEMORY_INTEL |
                                CL_MEM_KERNEL_READ_AND_WRITE |
                                CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL;

}  // namespace

cl_mem_flags checkFlags(cl_mem_flags flags) {
  require((flags & ~(kKernelAccess | kHostAccess | kHostPointer | kHints)) == 0, CL_INVALID_VALUE,
          "unknown memory flags");
  require(std::popcount(flags & kKernelAccess) <= 1 && std::popcount(flags & kHostAccess) <= 1 &&
              ((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & kHostPointer) == CL_MEM_USE_HOST_PTR),
          CL_INVALID_VALUE, "memory flags that exclude each other");
  return flags == 0 ? CL_MEM_READ_WRITE : flags;
}

void checkHostPointer(cl_mem_flags flags, const void* host) {
  require(((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) == (host != nullptr),
          CL_INVALID_HOST_PTR, "the host pointer and the flags disagree");
}

cl_mem_flags inheritFlags(const Memory& parent, cl_mem_flags flags) {
  checkFlags(flags);
  require((flags & kHostPointer) == 0, CL_INVALID_VALUE, "host pointer flags are inherited");
  if ((parent.flags & CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL) != 0) {
    return checkFlags(flags) | (parent.flags & kHostPointer);
  }
  const cl_mem_flags kernel = parent.flags & kKernelAccess & ~CL_MEM_READ_WRITE;
  const cl_mem_flags host = parent.flags & kHostAccess;
  require(kernel == 0 || (flags & kKernelAccess & ~kernel & ~CL_MEM_NO_ACCESS_INTEL) == 0,
          CL_INVALID_VALUE, "more kernel access than the parent has");
  require(host == 0 || (flags & kHostAccess & ~host & ~CL_MEM_HOST_NO_ACCESS) == 0,
          CL_INVALID_VALUE, "more host access than the parent has");
  for (const cl_mem_flags group : {kKernelAccess, kHostAccess, kHostPointer}) {
    if ((flags & group) == 0) flags |= parent.flags & group;
  }
  return flags;
}

void unknownProperty() { throw Error{CL_INVALID_PROPERTY, "an unknown property or value"}; }

Memory& getMemory(const Queue& queue, cl_mem handle) {
  Memory& memory = get<Memory>(handle);
  require(memory.context.get() == queue.context.get(), CL_INVALID_CONTEXT,
          "the memory object belongs to another context");
  return memory;
}

Memory& getBuffer(const Queue& queue, cl_mem handle, HostAccess access) {
  Memory& memory = getMemory(queue, handle);
  require(!memory.imageInfo, CL_INVALID_MEM_OBJECT, "not a buffer");
  requireHostAccess(memory, access);
  return memory;
}

void requireHostAccess(const Memory& memory, HostAccess access) {
  constexpr std::array<cl_mem_flags, 4> kForbidding = {
      0, kHostAccess & ~CL_MEM_HOST_READ_ONLY, kHostAccess & ~CL_MEM_HOST_WRITE_ONLY, kHostAccess};
  require((memory.flags & kForbidding[static_cast<size_t>(access)]) == 0, CL_INVALID_OPERATION,
          "the object's flags forbid this access by the host");
}

HostAccess accessOfMap(cl_map_flags flags) {
  switch (flags) {
    case 0: return HostAccess::None;
    case CL_MAP_READ: return HostAccess::Read;
    case CL_MAP_WRITE:
    case CL_MAP_WRITE_INVALIDATE_REGION: return HostAccess::Write;
    case CL_MAP_READ | CL_MAP_WRITE: return HostAccess::ReadWrite;
    default: throw Error{CL_INVALID_VALUE, "bad map flags"};
  }
}

void checkMigrationFlags(cl_mem_migration_flags flags) {
  require((flags & ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_HOST |
                                           CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}) == 0,
          CL_INVALID_VALUE, "unknown migration flags");
}

std::span<const std::byte> checkPattern(const void* pattern, size_t patternSize, size_t start,
                                        size_t size) {
  require(pattern && std::has_single_bit(patternSize) && patternSize <= core::kMaxPatternSize,
          CL_INVALID_VALUE, "no pattern, or one of a bad size");
  require((start | size) % patternSize == 0, CL_INVALID_VALUE, "the range is not whole patterns");
  return {static_cast<const std::byte*>(pattern), patternSize};
}

// The rows of a box ascend, so the two lists of rows are merged.
bool overlap(const core::Place& first, const core::Place& second, const core::Extent& extent) {
  if (first.cpu + first.pitches.spanOf(extent) <= second.cpu ||
      second.cpu + second.pitches.spanOf(extent) <= first.cpu) {
    return false;
  }
  const auto row = [&](const core::Place& place, size_t index) {
    return place.cpu + place.pitches.offsetOf({0, index % extent[1], index / extent[1]});
  };
  const size_t rows = extent[1] * extent[2];
  for (size_t i = 0, j = 0; i < rows && j < rows;) {
    const ptrdiff_t distance = row(second, j) - row(first, i);
    if (static_cast<size_t>(std::abs(distance)) < extent[0]) return true;
    ++(distance > 0 ? i : j);
  }
  return false;
}

}  // namespace zeppole::api

cl_int clRetainMemObject(cl_mem handle) { return retain<Memory>(handle); }
cl_int clReleaseMemObject(cl_mem handle) { return release<Memory>(handle); }

cl_int clGetMemObjectInfo(cl_mem handle, cl_mem_info name, size_t capacity, void* value,
                          size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Memory& memory = get<Memory>(handle);
    switch (name) {
      case CL_MEM_TYPE: return memory.type;
      case CL_MEM_FLAGS: return memory.flags;
      case CL_MEM_SIZE: return memory.size;
      case CL_MEM_HOST_PTR: return memory.hostPointer;
      case CL_MEM_MAP_COUNT: return memory.mappingCount();
      case CL_MEM_REFERENCE_COUNT: return memory.retainCount();
      case CL_MEM_CONTEXT: return cl_context{memory.context.get()};
      case CL_MEM_ASSOCIATED_MEMOBJECT: return cl_mem{memory.parent.get()};
      case CL_MEM_OFFSET: return memory.originInParent;
      case CL_MEM_USES_SVM_POINTER: return Answer::boolean(memory.usesSharedMemory);
      case CL_MEM_PROPERTIES: return memory.properties;
      case CL_MEM_VA_API_MEDIA_SURFACE_INTEL: return &videoPlaneOf(memory).surface;
      case CL_MEM_DEVICE_ADDRESS_EXT:
        require(memory.hasAddress(), CL_INVALID_OPERATION,
                "the buffer was made without an address");
        return cl_ulong{memory.view().address()};
      default: unknownQuery();
    }
  });
}

cl_int clSetMemObjectDestructorCallback(cl_mem handle, void(CL_CALLBACK* callback)(cl_mem, void*),
                                        void* data) {
  return call([&] {
    Memory& memory = get<Memory>(handle);
    require(callback != nullptr, CL_INVALID_VALUE, "no callback");
    memory.addDestructorCallback(callback, data);
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queueHandle, cl_mem handle, void* pointer,
                               cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    Memory& memory = getMemory(queue, handle);
    core::enqueueUnmap(command(queue, CL_COMMAND_UNMAP_MEM_OBJECT, waitCount, waitList, event),
                       memory, pointer);
  });
}

// The host and the GPU have the same memory, so there is nothing to move.
cl_int clEnqueueMigrateMemObjects(cl_command_queue queueHandle, cl_uint count,
                                  const cl_mem* objects, cl_mem_migration_flags flags,
                                  cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(queueHandle);
    require(count != 0 && objects, CL_INVALID_VALUE, "no memory objects");
    for (cl_mem handle : std::span(objects, count)) getMemory(queue, handle);
    checkMigrationFlags(flags);
    queue.scheduler().enqueue(
        command(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, waitCount, waitList, event));
  });
}
