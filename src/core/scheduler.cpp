#include "src/core/scheduler.h"

#include <csignal>
#include <cstring>
#include <thread>

#include "src/core/queue.h"

namespace zeppole::core {
namespace {

constexpr uint64_t kStampSize = sizeof(uint64_t);

Event& eventOf(cl_event handle) { return *static_cast<Event*>(handle); }

bool awaitsWholeQueue(const Command& command) {
  return command.waitList.empty() &&
         (command.type == CL_COMMAND_MARKER || command.type == CL_COMMAND_BARRIER);
}

}  // namespace

gpu::Stream& Turn::gpu() {
  if (!std::exchange(usedGpu_, true) && event_ && event_->profiled) {
    event_->stamps_ = event_->context->heap.allocate(2 * kStampSize);
    stream_.timestamp(*event_->stamps_, 0);
  }
  return stream_;
}

void Scheduler::Lock::unlock() noexcept {
  // A callback may release the application's last reference to the context.
  const Ref<Context> context = scheduler_.hasDeferred() ? &scheduler_.context_ : nullptr;
  const auto ended = std::exchange(scheduler_.ended_, {});
  const auto calls = std::exchange(scheduler_.calls_, {});
  lock_.unlock();
  for (const auto& call : calls) call();
}

void Scheduler::Lock::sleep() {
  if (!scheduler_.hasDeferred()) return scheduler_.changed_.wait(lock_);
  unlock();
  lock();
}

Ref<Event> Scheduler::makeEvent(const Command& command) {
  return make<Event>(context_, &command.queue, command.type,
                     command.event && command.queue.profiles());
}

bool Scheduler::isBlocked(const Command& command) {
  if (command.queue.gate_) return true;
  if (!command.queue.held_.empty() && awaitsWholeQueue(command)) return true;
  return std::ranges::any_of(command.waitList, [](cl_event handle) {
    return !eventOf(handle).passed_ || eventOf(handle).outcome_ != CL_COMPLETE;
  });
}

// GPU work always ends, so even an out-of-order queue may wait for all of its own.
uint64_t Scheduler::serialBefore(const Command& command) {
  uint64_t serial = command.queue.serial_;
  for (cl_event handle : command.waitList) serial = std::max(serial, eventOf(handle).serial_);
  return serial;
}

void Scheduler::block(const Command& command, Ref<Event>& event, Start start) {
  if (!event) event = makeEvent(command);
  event->start_ = std::move(start);
  event->serial_ = serialBefore(command);
  event->self_ = event;
  const auto await = [&](Event& other) {
    if (!other.passed_) {
      other.dependents_.push_back(event.get());
      ++event->blockers_;
    } else if (other.outcome_ != CL_COMPLETE) {
      event->outcome_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
  };
  if (command.queue.gate_) await(*command.queue.gate_);
  for (cl_event handle : command.waitList) await(eventOf(handle));
  if (awaitsWholeQueue(command)) {
    for (Event* other : command.queue.held_) await(*other);
  }
  hold(*event);
  if (event->blockers_ == 0) unblocked_.push_back(std::move(event->self_));
}

// Makes the later commands of its queue wait for a new one, as far as they must.
void Scheduler::hold(Event& event) {
  Queue& queue = *event.queue;
  if (queue.inOrder() || event.type == CL_COMMAND_BARRIER) queue.gate_ = &event;
  if (!queue.inOrder()) queue.held_.insert(&event);
}

void Scheduler::startUnblocked(Event& event) {
  Queue& queue = *event.queue;
  Turn turn(stream_, &event, std::max(event.serial_, queue.serial_));
  Start start = std::exchange(event.start_, {});
  try {
    if (event.outcome_ == CL_COMPLETE) start(turn);
    endTurn(queue, turn, &event);
  } catch (...) {
    event.outcome_ = currentError().code;
    event.serial_ = stream_.written();
    joinLine(event);
  }
  calls_.emplace_back([destroyedUnlocked = std::move(start)] {});
}

void Scheduler::endTurn(Queue& queue, Turn& turn, Event* event) {
  const bool profiled = event && event->profiled && event->outcome_ == CL_COMPLETE;
  if (profiled) {
    event->times_.submitted = gpu::now();
    // Only the GPU can say when a marker behind its work is reached.
    if (turn.usedGpu_ || (turn.mustWait() && !turn.hostWork_)) {
      gpu::Stream& stream = turn.gpu();
      stream.timestamp(*event->stamps_, kStampSize);
    }
  }
  queue.serial_ = turn.usedGpu_ ? stream_.written() : turn.serial_;
  stream_.flushIfFull();
  if (!event) return;

  event->serial_ = queue.serial_;
  event->hostWork_ = std::move(turn.hostWork_);
  // One that was blocked is held already.
  if (event->hostWork_ && !(queue.inOrder() && queue.gate_)) hold(*event);
  joinLine(*event);
}

void Scheduler::joinLine(Event& event) {
  auto place = line_.end();
  while (place != line_.begin() && (*std::prev(place))->serial_ > event.serial_) --place;
  line_.insert(place, event);
  event.inLine_ = true;
  if (event.outcome_ == CL_COMPLETE) setStatus(event, CL_SUBMITTED);
  if (event.hostWork_) {
    ++hostWorkInLine_;
  } else {
    pass(event);
  }
}

void Scheduler::handOut(Lock& lock, const Command& command, const Ref<Event>& event) {
  advance(lock);
  if (command.blocking) {
    waitFor(lock, *event);
    require(event->status() == CL_COMPLETE, event->status(), "the command failed");
  }
  if (command.event) *command.event = event.publish();
}

void Scheduler::pass(Event& event) {
  if (std::exchange(event.passed_, true)) return;
  if (Queue* queue = event.queue.get()) {
    if (queue->gate_ == &event) queue->gate_ = nullptr;
    if (!queue->held_.empty()) queue->held_.erase(&event);
  }
  for (Event* dependent : std::exchange(event.dependents_, {})) {
    dependent->serial_ = std::max(dependent->serial_, event.serial_);
    if (event.outcome_ != CL_COMPLETE) {
      dependent->outcome_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    if (--dependent->blockers_ == 0) unblocked_.push_back(std::move(dependent->self_));
  }
}

void Scheduler::setStatus(Event& event, cl_int status) {
  event.status_.store(status, std::memory_order_release);
  callbacksWaiting_ -= std::erase_if(event.callbacks_, [&](const Event::Callback& callback) {
    if (status > callback.trigger) return false;
    calls_.emplace_back([callback, held = Ref(event), status] {
      callback.function(held.get(), status < 0 ? status : callback.trigger, callback.data);
    });
    return true;
  });
}

void Scheduler::runAndEnd(Lock& lock, Ref<Event> event) {
  event->inLine_ = false;
  if (event->serial_ > stream_.completed()) event->outcome_ = CL_OUT_OF_RESOURCES;
  if (event->profiled) event->times_.started = event->times_.ended = gpu::now();
  if (event->hostWork_) {
    --hostWorkInLine_;
    auto work = std::exchange(event->hostWork_, {});
    cl_int outcome = event->outcome_;
    if (outcome == CL_COMPLETE) setStatus(*event, CL_RUNNING);
    lock.unlock();
    try {
      // What has no queue only frees things, which must happen even after a fault.
      if (outcome == CL_COMPLETE || !event->queue) work();
    } catch (...) {
      outcome = currentError().code;
    }
    work = nullptr;
    lock.lock();
    event->outcome_ = outcome;
    if (event->profiled) event->times_.ended = gpu::now();
  }
  if (event->profiled && event->outcome_ == CL_COMPLETE) settleTimes(*event);
  pass(*event);
  setStatus(*event, event->outcome_);
  ended_.push_back(std::move(event));
}

// The GPU's clock and the host's agree only closely, so the order that is known is imposed.
void Scheduler::settleTimes(Event& event) {
  Event::Times& times = event.times_;
  if (const auto stamps = std::move(event.stamps_)) {
    std::array<uint64_t, 2> ticks{};
    std::memcpy(ticks.data(), stamps->cpu, sizeof ticks);
    try {
      times.started = clock_.toNanoseconds(ticks[0]);
      times.ended = times.started + clock_.between(ticks[0], ticks[1]);
    } catch (...) {
      event.outcome_ = currentError().code;
    }
  }
  const cl_ulong earliest = std::max(times.submitted, event.queue->lastEnd_);
  const cl_ulong delay = earliest > times.started ? earliest - times.started : 0;
  times.started += delay;
  times.ended += delay;
  if (event.queue->inOrder()) event.queue->lastEnd_ = times.ended;
}

// Does all that can be done without waiting.
void Scheduler::advance(Lock& lock) {
  stream_.retire(false);
  bool started = false;
  bool changed = false;
  for (;; changed = true) {
    const bool nothingWillRun = stream_.lost() && !stream_.inFlight();
    if (!unblocked_.empty()) {
      ended_.push_back(std::move(unblocked_.front()));
      unblocked_.pop_front();
      startUnblocked(*ended_.back());
      started = true;
    } else if (!line_.empty() &&
               (line_.front()->serial_ <= stream_.completed() || nothingWillRun)) {
      Ref<Event> event = std::move(line_.front());
      line_.pop_front();
      runAndEnd(lock, std::move(event));
    } else if (std::exchange(started, false)) {
      // The application may have flushed these long ago.
      stream_.flush();
      attendIfWatched();
    } else {
      break;
    }
  }
  if (stream_.lost() && !std::exchange(lossReported_, true)) {
    calls_.emplace_back([this] { context_.report("The GPU was reset, or refused a submission."); });
  }
  if (changed) changed_.notify_all();
}

void Scheduler::waitForGpu(Lock& lock) {
  const gpu::Stream::Pending pending = stream_.oldest();
  lock.unlock();
  pending.wait();
  lock.lock();
  stream_.retire(!pending.batch->hasRun());
}

void Scheduler::waitFor(Lock& lock, const Event& event) {
  while (!event.hasEnded()) {
    stream_.flush();
    advance(lock);
    if (event.hasEnded()) break;
    if (stream_.inFlight() && (event.inLine_ || hostWorkInLine_ + callbacksWaiting_ != 0)) {
      waitForGpu(lock);
      advance(lock);
    } else if (stream_.submitted() == stream_.written()) {
      lock.sleep();
    }
  }
  attendIfWatched();
}

bool Scheduler::wait(std::span<const Ref<Event>> events) {
  Lock lock(*this);
  bool succeeded = true;
  for (const Ref<Event>& event : events) {
    waitFor(lock, *event);
    succeeded &= event->status() == CL_COMPLETE;
  }
  return succeeded;
}

void Scheduler::flush() {
  Lock lock(*this);
  stream_.flush();
  advance(lock);
  attendIfWatched();
  require(!stream_.lost(), CL_OUT_OF_RESOURCES, "the context was lost to a GPU fault");
}

void Scheduler::finish(Queue& queue) {
  const Command marker{queue, CL_COMMAND_MARKER};
  Ref<Event> event = makeEvent(marker);
  Lock lock(*this);
  if (isBlocked(marker)) {
    block(marker, event, [](Turn& /*turn*/) {});
  } else {
    event->serial_ = queue.serial_;
    joinLine(*event);
  }
  waitFor(lock, *event);
  require(event->status() != CL_OUT_OF_RESOURCES, CL_OUT_OF_RESOURCES,
          "the context was lost to a GPU fault");
}

void Scheduler::drain() {
  Lock lock(*this);
  stream_.flush();
  advance(lock);
  if (stream_.inFlight()) attend();
}

// Applications poll without flushing, and would otherwise poll for ever.
cl_int Scheduler::poll(Event& event) {
  if (event.hasEnded()) return event.status();
  Lock lock(*this);
  if (!event.inLine_ || event.serial_ > stream_.submitted()) stream_.flush();
  stream_.retire(true);
  advance(lock);
  return event.status();
}

void Scheduler::resolve(Event& userEvent, cl_int status) {
  Lock lock(*this);
  require(!userEvent.passed_, CL_INVALID_OPERATION, "the event's status is set already");
  userEvent.outcome_ = status;
  pass(userEvent);
  setStatus(userEvent, status);
  changed_.notify_all();
  advance(lock);
}

void Scheduler::addCallback(Event& event, Event::Callback callback) {
  Lock lock(*this);
  event.callbacks_.push_back(callback);
  ++callbacksWaiting_;
  setStatus(event, event.status());
  if (event.hasEnded()) return;
  stream_.flush();
  advance(lock);
  attendIfWatched();
}

void Scheduler::afterUse(const gpu::Allocation& allocation, std::function<void()> work) {
  const Ref<Event> event = make<Event>(context_, nullptr, CL_COMMAND_MARKER, false);
  event->hostWork_ = std::move(work);
  Lock lock(*this);
  event->serial_ = allocation.lastBatch;
  joinLine(*event);
  if (event->serial_ > stream_.submitted()) stream_.flush();
  advance(lock);
  attendIfWatched();
}

void Scheduler::attendIfWatched() {
  if (stream_.inFlight() && hostWorkInLine_ + callbacksWaiting_ != 0) attend();
}

void Scheduler::attend() noexcept {
  if (workerRuns_) return;
  // The thread inherits this mask, so the application's signals go to its own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([this, context = Ref(context_)] { work(); }).detach();
    workerRuns_ = true;
  } catch (const std::exception&) {
    workerRuns_ = false;  // the next call into the driver does the work, or tries again
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Scheduler::work() noexcept {
  Lock lock(*this);
  try {
    for (advance(lock); stream_.inFlight(); advance(lock)) waitForGpu(lock);
  } catch (const std::exception&) {
    changed_.notify_all();  // out of memory: waiting threads take over
  }
  workerRuns_ = false;
}

}  // namespace zeppole::core
