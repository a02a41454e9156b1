// Runs the commands of all queues of a context.
//
// A command is *blocked* until all that it depends on have passed. Then it has its *turn*, in
// which it writes GPU work to the stream, or asks for host work, or both. The stream keeps GPU work
// in order, so a command without host work *passes* at once. Either way it then stands *in line*
// until the GPU has reached its serial; its host work runs, and it ends.
//
// Whichever thread calls in moves the line along. A thread of our own runs only while something
// must happen that no call may come for.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

#include "src/core/event.h"
#include "src/gpu/clock.h"
#include "src/gpu/stream.h"

namespace zeppole::core {

struct Command {
  Queue& queue;
  cl_command_type type;
  std::span<const cl_event> waitList;
  cl_event* event = nullptr;
  bool blocking = false;
};

// What a command may do when it is no longer blocked. The scheduler's lock is held meanwhile.
class Turn {
 public:
  gpu::Stream& gpu();
  // Runs without the lock, after the command's GPU work and all that it depends on.
  void onHost(std::function<void()> work) { hostWork_ = std::move(work); }

  // Whether something that the command depends on has yet to run.
  bool mustWait() const { return serial_ > stream_.completed(); }
  bool isInUse(const gpu::Allocation& allocation) const {
    return allocation.lastBatch > stream_.completed();
  }

 private:
  friend class Scheduler;
  Turn(gpu::Stream& stream, Event* event, uint64_t serial)
      : stream_(stream), event_(event), serial_(serial) {}

  gpu::Stream& stream_;
  Event* event_;
  uint64_t serial_;
  bool usedGpu_ = false;
  std::function<void()> hostWork_;
};

class Scheduler {
 public:
  using Start = std::function<void(Turn&)>;

  Scheduler(Context& context, const gpu::Gpu& gpu, drm::Context& node, gpu::Heap& heap)
      : context_(context), stream_(gpu, node, heap), clock_(gpu) {}

  // Calls `now` if nothing blocks the command. Else `capture` makes a Start that owns all it
  // needs. A launch without an event thus allocates nothing.
  void enqueue(const Command& command, auto&& now, auto&& capture) {
    Lock lock(*this);
    require(!stream_.lost(), CL_OUT_OF_RESOURCES, "the context was lost to a GPU fault");
    Ref<Event> event = command.event || command.blocking ? makeEvent(command) : nullptr;
    if (isBlocked(command)) {
      block(command, event, capture());
    } else {
      Turn turn(stream_, event.get(), serialBefore(command));
      now(turn);
      if (!event && turn.hostWork_) event = makeEvent(command);
      endTurn(command.queue, turn, event.get());
    }
    if (event) handOut(lock, command, event);
  }
  void enqueue(const Command& command, const Start& start) {
    enqueue(command, start, [&] { return start; });
  }
  // A marker or a barrier.
  void enqueue(const Command& command) {
    enqueue(command, [](Turn& /*turn*/) {});
  }

  void flush();
  void finish(Queue& queue);
  // Sees all work to its end, without waiting.
  void drain();

  // False if any has failed.
  bool wait(std::span<const Ref<Event>> events);
  cl_int poll(Event& event);
  void resolve(Event& userEvent, cl_int status);
  void addCallback(Event& event, Event::Callback callback);

  // Runs `work` once the GPU is done with the allocation; at once, if it is.
  void afterUse(const gpu::Allocation& allocation, std::function<void()> work);

 private:
  // Callbacks and destructors may call the API, so they run when this lets go.
  class Lock {
   public:
    explicit Lock(Scheduler& scheduler) : scheduler_(scheduler), lock_(scheduler.mutex_) {}
    ~Lock() {
      if (lock_ && scheduler_.hasDeferred()) unlock();
    }
    void lock() { lock_.lock(); }
    void unlock() noexcept;
    void sleep();

   private:
    Scheduler& scheduler_;
    std::unique_lock<std::mutex> lock_;
  };

  Ref<Event> makeEvent(const Command& command);
  static bool isBlocked(const Command& command);
  static uint64_t serialBefore(const Command& command);
  void block(const Command& command, Ref<Event>& event, Start start);
  static void hold(Event& event);
  void startUnblocked(Event& event);
  void endTurn(Queue& queue, Turn& turn, Event* event);
  void joinLine(Event& event);
  void handOut(Lock& lock, const Command& command, const Ref<Event>& event);

  void pass(Event& event);
  void setStatus(Event& event, cl_int status);
  void runAndEnd(Lock& lock, Ref<Event> event);
  void settleTimes(Event& event);
  void advance(Lock& lock);
  void waitForGpu(Lock& lock);
  void waitFor(Lock& lock, const Event& event);
  void attendIfWatched();
  void attend() noexcept;
  void work() noexcept;

  bool hasDeferred() const { return !calls_.empty() || !ended_.empty(); }

  Context& context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  gpu::Stream stream_;
  gpu::Clock clock_;

  std::deque<Ref<Event>> unblocked_;
  std::deque<Ref<Event>> line_;  // by serial
  size_t hostWorkInLine_ = 0;
  size_t callbacksWaiting_ = 0;
  bool workerRuns_ = false;
  bool lossReported_ = false;

  // For Lock::unlock.
  std::vector<std::function<void()>> calls_;
  std::vector<Ref<Event>> ended_;
};

}  // namespace zeppole::core
