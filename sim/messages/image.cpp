// Tiger Lake PRM, volume 2d (RENDER_SURFACE_STATE).
#include "sim/messages/image.h"

#include "sim/eu/fault.h"

namespace zeppole::sim {
namespace {

using cmd::SurfaceType;
using cmd::Tiling;

constexpr uint32_t kNullFormat = 0;
// The slice pitch and the offsets are stored over four.
constexpr uint64_t kStateUnit = 4;
// Lossless, and so without effect as long as only the GPU looks.
constexpr uint32_t kColorCompression = 5;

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
  const bool isRecent = device_.isa >= IsaFamily::XeHpg;
  const bool isPlain =
      state_.auxiliaryMode == 0 || (isRecent && state_.auxiliaryMode == kColorCompression);
  if (state_.mipCount != 0 || state_.minLod != 0 || !isPlain ||
      (state_.tiledResourceMode != 0 && !isRecent)) {
    fail("unsupported", "surface {} has mip levels, an auxiliary surface or Yf or Ys tiles",
         surface);
  }
  tile_ = tileOf(device_, state_, format_->bytes());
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
    if (!tile_) return require(false, "the tiling is for stencils");
    require(dimensions_ > 1, "a surface of one dimension is tiled");
    require(state_.base % tile_->bytes() == 0, "the base is not aligned to a tile");
    require(pitch % tile_->width() == 0, "the pitch is not whole tiles");
  }
  if (state_.format == cmd::kNv12Format) {
    require(dimensions_ == 2 && extent_[0] % 4 == 0 && extent_[1] % 2 == 0,
            "NV12 is not 2D, with a width in fours and a height in twos");
    require(
        state_.chromaRow % 2 == 0 && state_.chromaRow >= extent_[1] && state_.chromaColumn % 4 == 0,
        "NV12's chroma plane is not aligned, or overlaps the luma plane");
  }
  if (state_.type == SurfaceType::Buffer || state_.depthMinusOne == 0) return;
  require(state_.array != isVolume, "there is a depth, but neither or both of array and volume");
  const bool ofRows = slicesAreRows();
  const uint64_t columns = device_.isa < IsaFamily::XeHpg
                               ? 2U << state_.horizontalAlignCode
                               : (16U << state_.horizontalAlignCode) / texelBytes;
  const uint64_t alignment = ofRows ? 2U << state_.verticalAlignCode : columns;
  require(slicePitch() % alignment == 0, "the slice pitch is no multiple of the alignment");
  require(slicePitch() >= static_cast<uint64_t>(dimensions_ > 1 ? extent_[1]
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
  const uint64_t slice = at[dimensions_ == 1 ? 1 : 2] + state_.firstArrayElement;
  if (!slicesAreRows()) return bytes((slice * slicePitch() + at[0]) * size, 0, size);
  return bytes((state_.xOffset * kStateUnit + at[0]) * size, dimensions_ == 1 ? 0 : at[1], size,
               slice);
}

Texel Image::load(const std::byte* memory, const Coordinates& at) const {
  Texel color = format_->load(memory);
  if (state_.format != cmd::kNv12Format) return color;
  const std::byte* chroma =
      bytes(state_.chromaColumn + (at[0] & ~1), state_.chromaRow + at[1] / 2, 2);
  color[0] = format_->load(chroma + 1)[1];
  color[2] = format_->load(chroma)[1];
  return color;
}

std::byte* Image::bytes(uint64_t column, uint64_t row, unsigned size, uint64_t slice) const {
  const uint64_t pitch = state_.pitchMinusOne + 1;
  row += state_.yOffset * kStateUnit + (tile_ ? slice / tile_->slices() : slice) * slicePitch();
  const uint64_t offset = tile_ ? tile_->offset(column, row, slice, pitch) : row * pitch + column;
  return memory_.at(state_.base + offset, size, port_, use_);
}

// Gen8 lays out an array of one dimension as one of two.
bool Image::slicesAreRows() const { return dimensions_ > 1 || device_.isa == IsaFamily::Gen8; }

// Gen8 stacks the slices of a volume as closely as their alignment allows.
uint64_t Image::slicePitch() const {
  if (dimensions_ < 3 || device_.isa != IsaFamily::Gen8) return state_.qPitch * kStateUnit;
  const uint64_t alignment = 2U << state_.verticalAlignCode;
  return (extent_[1] + alignment - 1) / alignment * alignment;
}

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
