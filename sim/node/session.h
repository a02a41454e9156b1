// One run of zeppole-sim: its options and its totals. It lies in a file that zeppole-sim and every
// process under it map, so nothing is lost when one of them crashes. All zeros is a valid state.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <string>

#include "sim/eu/dispatch.h"
#include "sim/node/entry.h"
#include "sim/node/faults.h"

namespace zeppole::sim {

struct Totals {
  std::atomic<uint64_t> launches, instructions, sends, cycles, threads, scratchBytes;

  void add(const Counters& counters) {
    ++launches;
    instructions += counters.instructions;
    sends += counters.sends;
    cycles += counters.cycles;
    threads += counters.threads;
    scratchBytes += counters.scratchBytes;
  }
};

enum class KernelDriver : uint8_t { I915, Xe };

// One GPU of the simulated machine.
struct Card {
  uint32_t row;  // in allDevices()
  uint16_t pciId;
  uint8_t revision;
  KernelDriver driver;
  bool fused;                                // some units are turned off
  bool denied;                               // the user may not open its node
  uint64_t memoryBytes, visibleMemoryBytes;  // of device memory; the CPU reaches the second amount
};

struct Session {
  struct Kernel {
    std::array<char, 208> name;
    Totals totals;
  };
  static constexpr size_t kMaxKernels = 1 << 14;

  // Null, with errno set, on failure. The mapping stays for the life of the process.
  static Session* map(const std::string& root) {
    const int file = ::open((root + kSessionFile).c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return nullptr;
    void* memory = mmap(nullptr, sizeof(Session), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return memory == MAP_FAILED ? nullptr : static_cast<Session*>(memory);
  }

  // The one that this process runs under; null if there is none.
  static Session* current() {
    const char* root = std::getenv(kRootVariable);
    return root ? map(root) : nullptr;
  }

  // Kernels past the table's size count only in the grand totals.
  void count(std::string_view name, const Counters& counters) {
    totals.add(counters);
    const uint64_t key = std::hash<std::string_view>{}(name) | 1;
    for (size_t probe = 0; perKernel && probe < kMaxKernels; ++probe) {
      const size_t slot = (key / 2 + probe) % kMaxKernels;
      uint64_t found = 0;
      if (keys[slot].compare_exchange_strong(found, key)) {
        name.copy(kernels[slot].name.data(), kernels[slot].name.size() - 1);
      } else if (found != key) {
        continue;
      }
      return kernels[slot].totals.add(counters);
    }
  }

  std::array<Card, kMaxCards> cards;  // by the node's minor number
  Faults faults;
  bool runKernels, trace, perKernel, copyEngine;
  std::atomic<uint64_t> calls, submissions, resets, violations, warnings;
  std::atomic<int64_t> handles;  // objects, contexts, queues and the like that are open now
  Totals totals;
  std::array<std::atomic<uint64_t>, kMaxKernels> keys;  // 0 marks a free slot
  std::array<Kernel, kMaxKernels> kernels;
};

}  // namespace zeppole::sim
