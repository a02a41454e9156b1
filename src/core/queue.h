#pragma once

#include "src/core/context.h"

namespace zeppole::core {

class Queue final : public _cl_command_queue, public Counted {
 public:
  Queue(Context& owner, cl_command_queue_properties flags, drm::Priority hint,
        std::vector<cl_queue_properties> list)
      : context(owner), properties(flags), propertyList(std::move(list)), priority(hint) {
    context->countQueue(priority, +1);
  }
  ~Queue() override { context->countQueue(priority, -1); }

  bool inOrder() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool profiles() const { return (properties & CL_QUEUE_PROFILING_ENABLE) != 0; }
  Scheduler& scheduler() const { return context->scheduler; }

  const Ref<Context> context;
  const cl_command_queue_properties properties;
  const std::vector<cl_queue_properties> propertyList;
  const drm::Priority priority;
  const uint32_t number = ++count_;  // its track on the timeline

  // A command buffer has a queue of its own, whose commands go here and do not run.
  std::vector<Start>* recording = nullptr;

 private:
  friend class Scheduler;

  static inline std::atomic<uint32_t> count_ = 0;

  // The scheduler's lock guards these.
  Event* gate_ = nullptr;  // a command that has not passed, and that all new ones await
  Event::Held held_;       // out of order: all that have not passed
  Event* lastAwaitingAll_ = nullptr;
  uint64_t serial_ = 0;  // the queue's last GPU work
  cl_ulong lastEnd_ = 0;
};

}  // namespace zeppole::core
