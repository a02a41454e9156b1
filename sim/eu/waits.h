// What an instruction waits for before it issues, and how later ones can wait for it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/isa/footprint.h"
#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::sim {

inline constexpr unsigned kTokens = 32;

// The in-order pipes, as indices. A device with a single one uses the first.
enum PipeIndex : uint8_t { kFloatPipe, kIntPipe, kLongPipe, kMathPipe, kPipes };

struct Waits {
  // Tokens, one bit each.
  uint32_t sources = 0;
  uint32_t results = 0;
  uint8_t distance = 0;
  uint8_t distancePipes = 0;  // One bit each.

  bool isOutOfOrder = false;
  std::optional<uint8_t> token;   // That it takes.
  std::optional<PipeIndex> pipe;  // Whose distances count it.
};

// Takes a kernel's instructions in their order in memory. With a software scoreboard, it reads
// their annotations. Otherwise it works out the waits of the hardware's, for the timing model.
class WaitFinder {
 public:
  explicit WaitFinder(const Device& device) : device_(device) {}

  void startBlock();
  Waits next(const isa::Inst& inst);

 private:
  struct Holder {
    isa::Footprint result;
    std::array<isa::Footprint, 2> sources;
  };

  void readAnnotation(const isa::Inst& inst, Waits& waits) const;
  void interlock(const isa::Inst& inst, Waits& waits);

  const Device& device_;
  std::array<Holder, kTokens> holders_{};
  std::array<isa::Footprint, 7> inOrder_{};  // Results, the latest first.
  uint8_t nextToken_ = 0;
  uint32_t sourcesAwaited_ = 0;
  uint32_t resultsAwaited_ = 0;
};

}  // namespace zeppole::sim
