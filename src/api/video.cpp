// cl_intel_va_api_media_sharing. A plane of a surface becomes an image over its exported dma-buf.
#include "src/api/video.h"

#include <dlfcn.h>
#include <drm_fourcc.h>
#include <va/va_backend.h>
#include <va/va_drmcommon.h>

#include "src/api/external_memory.h"
#include "src/api/image.h"
#include "src/api/platform.h"
#include "src/drm/file.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Context;
using core::Memory;
using core::Queue;
using core::Ref;

namespace {

// An application that has a display has loaded libva, so the driver never needs to.
#define LIBVA(function) reinterpret_cast<decltype(&(function))>(findInLibva(#function))

void* findInLibva(const char* name) {
  void* library = dlopen("libva.so.2", RTLD_LAZY | RTLD_NOLOAD);
  void* function = library ? dlsym(library, name) : nullptr;
  if (library) dlclose(library);
  require(function != nullptr, CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL, "libva is not loaded");
  return function;
}

struct SurfaceFormat {
  uint32_t fourcc;
  cl_channel_type type;
  cl_channel_order first;
  cl_channel_order second = 0;  // of half the width and height
};

constexpr SurfaceFormat kSurfaceFormats[] = {
    {VA_FOURCC_NV12, CL_UNORM_INT8, CL_R, CL_RG},  {VA_FOURCC_P010, CL_UNORM_INT16, CL_R, CL_RG},
    {VA_FOURCC_P016, CL_UNORM_INT16, CL_R, CL_RG}, {VA_FOURCC_RGBA, CL_UNORM_INT8, CL_RGBA},
    {VA_FOURCC_BGRA, CL_UNORM_INT8, CL_BGRA},
};

cl_context_properties propertyOf(const Context& context, cl_context_properties name) {
  for (size_t i = 0; i + 1 < context.properties.size(); i += 2) {
    if (context.properties[i] == name) return context.properties[i + 1];
  }
  return 0;
}

VADisplay displayOf(const Context& context) {
  const cl_context_properties display = propertyOf(context, CL_CONTEXT_VA_API_DISPLAY_INTEL);
  require(display != 0, CL_INVALID_CONTEXT, "the context was made without a VA-API display");
  return reinterpret_cast<VADisplay>(display);
}

bool driverSynchronises(const Context& context) {
  return propertyOf(context, CL_CONTEXT_INTEROP_USER_SYNC) == CL_FALSE;
}

cmd::Tiling tilingOf(const Device& model, uint64_t modifier) {
  if (modifier == DRM_FORMAT_MOD_LINEAR) return cmd::Tiling::Linear;
  if (modifier == I915_FORMAT_MOD_X_TILED) return cmd::Tiling::X;
  require(modifier ==
              (model.isa >= IsaFamily::XeHpg ? I915_FORMAT_MOD_4_TILED : I915_FORMAT_MOD_Y_TILED),
          CL_INVALID_VA_API_MEDIA_SURFACE_INTEL,
          "the surface is compressed, or tiled in an unknown way");
  return cmd::Tiling::Y;
}

Ref<Memory> importPlane(Context& context, cl_mem_flags flags,
                        const VADRMPRIMESurfaceDescriptor& surface, cl_uint plane) {
  const auto* known = std::ranges::find(kSurfaceFormats, surface.fourcc, &SurfaceFormat::fourcc);
  require(known != std::end(kSurfaceFormats), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "the surface's format is not NV12, P010, P016, RGBA or BGRA");
  require(plane < (known->second != 0 ? 2 : 1) && plane < surface.num_layers, CL_INVALID_VALUE,
          "the surface has no such plane");
  const cl_image_format format{plane == 0 ? known->first : known->second, known->type};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, (surface.width + plane) >> plane,
                            (surface.height + plane) >> plane};
  const auto& layer = surface.layers[plane];
  const auto& object = surface.objects[layer.object_index[0]];

  Memory::Image image = describeImage(&format, &shape, flags);
  image.layout.tiling = tilingOf(context.device.gpu.model, object.drm_format_modifier);
  image.layout.rowPitch = layer.pitch[0];
  image.layout.choosePitches(context.device.gpu.model);
  image.hostPitches = {image.layout.rowPitch, image.layout.slicePitch};
  require(image.layout.tiling == cmd::Tiling::Linear || layer.offset[0] % gpu::kTileBytes == 0,
          CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "the plane does not start on a tile");
  return Memory::externalImage(context, flags, CL_MEM_OBJECT_IMAGE2D, image, object.fd,
                               layer.offset[0]);
}

std::vector<Ref<Memory>> planesOf(const Queue& queue, cl_uint count, const cl_mem* list,
                                  bool acquired) {
  displayOf(*queue.context);
  require((count == 0) == (list == nullptr), CL_INVALID_VALUE, "the list and its length disagree");
  std::vector<Ref<Memory>> planes;
  for (cl_mem handle : std::span(list, count)) {
    Memory& memory = getMemory(queue, handle);
    require(memory.video.has_value(), CL_INVALID_MEM_OBJECT, "not a plane of a VA-API surface");
    require(!acquired || memory.video->acquired, CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL,
            "the surface is not acquired");
    require(acquired || !memory.video->acquired, CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL,
            "the surface is acquired already");
    planes.emplace_back(memory);
  }
  return planes;
}

}  // namespace

VADisplay zeppole::api::checkDisplay(void* display) {
  require(LIBVA(vaDisplayIsValid)(display) != 0, CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL,
          "not a VA-API display");
  return display;
}

const Memory::VideoPlane& zeppole::api::videoPlaneOf(const Memory& memory) {
  require(memory.video.has_value(), CL_INVALID_VA_API_MEDIA_SURFACE_INTEL,
          "not a plane of a VA-API surface");
  return *memory.video;
}

cl_int clGetDeviceIDsFromVA_APIMediaAdapterINTEL(cl_platform_id handle,
                                                 cl_va_api_device_source_intel source,
                                                 void* display, cl_va_api_device_set_intel set,
                                                 cl_uint capacity, cl_device_id* devices,
                                                 cl_uint* count) {
  return call([&] {
    core::Platform& platform = get<core::Platform>(handle);
    require(source == CL_VA_API_DISPLAY_INTEL && (set == CL_PREFERRED_DEVICES_FOR_VA_API_INTEL ||
                                                  set == CL_ALL_DEVICES_FOR_VA_API_INTEL),
            CL_INVALID_VALUE, "an unknown source or set of devices");
    require(devices ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "no room for a result");
    if (count) *count = 0;
    core::Device& device = deviceOfType(platform, CL_DEVICE_TYPE_GPU);
    const VADriverContext& driver =
        *static_cast<VADisplayContextP>(checkDisplay(display))->pDriverContext;
    const auto* node = static_cast<const drm_state*>(driver.drm_state);
    require(node && drm::locationOf(node->fd) == device.gpu.properties().location,
            CL_DEVICE_NOT_FOUND, "the display is on another GPU");
    if (devices) devices[0] = &device;
    if (count) *count = 1;
  });
}

cl_mem clCreateFromVA_APIMediaSurfaceINTEL(cl_context handle, cl_mem_flags flags,
                                           VASurfaceID* surface, cl_uint plane, cl_int* status) {
  return create(status, [&] {
    Context& context = get<Context>(handle);
    VADisplay display = displayOf(context);
    require(flags == CL_MEM_READ_WRITE || flags == CL_MEM_READ_ONLY || flags == CL_MEM_WRITE_ONLY,
            CL_INVALID_VALUE, "the flags are not one kind of kernel access");
    VADRMPRIMESurfaceDescriptor exported{};
    require(surface && LIBVA(vaExportSurfaceHandle)(
                           display, *surface, VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2,
                           VA_EXPORT_SURFACE_READ_WRITE | VA_EXPORT_SURFACE_SEPARATE_LAYERS,
                           &exported) == VA_STATUS_SUCCESS,
            CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "the video driver does not export the surface");
    std::array<drm::File, std::size(exported.objects)> files;
    for (uint32_t i = 0; i < exported.num_objects; ++i)
      files[i] = drm::File(exported.objects[i].fd);

    const Ref<Memory> image = importPlane(context, flags, exported, plane);
    image->video = {*surface, plane};
    return image.publish();
  });
}

cl_int clEnqueueAcquireVA_APIMediaSurfacesINTEL(cl_command_queue handle, cl_uint count,
                                                const cl_mem* list, cl_uint waitCount,
                                                const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    const auto planes = planesOf(queue, count, list, false);
    const core::Command acquire =
        command(queue, CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL, waitCount, waitList, event);
    // A frame that failed to decode is still there to be read, so the status is of no use.
    if (driverSynchronises(*queue.context)) {
      for (const auto& plane : planes)
        LIBVA(vaSyncSurface)(displayOf(*queue.context), plane->video->surface);
    }
    enqueueAcquire(acquire, planes);
    for (const auto& plane : planes) plane->video->acquired = true;
  });
}

// The video driver cannot wait for us, so the call does, unless the application will.
cl_int clEnqueueReleaseVA_APIMediaSurfacesINTEL(cl_command_queue handle, cl_uint count,
                                                const cl_mem* list, cl_uint waitCount,
                                                const cl_event* waitList, cl_event* event) {
  return call([&] {
    Queue& queue = get<Queue>(handle);
    const auto planes = planesOf(queue, count, list, true);
    queue.scheduler().enqueue(command(queue, CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL,
                                      waitCount, waitList, event,
                                      driverSynchronises(*queue.context)));
    for (const auto& plane : planes) plane->video->acquired = false;
  });
}
