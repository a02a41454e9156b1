#include "src/core/transfer.h"

#include <bit>
#include <cstring>

#include "src/core/queue.h"

namespace zeppole::core {
namespace {

// Below this, the CPU is done before a submission would be.
constexpr size_t kWorthTheGpu = 1 << 20;
// A read or write up to this size is copied aside rather than holding up its queue.
constexpr size_t kLargestStaged = 64 << 10;
// The CPU reads more than this of a card's memory more slowly than it can ask the GPU to.
constexpr size_t kLargestUncachedRead = 256;
// Transfers between a card and the application's memory go in parts of this size.
constexpr size_t kLargestBounce = 32 << 20;
constexpr uint32_t kWidestElement = 16;
constexpr uint32_t kGroupWidth = 256;

using Pattern = std::array<std::byte, kMaxPatternSize>;

void forEachRow(const Extent& extent, auto visit) {
  for (size_t slice = 0; slice < extent[2]; ++slice) {
    for (size_t row = 0; row < extent[1]; ++row) visit(Extent{0, row, slice});
  }
}

// Halves a box, by its outermost dimension, until `take(origin, extent)` accepts each part.
void split(const Extent& origin, const Extent& extent, const auto& take) {
  if (take(origin, extent)) return;
  const size_t axis = extent[2] > 1 ? 2 : extent[1] > 1 ? 1 : 0;
  Extent first = extent, second = extent, middle = origin;
  first[axis] = std::bit_floor(extent[axis] - 1);
  second[axis] -= first[axis];
  middle[axis] += first[axis];
  split(origin, first, take);
  split(middle, second, take);
}

Place shifted(Place place, const Extent& origin) {
  place.cpu += place.pitches.offsetOf(origin);
  return place;
}

gpu::Placement placementOf(const Place& place) {
  return place.allocation ? place.allocation->placement : gpu::Placement::Host;
}

bool cpuWrites(const Place& place) { return placementOf(place) != gpu::Placement::Hidden; }

bool cpuReads(const Place& place, const Extent& extent) {
  return placementOf(place) == gpu::Placement::Host ||
         (cpuWrites(place) && gpu::volume(extent) <= kLargestUncachedRead);
}

void copyOnHost(const Place& to, const Place& from, const Extent& extent) {
  forEachRow(extent, [&](const Extent& row) {
    std::memmove(to.cpu + to.pitches.offsetOf(row), from.cpu + from.pitches.offsetOf(row),
                 extent[0]);
  });
}

void fillOnHost(const Place& to, const Pattern& pattern, const Extent& extent) {
  forEachRow(extent, [&](const Extent& row) {
    std::byte* start = to.cpu + to.pitches.offsetOf(row);
    size_t done = 0;
    for (; done + pattern.size() <= extent[0]; done += pattern.size()) {
      std::memcpy(start + done, pattern.data(), pattern.size());
    }
    std::memcpy(start + done, pattern.data(), extent[0] - done);
  });
}

Place stage(Context& context, const Extent& extent) {
  auto allocation = context.allocate(gpu::volume(extent));
  return {allocation->cpu, {extent[0], extent[0] * extent[1]}, allocation};
}

gpu::View viewOf(const Place& place, size_t size) {
  return {place.allocation.get(), static_cast<uint64_t>(place.cpu - place.allocation->cpu), size};
}

bool oneLaunchReaches(const Place& place, const Extent& extent) {
  return !gpu::needsLargeBufferCode(viewOf(place, place.pitches.spanOf(extent)));
}

bool prefersGpu(const Turn& turn, const Extent& extent) {
  return turn.mustWait() || gpu::volume(extent) >= kWorthTheGpu;
}

uint32_t tileColumnBits(const Place& place) {
  const Memory* owner = place.owner.get();
  if (!owner || !owner->imageInfo || owner->view().allocation != place.allocation.get()) return 0;
  return gpu::tileColumnBits(owner->context->device.gpu.model, owner->imageInfo->layout.tiling);
}

// The place in a tiled image is where the box would start if the image were linear.
void launchRetile(Context& context, Turn& turn, const Place& to, const Place& from,
                  const Extent& extent, uint64_t period) {
  gpu::Arguments arguments(context.device.gpu, *context.transferKernels().find("retile"));
  std::array<std::array<uint32_t, 4>, 2> sides{};
  for (size_t index = 0; const Place* place : {&to, &from}) {
    const uint32_t pitch = place->pitches.row;
    gpu::View view = viewOf(*place, place->pitches.spanOf(extent));
    sides[index] = {pitch, tileColumnBits(*place)};
    if (sides[index][1] != 0) {
      view = place->owner->view();
      const uint32_t offset = place->cpu - view.cpu();
      sides[index][2] = offset % pitch;
      sides[index][3] = offset / pitch;
    }
    arguments.setBuffer(index, view, index == 0);
    ++index;
  }
  const std::array mask = {static_cast<uint32_t>(period - 1)};
  arguments.setValue(2, std::as_bytes(std::span(sides)));
  arguments.setValue(3, std::as_bytes(std::span(mask)));
  gpu::Range range{.dimensions = 2};
  range.global = {static_cast<uint32_t>(extent[0]), static_cast<uint32_t>(extent[1]), 1};
  range.local = {std::min(range.global[0], 32U), std::min(range.global[1], 4U), 1};
  turn.gpu().launch({arguments, range});
}

// Reads of the source wrap at `period` bytes, which makes a fill of a copy.
void launchCopy(Context& context, Turn& turn, const Place& to, const Place& from,
                const Extent& extent, uint64_t period = gpu::kWindowSize) {
  if ((tileColumnBits(to) | tileColumnBits(from)) != 0) {
    return launchRetile(context, turn, to, from, extent, period);
  }
  const auto misalignment = [](const Place& place) {
    return reinterpret_cast<uintptr_t>(place.cpu) | place.pitches.row | place.pitches.slice;
  };
  const uint64_t odd = misalignment(to) | misalignment(from);
  const uint32_t width = odd % kWidestElement == 0 ? kWidestElement : odd % 4 == 0 ? 4 : 1;
  const gpu::Module& module = context.transferKernels();

  const auto launch = [&](uint32_t element, size_t begin, size_t end) {
    if (begin == end) return;
    gpu::Arguments arguments(context.device.gpu, *module.find("copy" + std::to_string(element)));
    arguments.setBuffer(0, viewOf(to, to.pitches.spanOf(extent)), true);
    arguments.setBuffer(1, viewOf(from, std::min(period, from.pitches.spanOf(extent))), false);
    const auto count = [&](uint64_t bytes) { return static_cast<uint32_t>(bytes / element); };
    const std::array pitches = {count(to.pitches.row), count(to.pitches.slice),
                                count(from.pitches.row), count(from.pitches.slice)};
    const std::array mask = {count(period) - 1};
    arguments.setValue(2, std::as_bytes(std::span(pitches)));
    arguments.setValue(3, std::as_bytes(std::span(mask)));

    gpu::Range range{.dimensions = 3, .offset = {count(begin), 0, 0}};
    range.global = {count(end - begin), static_cast<uint32_t>(extent[1]),
                    static_cast<uint32_t>(extent[2])};
    range.local[0] = std::min({range.global[0], kGroupWidth, context.device.gpu.maxGroupSize()});
    range.local[1] = std::clamp(kGroupWidth / 2 / range.local[0], 1U, range.global[1]);
    turn.gpu().launch({arguments, range});
  };
  const size_t body = gpu::alignDown(extent[0], width);
  launch(width, 0, body);
  launch(1, body, extent[0]);
}

void copyOnGpu(Context& context, Turn& turn, const Place& to, const Place& from,
               const Extent& extent) {
  split({}, extent, [&](const Extent& origin, const Extent& part) {
    const Place target = shifted(to, origin), source = shifted(from, origin);
    if (!oneLaunchReaches(target, part) || !oneLaunchReaches(source, part)) return false;
    launchCopy(context, turn, target, source, part);
    return true;
  });
}

void fillOnGpu(Context& context, Turn& turn, const Place& to, const Pattern& pattern,
               const Extent& extent) {
  split({}, extent, [&](const Extent& origin, const Extent& part) {
    const Place target = shifted(to, origin);
    if (!oneLaunchReaches(target, part)) return false;
    Place staged = stage(context, {pattern.size(), 1, 1});
    staged.pitches = {};
    std::ranges::rotate_copy(pattern, pattern.begin() + origin[0] % pattern.size(), staged.cpu);
    launchCopy(context, turn, target, staged, part, pattern.size());
    return true;
  });
}

// Host memory may be read ahead of the command's turn on the GPU, or written after it, unless the
// GPU can reach that memory.
bool mayStage(Context& context, const Command& command, const Place& host, const Extent& extent) {
  return !command.blocking && !host.allocation && gpu::volume(extent) <= kLargestStaged &&
         context.hostBuffers == 0 && !context.sharedMemory.find(host.cpu);
}

HostRange rangeOf(const Place& place, const Extent& extent) {
  return HostRange::of(place.cpu, place.pitches.spanOf(extent));
}

}  // namespace

void copyNow(Context& context, const Place& to, const Place& from, const Extent& extent) {
  if (cpuWrites(to) && cpuReads(from, extent)) return copyOnHost(to, from, extent);
  const Ref<Queue> queue =
      make<Queue>(context, 0, drm::Priority::Normal, std::vector<cl_queue_properties>());
  split({}, extent, [&](const Extent& origin, const Extent& part) {
    if (gpu::volume(part) > kLargestBounce) return false;
    const Place target = shifted(to, origin), source = shifted(from, origin);
    const Place staged = stage(context, part);
    if (!from.allocation) copyOnHost(staged, source, part);
    context.scheduler.enqueue({.queue = *queue, .type = CL_COMMAND_COPY_BUFFER, .blocking = true},
                              [&](Turn& turn) {
                                copyOnGpu(context, turn, to.allocation ? target : staged,
                                          from.allocation ? source : staged, part);
                              });
    if (!to.allocation) copyOnHost(target, staged, part);
    return true;
  });
}

void enqueueCopy(const Command& command, Place to, Place from, const Extent& extent) {
  Context& context = *command.queue.context;
  const bool stages = mayStage(context, command, to.allocation ? from : to, extent);
  command.queue.scheduler().enqueue(
      command, [&context, stages, to = std::move(to), from = std::move(from), extent](Turn& turn) {
        if (gpu::volume(extent) == 0) return;
        const bool needsGpu = !cpuWrites(to) || !cpuReads(from, extent);
        const bool defers = stages && from.allocation && turn.mustWait();
        if (to.allocation && (needsGpu || prefersGpu(turn, extent))) {
          if (from.allocation) return copyOnGpu(context, turn, to, from, extent);
          if (stages && !turn.awaitsDelivery(rangeOf(from, extent))) {
            if (!needsGpu && !turn.isInUse(*to.allocation)) return copyOnHost(to, from, extent);
            const Place staged = stage(context, extent);
            copyOnHost(staged, from, extent);
            return copyOnGpu(context, turn, to, staged, extent);
          }
        } else if (defers || (needsGpu && gpu::volume(extent) <= kLargestBounce)) {
          const Place staged = stage(context, extent);
          copyOnGpu(context, turn, staged, from, extent);
          const auto unstage = [=] { copyOnHost(to, staged, extent); };
          return stages ? turn.deliver(unstage, rangeOf(to, extent)) : turn.onHost(unstage);
        }
        turn.onHost([=, &context] { copyNow(context, to, from, extent); });
      });
}

void enqueueFill(const Command& command, Place to, std::span<const std::byte> pattern,
                 const Extent& extent) {
  Pattern repeated{};
  for (size_t i = 0; i < repeated.size(); ++i) repeated[i] = pattern[i & (pattern.size() - 1)];
  Context& context = *command.queue.context;
  command.queue.scheduler().enqueue(
      command, [&context, to = std::move(to), repeated, extent](Turn& turn) {
        if (gpu::volume(extent) == 0) return;
        if (to.allocation && (!cpuWrites(to) || prefersGpu(turn, extent))) {
          return fillOnGpu(context, turn, to, repeated, extent);
        }
        turn.onHost([=] { fillOnHost(to, repeated, extent); });
      });
}

Place enqueueMap(const Command& command, Memory& memory, cl_map_flags flags, const Extent& origin,
                 const Extent& extent) {
  const Place stored = memory.at(origin);
  const Place mapped = memory.mappedAt(origin);
  const bool refreshes = mapped.cpu != stored.cpu && (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0;
  if (refreshes && mapped.allocation) {
    enqueueCopy(command, mapped, stored, extent);
  } else if (refreshes) {
    command.queue.scheduler().enqueue(command, [=](Turn& turn) {
      turn.onHost([=] {
        // The host's pages may be read-only, and then nothing has changed.
        forEachRow(extent, [&](const Extent& row) {
          std::byte* to = mapped.cpu + mapped.pitches.offsetOf(row);
          const std::byte* from = stored.cpu + stored.pitches.offsetOf(row);
          if (std::memcmp(to, from, extent[0]) != 0) std::memcpy(to, from, extent[0]);
        });
      });
    });
  } else {
    command.queue.scheduler().enqueue(command);
  }
  memory.addMapping(mapped.cpu, {origin, extent, flags != CL_MAP_READ});
  return mapped;
}

void enqueueUnmap(const Command& command, Memory& memory, void* pointer) {
  const std::optional<Memory::Mapping> mapping = memory.takeMapping(pointer);
  require(mapping.has_value(), CL_INVALID_VALUE, "the pointer is no mapping of this object");
  Place stored = memory.at(mapping->origin);
  if (stored.cpu == pointer || !mapping->writes) return command.queue.scheduler().enqueue(command);
  enqueueCopy(command, std::move(stored), memory.mappedAt(mapping->origin), mapping->extent);
}

}  // namespace zeppole::core
