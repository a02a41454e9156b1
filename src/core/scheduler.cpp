// How a command enters the scheduler. progress.cpp sees it to its end.
#include "src/core/scheduler.h"

#include "src/core/queue.h"
#include "src/core/timeline.h"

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
  if (!std::exchange(usedGpu_, true) && event_ && event_->timed) {
    event_->stamps_ = event_->context->heap.allocate(2 * kStampSize);
    stream_.timestamp(*event_->stamps_, 0);
  }
  return stream_;
}

void Turn::onHost(std::function<void()> work) { hostWork_ = std::move(work); }

void Turn::deliver(std::function<void()> work, HostRange target) {
  if (hostWork_) {
    work = [earlier = std::move(hostWork_), later = std::move(work)] {
      earlier();
      later();
    };
  }
  hostWork_ = std::move(work);
  delivers_ = true;
  undelivered_.add(target);
}

Scheduler::Scheduler(Context& context, const gpu::Gpu& gpu, drm::Context& node, gpu::Heap& heap)
    : context_(context),
      traces_(timeline::isOn()),
      stream_(gpu, node, heap, settings().debug.has(Debug::Batches)),
      clock_(gpu) {}

Ref<Event> Scheduler::makeEvent(const Command& command) {
  Ref<Event> event = make<Event>(context_, &command.queue, command.type,
                                 traces_ || (command.event && command.queue.profiles()));
  if (traces_) event->label_ = command.label;
  return event;
}

void Scheduler::enqueue(const Command& command) {
  enqueue(command, [](Turn& /*turn*/) {});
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

void Scheduler::block(const Command& command, Event& event) {
  const auto forEachAwaited = [&](auto visit) {
    const Queue& queue = command.queue;
    if (queue.gate_) visit(*queue.gate_);
    for (cl_event handle : command.waitList) visit(eventOf(handle));
    if (!awaitsWholeQueue(command)) return;
    // An earlier command that awaits the whole queue stands for all before it.
    for (Event* other = queue.held_.last(); other; other = Event::Held::previous(*other)) {
      visit(*other);
      if (other == queue.lastAwaitingAll_) break;
    }
  };
  forEachAwaited([&](const Event& other) { event.blockers_ += other.passed_ ? 0 : 1; });
  event.waits_.reserve(event.blockers_);

  forEachAwaited([&](Event& other) {
    if (!other.passed_) {
      other.waiters_.append(event.waits_.emplace_back(Event::Wait{&event}));
    } else if (other.outcome_ != CL_COMPLETE) {
      event.outcome_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
  });
  event.serial_ = serialBefore(command);
  event.hold();
  hold(event);
  if (awaitsWholeQueue(command)) command.queue.lastAwaitingAll_ = &event;
  if (event.blockers_ == 0) unblocked_.append(event);
}

// Makes the later commands of its queue wait for a new one, as far as they must.
void Scheduler::hold(Event& event) noexcept {
  if (std::exchange(event.held_, true)) return;
  Queue& queue = *event.queue;
  if (queue.inOrder() || event.type == CL_COMMAND_BARRIER) queue.gate_ = &event;
  if (!queue.inOrder()) queue.held_.append(event);
}

void Scheduler::startUnblocked(Event& event) noexcept {
  Queue& queue = *event.queue;
  Turn turn(stream_, undelivered_, &event, std::max(event.serial_, queue.serial_));
  try {
    takeTurn(queue, turn, [&] {
      if (event.outcome_ == CL_COMPLETE && event.start_) event.start_(turn);
    });
  } catch (...) {
    event.outcome_ = currentError().code;
    event.serial_ = queue.serial_;
  }
  event.hold();
  started_.append(event);
  joinLine(event);
}

void Scheduler::endTurn(Queue& queue, Turn& turn) {
  Event* event = turn.event_;
  if (event && event->timed && event->outcome_ == CL_COMPLETE) {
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
  event->delivers_ = turn.delivers_;
  if (event->hostWork_ && !event->delivers_) hold(*event);
}

// A part of the command's work may be in the stream, and the queue must outlast it.
void Scheduler::abandonTurn(Queue& queue) noexcept { queue.serial_ = stream_.written(); }

void Scheduler::admit(Event& event) noexcept {
  event.hold();
  joinLine(event);
}

void Scheduler::handOut(Lock& lock, const Command& command, const Ref<Event>& event) {
  advance(lock);
  if (command.blocking) {
    waitFor(lock, *event);
    require(event->status() == CL_COMPLETE, event->status(), "the command failed");
  }
  if (command.event) *command.event = event.publish();
}

void Scheduler::finish(Queue& queue) {
  const Command marker{queue, CL_COMMAND_MARKER};
  const Ref<Event> event = make<Event>(context_, &queue, marker.type, false);
  Lock lock(*this);
  if (isBlocked(marker)) {
    block(marker, *event);
  } else {
    event->serial_ = queue.serial_;
    admit(*event);
  }
  waitFor(lock, *event);
  require(event->status() != CL_OUT_OF_RESOURCES, CL_OUT_OF_RESOURCES,
          "the context was lost to a GPU fault");
}

Ref<Event> Scheduler::makeCleanUp(std::function<void()> work) {
  Ref<Event> event = make<Event>(context_, nullptr, CL_COMMAND_MARKER, false);
  event->hostWork_ = std::move(work);
  return event;
}

void Scheduler::cleanUpAfter(const gpu::Allocation& allocation, Event& cleanUp) noexcept {
  Lock lock(*this);
  cleanUp.serial_ = allocation.lastBatch;
  admit(cleanUp);
  if (cleanUp.serial_ > stream_.submitted()) stream_.flush();
  advance(lock);
  attendIfWatched(lock);
}

void Scheduler::waitUntilUnused(const gpu::Allocation& allocation) {
  const Ref<Event> event = makeCleanUp(nullptr);
  Lock lock(*this);
  event->serial_ = allocation.lastBatch;
  admit(*event);
  waitFor(lock, *event);
}

}  // namespace zeppole::core
