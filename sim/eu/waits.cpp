#include "sim/eu/waits.h"

#include <algorithm>

#include "backend/isa/pipes.h"

namespace zeppole::sim {
namespace {

using isa::Pipe;
using isa::TokenMode;

PipeIndex indexOf(Pipe pipe) {
  switch (pipe) {
    case Pipe::Int: return kIntPipe;
    case Pipe::Long: return kLongPipe;
    case Pipe::Math: return kMathPipe;
    default: return kFloatPipe;
  }
}

}  // namespace

void WaitFinder::startBlock() {
  inOrder_ = {};
  sourcesAwaited_ = resultsAwaited_ = 0;
}

Waits WaitFinder::next(const isa::Inst& inst) {
  Waits waits{.isOutOfOrder = isa::isOutOfOrder(device_, inst)};
  if (const std::optional<Pipe> pipe = isa::executionPipe(device_, inst))
    waits.pipe = indexOf(*pipe);
  device_.features.softwareScoreboard ? readAnnotation(inst, waits) : interlock(inst, waits);
  return waits;
}

void WaitFinder::readAnnotation(const isa::Inst& inst, Waits& waits) const {
  const isa::Swsb& swsb = inst.swsb;
  if (inst.opcode == isa::Opcode::Sync) {
    const uint32_t named = inst.src[0].isImmediate() ? inst.src[0].bits : ~0U;
    if (inst.sync == isa::SyncFunction::AllRead) waits.sources = named;
    if (inst.sync == isa::SyncFunction::AllWrite) waits.results = named;
  }
  // A token is not taken until its former holder is done.
  if (swsb.mode != TokenMode::None) {
    (swsb.mode == TokenMode::WaitSource ? waits.sources : waits.results) |= 1U << swsb.token;
  }
  if (swsb.mode == TokenMode::Set && waits.isOutOfOrder) waits.token = swsb.token;
  if (swsb.distance == 0) return;
  const Pipe pipe = isa::awaitedPipe(device_, inst);
  waits.distance = swsb.distance;
  waits.distancePipes = pipe == Pipe::All ? (1 << kPipes) - 1 : 1 << indexOf(pipe);
}

void WaitFinder::interlock(const isa::Inst& inst, Waits& waits) {
  // An indirect operand may be anywhere, and is taken to wait for nothing.
  const auto direct = [](const isa::Operand& operand, isa::Footprint footprint) {
    return operand.indirect || footprint.file != isa::File::Grf ? isa::Footprint{} : footprint;
  };
  const isa::Footprint written = direct(inst.dst, isa::destinationFootprint(device_, inst));
  std::array<isa::Footprint, 3> read;
  for (unsigned i = 0; i < read.size(); ++i) {
    read[i] = direct(inst.src[i], isa::sourceFootprint(device_, inst, i));
  }
  const auto isWritten = [&](const isa::Footprint& other) { return written.overlaps(other); };
  const auto isRead = [&](const isa::Footprint& other) {
    return std::ranges::any_of(read,
                               [&](const isa::Footprint& own) { return own.overlaps(other); });
  };

  for (unsigned token = 0; token < kTokens; ++token) {
    Holder& holder = holders_[token];
    if (isRead(holder.result) || isWritten(holder.result)) waits.results |= 1U << token;
    if (std::ranges::any_of(holder.sources, isWritten)) waits.sources |= 1U << token;
  }
  waits.results &= ~resultsAwaited_;
  resultsAwaited_ |= waits.results;
  waits.sources &= ~(sourcesAwaited_ | resultsAwaited_);
  sourcesAwaited_ |= waits.sources;

  const auto producer =
      inst.threadSwitch ? inOrder_.begin() : std::ranges::find_if(inOrder_, isRead);
  if (producer != inOrder_.end()) {
    waits.distance = producer - inOrder_.begin() + 1;
    waits.distancePipes = 1 << kFloatPipe;
  }

  if (waits.isOutOfOrder) {
    const uint32_t bit = 1U << nextToken_;
    waits.token = nextToken_;
    holders_[nextToken_] = {written, {read[0], read[1]}};
    sourcesAwaited_ &= ~bit;
    resultsAwaited_ &= ~bit;
    nextToken_ = (nextToken_ + 1) % kTokens;
  } else if (waits.pipe) {
    std::shift_right(inOrder_.begin(), inOrder_.end(), 1);
    inOrder_[0] = written;
  }
}

}  // namespace zeppole::sim
