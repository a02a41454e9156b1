// Schedules submissions onto the engines, for which one thread stands. Nothing here depends on the
// kernel driver's interface.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "sim/commands/streamer.h"
#include "sim/node/hardware.h"
#include "sim/node/object.h"

namespace zeppole::sim {

// How a context has fared in resets, and what a further one does to it.
struct Health {
  uint32_t hangs = 0;
  bool recoverable = true;
  std::atomic<bool> banned = false;  // its work is dropped, even in the middle of a kernel
};

// A queue of submissions with its own hardware state.
struct Ring {
  Fence last() const { return {id, submitted}; }

  uint32_t id;
  Hardware& hardware;
  Engine engine;
  std::shared_ptr<Health> health;
  uint64_t submitted = 0;
  bool running = false;  // the engine's thread is inside one of its batches
  ContextState state;
};

struct Work {
  std::shared_ptr<const AddressSpace> memory;  // null if there is no batch to run
  uint64_t start = 0;
  FenceSet after;
  std::function<void()> finish;  // called before the fence signals, unless the work is lost
};

using Clock = std::chrono::steady_clock;  // CLOCK_MONOTONIC, as in the kernel's timeouts
using Deadline = std::optional<Clock::time_point>;

// A timeout that is negative, or too long to count, never ends.
Deadline deadlineAfter(Clock::time_point now, int64_t nanoseconds);

// Every member needs `mutex` held. Those that wait release it meanwhile.
class Scheduler {
 public:
  explicit Scheduler(Session& session) : session_(session) {}

  std::shared_ptr<Ring> createRing(Hardware& hardware, Engine engine,
                                   std::shared_ptr<Health> health);
  uint64_t backlog(const Ring& ring) const { return ring.submitted - completed_[ring.id]; }
  // Waits while the ring is full, as the kernel does.
  void throttle(const Ring& ring);
  Fence submit(std::shared_ptr<Ring> ring, Work work);
  // Keeps memory that has been unbound until no batch can be using it.
  void outlast(std::shared_ptr<Object> object);

  bool isSignalled(Fence fence) const { return completed_[fence.ring] >= fence.number; }
  bool isSignalled(const FenceSet& fences) const;
  bool hasFailed(const FenceSet& fences) const;
  // A new descriptor that turns readable when the fences signal; -1 with errno set on failure.
  int watch(const FenceSet& fences);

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

 private:
  struct Job {
    Job(std::shared_ptr<Ring> on, Work given);

    std::shared_ptr<Ring> ring;
    Work work;
    Fence fence;
    bool hangs = false;  // an injected fault
    std::optional<Streamer> streamer;
  };

  bool isReady(const Job& job) const;
  Progress advance(Job& job, bool unlock);
  void retire(Job& job, bool lost);
  void startEngine();
  [[noreturn]] void runEngine();

  Session& session_;
  std::list<Job> jobs_;
  std::vector<uint64_t> completed_;  // for each ring
  std::set<std::pair<uint32_t, uint64_t>> failed_;
  std::list<std::pair<FenceSet, int>> watches_;
  std::vector<std::shared_ptr<Object>> unbound_;
  std::condition_variable changed_, submitted_;
  bool engineStarted_ = false, engineBusy_ = false;
};

}  // namespace zeppole::sim
