#include "sim/messages/target.h"

#include <algorithm>

#include "sim/eu/fault.h"

namespace zeppole::sim {
namespace {

using isa::MessageKind;

constexpr uint32_t kBufferBaseField = ~0x3FFU;
// Intel's compiler sets this bit to tell the first byte of local memory from a null pointer.
constexpr uint64_t kLocalPointerMark = 1 << 28;
// Filling more would cost short threads more than they run for.
constexpr size_t kScratchGarbageBytes = 8192;

bool isScratchMessage(const isa::Message& message) {
  return message.kind == MessageKind::ScratchRead || message.kind == MessageKind::ScratchWrite;
}

}  // namespace

Target::Target(const Request& request, Use use)
    : request_(request),
      context_(*request.thread.context),
      use_(use),
      port_(request.message.constantCache ? Port::Constant : Port::Data) {
  const isa::Message& message = request.message;
  if (message.a64) {
    buffer_ = {0, ~uint64_t{0}};
  } else if (isScratchMessage(message) && context_.device->features.scratchSurface) {
    useSurface(isa::kSurfaceByOffset,
               {.extendedDescriptor = (request.header[5] & kBufferBaseField) >> 4,
                .surfaceInRegister = true});
  } else if (isScratchMessage(message) || message.surface == isa::kStateless ||
             message.surface == isa::kStatelessIncoherent || message.surface == isa::kFlatOffset) {
    const Heap& heap = context_.launch->generalHeap;
    buffer_ = {heap.base, heap.size};
    isGeneralHeap_ = true;
    scratchStart_ = request.thread.scratchOffset;
    scratchBytes_ = context_.launch->scratchPerThread;
  } else if (message.surface == isa::kSharedLocalMemory) {
    domain_ = Domain::Local;
    buffer_ = {0, request.thread.group->localMemory().size()};
    if (buffer_.size == 0) fail("slm-bounds", "the interface descriptor allots no local memory");
  } else {
    useSurface(message.surface, request.send);
  }
}

void Target::useSurface(unsigned surface, const isa::Send& send) {
  buffer_ = context_.memory.buffer(surface, send);
  scratchBytes_ = buffer_.scratchPerThread;
  scratchStart_ = uint64_t{request_.thread.physicalId} * scratchBytes_;
  if (use_ == Use::Atomic && buffer_.usesL1) {
    context_.warn("atomic-l1", "an atomic goes to a surface that is cached in L1");
  }
}

uint32_t Target::addressLanes(unsigned scale, unsigned bytes, unsigned alignment) {
  const isa::Message& message = request_.message;
  const uint32_t lanes = request_.lanes & ~0U >> (32 - (message.transposed ? 1 : message.simd));
  if (lanes == 0) return 0;
  const uint32_t* header = request_.header;
  const bool hasGlobalOffset = header != nullptr && (message.kind == MessageKind::ScatteredRead ||
                                                     message.kind == MessageKind::ScatteredWrite);
  const int32_t added = hasGlobalOffset ? static_cast<int32_t>(header[2]) : message.addressOffset;
  uint64_t base = header != nullptr && isGeneralHeap_ ? header[5] & kBufferBaseField : 0;
  if (buffer_.scratchPerThread != 0) base = scratchStart_;
  for (unsigned first = 0; first < message.simd; first += kOpLanes) {
    if (message.a64) {
      std::memcpy(&offsets_[first], &request_.address[2 * first], kOpLanes * sizeof(uint64_t));
      for (unsigned lane = first; lane < first + kOpLanes; ++lane) offsets_[lane] += added;
    } else {
      for (unsigned lane = first; lane < first + kOpLanes; ++lane) {
        offsets_[lane] = base + static_cast<uint32_t>((added + request_.address[lane]) * scale);
      }
    }
  }
  if (buffer_.scratchPerThread != 0) {
    forEachLane(lanes, [&](unsigned lane) { checkScratch(offsets_[lane], bytes); });
    context_.counters.scratchBytes += std::popcount(lanes) * bytes;
  }
  open(lanes, bytes, alignment);
  return lanes;
}

void Target::addressBlock(uint64_t offset, unsigned bytes, unsigned alignment) {
  offsets_[0] = offset + (isGeneralHeap_ ? request_.header[5] & kBufferBaseField : 0);
  if (buffer_.scratchPerThread != 0) offsets_[0] += scratchStart_;
  if (isScratchMessage(request_.message) || buffer_.scratchPerThread != 0)
    checkScratch(offsets_[0], bytes);
  open(1, bytes, alignment);
}

void Target::checkScratch(uint64_t offset, unsigned bytes) const {
  if (isScratch(offset) && isScratch(offset + bytes - 1)) return;
  fail("scratch-bounds", "{} bytes at {} lie outside the thread's {} bytes of scratch space", bytes,
       static_cast<int64_t>(offset - scratchStart_), scratchBytes_);
}

void Target::open(uint32_t lanes, unsigned bytes, unsigned alignment) {
  if (domain_ == Domain::Local)
    forEachLane(lanes, [&](unsigned lane) { offsets_[lane] &= ~kLocalPointerMark; });
  const unsigned first = std::countr_zero(lanes);
  uint64_t low = offsets_[first];
  uint64_t high = low;
  uint64_t anyBits = 0;
  forEachLane(lanes, [&](unsigned lane) {
    low = std::min(low, offsets_[lane]);
    high = std::max(high, offsets_[lane]);
    anyBits |= offsets_[lane];
  });
  if (anyBits % alignment != 0) {
    forEachLane(lanes, [&](unsigned lane) {
      if (offsets_[lane] % alignment == 0) return;
      fail("alignment", "address {:#x} of lane {} is no multiple of {}", offsets_[lane], lane,
           alignment);
    });
  }
  if (request_.message.a64 && context_.traps.a64Window && (low ^ high) << 16 >> 48 != 0) {
    fail("a64-window", "addresses {:#x} and {:#x} of one message differ in bits 47:32", low, high);
  }
  noteTraffic(lanes, bytes);
  windowStart_ = low;
  if (high < buffer_.size && bytes <= buffer_.size - high)
    window_ = findWindow(low, high - low + bytes);

  if (context_.launch->exactAccesses && window_ != nullptr && domain_ == Domain::Global &&
      !isScratch(low)) {
    forEachLane(lanes, [&](unsigned lane) {
      context_.memory.noteExactly(buffer_.base + offsets_[lane], bytes, port_, use_);
    });
  }

  Thread& thread = request_.thread;
  if (use_ != Use::Read) {
    thread.member.hasUnfencedMemoryWrite |= domain_ == Domain::Global && canBeLost();
    // An atomic that answers is done by the time that its result is used.
    const bool needsFence =
        !request_.message.returns && (domain_ == Domain::Global || context_.traps.localNeedsFence);
    if (window_ != nullptr && !isScratch(low) && needsFence)
      thread.member.noteWrite(domain_, window_);
  } else if (window_ != nullptr && thread.group->hasUnfencedWrites(domain_)) {
    forEachLane(lanes, [&](unsigned lane) {
      const auto writer =
          thread.group->unfencedWriter(thread.member, domain_, at(lane, 0, bytes), bytes);
      if (!writer) return;
      // Applications have races that are harmless.
      context_.warn(
          "barrier-fence",
          fmt::format("thread {} wrote this {} memory, and went to a barrier without a fence",
                      *writer, domain_ == Domain::Local ? "local" : "global"));
    });
  }
}

void Target::noteTraffic(uint32_t lanes, unsigned bytes) const {
  const bool isLocal = domain_ == Domain::Local;
  uint32_t& count = isLocal ? request_.traffic.bankRounds : request_.traffic.lines;
  // Atomics take their lanes one at a time.
  if (use_ == Use::Atomic) {
    count = std::popcount(lanes);
  } else {
    count = isLocal ? countBankRounds(offsets_, lanes, bytes, context_.rates.localBanks)
                    : countLines(offsets_, lanes, bytes);
  }
}

bool Target::canBeLost() const {
  const isa::Message& message = request_.message;
  if (context_.traps.lostWrites != LostWrites::UncachedAndAtomic) {
    return context_.traps.lostWrites == LostWrites::All;
  }
  if (use_ == Use::Atomic) return !message.returns;
  return buffer_.scratchPerThread == 0 && (message.cache == isa::CacheControl::Uncached ||
                                           message.cache == isa::CacheControl::L3Only);
}

std::byte* Target::findWindow(uint64_t start, uint64_t size) {
  Thread& thread = request_.thread;
  if (domain_ == Domain::Local) return &thread.group->localMemory()[start];
  if (!isScratch(start) || !isScratch(start + size - 1)) {
    return context_.memory.tryAt(buffer_.base + start, size, port_, use_);
  }
  const auto scratch = context_.memory.mappedFrom(buffer_.base + scratchStart_);
  if (scratch.size() < scratchBytes_) {
    fail("scratch-bounds", "the scratch space has no room for this thread's slot, at {:#x}",
         buffer_.base + scratchStart_);
  }
  if (!thread.scratchUsed) {
    fillWithGarbage(scratch.data(), std::min<size_t>(scratchBytes_, kScratchGarbageBytes),
                    thread.member.index);
    thread.scratchUsed = true;
  }
  return &scratch[start - scratchStart_];
}

std::byte* Target::locate(uint64_t offset, unsigned bytes) {
  const bool isInside = offset < buffer_.size && bytes <= buffer_.size - offset;
  if (domain_ == Domain::Local) {
    if (!isInside) context_.warn("slm-bounds", "an access wraps round the group's local memory");
    offset %= buffer_.size;
    return offset + bytes <= buffer_.size ? &request_.thread.group->localMemory()[offset] : nullptr;
  }
  if (!isInside && isScratch(offset))
    fail("scratch-bounds", "the heap or the surface ends before this thread's slot");
  return isInside ? context_.memory.at(buffer_.base + offset, bytes, port_, use_) : nullptr;
}

}  // namespace zeppole::sim
