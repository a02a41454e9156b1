#include "src/core/event.h"

#include "src/core/queue.h"
#include "src/gpu/clock.h"

namespace zeppole::core {

Event::Event(Context& owner, Queue* commandQueue, cl_command_type commandType, bool isTimed)
    : context(owner),
      queue(commandQueue),
      type(commandType),
      timed(isTimed),
      status_(commandQueue ? CL_QUEUED : CL_SUBMITTED) {
  if (timed) times_.queued = gpu::now();
}

Event::~Event() = default;

}  // namespace zeppole::core
