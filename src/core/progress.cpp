// How the scheduler sees commands to their end. Nothing here allocates, so nothing can fail.
#include <csignal>
#include <cstring>
#include <thread>

#include "src/core/queue.h"
#include "src/core/timeline.h"

namespace zeppole::core {

void Scheduler::Lock::unlock() noexcept {
  if (!scheduler_.hasDeferred()) return lock_.unlock();
  // A callback may release the application's last reference to the context.
  const Ref<Context> context = scheduler_.context_;
  Event::Started started = std::exchange(scheduler_.started_, {});
  Event::Stage ended = std::exchange(scheduler_.ended_, {});
  const auto due = std::exchange(scheduler_.due_, {});
  const bool lost = std::exchange(scheduler_.lossIsNews_, false);
  scheduler_.changed_.notify_all();
  lock_.unlock();

  if (lost) context->report("The GPU was reset, or refused a submission.");
  for (const Event::Callback& call : due) call.function(call.event.get(), call.status, call.data);
  while (!started.empty()) {
    Event& event = started.takeFirst();
    event.start_ = nullptr;
    event.drop();
  }
  while (!ended.empty()) {
    Event& event = ended.takeFirst();
    event.hostWork_ = nullptr;
    event.drop();
  }
}

void Scheduler::Lock::sleep() {
  if (!scheduler_.hasDeferred()) return scheduler_.changed_.wait(lock_);
  unlock();
  lock();
}

void Scheduler::joinLine(Event& event) noexcept {
  Event* place = line_.last();
  while (place && place->serial_ > event.serial_) place = Event::Stage::previous(*place);
  line_.insertAfter(place, event);
  event.inLine_ = true;
  if (event.outcome_ == CL_COMPLETE) setStatus(event, CL_SUBMITTED);
  if (event.hostWork_) ++hostWorkInLine_;
  if (!event.hostWork_ || event.delivers_) pass(event);
}

void Scheduler::pass(Event& event) noexcept {
  if (std::exchange(event.passed_, true)) return;
  if (event.held_) {
    Queue& queue = *event.queue;
    if (queue.gate_ == &event) queue.gate_ = nullptr;
    if (queue.lastAwaitingAll_ == &event) queue.lastAwaitingAll_ = nullptr;
    if (!queue.inOrder()) queue.held_.remove(event);
  }
  while (!event.waiters_.empty()) {
    Event& waiter = *event.waiters_.takeFirst().waiter;
    waiter.serial_ = std::max(waiter.serial_, event.serial_);
    if (event.outcome_ != CL_COMPLETE) {
      waiter.outcome_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    if (--waiter.blockers_ == 0) unblocked_.append(waiter);
  }
}

void Scheduler::setStatus(Event& event, cl_int status) noexcept {
  event.status_.store(status, std::memory_order_release);
  for (auto next = event.callbacks_.begin(); next != event.callbacks_.end();) {
    const auto callback = next++;
    if (status > callback->status) continue;
    if (status < 0) callback->status = status;
    callback->event = event;
    due_.splice(due_.end(), event.callbacks_, callback);
    --callbacksWaiting_;
  }
}

void Scheduler::runHostWork(Lock& lock, Event& event) noexcept {
  cl_int outcome = event.outcome_;
  if (outcome == CL_COMPLETE) setStatus(event, CL_RUNNING);
  if (--hostWorkInLine_ == 0) undelivered_ = {};
  if (!event.delivers_) lock.unlock();
  try {
    // What has no queue only frees things, which must happen even after a fault.
    if (outcome == CL_COMPLETE || !event.queue) event.hostWork_();
  } catch (...) {
    outcome = currentError().code;
  }
  if (!event.delivers_) lock.lock();
  event.outcome_ = outcome;
}

void Scheduler::end(Lock& lock, Event& event) noexcept {
  event.inLine_ = false;
  if (event.serial_ > stream_.completed()) event.outcome_ = CL_OUT_OF_RESOURCES;
  if (event.timed) event.times_.started = event.times_.ended = gpu::now();
  if (event.hostWork_) {
    runHostWork(lock, event);
    if (event.timed) event.times_.ended = gpu::now();
  }
  if (event.timed && event.outcome_ == CL_COMPLETE) settleTimes(event);
  pass(event);
  setStatus(event, event.outcome_);
  ended_.append(event);
}

// The GPU's clock and the host's agree only closely, so the order that is known is imposed.
void Scheduler::settleTimes(Event& event) noexcept {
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
  Queue& queue = *event.queue;
  const cl_ulong earliest = std::max(times.submitted, queue.lastEnd_);
  const cl_ulong delay = earliest > times.started ? earliest - times.started : 0;
  times.started += delay;
  times.ended += delay;
  if (queue.inOrder()) queue.lastEnd_ = times.ended;
  if (traces_) timeline::addCommand(queue.number, event.label_, times.started, times.ended);
}

// Does all that can be done without waiting.
void Scheduler::advance(Lock& lock) noexcept {
  stream_.retire(false);
  for (bool started = false;;) {
    const bool nothingWillRun = stream_.lost() && !stream_.inFlight();
    if (!unblocked_.empty()) {
      startUnblocked(unblocked_.takeFirst());
      started = true;
    } else if (!line_.empty() &&
               (line_.first()->serial_ <= stream_.completed() || nothingWillRun)) {
      end(lock, line_.takeFirst());
    } else if (std::exchange(started, false)) {
      // The application may have flushed these long ago, and may be waiting for them.
      stream_.flush();
      attendIfWatched(lock);
      changed_.notify_all();
    } else {
      break;
    }
  }
  if (stream_.lost() && !std::exchange(lossIsKnown_, true)) lossIsNews_ = true;
}

void Scheduler::waitForGpu(Lock& lock) noexcept {
  const gpu::Stream::Pending pending = stream_.oldest();
  lock.unlock();
  pending.wait();
  lock.lock();
  stream_.retire(!pending.batch->hasRun());
}

void Scheduler::waitFor(Lock& lock, const Event& event) noexcept {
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
  attendIfWatched(lock);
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
  attendIfWatched(lock);
  requireGpu();
}

void Scheduler::drain() {
  Lock lock(*this);
  stream_.flush();
  advance(lock);
  if (stream_.inFlight()) attend(lock);
}

// Applications poll without flushing, and would otherwise poll for ever.
cl_int Scheduler::poll(Event& event) {
  if (event.hasEnded()) return event.status();
  Lock lock(*this);
  if (!event.inLine_ || event.serial_ > stream_.submitted()) stream_.flush();
  stream_.retire(true);
  advance(lock);
  attendIfWatched(lock);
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
  std::list<Event::Callback> added{std::move(callback)};
  Lock lock(*this);
  event.callbacks_.splice(event.callbacks_.end(), added);
  ++callbacksWaiting_;
  setStatus(event, event.status());
  if (event.hasEnded()) return;
  stream_.flush();
  advance(lock);
  attendIfWatched(lock);
}

void Scheduler::attendIfWatched(Lock& lock) noexcept {
  const bool watched = hostWorkInLine_ + callbacksWaiting_ != 0;
  if (stream_.inFlight() && (watched || stream_.holdsWork())) attend(lock);
}

// If the system gives no thread, the caller's own must do.
void Scheduler::attend(Lock& lock) noexcept {
  if (!std::exchange(workerRuns_, true) && !startWorker()) work(lock);
}

bool Scheduler::startWorker() noexcept {
  // The thread inherits this mask, so the application's signals go to its own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = true;
  try {
    std::thread worker([this, context = Ref(context_)] {
      Lock lock(*this);
      work(lock);
    });
    pthread_setname_np(worker.native_handle(), "zeppole");
    worker.detach();
  } catch (const std::exception&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

void Scheduler::work(Lock& lock) noexcept {
  for (advance(lock); stream_.inFlight(); advance(lock)) waitForGpu(lock);
  workerRuns_ = false;
}

}  // namespace zeppole::core
