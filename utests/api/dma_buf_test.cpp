// Memory that another user of the GPU has exported.
#include <fcntl.h>
#include <i915_drm.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xe_drm.h>

#include <array>
#include <thread>

#include "utests/api/fixture.h"
#include "utests/node/client.h"

namespace zeppole::test {
namespace {

using Triple = std::array<size_t, 3>;

class DmaBufs : public testing::Test {
 protected:
  ~DmaBufs() override { close(node_); }

  std::array<cl_mem_properties, 6> exported() const {
    drm_prime_handle prime{.handle = handle_, .flags = O_RDWR | O_CLOEXEC};
    EXPECT_EQ(ioctl(node_, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime), 0);
    return {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, static_cast<cl_mem_properties>(prime.fd),
            CL_DEVICE_HANDLE_LIST_KHR, reinterpret_cast<cl_mem_properties>(gpu().device)};
  }

 private:
  uint32_t createObject() const {
    constexpr uint64_t kBytes = 8192;
    std::array<char, 8> name{};
    drm_version version{.name_len = name.size() - 1, .name = name.data()};
    ioctl(node_, DRM_IOCTL_VERSION, &version);
    if (std::string_view(name.data()) == "xe") {
      drm_xe_gem_create object{
          .size = kBytes, .placement = 1, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WC};
      ioctl(node_, DRM_IOCTL_XE_GEM_CREATE, &object);
      return object.handle;
    }
    drm_i915_gem_create object{.size = kBytes};
    ioctl(node_, DRM_IOCTL_I915_GEM_CREATE, &object);
    return object.handle;
  }

  const int node_ = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
  const uint32_t handle_ = createObject();
};

TEST_F(DmaBufs, ServeAsBuffersAndImagesInTwoContexts) {
  const Context other = newContext();
  const Queue otherQueue = newQueue(0, other);
  const auto import = [&](cl_context context) -> Memory {
    return create(clCreateBufferWithProperties, context, exported().data(), 0, 4096, nullptr);
  };
  Memory buffer = import(gpu().context);
  const Memory twin = import(gpu().context);
  const Memory foreign = import(other);
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 8, 8, 0, 0, 64};
  const Memory image = create(clCreateImageWithProperties, gpu().context, exported().data(), 0,
                              &format, &shape, nullptr);

  check(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(gpu().queue, 1, buffer.address(), 0,
                                                         nullptr, nullptr));
  const Triple texel = {2, 1, 0}, one = {1, 1, 1};
  const int five = 5;
  check(clEnqueueWriteImage(gpu().queue, image, CL_TRUE, texel.data(), one.data(), 0, 0, &five, 0,
                            nullptr, nullptr));
  const Kernel add = sharedKernel("add");
  for (cl_mem memory : std::array<cl_mem, 2>{buffer, twin}) {
    setArguments(add, memory, 10);
    enqueue(gpu().queue, add, 32);
  }
  check(EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(gpu().queue, 1, buffer.address(), 0,
                                                         nullptr, nullptr));
  check(clFinish(gpu().queue));
  EXPECT_EQ(readInt(otherQueue, foreign, 18), 25);

  auto list = exported();
  EXPECT_EQ(codeOf(clCreateBufferWithProperties, other, list.data(), 0, 1 << 30, nullptr),
            CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(close(static_cast<int>(list[1])), 0);
  EXPECT_EQ(codeOf(clCreateBufferWithProperties, other, list.data(), 0, 4, nullptr),
            CL_INVALID_PROPERTY);
}

TEST_F(DmaBufs, ServeAsNv12WithTheChromaRightAfterTheLuma) {
  const cl_image_format format{CL_NV12_INTEL, CL_UNORM_INT8};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 8, 4, 0, 0, 64};
  const Memory image = create(clCreateImageWithProperties, gpu().context, exported().data(),
                              CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, &format, &shape, nullptr);
  const Memory buffer =
      create(clCreateBufferWithProperties, gpu().context, exported().data(), 0, 4096, nullptr);
  run("kernel void k(global uchar* p) { p[3 * 64 + 7] = 1; p[5 * 64 + 6] = 2; p[5 * 64 + 7] = 3; }",
      {1}, buffer);
  std::vector<int> color(4);
  run(R"(kernel void k(read_only image2d_t image, global int4* color) {
    *color = convert_int4_rte(255 * read_imagef(image, (int2)(7, 3)));
  })",
      {1}, image, color);
  EXPECT_EQ(color, (std::vector{3, 1, 2, 255}));
}

// The second GPU stands for a decoder. Its batch waits at a gate, and then writes the buffer.
TEST(TwoGpus, AcquiringWaitsForTheOtherDriversWrites) {
  Client writer(1);
  const uint32_t handle = writer.create();
  drm_prime_handle prime{.handle = handle, .flags = O_RDWR | O_CLOEXEC};
  ASSERT_EQ(writer.call(DRM_IOCTL_PRIME_HANDLE_TO_FD, prime), 0);
  const std::array<cl_mem_properties, 3> list = {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                                                 static_cast<cl_mem_properties>(prime.fd)};
  Memory buffer = create(clCreateBufferWithProperties, gpu().context, list.data(), CL_MEM_READ_ONLY,
                         4, nullptr);
  writer.add(cmd::SemaphoreWait{kData, 1, cmd::Compare::Equal}, cmd::StoreDataImm{0, 7});
  writer.objects.push_back(Client::entry(handle, 0, EXEC_OBJECT_WRITE));
  ASSERT_EQ(writer.submit(), 0);

  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    writer.at(kData) = 1;
  });
  check(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(gpu().queue, 1, buffer.address(), 0,
                                                         nullptr, nullptr));
  EXPECT_EQ(readInt(gpu().queue, buffer), 7);
}

}  // namespace
}  // namespace zeppole::test
