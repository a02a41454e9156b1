// Surface and sampler state.
#pragma once

#include "backend/zebin/program.h"
#include "src/gpu/gpu.h"
#include "zeppole/commands.h"

namespace zeppole::gpu {

using SurfaceState = std::array<uint32_t, cmd::SurfaceState::kDwords>;
using SamplerState = std::array<uint32_t, cmd::SamplerState::kDwords>;

// A surface reaches this far; a larger buffer needs code that uses addresses alone.
constexpr uint64_t kMaxSurfaceBytes = (1ULL << 32) - 4096;
constexpr uint64_t kSurfaceAlignment = 4;

constexpr uint32_t kTileBytes = 4096;

// Which bits of an offset within a tile come from the byte's column; the rest come from its row.
// Zero for a linear image.
uint32_t tileColumnBits(const Device& model, cmd::Tiling tiling);

// Images are linear, but for imported 2D ones. Array layers count as slices, as the planes of a 3D
// image do.
struct ImageLayout {
  zebin::ImageType type = zebin::ImageType::None;
  uint32_t format = 0;  // the hardware's number
  uint32_t elementSize = 0;
  uint32_t width = 1, height = 1, slices = 1;
  uint64_t rowPitch = 0, slicePitch = 0;
  cmd::Tiling tiling = cmd::Tiling::Linear;
  uint32_t chromaRow = 0;  // where NV12's second plane starts

  // What get_image_channel_order and get_image_channel_data_type give.
  uint32_t channelOrder = 0, channelType = 0;

  bool isArray() const;
  bool isPlanar() const { return format == cmd::kNv12Format; }
  // Picks the smallest pitches that the hardware takes, but keeps a row pitch or chroma row that is
  // set.
  void choosePitches(const Device& model);
};

struct SamplerMode {
  zebin::SamplerAddressing addressing;
  zebin::SamplerFilter filter;
  bool normalized;
};

SurfaceState nullSurface();
SurfaceState bufferSurface(const Gpu& gpu, uint64_t address, uint64_t size, bool cached);
SurfaceState imageSurface(const Gpu& gpu, uint64_t address, const ImageLayout& image, bool cached);
// An element for each thread slot.
SurfaceState scratchSurface(const Gpu& gpu, uint64_t address, uint32_t bytesPerThread);
SamplerState samplerState(SamplerMode mode, uint32_t borderColorOffset);

}  // namespace zeppole::gpu
