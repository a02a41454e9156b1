#pragma once

#include <optional>

#include "src/core/context.h"

namespace zeppole::core {

// A box of memory: bytes in a row, rows, and slices.
using Extent = std::array<size_t, 3>;

struct Pitches {
  size_t row = 0;
  size_t slice = 0;

  size_t offsetOf(const Extent& place) const {
    return place[0] + place[1] * row + place[2] * slice;
  }
  size_t spanOf(const Extent& extent) const {
    return offsetOf({extent[0], extent[1] - 1, extent[2] - 1});
  }
};

class Memory;

// Where a box starts: in a memory object, in shared virtual memory, or in plain host memory.
struct Place {
  std::byte* cpu = nullptr;
  Pitches pitches;
  std::shared_ptr<gpu::Allocation> allocation;  // if the GPU can reach it
  Ref<Memory> owner;

  static Place onHost(const void* pointer, Pitches pitches = {}, const Extent& origin = {});
};

// A buffer, a sub-buffer or an image.
class Memory final : public _cl_mem, public Counted {
 public:
  struct Image {
    cl_image_format format;
    gpu::ImageLayout layout;
    Pitches hostPitches;  // of the host pointer, if there is one
  };
  struct Mapping {
    Extent origin, extent;
    bool writes;
  };
  struct VideoPlane {
    uint32_t surface;
    cl_uint plane;
    bool acquired = false;
  };

  static Ref<Memory> buffer(Context& context, cl_mem_flags flags, size_t size, void* host);
  static Ref<Memory> image(Context& context, cl_mem_flags flags, cl_mem_object_type type,
                           const Image& image, void* host);
  // These two use a dma-buf in place. The caller keeps its descriptor.
  static Ref<Memory> externalBuffer(Context& context, cl_mem_flags flags, size_t size, int dmaBuf);
  static Ref<Memory> externalImage(Context& context, cl_mem_flags flags, cl_mem_object_type type,
                                   const Image& image, int dmaBuf, size_t offset = 0);
  // These three share the memory of `parent`.
  static Ref<Memory> subBuffer(Memory& parent, cl_mem_flags flags, size_t origin, size_t size);
  static Ref<Memory> imageOver(Memory& parent, cl_mem_flags flags, cl_mem_object_type type,
                               const Image& image);
  static Ref<Memory> chromaPlane(Memory& parent, cl_mem_flags flags, const Image& image);
  ~Memory() override;

  gpu::View view() const { return {allocation_.get(), offset_, size, slack_}; }
  bool isExternal() const { return static_cast<bool>(allocation_->pages()[0]->dmaBuf); }
  void waitForOtherDrivers() const;
  bool kernelsMayWrite() const { return (flags & CL_MEM_READ_ONLY) == 0; }

  // Images have their own pitches; a rectangle command gives those of a buffer.
  Place at(const Extent& origin, Pitches pitches = {});
  // Where a mapping of it lies. That differs from at() if the host pointer is not used in place,
  // and for memory on a card.
  Place mappedAt(const Extent& origin);

  void addDestructorCallback(DestructorCallbacks<cl_mem>::Function function, void* data);
  // Lets kernels reach it by its address.
  void publishAddress();
  bool hasAddress() const { return addressed_ || (parent && parent->hasAddress()); }

  void addMapping(void* pointer, const Mapping& mapping);
  std::optional<Mapping> takeMapping(void* pointer);
  cl_uint mappingCount() const;

  const Ref<Context> context;
  const cl_mem_object_type type;
  const cl_mem_flags flags;
  const size_t size;

  // Settled before the application gets the handle.
  void* hostPointer = nullptr;
  bool usesSharedMemory = false;
  Ref<Memory> parent;
  size_t originInParent = 0;
  std::optional<Image> imageInfo;
  std::optional<VideoPlane> video;
  std::vector<cl_mem_properties> properties;

  // Lets a kernel see that its argument is gone, without keeping it.
  const std::shared_ptr<char> lifetime = std::make_shared<char>();

 private:
  Memory(Context& owner, cl_mem_object_type objectType, cl_mem_flags memoryFlags, size_t bytes)
      : context(owner), type(objectType), flags(memoryFlags), size(bytes) {}

  void useInPlace();
  void attach(int dmaBuf, size_t offset);
  void planCleanUp(bool imported = false);
  void shareWith(Memory& source, size_t origin);

  std::shared_ptr<gpu::Allocation> allocation_;
  uint64_t offset_ = 0;
  uint32_t slack_ = 0;
  bool addressed_ = false;

  mutable std::mutex mutex_;
  std::shared_ptr<gpu::Allocation> shadow_;  // what memory on a card is mapped through
  std::vector<std::pair<void*, Mapping>> mappings_;
  std::shared_ptr<DestructorCallbacks<cl_mem>> callbacks_;
  Ref<Event> cleanUp_;
};

class Sampler final : public _cl_sampler, public Counted {
 public:
  Sampler(Context& owner, bool normalizedCoordinates, cl_addressing_mode addressingMode,
          cl_filter_mode filterMode, std::vector<cl_sampler_properties> list)
      : context(owner),
        normalized(normalizedCoordinates),
        addressing(addressingMode),
        filter(filterMode),
        properties(std::move(list)) {}

  gpu::SamplerMode mode() const;

  const Ref<Context> context;
  const bool normalized;
  const cl_addressing_mode addressing;
  const cl_filter_mode filter;
  const std::vector<cl_sampler_properties> properties;
};

}  // namespace zeppole::core
