#include "src/gpu/batch.h"

namespace zeppole::gpu {

void Batch::list(Allocation& allocation) {
  held_.push_back(allocation.shared_from_this());
  for (const auto& pages : allocation.pages()) {
    if (pages->listedIn == serial_) continue;
    objects_.push_back(pages->object());
    pages->listedIn = serial_;
  }
  allocation.lastBatch = serial_;
}

void Batch::finish() {
  emit(cmd::BatchBufferEnd{});
  if (command_ % 8 != 0) emit(cmd::Noop{});
}

}  // namespace zeppole::gpu
