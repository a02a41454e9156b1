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
#include <mutex>
#include <span>

#include "src/core/event.h"
#include "src/gpu/clock.h"
#include "src/gpu/stream.h"

namespace zeppole::core {

// What a command does in its turn. It owns all that it needs.
using Start = std::function<void(Turn&)>;

struct Command {
  Queue& queue;
  cl_command_type type;
  std::span<const cl_event> waitList;
  cl_event* event = nullptr;
  bool blocking = false;
  std::vector<Start>* recording = nullptr;  // takes the command, in the place of the queue
  std::string_view label;
};

// The smallest range of host memory that covers all that were added.
struct HostRange {
  uintptr_t begin = UINTPTR_MAX, end = 0;

  static HostRange of(const void* start, size_t size) {
    return {reinterpret_cast<uintptr_t>(start), reinterpret_cast<uintptr_t>(start) + size};
  }
  void add(HostRange other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  bool overlaps(HostRange other) const { return begin < other.end && other.begin < end; }
};

// What a command may do when it is no longer blocked. The scheduler's lock is held meanwhile.
class Turn {
 public:
  gpu::Stream& gpu();

  // Runs without the lock, after the command's GPU work and all that it depends on. Its dependents
  // start only then.
  void onHost(std::function<void()> work);
  // The same, for work that only writes `target` or a file. It runs under the lock, so in order,
  // and its dependents start at once.
  void deliver(std::function<void()> work, HostRange target = {});
  // From here on the turn is shared by several commands. They prefer the GPU, and only deliver.
  void share() { shared_ = true; }
  bool isShared() const { return shared_; }

  // Whether something that the command depends on has yet to run.
  bool mustWait() const { return shared_ || serial_ > stream_.completed(); }
  bool isInUse(const gpu::Allocation& allocation) const {
    return shared_ || allocation.lastBatch > stream_.completed();
  }
  bool awaitsDelivery(HostRange range) const { return undelivered_.overlaps(range); }

 private:
  friend class Scheduler;
  Turn(gpu::Stream& stream, HostRange& undelivered, Event* event, uint64_t serial)
      : stream_(stream), undelivered_(undelivered), event_(event), serial_(serial) {}

  gpu::Stream& stream_;
  HostRange& undelivered_;
  Event* event_;
  uint64_t serial_;
  bool usedGpu_ = false;
  bool shared_ = false;
  bool delivers_ = false;
  std::function<void()> hostWork_;
};

class Scheduler {
 public:
  Scheduler(Context& context, const gpu::Gpu& gpu, drm::Context& node, gpu::Heap& heap);

  // Calls `now` if nothing blocks the command. Else `capture` makes a Start of it. A launch
  // without an event thus allocates nothing.
  void enqueue(const Command& command, auto&& now, auto&& capture) {
    if (command.recording) [[unlikely]] {
      return command.recording->push_back(capture());
    }
    Ref<Event> event = command.event || command.blocking || traces_ ? makeEvent(command) : nullptr;
    Lock lock(*this);
    requireGpu();
    if (isBlocked(command)) {
      if (!event) event = makeEvent(command);
      event->start_ = capture();
      block(command, *event);
    } else {
      Turn turn(stream_, undelivered_, event.get(), serialBefore(command));
      takeTurn(command.queue, turn, [&] {
        now(turn);
        if (!event && turn.hostWork_) turn.event_ = (event = makeEvent(command)).get();
      });
      if (event) admit(*event);
    }
    if (event) handOut(lock, command, event);
  }
  template <class Work>
  void enqueue(const Command& command, Work&& work) {
    enqueue(command, work, [&] { return Start(std::forward<Work>(work)); });
  }
  // A marker or a barrier.
  void enqueue(const Command& command);

  void flush();
  void finish(Queue& queue);
  // Sees all work to its end, without waiting.
  void drain();

  // False if any has failed.
  bool wait(std::span<const Ref<Event>> events);
  cl_int poll(Event& event);
  void resolve(Event& userEvent, cl_int status);
  void addCallback(Event& event, Event::Callback callback);

  // An event that runs some work once the GPU is done with an allocation. It is made beforehand,
  // because a destructor cannot fail.
  Ref<Event> makeCleanUp(std::function<void()> work);
  void cleanUpAfter(const gpu::Allocation& allocation, Event& cleanUp) noexcept;
  void waitUntilUnused(const gpu::Allocation& allocation);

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

  void takeTurn(Queue& queue, Turn& turn, const auto& start) {
    try {
      start();
      endTurn(queue, turn);
    } catch (...) {
      abandonTurn(queue);
      throw;
    }
  }

  void requireGpu() const {
    require(!stream_.lost(), CL_OUT_OF_RESOURCES, "the context was lost to a GPU fault");
  }
  Ref<Event> makeEvent(const Command& command);
  static bool isBlocked(const Command& command);
  static uint64_t serialBefore(const Command& command);
  void block(const Command& command, Event& event);
  void endTurn(Queue& queue, Turn& turn);
  void abandonTurn(Queue& queue) noexcept;
  void handOut(Lock& lock, const Command& command, const Ref<Event>& event);

  static void hold(Event& event) noexcept;
  void startUnblocked(Event& event) noexcept;
  void admit(Event& event) noexcept;
  void joinLine(Event& event) noexcept;
  void pass(Event& event) noexcept;
  void setStatus(Event& event, cl_int status) noexcept;
  void runHostWork(Lock& lock, Event& event) noexcept;
  void end(Lock& lock, Event& event) noexcept;
  void settleTimes(Event& event) noexcept;
  void advance(Lock& lock) noexcept;
  void waitForGpu(Lock& lock) noexcept;
  void waitFor(Lock& lock, const Event& event) noexcept;
  void attendIfWatched(Lock& lock) noexcept;
  void attend(Lock& lock) noexcept;
  bool startWorker() noexcept;
  void work(Lock& lock) noexcept;

  bool hasDeferred() const {
    return !ended_.empty() || !started_.empty() || !due_.empty() || lossIsNews_;
  }

  Context& context_;
  const bool traces_;
  std::mutex mutex_;
  std::condition_variable changed_;
  gpu::Stream stream_;
  gpu::Clock clock_;

  // The scheduler holds one reference to a command, from its enqueue until it leaves `ended_`.
  Event::Stage unblocked_;
  Event::Stage line_;  // by serial
  size_t hostWorkInLine_ = 0;
  HostRange undelivered_;
  size_t callbacksWaiting_ = 0;
  bool workerRuns_ = false;
  bool lossIsKnown_ = false;

  // For Lock::unlock.
  Event::Started started_;  // each with a reference of its own
  Event::Stage ended_;
  std::list<Event::Callback> due_;
  bool lossIsNews_ = false;
};

}  // namespace zeppole::core
