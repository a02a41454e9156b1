#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "src/core/chain.h"
#include "src/core/object.h"
#include "src/gpu/heap.h"

namespace zeppole::core {

class Context;
class Queue;
class Turn;

// A command, or a user event. The scheduler's lock guards all that changes in it. It holds what
// the scheduler needs to see it to its end, so running out of memory cannot strand it.
class Event final : public _cl_event, public Counted {
 public:
  struct Times {
    cl_ulong queued, submitted, started, ended;
  };
  struct Callback {
    cl_int status;  // the one that it waits for, then the one that it is told
    void(CL_CALLBACK* function)(cl_event, cl_int, void*);
    void* data;
    Ref<Event> event;  // once it is due
  };

  Event(Context& owner, Queue* commandQueue, cl_command_type commandType, bool isTimed);
  ~Event() override;

  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool hasEnded() const { return status() <= CL_COMPLETE; }
  // Settled once the command is complete.
  const Times& times() const { return times_; }

  const Ref<Context> context;
  const Ref<Queue> queue;  // none for a user event
  const cl_command_type type;
  const bool timed;

 private:
  friend class Queue;
  friend class Scheduler;
  friend class Turn;

  struct Wait {
    Event* waiter;
    Link<Wait> link;
  };

  Link<Event> stageLink_;
  Link<Event> heldLink_;
  Link<Event> startedLink_;
  using Started = Chain<Event, &Event::startedLink_>;
  using Stage = Chain<Event, &Event::stageLink_>;
  using Held = Chain<Event, &Event::heldLink_>;

  std::atomic<cl_int> status_;
  cl_int outcome_ = CL_COMPLETE;
  Times times_{};
  std::shared_ptr<gpu::Allocation> stamps_;  // the GPU's start and end
  std::string label_;                        // on the timeline
  std::list<Callback> callbacks_;

  std::function<void(Turn&)> start_;  // if it was blocked
  std::function<void()> hostWork_;
  std::vector<Wait> waits_;  // each is among the waiters of another event
  Chain<Wait, &Wait::link> waiters_;
  uint32_t blockers_ = 0;

  bool delivers_ = false;  // its host work holds nothing up
  bool held_ = false;
  bool passed_ = false;  // commands that depend on it may start
  bool inLine_ = false;
  uint64_t serial_ = 0;  // the GPU work that must have run before it ends
};

}  // namespace zeppole::core
