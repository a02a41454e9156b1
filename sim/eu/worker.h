// One host thread's part in a launch: it plays a dual subslice, and runs work-groups to their end.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/eu/kernel.h"
#include "sim/eu/pair.h"
#include "sim/eu/scoreboard.h"
#include "sim/eu/thread.h"

namespace zeppole::sim {

// The work-groups of a launch, which workers take in turn.
struct Walk {
  const Block* entry = nullptr;
  uint64_t groups = 0;
  std::atomic<uint64_t> next = 0;
  std::atomic<bool> stopped = false;
};

class Worker {
 public:
  explicit Worker(KernelCache& kernels) : kernels_(kernels) {}

  void begin(const Device& device, const Launch& launch, const AddressSpace& memory);
  void run(Walk& walk, unsigned dualSubslice);
  // Adds this worker's counts, accesses and reports.
  void collect(Outcome& outcome);

  Context& context() { return context_; }

 private:
  void runGroups(Walk& walk, uint64_t first, unsigned count);
  void startThread(Thread& thread, unsigned slot, uint64_t group, unsigned indexInGroup);
  void schedule(const Walk& walk, std::span<Pair> pairs);

  KernelCache& kernels_;
  Context context_;
  Scoreboard scoreboard_;
  unsigned dualSubslice_ = 0;
  std::array<Group, 2> groups_;
  std::vector<Thread> threads_;
  std::vector<Pair> pairs_;
  std::optional<Violation> violation_;
};

}  // namespace zeppole::sim
