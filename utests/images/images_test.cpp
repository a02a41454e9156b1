#include <gtest/gtest.h>

#include <bit>

#include "utests/images/host_image.h"

namespace zeppole::test {
namespace {

using Bits = std::array<uint32_t, 4>;
using Position = std::array<float, 4>;

constexpr cl_image_format kFloats{CL_RGBA, CL_FLOAT};
// Wider and taller than a tile, and no multiple of one.
constexpr Size kPlane{141, 37, 1};

struct Shape {
  cl_mem_object_type type;
  std::string name;
  std::string swizzle;  // picks the coordinates
  unsigned dimensions;
  Size size;
};

const Shape kShapes[] = {
    {CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", 2, kPlane},
    {CL_MEM_OBJECT_IMAGE1D, "image1d_t", "x", 1, {75, 1, 1}},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "xy", 1, {75, 5, 1}},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", 2, {19, 35, 3}},
    {CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", 3, {19, 35, 5}},
};
const Shape& kImage2d = kShapes[0];

Memory upload(HostImage& image, const Shape& shape, cl_mem_flags access, cl_mem buffer = nullptr) {
  cl_image_desc description{
      .image_type = shape.type,
      .image_width = image.size[0],
      .image_height = shape.dimensions > 1 ? image.size[1] : 0,
      .image_depth = shape.dimensions > 2 ? image.size[2] : 0,
      .image_array_size = shape.dimensions < 3 ? image.size[shape.dimensions] : 0};
  description.buffer = buffer;
  return create(clCreateImage, gpu().context, buffer ? access : access | CL_MEM_COPY_HOST_PTR,
                &image.format, &description, buffer ? nullptr : image.bytes.data());
}

void download(cl_mem memory, HostImage& image) {
  check(clEnqueueReadImage(gpu().queue, memory, CL_TRUE, Size{}.data(), image.size.data(), 0, 0,
                           image.bytes.data(), 0, nullptr, nullptr));
}

std::vector<cl_image_format> formats(cl_mem_flags access) {
  cl_uint count = 0;
  std::vector<cl_image_format> all(256);
  check(clGetSupportedImageFormats(gpu().context, access, CL_MEM_OBJECT_IMAGE2D, all.size(),
                                   all.data(), &count));
  all.resize(count);
  std::erase_if(all, [](cl_image_format format) {
    return !kChannelOrders.contains(format.image_channel_order) ||
           !kChannelTypes.contains(format.image_channel_data_type);
  });
  EXPECT_GE(all.size(), 35U);
  return all;
}

Color toColor(const Bits& bits, char suffix) {
  Color color;
  for (unsigned i = 0; i < 4; ++i) {
    color[i] = bits[i];
    if (suffix == 'i') color[i] = static_cast<int32_t>(bits[i]);
    if (suffix == 'f') color[i] = std::bit_cast<float>(bits[i]);
  }
  return color;
}

testing::AssertionResult isNear(const Color& actual, const Color& expected, double tolerance) {
  for (unsigned i = 0; i < 4; ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance) continue;
    return testing::AssertionFailure()
           << "channel " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

std::array<long, 3> coordinates(size_t index, Size size) {
  return {static_cast<long>(index % size[0]), static_cast<long>(index / size[0] % size[1]),
          static_cast<long>(index / size[0] / size[1])};
}

const Program& formatKernels() {
  static const Program program = build(R"(
    constant sampler_t kBorder = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    #define AT (int2)(get_global_id(0), get_global_id(1))
    #define SLOT p[get_global_id(1) * get_global_size(0) + get_global_id(0)]
    #define KERNELS(suffix, name, type) \
      kernel void read_##suffix(read_only image2d_t image, global type* p) { \
        SLOT = read_image##name(image, kBorder, AT - 1); } \
      kernel void write_##suffix(write_only image2d_t image, global type* p) { \
        write_image##name(image, AT, SLOT); }
    KERNELS(f, f, float4) KERNELS(i, i, int4) KERNELS(u, ui, uint4))");
  return program;
}

void expectReads(const HostImage& image, const Memory& memory) {
  const Size framed{image.size[0] + 2, image.size[1] + 2, 1};
  std::vector<Bits> read(framed[0] * framed[1]);
  run(makeKernel(formatKernels(), std::string("read_") + image.type.suffix),
      {{framed[0], framed[1]}, {}}, memory, read);
  for (size_t i = 0; i < read.size(); i += 7) {
    const auto [x, y, z] = coordinates(i, framed);
    ASSERT_TRUE(isNear(toColor(read[i], image.type.suffix), image.pixel({x - 1, y - 1, z}),
                       image.isSrgb() ? 1e-3 : 1e-6))
        << std::hex << image.format.image_channel_order << " "
        << image.format.image_channel_data_type << std::dec << " at " << x - 1 << "," << y - 1;
  }
}

TEST(Images, EveryFormatReadsWithItsBorder) {
  for (const cl_image_format format : formats(CL_MEM_READ_ONLY)) {
    HostImage image(format, kPlane);
    expectReads(image, upload(image, kImage2d, CL_MEM_READ_ONLY));
  }
}

TEST(Images, AnImageOverABufferReadsItsRows) {
  HostImage image(kFloats, {64, 9, 1});
  const Memory buffer = makeBuffer(image.bytes);
  expectReads(image, upload(image, kImage2d, CL_MEM_READ_ONLY, buffer));
}

TEST(Images, EveryFormatWritesRoundedAndSaturated) {
  constexpr Size kSize{37, 3, 1};
  for (const cl_image_format format : formats(CL_MEM_WRITE_ONLY)) {
    HostImage image(format, kSize);
    const ChannelType type = image.type;
    std::mt19937 random(format.image_channel_data_type);
    std::vector<Bits> colors(kSize[0] * kSize[1]);
    for (Bits& color : colors) {
      std::ranges::generate(color, [&] {
        const auto value = static_cast<int32_t>(random());
        const uint32_t real = std::bit_cast<uint32_t>(static_cast<float>(value) * 0x1.4p-31F);
        return type.suffix == 'f' ? real : value >> random() % 32;
      });
    }
    const Memory memory = upload(image, kImage2d, CL_MEM_WRITE_ONLY);
    run(makeKernel(formatKernels(), std::string("write_") + type.suffix),
        {{kSize[0], kSize[1]}, {}}, memory, std::as_const(colors));
    download(memory, image);

    const double step = type.scale != 0 ? 1 / type.scale : 0x1p-10 * (type.bytes == 2);
    for (size_t i = 0; i < colors.size(); ++i) {
      const Color given = toColor(colors[i], type.suffix);
      Color expected{0, 0, 0, 1};
      for (unsigned c = 0; c < 4; ++c) {
        const size_t from = image.order.find(image.order[c]);
        if (image.order[c] != '-') expected[c] = std::clamp(given[from], type.lowest, type.highest);
      }
      ASSERT_TRUE(isNear(image.pixel(coordinates(i, kSize)), expected, step * 0.501))
          << std::hex << format.image_channel_order << " " << format.image_channel_data_type;
    }
  }
}

Program shapeKernels(const Shape& shape) {
  return build(R"(
    #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    kernel void sample(read_only IMAGE image, sampler_t sampler, global float4* p) {
      p[get_global_id(0)] = read_imagef(image, sampler, p[get_global_id(0)].AT);
    }
    kernel void negate(read_only IMAGE from, write_only IMAGE to) {
      int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
      write_imagef(to, at.AT, -read_imagef(from, at.AT));
    })",
               "-DIMAGE=" + shape.name + " -DAT=" + shape.swizzle);
}

void expectSamples(const Kernel& kernel, const Shape& shape, const HostImage& image,
                   const Memory& memory, const Sampling& sampling) {
  // From half an image before the start to half after the end, and never on a pixel's edge.
  std::mt19937 random(sampling.addressing);
  std::vector<std::array<double, 3>> places(128);
  std::vector<Position> data;
  for (auto& place : places) {
    Position position{};
    for (unsigned i = 0; i < 3; ++i) {
      const auto extent = static_cast<double>(shape.size[i]);
      place[i] = static_cast<double>(random() % (16 * shape.size[i])) / 8 + 0.0625 - extent / 2;
      position[i] =
          static_cast<float>(place[i] / (sampling.normalized && i < shape.dimensions ? extent : 1));
    }
    data.push_back(position);
  }
  const std::array<cl_sampler_properties, 7> properties{CL_SAMPLER_NORMALIZED_COORDS,
                                                        sampling.normalized,
                                                        CL_SAMPLER_ADDRESSING_MODE,
                                                        sampling.addressing,
                                                        CL_SAMPLER_FILTER_MODE,
                                                        sampling.filter,
                                                        0};
  const Sampler sampler = create(clCreateSamplerWithProperties, gpu().context, properties.data());
  run(kernel, places.size(), memory, sampler, data);
  for (size_t i = 0; i < places.size(); ++i) {
    ASSERT_TRUE(isNear(toColor(std::bit_cast<Bits>(data[i]), 'f'),
                       image.sample(sampling, shape.dimensions, places[i]), 1e-5))
        << shape.name << std::hex << " addressing " << sampling.addressing << " filter "
        << sampling.filter << " normalized " << sampling.normalized;
  }
}

void expectNegated(const HostImage& image, const Memory& memory) {
  HostImage result = image;
  download(memory, result);
  std::vector<uint8_t> expected = image.bytes;
  for (size_t sign = 3; sign < expected.size(); sign += 4) expected[sign] ^= 0x80;
  EXPECT_TRUE(result.bytes == expected);
}

TEST(Images, EveryShapeSamplesLoadsAndStores) {
  for (const Shape& shape : kShapes) {
    SCOPED_TRACE(shape.name);
    const Program program = shapeKernels(shape);
    HostImage image(kFloats, shape.size);
    const Memory memory = upload(image, shape, CL_MEM_READ_ONLY);
    const Kernel sample = makeKernel(program, "sample");
    for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
      for (const cl_addressing_mode mode : {CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE}) {
        expectSamples(sample, shape, image, memory, {false, mode, filter});
        expectSamples(sample, shape, image, memory, {true, mode, filter});
      }
      expectSamples(sample, shape, image, memory, {true, CL_ADDRESS_REPEAT, filter});
      expectSamples(sample, shape, image, memory, {true, CL_ADDRESS_MIRRORED_REPEAT, filter});
    }
    const Memory target = upload(image, shape, CL_MEM_WRITE_ONLY);
    run(makeKernel(program, "negate"), {{shape.size.begin(), shape.size.end()}, {}}, memory,
        target);
    expectNegated(image, target);
  }
}

TEST(Images, CopiesTakeEveryLayerOfAOneDimensionalArray) {
  const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
  const cl_image_desc shape{
      .image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 2, .image_array_size = 3};
  std::vector<uint32_t> texels{1, 2, 3, 4, 5, 6};
  std::vector<uint32_t> copied(texels.size());
  const auto create = [&](std::vector<uint32_t>& contents) {
    return Memory(clCreateImage(gpu().context, CL_MEM_COPY_HOST_PTR, &format, &shape,
                                contents.data(), nullptr));
  };
  const Memory from = create(texels);
  const Memory to = create(copied);
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {2, 3, 1};
  check(clEnqueueCopyImage(gpu().queue, from, to, origin, origin, region, 0, nullptr, nullptr));
  check(clEnqueueReadImage(gpu().queue, to, CL_TRUE, origin, region, 0, 0, copied.data(), 0,
                           nullptr, nullptr));
  EXPECT_EQ(copied, texels);
}

TEST(Images, AWorkItemReadsWhatItWroteToABufferImage) {
  const Shape shape{CL_MEM_OBJECT_IMAGE1D_BUFFER, "", "", 1, {300, 1, 1}};
  HostImage image(kFloats, shape.size);
  const Memory buffer = makeBuffer(image.bytes);
  const Memory memory = upload(image, shape, CL_MEM_READ_WRITE, buffer);
  const Program program = build(R"(
    kernel void negate(read_write image1d_buffer_t image) {
      int at = get_global_id(0);
      write_imagef(image, at, read_imagef(image, at) * 2);
      atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
      write_imagef(image, at, read_imagef(image, at) * -0.5f);
    })",
                                "-cl-std=CL3.0");
  run(makeKernel(program), shape.size[0], memory);
  expectNegated(image, memory);
}

// Sub-groups side by side shift the image, each block of `type` in four rows.
void expectShiftedByBlocks(const std::string& type, const std::string& suffix, size_t bytes,
                           size_t lanes) {
  SCOPED_TRACE(type + " " + std::to_string(lanes));
  HostImage image({CL_R, CL_UNSIGNED_INT32}, {44, 37, 1});
  const Memory from = upload(image, kImage2d, CL_MEM_READ_ONLY);
  const Memory to = upload(image, kImage2d, CL_MEM_WRITE_ONLY);
  const Program program = build(R"(
    __attribute__((intel_reqd_sub_group_size(LANES)))
    kernel void shift(read_only image2d_t from, write_only image2d_t to) {
      int2 at = (int2)(get_global_id(0) / LANES * LANES * sizeof(TYPE), get_group_id(1) * 4);
      WRITE(to, at, READ(from, at + (int2)(-12, 2)));
    })",
                                "-DLANES=" + std::to_string(lanes) + " -DTYPE=" + type +
                                    " -DREAD=intel_sub_group_block_read" + suffix +
                                    " -DWRITE=intel_sub_group_block_write" + suffix);
  run(makeKernel(program), {{384 / bytes, 10}, {3 * lanes, 1}}, from, to);
  HostImage result = image;
  download(to, result);
  for (size_t i = 0; i < image.size[0] * image.size[1]; ++i) {
    const auto [x, y, z] = coordinates(i, image.size);
    ASSERT_EQ(result.pixel({x, y, z}), image.pixel({std::max(x - 3, 0L), std::min(y + 2, 36L), z}));
  }
}

void expectBlocksOfEachType(size_t lanes) {
  expectShiftedByBlocks("uint", "4", 4, lanes);
  expectShiftedByBlocks("ushort", "_us4", 2, lanes);
  expectShiftedByBlocks("uchar", "_uc4", 1, lanes);
}

TEST(Images, BlockReadsRepeatTheEdgeAndBlockWritesStopAtIt) {
  expectBlocksOfEachType(8);
  expectBlocksOfEachType(16);
}

// Intel's compiler refuses this size.
TEST(OurImages, BlocksServeSubGroupsOf32) { expectBlocksOfEachType(32); }

}  // namespace
}  // namespace zeppole::test
