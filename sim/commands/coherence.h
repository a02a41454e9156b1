// The simulator runs walkers one by one on coherent memory; silicon overlaps them, behind caches
// that do not snoop. This tracks what silicon could still have in flight or cached, and reports
// each access whose result would depend on it. It lasts for one submission, because the kernel
// driver stalls, flushes and invalidates between two.
#pragma once

#include "sim/commands/batch.h"
#include "sim/commands/range_set.h"
#include "zeppole/commands.h"

namespace zeppole::sim {

class Coherence {
 public:
  explicit Coherence(Batch& batch) : batch_(batch) {}

  void walker(uint64_t kernelAddress, const Outcome& outcome);
  // The last walker writes to memory as it ends.
  void walkerSignals(bool flushes);
  // A semaphore has let the batch pass. Whoever opened it may have seen any signal so far.
  void passSemaphore();
  // An access of the command streamer itself, which bypasses the caches.
  void streamerAccess(uint64_t address, uint64_t size, bool write);
  void pipeControl(const cmd::PipeControl& control);
  // A heap has moved under a cache that is indexed by offsets into it.
  void heapMoved(Port port);

  bool walkersRunning() const { return running_.any; }
  bool holdsReadOnlyData() const;
  bool hasUnflushedWrites() const { return !unflushed_.empty(); }

 private:
  struct ReadCache {
    RangeSet held, stale;
    bool heapMoved = false;
  };

  // What some walkers touch; updates are atomic.
  struct Footprint {
    RangeSet reading, writing, updating;
    bool any = false;
  };

  bool flushesDataPort(const cmd::PipeControl& control) const;
  Range hostRange(uint64_t begin, uint64_t end);
  ReadCache& cache(Port port) { return caches_[static_cast<size_t>(port)]; }
  void checkOrder(const Access& access, Range range);
  void checkCaches(const Access& access, Range range);
  void record(const Access& access, Range range);
  void makeStale(Range range);

  // Ranges are of host memory, so that two GPU addresses for one byte are seen to be the same.
  Batch& batch_;
  Footprint running_;                        // since the last stall
  Footprint silent_;                         // of those, since the last one that signals
  RangeSet unflushed_;                       // written, and perhaps still in the data port
  std::map<uint64_t, RangeSet> dirtyLines_;  // in L3, by the distance from GPU to host address
  std::array<ReadCache, 5> caches_;
  std::map<uint64_t, uint64_t> cachedCode_;  // from a kernel's address to its hash
};

}  // namespace zeppole::sim
