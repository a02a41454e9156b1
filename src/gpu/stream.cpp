#include "src/gpu/stream.h"

#include <bit>
#include <system_error>
#include <thread>

namespace zeppole::gpu {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxBatchesInFlight = 32;
constexpr uint32_t kMaxLaunchLimit = 512;

// An event ends only with its batch, and i915 gives a batch 20 seconds. So a batch that has this
// many work-items takes few launches.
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
    Batch& batch = batchFor(&kernel);
    if (std::exchange(first, false)) order(launch);
    forEachUse(launch, [&](Allocation& allocation, bool writes) {
      batch.use(allocation);
      allocation.forEachEpochs([&](Epochs& epochs) {
        epochs.used = epoch_;
        if (writes) epochs.written = epoch_;
      });
    });
    batch.use(*kernel.code);
    if (scratch.address != 0) batch.use(*scratchMemory_);
    encoder_.walk(batch, launch, walk, scratch);
  }
  ++launches_;
  items_ += std::min(volume(launch.range.global), kHeavyItems);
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
  while (inFlight_.size() >= kMaxBatchesInFlight) {
    oldest().wait();
    retire(true);
  }
  if (lost_) throw std::system_error(EIO, std::generic_category(), "the GPU context is lost");

  // The GPU may still be reading the end of the batch that ran last, and a waiting thread may
  // still be watching an older one.
  if (idle_.size() > 1 && idle_.front().use_count() == 1) {
    open_ = std::move(idle_.front());
    idle_.pop_front();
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
  if (!context_.writesSerial()) encoder_.writeSerial(*open_);
  // The kernel driver invalidates every cache before a batch.
  samplerEpoch_ = epoch_;
  try {
    open_->submit(context_, !inFlight() || inFlight_.back()->hasRun());
    inFlight_.push_back(std::move(open_));
  } catch (const std::exception&) {
    // Batches already in flight still run, and retire() still hears of them.
    open_.reset();
    lost_ = true;
  }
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
  while (inFlight()) {
    Batch& batch = *inFlight_.front();
    if (!batch.hasRun()) {
      if (!askKernel || !context_.wait(batch.object(), batch.serial(), 0s)) return;
      // A wait succeeds after a reset too; only the GPU's own word proves that the batch ran.
      if (!batch.hasRun()) return lose();
    }
    completed_ = batch.serial();
    batch.releaseMemory();
    idle_.splice(idle_.end(), inFlight_, inFlight_.begin());
  }
}

void Stream::lose() noexcept {
  lost_ = true;
  open_.reset();
  inFlight_.clear();
}

}  // namespace zeppole::gpu
