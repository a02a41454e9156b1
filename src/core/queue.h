#pragma once

#include <unordered_set>

#include "src/core/context.h"

namespace zeppole::core {

class Queue final : public _cl_command_queue, public Counted {
 public:
  Queue(Context& owner, cl_command_queue_properties flags, drm::Priority priority,
        std::vector<cl_queue_properties> list)
      : context(owner), properties(flags), propertyList(std::move(list)), priority_(priority) {
    context->countQueue(priority_, +1);
  }
  ~Queue() override { context->countQueue(priority_, -1); }

  bool inOrder() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool profiles() const { return (properties & CL_QUEUE_PROFILING_ENABLE) != 0; }
  Scheduler& scheduler() const { return context->scheduler; }

  const Ref<Context> context;
  const cl_command_queue_properties properties;
  const std::vector<cl_queue_properties> propertyList;

 private:
  friend class Scheduler;

  const drm::Priority priority_;

  // The scheduler's lock guards these.
  Event* gate_ = nullptr;            // a command that has not passed, and that all new ones await
  std::unordered_set<Event*> held_;  // out of order: all that have not passed
  uint64_t serial_ = 0;              // the queue's last GPU work
  cl_ulong lastEnd_ = 0;
};

}  // namespace zeppole::core
