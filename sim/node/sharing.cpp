// After Linux's dma-buf.c, sync_file.c and drm_prime.c.
#include "sim/node/sharing.h"

#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>

namespace zeppole::sim {
namespace {

template <class Argument>
Argument& argumentAt(void* pointer) {
  return userValue<Argument>(reinterpret_cast<uint64_t>(pointer));
}

class SyncFile final : public Descriptor {
 public:
  SyncFile(Process& owner, FenceSet held) : fences(std::move(held)), process_(owner) {}

  int ioctl(unsigned long request, void* argument) override {
    switch (request) {
      case SYNC_IOC_MERGE: merge(argumentAt<sync_merge_data>(argument)); return 0;
      case SYNC_IOC_FILE_INFO: describe(argumentAt<sync_file_info>(argument)); return 0;
      default: return ENOTTY;
    }
  }

  const FenceSet fences;

 private:
  void merge(sync_merge_data& args) {
    requireZero(args.flags, args.pad);
    FenceSet both = fences;
    both.add(syncFileFences(process_, args.fd2));
    args.fence = makeSyncFile(process_, std::move(both));
  }

  // It shows its fences as one.
  void describe(sync_file_info& args) const {
    requireZero(args.flags, args.pad);
    const Scheduler& scheduler = process_.scheduler;
    args.status = !scheduler.isSignalled(fences) ? 0 : scheduler.hasFailed(fences) ? -EIO : 1;
    if (args.num_fences != 0) {
      userValue<sync_fence_info>(args.sync_fence_info) = {.status = args.status};
    }
    args.num_fences = 1;
    args.name[0] = '\0';
  }

  Process& process_;
};

class DmaBuffer final : public Descriptor {
 public:
  DmaBuffer(Process& owner, std::shared_ptr<Object> shared)
      : object(std::move(shared)), process_(owner) {}

  int ioctl(unsigned long request, void* argument) override {
    switch (request) {
      case DMA_BUF_IOCTL_SYNC: {
        const uint64_t flags = argumentAt<dma_buf_sync>(argument).flags;
        const FenceSet& fences = conflicts(flags & ~DMA_BUF_SYNC_END);
        if (!(flags & DMA_BUF_SYNC_END)) process_.scheduler.wait(fences);
        return 0;
      }
      case DMA_BUF_IOCTL_EXPORT_SYNC_FILE: {
        auto& args = argumentAt<dma_buf_export_sync_file>(argument);
        args.fd = makeSyncFile(process_, conflicts(args.flags));
        return 0;
      }
      case DMA_BUF_IOCTL_IMPORT_SYNC_FILE: {
        const auto& args = argumentAt<dma_buf_import_sync_file>(argument);
        checkAccess(args.flags);
        const FenceSet& fences = syncFileFences(process_, args.fd);
        object->users.add(fences);
        if (args.flags & DMA_BUF_SYNC_WRITE) object->writer.add(fences);
        return 0;
      }
      default: return ENOTTY;
    }
  }

  void map(uint64_t offset, void* address, size_t size) override {
    object->mapAt(address, offset, size);
  }

  const FenceSet* pollFences(int events) const override {
    return events & POLLOUT ? &object->users : &object->writer;
  }

  const std::shared_ptr<Object> object;

 private:
  static void checkAccess(uint64_t flags) {
    require(flags != 0 && flags <= DMA_BUF_SYNC_RW, EINVAL, "neither reading nor writing");
  }
  const FenceSet& conflicts(uint64_t flags) const {
    checkAccess(flags);
    return flags & DMA_BUF_SYNC_WRITE ? object->users : object->writer;
  }

  Process& process_;
};

}  // namespace

int makeSyncFile(Process& process, FenceSet fences) {
  const int descriptor = process.scheduler.watch(fences);
  return process.adopt(descriptor, std::make_shared<SyncFile>(process, std::move(fences)));
}

const FenceSet& syncFileFences(const Process& process, int descriptor) {
  return process.get<SyncFile>(descriptor).fences;
}

void exportBuffer(File& file, drm_prime_handle& args) {
  require((args.flags & ~(DRM_CLOEXEC | DRM_RDWR)) == 0, EINVAL, "unknown flags");
  const auto& object = file.objects.get(args.handle);
  require(!object->isUserMemory, EINVAL, "user memory cannot be exported");
  require(object->privateTo == 0, EPERM, "the object is private to an address space");
  // The file only gives the size to lseek(); its mappings are of the object.
  const int descriptor = memfd_create("dmabuf", args.flags & DRM_CLOEXEC ? MFD_CLOEXEC : 0);
  args.fd = file.process.adopt(descriptor, std::make_shared<DmaBuffer>(file.process, object));
  require(ftruncate(descriptor, static_cast<off_t>(object->size)) == 0, ENOMEM, "no memory");
}

// A file has one handle for a buffer, however often it imports it.
void importBuffer(File& file, drm_prime_handle& args) {
  require(fcntl(args.fd, F_GETFD) >= 0, EBADF, "no such descriptor");
  const auto& object = file.process.get<DmaBuffer>(args.fd).object;
  const auto slots = file.objects.slots();
  const auto found = std::ranges::find(slots, object);
  args.handle = found == slots.end() ? file.objects.add(object) : found - slots.begin();
}

}  // namespace zeppole::sim
