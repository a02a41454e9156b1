// Commands that move bytes. Where the CPU and the GPU share memory, either can do the work: the GPU
// does when that keeps it fed or the box is large. A card's memory is left to the GPU, but for
// writes from the host.
#pragma once

#include "src/core/memory.h"

namespace zeppole::core {

constexpr size_t kMaxPatternSize = 128;

// The build embeds them for the GPUs that it supports.
bool hasTransferKernels(const zeppole::Device& model);

// Done when it returns. It may wait for the GPU, so it is not for a command's turn.
void copyNow(Context& context, const Place& to, const Place& from, const Extent& extent);

void enqueueCopy(const Command& command, Place to, Place from, const Extent& extent);
// The pattern's size is a power of two.
void enqueueFill(const Command& command, Place to, std::span<const std::byte> pattern,
                 const Extent& extent);

Place enqueueMap(const Command& command, Memory& memory, cl_map_flags flags, const Extent& origin,
                 const Extent& extent);
void enqueueUnmap(const Command& command, Memory& memory, void* pointer);

}  // namespace zeppole::core
