#include "src/api/platform.h"
#include "src/api/video.h"
#include "src/core/timeline.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Context;

namespace {

struct ContextProperties {
  std::vector<cl_context_properties> list;
  core::Platform* platform = nullptr;
};

ContextProperties readContextProperties(const cl_context_properties* list) {
  ContextProperties properties;
  properties.list = readProperties(list, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    if (name == CL_CONTEXT_PLATFORM) {
      const auto all = core::platforms();
      const auto found = std::ranges::find(all, reinterpret_cast<cl_platform_id>(value));
      require(found != all.end(), CL_INVALID_PLATFORM, "the platform is not this driver's");
      properties.platform = *found;
      return;
    }
    if (name == CL_CONTEXT_VA_API_DISPLAY_INTEL) {
      if (value != 0) checkDisplay(reinterpret_cast<void*>(value));
      return;
    }
    require(name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE),
            CL_INVALID_PROPERTY, "an unknown property or value");
  });
  return properties;
}

Context* newContext(core::Device& device, ContextProperties properties, Context::Notify notify,
                    void* data) {
  if (notify || core::timeline::isOn()) Watch::want();
  return core::make<Context>(device, std::move(properties.list), notify, data).publish();
}

}  // namespace

cl_context clCreateContext(const cl_context_properties* list, cl_uint count,
                           const cl_device_id* devices, Context::Notify notify, void* data,
                           cl_int* status) {
  return create(status, [&] {
    ContextProperties properties = readContextProperties(list);
    require(devices && count != 0, CL_INVALID_VALUE, "no devices");
    require(notify || !data, CL_INVALID_VALUE, "user data without a callback");
    auto& device = get<core::Device>(devices[0]);
    require(std::count(devices, devices + count, devices[0]) == count &&
                (!properties.platform || properties.platform == &device.platform),
            CL_INVALID_DEVICE, "the devices are not all of the platform");
    return newContext(device, std::move(properties), notify, data);
  });
}

cl_context clCreateContextFromType(const cl_context_properties* list, cl_device_type type,
                                   Context::Notify notify, void* data, cl_int* status) {
  return create(status, [&] {
    ContextProperties properties = readContextProperties(list);
    require(notify || !data, CL_INVALID_VALUE, "user data without a callback");
    core::Device& device = deviceOfType(platformOrDefault(properties.platform), type);
    return newContext(device, std::move(properties), notify, data);
  });
}

cl_int clRetainContext(cl_context handle) { return retain<Context>(handle); }
cl_int clReleaseContext(cl_context handle) { return release<Context>(handle); }

cl_int clGetContextInfo(cl_context handle, cl_context_info name, size_t capacity, void* value,
                        size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Context& context = get<Context>(handle);
    switch (name) {
      case CL_CONTEXT_REFERENCE_COUNT: return context.retainCount();
      case CL_CONTEXT_NUM_DEVICES: return cl_uint{1};
      case CL_CONTEXT_DEVICES: return cl_device_id{&context.device};
      case CL_CONTEXT_PROPERTIES: return context.properties;
      default: unknownQuery();
    }
  });
}

cl_int clSetContextDestructorCallback(cl_context handle,
                                      void(CL_CALLBACK* callback)(cl_context, void*), void* data) {
  return call([&] {
    Context& context = get<Context>(handle);
    require(callback != nullptr, CL_INVALID_VALUE, "no callback");
    context.destructorCallbacks.add(callback, data);
  });
}
