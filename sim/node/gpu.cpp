#include "sim/node/gpu.h"

#include <csignal>
#include <thread>
#include <utility>

namespace zeppole::sim {
namespace {

constexpr uint64_t kRingCapacity = 256;
constexpr auto kSemaphorePoll = std::chrono::microseconds(100);

}  // namespace

Gpu::Job::Job(Hardware& hardware, std::shared_ptr<Ring> on, Bindings listed, uint64_t start,
              FenceSet dependencies)
    : ring(std::move(on)),
      bindings(std::move(listed)),
      after(std::move(dependencies)),
      fence{ring->id, ++ring->submitted},
      streamer(hardware, bindings, ring->state, start) {}

std::shared_ptr<Ring> Gpu::createRing(std::shared_ptr<Health> health) {
  completed_.push_back(0);
  return std::make_shared<Ring>(
      Ring{.id = static_cast<uint32_t>(completed_.size() - 1), .health = std::move(health)});
}

bool Gpu::isSignalled(const FenceSet& fences) const {
  return std::ranges::all_of(fences, [&](Fence fence) { return isSignalled(fence); });
}

bool Gpu::wait(const FenceSet& fences, Deadline deadline) {
  return isSignalled(fences) ||
         waitUntil(deadline, [this, present = fences] { return isSignalled(present); });
}

void Gpu::throttle(const Ring& ring) {
  waitUntil({}, [&] { return ring.submitted - completed_[ring.id] < kRingCapacity; });
}

Fence Gpu::submit(std::shared_ptr<Ring> ring, Bindings bindings, uint64_t start, FenceSet after) {
  ++hardware.session.submissions;
  Job& job =
      jobs_.emplace_back(hardware, std::move(ring), std::move(bindings), start, std::move(after));
  const Fence fence = job.fence;
  // Without kernels to run, a batch takes less time than waking the engine would.
  if (!hardware.runsKernels && jobs_.size() == 1 && retire(job, job.streamer.run())) {
    jobs_.clear();
  } else {
    startEngine();
    submitted_.notify_one();
  }
  return fence;
}

// Returns whether the job has ended. As on hardware, a reset signals the fence like any other end.
bool Gpu::retire(Job& job, Progress progress) {
  if (progress == Progress::Waiting) return false;
  if (progress == Progress::Hung) {
    Health& health = *job.ring->health;
    ++health.hangs;
    // i915 bans a context that cannot recover, or that hangs twice in two minutes.
    health.banned |= !health.recoverable || health.hangs >= 2;
    job.ring->state = {};
  }
  completed_[job.fence.ring] = job.fence.number;
  wakeWaiters();
  return true;
}

void Gpu::startEngine() {
  if (std::exchange(engineStarted_, true)) return;
  // The application's signals must not land on a thread that stands for hardware.
  sigset_t all, before;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([this] { runEngine(); }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Gpu::runEngine() {
  pthread_setname_np(pthread_self(), "zeppole-sim");
  std::unique_lock lock(mutex);
  for (;;) {
    submitted_.wait(lock, [&] { return !jobs_.empty(); });
    bool anyEnded = false;
    for (auto job = jobs_.begin(); job != jobs_.end();) {
      if (!isSignalled(job->after) || !isSignalled({job->fence.ring, job->fence.number - 1})) {
        ++job;
        continue;
      }
      Progress progress = Progress::Done;
      if (!job->ring->health->banned) {
        lock.unlock();
        progress = job->streamer.run();
        lock.lock();
      }
      const bool ended = retire(*job, progress);
      anyEnded |= ended;
      job = ended ? jobs_.erase(job) : std::next(job);
    }
    if (!anyEnded) submitted_.wait_for(lock, kSemaphorePoll);
  }
}

}  // namespace zeppole::sim
