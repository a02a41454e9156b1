#include "sim/eu/dispatch.h"

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "sim/eu/fault.h"
#include "sim/eu/payload.h"
#include "sim/eu/worker.h"
#include "zeppole/device.h"

namespace zeppole::sim {
namespace {

uint64_t countGroups(const Launch& launch) {
  uint64_t count = 1;
  for (size_t i = 0; i < 3; ++i) {
    count *= launch.groupEnd[i] - std::min(launch.groupEnd[i], launch.groupStart[i]);
  }
  return count;
}

// The validator allows whatever either mode has.
Device inRegisterMode(Device device, bool isLarge) {
  if (isLarge) {
    device.registerCount = device.largeRegisterCount;
    device.tokenCount = device.largeTokenCount;
  }
  device.largeRegisterCount = device.registerCount;
  device.largeTokenCount = device.tokenCount;
  return device;
}

void check(const Device& device, const Launch& launch) {
  if (device.registerCount == 0) fail("dispatch", "there is no large register mode");
  const uint32_t slots = launch.topology.eusPerDualSubslice * threadsPerEu(launch);
  if (launch.threadsPerGroup == 0 || launch.threadsPerGroup > slots) {
    fail("dispatch", "a group of {} threads does not fit a subslice", launch.threadsPerGroup);
  }
  if (!std::has_single_bit(launch.simdWidth) || launch.simdWidth < device.minSimdWidth ||
      launch.simdWidth > kMostLanes) {
    fail("dispatch", "there is no SIMD{} dispatch", launch.simdWidth);
  }
  if ((launch.rightMask & ~0U >> (32 - launch.simdWidth)) == 0) {
    fail("dispatch", "the last thread of a group has no lane");
  }
  checkPayload(device, launch);
  if (launch.singleProgramFlow && device.features.fusedEus) {
    fail("dispatch", "fused threads cannot use single program flow");
  }
  if (launch.alternateFloatMode) fail("unsupported", "the alternative float mode is not modelled");
}

// The n-th enabled dual subslice, counting down from the highest.
unsigned dualSubsliceOf(const Launch& launch, unsigned worker) {
  uint32_t mask = launch.topology.dualSubsliceMask;
  for (; worker != 0; --worker) mask ^= std::bit_floor(mask);
  return std::bit_width(mask) - 1;
}

}  // namespace

// The caller is worker 0. The others sleep between launches, and join one if it is still open when
// they wake: a short launch never waits for them.
class ExecutionUnits::State {
 public:
  State(const Device& device, unsigned hostThreads)
      : device_(inRegisterMode(device, false)), large_(inRegisterMode(device, true)) {
    for (unsigned i = 0; i < hostThreads; ++i) workers_.emplace_back(kernels_);
  }

  ~State() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  Outcome run(const Launch& launch, const AddressSpace& memory) {
    const std::lock_guard turn(turn_);
    kernels_.startLaunch();
    const Device& device = launch.largeRegisters ? large_ : device_;
    for (Worker& worker : workers_) worker.begin(device, launch, memory);
    Outcome outcome;
    Context& context = workers_.front().context();
    try {
      check(device, launch);
      const Kernel& kernel = kernels_.find(context, launch.kernelOffset);
      outcome.codeHash = kernel.hash();
      Walk walk{.entry = &kernel.entry(), .groups = countGroups(launch)};
      runWalk(walk, launch);
    } catch (const Fault& fault) {
      outcome.violation = context.describe(fault.rule, fault.what());
      outcome.codeHash = kernels_.refusedHash();
    }
    Demand demand;
    for (Worker& worker : workers_) {
      worker.collect(outcome);
      demand += worker.context().demand;
      if (&worker.context() != &context) context.memory.mergeHulls(worker.context().memory);
    }
    outcome.counters.cycles =
        modelCycles(device_, launch, countGroups(launch), demand, context.memory.footprint());
    std::erase_if(outcome.warnings, [&](const Violation& warning) {
      return !warned_.emplace(outcome.codeHash, warning.rule).second;
    });
    return outcome;
  }

 private:
  void runWalk(Walk& walk, const Launch& launch) {
    const unsigned wanted = std::min<uint64_t>(
        {workers_.size(),
         (walk.groups + 1) / 2 + (launch.threadsPerGroup > 1 ? walk.groups / 2 : 0),
         static_cast<unsigned>(std::popcount(launch.topology.dualSubsliceMask))});
    if (wanted > 1) {
      while (helpers_.size() + 1 < wanted) helpers_.emplace_back([this] { help(); });
      const std::lock_guard lock(mutex_);
      walk_ = &walk;
      joined_ = 1;
      wanted_ = wanted;
      changed_.notify_all();
    }
    workers_.front().run(walk, dualSubsliceOf(launch, 0));
    std::unique_lock lock(mutex_);
    wanted_ = 0;
    changed_.wait(lock, [&] { return busy_ == 0; });
  }

  void help() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return closing_ || joined_ < wanted_; });
      if (closing_) return;
      const unsigned index = joined_++;
      Walk& walk = *walk_;
      ++busy_;
      lock.unlock();
      Worker& worker = workers_[index];
      worker.run(walk, dualSubsliceOf(*worker.context().launch, index));
      lock.lock();
      if (--busy_ == 0) changed_.notify_all();
    }
  }

  const Device device_;
  const Device large_;
  KernelCache kernels_;
  std::deque<Worker> workers_;
  std::set<std::pair<uint64_t, std::string>> warned_;
  std::mutex turn_;

  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Walk* walk_ = nullptr;
  unsigned wanted_ = 0;
  unsigned joined_ = 0;
  unsigned busy_ = 0;
  bool closing_ = false;
};

ExecutionUnits::ExecutionUnits(const Device& device, unsigned hostThreads) {
  if (hostThreads == 0) hostThreads = std::thread::hardware_concurrency();
  state_ =
      std::make_unique<State>(device, std::clamp(hostThreads, 1U, device.topology.subslices()));
}

ExecutionUnits::~ExecutionUnits() = default;

Outcome ExecutionUnits::run(const Launch& launch, const AddressSpace& memory) {
  return state_->run(launch, memory);
}

}  // namespace zeppole::sim
