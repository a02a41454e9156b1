// Memory that is shared with other drivers, as a dma-buf.
#pragma once

#include "src/api/memory.h"

namespace zeppole::api {

// The properties of a new buffer or image.
struct MemoryProperties {
  MemoryProperties(const core::Context& context, const cl_mem_properties* given);

  // Takes over the dma-buf's descriptor, so nothing may fail after it.
  core::Memory* publish(const core::Ref<core::Memory>& memory);

  std::vector<cl_mem_properties> list;
  bool addressed = false;
  int dmaBuf = -1;
};

void checkImport(cl_mem_flags flags, const void* host);

// Ends when the work that other drivers have queued on the objects has.
void enqueueAcquire(const core::Command& command, std::vector<core::Ref<core::Memory>> objects);

}  // namespace zeppole::api
