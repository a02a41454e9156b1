#pragma once

#include <deque>

#include "src/core/queue.h"

namespace zeppole::core {

// Commands that are recorded once and replayed as one. They run as if in order.
class CommandBuffer final : public _cl_command_buffer_khr, public Counted {
 public:
  CommandBuffer(Queue& owner, bool simultaneousUse,
                std::vector<cl_command_buffer_properties_khr> list);

  // Calls `add` with a queue that records what is enqueued on it, and with the number of commands
  // so far. Those numbers, from one, are the sync points.
  void record(const std::function<void(Queue&, size_t)>& add);
  void finalize();
  void enqueue(Command command);
  cl_command_buffer_state_khr state();

  const Ref<Context> context;
  const Ref<Queue> queue;
  const std::vector<cl_command_buffer_properties_khr> properties;

 private:
  bool isPending();
  void replay(Turn& turn) const;

  const bool simultaneous_;
  const Ref<Queue> recorder_;

  std::recursive_mutex mutex_;  // callbacks run within an enqueue
  std::vector<Start> commands_;
  bool finalized_ = false;
  std::deque<Ref<Event>> replays_;
};

}  // namespace zeppole::core
