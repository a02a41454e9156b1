// What every entry point uses. An entry point reads like the specification's list of errors, and
// one of call(), create() and query() turns a failure into its code.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "src/api/newer_headers.h"
#include "src/core/queue.h"

namespace zeppole::api {

using core::Error;
using core::require;

// Watches an entry point on behalf of the contexts' error callbacks and the timeline. Until one of
// those wants it to, it does nothing.
class Watch {
 public:
  explicit Watch(const char* entryPoint) : entryPoint_(entryPoint) {
    if (isWanted()) [[unlikely]]
      enter();
  }
  Watch(const Watch&) = delete;
  ~Watch() {
    if (entered_) [[unlikely]]
      leave();
  }

  static void want() { wanted_.store(true, std::memory_order_relaxed); }
  // The first context that a call concerns hears of its failure.
  static void concern(core::Context& context) {
    if (isWanted()) [[unlikely]]
      note(context);
  }

  // The code for the exception that is being handled.
  cl_int fail() const noexcept;

 private:
  static bool isWanted() { return wanted_.load(std::memory_order_relaxed); }
  static void note(core::Context& context);
  void enter();
  void leave();

  static inline std::atomic<bool> wanted_ = false;
  const char* entryPoint_;
  bool entered_ = false;
  Watch* outer_ = nullptr;
  core::Context* context_ = nullptr;  // held
  uint64_t start_ = 0;
};

template <class Body>
cl_int call(const Body& body, const char* entryPoint = __builtin_FUNCTION()) noexcept {
  Watch watch(entryPoint);  // NOLINT(misc-const-correctness): concern() changes it
  try {
    body();
    return CL_SUCCESS;
  } catch (...) {
    return watch.fail();
  }
}

// For entry points that return an object or a pointer, and their code through `status`.
template <class Body>
auto create(cl_int* status, const Body& body,
            const char* entryPoint = __builtin_FUNCTION()) noexcept {
  decltype(body()) result = nullptr;
  const cl_int code = call([&] { result = body(); }, entryPoint);
  if (status) *status = code;
  return result;
}

template <class Object, class Handle>
Object& get(Handle* handle, cl_int error = Handle::kInvalid) {
  require(handle && handle->isValid(), error, "a handle is null, released or of another kind");
  Object& object = *static_cast<Object*>(handle);
  if constexpr (std::is_same_v<Object, core::Context>) {
    Watch::concern(object);
  } else if constexpr (requires { *object.context; }) {
    Watch::concern(*object.context);
  } else if constexpr (requires { object.context(); }) {
    Watch::concern(object.context());
  }
  return object;
}

template <class Object, class Handle>
cl_int retain(Handle* handle, const char* entryPoint = __builtin_FUNCTION()) {
  return call([&] { get<Object>(handle).retain(); }, entryPoint);
}

template <class Object, class Handle>
cl_int release(Handle* handle, const char* entryPoint = __builtin_FUNCTION()) {
  return call(
      [&] { require(get<Object>(handle).release(), Handle::kInvalid, "released too often"); },
      entryPoint);
}

// The bytes that a clGet*Info call returns. The type of the value is the type of the answer.
class Answer {
 public:
  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_same_v<T, bool>) &&
             (!std::is_convertible_v<T, std::string_view>) &&
             (!std::is_convertible_v<T, const core::Counted*>)
  Answer(const T& value) : Answer(static_cast<const void*>(&value), sizeof(T)) {}
  template <class T>
  Answer(const std::vector<T>& values)
      : Answer(static_cast<const void*>(values.data()), values.size() * sizeof(T)) {}
  Answer(std::string text) : bytes_(std::move(text)) { bytes_ += '\0'; }
  Answer(const char* text) : Answer(std::string(text)) {}

  static Answer boolean(bool value) { return cl_bool{value}; }

  void deliver(size_t capacity, void* value, size_t* size) const;

 private:
  Answer(const void* data, size_t size) : bytes_(static_cast<const char*>(data), size) {}

  std::string bytes_;
};

[[noreturn]] void unknownQuery();

template <class Body>
cl_int query(size_t capacity, void* value, size_t* size, const Body& body,
             const char* entryPoint = __builtin_FUNCTION()) noexcept {
  return call([&] { body().deliver(capacity, value, size); }, entryPoint);
}

// Copies a list of names and values with its closing zero, and calls visit(name, value) for each
// pair. A name that comes twice gives `error`.
template <class Property, class Visit>
std::vector<Property> readProperties(const Property* list, cl_int error, Visit visit) {
  if (!list) return {};
  const Property* end = list;
  for (; *end != 0; end += 2) {
    for (const Property* earlier = list; earlier != end; earlier += 2) {
      require(*earlier != *end, error, "a property is given twice");
    }
    visit(end[0], end[1]);
  }
  return {list, end + 1};
}

// Checks the arguments that all clEnqueue* calls share.
core::Command command(core::Queue& queue, cl_command_type type, cl_uint waitCount,
                      const cl_event* waitList, cl_event* event, cl_bool blocking = CL_FALSE);

// Checks that `device` is the context's. Null stands for it where `optional`.
void requireDevice(const core::Context& context, cl_device_id device, bool optional = false);

}  // namespace zeppole::api
