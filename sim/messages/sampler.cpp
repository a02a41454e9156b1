// The sampler, for surfaces with one mip level (Tiger Lake PRM volume 9, "3D Sampler").
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "sim/eu/fault.h"
#include "sim/messages/image.h"
#include "sim/messages/target.h"

namespace zeppole::sim {
namespace {

using cmd::Filter;
using cmd::Wrap;
using isa::SamplerOp;

// Addresses are fixed point with eight bits of fraction, and so are the filter's weights.
constexpr int kFractionBits = 8;
constexpr int64_t kUnit = 1 << kFractionBits;

template <class T>
T readState(Context& context, uint64_t address) {
  T value;
  std::memcpy(&value, context.memory.at(address, sizeof value, Port::State, Use::Read),
              sizeof value);
  return value;
}

// A texel's index along one axis; nothing for the border.
std::optional<int64_t> wrap(int64_t index, int64_t size, Wrap mode) {
  const auto modulo = [&](int64_t period) { return (index % period + period) % period; };
  switch (mode) {
    case Wrap::Repeat: return modulo(size);
    case Wrap::Mirror: return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
    case Wrap::Clamp: return std::clamp<int64_t>(index, 0, size - 1);
    default: return index >= 0 && index < size ? std::optional(index) : std::nullopt;
  }
}

// Keeps any float, NaN included, within the range of the integers used for addresses.
double bounded(double value) { return std::isnan(value) ? 0 : std::clamp(value, -0x1p40, 0x1p40); }

Texel fetch(const Request& request, const Image& image, const Coordinates& at) {
  const std::byte* memory = image.texel(at);
  if (memory == nullptr) return image.format().project({});
  if (memory == request.thread.member.unflushedTexel) {
    fail("sampler-stale", "the thread wrote this texel, and has not flushed the sampler's cache");
  }
  return image.load(memory, at);
}

class Sampler {
 public:
  Sampler(const Request& request, const Image& image) : request_(request), image_(image) {
    constexpr uint32_t kPointerBits = ~0x1FU;
    Context& context = *request.thread.context;
    using Dwords = std::array<uint32_t, cmd::SamplerState::kDwords>;
    const Launch& launch = *context.launch;
    const uint32_t pointer = request.header != nullptr ? request.header[3] : launch.samplerOffset;
    // From Gen11, bit 0 picks the heap.
    const bool isBindless = context.device->isa >= IsaFamily::Gen11 && (pointer & 1) != 0;
    const uint64_t table = (isBindless ? launch.bindlessSamplerBase : launch.dynamicHeap.base) +
                           (pointer & kPointerBits);
    const auto dwords =
        readState<Dwords>(context, table + request.message.sampler * sizeof(Dwords));
    state_ = cmd::unpack<cmd::SamplerState>(dwords.data());
    check();
  }

  Texel sample(const std::array<float, 3>& position) const {
    if (state_.disable || image_.extent()[0] == 0) return {};
    const unsigned dimensions = image_.dimensions();
    const bool linear = state_.magFilter == Filter::Linear;
    Coordinates first{};
    std::array<double, 3> weight{};
    for (unsigned axis = 0; axis < dimensions; ++axis) {
      const int64_t address = toFixedPoint(position[axis], axis) - (linear ? kUnit / 2 : 0);
      first[axis] = address >> kFractionBits;
      weight[axis] = static_cast<double>(address & (kUnit - 1)) / kUnit;
    }
    if (dimensions < 3) {
      const int64_t layer = std::llrint(bounded(position[dimensions]));
      first[dimensions] = std::clamp<int64_t>(layer, 0, image_.extent()[dimensions] - 1);
    }
    if (!linear) return texel(first);

    std::array<double, 4> sum{};
    for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
      Coordinates at = first;
      double share = 1;
      for (unsigned axis = 0; axis < dimensions; ++axis) {
        const bool far = (corner >> axis & 1) != 0;
        at[axis] += far ? 1 : 0;
        share *= far ? weight[axis] : 1 - weight[axis];
      }
      if (share == 0) continue;
      const Texel color = texel(at);
      for (unsigned i = 0; i < sum.size(); ++i) sum[i] += share * std::bit_cast<float>(color[i]);
    }
    Texel result;
    std::ranges::transform(sum, result.begin(), [](double value) {
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    });
    return result;
  }

 private:
  void check() const {
    const auto require = [&](bool holds, std::string_view what) {
      if (!holds) fail("sampler-state", "sampler {} {}", request_.message.sampler, what);
    };
    if (state_.magFilter > Filter::Linear || state_.minFilter != state_.magFilter) {
      fail("unsupported", "only equal nearest or linear filters are modelled");
    }
    require(image_.state().type != cmd::SurfaceType::Buffer, "cannot sample a buffer, only load");
    require(state_.magFilter == Filter::Nearest || !image_.format().isInteger(),
            "cannot filter integers");
    for (unsigned axis = 0; axis < image_.dimensions(); ++axis) {
      const Wrap mode = state_.wrap[axis];
      const bool repeats = mode == Wrap::Repeat || mode == Wrap::Mirror;
      if (!repeats && mode != Wrap::Clamp && mode != Wrap::Border) {
        fail("unsupported", "address mode {} is not modelled", static_cast<unsigned>(mode));
      }
      require(!repeats || !state_.unnormalized, "repeats, and so needs normalized coordinates");
    }
  }

  // Intel's compiler moves negative coordinates to -1 before a nearest sample with a border. The
  // PRM does not say why; truncating those towards zero makes code that omits it fail here.
  int64_t toFixedPoint(float coordinate, unsigned axis) const {
    const auto size = static_cast<float>(image_.extent()[axis]);
    const double scaled = bounded(state_.unnormalized ? coordinate : coordinate * size) * kUnit;
    const bool rounds = (state_.addressRounding >> (5 - 2 * axis) & 1) != 0;
    if (rounds) return std::llrint(scaled);
    return static_cast<int64_t>(state_.wrap[axis] == Wrap::Border ? scaled : std::floor(scaled));
  }

  Texel texel(Coordinates at) const {
    const SurfaceFormat& format = image_.format();
    for (unsigned axis = 0; axis < image_.dimensions(); ++axis) {
      const auto index = wrap(at[axis], image_.extent()[axis], state_.wrap[axis]);
      if (!index) {
        Context& context = *request_.thread.context;
        return format.project(
            readState<Texel>(context, context.launch->dynamicHeap.base + state_.borderColorOffset));
      }
      at[axis] = *index;
    }
    Texel color = fetch(request_, image_, at);
    // Unlike a load, a sample flushes denormals: Intel's compiler adds code to loads to match.
    for (uint32_t& bits : color) {
      if (!format.isInteger() && (bits & 0x7F800000) == 0) bits &= 0x80000000;
    }
    return color;
  }

  const Request& request_;
  const Image& image_;
  cmd::SamplerState state_;
};

// Parameters left off the end of the payload are zero.
template <class T>
T parameter(const Request& request, unsigned index, unsigned lane) {
  const isa::Message& message = request.message;
  return std::bit_cast<T>(index < message.count ? request.address[index * message.simd + lane] : 0);
}

Texel load(const Request& request, const Image& image, unsigned lane) {
  const auto at = [&](unsigned index) { return parameter<int32_t>(request, index, lane); };
  const bool hasLevel = request.message.samplerOp == SamplerOp::Load;
  // Gen8 has the level before v.
  const bool isLevelFirst = request.thread.context->device->isa == IsaFamily::Gen8;
  if (hasLevel && at(isLevelFirst ? 1 : 2) != 0) return image.format().project({});
  return fetch(request, image, {at(0), at(isLevelFirst ? 2 : 1), at(hasLevel ? 3 : 2)});
}

Texel describe(const Image& image) {
  const auto size = [&](unsigned axis) { return static_cast<uint32_t>(image.extent()[axis]); };
  return {size(0), size(1), size(2), 1};
}

// The channels that the header enables, or else as many as fit, one after another.
unsigned enabledChannels(const Request& request) {
  if (request.header == nullptr) return request.message.channels;
  constexpr unsigned kMaskShift = 12;
  const uint32_t control = request.header[2];
  if ((control & ~(0xFU << kMaskShift)) != 0) {
    fail("unsupported", "the header asks for more than a channel mask: {:#x}", control);
  }
  const unsigned channels = ~control >> kMaskShift & 0xF;
  if (std::popcount(channels) != std::popcount(request.message.channels)) {
    fail("sampler-length", "the response's length does not fit channel mask {:#x}", channels);
  }
  return channels;
}

void respond(const Request& request, const Image& image, unsigned channels, unsigned lane,
             const Texel& color) {
  const isa::Message& message = request.message;
  const unsigned rowBytes = std::max<unsigned>(message.simd * message.elementBytes,
                                               request.thread.context->registerBytes());
  auto* slot = reinterpret_cast<std::byte*>(request.response) + lane * message.elementBytes;
  const bool toHalf = message.elementBytes == 2 && !image.format().isInteger();
  forEachLane(channels, [&](unsigned channel) {
    uint32_t value = color[channel];
    if (toHalf) value = _cvtss_sh(std::bit_cast<float>(value), _MM_FROUND_TO_NEAREST_INT);
    std::memcpy(slot, &value, message.elementBytes);
    slot += rowBytes;
  });
}

}  // namespace

void sample(const Request& request) {
  const Image image(request, Port::Sampler, Use::Read);
  const unsigned channels = enabledChannels(request);
  const auto forEachSlot = [&](auto colorOf) {
    forEachLane(request.lanes & ~0U >> (32 - request.message.simd),
                [&](unsigned lane) { respond(request, image, channels, lane, colorOf(lane)); });
  };
  switch (const SamplerOp op = request.message.samplerOp) {
    case SamplerOp::Load:
    case SamplerOp::LoadLodZero:
      return forEachSlot([&](unsigned lane) { return image.swizzle(load(request, image, lane)); });
    case SamplerOp::ResourceInfo: return forEachSlot([&](unsigned) { return describe(image); });
    case SamplerOp::Sample:
    case SamplerOp::SampleLod:
    case SamplerOp::SampleLodZero: {
      const Sampler sampler(request, image);
      const unsigned first = op == SamplerOp::SampleLod ? 1 : 0;
      return forEachSlot([&](unsigned lane) {
        const auto at = [&](unsigned i) { return parameter<float>(request, first + i, lane); };
        return image.swizzle(sampler.sample({at(0), at(1), at(2)}));
      });
    }
    default: fail("unsupported", "sampler operation {} is not modelled", static_cast<unsigned>(op));
  }
}

}  // namespace zeppole::sim
