// A long random sequence of calls. Each must succeed exactly if the specification finds no fault in
// it, and else name one of its faults. What is read must be what the good calls alone left.
#include "utests/api/random_calls.h"

#include <algorithm>
#include <bit>
#include <deque>

namespace zeppole::test {
namespace {

// The last three arguments of a command, which follows the one before it on any queue.
#define IN_TURN 1, &awaited, next.address()

class RandomCalls : public RandomArguments {
 protected:
  RandomCalls() {
    for (int i = 0; i < 6; ++i) {
      const auto model = std::make_shared<Bytes>(hostData());
      buffers.push_back({newBuffer(CL_MEM_COPY_HOST_PTR, kSize, model->data()), 0, kSize, model});
    }
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE3D, kImageSide, kImageSide, kImageSide};
    for (int i = 0; i < 2; ++i) {
      const auto model = std::make_shared<Bytes>(hostData());
      images.push_back({create(clCreateImage, gpu().context, CL_MEM_COPY_HOST_PTR, &kBytes, &shape,
                               model->data()),
                        0, 0, model});
    }
  }

  cl_int step() {
    constexpr cl_int (RandomCalls::* kCommands[])() = {
        &RandomCalls::read, &RandomCalls::write, &RandomCalls::copy,  &RandomCalls::copy,
        &RandomCalls::fill, &RandomCalls::map,   &RandomCalls::launch};
    constexpr cl_int (RandomCalls::* kOthers[])() = {
        &RandomCalls::makeBuffer,  &RandomCalls::makeSubBuffer, &RandomCalls::makeImage,
        &RandomCalls::makeSampler, &RandomCalls::makeQueue,     &RandomCalls::query};
    faults.clear();
    if (random() % 4 == 0) return (this->*kOthers[random() % std::size(kOthers)])();
    queue = rightOrWrong<cl_command_queue>(queues[random() % 2], CL_INVALID_COMMAND_QUEUE);
    awaited = rightOrWrong<cl_event>(last, CL_INVALID_EVENT_WAIT_LIST);
    if (awaited == last && rarely()) awaited = foreignEvent;
    fault(awaited == foreignEvent, CL_INVALID_CONTEXT);
    blocking = random() % 4 == 0;
    const cl_int code = (this->*kCommands[random() % std::size(kCommands)])();
    EXPECT_EQ(next != nullptr, code == CL_SUCCESS);
    if (code == CL_SUCCESS) last = std::move(next);
    return code;
  }

  void expectReads() {
    check(clWaitForEvents(1, last.address()));
    for (const auto& [actual, expected] : reads) EXPECT_EQ(*actual, expected);
    reads.clear();
    hostMemory.clear();
  }

 private:
  static constexpr cl_image_format kBytes{CL_R, CL_UNSIGNED_INT8};
  static constexpr Triple kZero{};

  Bytes& hostData() {
    Bytes& bytes = hostMemory.emplace_back(2 * kSize);
    std::ranges::generate(bytes, [value = random()]() mutable { return value += 37; });
    return bytes;
  }
  static Bytes valuesOf(const Box& box) {
    Bytes values;
    for (const uint8_t* byte : box.bytes) values.push_back(*byte);
    return values;
  }
  void store(const Box& box, const Bytes& values, size_t period = SIZE_MAX) const {
    for (size_t i = 0; faults.empty() && i < box.bytes.size(); ++i)
      *box.bytes[i] = values[i % period];
  }
  void* toHost(const Box& box) {
    Bytes& host = hostData();
    Bytes expected = host;
    if (faults.empty()) std::ranges::copy(valuesOf(box), expected.begin());
    reads.emplace_back(&host, std::move(expected));
    return host.data();
  }
  const void* fromHost(const Box& box) {
    const Bytes& host = hostData();
    store(box, host);
    return host.data();
  }
  void transfer(const Box& to, const Box& from) {
    fault(std::ranges::find_first_of(to.bytes, from.bytes) != to.bytes.end(), CL_MEM_COPY_OVERLAP);
    store(to, valuesOf(from));
  }

  cl_int read() {
    const Triple region = triple(1);
    const size_t size = number();
    switch (random() % 3) {
      case 0: {
        const Box box = range(size, kHostCannotRead);
        return clEnqueueReadBuffer(queue, box.handle, blocking, box.origin[0], size, toHost(box),
                                   IN_TURN);
      }
      case 1: {
        const Box box = rectangle(region, kHostCannotRead);
        return clEnqueueReadBufferRect(queue, box.handle, blocking, box.origin.data(), kZero.data(),
                                       region.data(), box.rowPitch, box.slicePitch, 0, 0,
                                       toHost(box), IN_TURN);
      }
      default: {
        const Box box = inImage(region);
        return clEnqueueReadImage(queue, box.handle, blocking, box.origin.data(), region.data(), 0,
                                  0, toHost(box), IN_TURN);
      }
    }
  }

  cl_int write() {
    const Triple region = triple(1);
    const size_t size = number();
    switch (random() % 3) {
      case 0: {
        const Box box = range(size, kHostCannotWrite);
        return clEnqueueWriteBuffer(queue, box.handle, blocking, box.origin[0], size, fromHost(box),
                                    IN_TURN);
      }
      case 1: {
        const Box box = rectangle(region, kHostCannotWrite);
        return clEnqueueWriteBufferRect(queue, box.handle, blocking, box.origin.data(),
                                        kZero.data(), region.data(), box.rowPitch, box.slicePitch,
                                        0, 0, fromHost(box), IN_TURN);
      }
      default: {
        const Box box = inImage(region);
        return clEnqueueWriteImage(queue, box.handle, blocking, box.origin.data(), region.data(), 0,
                                   0, fromHost(box), IN_TURN);
      }
    }
  }

  cl_int copy() {
    const Triple region = triple(1);
    switch (random() % 5) {
      case 0: {
        const size_t size = number();
        const Box to = range(size), from = range(size);
        fault(size == 0, CL_INVALID_VALUE);
        transfer(to, from);
        return clEnqueueCopyBuffer(queue, from.handle, to.handle, from.origin[0], to.origin[0],
                                   size, IN_TURN);
      }
      case 1: {
        const Box to = rectangle(region), from = rectangle(region);
        transfer(to, from);
        return clEnqueueCopyBufferRect(queue, from.handle, to.handle, from.origin.data(),
                                       to.origin.data(), region.data(), from.rowPitch,
                                       from.slicePitch, to.rowPitch, to.slicePitch, IN_TURN);
      }
      case 2: {
        const Box to = inImage(region), from = inImage(region);
        transfer(to, from);
        return clEnqueueCopyImage(queue, from.handle, to.handle, from.origin.data(),
                                  to.origin.data(), region.data(), IN_TURN);
      }
      case 3: {
        const Box to = inImage(region), from = range(region[0] * region[1] * region[2]);
        transfer(to, from);
        return clEnqueueCopyBufferToImage(queue, from.handle, to.handle, from.origin[0],
                                          to.origin.data(), region.data(), IN_TURN);
      }
      default: {
        const Box from = inImage(region), to = range(region[0] * region[1] * region[2]);
        transfer(to, from);
        return clEnqueueCopyImageToBuffer(queue, from.handle, to.handle, from.origin.data(),
                                          region.data(), to.origin[0], IN_TURN);
      }
    }
  }

  cl_int fill() {
    const Bytes& pattern = hostData();
    if (random() % 2 == 0) {
      const Triple region = triple(1);
      const Box box = inImage(region);
      const cl_uint4 color = {{pattern[0]}};
      store(box, pattern, 1);
      return clEnqueueFillImage(queue, box.handle, &color, box.origin.data(), region.data(),
                                IN_TURN);
    }
    const size_t size = number(), unit = oneOf<size_t>({1, 1, 1, 2, 2, 0, 3, 256});
    const Box box = range(size);
    fault(unit == 0 || unit > 2 || (box.origin[0] | size) % unit != 0, CL_INVALID_VALUE);
    store(box, pattern, unit);
    return clEnqueueFillBuffer(queue, box.handle, pattern.data(), unit, box.origin[0], size,
                               IN_TURN);
  }

  cl_int map() {
    const cl_map_flags flags = 1 + random() % 8;
    const bool mapsToRead = (flags & CL_MAP_READ) != 0, writes = flags != CL_MAP_READ;
    const size_t size = number();
    const Box box =
        range(size, (mapsToRead ? kHostCannotRead : 0) | (writes ? kHostCannotWrite : 0));
    fault(size == 0 || flags > CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE);
    cl_int code = CL_SUCCESS;
    auto* mapped = static_cast<uint8_t*>(clEnqueueMapBuffer(
        queue, box.handle, CL_TRUE, flags, box.origin[0], size, 1, &awaited, nullptr, &code));
    if (code != CL_SUCCESS || !faults.empty()) return code;
    if (mapsToRead) EXPECT_EQ(Bytes(mapped, mapped + size), valuesOf(box));
    if (writes) std::copy_n(static_cast<const uint8_t*>(fromHost(box)), size, mapped);
    EXPECT_EQ(clEnqueueUnmapMemObject(queue, box.handle, mapped + 1, IN_TURN), CL_INVALID_VALUE);
    return clEnqueueUnmapMemObject(queue, box.handle, mapped, IN_TURN);
  }

  // The kernel adds one to each byte of the buffer that has a work-item.
  cl_int launch() {
    const Object& buffer = oneOf(buffers);
    const size_t size = (buffer.flags & CL_MEM_READ_ONLY) != 0 ? 0 : buffer.size;
    setArguments(increment, buffer.handle, size);
    const size_t offset = number(), local = number(3) + 1;
    const size_t global = rarely() ? -kSize : 1 + random() % 64;
    fault(global > UINT32_MAX, CL_INVALID_GLOBAL_WORK_SIZE);
    fault(Wide{offset} + global > Wide{1} << 32, CL_INVALID_GLOBAL_OFFSET);
    fault(local > maxGroupSize, CL_INVALID_WORK_ITEM_SIZE);
    fault(local == 0 || global % local != 0, CL_INVALID_WORK_GROUP_SIZE);
    const cl_uint dimensions = rarely() ? oneOf({0, 4}) : 1;
    fault(dimensions != 1, CL_INVALID_WORK_DIMENSION);
    cl_kernel kernel = rightOrWrong<cl_kernel>(increment, CL_INVALID_KERNEL);
    for (size_t id = offset; faults.empty() && id < std::min(size, offset + global); ++id) {
      ++(*buffer.model)[buffer.start + id];
    }
    return clEnqueueNDRangeKernel(queue, kernel, dimensions, &offset, &global, &local, IN_TURN);
  }

  cl_mem_flags accessFlags() {
    const auto flags =
        oneOf<cl_mem_flags>({0, CL_MEM_READ_WRITE, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY}) |
        oneOf<cl_mem_flags>({0, 0, 0, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY});
    if (!rarely()) return flags;
    fault(true, CL_INVALID_VALUE);
    return flags |
           oneOf<cl_mem_flags>({kHostCannotRead, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 1ULL << 50});
  }

  // A new buffer takes the place of one that commands may still be using.
  cl_int makeBuffer() {
    const auto source = oneOf<cl_mem_flags>(
        {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR});
    const cl_mem_flags flags = accessFlags() | source;
    const size_t size =
        rarely() ? oneOf<size_t>({0, size_t{1} << 50, -kSize}) : kSize - random() % 512;
    fault(size == 0 || size > kSize, CL_INVALID_BUFFER_SIZE);
    Bytes& host = lasting.emplace_back(hostData());
    const auto model = std::make_shared<Bytes>(host);
    void* pointer = rarely() ? nullptr : host.data();
    fault(!pointer, CL_INVALID_HOST_PTR);
    cl_int code = CL_SUCCESS;
    Memory made = clCreateBuffer(context(), flags, size, pointer, &code);
    if (made) oneOf(buffers) = {std::move(made), flags, size, model};
    return code;
  }

  cl_int makeSubBuffer() {
    const Object& parent = oneOf(buffers);
    const cl_buffer_region region{rarely() ? number() : 128 * (random() % 3), number() + 500};
    const cl_mem_flags flags = accessFlags();
    constexpr cl_mem_flags kHost = kHostCannotRead | kHostCannotWrite;
    fault(parent.isSubBuffer, CL_INVALID_MEM_OBJECT);
    fault(region.size == 0, CL_INVALID_BUFFER_SIZE);
    fault(region.origin % 128 != 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    fault(Wide{region.origin} + region.size > parent.size ||
              ((parent.flags & CL_MEM_READ_ONLY) != 0 && (flags & CL_MEM_READ_WRITE) != 0) ||
              std::popcount((parent.flags | flags) & kHost) > 1,
          CL_INVALID_VALUE);
    cl_int code = CL_SUCCESS;
    Memory made = clCreateSubBuffer(rightOrWrong<cl_mem>(parent.handle, CL_INVALID_MEM_OBJECT),
                                    flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    Object sub{std::move(made), flags | parent.flags, region.size,
               parent.model,    region.origin,        true};
    if (sub.handle) oneOf(buffers) = std::move(sub);
    return code;
  }

  cl_int makeImage() {
    const cl_image_format format = rarely() ? cl_image_format{CL_BGRA, CL_FLOAT} : kBytes;
    fault(format.image_channel_order != CL_R, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    const cl_image_desc shape{
        CL_MEM_OBJECT_IMAGE2D_ARRAY, number(9), number(9), 0, number(9) % 4096, rarely() ? 64U : 0};
    for (const size_t side : {shape.image_width, shape.image_height, shape.image_array_size}) {
      fault(side == 0 || shape.image_row_pitch != 0, CL_INVALID_IMAGE_DESCRIPTOR);
      fault(side > 2048, CL_INVALID_IMAGE_SIZE);
    }
    cl_int code = CL_SUCCESS;
    const Memory made = clCreateImage(context(), accessFlags(), &format, &shape, nullptr, &code);
    return code;
  }

  cl_int makeSampler() {
    const cl_uint addressing = CL_ADDRESS_NONE + number(6), filter = CL_FILTER_NEAREST + number(3);
    fault(addressing - CL_ADDRESS_NONE > 4 || filter - CL_FILTER_NEAREST > 1, CL_INVALID_VALUE);
    cl_int code = CL_SUCCESS;
    const Sampler made = clCreateSampler(context(), CL_TRUE, addressing, filter, &code);
    return code;
  }

  // A new queue takes the place of one that may still have work.
  cl_int makeQueue() {
    const cl_command_queue_properties flags = random() % 4 | (rarely() ? 1 << 20 : 0);
    fault(flags > 3, CL_INVALID_VALUE);
    cl_device_id device = rarely() ? nullptr : gpu().device;
    fault(!device, CL_INVALID_DEVICE);
    cl_int code = CL_SUCCESS;
    Queue made = clCreateCommandQueue(context(), device, flags, &code);
    if (made) queues[random() % 2] = std::move(made);
    return code;
  }

  cl_int query() {
    const Object& buffer = oneOf(buffers);
    const cl_mem_info name = rarely() ? cl_mem_info{CL_DEVICE_NAME} : cl_mem_info{CL_MEM_SIZE};
    const size_t room = rarely() ? random() % sizeof(size_t) : sizeof(size_t);
    fault(name != CL_MEM_SIZE || room < sizeof(size_t), CL_INVALID_VALUE);
    size_t size = 0;
    const cl_int code = clGetMemObjectInfo(
        rightOrWrong<cl_mem>(buffer.handle, CL_INVALID_MEM_OBJECT), name, room, &size, nullptr);
    EXPECT_EQ(size, code == CL_SUCCESS ? buffer.size : 0);
    return code;
  }

  const size_t maxGroupSize =
      info<size_t>(clGetDeviceInfo, gpu().device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const Kernel increment = makeKernel(build(R"(kernel void k(global uchar* bytes, ulong size) {
    if (get_global_id(0) < size) ++bytes[get_global_id(0)];
  })"));
  const Event foreignEvent = create(clCreateUserEvent, other);
  std::array<Queue, 2> queues = {newQueue(), newQueue()};
  Event last = marker(queues[0]), next;
  std::deque<Bytes> hostMemory, lasting;
  std::vector<std::pair<const Bytes*, Bytes>> reads;

  // What each command takes.
  cl_command_queue queue = nullptr;
  cl_event awaited = nullptr;
  cl_bool blocking = CL_FALSE;
};

TEST_F(RandomCalls, GiveTheSpecifiedErrorsAndLoseNothing) {
  std::set<cl_int> seen;
  int good = 0;
  for (int i = 1; i <= 20'000 && !HasFailure(); ++i) {
    const cl_int code = step();
    EXPECT_TRUE(faults.empty() ? code == CL_SUCCESS : faults.contains(code))
        << i << " gives " << code;
    seen.insert(code);
    good += code == CL_SUCCESS;
    if (i % 100 == 0) expectReads();
  }
  RecordProperty("good", good);
  EXPECT_EQ(seen.size(), 21);
  buffers.clear();  // some lie in our memory
}

}  // namespace
}  // namespace zeppole::test
