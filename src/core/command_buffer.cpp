#include "src/core/command_buffer.h"

namespace zeppole::core {

CommandBuffer::CommandBuffer(Queue& owner, bool simultaneousUse,
                             std::vector<cl_command_buffer_properties_khr> list)
    : context(owner.context),
      queue(owner),
      properties(std::move(list)),
      simultaneous_(simultaneousUse),
      recorder_(make<Queue>(*context, 0, owner.priority, std::vector<cl_queue_properties>{})) {
  recorder_->recording = &commands_;
}

void CommandBuffer::record(const std::function<void(Queue&, size_t)>& add) {
  const std::lock_guard lock(mutex_);
  require(!finalized_, CL_INVALID_OPERATION, "the command buffer is finalized");
  add(*recorder_, commands_.size());
}

void CommandBuffer::finalize() {
  const std::lock_guard lock(mutex_);
  require(!finalized_, CL_INVALID_OPERATION, "the command buffer is finalized");
  finalized_ = true;
}

bool CommandBuffer::isPending() {
  while (!replays_.empty() && replays_.front()->hasEnded()) replays_.pop_front();
  return !replays_.empty();
}

cl_command_buffer_state_khr CommandBuffer::state() {
  const std::lock_guard lock(mutex_);
  if (!finalized_) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  if (isPending()) context->scheduler.poll(*Ref(replays_.back()));
  return isPending() ? CL_COMMAND_BUFFER_STATE_PENDING_KHR : CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
}

void CommandBuffer::replay(Turn& turn) const {
  turn.share();
  for (const Start& start : commands_) start(turn);
}

void CommandBuffer::enqueue(Command command) {
  const std::lock_guard lock(mutex_);
  require(finalized_, CL_INVALID_OPERATION, "the command buffer is not finalized");
  require(!isPending() || simultaneous_, CL_INVALID_OPERATION,
          "the command buffer is pending, and not made for simultaneous use");
  cl_event handle = nullptr;
  cl_event* const wanted = std::exchange(command.event, &handle);
  context->scheduler.enqueue(command, [self = Ref(this)](Turn& turn) { self->replay(turn); });

  const Ref<Event> event = static_cast<Event*>(handle);
  event->release();
  replays_.push_back(event);
  if (wanted) *wanted = event.publish();
}

}  // namespace zeppole::core
