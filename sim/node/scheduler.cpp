#include "sim/node/scheduler.h"

#include <sys/eventfd.h>

#include <csignal>
#include <thread>
#include <utility>

namespace zeppole::sim {
namespace {

constexpr uint64_t kRingCapacity = 256;
constexpr int kInlineRounds = 16;  // a batch that interrupts more often may never end
// A semaphore is polled less often the longer it stays shut.
constexpr std::chrono::microseconds kFirstPoll(20), kLastPoll(500);

}  // namespace

Deadline deadlineAfter(Clock::time_point now, int64_t nanoseconds) {
  const std::chrono::nanoseconds timeout(nanoseconds);
  return nanoseconds < 0 || timeout > Clock::time_point::max() - now ? Deadline() : now + timeout;
}

Scheduler::Job::Job(std::shared_ptr<Ring> on, Work given)
    : ring(std::move(on)), work(std::move(given)), fence{ring->id, ++ring->submitted} {
  if (work.memory) {
    streamer.emplace(ring->hardware, ring->engine, *work.memory, ring->state, work.start);
  }
}

std::shared_ptr<Ring> Scheduler::createRing(Hardware& hardware, Engine engine,
                                            std::shared_ptr<Health> health) {
  completed_.push_back(0);
  engine.cancel = &health->banned;
  return std::make_shared<Ring>(
      Ring{static_cast<uint32_t>(completed_.size() - 1), hardware, engine, std::move(health)});
}

bool Scheduler::isSignalled(const FenceSet& fences) const {
  return std::ranges::all_of(fences, [&](Fence fence) { return isSignalled(fence); });
}

bool Scheduler::hasFailed(const FenceSet& fences) const {
  return std::ranges::any_of(
      fences, [&](Fence fence) { return failed_.contains({fence.ring, fence.number}); });
}

int Scheduler::watch(const FenceSet& fences) {
  const bool signalled = isSignalled(fences);
  const int event = eventfd(signalled, EFD_CLOEXEC);
  if (event < 0 || signalled) return event;
  const int copy = fcntl(event, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    close(event);
  } else {
    watches_.emplace_back(fences, event);
  }
  return copy;
}

bool Scheduler::wait(const FenceSet& fences, Deadline deadline) {
  return isSignalled(fences) ||
         waitUntil(deadline, [this, present = fences] { return isSignalled(present); });
}

void Scheduler::throttle(const Ring& ring) {
  waitUntil({}, [&] { return backlog(ring) < kRingCapacity; });
}

void Scheduler::outlast(std::shared_ptr<Object> object) {
  if (engineBusy_) unbound_.push_back(std::move(object));
}

bool Scheduler::isReady(const Job& job) const {
  return isSignalled(job.work.after) && isSignalled({job.fence.ring, job.fence.number - 1});
}

Fence Scheduler::submit(std::shared_ptr<Ring> ring, Work work) {
  Job& job = jobs_.emplace_back(std::move(ring), std::move(work));
  const Fence fence = job.fence;
  if (job.streamer) {
    ++session_.submissions;
    job.hangs = session_.faults.hang.fires();
  }
  // Without kernels to run, a batch takes less time than waking the engine would.
  if (isReady(job) && (!job.streamer || (!session_.runKernels && !engineBusy_))) {
    for (int round = 0; round < kInlineRounds; ++round) {
      if (advance(job, false) != Progress::Interrupt) break;
    }
  }
  if (isSignalled(fence)) {
    jobs_.pop_back();
  } else {
    startEngine();
    submitted_.notify_one();
  }
  return fence;
}

Progress Scheduler::advance(Job& job, bool unlock) {
  Health& health = *job.ring->health;
  if (health.banned || session_.faults.unplugged) {
    retire(job, true);
    return Progress::Done;
  }
  Progress progress = job.hangs ? Progress::Hung : Progress::Done;
  if (job.streamer && !job.hangs) {
    job.ring->running = engineBusy_ = unlock;
    if (unlock) mutex.unlock();
    progress = job.streamer->run();
    if (unlock) mutex.lock();
    job.ring->running = engineBusy_ = false;
    unbound_.clear();
  }
  if (progress == Progress::Hung && !health.banned) {
    ++session_.resets;
    ++health.hangs;
    // i915 bans a context that cannot recover, or that hangs twice in two minutes.
    health.banned = !health.recoverable || health.hangs >= 2;
    job.ring->state = {};
  }
  if (progress == Progress::Interrupt || health.banned) wakeWaiters();
  if (progress == Progress::Done || progress == Progress::Hung) {
    retire(job, progress == Progress::Hung);
  }
  return progress;
}

// As on hardware, a reset signals the fence like any other end.
void Scheduler::retire(Job& job, bool lost) {
  if (lost) {
    failed_.emplace(job.fence.ring, job.fence.number);
  } else if (job.work.finish) {
    job.work.finish();
  }
  completed_[job.fence.ring] = job.fence.number;
  watches_.remove_if([&](const auto& watched) {
    if (!isSignalled(watched.first)) return false;
    eventfd_write(watched.second, 1);
    close(watched.second);
    return true;
  });
  wakeWaiters();
}

void Scheduler::startEngine() {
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

void Scheduler::runEngine() {
  pthread_setname_np(pthread_self(), "zeppole-sim");
  std::unique_lock lock(mutex);
  for (auto pause = kFirstPoll;;) {
    submitted_.wait(lock, [&] { return !jobs_.empty(); });
    bool stuck = true;
    for (auto job = jobs_.begin(); job != jobs_.end();) {
      if (isReady(*job)) stuck &= advance(*job, true) == Progress::Waiting;
      job = isSignalled(job->fence) ? jobs_.erase(job) : std::next(job);
    }
    if (stuck) submitted_.wait_for(lock, pause);
    pause = stuck ? std::min(pause + pause / 4, kLastPoll) : kFirstPoll;
  }
}

}  // namespace zeppole::sim
