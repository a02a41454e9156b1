#include "src/core/memory.h"

#include <poll.h>

#include <cstring>
#include <system_error>

#include "src/core/queue.h"
#include "src/core/transfer.h"

namespace zeppole::core {
namespace {

// A batch keeps its memory until it has run, so it is sent off when this much waits to be freed.
constexpr size_t kWorthFreeingSoon = 4 << 20;
// Programs keep counters in small buffers that they never clear, since fresh pages are zero.
constexpr size_t kLargestZeroed = 4096;
// Kernels load a last pixel of three bytes as four. A load across a surface's end gives only zeros.
constexpr uint32_t kSlack = 4;

gpu::Placement placementFor(cl_mem_flags flags, gpu::Placement onCard = gpu::Placement::Hidden) {
  constexpr cl_mem_flags kOnHost =
      CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_FORCE_HOST_MEMORY_INTEL;
  return (flags & kOnHost) != 0 ? gpu::Placement::Host : onCard;
}

}  // namespace

Place Place::onHost(const void* pointer, Pitches pitches, const Extent& origin) {
  return {static_cast<std::byte*>(const_cast<void*>(pointer)) + pitches.offsetOf(origin), pitches};
}

Ref<Memory> Memory::buffer(Context& context, cl_mem_flags flags, size_t size, void* host) {
  const Ref<Memory> buffer = new Memory(context, CL_MEM_OBJECT_BUFFER, flags, size);
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    buffer->hostPointer = host;
    buffer->useInPlace();
  }
  if (!buffer->allocation_) {
    const bool zeroes = !host && size <= kLargestZeroed;
    buffer->slack_ = kSlack;
    buffer->allocation_ = context.allocate(
        size + kSlack,
        placementFor(flags, zeroes ? gpu::Placement::Visible : gpu::Placement::Hidden));
    if (zeroes) std::memset(buffer->view().cpu(), 0, size);
    if (host) copyNow(context, buffer->at({}), Place::onHost(host), {size, 1, 1});
    if (size >= kWorthFreeingSoon) buffer->planCleanUp();
  }
  return buffer;
}

void Memory::useInPlace() {
  auto* host = static_cast<std::byte*>(hostPointer);
  const auto shared = context->sharedMemory.find(host);
  if (shared && host < shared->cpu + shared->size) {
    offset_ = host - shared->cpu;
    require(size <= shared->size - offset_, CL_INVALID_BUFFER_SIZE,
            "the buffer is larger than its SVM allocation");
    allocation_ = shared;
    usesSharedMemory = true;
    return;
  }
  try {
    allocation_ = context->heap.import(host, size);
    planCleanUp(true);
  } catch (const std::system_error&) {
    allocation_ = nullptr;  // read-only or device pages cannot be imported, so they are copied
  }
}

Ref<Memory> Memory::image(Context& context, cl_mem_flags flags, cl_mem_object_type type,
                          const Image& image, void* host) {
  const gpu::ImageLayout& layout = image.layout;
  const Ref<Memory> memory = new Memory(context, type, flags, layout.slicePitch * layout.slices);
  memory->imageInfo = image;
  memory->allocation_ = context.allocate(memory->size, placementFor(flags));
  if (memory->size >= kWorthFreeingSoon) memory->planCleanUp();
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) memory->hostPointer = host;
  if (host) {
    copyNow(context, memory->at({}), Place::onHost(host, image.hostPitches),
            {size_t{layout.width} * layout.elementSize, layout.height, layout.slices});
  }
  if (host && layout.isPlanar()) {
    copyNow(context, memory->at({0, layout.chromaRow, 0}),
            Place::onHost(host, image.hostPitches, {0, layout.height, 0}),
            {layout.width, layout.height / 2, 1});
  }
  return memory;
}

Ref<Memory> Memory::externalBuffer(Context& context, cl_mem_flags flags, size_t size, int dmaBuf) {
  const Ref<Memory> buffer = new Memory(context, CL_MEM_OBJECT_BUFFER, flags, size);
  buffer->attach(dmaBuf, 0);
  return buffer;
}

Ref<Memory> Memory::externalImage(Context& context, cl_mem_flags flags, cl_mem_object_type type,
                                  const Image& image, int dmaBuf, size_t offset) {
  const Ref<Memory> memory =
      new Memory(context, type, flags, image.layout.slicePitch * image.layout.slices);
  memory->imageInfo = image;
  memory->attach(dmaBuf, offset);
  return memory;
}

void Memory::attach(int dmaBuf, size_t offset) {
  try {
    allocation_ = context->heap.attach(dmaBuf);
  } catch (const std::system_error& error) {
    require(error.code().value() != ENOMEM, CL_OUT_OF_RESOURCES, "the kernel driver has no memory");
    throw Error{CL_INVALID_PROPERTY, "the descriptor is no dma-buf that this GPU can use"};
  }
  offset_ = offset;
  require(offset + size <= allocation_->size,
          imageInfo ? CL_INVALID_IMAGE_SIZE : CL_INVALID_BUFFER_SIZE, "the dma-buf is too small");
}

// A dma-buf is readable once its writers are done, and writable once its readers are too.
void Memory::waitForOtherDrivers() const {
  pollfd watch{.fd = allocation_->pages()[0]->dmaBuf.get(),
               .events = static_cast<short>(kernelsMayWrite() ? POLLOUT : POLLIN)};
  while (poll(&watch, 1, -1) < 0) {
    if (errno != EINTR) drm::throwErrno("waiting for a dma-buf");
  }
}

Ref<Memory> Memory::subBuffer(Memory& parent, cl_mem_flags flags, size_t origin, size_t size) {
  const Ref<Memory> buffer = new Memory(*parent.context, CL_MEM_OBJECT_BUFFER, flags, size);
  buffer->shareWith(parent, origin);
  return buffer;
}

Ref<Memory> Memory::imageOver(Memory& parent, cl_mem_flags flags, cl_mem_object_type type,
                              const Image& image) {
  const Ref<Memory> memory = new Memory(*parent.context, type, flags, image.layout.slicePitch);
  memory->imageInfo = image;
  memory->shareWith(parent, 0);
  return memory;
}

Ref<Memory> Memory::chromaPlane(Memory& parent, cl_mem_flags flags, const Image& image) {
  const gpu::ImageLayout& whole = parent.imageInfo->layout;
  const Ref<Memory> plane = imageOver(parent, flags, CL_MEM_OBJECT_IMAGE2D, image);
  plane->offset_ += whole.chromaRow * whole.rowPitch;
  if (parent.hostPointer) {
    plane->hostPointer =
        Place::onHost(parent.hostPointer, image.hostPitches, {0, whole.height, 0}).cpu;
  }
  return plane;
}

void Memory::shareWith(Memory& source, size_t origin) {
  parent = source;
  originInParent = origin;
  allocation_ = source.allocation_;
  offset_ = source.offset_ + origin;
  usesSharedMemory = source.usesSharedMemory;
  if (source.hostPointer) hostPointer = static_cast<std::byte*>(source.hostPointer) + origin;
}

void Memory::planCleanUp(bool imported) {
  callbacks_ = std::make_shared<DestructorCallbacks<cl_mem>>();
  cleanUp_ = context->scheduler.makeCleanUp(
      [&owner = *context, imported, callbacks = callbacks_, handle = cl_mem{this}] {
        if (imported) --owner.hostBuffers;
        callbacks->run(handle);
      });
  if (imported) ++context->hostBuffers;
}

void Memory::addDestructorCallback(DestructorCallbacks<cl_mem>::Function function, void* data) {
  const std::lock_guard lock(mutex_);
  if (!cleanUp_) planCleanUp();
  callbacks_->add(function, data);
}

void Memory::publishAddress() {
  context->addressedBuffers.add({allocation_});
  addressed_ = true;
}

Memory::~Memory() {
  if (addressed_) context->addressedBuffers.remove(*allocation_);
  if (cleanUp_) context->scheduler.cleanUpAfter(*allocation_, *cleanUp_);
}

Place Memory::at(const Extent& origin, Pitches pitches) {
  if (imageInfo) pitches = {imageInfo->layout.rowPitch, imageInfo->layout.slicePitch};
  return {view().cpu() + pitches.offsetOf(origin), pitches, allocation_, this};
}

Place Memory::mappedAt(const Extent& origin) {
  if (allocation_->placement != gpu::Placement::Host) {
    const std::lock_guard lock(mutex_);
    if (!shadow_) shadow_ = context->allocate(size);
    const Place stored = at(origin);
    return {shadow_->cpu + (stored.cpu - view().cpu()), stored.pitches, shadow_, this};
  }
  if (!hostPointer || hostPointer == view().cpu()) return at(origin);
  return Place::onHost(hostPointer, imageInfo ? imageInfo->hostPitches : Pitches{}, origin);
}

void Memory::addMapping(void* pointer, const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  mappings_.emplace_back(pointer, mapping);
}

std::optional<Memory::Mapping> Memory::takeMapping(void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(mappings_, pointer, &std::pair<void*, Mapping>::first);
  if (found == mappings_.end()) return std::nullopt;
  const Mapping mapping = found->second;
  mappings_.erase(found);
  return mapping;
}

cl_uint Memory::mappingCount() const {
  const std::lock_guard lock(mutex_);
  return mappings_.size();
}

gpu::SamplerMode Sampler::mode() const {
  // OpenCL numbers its modes in the Zebin's order.
  return {static_cast<zebin::SamplerAddressing>(addressing - CL_ADDRESS_NONE),
          static_cast<zebin::SamplerFilter>(filter - CL_FILTER_NEAREST), normalized};
}

}  // namespace zeppole::core
