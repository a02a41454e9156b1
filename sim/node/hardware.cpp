#include "sim/node/hardware.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

namespace zeppole::sim {

uint64_t systemMemoryBytes() {
  static const uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

// Both kernel drivers show one compute engine, which has all the units.
Hardware::Hardware(Session& run, const Card& gpu)
    : Machine(allDevices()[gpu.row], run.runKernels, gpu.fused), session(run), card(gpu) {
  using enum EngineClass;
  engines.push_back(Render);
  // Intel's OpenCL driver would copy with it on cards and from Xe-HPG on.
  const bool idleCopier = device.isa < IsaFamily::XeHpg && !device.features.localMemory;
  if (idleCopier || session.copyEngine) engines.push_back(Copy);
  if (card.driver == KernelDriver::I915) engines.insert(engines.end(), {Video, VideoEnhance});
  if (device.features.computeEngine) engines.push_back(Compute);
}

bool Hardware::hasEngine(uint32_t number) const {
  return number <= 0xff && std::ranges::count(engines, static_cast<EngineClass>(number)) != 0;
}

// Each entry is a key, a length of one, and a value.
Answer Hardware::configuration() const {
  if (device.isa < IsaFamily::XeHpg) return {};
  const zeppole::Topology& topology = device.topology;
  const uint32_t slmKilobytes = device.slmBytesPerSubslice >> 10;
  const std::array<uint32_t, 2> entries[] = {
      {1, topology.slices},
      {2, topology.subslices()},
      {3, topology.eusPerSubslice},
      {15, device.threadsPerEu},
      {23, 1},                                              // render engines
      {24, 1},                                              // compute engines
      {62, 2 * topology.subslices()},                       // MiB to save a preempted context in
      {64, (device.l3Bytes >> 10) / topology.subslices()},  // KiB of a bank, with one a subslice
      {65, slmKilobytes},
  };
  Answer table;
  for (const auto& [key, value] : entries) table.add(key, uint32_t{1}, value);
  return table;
}

uint64_t Hardware::devicePageBytes() const {
  return device.features.localMemory && device.isa == IsaFamily::XeHpg ? 64 << 10 : 4 << 10;
}

Outcome Hardware::run(const Launch& launch, const AddressSpace& memory) {
  if (!executionUnits_) executionUnits_.emplace(device);
  return executionUnits_->run(launch, memory);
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
  const std::lock_guard lock(printing_);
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
