#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "src/core/object.h"
#include "src/gpu/heap.h"

namespace zeppole::core {

class Context;
class Queue;
class Turn;

// A command, or a user event. The scheduler's lock guards all that changes in it.
class Event final : public _cl_event, public Counted {
 public:
  struct Times {
    cl_ulong queued, submitted, started, ended;
  };
  struct Callback {
    cl_int trigger;
    void(CL_CALLBACK* function)(cl_event, cl_int, void*);
    void* data;
  };

  Event(Context& owner, Queue* commandQueue, cl_command_type commandType, bool isProfiled);
  ~Event() override;

  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool hasEnded() const { return status() <= CL_COMPLETE; }
  // Settled once the command is complete.
  const Times& times() const { return times_; }

  const Ref<Context> context;
  const Ref<Queue> queue;  // none for a user event
  const cl_command_type type;
  const bool profiled;

 private:
  friend class Scheduler;
  friend class Turn;

  std::atomic<cl_int> status_;
  cl_int outcome_ = CL_COMPLETE;
  Times times_{};
  std::shared_ptr<gpu::Allocation> stamps_;  // the GPU's start and end
  std::vector<Callback> callbacks_;

  std::function<void(Turn&)> start_;  // while it is blocked
  std::function<void()> hostWork_;
  uint32_t blockers_ = 0;
  std::vector<Event*> dependents_;
  Ref<Event> self_;  // a blocked command keeps itself, so long chains are not freed by recursion

  bool passed_ = false;  // commands that depend on it may start
  bool inLine_ = false;
  uint64_t serial_ = 0;  // the GPU work that must have run before it ends
};

}  // namespace zeppole::core
