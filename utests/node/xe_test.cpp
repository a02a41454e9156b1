// The xe kernel driver. The errors are those of Linux 6.12.
#include <xe_drm.h>

#include "utests/node/machine.h"

namespace zeppole::test {
namespace {

using namespace cmd;

constexpr SemaphoreWait kGate{kData, 1, Compare::Equal};
constexpr uint64_t kFence = kData + 64, kOther = 0x10'0000;
constexpr uint32_t kMissing = 999, kVram = 2;
alignas(4096) uint32_t pages[3][1024];

drm_xe_sync userFence(uint64_t at, uint64_t value = 1) {
  drm_xe_sync sync{.type = DRM_XE_SYNC_TYPE_USER_FENCE, .flags = DRM_XE_SYNC_FLAG_SIGNAL};
  sync.addr = at;
  sync.timeline_value = value;
  return sync;
}

drm_xe_sync syncObject(uint32_t handle, uint32_t flags, uint32_t type = DRM_XE_SYNC_TYPE_SYNCOBJ) {
  drm_xe_sync sync{.type = type, .flags = flags};
  sync.addr = handle;
  return sync;
}

// An address space with one mapped object, and a queue. It keeps the arguments that made them, for
// a test to alter and send again.
struct XeClient : Scene {
  explicit XeClient(Gpu gpu = kBmg, uint32_t vmFlags = 0) : node(openNode(gpu)) {
    vm.flags = vmFlags;
    call(DRM_IOCTL_XE_VM_CREATE, vm);
    create();
    drm_xe_gem_mmap_offset offset{.handle = object.handle};
    call(DRM_IOCTL_XE_GEM_MMAP_OFFSET, offset);
    memory = static_cast<std::byte*>(
        mmap(nullptr, kSceneBytes, PROT_READ | PROT_WRITE, MAP_SHARED, node, offset.offset));
    op.obj = object.handle;
    op.pat_index = gpu == kBmg ? 2 : 0;
    op.range = kSceneBytes;
    op.addr = kBase;
    bind();
    queue.vm_id = vm.vm_id;
    createQueue();
  }
  XeClient(const XeClient&) = delete;
  ~XeClient() {
    close(node);
    munmap(memory, kSceneBytes);
  }

  int call(unsigned long request, auto&& arguments) const {
    return ioctl(node, request, &arguments) == 0 ? 0 : errno;
  }
  int create() {
    object.handle = 0;
    return call(DRM_IOCTL_XE_GEM_CREATE, object);
  }
  int createInVram(uint64_t size, uint32_t flags = 0) {
    object = {
        .size = size, .placement = kVram, .flags = flags, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WC};
    const int error = create();
    op.obj = object.handle;
    return error;
  }
  int createQueue() { return call(DRM_IOCTL_XE_EXEC_QUEUE_CREATE, queue); }
  int bindWith(std::vector<drm_xe_sync> syncs) {
    drm_xe_vm_bind args{.vm_id = vm.vm_id, .num_binds = 1};
    args.bind = op;
    args.num_syncs = syncs.size();
    args.syncs = address(syncs.data());
    return call(DRM_IOCTL_XE_VM_BIND, args);
  }
  int bind() { return bindWith({userFence(address(&bound), bound + 1)}); }
  XeClient& change(uint32_t operation, uint64_t at, uint64_t size, const void* user = nullptr) {
    op.obj = 0;
    op.op = operation;
    op.addr = at;
    op.range = size;
    op.userptr = address(user);
    return *this;
  }
  int submit(std::vector<drm_xe_sync> syncs = {userFence(kFence)}) {
    if (!dwords.empty() || at(kBase) == 0) finish(memory);
    dwords.clear();
    return call(DRM_IOCTL_XE_EXEC,
                drm_xe_exec{0, queue.exec_queue_id, static_cast<uint32_t>(syncs.size()),
                            address(syncs.data()), kBase, 1});
  }
  int waitFor(const void* fence, uint64_t value, int64_t timeout = -1) const {
    return call(DRM_IOCTL_XE_WAIT_USER_FENCE,
                drm_xe_wait_user_fence{0, address(fence), DRM_XE_UFENCE_WAIT_OP_GTE, 0, 0, value,
                                       ~0ULL, timeout, queue.exec_queue_id});
  }
  int wait(int64_t timeout = -1) const { return waitFor(memory + (kFence - kBase), 1, timeout); }
  uint32_t createSync() const {
    uint32_t handle = 0;
    drmSyncobjCreate(node, 0, &handle);
    return handle;
  }
  std::atomic_ref<uint32_t> at(uint64_t gpuAddress) const {
    return std::atomic_ref(*reinterpret_cast<uint32_t*>(memory + (gpuAddress - kBase)));
  }

  int node;
  drm_xe_vm_create vm{};
  drm_xe_gem_create object{
      .size = kSceneBytes, .placement = 1, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WB};
  drm_xe_vm_bind_op op{};
  drm_xe_engine_class_instance engine{DRM_XE_ENGINE_CLASS_COMPUTE};
  drm_xe_exec_queue_create queue{.width = 1, .num_placements = 1, .instances = address(&engine)};
  uint64_t bound = 0;
  std::byte* memory;
};

int createVm(XeClient& c, uint32_t flags) {
  return c.call(DRM_IOCTL_XE_VM_CREATE, drm_xe_vm_create{.flags = flags});
}

int createQueueWith(XeClient& c, uint32_t property, uint64_t value) {
  const drm_xe_ext_set_property extension{.property = property, .value = value};
  c.queue.extensions = address(&extension);
  return c.createQueue();
}

struct Attempt {
  Gpu gpu;
  uint32_t vmFlags;
  int error, line;
  int (*run)(XeClient& c);
};

#define ON(gpu, flags, error, ...)                                \
  Attempt {                                                       \
    gpu, flags, error, __LINE__, [](XeClient& c) { __VA_ARGS__; } \
  }
#define CALL(error, ...) ON(kBmg, 0, error, return __VA_ARGS__)
#define CREATE(error, ...) ON(kBmg, 0, error, __VA_ARGS__; return c.create())
#define BIND(error, ...) ON(kBmg, 0, error, __VA_ARGS__; return c.bind())
#define QUEUE(error, ...) ON(kBmg, 0, error, __VA_ARGS__; return c.createQueue())
constexpr uint32_t kLong = DRM_XE_VM_CREATE_FLAG_LR_MODE,
                   kFaulting = DRM_XE_VM_CREATE_FLAG_FAULT_MODE;
constexpr uint32_t kSignal = DRM_XE_SYNC_FLAG_SIGNAL, kUser = DRM_XE_VM_BIND_OP_MAP_USERPTR;

// clang-format off
const Attempt kAttempts[] = {
  CALL(EINVAL, c.call(DRM_IOCTL_XE_DEVICE_QUERY, drm_xe_device_query{.query = 99})),
  CALL(EINVAL, c.call(DRM_IOCTL_XE_DEVICE_QUERY, drm_xe_device_query{.size = 4096, .data = address(pages)})),
  CREATE(0, ),
  CREATE(EINVAL, c.object.reserved[1] = 1),
  CREATE(EINVAL, c.object.size = 100),
  CREATE(EINVAL, c.object.placement = 4),
  CREATE(EINVAL, c.object.placement = kVram),
  CREATE(EINVAL, c.object.cpu_caching = 0),
  CREATE(EINVAL, c.object.flags = DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM),
  CREATE(ENOENT, c.object.vm_id = kMissing),
  CALL(0, c.createInVram(4096)),
  ON(kXeDg2, 0, EINVAL, return c.createInVram(4096)),
  ON(kXeDg2, 0, ENOMEM, return c.createInVram(1 << 30, DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM)),
  CALL(0, createVm(c, kLong | kFaulting)),
  CALL(EINVAL, createVm(c, kFaulting)),
  CALL(EINVAL, createVm(c, kLong | kFaulting | DRM_XE_VM_CREATE_FLAG_SCRATCH_PAGE)),
  ON(kXeDg2, 0, EINVAL, return createVm(c, kLong | kFaulting)),
  ON(kBmg, kLong, EBUSY, return c.call(DRM_IOCTL_XE_VM_DESTROY, drm_xe_vm_destroy{c.vm.vm_id})),
  ON(kBmg, 0, ECANCELED, c.call(DRM_IOCTL_XE_VM_DESTROY, drm_xe_vm_destroy{c.vm.vm_id}); return c.submit()),
  BIND(0, ),
  BIND(EINVAL, c.op.pat_index = 16),
  BIND(EINVAL, c.op.pat_index = 0),
  BIND(0, c.createInVram(kSceneBytes); c.op.pat_index = 0),
  BIND(EINVAL, c.change(kUser, kOther, 4096, pages).op.pat_index = 3),
  BIND(EFAULT, c.change(kUser, kOther, 4096, mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
  BIND(EINVAL, c.op.addr = 0xffff'8000'0000'0000),
  BIND(EINVAL, c.op.addr += 64),
  BIND(EINVAL, c.op.obj_offset = 4096),
  BIND(EINVAL, c.op.op = DRM_XE_VM_BIND_OP_UNMAP),
  BIND(ENOENT, c.op.obj = kMissing),
  BIND(EINVAL, c.vm.vm_id = kMissing),
  ON(kXeDg2, 0, EINVAL, c.createInVram(kSceneBytes); c.op.addr += 4096; return c.bind()),
  BIND(EBUSY, const uint32_t sync = c.createSync(); c.add(kGate); c.submit({syncObject(sync, kSignal)});
       c.op.addr = 1ULL << 40; c.bindWith({syncObject(sync, 0), userFence(address(&c.bound))})),
  QUEUE(EINVAL, c.engine.engine_instance = 1),
  QUEUE(EINVAL, c.queue.width = 0),
  QUEUE(ENOENT, c.queue.vm_id = kMissing),
  CALL(EPERM, createQueueWith(c, DRM_XE_EXEC_QUEUE_SET_PROPERTY_PRIORITY, 2)),
  CALL(EINVAL, createQueueWith(c, 7, 0)),
  ON(kBmg, 0, EINVAL, c.engine.engine_class = DRM_XE_ENGINE_CLASS_VM_BIND; c.createQueue(); return c.submit()),
  CALL(EINVAL, c.submit({userFence(kFence + 4)})),
  CALL(EINVAL, c.submit({userFence(kFence), userFence(kFence)})),
  CALL(EINVAL, c.submit({syncObject(c.createSync(), 0)})),
  CALL(EINVAL, c.submit({syncObject(c.createSync(), kSignal, DRM_XE_SYNC_TYPE_TIMELINE_SYNCOBJ)})),
  CALL(ENOENT, c.submit({syncObject(kMissing, kSignal)})),
  CALL(EOPNOTSUPP, c.submit({syncObject(0, 0, DRM_XE_SYNC_TYPE_USER_FENCE)})),
  ON(kBmg, kLong, EOPNOTSUPP, return c.submit({syncObject(c.createSync(), kSignal)})),
  ON(kBmg, kLong, EWOULDBLOCK, c.add(kGate); for (int i = 0; i < 85; ++i) EXPECT_EQ(c.submit(), 0); return c.submit()),
  CALL(EINVAL, c.waitFor(c.memory + 4, 0)),
  CALL(ETIME, c.wait(1000)),
};
// clang-format on

TEST(MachineXe, RefusesWhatLinuxRefuses) {
  for (const Attempt& each : kAttempts) {
    XeClient client(each.gpu, each.vmFlags);
    EXPECT_STREQ(strerrorname_np(each.run(client)), strerrorname_np(each.error))
        << "line " << each.line;
  }
}

TEST(MachineXe, SignalsAUserFenceAndASyncObjectAfterTheBatch) {
  XeClient c;
  uint32_t sync = c.createSync();
  c.add(kGate, StoreDataImm{kData + 4, 5});
  ASSERT_EQ(c.submit({userFence(kFence), syncObject(sync, kSignal)}), 0);
  EXPECT_EQ(c.wait(1'000'000), ETIME);
  EXPECT_EQ(drmSyncobjWait(c.node, &sync, 1, 0, 0, nullptr), -ETIME);
  c.at(kData) = 1;
  EXPECT_EQ(c.wait(), 0);
  EXPECT_EQ(drmSyncobjWait(c.node, &sync, 1, 0, 0, nullptr), 0);
  EXPECT_EQ(c.at(kData + 4), 5U);
}

TEST(MachineXe, WakesAWaiterAtAnInterruptOfABatchThatGoesOn) {
  XeClient c(kBmg, kLong);
  c.add(
      PipeControl{
          .notify = true, .postSync = PostSync::WriteImmediate, .address = kFence, .immediate = 1},
      kGate);
  ASSERT_EQ(c.submit({}), 0);
  EXPECT_EQ(c.wait(), 0);
}

TEST(MachineXe, KeepsBothEndsOfAMappingWhoseMiddleIsUnbound) {
  XeClient c;
  ASSERT_EQ(c.change(kUser, kOther, sizeof pages, pages).bind(), 0);
  ASSERT_EQ(c.change(DRM_XE_VM_BIND_OP_UNMAP, kOther + 4096, 4096).bind(), 0);
  c.add(StoreDataImm{kOther, 1}, StoreDataImm{kOther + 4096, 2}, StoreDataImm{kOther + 8192, 3});
  expectReport("unmapped-memory", [&] { EXPECT_EQ(c.submit() + c.wait(), 0); });
  EXPECT_EQ((std::array{pages[0][0], pages[1][0], pages[2][0]}), (std::array{1U, 0U, 3U}));
}

TEST(MachineXe, UnbindsAfterEarlierBatchesUnlessTheyRunLong) {
  for (const uint32_t flags : {0U, kLong}) {
    XeClient c(kBmg, flags);
    c.add(kGate);
    ASSERT_EQ(c.submit(), 0);
    ASSERT_EQ(c.change(DRM_XE_VM_BIND_OP_UNMAP, kOther, 4096).bind(), 0);
    EXPECT_EQ(c.waitFor(&c.bound, 2, 1'000'000), flags ? 0 : ETIME);
    c.at(kData) = 1;
    EXPECT_EQ(c.waitFor(&c.bound, 2), 0);
  }
}

TEST(MachineXe, BansAQueueAtItsFirstHang) {
  XeClient c;
  session().faults.hang.set(1);
  ASSERT_EQ(c.submit(), 0);
  EXPECT_EQ(c.wait(), EIO);
  drm_xe_exec_queue_get_property banned{.exec_queue_id = c.queue.exec_queue_id};
  c.call(DRM_IOCTL_XE_EXEC_QUEUE_GET_PROPERTY, banned);
  EXPECT_EQ(banned.value, 1U);
  EXPECT_EQ(c.submit(), ECANCELED);
  EXPECT_EQ(c.createQueue() + c.submit() + c.wait(), 0);
}

TEST(MachineXe, ReportsWhatLinuxLetsPass) {
  XeClient c;
  ASSERT_EQ(c.bindWith({}), 0);
  expectReport("unfenced-bind", [&] { EXPECT_EQ(c.submit() + c.wait(), 0); });
  c.object.vm_id = c.vm.vm_id;
  c.create();
  c.op.obj = c.object.handle;
  int buffer = -1;
  EXPECT_NE(drmPrimeHandleToFD(c.node, c.op.obj, 0, &buffer), 0);
  c.call(DRM_IOCTL_XE_VM_CREATE, c.vm);
  expectReport("foreign-object", [&] { c.bind(); });
}

}  // namespace
}  // namespace zeppole::test
