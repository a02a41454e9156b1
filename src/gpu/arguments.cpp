#include "src/gpu/arguments.h"

#include <cstring>

namespace zeppole::gpu {
namespace {

using zebin::ArgType;
using zebin::SamplerAddressing;

// The codes that Intel's compiler expects (opencl/source/helpers/sampler_helpers.h in
// compute-runtime).
uint32_t addressingCode(SamplerAddressing addressing) {
  switch (addressing) {
    case SamplerAddressing::ClampToBorder: return 1;
    case SamplerAddressing::ClampToEdge: return 2;
    case SamplerAddressing::Repeat: return 3;
    case SamplerAddressing::Mirror: return 4;
    default: return 0;
  }
}
constexpr uint32_t kNormalizedCode = 8;

}  // namespace

Arguments::Arguments(const Gpu& gpu, const Kernel& kernel)
    : gpu_(&gpu),
      kernel_(&kernel),
      payload_(kernel.payload),
      slots_(kernel.parameters.size()),
      localBytes_(kernel.env().slmSize) {}

void Arguments::write(const Patch& patch, uint64_t value) {
  std::byte* place = payload_.data() + patch.offset;
  if (patch.size >= 8) {
    std::memcpy(place, &value, 8);
  } else if (patch.size >= 4) {
    std::memcpy(place, &value, 4);
  }
}

void Arguments::setValue(size_t index, std::span<const std::byte> value) {
  for (const Patch& patch : kernel_->parameters[index].patches) {
    if (patch.sourceOffset >= value.size()) continue;
    const auto piece = value.subspan(patch.sourceOffset);
    std::memcpy(payload_.data() + patch.offset, piece.data(),
                std::min<size_t>(patch.size, piece.size()));
  }
}

void Arguments::setBuffer(size_t index, View view, bool writable, uint64_t into) {
  const Parameter& parameter = kernel_->parameters[index];
  const uint64_t address = view.address() + into;
  const uint64_t end = view.address() + view.size;
  const uint64_t base =
      alignDown(parameter.hasOffset ? view.address() : address, kSurfaceAlignment);

  Slot& slot = slots_[index];
  slot.allocation = view.allocation;
  slot.writes = parameter.writes;
  slot.cached = !writable || !view.allocation || !view.allocation->sharesCacheLines;
  if (parameter.surface >= 0) {
    slot.surface = view.allocation
                       ? bufferSurface(*gpu_, base, end + view.slack - base, slot.cached)
                       : nullSurface();
  }
  for (const Patch& patch : parameter.patches) {
    switch (patch.type) {
      case ArgType::BufferOffset: write(patch, address - base); break;
      case ArgType::BufferSize: write(patch, end - address); break;
      default: write(patch, address);
    }
  }
}

void Arguments::setImage(size_t index, View view, const ImageLayout& image) {
  const Parameter& parameter = kernel_->parameters[index];
  const bool cached = !view.allocation->sharesCacheLines;
  slots_[index] = {.allocation = view.allocation,
                   .writes = parameter.writes,
                   .cached = cached,
                   .imageFormat = image.format,
                   .surface = imageSurface(*gpu_, view.address(), image, cached)};
  for (const Patch& patch : parameter.patches) {
    switch (patch.type) {
      case ArgType::ImageWidth: write(patch, image.width); break;
      case ArgType::ImageHeight: write(patch, image.height); break;
      case ArgType::ImageDepth:
      case ArgType::ImageArraySize: write(patch, image.slices); break;
      case ArgType::ImageChannelDataType: write(patch, image.channelType); break;
      case ArgType::ImageChannelOrder: write(patch, image.channelOrder); break;
      default: write(patch, 0);
    }
  }
}

void Arguments::setSampler(size_t index, SamplerMode mode) {
  slots_[index].sampler = mode;
  const bool snaps = mode.addressing == SamplerAddressing::ClampToBorder &&
                     mode.filter == zebin::SamplerFilter::Nearest;
  for (const Patch& patch : kernel_->parameters[index].patches) {
    switch (patch.type) {
      case ArgType::SamplerAddress: write(patch, addressingCode(mode.addressing)); break;
      case ArgType::SamplerNormalized: write(patch, mode.normalized ? kNormalizedCode : 0); break;
      case ArgType::SamplerSnapWorkaround: write(patch, snaps ? UINT32_MAX : 0); break;
      default: write(patch, 0);
    }
  }
}

void Arguments::setLocal(size_t index, uint64_t size) {
  // The cap keeps the sum from overflowing; a launch refuses far less.
  slots_[index].localSize = std::min(size, kWindowSize);
  // The arguments follow the kernel's own variables, whose size either its code adds or we do.
  const uint32_t own = kernel_->env().slmSize;
  const uint32_t added = kernel_->env().slmAllocationMode == 0 ? own : 0;
  uint64_t offset = own - added;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].localSize == 0) continue;
    const Parameter& parameter = kernel_->parameters[i];
    offset = alignUp(offset, parameter.localAlignment);
    for (const Patch& patch : parameter.patches) write(patch, offset);
    offset += slots_[i].localSize;
  }
  localBytes_ = added + offset;
}

}  // namespace zeppole::gpu
