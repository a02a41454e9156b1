#include "sim/node/file.h"

#include <cstdio>

#include "sim/node/sharing.h"

namespace zeppole::sim {
namespace {

// An object's mmap offset is its handle, shifted past the size of any object.
constexpr unsigned kMapOffsetShift = 40;

void copyField(std::string_view text, char* into, __kernel_size_t& length) {
  if (into) text.copy(into, length);
  length = text.size();
}

void version(File& file, drm_version& args) {
  const File::Identity identity = file.identity();
  args.version_major = identity.major;
  args.version_minor = identity.minor;
  args.version_patchlevel = 0;
  copyField(identity.name, args.name, args.name_len);
  copyField(identity.date, args.date, args.date_len);
  copyField(identity.description, args.desc, args.desc_len);
}

void getCapability(File& /*file*/, drm_get_cap& args) {
  require(args.capability != 0 && args.capability <= DRM_CAP_SYNCOBJ_TIMELINE, EINVAL,
          "unknown capability");
  args.value = args.capability == DRM_CAP_SYNCOBJ || args.capability == DRM_CAP_SYNCOBJ_TIMELINE ||
               args.capability == DRM_CAP_TIMESTAMP_MONOTONIC;
  if (args.capability == DRM_CAP_PRIME) args.value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
}

// The kernel keeps user pages pinned while the GPU uses them, even if the process frees them. We
// cannot, so whoever lets go of such an object waits for it.
void releaseObject(Scheduler& scheduler, const Object& object) {
  if (object.isUserMemory) scheduler.wait(object.users);
}

void closeObject(File& file, drm_gem_close& args) {
  releaseObject(file.scheduler, *file.objects.remove(args.handle, EINVAL));
}

constexpr Ioctl kCoreIoctls[] = {
    ZEPPOLE_IOCTL(GEM_CLOSE, closeObject),
    ZEPPOLE_IOCTL(VERSION, version),
    ZEPPOLE_IOCTL(GET_CAP, getCapability),
    ZEPPOLE_IOCTL(PRIME_HANDLE_TO_FD, exportBuffer),
    ZEPPOLE_IOCTL(PRIME_FD_TO_HANDLE, importBuffer),
};

const Ioctl* findIoctl(const File& file, unsigned long request) {
  for (const auto table :
       {file.driverIoctls(), std::span<const Ioctl>(kCoreIoctls), syncObjectIoctls()}) {
    for (const Ioctl& ioctl : table) {
      if (_IOC_NR(ioctl.request) == _IOC_NR(request)) return &ioctl;
    }
  }
  return nullptr;
}

void injectFault(Session& session, const char* call) {
  session.calls.fetch_add(1, std::memory_order_relaxed);
  const int error = session.faults.strikes(call);
  require(error == 0, error, "an injected fault");
}

}  // namespace

int File::ioctl(unsigned long request, void* argument) {
  const Ioctl* found = findIoctl(*this, request);
  if (hardware.session.trace) {
    std::fprintf(stderr, "zeppole-sim: ioctl %#lx %s\n", _IOC_NR(request),
                 found ? found->name : "");
  }
  injectFault(hardware.session, found ? found->name : "");
  require(found != nullptr, EINVAL, "unknown ioctl");
  // Data moves only in the directions that both sides name.
  return found->call(*this, request & (found->request | ~IOC_INOUT), argument);
}

uint64_t File::mapOffset(uint32_t handle) {
  Object& object = *objects.get(handle);
  require(!object.isUserMemory, ENODEV, "user memory cannot be mapped again");
  object.mappable = true;
  return uint64_t{handle} << kMapOffsetShift;
}

void File::map(uint64_t offset, void* address, size_t size) {
  injectFault(hardware.session, "mmap");
  Object& object = *objects.get(offset >> kMapOffsetShift, EINVAL);
  require(object.mappable && offset % (1ULL << kMapOffsetShift) == 0, EINVAL,
          "not the mmap offset of an object");
  // i915 first tries to move the object.
  hardware.check(object.placement.cpuVisible,
                 rule::kBeyondBar.warningIf(hardware.card.driver == KernelDriver::I915), "mmap",
                 "the object may lie in device memory that the CPU cannot reach, where touching it "
                 "raises SIGBUS; it must be created for CPU access");
  object.mapAt(address, 0, size);
}

uint32_t File::createObject(uint64_t size, Placement placement) {
  auto object = std::make_shared<Object>(size);
  placement.cpuVisible |=
      !placement.device || hardware.card.visibleMemoryBytes == hardware.card.memoryBytes;
  object->home = &hardware;
  object->placement = placement;
  return objects.add(std::move(object));
}

void File::release() {
  const auto open = objects.slots();
  for (const auto& object : std::vector(open.begin(), open.end())) {
    if (object) releaseObject(scheduler, *object);
  }
}

}  // namespace zeppole::sim
