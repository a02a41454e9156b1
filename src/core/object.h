// What all OpenCL objects share: the handle's layout, reference counts, and errors.
#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <cstdint>
#include <utility>

namespace zeppole::core {

// Ends an API call with `code`. The context's callback and ZEPPOLE_DEBUG=api give the reason.
struct Error {
  cl_int code;
  const char* reason;
};

inline void require(bool condition, cl_int code, const char* reason) {
  if (!condition) [[unlikely]] {
    throw Error{code, reason};
  }
}

// The OpenCL code for the exception that is being handled.
Error currentError() noexcept;

// Filled in by the API layer. The ICD loader finds it at the start of every handle.
struct Dispatch {
  cl_icd_dispatch upTo30;
  // Khronos's loader calls this entry of OpenCL 3.1 whatever the platform's version.
  decltype(&clGetKernelSuggestedLocalWorkSizeKHR) clGetKernelSuggestedLocalWorkSize;
};
extern const Dispatch kDispatch;

// Unlikely values, so that a stray pointer seldom passes for a handle.
enum class Kind : uint64_t {
  Destroyed = 0,
  Platform = 0x7a65'7070'6f6c'6501,
  Device,
  Context,
  Queue,
  Memory,
  Sampler,
  Program,
  Kernel,
  Event,
  CommandBuffer,
};

template <Kind kExpected, cl_int kError>
struct Handle {
  static constexpr cl_int kInvalid = kError;

  Handle() = default;
  Handle(const Handle&) = delete;
  ~Handle() { kind_ = Kind::Destroyed; }
  bool isValid() const { return kind_ == kExpected && dispatch_ == &kDispatch; }

 private:
  const Dispatch* dispatch_ = &kDispatch;
  volatile Kind kind_ = kExpected;  // volatile, or the destructor's store would be dropped
};

// How many forks lie between this process and the one that first used the driver.
inline uint32_t forkDepth = 0;

// The application's references are counted apart from the driver's, and together hold one.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;

  void hold() { references_.fetch_add(1, std::memory_order_relaxed); }
  void drop() {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

  void retain() {
    if (retains_.fetch_add(1, std::memory_order_relaxed) == 0) hold();
  }
  // False if the application has no reference to release.
  bool release() {
    cl_uint count = retains_.load(std::memory_order_relaxed);
    do {
      if (count == 0) return false;
    } while (!retains_.compare_exchange_weak(count, count - 1, std::memory_order_acq_rel));
    if (count == 1 && !isInherited()) drop();
    return true;
  }
  cl_uint retainCount() const { return retains_.load(std::memory_order_relaxed); }

  // A fork shares its parent's GPU objects, so it must not free them, say in a static destructor.
  bool isInherited() const { return forkDepth_ != forkDepth; }

 protected:
  virtual ~Counted() = default;

 private:
  std::atomic<uint32_t> references_ = 0;
  std::atomic<cl_uint> retains_ = 0;
  const uint32_t forkDepth_ = forkDepth;
};

// One of the driver's references.
template <class T>
class Ref {
 public:
  Ref(T* object = nullptr) : object_(object) {
    if (object_) object_->hold();
  }
  Ref(T& object) : Ref(&object) {}
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->drop();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

  // A new reference for the application.
  T* publish() const {
    object_->retain();
    return object_;
  }

 private:
  T* object_;
};

template <class T, class... Args>
Ref<T> make(Args&&... args) {
  return Ref<T>(new T(std::forward<Args>(args)...));
}

}  // namespace zeppole::core

// NOLINTBEGIN(bugprone-reserved-identifier): the OpenCL headers name these.
struct _cl_platform_id : zeppole::core::Handle<zeppole::core::Kind::Platform, CL_INVALID_PLATFORM> {
};
struct _cl_device_id : zeppole::core::Handle<zeppole::core::Kind::Device, CL_INVALID_DEVICE> {};
struct _cl_context : zeppole::core::Handle<zeppole::core::Kind::Context, CL_INVALID_CONTEXT> {};
struct _cl_command_queue
    : zeppole::core::Handle<zeppole::core::Kind::Queue, CL_INVALID_COMMAND_QUEUE> {};
struct _cl_mem : zeppole::core::Handle<zeppole::core::Kind::Memory, CL_INVALID_MEM_OBJECT> {};
struct _cl_sampler : zeppole::core::Handle<zeppole::core::Kind::Sampler, CL_INVALID_SAMPLER> {};
struct _cl_program : zeppole::core::Handle<zeppole::core::Kind::Program, CL_INVALID_PROGRAM> {};
struct _cl_kernel : zeppole::core::Handle<zeppole::core::Kind::Kernel, CL_INVALID_KERNEL> {};
struct _cl_event : zeppole::core::Handle<zeppole::core::Kind::Event, CL_INVALID_EVENT> {};
struct _cl_command_buffer_khr
    : zeppole::core::Handle<zeppole::core::Kind::CommandBuffer, CL_INVALID_COMMAND_BUFFER_KHR> {};
// NOLINTEND(bugprone-reserved-identifier)
