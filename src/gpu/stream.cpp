#include "src/gpu/stream.h"

#include <bit>
#include <system_error>
#include <thread>

namespace zeppole::gpu {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxBatchesInFlight = 32;
constexpr uint32_t kMaxLaunchLimit = 512;

// An event ends only with its batch, so a batch that has this many work-items takes few launches.
constexpr uint64_t kHeavyItems = 1 << 22;
constexpr uint32_t kHeavyLaunchLimit = 16;

constexpr uint32_t kSmallestScratch = 1024;

// An interrupt takes tens of microseconds to wake a thread, so short work is polled for.
constexpr auto kSpinTime = 30us;
constexpr auto kSleepTime = 1s;

// Calls visit(allocation, writes) for all that a launch can reach.
void forEachUse(const Launch& launch, auto visit) {
  for (const Arguments::Slot& slot : launch.arguments.slots()) {
    if (slot.allocation) visit(*slot.allocation, slot.writes);
  }
  for (const Kernel::Implicit& implicit : launch.arguments.kernel().implicit) {
    visit(*implicit.allocation, implicit.writes);
  }
  for (const auto& allocation : launch.indirect) visit(*allocation, true);
  if (launch.printfBuffer) visit(*launch.printfBuffer, true);
}

// Bit i of `edges` picks the smaller last group in dimension i. False if there is none.
bool walkOf(const Range& range, unsigned edges, Walk& walk) {
  for (size_t i = 0; i < 3; ++i) {
    const uint32_t whole = range.global[i] / range.local[i];
    const bool edge = (edges >> i & 1) != 0;
    walk.local[i] = edge ? range.global[i] % range.local[i] : range.local[i];
    walk.groupStart[i] = edge ? whole : 0;
    walk.groupEnd[i] = edge ? whole + 1 : whole;
    if (walk.local[i] == 0 || walk.groupEnd[i] == 0) return false;
  }
  return true;
}

float wavesOf(const Gpu& gpu, const Kernel& kernel, const Walk& walk) {
  const uint64_t threads =
      ((volume(walk.local) - 1) >> std::countr_zero(kernel.env().simdSize)) + 1;
  return static_cast<float>(threads) * static_cast<float>(volume(walk.groups())) /
         static_cast<float>(gpu.threads());
}

// Cuts a walk into at most `count` slabs, across the outermost dimension that has groups enough.
void forEachSlab(const Walk& walk, uint32_t count, auto visit) {
  if (count == 1) return visit(walk);
  const Size3 groups = walk.groups();
  const uint32_t enough = std::min(count, std::ranges::max(groups));
  const size_t axis = groups[2] >= enough ? 2 : groups[1] >= enough ? 1 : 0;
  Walk slab = walk;
  for (uint64_t i = 1; i <= enough; ++i) {
    slab.groupEnd[axis] = walk.groupStart[axis] + groups[axis] * i / enough;
    visit(slab);
    slab.groupStart[axis] = slab.groupEnd[axis];
  }
}

}  // namespace

void Stream::Pending::wait() const {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!batch->hasRun()) {
    if (std::chrono::steady_clock::now() > deadline) {
      context->wait(batch->object(), batch->serial(), kSleepTime);
      return;
    }
    std::this_thread::yield();
  }
}

Stream::~Stream() {
  while (inFlight()) {
    oldest().wait();
    retire(true);
  }
}

void Stream::launch(const Launch& launch) {
  const Kernel& kernel = launch.arguments.kernel();
  const Scratch& scratch = scratchFor(kernel);
  unsigned uneven = 0;
  for (size_t i = 0; i < 3; ++i) {
    if (launch.range.global[i] % launch.range.local[i] != 0) uneven |= 1U << i;
  }

  bool first = true;
  for (unsigned edges = 0; edges <= uneven; ++edges) {
    Walk walk{};
    if (!walkOf(launch.range, edges, walk)) continue;
    const Flight::Cut cut = flight_.cut(*kernel.code, wavesOf(gpu_, kernel, walk));
    forEachSlab(walk, cut.pieces, [&](const Walk& slab) {
      Batch& batch = batchFor(&kernel);
      if (std::exchange(first, false)) order(launch);
      markUses(launch);
      if (scratch.address != 0) batch.use(*scratchMemory_);
      encoder_.walk(batch, launch, slab, scratch);
      if (!context_.limitsTime) return;
      batch.pieces.push_back(
          {kernel.code.get(), wavesOf(gpu_, kernel, slab), cut.leastWaveSeconds, batch.cursor()});
    });
  }
  ++launches_;
  items_ += std::min(volume(launch.range.global), kHeavyItems);
}

void Stream::markUses(const Launch& launch) {
  forEachUse(launch, [&](Allocation& allocation, bool writes) {
    open_->use(allocation);
    allocation.forEachEpochs([&](Epochs& epochs) {
      epochs.used = epoch_;
      if (writes) epochs.written = epoch_;
    });
  });
  open_->use(*launch.arguments.kernel().code);
}

// Walkers overlap unless something stops them, and the sampler's cache does not see stores.
void Stream::order(const Launch& launch) {
  bool conflicts = false;
  forEachUse(launch, [&](Allocation& allocation, bool writes) {
    allocation.forEachEpochs([&](const Epochs& epochs) {
      conflicts |= (writes ? epochs.used : epochs.written) == epoch_;
    });
  });

  // Each image is checked before any is marked, so that a launch needs one invalidation at most.
  const std::span<const Arguments::Slot> slots = launch.arguments.slots();
  const std::vector<Parameter>& parameters = launch.arguments.kernel().parameters;
  const auto forEachImage = [&](auto visit) {
    for (size_t i = 0; i < slots.size(); ++i) {
      if (parameters[i].kind != ParameterKind::Image || !slots[i].allocation) continue;
      slots[i].allocation->forEachEpochs(
          [&](Epochs& epochs) { visit(epochs, slots[i].imageFormat); });
    }
  };
  bool stale = false, redescribed = false;
  forEachImage([&](const Epochs& epochs, uint32_t format) {
    stale |= epochs.written >= samplerEpoch_;
    // WaSamplerCacheFlushBetweenRedescribedSurfaceReads: the cache ignores a change of format.
    redescribed |= epochs.sampled >= samplerEpoch_ && epochs.sampledFormat != format;
  });
  if (conflicts || redescribed) stall();
  if (stale || redescribed) {
    encoder_.invalidateSampler(*open_);
    samplerEpoch_ = epoch_;
  }
  forEachImage([&](Epochs& epochs, uint32_t format) {
    epochs.sampled = epoch_;
    epochs.sampledFormat = format;
  });
}

void Stream::stall() {
  encoder_.stall(*open_);
  ++epoch_;
}

// Scratch only grows, so that kernels with different needs share one set-up.
const Scratch& Stream::scratchFor(const Kernel& kernel) {
  static constexpr Scratch kNoScratch;
  if (kernel.scratchBytes == ScratchSizes{}) return kNoScratch;
  ScratchSizes sizes = scratch_.perThread;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (kernel.scratchBytes[i] <= sizes[i]) continue;
    sizes[i] = std::bit_ceil(std::max(kernel.scratchBytes[i], kSmallestScratch));
  }
  if (sizes != scratch_.perThread) {
    const uint64_t size = uint64_t{sizes[0] + sizes[1]} * gpu_.threadSlots();
    scratchMemory_ = heap_.allocate(size, Placement::Hidden);
    scratch_ = {scratchMemory_->address, sizes};
  }
  return scratch_;
}

void Stream::timestamp(Allocation& allocation, uint64_t offset) {
  Batch& batch = batchFor(nullptr);
  batch.use(allocation);
  stall();
  encoder_.writeTimestamp(batch, allocation.address + offset);
}

Batch& Stream::batchFor(const Kernel* kernel) {
  if (open_ && !(kernel ? Encoder::fits(*open_, *kernel) : open_->hasRoom(0, 0))) submit();
  if (!open_) openBatch();
  return *open_;
}

void Stream::openBatch() {
  retire(false);
  while (flight_.size() >= kMaxBatchesInFlight) {
    oldest().wait();
    retire(true);
  }
  idle_.reserve(std::bit_ceil(idle_.size() + flight_.size() + 1));  // so that retire() cannot fail
  if (lost()) throw std::system_error(EIO, std::generic_category(), "the GPU context is lost");

  // The GPU may still be reading the end of the batch that ran last, and a waiting thread may
  // still be watching an older one.
  if (idle_.size() > 1 && idle_.front().use_count() == 1) {
    open_ = std::move(idle_.front());
    idle_.erase(idle_.begin());
  } else {
    open_ = std::make_shared<Batch>(context_);
  }
  open_->begin(++written_);
  encoder_.begin();
  launches_ = 0;
  items_ = 0;
}

void Stream::submit() noexcept {
  if (!open_) return;
  encoder_.drain(*open_);
  ++epoch_;
  if (!context_.writesSerial) encoder_.writeNumber(*open_, Batch::kSerialOffset, open_->serial());
  open_->finish();
  // The kernel driver invalidates every cache before a batch.
  samplerEpoch_ = epoch_;
  if (dumps_) open_->dump();
  flight_.add(std::move(open_));
}

void Stream::flush() noexcept {
  submit();
  launchLimit_ = kFirstLaunchLimit;
}

// An early first submission starts the GPU; from then on, fewer and larger ones cost less.
void Stream::flushIfFull() noexcept {
  const bool heavy = items_ >= kHeavyItems && launches_ >= kHeavyLaunchLimit;
  if (!open_ || (launches_ < launchLimit_ && !heavy)) return;
  submit();
  launchLimit_ = std::min(2 * launchLimit_, kMaxLaunchLimit);
}

void Stream::retire(bool askKernel) noexcept {
  while (std::shared_ptr<Batch> batch = flight_.land(askKernel)) {
    completed_ = batch->serial();
    batch->releaseMemory();
    idle_.push_back(std::move(batch));
  }
}

}  // namespace zeppole::gpu
