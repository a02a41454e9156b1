// i915 on other GPUs than Tiger Lake, sharing between GPUs, and injected faults.
#include "utests/node/machine.h"

#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>

namespace zeppole::test {
namespace {

using namespace cmd;

constexpr SemaphoreWait kGate{kData, 1, Compare::Equal};
constexpr drm_i915_gem_memory_class_instance kSystem{I915_MEMORY_CLASS_SYSTEM};
constexpr drm_i915_gem_memory_class_instance kLocal{I915_MEMORY_CLASS_DEVICE};

int parameter(const Client& c, int name) {
  int value = 0;
  const int error = c.call(DRM_IOCTL_I915_GETPARAM, drm_i915_getparam{name, &value});
  return error != 0 ? -error : value;
}

// These give the handle, or a negative errno.
int createWith(const Client& c, const auto& extension, uint32_t flags = 0, uint64_t size = 1) {
  drm_i915_gem_create_ext args{.size = size, .flags = flags, .extensions = address(&extension)};
  const int error = c.call(DRM_IOCTL_I915_GEM_CREATE_EXT, args);
  return error != 0 ? -error : static_cast<int>(args.handle);
}
int createIn(const Client& c, std::vector<drm_i915_gem_memory_class_instance> regions,
             uint32_t flags = 0, uint64_t size = 1) {
  const drm_i915_gem_create_ext_memory_regions list{
      .num_regions = static_cast<uint32_t>(regions.size()), .regions = address(regions.data())};
  return createWith(c, list, flags, size);
}
int createWithPat(const Client& c, uint32_t index) {
  return createWith(c,
                    drm_i915_gem_create_ext_set_pat{{.name = I915_GEM_CREATE_EXT_SET_PAT}, index});
}

int submitAlso(Client& c, uint32_t handle, uint64_t at, uint64_t flags = 0) {
  c.objects.resize(1);
  c.objects.push_back(Client::entry(handle, at, flags));
  return c.submit();
}

bool isReady(int descriptor, short events, int timeout = 0) {
  pollfd entry{descriptor, events};
  return poll(&entry, 1, timeout) == 1 && entry.revents == events;
}

int statusOf(int syncFile) {
  sync_file_info info{};
  ioctl(syncFile, SYNC_IOC_FILE_INFO, &info);
  return info.status;
}

int submitForSyncFile(Client& c) {
  c.submit();
  c.exec.flags |= I915_EXEC_FENCE_OUT;
  c.call(DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, c.exec);
  return static_cast<int>(c.exec.rsvd2 >> 32);
}

TEST(Machine, ShowsEveryGpu) {
  drmDevicePtr devices[9];
  ASSERT_EQ(drmGetDevices2(0, devices, 9), 8);
  drmFreeDevices(devices, 8);
  EXPECT_EQ(parameter(Client(kUnknown), I915_PARAM_CHIPSET_ID), 0x1234);
  EXPECT_EQ(openNode(kDenied), -1);
  EXPECT_EQ(errno, EACCES);
}

TEST(Machine, ReportsFusedUnits) {
  const Client c(kFusedGlk);
  EXPECT_EQ(parameter(c, I915_PARAM_SUBSLICE_MASK), 0b110);
  EXPECT_EQ(parameter(c, I915_PARAM_EU_TOTAL), 11);
  EXPECT_EQ(parameter(c, I915_PARAM_HAS_LLC), 0);
  EXPECT_EQ(parameter(Client(kMtl), I915_PARAM_SUBSLICE_MASK), -EINVAL);
}

TEST(Machine, RefusesWhatI915RefusesOnACard) {
  Client c(kSmallBarDg2);
  const uint32_t handle = c.create();
  EXPECT_EQ(c.call(DRM_IOCTL_I915_GEM_SET_DOMAIN, drm_i915_gem_set_domain{handle, 1}), ENODEV);
  EXPECT_EQ(c.call(DRM_IOCTL_I915_GEM_SET_CACHING, drm_i915_gem_caching{handle}), ENODEV);
  EXPECT_EQ(c.call(DRM_IOCTL_I915_GEM_GET_TILING, drm_i915_gem_get_tiling{handle}), EOPNOTSUPP);
  EXPECT_EQ(c.call(DRM_IOCTL_I915_GEM_MMAP, drm_i915_gem_mmap{handle}), EOPNOTSUPP);
  EXPECT_EQ(c.call(DRM_IOCTL_I915_GEM_MMAP_OFFSET,
                   drm_i915_gem_mmap_offset{.handle = handle, .flags = I915_MMAP_OFFSET_WC}),
            ENODEV);
  EXPECT_EQ(createIn(c, {kLocal, kLocal}), -EINVAL);
  EXPECT_EQ(createIn(c, {kLocal}, I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS), -EINVAL);
  EXPECT_EQ(createIn(c, {kLocal}, 0, 513 << 20), -E2BIG);
  EXPECT_EQ(createWithPat(c, 0), -ENODEV);
  EXPECT_EQ(submitAlso(c, handle, 0x1000, EXEC_OBJECT_CAPTURE), EINVAL);
  EXPECT_EQ(submitAlso(c, createIn(c, {kLocal}), 0x1000), EINVAL);
  expectReport("shared-page-table",
               [&] { EXPECT_EQ(submitAlso(c, createIn(c, {kLocal}, 0, 512 << 20), 0x10000), 0); });
  c.objects.push_back(Client::entry(createIn(c, {kLocal}), 0));
  EXPECT_EQ(c.submit(), ENXIO);
}

TEST(Machine, RefusesWhatI915RefusesOnOtherParts) {
  const Client mtl(kMtl);
  EXPECT_EQ(mtl.call(DRM_IOCTL_I915_GEM_SET_CACHING, drm_i915_gem_caching{1}), EOPNOTSUPP);
  EXPECT_EQ(createWithPat(mtl, 5), -EINVAL);
  EXPECT_EQ(createIn(mtl, {kLocal}), -EINVAL);
  Client ehl(kEhl);
  EXPECT_EQ(submitAlso(ehl, ehl.create(), 1ULL << 36), EINVAL);
  for (const auto& [mask, error] : {std::pair{3U, 0}, {7U, EINVAL}}) {
    const drm_i915_gem_context_param_sseu units{{}, 0, 1, mask, 8, 8};
    EXPECT_EQ(ehl.call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
                       drm_i915_gem_context_param{0, sizeof units, I915_CONTEXT_PARAM_SSEU,
                                                  address(&units)}),
              error);
  }
}

TEST(Machine, ReportsMemoryThatTheCpuCannotUse) {
  const Client card(kSmallBarDg2);
  card.map(createIn(card, {kLocal, kSystem}, I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS), 4096);
  expectReport("beyond-bar", [&] { card.map(createIn(card, {kLocal}), 4096); });
  for (const Gpu gpu : {kFusedGlk, kMtl}) {
    Client c(gpu);
    const uint32_t handle = gpu == kMtl ? createWithPat(c, 0) : c.create();
    EXPECT_EQ(submitAlso(c, handle, 0), 0);
    c.map(handle, 4096);
    expectReport("unsnooped-memory", [&] { c.resubmit(); });
  }
}

TEST(Machine, SharesABufferAndItsFencesBetweenGpus) {
  Client writer(kMtl), reader(kSmallBarDg2);
  uint32_t handle = writer.create(8192), imported = 0, again = 0;
  int buffer = -1;
  ASSERT_EQ(drmPrimeHandleToFD(writer.node, handle, DRM_CLOEXEC | DRM_RDWR, &buffer), 0);
  EXPECT_EQ(lseek(buffer, 0, SEEK_END), 8192);
  ASSERT_EQ(drmPrimeFDToHandle(reader.node, buffer, &imported), 0);
  ASSERT_EQ(drmPrimeFDToHandle(writer.node, buffer, &again), 0);
  EXPECT_EQ(again, handle);

  writer.add(kGate, StoreDataImm{4096, 7});
  ASSERT_EQ(submitAlso(writer, handle, 0, EXEC_OBJECT_WRITE), 0);
  reader.add(CopyMemMem{kData, 4096});
  ASSERT_EQ(submitAlso(reader, imported, 0), 0);
  dma_buf_export_sync_file exported{DMA_BUF_SYNC_WRITE};
  ASSERT_EQ(ioctl(buffer, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &exported), 0);
  EXPECT_FALSE(isReady(buffer, POLLIN) || isReady(exported.fd, POLLIN));

  writer.at(kData) = 1;
  EXPECT_TRUE(isReady(exported.fd, POLLIN, -1) && isReady(buffer, POLLOUT));
  EXPECT_EQ(reader.at(kData), 7U);
  EXPECT_EQ(*static_cast<int*>(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, buffer, 4096)), 7);
  EXPECT_NE(drmPrimeFDToHandle(reader.node, exported.fd, &again), 0);
  close(exported.fd);
  close(buffer);
}

TEST(Machine, OrdersGpusByASyncFile) {
  Client first(kMtl), second(kEhl);
  first.add(kGate);
  const int syncFile = submitForSyncFile(first);
  second.exec.flags |= I915_EXEC_FENCE_IN;
  second.exec.rsvd2 = syncFile;
  ASSERT_EQ(second.submit(), 0);
  uint32_t sync = second.createSync();
  ASSERT_EQ(drmSyncobjImportSyncFile(second.node, sync, syncFile), 0);
  EXPECT_EQ(drmSyncobjWait(second.node, &sync, 1, 0, 0, nullptr), -ETIME);
  EXPECT_EQ(second.wait(1'000'000), ETIME);
  EXPECT_EQ(statusOf(syncFile), 0);
  first.at(kData) = 1;
  EXPECT_EQ(second.wait(), 0);
  EXPECT_EQ(statusOf(syncFile), 1);
  close(syncFile);
}

TEST(Machine, FailsTheChosenCalls) {
  const Client c(kMtl);
  const int64_t handles = session().handles;
  session().faults.failCall(2, ENOMEM, "CREATE", 1);
  std::vector<bool> created(4);
  for (auto&& each : created) each = c.wait() == 0 && c.create() != 0;
  EXPECT_EQ(created, (std::vector{true, false, false, true}));
  EXPECT_EQ(session().handles, handles + 2);
}

TEST(Machine, LosesABatchToAnInjectedHang) {
  Client c(kMtl);
  c.add(Atomic{.address = kData, .operation = 5});
  session().faults.hang.set(2);
  const int syncFile = submitForSyncFile(c);
  EXPECT_EQ(c.wait(), 0);
  EXPECT_EQ(c.at(kData), 1U);
  EXPECT_EQ(statusOf(syncFile), -EIO);
  drm_i915_reset_stats stats{};
  c.call(DRM_IOCTL_I915_GET_RESET_STATS, stats);
  EXPECT_EQ(stats.batch_active, 1U);
  close(syncFile);
}

TEST(Machine, DropsWorkWhenItIsUnplugged) {
  Client c(kMtl);
  c.add(kGate);
  const int syncFile = submitForSyncFile(c);
  session().faults.unplug.set(1);
  EXPECT_EQ(c.wait(), ENODEV);
  EXPECT_EQ(openNode(kMtl), -1);
  EXPECT_TRUE(isReady(syncFile, POLLIN, -1));
  EXPECT_EQ(statusOf(syncFile), -EIO);
  session().faults.unplugged = false;
  close(syncFile);
}

}  // namespace
}  // namespace zeppole::test
