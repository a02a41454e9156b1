// Schedules submissions onto the render engine, which runs on a thread of its own. Nothing here
// depends on the kernel driver's interface.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>

#include "sim/commands/streamer.h"
#include "sim/node/hardware.h"
#include "sim/node/object.h"

namespace zeppole::sim {

// How a context has fared in resets, and what a further one does to it.
struct Health {
  uint32_t hangs = 0;
  bool recoverable = true, banned = false;
};

// A queue of submissions with its own hardware state.
struct Ring {
  uint32_t id;
  std::shared_ptr<Health> health;
  uint64_t submitted = 0;
  ContextState state;
};

using Clock = std::chrono::steady_clock;  // CLOCK_MONOTONIC, as in the kernel's timeouts
using Deadline = std::optional<Clock::time_point>;

// Every member needs `mutex` held. Those that wait release it meanwhile.
class Gpu {
 public:
  explicit Gpu(Session& session) : hardware(session) {}

  std::shared_ptr<Ring> createRing(std::shared_ptr<Health> health);
  // Waits while the ring is full, as the kernel does.
  void throttle(const Ring& ring);
  Fence submit(std::shared_ptr<Ring> ring, Bindings bindings, uint64_t start, FenceSet after);

  bool isSignalled(Fence fence) const { return completed_[fence.ring] >= fence.number; }
  bool isSignalled(const FenceSet& fences) const;

  // Returns false if the deadline passes first.
  bool waitUntil(Deadline deadline, const auto& condition) {
    std::unique_lock lock(mutex, std::adopt_lock);
    while (!condition() && (!deadline || Clock::now() < *deadline)) {
      deadline ? void(changed_.wait_until(lock, *deadline)) : changed_.wait(lock);
    }
    lock.release();
    return condition();
  }
  // Waits for these fences only, whatever is submitted meanwhile.
  bool wait(const FenceSet& fences, Deadline deadline = {});
  void wakeWaiters() { changed_.notify_all(); }

  std::mutex mutex;
  Hardware hardware;

 private:
  struct Job {
    Job(Hardware& hardware, std::shared_ptr<Ring> on, Bindings listed, uint64_t start,
        FenceSet dependencies);

    std::shared_ptr<Ring> ring;
    Bindings bindings;
    FenceSet after;
    Fence fence;
    Streamer streamer;
  };

  bool retire(Job& job, Progress progress);
  void startEngine();
  [[noreturn]] void runEngine();

  std::list<Job> jobs_;
  std::vector<uint64_t> completed_;  // for each ring
  std::condition_variable changed_, submitted_;
  bool engineStarted_ = false;
};

}  // namespace zeppole::sim
