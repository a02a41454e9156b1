#include "src/gpu/flight.h"

namespace zeppole::gpu {
namespace {

using namespace std::chrono_literals;

// These leave room for an estimate that is several times too low.
constexpr float kRunSeconds = 2;
constexpr float kQueueSeconds = 2 * kRunSeconds;
// For a kernel that has not yet run. Most take microseconds.
constexpr float kUnknownWaveSeconds = 0.02F;

// The first groups of a launch may be its cheapest, so one that is cut takes up to this many runs
// however fast those were.
constexpr float kCautiousRuns = 16;
constexpr uint32_t kMaxPieces = 256;
constexpr float kFewestWavesInPiece = 4;

float estimate(const Allocation& code, float waves) {
  const float known = code.speed.waveSeconds;
  return known == 0 ? kUnknownWaveSeconds * waves : known * std::max(waves, 1.0F);
}

}  // namespace

Flight::Cut Flight::cut(const Allocation& code, float waves) const {
  const float seconds = estimate(code, waves);
  if (!context_.limitsTime || seconds <= kRunSeconds) return {};
  return {static_cast<uint32_t>(std::clamp<float>(waves / kFewestWavesInPiece, 1, kMaxPieces)),
          std::min(seconds, kCautiousRuns * kRunSeconds) / waves};
}

void Flight::add(std::shared_ptr<Batch> batch) noexcept {
  try {
    if (!lost_) entries_.push_back({std::move(batch)});
  } catch (const std::bad_alloc&) {
    lost_ = true;
  }
  feed();
}

void Flight::feed() noexcept {
  float queued = 0;
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->stage == Stage::Held) {
      const bool first = entry == entries_.begin();
      plan(*entry);
      if (!first && queued + entry->seconds > kQueueSeconds) return;
      try {
        submit(*entry, first || std::prev(entry)->batch->hasRun());
      } catch (const std::exception&) {
        // Earlier batches still run, and land() still hears of them.
        entries_.erase(entry, entries_.end());
        lost_ = true;
        return;
      }
    }
    if (entry->stage == Stage::EarlyRun) return;
    queued += entry->seconds;
  }
}

// A submission starts and ends at multiples of eight bytes, as about every other piece does.
void Flight::plan(Entry& entry) {
  const std::vector<Batch::Piece>& pieces = entry.batch->pieces;
  entry.seconds = 0;
  for (entry.endPiece = entry.firstPiece; entry.endPiece < pieces.size(); ++entry.endPiece) {
    const Batch::Piece& piece = pieces[entry.endPiece];
    const float total = entry.seconds + std::max(estimate(*piece.code, piece.waves),
                                                 piece.leastWaveSeconds * piece.waves);
    const bool mayEnd =
        entry.endPiece > entry.firstPiece && pieces[entry.endPiece - 1].end % 8 == 0;
    if (total > kRunSeconds && mayEnd) return;
    entry.seconds = total;
  }
}

// The hardware context keeps the pipeline's state from one run to the next.
void Flight::submit(Entry& entry, bool followsIdle) {
  Batch& batch = *entry.batch;
  const uint32_t begin =
      entry.firstPiece == 0 ? Batch::kCommandsBegin : batch.pieces[entry.firstPiece - 1].end;
  uint32_t end = batch.cursor();
  const bool early = entry.endPiece < batch.pieces.size();
  if (early) {
    const uint32_t stop = batch.pieces[entry.endPiece - 1].end;
    std::memcpy(entry.displaced.data(), batch.at(stop), entry.displaced.size());
    batch.seek(stop);
    batch.setProgress(0);
    encoder_.drain(batch);
    encoder_.writeNumber(batch, Batch::kProgressOffset, entry.endPiece);
    batch.finish();
    const uint32_t trueEnd = std::exchange(end, batch.cursor());
    batch.seek(trueEnd);
  }
  entry.submitted = Clock::now();
  context_.submit({batch.objects(), begin, end - begin, batch.serial(), followsIdle});
  entry.stage = early ? Stage::EarlyRun : Stage::LastRun;
}

bool Flight::hasEnded(const Entry& entry, bool askKernel) noexcept {
  const Batch& batch = *entry.batch;
  const bool early = entry.stage == Stage::EarlyRun;
  const auto gpuSaysSo = [&] {
    return early ? batch.progress() == entry.endPiece : batch.hasRun();
  };
  // The commands that end an early run are put back only once the GPU has left them.
  if (gpuSaysSo()) return !early || context_.wait(batch.object(), batch.serial(), 1ms);
  if (!askKernel || !context_.wait(batch.object(), batch.serial(), 0s)) return false;
  // A wait succeeds after a reset too; only the GPU's own word proves that the work ran.
  if (gpuSaysSo()) return true;
  lost_ = true;
  entries_.clear();
  return false;
}

// Each kernel is charged with the whole time since the submission. That errs on the safe side, and
// corrects itself: what seems slow runs with less company the next time.
void Flight::learn(const Entry& entry) {
  const auto pieces =
      std::span(entry.batch->pieces).first(entry.endPiece).subspan(entry.firstPiece);
  if (pieces.empty()) return;
  const float seconds = std::chrono::duration<float>(Clock::now() - entry.submitted).count();
  for (const Batch::Piece& piece : pieces) piece.code->speed.waves += std::max(piece.waves, 1.0F);
  for (const Batch::Piece& piece : pieces) {
    Speed& speed = piece.code->speed;
    if (speed.waves != 0) speed = {.waveSeconds = seconds / speed.waves};
  }
}

std::shared_ptr<Batch> Flight::land(bool askKernel) noexcept {
  if (entries_.empty() || !hasEnded(entries_.front(), askKernel)) return nullptr;
  Entry& entry = entries_.front();
  learn(entry);
  std::shared_ptr<Batch> landed;
  if (entry.stage == Stage::EarlyRun) {
    const uint32_t stop = entry.batch->pieces[entry.endPiece - 1].end;
    std::ranges::copy(entry.displaced, entry.batch->at(stop));
    entry.firstPiece = entry.endPiece;
    entry.stage = Stage::Held;
  } else {
    landed = std::move(entry.batch);
    entries_.pop_front();
  }
  if (holdsWork()) feed();
  return landed;
}

}  // namespace zeppole::gpu
