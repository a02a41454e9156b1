// A little C++ over the OpenCL API, for tests and benchmarks. A call that fails throws Error.
//
//   std::vector<int> data{1, 2, 3};
//   run("kernel void twice(global int* p, int by) { p[get_global_id(0)] *= by; }", {3}, data, 2);
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <source_location>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace zeppole {
struct Device;
}

namespace zeppole::test {

struct Error : std::runtime_error {
  Error(cl_int status, const std::string& message) : runtime_error(message), code(status) {}
  cl_int code;
};

void check(cl_int status, std::source_location where = std::source_location::current());

// Calls a function whose last parameter receives the status: create(clCreateUserEvent, context).
template <class Function, class... Args>
auto create(Function function, Args&&... args) {
  cl_int status = CL_SUCCESS;
  auto result = function(std::forward<Args>(args)..., &status);
  check(status);
  return result;
}

// Owns one reference.
template <class T, cl_int (*release)(T)>
class Handle {
 public:
  Handle(T handle = nullptr) : handle_(handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_) release(handle_);
  }

  operator T() const { return handle_; }
  // For a wait list, or for a call that returns an event.
  T* address() { return &handle_; }

 private:
  T handle_;
};

using Context = Handle<cl_context, clReleaseContext>;
using Queue = Handle<cl_command_queue, clReleaseCommandQueue>;
using Memory = Handle<cl_mem, clReleaseMemObject>;
using Sampler = Handle<cl_sampler, clReleaseSampler>;
using Program = Handle<cl_program, clReleaseProgram>;
using Kernel = Handle<cl_kernel, clReleaseKernel>;
using Event = Handle<cl_event, clReleaseEvent>;

struct Gpu {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;  // in order
};

// The first GPU of the first platform. It is opened once, and stays open.
const Gpu& gpu();
const Device& deviceRow();

// Any clGet*Info call: info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS). T may also
// be a string or a vector.
template <class T, class Query, class... Args>
T info(Query query, Args&&... args) {
  T value{};
  if constexpr (requires { value.resize(0); }) {
    size_t size = 0;
    check(query(args..., 0, nullptr, &size));
    value.resize(size / sizeof(typename T::value_type));
    if (size != 0) check(query(args..., size, value.data(), nullptr));
    if constexpr (std::is_same_v<T, std::string>)
      if (value.ends_with('\0')) value.pop_back();
  } else {
    check(query(args..., sizeof(T), static_cast<void*>(&value), nullptr));
  }
  return value;
}

// If the build fails, the Error's message holds the log.
// CELLS_COMPILER, if set, picks an offline compiler: zeppolec, ocloc or current-ocloc.
Program build(std::string_view source, const std::string& options = {});
Program buildBinary(std::span<const uint8_t> binary, const std::string& options = {});
std::string buildLog(cl_program program);
std::vector<uint8_t> binaryOf(cl_program program);

// Without a name, the program's only kernel.
Kernel makeKernel(cl_program program, const std::string& name = {});

Memory makeBuffer(size_t size, const void* contents = nullptr);
void readBuffer(cl_mem buffer, void* contents, size_t size);

template <class T>
Memory makeBuffer(const std::vector<T>& contents) {
  return makeBuffer(contents.size() * sizeof(T), contents.data());
}

template <class T>
std::vector<T> readBuffer(cl_mem buffer) {
  std::vector<T> contents(info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(T));
  readBuffer(buffer, contents.data(), contents.size() * sizeof(T));
  return contents;
}

// {64} leaves the group size to the driver; {{64}, {16}} and {{8, 8}, {4, 2}} state it.
struct Range {
  Range(size_t items) : global{items} {}
  Range(std::vector<size_t> items, std::vector<size_t> group, std::vector<size_t> first = {})
      : global(std::move(items)), local(std::move(group)), offset(std::move(first)) {}

  std::vector<size_t> global;
  std::vector<size_t> local;
  std::vector<size_t> offset;
};

// An argument in local memory.
struct Local {
  size_t bytes;
};

// One kernel argument. A vector becomes a buffer, and is read back unless it is const or temporary.
class Argument {
 public:
  template <class T>
  Argument(std::vector<T>& data) : Argument(std::as_const(data)) {
    result_ = data.data();
  }
  template <class T>
  Argument(const std::vector<T>& data)
      : data_(data.data()), size_(data.size() * sizeof(T)), isBuffer_(true) {}
  template <class T, cl_int (*release)(T)>
  Argument(const Handle<T, release>& handle) : data_(&handle), size_(sizeof handle) {}
  Argument(Local local) : size_(local.bytes) {}
  template <class T>
    requires std::is_trivially_copyable_v<T>
  Argument(const T& value) : data_(static_cast<const void*>(&value)), size_(sizeof(T)) {}

 private:
  friend void launch(cl_kernel kernel, const Range& range, std::span<const Argument> arguments);

  const void* data_ = nullptr;
  void* result_ = nullptr;
  size_t size_ = 0;
  bool isBuffer_ = false;
};

// Sets the arguments, runs the kernel and waits for it.
void launch(cl_kernel kernel, const Range& range, std::span<const Argument> arguments);

template <class... Args>
void run(cl_kernel kernel, const Range& range, Args&&... args) {
  launch(kernel, range, std::initializer_list<Argument>{Argument(std::forward<Args>(args))...});
}

// Builds a source that has one kernel, and runs that.
template <class... Args>
void run(std::string_view source, const Range& range, Args&&... args) {
  run(makeKernel(build(source)), range, std::forward<Args>(args)...);
}

}  // namespace zeppole::test
