#include "src/core/image_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

namespace zeppole::core {
namespace {

// The numbers are those of SURFACE_FORMAT in the Tiger Lake PRM, volume 2b.
constexpr ImageFormat kFormats[] = {
    {CL_RGBA, CL_UNORM_INT8, 199},
    {CL_RGBA, CL_SNORM_INT8, 201},
    {CL_RGBA, CL_SIGNED_INT8, 202},
    {CL_RGBA, CL_UNSIGNED_INT8, 203},
    {CL_RGBA, CL_UNORM_INT16, 128},
    {CL_RGBA, CL_SNORM_INT16, 129},
    {CL_RGBA, CL_SIGNED_INT16, 130},
    {CL_RGBA, CL_UNSIGNED_INT16, 131},
    {CL_RGBA, CL_HALF_FLOAT, 132},
    {CL_RGBA, CL_FLOAT, 0},
    {CL_RGBA, CL_SIGNED_INT32, 1},
    {CL_RGBA, CL_UNSIGNED_INT32, 2},

    {CL_RG, CL_UNORM_INT8, 262},
    {CL_RG, CL_SNORM_INT8, 263},
    {CL_RG, CL_SIGNED_INT8, 264},
    {CL_RG, CL_UNSIGNED_INT8, 265},
    {CL_RG, CL_UNORM_INT16, 204},
    {CL_RG, CL_SNORM_INT16, 205},
    {CL_RG, CL_SIGNED_INT16, 206},
    {CL_RG, CL_UNSIGNED_INT16, 207},
    {CL_RG, CL_HALF_FLOAT, 208},
    {CL_RG, CL_FLOAT, 133},
    {CL_RG, CL_SIGNED_INT32, 134},
    {CL_RG, CL_UNSIGNED_INT32, 135},

    {CL_R, CL_UNORM_INT8, 320},
    {CL_R, CL_SNORM_INT8, 321},
    {CL_R, CL_SIGNED_INT8, 322},
    {CL_R, CL_UNSIGNED_INT8, 323},
    {CL_R, CL_UNORM_INT16, 266},
    {CL_R, CL_SNORM_INT16, 267},
    {CL_R, CL_SIGNED_INT16, 268},
    {CL_R, CL_UNSIGNED_INT16, 269},
    {CL_R, CL_HALF_FLOAT, 270},
    {CL_R, CL_FLOAT, 216},
    {CL_R, CL_SIGNED_INT32, 214},
    {CL_R, CL_UNSIGNED_INT32, 215},

    {CL_BGRA, CL_UNORM_INT8, 192},
    {CL_A, CL_UNORM_INT8, 324},
    {CL_DEPTH, CL_UNORM_INT16, 266},
    {CL_DEPTH, CL_FLOAT, 216},

    // The data port cannot write these.
    {CL_sRGBA, CL_UNORM_INT8, 200, false},
    {CL_sBGRA, CL_UNORM_INT8, 193, false},
    {CL_A, CL_UNORM_INT16, 275, false},
    {CL_A, CL_HALF_FLOAT, 279, false},
    {CL_A, CL_FLOAT, 229, false},
    {CL_INTENSITY, CL_UNORM_INT8, 325, false},
    {CL_INTENSITY, CL_UNORM_INT16, 273, false},
    {CL_INTENSITY, CL_HALF_FLOAT, 277, false},
    {CL_INTENSITY, CL_FLOAT, 227, false},
    {CL_LUMINANCE, CL_UNORM_INT8, 326, false},
    {CL_LUMINANCE, CL_UNORM_INT16, 274, false},
    {CL_LUMINANCE, CL_HALF_FLOAT, 278, false},
    {CL_LUMINANCE, CL_FLOAT, 228, false},
    {CL_NV12_INTEL, CL_UNORM_INT8, 421, false},
};

// The channels in memory order.
std::string_view channelsOf(cl_channel_order order) {
  switch (order) {
    case CL_R:
    case CL_DEPTH:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_NV12_INTEL: return "r";  // an element is one of the luma plane
    case CL_A: return "a";
    case CL_RG:
    case CL_Rx: return "rg";
    case CL_RA: return "ra";
    case CL_RGB:
    case CL_RGx:
    case CL_sRGB: return "rgb";
    case CL_RGBA:
    case CL_RGBx:
    case CL_sRGBA:
    case CL_sRGBx: return "rgba";
    case CL_BGRA:
    case CL_sBGRA: return "bgra";
    case CL_ARGB: return "argb";
    case CL_ABGR: return "abgr";
    default: return "";
  }
}

uint32_t channelSize(cl_channel_type type) {
  switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8: return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT: return 2;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT: return 4;
    default: return 0;
  }
}

float toSrgb(float linear) {
  return linear < 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

int64_t normalize(float value, float lowest, int64_t scale) {
  if (std::isnan(value)) return 0;
  return std::llrint(std::clamp(value, lowest, 1.0F) * static_cast<float>(scale));
}

int64_t convert(cl_channel_type type, uint32_t bits) {
  const int64_t most = (int64_t{1} << 8 * channelSize(type)) - 1;
  const auto value = std::bit_cast<float>(bits);
  switch (type) {
    case CL_UNORM_INT8:
    case CL_UNORM_INT16: return normalize(value, 0, most);
    case CL_SNORM_INT8:
    case CL_SNORM_INT16: return normalize(value, -1, most / 2);
    case CL_SIGNED_INT8:
    case CL_SIGNED_INT16:
      return std::clamp<int64_t>(static_cast<int32_t>(bits), -most / 2 - 1, most / 2);
    case CL_HALF_FLOAT: return cl_half_from_float(value, CL_HALF_RTE);
    default: return std::min<int64_t>(bits, most);
  }
}

}  // namespace

std::span<const ImageFormat> imageFormats() { return kFormats; }

bool allows(const ImageFormat& format, cl_mem_flags flags, cl_mem_object_type imageType) {
  if (format.order == CL_DEPTH) {
    return imageType == CL_MEM_OBJECT_IMAGE2D || imageType == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  }
  if (format.order == CL_NV12_INTEL && imageType != CL_MEM_OBJECT_IMAGE2D) return false;
  return format.writable || (flags & (CL_MEM_READ_ONLY | CL_MEM_NO_ACCESS_INTEL)) != 0;
}

uint32_t elementSize(cl_image_format format) {
  const cl_channel_order order = format.image_channel_order;
  const cl_channel_type type = format.image_channel_data_type;
  const bool packedOrder = order == CL_RGB || order == CL_RGBx;
  if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555) return packedOrder ? 2 : 0;
  if (type == CL_UNORM_INT_101010) return packedOrder ? 4 : 0;
  if (type == CL_UNORM_INT_101010_2) return order == CL_RGBA ? 4 : 0;
  const bool byteOrder = order == CL_ARGB || order == CL_BGRA || order == CL_ABGR;
  if (packedOrder || (byteOrder && channelSize(type) != 1)) return 0;
  return channelsOf(order).size() * channelSize(type);
}

void packColor(cl_image_format format, const void* color, std::byte* element) {
  const cl_channel_order order = format.image_channel_order;
  const uint32_t size = channelSize(format.image_channel_data_type);
  for (const char channel : channelsOf(order)) {
    uint32_t bits = 0;
    std::memcpy(&bits, static_cast<const uint32_t*>(color) + std::string_view("rgba").find(channel),
                sizeof bits);
    if ((order == CL_sRGBA || order == CL_sBGRA) && channel != 'a') {
      bits = std::bit_cast<uint32_t>(toSrgb(std::bit_cast<float>(bits)));
    }
    const int64_t value = convert(format.image_channel_data_type, bits);
    std::memcpy(element, &value, size);
    element += size;
  }
}

}  // namespace zeppole::core
