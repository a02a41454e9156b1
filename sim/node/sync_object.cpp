// Sync objects, with the behaviour of Linux's drm_syncobj.c.
#include <sys/eventfd.h>

#include "sim/node/sharing.h"

namespace zeppole::sim {

const FenceSet* SyncObject::find(uint64_t point) const {
  if (points_.empty()) return nullptr;
  const auto found = point == 0 ? std::prev(points_.end()) : points_.lower_bound(point);
  return found == points_.end() ? nullptr : &found->second;
}

void SyncObject::set(const Scheduler& scheduler, uint64_t point, FenceSet fences) {
  if (point == 0) points_.clear();
  if (!points_.empty()) {
    fences.add(points_.rbegin()->second);
    point = std::max(point, points_.rbegin()->first);
  }
  points_[point] = std::move(fences);
  // The last signalled point answers for all before it.
  while (points_.size() > 1 && scheduler.isSignalled(std::next(points_.begin())->second)) {
    points_.erase(points_.begin());
  }
}

uint64_t SyncObject::lastPoint(const Scheduler& scheduler, bool signalled) const {
  for (auto it = points_.rbegin(); it != points_.rend(); ++it) {
    if (!signalled || scheduler.isSignalled(it->second)) return it->first;
  }
  return 0;
}

namespace {

// A sync object with the point that an ioctl names for it.
struct Target {
  std::shared_ptr<SyncObject> object;
  uint64_t point;
  std::optional<FenceSet> fences;  // a wait keeps those that it first finds
};

std::vector<Target> findTargets(File& file, uint64_t handles, uint64_t points, uint32_t count) {
  std::vector<Target> targets;
  for (const uint32_t handle : userArray<uint32_t>(handles, count)) {
    const uint64_t point = points ? userArray<uint64_t>(points, count)[targets.size()] : 0;
    targets.push_back({file.syncObjects.get(handle), point});
  }
  return targets;
}

void create(File& file, drm_syncobj_create& args) {
  require((args.flags & ~DRM_SYNCOBJ_CREATE_SIGNALED) == 0, EINVAL, "unknown flags");
  auto object = std::make_shared<SyncObject>();
  if (args.flags != 0) object->set(file.scheduler, 0, {});
  args.handle = file.syncObjects.add(std::move(object));
}

void destroy(File& file, drm_syncobj_destroy& args) {
  require(args.pad == 0, EINVAL, "padding is not zero");
  file.syncObjects.remove(args.handle, EINVAL);
}

int waitForTargets(File& file, auto& args, uint64_t points, uint32_t knownFlags) {
  require((args.flags & ~knownFlags) == 0, EINVAL, "unknown flags");
  auto targets = findTargets(file, args.handles, points, args.count_handles);
  if (targets.empty()) return 0;
  const bool onlyAvailable = args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE;
  const bool maySubmitLater =
      onlyAvailable || (args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT);
  for (const Target& target : targets) {
    require(maySubmitLater || target.object->find(target.point), EINVAL, "nothing was submitted");
  }
  const auto reached = [&] {
    size_t count = 0;
    for (Target& target : targets) {
      const FenceSet* fences = target.fences ? nullptr : target.object->find(target.point);
      if (fences) target.fences = *fences;
      if (!target.fences || !(onlyAvailable || file.scheduler.isSignalled(*target.fences)))
        continue;
      if (count++ == 0) args.first_signaled = &target - targets.data();
    }
    return args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? count == targets.size() : count > 0;
  };
  const Clock::time_point deadline{std::chrono::nanoseconds(args.timeout_nsec)};
  return file.scheduler.waitUntil(deadline, reached) ? 0 : ETIME;
}

constexpr uint32_t kWaitFlags =
    DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;

int waitBinary(File& file, drm_syncobj_wait& args) {
  return waitForTargets(file, args, 0, kWaitFlags);
}

int waitTimeline(File& file, drm_syncobj_timeline_wait& args) {
  return waitForTargets(file, args, args.points,
                        kWaitFlags | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE);
}

void reset(File& file, drm_syncobj_array& args) {
  require(args.pad == 0 && args.count_handles != 0, EINVAL, "padding set, or no handles");
  for (const Target& target : findTargets(file, args.handles, 0, args.count_handles)) {
    target.object->reset();
  }
}

void signalTimeline(File& file, drm_syncobj_timeline_array& args) {
  require(args.flags == 0 && args.count_handles != 0, EINVAL, "flags set, or no handles");
  for (const Target& target : findTargets(file, args.handles, args.points, args.count_handles)) {
    target.object->set(file.scheduler, target.point, {});
  }
  file.scheduler.wakeWaiters();
}

void signalBinary(File& file, drm_syncobj_array& args) {
  drm_syncobj_timeline_array atZero{args.handles, 0, args.count_handles, args.pad};
  signalTimeline(file, atZero);
}

void query(File& file, drm_syncobj_timeline_array& args) {
  require((args.flags & ~DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED) == 0 && args.count_handles != 0,
          EINVAL, "unknown flags, or no handles");
  const auto targets = findTargets(file, args.handles, 0, args.count_handles);
  std::ranges::transform(targets, userArray<uint64_t>(args.points, targets.size()).begin(),
                         [&](const Target& target) {
                           return target.object->lastPoint(file.scheduler, args.flags == 0);
                         });
}

void transfer(File& file, drm_syncobj_transfer& args) {
  require(args.pad == 0, EINVAL, "padding is not zero");
  const auto to = file.syncObjects.get(args.dst_handle);
  const auto from = file.syncObjects.get(args.src_handle);
  if (args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT) {
    require(file.scheduler.waitUntil(Clock::now() + std::chrono::seconds(5),
                                     [&] { return from->find(args.src_point) != nullptr; }),
            ETIME, "nothing was submitted in time");
  }
  const FenceSet* fences = from->find(args.src_point);
  require(fences != nullptr, EINVAL, "nothing was submitted");
  to->set(file.scheduler, args.dst_point, *fences);
  file.scheduler.wakeWaiters();
}

struct SharedSyncObject final : Descriptor {
  explicit SharedSyncObject(std::shared_ptr<SyncObject> shared) : object(std::move(shared)) {}
  std::shared_ptr<SyncObject> object;
};

void exportObject(File& file, drm_syncobj_handle& args) {
  require(args.pad == 0 && args.flags <= DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE, EINVAL,
          "padding set, or unknown flags");
  const auto& object = file.syncObjects.get(args.handle, args.flags ? ENOENT : EINVAL);
  if (args.flags == 0) {
    args.fd =
        file.process.adopt(eventfd(0, EFD_CLOEXEC), std::make_shared<SharedSyncObject>(object));
    return;
  }
  const FenceSet* fences = object->find(0);
  require(fences != nullptr, EINVAL, "nothing was submitted");
  args.fd = makeSyncFile(file.process, *fences);
}

void importObject(File& file, drm_syncobj_handle& args) {
  require(args.pad == 0 && args.flags <= DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE, EINVAL,
          "padding set, or unknown flags");
  if (args.flags == 0) {
    args.handle = file.syncObjects.add(file.process.get<SharedSyncObject>(args.fd).object);
    return;
  }
  const FenceSet& fences = syncFileFences(file.process, args.fd);
  file.syncObjects.get(args.handle)->set(file.scheduler, 0, fences);
  file.scheduler.wakeWaiters();
}

}  // namespace

std::span<const Ioctl> syncObjectIoctls() {
  static constexpr Ioctl kIoctls[] = {
      ZEPPOLE_IOCTL(SYNCOBJ_WAIT, waitBinary),
      ZEPPOLE_IOCTL(SYNCOBJ_TIMELINE_WAIT, waitTimeline),
      ZEPPOLE_IOCTL(SYNCOBJ_CREATE, create),
      ZEPPOLE_IOCTL(SYNCOBJ_DESTROY, destroy),
      ZEPPOLE_IOCTL(SYNCOBJ_RESET, reset),
      ZEPPOLE_IOCTL(SYNCOBJ_SIGNAL, signalBinary),
      ZEPPOLE_IOCTL(SYNCOBJ_TIMELINE_SIGNAL, signalTimeline),
      ZEPPOLE_IOCTL(SYNCOBJ_QUERY, query),
      ZEPPOLE_IOCTL(SYNCOBJ_TRANSFER, transfer),
      ZEPPOLE_IOCTL(SYNCOBJ_HANDLE_TO_FD, exportObject),
      ZEPPOLE_IOCTL(SYNCOBJ_FD_TO_HANDLE, importObject),
  };
  return kIoctls;
}

}  // namespace zeppole::sim
