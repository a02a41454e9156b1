// Memory that is shared with Intel's video driver.
#include <CL/cl_va_api_media_sharing_intel.h>
#include <fcntl.h>
#include <unistd.h>
#include <va/va_drm.h>
#include <va/va_drmcommon.h>

#include <array>
#include <cstring>

#include "utests/api/fixture.h"

namespace zeppole::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Triple = std::array<size_t, 3>;

constexpr size_t kWidth = 200, kHeight = 72;

void checkVa(VAStatus status) {
  if (status != VA_STATUS_SUCCESS) throw std::runtime_error(vaErrorStr(status));
}

// The parameters are the bytes in a sample, for NV12 or P010, and whether the surface is linear.
class Video : public testing::TestWithParam<std::tuple<size_t, bool>> {
 protected:
  void SetUp() override {
    vaSetInfoCallback(display, nullptr, nullptr);
    int version = 0;
    checkVa(vaInitialize(display, &version, &version));
    // A description of buffers that asks for no tiling is how to get a linear surface.
    VASurfaceAttribExternalBuffers untiled{
        .pixel_format = sample == 1 ? uint32_t{VA_FOURCC_NV12} : VA_FOURCC_P010,
        .width = kWidth,
        .height = kHeight};
    VASurfaceAttrib attributes[] = {
        {VASurfaceAttribMemoryType,
         VA_SURFACE_ATTRIB_SETTABLE,
         {VAGenericValueTypeInteger, {.i = VA_SURFACE_ATTRIB_MEM_TYPE_VA}}},
        {VASurfaceAttribExternalBufferDescriptor,
         VA_SURFACE_ATTRIB_SETTABLE,
         {VAGenericValueTypePointer, {.p = &untiled}}}};
    checkVa(vaCreateSurfaces(display, sample == 1 ? VA_RT_FORMAT_YUV420 : VA_RT_FORMAT_YUV420_10,
                             kWidth, kHeight, &surface, 1, attributes,
                             isLinear ? std::size(attributes) : 0));
    VADRMPRIMESurfaceDescriptor exported{};
    checkVa(vaExportSurfaceHandle(display, surface, VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2,
                                  VA_EXPORT_SURFACE_READ_WRITE, &exported));
    close(exported.objects[0].fd);
    ASSERT_EQ(exported.objects[0].drm_format_modifier == 0, isLinear);
  }
  ~Video() override {
    vaTerminate(display);
    close(node);
  }

  // Swaps a plane's bytes with these, through the video driver.
  Bytes exchange(cl_uint plane, Bytes bytes) const {
    VAImage image{};
    void* mapped = nullptr;
    checkVa(vaDeriveImage(display, surface, &image));
    checkVa(vaMapBuffer(display, image.buf, &mapped));
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::swap(bytes[at],
                static_cast<uint8_t*>(
                    mapped)[image.offsets[plane] + at / row * image.pitches[plane] + at % row]);
    }
    checkVa(vaUnmapBuffer(display, image.buf));
    checkVa(vaDestroyImage(display, image.image_id));
    return bytes;
  }

  const int node = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
  VADisplay display = vaGetDisplayDRM(node);
  VASurfaceID surface = VA_INVALID_SURFACE;
  const size_t sample = std::get<0>(GetParam());
  const bool isLinear = std::get<1>(GetParam());
  const size_t row = kWidth * sample;
};

TEST_P(Video, PlanesAreReadAndWrittenInPlace) {
  cl_device_id device = nullptr;
  check(EXTENSION(clGetDeviceIDsFromVA_APIMediaAdapterINTEL)(
      gpu().platform, CL_VA_API_DISPLAY_INTEL, display, CL_PREFERRED_DEVICES_FOR_VA_API_INTEL, 1,
      &device, nullptr));
  const std::array<cl_context_properties, 3> list = {
      CL_CONTEXT_VA_API_DISPLAY_INTEL, reinterpret_cast<cl_context_properties>(display)};
  const Context context = create(clCreateContext, list.data(), 1, &device, nullptr, nullptr);
  const Queue queue = newQueue(0, context);
  const Program program = newProgram(R"(kernel void invert(read_write image2d_t plane) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(plane, at, 1 - read_imagef(plane, at));
  })",
                                     context);
  check(clBuildProgram(program, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr));
  const Kernel invert = makeKernel(program);

  const auto planeOf = EXTENSION(clCreateFromVA_APIMediaSurfaceINTEL);
  const auto acquire = EXTENSION(clEnqueueAcquireVA_APIMediaSurfacesINTEL);
  const auto release = EXTENSION(clEnqueueReleaseVA_APIMediaSurfacesINTEL);
  EXPECT_EQ(codeOf(planeOf, context, CL_MEM_READ_WRITE, &surface, 2), CL_INVALID_VALUE);
  EXPECT_EQ(codeOf(planeOf, gpu().context, CL_MEM_READ_WRITE, &surface, 0), CL_INVALID_CONTEXT);
  std::array<Memory, 2> planes = {create(planeOf, context, CL_MEM_READ_WRITE, &surface, 0),
                                  create(planeOf, context, CL_MEM_READ_WRITE, &surface, 1)};
  cl_mem* both = planes[0].address();

  for (const cl_uint plane : {0, 1}) {
    const Triple origin{}, size = {kWidth >> plane, kHeight >> plane, 1};
    const size_t texel = sample << plane;
    Bytes expected(row * size[1]);
    for (size_t at = 0; at < expected.size(); ++at) expected[at] = at * 7 % 251;
    exchange(plane, expected);
    EXPECT_EQ(release(queue, 2, both, 0, nullptr, nullptr),
              CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL);
    check(acquire(queue, 2, both, 0, nullptr, nullptr));
    EXPECT_EQ(acquire(queue, 2, both, 0, nullptr, nullptr),
              CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL);

    Bytes read(expected.size());
    check(clEnqueueReadImage(queue, planes[plane], CL_TRUE, origin.data(), size.data(), 0, 0,
                             read.data(), 0, nullptr, nullptr));
    EXPECT_TRUE(read == expected);

    const Triple corner = {61, 30, 0}, box = {9, 5, 1};
    const cl_float4 white = {{1, 1, 1, 1}};
    check(clEnqueueFillImage(queue, planes[plane], &white, corner.data(), box.data(), 0, nullptr,
                             nullptr));
    for (size_t y = corner[1]; y < corner[1] + box[1]; ++y) {
      std::memset(&expected[y * row + corner[0] * texel], 0xff, box[0] * texel);
    }
    setArguments(invert, planes[plane]);
    check(clEnqueueNDRangeKernel(queue, invert, 2, nullptr, size.data(), nullptr, 0, nullptr,
                                 nullptr));
    for (uint8_t& byte : expected) byte = ~byte;
    check(release(queue, 2, both, 0, nullptr, nullptr));
    EXPECT_TRUE(exchange(plane, read) == expected);
    EXPECT_EQ(info<cl_uint>(clGetImageInfo, planes[plane], CL_IMAGE_VA_API_PLANE_INTEL), plane);
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, Video, testing::Combine(testing::Values(1, 2), testing::Bool()));

}  // namespace
}  // namespace zeppole::test
