// Draws the arguments of OpenCL calls, many of them wrong, and notes each fault that the
// specification finds in them. It keeps a model of every memory object's bytes.
#pragma once

#include <array>
#include <memory>
#include <random>
#include <set>

#include "utests/api/fixture.h"

namespace zeppole::test {

class RandomArguments : public testing::Test {
 protected:
  using Bytes = std::vector<uint8_t>;
  using Triple = std::array<size_t, 3>;
  using Wide = unsigned __int128;

  static constexpr size_t kSize = 1024;
  static constexpr size_t kImageSide = 12;
  static constexpr cl_mem_flags kHostCannotRead = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
  static constexpr cl_mem_flags kHostCannotWrite = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

  struct Object {
    Memory handle;
    cl_mem_flags flags;
    size_t size;
    std::shared_ptr<Bytes> model;  // a sub-buffer has its parent's
    size_t start = 0;
    bool isSubBuffer = false;
  };

  // One side of a transfer. `bytes` is empty if a range is wrong.
  struct Box {
    cl_mem handle;
    Triple origin;
    size_t rowPitch, slicePitch;
    std::vector<uint8_t*> bytes;
  };

  template <class T>
  T oneOf(std::initializer_list<T> values) {
    return values.begin()[random() % values.size()];
  }
  Object& oneOf(std::vector<Object>& objects) { return objects[random() % objects.size()]; }
  bool rarely() { return random() % 24 == 0; }
  size_t number(size_t usual = kSize / 3) {
    if (!rarely()) return random() % usual;
    return oneOf<size_t>({0, kSize, size_t{1} << 32, size_t{1} << 63, -kSize}) + random() % 3 - 1;
  }
  Triple triple(size_t least) { return {number(7) + least, number(4) + least, number(2) + least}; }

  void fault(bool holds, cl_int code) {
    if (holds) faults.insert(code);
  }

  template <class Handle>
  Handle rightOrWrong(Handle right, cl_int code) {
    if (!rarely()) return right;
    fault(true, code);
    return reinterpret_cast<Handle>(oneOf<void*>({nullptr, gpu().device}));
  }
  cl_context context() { return rightOrWrong(gpu().context, CL_INVALID_CONTEXT); }

  cl_mem handleOf(const Object& object, bool isImage, cl_mem_flags forbidding) {
    fault((object.flags & forbidding) != 0, CL_INVALID_OPERATION);
    if (!rarely()) return rightOrWrong<cl_mem>(object.handle, CL_INVALID_MEM_OBJECT);
    const bool isForeign = random() % 2 == 0;
    fault(true, isForeign ? CL_INVALID_CONTEXT : CL_INVALID_MEM_OBJECT);
    return isForeign ? foreign : (isImage ? buffers : images)[0].handle;
  }

  Box range(size_t size, cl_mem_flags forbidding = 0) {
    const Object& buffer = oneOf(buffers);
    Box box{handleOf(buffer, false, forbidding), {number(), 0, 0}};
    fault(Wide{box.origin[0]} + size > buffer.size, CL_INVALID_VALUE);
    return located(box, buffer, {size, 1, 1});
  }

  Box rectangle(const Triple& region, cl_mem_flags forbidding = 0) {
    const Object& buffer = oneOf(buffers);
    const Box box{handleOf(buffer, false, forbidding), triple(0), 16, 128};
    Wide last = 0;
    for (size_t axis = 0; const size_t pitch : {size_t{1}, box.rowPitch, box.slicePitch}) {
      last += (Wide{box.origin[axis]} + region[axis] - 1) * pitch;
      fault(region[axis++] == 0, CL_INVALID_VALUE);
    }
    fault(region[0] > 16 || region[1] > 8 || last >= buffer.size, CL_INVALID_VALUE);
    return located(box, buffer, region);
  }

  Box inImage(const Triple& region) {
    const Object& image = oneOf(images);
    const Box box{handleOf(image, true, 0), triple(0), kImageSide, kImageSide * kImageSide};
    for (size_t axis = 0; axis < 3; ++axis) {
      fault(region[axis] == 0 || Wide{box.origin[axis]} + region[axis] > kImageSide,
            CL_INVALID_VALUE);
    }
    return located(box, image, region);
  }

  const Context other = newContext();
  const Memory foreign = newBuffer(0, kSize, nullptr, other);
  std::vector<Object> buffers, images;
  std::set<cl_int> faults;
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat

 private:
  Box located(Box box, const Object& object, const Triple& region) const {
    if (faults.contains(CL_INVALID_VALUE)) return box;
    for (size_t i = 0; i < region[0] * region[1] * region[2]; ++i) {
      const size_t x = i % region[0], y = i / region[0] % region[1], z = i / region[0] / region[1];
      box.bytes.push_back(&object.model->at(object.start + box.origin[0] + x +
                                            (box.origin[1] + y) * box.rowPitch +
                                            (box.origin[2] + z) * box.slicePitch));
    }
    return box;
  }
};

}  // namespace zeppole::test
