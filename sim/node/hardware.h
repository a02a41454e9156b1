// One GPU of a process: real execution units, real time, and the session's totals.
#pragma once

#include <mutex>
#include <set>

#include "sim/commands/machine.h"
#include "sim/node/refusal.h"
#include "sim/node/session.h"

namespace zeppole::sim {

uint64_t systemMemoryBytes();

// Only one thread at a time runs batches on it.
class Hardware final : public Machine {
 public:
  Hardware(Session& run, const Card& gpu);

  Outcome run(const Launch& launch, const AddressSpace& memory) override;
  uint64_t nanoseconds() const override;
  uint64_t slowdown() const override { return std::max<uint64_t>(session.faults.slowdown, 1); }
  void count(std::string_view kernel, const Counters& counters) override;
  void report(const Report& report) override;
  void trace(std::string_view command, std::span<const uint32_t> dwords) override;

  // Reports a rule that a system call breaks, though Linux lets it pass.
  void check(bool holds, const Rule& rule, const char* call, const char* reason) {
    if (!holds) [[unlikely]] {
      const std::string name(rule.name);
      report({name, rule.severity, call, call + (": " + name + ": ") + reason});
    }
  }

  bool hasEngine(uint32_t number) const;
  // The table that the firmware gives of its GPU; empty before Xe-HPG.
  Answer configuration() const;
  // Of objects in device memory, and of their addresses.
  uint64_t devicePageBytes() const;

  Session& session;
  const Card& card;
  std::vector<EngineClass> engines;  // one of each class

 private:
  std::optional<ExecutionUnits> executionUnits_;
  std::mutex printing_;
  std::set<std::string> printed_;
};

}  // namespace zeppole::sim
