// An image on the host, read by the formulas of the OpenCL specification.
#pragma once

#include <CL/cl_half.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <string_view>
#include <vector>

#include "utests/support/opencl.h"

namespace zeppole::test {

using Color = std::array<double, 4>;
using Size = std::array<size_t, 3>;

struct ChannelType {
  unsigned bytes;
  double lowest, highest;  // of what a channel can hold
  double scale;            // from the stored integer; 0 for floats
  char suffix;             // 'f', 'i' or 'u': what kernels read and write
};

inline const std::map<cl_channel_type, ChannelType> kChannelTypes = {
    {CL_UNORM_INT8, {1, 0, 1, 255, 'f'}},          {CL_UNORM_INT16, {2, 0, 1, 65535, 'f'}},
    {CL_SNORM_INT8, {1, -1, 1, 127, 'f'}},         {CL_SNORM_INT16, {2, -1, 1, 32767, 'f'}},
    {CL_UNSIGNED_INT8, {1, 0, 255, 1, 'u'}},       {CL_UNSIGNED_INT16, {2, 0, 65535, 1, 'u'}},
    {CL_UNSIGNED_INT32, {4, 0, 0x1p32, 1, 'u'}},   {CL_SIGNED_INT8, {1, -128, 127, 1, 'i'}},
    {CL_SIGNED_INT16, {2, -32768, 32767, 1, 'i'}}, {CL_SIGNED_INT32, {4, -0x1p31, 0x1p31, 1, 'i'}},
    {CL_HALF_FLOAT, {2, -65504, 65504, 0, 'f'}},   {CL_FLOAT, {4, -1e38, 1e38, 0, 'f'}},
};

// For red, green, blue and alpha: the stored channel's index, or '-' if there is none.
inline const std::map<cl_channel_order, std::string_view> kChannelOrders = {
    {CL_R, "0---"},     {CL_A, "---0"},         {CL_RG, "01--"},
    {CL_RGBA, "0123"},  {CL_BGRA, "2103"},      {CL_sRGBA, "0123"},
    {CL_sBGRA, "2103"}, {CL_LUMINANCE, "000-"}, {CL_INTENSITY, "0000"},
};

struct Sampling {
  bool normalized;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
};

class HostImage {
 public:
  // `extent` is in coordinate order: the dimensions, then an array's layers.
  HostImage(cl_image_format imageFormat, Size extent)
      : format(imageFormat),
        type(kChannelTypes.at(format.image_channel_data_type)),
        order(kChannelOrders.at(format.image_channel_order)),
        size(extent),
        channels_(std::ranges::max(order) - '0' + 1) {
    bytes.resize(size[0] * size[1] * size[2] * channels_ * type.bytes);
    std::mt19937 random(format.image_channel_order);
    for (size_t at = 0; at < bytes.size(); at += type.bytes) {
      uint32_t bits = random();
      const float real = static_cast<float>(bits % 4096) / 2048 - 1;
      if (type.scale == 0) std::memcpy(&bits, &real, sizeof real);
      if (type.scale == 0 && type.bytes == 2) bits = cl_half_from_float(real, CL_HALF_RTE);
      std::memcpy(&bytes[at], &bits, type.bytes);
    }
  }

  // Outside the image, the border colour.
  Color pixel(std::array<long, 3> at) const {
    bool inside = true;
    for (unsigned i = 0; i < 3; ++i) inside &= static_cast<size_t>(at[i]) < size[i];
    const size_t first = ((at[2] * size[1] + at[1]) * size[0] + at[0]) * channels_;
    Color color{0, 0, 0, order[3] == '-' ? 1.0 : 0.0};
    for (unsigned i = 0; i < 4 && inside; ++i) {
      if (order[i] != '-') color[i] = channel(first + order[i] - '0');
      if (isSrgb() && i < 3) {
        color[i] =
            color[i] <= 0.04045 ? color[i] / 12.92 : std::pow((color[i] + 0.055) / 1.055, 2.4);
      }
    }
    return color;
  }

  // `at` counts pixels, whatever the sampler.
  Color sample(const Sampling& sampling, unsigned dimensions, std::array<double, 3> at) const {
    const bool linear = sampling.filter == CL_FILTER_LINEAR;
    Color sum{};
    for (unsigned corner = 0; corner < (linear ? 1U << dimensions : 1); ++corner) {
      std::array<long, 3> index{};
      double share = 1;
      for (unsigned i = 0; i < 3; ++i) {
        const auto extent = static_cast<long>(size[i]);
        index[i] = std::clamp(std::lrint(at[i]), 0L, extent - 1);
        if (i >= dimensions) continue;
        const double position = linear ? at[i] - 0.5 : at[i];
        const long tap = std::lrint(std::floor(position)) + (corner >> i & 1);
        if (linear) share *= 1 - std::abs(position - static_cast<double>(tap));
        index[i] = address(sampling.addressing, tap, extent);
      }
      for (unsigned i = 0; i < 4; ++i) sum[i] += share * pixel(index)[i];
    }
    return sum;
  }

  bool isSrgb() const {
    return format.image_channel_order == CL_sRGBA || format.image_channel_order == CL_sBGRA;
  }

  cl_image_format format;
  ChannelType type;
  std::string_view order;
  Size size;
  std::vector<uint8_t> bytes;

 private:
  static long address(cl_addressing_mode mode, long index, long extent) {
    if (mode == CL_ADDRESS_CLAMP_TO_EDGE) return std::clamp(index, 0L, extent - 1);
    if (mode == CL_ADDRESS_CLAMP) return index;
    while (index < 0 || index >= extent) {
      if (mode == CL_ADDRESS_REPEAT) {
        index += index < 0 ? extent : -extent;
      } else {
        index = index < 0 ? -1 - index : 2 * extent - 1 - index;
      }
    }
    return index;
  }

  double channel(size_t index) const {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[index * type.bytes], type.bytes);
    if (type.scale == 0)
      return type.bytes == 2 ? cl_half_to_float(bits) : std::bit_cast<float>(bits);
    const unsigned unused = 32 - 8 * type.bytes;
    if (type.lowest == 0) return bits / type.scale;
    return std::max((static_cast<int32_t>(bits << unused) >> unused) / type.scale, type.lowest);
  }

  unsigned channels_;
};

}  // namespace zeppole::test
