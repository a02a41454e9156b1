// cl_intel_planar_yuv.
#include <CL/cl_ext.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Triple = std::array<size_t, 3>;

constexpr size_t kWidth = 148, kHeight = 44, kPitch = 160;
constexpr cl_image_format kNv12{CL_NV12_INTEL, CL_UNORM_INT8};
constexpr cl_mem_flags kOpen = CL_MEM_HOST_NO_ACCESS | CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL;

class Nv12 : public testing::Test {
 protected:
  Nv12() {
    for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = at * 7 % 251;
  }

  Memory whole(cl_mem_flags flags, size_t width = kWidth) {
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, width, kHeight, 1, 0, kPitch};
    return create(clCreateImage, gpu().context, flags, &kNv12, &shape, bytes.data());
  }

  static Memory planeOf(cl_mem image, size_t plane, cl_channel_order order) {
    const cl_image_format format{order, CL_UNORM_INT8};
    cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_depth = plane};
    shape.buffer = image;
    return create(clCreateImage, gpu().context, CL_MEM_READ_WRITE, &format, &shape, nullptr);
  }

  void expectColors(const Memory& image) const {
    static const Program program = build(R"(
      #ifndef cl_intel_planar_yuv
      #error
      #endif
      constant sampler_t kEdge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      kernel void colors(read_only image2d_t image, global float4* out) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        out[at.y * get_image_width(image) + at.x] =
            255 * (at.y % 3 ? read_imagef(image, kEdge, at) : read_imagef(image, at));
      })");
    std::vector<std::array<float, 4>> colors(kWidth * kHeight);
    run(makeKernel(program), {{kWidth, kHeight}, {}}, image, colors);
    for (size_t at = 0; at < colors.size(); ++at) {
      const size_t x = at % kWidth, y = at / kWidth;
      const uint8_t* chroma = &bytes[(kHeight + y / 2) * kPitch + x / 2 * 2];
      const auto [v, luma, u, alpha] = colors[at];
      ASSERT_EQ((std::array{std::lround(v), std::lround(luma), std::lround(u), std::lround(alpha)}),
                (std::array<long, 4>{chroma[1], bytes[y * kPitch + x], chroma[0], 255}))
          << x << "," << y;
    }
  }

  Bytes bytes = Bytes(kPitch * kHeight * 3 / 2);
};

TEST_F(Nv12, ReadsAsAWholeWhatItsPlanesWereGiven) {
  const Memory image = whole(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR | kOpen);
  expectColors(image);

  const Kernel invert = makeKernel(build(R"(
    kernel void invert(read_write image2d_t plane) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(plane, at, 1 - read_imagef(plane, at));
    })",
                                         "-cl-std=CL3.0"));
  for (uint8_t& byte : bytes) byte = ~byte;
  for (const size_t index : {0, 1}) {
    const Memory plane = planeOf(image, index, index == 0 ? CL_R : CL_RG);
    const Triple size = {kWidth >> index, kHeight >> index, 1};
    EXPECT_EQ(info<size_t>(clGetImageInfo, plane, CL_IMAGE_WIDTH), size[0]);
    run(invert, {{size[0], size[1]}, {}}, plane);
    Bytes read = bytes;
    check(clEnqueueReadImage(gpu().queue, plane, CL_TRUE, Triple{}.data(), size.data(), kPitch, 0,
                             &read[index * kHeight * kPitch], 0, nullptr, nullptr));
    EXPECT_TRUE(read == bytes);
  }
  expectColors(image);
}

cl_int errorOf(auto action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code;
  }
  return CL_SUCCESS;
}

TEST_F(Nv12, RefusesWhatTheExtensionForbids) {
  constexpr cl_mem_flags kCopy = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
  EXPECT_EQ(errorOf([&] { whole(kCopy); }), CL_INVALID_VALUE);
  EXPECT_EQ(errorOf([&] { whole(kCopy | kOpen, kWidth - 2); }), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(errorOf([&] { planeOf(whole(kCopy | CL_MEM_HOST_NO_ACCESS), 0, CL_R); }),
            CL_INVALID_VALUE);
}

// Intel's driver is less strict.
using OurNv12 = Nv12;

TEST_F(OurNv12, HasTwoPlanesThatMapInTheHostsMemory) {
  const Memory image = whole(CL_MEM_NO_ACCESS_INTEL | CL_MEM_USE_HOST_PTR | kOpen);
  EXPECT_EQ(errorOf([&] { whole(CL_MEM_READ_ONLY | kOpen | CL_MEM_NO_ACCESS_INTEL); }),
            CL_INVALID_VALUE);
  EXPECT_EQ(errorOf([&] { planeOf(image, 2, CL_RG); }), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(errorOf([&] { planeOf(image, 1, CL_R); }), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(errorOf([&] { expectColors(image); }), CL_INVALID_ARG_VALUE);
  const Triple origin = {2, 1, 0}, one = {1, 1, 1};
  const cl_float4 color = {{1, 0, 0, 0}};
  const auto fill = [&](cl_mem target) {
    return clEnqueueFillImage(gpu().queue, target, &color, origin.data(), one.data(), 0, nullptr,
                              nullptr);
  };
  EXPECT_EQ(fill(image), CL_IMAGE_FORMAT_NOT_SUPPORTED);

  const Memory chroma = planeOf(image, 1, CL_RG);
  check(fill(chroma));
  size_t pitch = 0;
  auto* mapped = static_cast<uint8_t*>(create(clEnqueueMapImage, gpu().queue, chroma, CL_TRUE,
                                              CL_MAP_READ, origin.data(), one.data(), &pitch,
                                              nullptr, 0, nullptr, nullptr));
  EXPECT_EQ(Bytes(mapped, mapped + 2), (Bytes{255, 0}));
  EXPECT_EQ(mapped, &bytes[(kHeight + 1) * kPitch + 4]);
  check(clEnqueueUnmapMemObject(gpu().queue, chroma, mapped, 0, nullptr, nullptr));
  check(clFinish(gpu().queue));
}

}  // namespace
}  // namespace zeppole::test
