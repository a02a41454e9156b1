#include "src/gpu/state.h"

#include <bit>

namespace zeppole::gpu {
namespace {

using zebin::ImageType;

// The distance between slices is given in multiples of this many rows.
constexpr uint32_t kRowsPerSliceUnit = 4;
constexpr uint32_t kRowAlignment = 64;
// Starts the chroma plane on a page (Wa4kAlignUVOffsetNV12LinearSurface).
constexpr uint32_t kChromaRowAlignment = 4096 / kRowAlignment;
// From Gen9 a one-dimensional surface gives it in texels, in multiples of both of these.
constexpr uint32_t kTexelsPerLayerUnit = 64;
constexpr uint32_t kBytesPerLayerUnit = 128;

bool packsLayers(const Device& model, ImageType type) {
  return type == ImageType::Image1dArray && model.isa >= IsaFamily::Gen9;
}

// From Xe-HPG a linear surface must be aligned to 128 bytes; before, four texels are the least.
cmd::SurfaceState linearSurface(const Gpu& gpu, uint64_t address, bool cached) {
  return {.type = cmd::SurfaceType::Buffer,
          .format = cmd::kRawFormat,
          .horizontalAlignCode = gpu.model.isa >= IsaFamily::XeHpg ? 3U : 1U,
          .mocs = gpu.mocs(cached),
          .l1 = gpu.l1Policy(cached),
          .base = address};
}

cmd::SurfaceType surfaceType(ImageType type) {
  switch (type) {
    case ImageType::Buffer: return cmd::SurfaceType::Buffer;
    case ImageType::Image1d:
    case ImageType::Image1dArray: return cmd::SurfaceType::Image1d;
    case ImageType::Image3d: return cmd::SurfaceType::Image3d;
    default: return cmd::SurfaceType::Image2d;
  }
}

cmd::Wrap wrapOf(zebin::SamplerAddressing addressing) {
  switch (addressing) {
    case zebin::SamplerAddressing::ClampToEdge: return cmd::Wrap::Clamp;
    case zebin::SamplerAddressing::Repeat: return cmd::Wrap::Repeat;
    case zebin::SamplerAddressing::Mirror: return cmd::Wrap::Mirror;
    default: return cmd::Wrap::Border;
  }
}

}  // namespace

// From the tiling chapter of PRM volume 5, and Mesa's docs/isl/tiling.rst for Tile4.
uint32_t tileColumnBits(const Device& model, cmd::Tiling tiling) {
  if (tiling == cmd::Tiling::Linear) return 0;
  if (tiling == cmd::Tiling::X) return 0b0001'1111'1111;
  return model.isa >= IsaFamily::XeHpg ? 0b0010'1100'1111 : 0b1110'0000'1111;
}

bool ImageLayout::isArray() const {
  return type == ImageType::Image1dArray || type == ImageType::Image2dArray ||
         type == ImageType::Image2dArrayDepth;
}

void ImageLayout::choosePitches(const Device& model) {
  const bool packed = packsLayers(model, type);
  if (rowPitch == 0) {
    rowPitch = packed
                   ? alignUp(alignUp(width, kTexelsPerLayerUnit) * elementSize, kBytesPerLayerUnit)
                   : alignUp(uint64_t{width} * elementSize, kRowAlignment);
  }
  slicePitch = rowPitch * (slices > 1 && !packed ? alignUp(height, kRowsPerSliceUnit) : height);
  if (isPlanar()) {
    if (chromaRow == 0) chromaRow = alignUp(height, kChromaRowAlignment);
    slicePitch = rowPitch * (chromaRow + height / 2);
  }
  if (const uint32_t columnBits = tileColumnBits(model, tiling)) {
    slicePitch = rowPitch * alignUp(height, kTileBytes >> std::popcount(columnBits));
  }
}

SurfaceState nullSurface() {
  return cmd::pack(cmd::SurfaceState{.type = cmd::SurfaceType::Null, .format = cmd::kRawFormat});
}

SurfaceState bufferSurface(const Gpu& gpu, uint64_t address, uint64_t size, bool cached) {
  cmd::SurfaceState state = linearSurface(gpu, address, cached);
  // Bounds are checked by dwords, so a partial one at the end would be out of reach.
  state.setElements(alignUp(std::min(size, kMaxSurfaceBytes), kSurfaceAlignment));
  return cmd::pack(state);
}

SurfaceState imageSurface(const Gpu& gpu, uint64_t address, const ImageLayout& image, bool cached) {
  cmd::SurfaceState state = linearSurface(gpu, address, cached);
  state.type = surfaceType(image.type);
  state.format = image.format;
  state.array = image.isArray();
  state.tiling = image.tiling;
  state.chromaRow = image.chromaRow;
  if (image.type == ImageType::Buffer) {
    state.setElements(image.width);
    state.pitchMinusOne = image.elementSize - 1;
    return cmd::pack(state);
  }
  constexpr uint32_t kNoMipTail = 15;  // Wa_1207137018
  if (gpu.model.isa >= IsaFamily::Gen9) state.mipTailStart = kNoMipTail;
  state.widthMinusOne = image.width - 1;
  state.heightMinusOne = image.height - 1;
  state.depthMinusOne = state.viewExtent = image.slices - 1;
  state.pitchMinusOne = image.rowPitch - 1;
  const uint64_t step = packsLayers(gpu.model, image.type) ? image.elementSize : image.rowPitch;
  state.qPitch = divideUp(image.slicePitch / step, kRowsPerSliceUnit);
  return cmd::pack(state);
}

SurfaceState scratchSurface(const Gpu& gpu, uint64_t address, uint32_t bytesPerThread) {
  cmd::SurfaceState state = linearSurface(gpu, address, true);
  state.type = cmd::SurfaceType::Scratch;
  state.setElements(gpu.threadSlots());
  state.pitchMinusOne = bytesPerThread - 1;
  state.l1 = cmd::L1Policy::WriteBack;  // no other thread sees this memory
  return cmd::pack(state);
}

SamplerState samplerState(SamplerMode mode, uint32_t borderColorOffset) {
  constexpr uint32_t kOpenGlLodClamp = 2;
  constexpr uint32_t kRoundAllAddresses = 0x3f;
  const bool linear = mode.filter == zebin::SamplerFilter::Linear;
  const cmd::Filter filter = linear ? cmd::Filter::Linear : cmd::Filter::Nearest;
  const cmd::Wrap wrap = wrapOf(mode.addressing);
  return cmd::pack(cmd::SamplerState{.minFilter = filter,
                                     .magFilter = filter,
                                     .lodPreClampMode = kOpenGlLodClamp,
                                     .borderColorOffset = borderColorOffset,
                                     .wrap = {wrap, wrap, wrap},
                                     .unnormalized = !mode.normalized,
                                     .addressRounding = linear ? kRoundAllAddresses : 0});
}

}  // namespace zeppole::gpu
