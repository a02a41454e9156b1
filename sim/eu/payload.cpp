#include "sim/eu/payload.h"

#include <algorithm>
#include <bit>

#include "sim/eu/fault.h"
#include "sim/eu/op.h"

namespace zeppole::sim {
namespace {

// By the walker's Walk Order: the dimensions, from the one that changes with every lane.
constexpr std::array<std::array<uint8_t, 3>, 6> kWalkOrders{
    {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0}}};

std::array<uint32_t, 3> groupId(const Launch& launch, uint64_t group) {
  // At its end, an id rolls round to its starting value (PRM volume 2a, GPGPU_WALKER).
  std::array<uint32_t, 3> id = launch.groupStart;
  for (size_t i = 0; i < 3; ++i) {
    const uint32_t count = launch.groupEnd[i] - id[i];
    id[i] += group % count;
    group /= count;
  }
  return id;
}

// sr0.0, from which Intel's compiler works out the thread's share of private memory.
uint32_t placeOf(const Device& device, const Seat& seat) {
  const unsigned slice = seat.subslice / device.topology.subslicesPerSlice;
  const unsigned inSlice = seat.subslice % device.topology.subslicesPerSlice;
  switch (device.isa) {
    case IsaFamily::Gen8:
    case IsaFamily::Gen9: return slice << 14 | inSlice << 12 | seat.eu << 8 | seat.threadInEu;
    case IsaFamily::Gen11: return seat.subslice << 8 | seat.eu << 4 | seat.threadInEu;
    case IsaFamily::Xe2: return slice << 11 | inSlice << 8 | seat.eu << 4 | seat.threadInEu;
    default: return seat.subslice << 9 | (seat.eu >> 2) << 7 | (seat.eu & 3) << 4 | seat.threadInEu;
  }
}

// Tiger Lake PRM volume 9, "GPGPU R0 Header"; for COMPUTE_WALKER, IGC's visa/PrologEpilog.cpp.
std::array<uint32_t, 8> headerOf(const Thread& thread, const Seat& seat, uint64_t group) {
  const Launch& launch = *thread.context->launch;
  const std::array<uint32_t, 3> id = groupId(launch, group);
  const uint32_t slotId = thread.physicalId % 1024;
  if (thread.context->device->features.computeWalker) {
    return {launch.indirectOffset | seat.slot % 64,
            id[0],
            thread.group->barrierField() | thread.member.index,
            launch.samplerOffset,
            launch.bindingTableOffset,
            (launch.scratchSurface & ~0x3FFU) | slotId,
            id[1],
            id[2]};
  }
  constexpr uint32_t kFromWalker = 1 << 10;
  const uint32_t scratchCode = std::countr_zero(std::max(launch.scratchPerThread >> 10, 1U));
  return {seat.slot,
          id[0],
          thread.group->barrierField() | kFromWalker | (seat.slot % 2 == 0 ? 1 : 0),
          launch.samplerOffset | scratchCode,
          launch.bindingTableOffset,
          static_cast<uint32_t>(thread.scratchOffset) | slotId,
          id[1],
          id[2]};
}

// Each dimension takes whole registers, with a word for each lane.
unsigned idBytes(const Device& device, const Launch& launch) {
  return std::max(2 * launch.simdWidth, device.registerBytes);
}

unsigned generateIds(Thread& thread, unsigned offset) {
  const Launch& launch = *thread.context->launch;
  const GeneratedIds& ids = launch.generatedIds;
  std::array<unsigned, 3> shift{};
  unsigned bits = 0;
  for (const unsigned dimension : kWalkOrders[ids.walkOrder]) {
    shift[dimension] = bits;
    bits += std::countr_zero(ids.groupSize[dimension]);
  }
  forEachLane(ids.emitMask, [&](unsigned dimension) {
    const bool isOutermost = dimension == kWalkOrders[ids.walkOrder].back() ||
                             !std::has_single_bit(ids.groupSize[dimension]);
    const uint32_t mask = isOutermost ? ~0U : ids.groupSize[dimension] - 1;
    for (unsigned lane = 0; lane < launch.simdWidth; ++lane) {
      const uint32_t item = thread.member.index * launch.simdWidth + lane;
      thread.write<uint16_t>(offset + 2 * lane, item >> shift[dimension] & mask);
    }
    offset += idBytes(*thread.context->device, launch);
  });
  return offset;
}

void loadPayload(Thread& thread) {
  const Launch& launch = *thread.context->launch;
  unsigned offset = thread.context->registerBytes();
  if (launch.generatedIds.emitMask != 0) offset = generateIds(thread, offset);
  const size_t share = launch.perThreadData.size() / launch.threadsPerGroup;
  std::array parts{launch.perThreadData.subspan(share * thread.member.index, share),
                   launch.crossThreadData, launch.inlineData};
  if (launch.crossThreadFirst) std::swap(parts[0], parts[1]);
  std::byte* end = &thread.registers[offset];
  for (const auto part : parts) end = std::ranges::copy(part, end).out;
}

}  // namespace

void checkPayload(const Device& device, const Launch& launch) {
  const size_t bytes = launch.crossThreadData.size() + launch.inlineData.size() +
                       launch.perThreadData.size() / launch.threadsPerGroup;
  if (bytes > (device.registerCount - 1) * device.registerBytes) {
    fail("dispatch", "a payload of {} bytes does not fit the registers", bytes);
  }
  const GeneratedIds& ids = launch.generatedIds;
  if (ids.emitMask == 0) return;
  if (ids.walkOrder >= kWalkOrders.size() || !std::has_single_bit(ids.emitMask + 1)) {
    fail("local-ids", "there is no walk order {} or no Emit Local value {}", ids.walkOrder,
         ids.emitMask);
  }
  // Dimensions that are not emitted do not count.
  bool isOutermost = true;
  for (unsigned rank = 3; rank-- != 0;) {
    const unsigned dimension = kWalkOrders[ids.walkOrder][rank];
    const uint32_t size = ids.groupSize[dimension];
    if (!isOutermost && !std::has_single_bit(size)) {
      fail("local-ids", "the hardware cannot count to {} in dimension {}, an inner one", size,
           dimension);
    }
    isOutermost = isOutermost && (ids.emitMask >> dimension & 1) == 0;
  }
}

void loadRegisters(Thread& thread, const Seat& seat, uint64_t group) {
  const Context& context = *thread.context;
  const Launch& launch = *context.launch;
  const uint32_t seed = group * 61 + seat.slot;
  fillWithGarbage(thread.registers.data(), context.grfBytes(), seed);
  fillWithGarbage(&thread.registers[kFlagAt], kChannelEnableAt - kFlagAt, seed);
  std::fill(&thread.registers[kChannelEnableAt], &thread.registers[kSparesAt], std::byte{0});
  for (unsigned byte = 0; byte < kSmallFileBytes; byte += 2) {
    thread.write(kAddressAt + byte, kUnwrittenAddress);
  }
  thread.write(kStateAt, std::array{placeOf(*context.device, seat), thread.physicalId << 21,
                                    thread.dispatched, thread.dispatched});
  thread.write(kControlAt, launch.roundingMode << 4);
  // The subslice's rank among the enabled ones.
  thread.write<uint32_t>(kMessageControlAt, std::popcount(launch.topology.dualSubsliceMask &
                                                          ((1U << seat.subslice) - 1)));
  thread.write<uint32_t>(kNotificationAt, context.traps.barrierNeedsReset ? 1 : 0);
  thread.write(0, headerOf(thread, seat, group));
  loadPayload(thread);
}

}  // namespace zeppole::sim
