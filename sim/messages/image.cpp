// Tiger Lake PRM, volume 2d (RENDER_SURFACE_STATE) and volume 5 (tiling).
#include "sim/messages/image.h"

#include "sim/eu/fault.h"

namespace zeppole::sim {
namespace {

using cmd::SurfaceType;
using cmd::Tiling;

constexpr uint64_t kTileBytes = 4096;
constexpr uint32_t kNullFormat = 0;
// The slice pitch and the offsets are stored over four.
constexpr uint64_t kStateUnit = 4;

// A tile is made of columns, `span` bytes wide, that each run down all of its rows.
struct TileShape {
  uint64_t width;
  uint64_t span;

  constexpr uint64_t rows() const { return kTileBytes / width; }
  constexpr uint64_t offset(uint64_t x, uint64_t y, uint64_t pitch) const {
    const uint64_t tile = y / rows() * (pitch / width) + x / width;
    return tile * kTileBytes + (x % width / span * rows() + y % rows()) * span + x % span;
  }
};

constexpr TileShape kTileX{512, 512};
constexpr TileShape kTileY{128, 16};

// Tile4 has the size of a Y tile and its lines of 16 bytes by 4 rows, but in blocks of 4 by 2
// lines.
constexpr uint64_t offsetInTile4(uint64_t x, uint64_t y, uint64_t pitch) {
  const uint64_t tile = y / kTileY.rows() * (pitch / kTileY.width) + x / kTileY.width;
  const uint64_t block = y / 8 % 4 * 2 + x / 64 % 2;
  const uint64_t line = y / 4 % 2 * 4 + x / 16 % 4;
  return tile * kTileBytes + block * 512 + line * 64 + y % 4 * 16 + x % 16;
}

}  // namespace

Image::Image(const Request& request, Port port, Use use)
    : device_(*request.thread.context->device),
      memory_(request.thread.context->memory),
      port_(port),
      use_(use),
      state_(memory_.surfaceState(request.message.surface, request.send)),
      format_(findFormat(state_.type == SurfaceType::Null ? kNullFormat : state_.format)) {
  const unsigned surface = request.message.surface;
  if (format_ == nullptr) {
    fail("image-format", "surface {} has format {:#x}, which is no image format that is modelled",
         surface, state_.format);
  }
  const int64_t width = state_.widthMinusOne + 1;
  const int64_t height = state_.heightMinusOne + 1;
  const int64_t depth = state_.depthMinusOne + 1;
  switch (state_.type) {
    case SurfaceType::Null: extent_ = {0, 0, 0}; return;
    case SurfaceType::Buffer: extent_[0] = static_cast<int64_t>(state_.elements()); break;
    case SurfaceType::Image1d: extent_ = {width, depth, 1}; break;
    case SurfaceType::Image2d:
    case SurfaceType::Image3d:
      dimensions_ = state_.type == SurfaceType::Image2d ? 2 : 3;
      extent_ = {width, height, depth};
      break;
    default: fail("surface-type", "surface {} is no image", surface);
  }
  if (state_.mipCount != 0 || state_.minLod != 0 || state_.auxiliaryMode != 0 ||
      (state_.tiledResourceMode != 0 && device_.isa < IsaFamily::XeHpg)) {
    fail("unsupported", "surface {} has mip levels, compression or Yf or Ys tiles", surface);
  }
  checkLayout(surface);
}

void Image::checkLayout(unsigned surface) const {
  const uint64_t pitch = state_.pitchMinusOne + 1;
  const auto require = [&](bool holds, std::string_view what) {
    if (holds) return;
    fail("image-layout", "in surface {} (base {:#x}, pitch {}), {}", surface, state_.base, pitch,
         what);
  };
  const unsigned texelBytes = format_->bytes();
  const bool isVolume = state_.type == SurfaceType::Image3d;
  if (state_.tiling == Tiling::Linear) {
    require(state_.xOffset == 0, "a linear surface has an X offset");
    if (port_ != Port::Sampler || state_.type == SurfaceType::Buffer) {
      require(state_.base % texelBytes == 0, "the base is not aligned to a texel");
      require(dimensions_ == 1 || pitch % texelBytes == 0, "the pitch is not whole texels");
    }
  } else {
    require(state_.tiling == Tiling::X || state_.tiling == Tiling::Y,
            "the tiling is neither X nor Y or Tile4");
    const TileShape tile = state_.tiling == Tiling::X ? kTileX : kTileY;
    require(dimensions_ > 1, "a surface of one dimension is tiled");
    require(state_.base % kTileBytes == 0, "the base is not aligned to a tile");
    require(pitch % tile.width == 0, "the pitch is not whole tiles");
  }
  if (state_.type == SurfaceType::Buffer || state_.depthMinusOne == 0) return;
  require(state_.array != isVolume, "there is a depth, but neither or both of array and volume");
  const uint64_t slicePitch = state_.qPitch * kStateUnit;
  const bool ofRows = slicesAreRows();
  const uint64_t columns = device_.isa < IsaFamily::XeHpg
                               ? 2U << state_.horizontalAlignCode
                               : (16U << state_.horizontalAlignCode) / texelBytes;
  const uint64_t alignment = ofRows ? 2U << state_.verticalAlignCode : columns;
  require(slicePitch % alignment == 0, "the slice pitch is no multiple of the alignment");
  require(slicePitch >= static_cast<uint64_t>(dimensions_ > 1 ? extent_[1]
                                              : ofRows        ? 1
                                                              : extent_[0]),
          "the slices overlap");
}

std::byte* Image::texel(Coordinates at) const {
  const unsigned used = dimensions_ + (state_.array ? 1 : 0);
  for (unsigned i = 0; i < at.size(); ++i) {
    if (i >= used) at[i] = 0;
    if (at[i] < 0 || at[i] >= extent_[i]) return nullptr;
  }
  const unsigned size = format_->bytes();
  if (state_.type == SurfaceType::Buffer) return bytes(at[0] * (state_.pitchMinusOne + 1), 0, size);
  const uint64_t slicePitch = state_.qPitch * kStateUnit;
  const uint64_t slice = at[dimensions_ == 1 ? 1 : 2] + state_.firstArrayElement;
  if (!slicesAreRows()) return bytes((slice * slicePitch + at[0]) * size, 0, size);
  if (dimensions_ == 1) return bytes(at[0] * size, slice * slicePitch, size);
  return bytes((state_.xOffset * kStateUnit + at[0]) * size, slice * slicePitch + at[1], size);
}

std::byte* Image::bytes(uint64_t column, uint64_t row, unsigned size) const {
  const uint64_t pitch = state_.pitchMinusOne + 1;
  row += state_.yOffset * kStateUnit;
  uint64_t offset = row * pitch + column;
  if (state_.tiling == Tiling::X) offset = kTileX.offset(column, row, pitch);
  if (state_.tiling == Tiling::Y) {
    offset = device_.isa < IsaFamily::XeHpg ? kTileY.offset(column, row, pitch)
                                            : offsetInTile4(column, row, pitch);
  }
  return memory_.at(state_.base + offset, size, port_, use_);
}

// Gen8 lays out an array of one dimension as one of two.
bool Image::slicesAreRows() const { return dimensions_ > 1 || device_.isa == IsaFamily::Gen8; }

// After the table of formats in Mesa's isl_format.c.
bool Image::readsRaw() const {
  if (format_->typed == TypedAccess::WriteAndRawRead)
    return device_.isa < IsaFamily::XeHpg || format_->bytes() != 4;
  const bool isNormalized =
      format_->numeric == Numeric::Unorm || format_->numeric == Numeric::Snorm;
  return isNormalized && device_.isa < IsaFamily::Gen11;
}

Texel Image::swizzle(const Texel& color) const {
  Texel result{};
  if (state_.type == SurfaceType::Null) return result;
  for (unsigned i = 0; i < result.size(); ++i) {
    const cmd::Channel from = state_.swizzle[i];
    if (from == cmd::Channel::One) result[i] = format_->one();
    if (from >= cmd::Channel::Red) result[i] = color[static_cast<unsigned>(from) % 4];
  }
  return result;
}

}  // namespace zeppole::sim
