#include "sim/timing/model.h"

#include <bit>
#include <cmath>

#include "sim/eu/op.h"
#include "zeppole/device.h"

namespace zeppole::sim {
namespace {

constexpr unsigned kLineBytes = 64;
constexpr unsigned kMostBanks = 32;

uint64_t divideUp(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

// The largest bound, and up to a fifth more when another comes near: two units that are both
// almost always busy keep each other waiting.
double combine(std::initializer_list<double> bounds) {
  double sum = 0;
  for (const double bound : bounds) sum += std::pow(bound, 4);
  return std::pow(sum, 0.25);
}

}  // namespace

uint32_t countLines(std::span<const uint64_t> offsets, uint32_t lanes, unsigned bytes) {
  std::array<uint64_t, kMostLanes> firstLines;
  uint32_t starts = 0;
  uint32_t lines = 0;
  uint64_t highest = 0;
  forEachLane(lanes, [&](unsigned lane) {
    const uint64_t first = offsets[lane] / kLineBytes;
    const uint64_t end = (offsets[lane] + bytes - 1) / kLineBytes + 1;
    // Rising addresses are the rule, and need no search.
    if (first + 1 >= highest) {
      lines += end - std::max(first, highest);
      highest = end;
    } else if (std::count(firstLines.begin(), firstLines.begin() + starts, first) == 0) {
      lines += end - first;
    }
    firstLines[starts++] = first;
  });
  return lines;
}

uint32_t countBankRounds(std::span<const uint64_t> offsets, uint32_t lanes, unsigned bytes,
                         unsigned banks) {
  std::array<uint32_t, kMostBanks> latest;
  latest.fill(~0U);
  std::array<uint8_t, kMostBanks> rounds{};
  forEachLane(lanes, [&](unsigned lane) {
    const uint32_t first = offsets[lane] / 4;
    for (uint32_t dword = first; dword < first + (bytes + 3) / 4; ++dword) {
      // Lanes that read the same dword share it.
      const unsigned bank = dword & (banks - 1);
      rounds[bank] += latest[bank] != dword ? 1 : 0;
      latest[bank] = dword;
    }
  });
  return std::ranges::max(rounds);
}

void Demand::add(const Traffic& traffic) {
  lines += traffic.lines;
  bankRounds += traffic.bankRounds;
  texels += traffic.texels;
  registers += traffic.registers;
}

Demand& Demand::operator+=(const Demand& other) {
  for (size_t unit = 0; unit < busy.size(); ++unit) busy[unit] += other.busy[unit];
  lines += other.lines;
  bankRounds += other.bankRounds;
  texels += other.texels;
  registers += other.registers;
  groupCycles += other.groupCycles;
  longestGroup = std::max(longestGroup, other.longestGroup);
  stallsOnMemory += other.stallsOnMemory;
  pairs += other.pairs;
  return *this;
}

uint32_t serviceCycles(const Rates& rates, const Traffic& traffic) {
  return 1 + traffic.lines * rates.cyclesPerLine + traffic.bankRounds * rates.cyclesPerBankRound +
         traffic.texels * rates.cyclesPerTexel;
}

void Clock::run(const Schedule& schedule, const ServiceTimes& first, const ServiceTimes& second,
                Demand& demand) {
  for (const Schedule::Event& event : schedule.events) {
    now_ += event.delay;
    forEachLane(event.waitSources, [&](unsigned token) { waitUntil(sourcesRead_[token]); });
    forEachLane(event.waitResults, [&](unsigned token) {
      // Messages that were in flight together miss together.
      if (resultWritten_[token] > now_ && (canMiss_ >> token & 1) != 0) {
        ++demand.stallsOnMemory;
        canMiss_ = 0;
      }
      waitUntil(resultWritten_[token]);
    });
    if (!event.takesToken) continue;
    uint64_t served = now_;
    if (event.isMessage) {
      served = portFree_ = std::max(portFree_, now_) + first[event.token] + second[event.token];
    }
    sourcesRead_[event.token] = now_ + event.sourceLatency;
    resultWritten_[event.token] = served + event.resultLatency;
    canMiss_ = (canMiss_ & ~(1U << event.token)) | (event.canMiss ? 1U << event.token : 0);
  }
  now_ += schedule.tail;
  for (size_t unit = 0; unit < demand.busy.size(); ++unit) demand.busy[unit] += schedule.busy[unit];
}

uint64_t modelCycles(const Device& device, const Launch& launch, uint64_t groups,
                     const Demand& demand, uint64_t footprint) {
  if (demand.pairs == 0) return 0;
  const Rates rates = ratesOf(device);
  const double fusedEus = device.features.fusedEus ? 2 : 1;
  const Topology& topology = launch.topology;

  // The busiest subslice, and its busiest EU or pair of EUs, as shares of the whole launch.
  const uint64_t groupsThere = divideUp(groups, std::popcount(topology.dualSubsliceMask));
  const double subsliceShare = static_cast<double>(groupsThere) / groups;
  const double pairsThere = std::ceil(demand.pairs * subsliceShare - 1e-9);
  const double euShare =
      std::ceil(pairsThere / (topology.eusPerDualSubslice / fusedEus)) / demand.pairs;

  // Caches are warm, and a line that does not stay in them is fetched once.
  const double bytes = std::min(footprint, demand.lines * kLineBytes + demand.texels * 16);
  const bool isNear = bytes <= rates.nearBytes;
  const bool isFar = bytes <= rates.farBytes;
  const double fetch =
      isNear ? 0 : bytes / (isFar ? rates.farBytesPerCycle : rates.memoryBytesPerCycle);
  const double missShare =
      isNear ? 0 : std::min(bytes / (kLineBytes * std::max<double>(demand.lines, 1)), 1.0);
  const double missCycles = missShare * (isFar ? rates.farLatency : rates.memoryLatency) *
                            demand.stallsOnMemory / demand.pairs;

  const double pairsPerGroup = static_cast<double>(demand.pairs) / groups;
  double resident =
      std::floor(topology.eusPerDualSubslice * threadsPerEu(launch) / (fusedEus * pairsPerGroup));
  if (launch.slmSize != 0)
    resident = std::min(resident, std::floor(1.0 * device.slmBytesPerSubslice / launch.slmSize));
  const double meanGroup = static_cast<double>(demand.groupCycles) / groups + missCycles;
  const double waves = std::max<double>(meanGroup * groupsThere / std::max(resident, 1.0),
                                        demand.longestGroup + missCycles);

  return std::llround(combine({
      waves,
      euShare * demand.busy[kFloatPipe],
      euShare * demand.busy[kIntPipe],
      euShare * demand.busy[kLongPipe],
      euShare * demand.busy[kMathPipe],
      euShare * demand.busy[kSystolicUnit],
      subsliceShare * demand.lines * rates.cyclesPerLine,
      subsliceShare * demand.bankRounds * rates.cyclesPerBankRound,
      subsliceShare * demand.texels * rates.cyclesPerTexel,
      subsliceShare * demand.registers * rates.cyclesPerPayloadRegister,
      fetch,
  }));
}

}  // namespace zeppole::sim
