// The node as a program under zeppole-sim sees it: discovery, descriptors, memory and ordering.
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include <bit>
#include <thread>

#include "utests/node/client.h"

namespace zeppole::test {
namespace {

using namespace cmd;

constexpr SemaphoreWait kGate{kData, 1, Compare::Equal};
constexpr int64_t kNever = INT64_MAX;

TEST(Node, IsFoundByLibdrm) {
  drmDevicePtr devices[4];
  ASSERT_EQ(drmGetDevices2(DRM_DEVICE_GET_PCI_REVISION, devices, 4), 1);
  EXPECT_STREQ(devices[0]->nodes[DRM_NODE_RENDER], kNodePath);
  EXPECT_EQ(devices[0]->deviceinfo.pci->vendor_id, 0x8086);
  EXPECT_EQ(devices[0]->businfo.pci->dev, 2);

  const Client c;
  int id = 0;
  c.call(DRM_IOCTL_I915_GETPARAM, drm_i915_getparam{I915_PARAM_CHIPSET_ID, &id});
  EXPECT_EQ(id, devices[0]->deviceinfo.pci->device_id);
  ASSERT_EQ(drmGetDevice2(c.node, DRM_DEVICE_GET_PCI_REVISION, &devices[1]), 0);
  EXPECT_TRUE(drmDevicesEqual(devices[0], devices[1]));
  drmFreeDevices(devices, 2);
  drmVersionPtr version = drmGetVersion(c.node);
  EXPECT_STREQ(version->name, "i915");
  drmFreeVersion(version);
}

TEST(Node, LooksLikeACharacterDevice) {
  const char* byPath = "/dev/dri/by-path/pci-0000:00:02.0-render";
  struct stat status{};
  ASSERT_EQ(stat(byPath, &status), 0);
  EXPECT_TRUE(S_ISCHR(status.st_mode));
  EXPECT_EQ(status.st_rdev, makedev(226, 128));
  char resolved[PATH_MAX];
  EXPECT_STREQ(realpath(byPath, resolved), kNodePath);
  EXPECT_EQ(open("/dev/dri/renderD129", O_RDWR), -1);
}

TEST(Node, ReportsItsTopology) {
  const Client c;
  alignas(8) uint8_t bytes[256]{};
  drm_i915_query_item item{DRM_I915_QUERY_TOPOLOGY_INFO, sizeof bytes, 0, address(bytes)};
  ASSERT_EQ(c.call(DRM_IOCTL_I915_QUERY, drm_i915_query{1, 0, address(&item)}), 0);
  const auto* info = reinterpret_cast<drm_i915_query_topology_info*>(bytes);
  int units = 0;
  for (int i = sizeof *info + info->eu_offset; i < item.length; ++i)
    units += std::popcount(bytes[i]);
  EXPECT_EQ(units, 96);
  EXPECT_EQ(info->data[info->subslice_offset], 0x3f);
}

TEST(Node, SharesHandlesBetweenDuplicatesButNotBetweenOpens) {
  Client c;
  const uint32_t handle = c.create();
  const int first = c.node;
  c.node = fcntl(first, F_DUPFD_CLOEXEC, 3);
  close(first);
  EXPECT_EQ(c.call(DRM_IOCTL_I915_GEM_BUSY, drm_i915_gem_busy{handle}), 0);
  EXPECT_EQ(Client().call(DRM_IOCTL_I915_GEM_BUSY, drm_i915_gem_busy{handle}), ENOENT);
  const int other = open("/dev/null", O_RDONLY);
  dup2(other, c.node);
  close(other);
  EXPECT_EQ(c.call(DRM_IOCTL_I915_GEM_BUSY, drm_i915_gem_busy{handle}), ENOTTY);
}

TEST(Node, KeepsAMappingAfterItsObjectIsClosed) {
  const Client c;
  const uint32_t handle = c.create();
  auto* first = static_cast<volatile int*>(c.map(handle, 4096));
  auto* second = static_cast<volatile int*>(c.map(handle, 4096));
  ASSERT_EQ(drmCloseBufferHandle(c.node, handle), 0);
  *first = 7;
  EXPECT_EQ(*second, 7);
  EXPECT_EQ(*static_cast<int*>(c.map(c.create(), 4096)), 0);
}

TEST(Node, WritesIntoUserMemory) {
  alignas(4096) static uint32_t page[1024];
  Client c;
  c.objects.push_back(c.entry(c.wrap(page), 4096, EXEC_OBJECT_WRITE));
  c.add(StoreDataImm{4096 + 8, 5});
  ASSERT_EQ(c.submit(), 0);
  ASSERT_EQ(c.wait(), 0);
  EXPECT_EQ(page[2], 5U);
}

TEST(Node, RunsAsynchronously) {
  Client c;
  c.add(kGate, StoreDataImm{kData + 4, 1});
  ASSERT_EQ(c.submit(), 0);
  drm_i915_gem_busy busy{c.objects[0].handle};
  c.call(DRM_IOCTL_I915_GEM_BUSY, busy);
  EXPECT_EQ(busy.busy, 0x10000U);
  EXPECT_EQ(c.wait(0), ETIME);
  EXPECT_EQ(c.wait(1'000'000), ETIME);
  c.at(kData) = 1;
  EXPECT_EQ(c.wait(kNever), 0);
  EXPECT_EQ(c.at(kData + 4), 1U);
}

// One context waits at the gate, and another holds the batch that opens it.
void submitGateAndOpener(Client& c, uint64_t sharedFlags) {
  c.objects.push_back(c.entry(c.create(), 4096, sharedFlags));
  c.add(kGate, BatchBufferEnd{}, Noop{}, StoreDataImm{kData, 1});
  ASSERT_EQ(c.submit(), 0);
  c.exec.batch_start_offset = 24;
  c.exec.rsvd1 = c.createContext();
  ASSERT_EQ(c.resubmit(), 0);
}

TEST(Node, LetsContextsOvertakeEachOther) {
  Client c;
  submitGateAndOpener(c, 0);
  EXPECT_EQ(c.wait(), 0);
}

TEST(Node, OrdersContextsThatWriteOneObject) {
  Client c;
  submitGateAndOpener(c, EXEC_OBJECT_WRITE);
  EXPECT_EQ(c.wait(20'000'000), ETIME);
  c.at(kData) = 1;
  EXPECT_EQ(c.wait(), 0);
}

TEST(Node, SignalsTimelinePointsInOrder) {
  Client c;
  uint32_t timeline = c.createSync(), binary = c.createSync();
  uint64_t point = 5, later = 9, reached = 0;
  const drm_i915_gem_exec_fence fence{timeline, I915_EXEC_FENCE_SIGNAL};
  const drm_i915_gem_execbuffer_ext_timeline_fences extension{
      {}, 1, address(&fence), address(&point)};
  c.exec.flags |= I915_EXEC_USE_EXTENSIONS;
  c.exec.cliprects_ptr = address(&extension);
  c.add(kGate);
  ASSERT_EQ(c.submit(), 0);
  ASSERT_EQ(drmSyncobjTimelineSignal(c.node, &timeline, &later, 1), 0);
  ASSERT_EQ(drmSyncobjTransfer(c.node, binary, 0, timeline, 3, 0), 0);
  drmSyncobjQuery(c.node, &timeline, &reached, 1);
  EXPECT_EQ(reached, 0U);
  EXPECT_EQ(drmSyncobjWait(c.node, &binary, 1, 0, 0, nullptr), -ETIME);

  c.at(kData) = 1;
  EXPECT_EQ(drmSyncobjTimelineWait(c.node, &timeline, &later, 1, kNever, 0, nullptr), 0);
  EXPECT_EQ(drmSyncobjWait(c.node, &binary, 1, 0, 0, nullptr), 0);
  drmSyncobjQuery(c.node, &timeline, &reached, 1);
  EXPECT_EQ(reached, later);
}

TEST(Node, WakesAWaitForSubmission) {
  const Client c;
  uint32_t handles[] = {c.createSync(), c.createSync()}, first = 0;
  const std::jthread signaller([&] { drmSyncobjSignal(c.node, &handles[1], 1); });
  EXPECT_EQ(
      drmSyncobjWait(c.node, handles, 2, kNever, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT, &first),
      0);
  EXPECT_EQ(first, 1U);
}

TEST(Node, StampsBatchesWithTheClockThatItReads) {
  Client c;
  drm_i915_reg_read before{kTimestampRegister | I915_REG_READ_8B_WA}, after = before;
  c.call(DRM_IOCTL_I915_REG_READ, before);
  c.add(StoreRegisterMem{kTimestampRegister, kData});
  c.submit();
  c.wait();
  c.call(DRM_IOCTL_I915_REG_READ, after);
  EXPECT_GT(after.val, before.val);
  EXPECT_LE(static_cast<uint32_t>(c.at(kData) - before.val), after.val - before.val);
}

TEST(Node, WorksInAForkedChild) {
  Client parent;
  parent.submit();
  parent.wait();
  const pid_t child = fork();
  if (child == 0) {
    close(parent.node);
    Client c;
    c.add(StoreDataImm{kData, 42});
    c.submit();
    c.wait();
    _exit(c.at(kData));
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 42);
  EXPECT_EQ(parent.resubmit(), 0);
}

}  // namespace
}  // namespace zeppole::test
