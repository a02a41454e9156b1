#include "sim/node/hardware.h"

#include <fmt/format.h>

#include <ctime>

namespace zeppole::sim {

Hardware::Hardware(Session& run)
    : Machine(*findDeviceByPciId(run.pciId), run.runKernels), session(run) {}

Outcome Hardware::run(const Launch& launch, const AddressSpace& memory) {
  if (!units_) units_.emplace(device);
  return units_->run(launch, memory);
}

uint64_t Hardware::nanoseconds() const {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

void Hardware::count(std::string_view kernel, const Counters& counters) {
  if (kernel.empty()) {
    ++session.totals.launches;
  } else {
    session.count(kernel, counters);
  }
}

void Hardware::report(const Report& report) {
  const bool warning = report.severity == Severity::Warning;
  ++(warning ? session.warnings : session.violations);
  // A process prints each warning's rule once, and each violation once for a place.
  if (!printed_.insert(warning ? report.rule : report.rule + report.place).second) return;
  std::fprintf(stderr, "zeppole-sim: %s: %s\n", warning ? "warning" : "violation",
               report.text.c_str());
}

void Hardware::trace(std::string_view command, std::span<const uint32_t> dwords) {
  if (!session.trace) return;
  const std::string line = fmt::format("zeppole-sim:   {} {:x}\n", command, fmt::join(dwords, " "));
  std::fputs(line.c_str(), stderr);
}

}  // namespace zeppole::sim
