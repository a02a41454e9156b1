// The machine behind a process's node: real execution units, real time, and the session's totals.
#pragma once

#include <set>

#include "sim/commands/machine.h"
#include "sim/node/session.h"

namespace zeppole::sim {

// Only one thread at a time runs batches on it.
class Hardware final : public Machine {
 public:
  explicit Hardware(Session& run);

  Outcome run(const Launch& launch, const AddressSpace& memory) override;
  uint64_t nanoseconds() const override;
  void count(std::string_view kernel, const Counters& counters) override;
  void report(const Report& report) override;
  void trace(std::string_view command, std::span<const uint32_t> dwords) override;

  Session& session;

 private:
  std::optional<ExecutionUnits> units_;
  std::set<std::string> printed_;
};

}  // namespace zeppole::sim
