#include "sim/timing/rates.h"

#include "zeppole/device.h"

namespace zeppole::sim {
namespace {

constexpr Rates gen12Lp() {
  return {
      .aluLatency = 10,
      .accumulatorLatency = 6,
      .flagLatency = 16,
      .dotProductLatency = 14,
      .mathLatency = 17,
      .mathLanesPerCycle = 2,
      .integerDivideCycles = 26,
      .branchCycles = 8,
      .jumpCycles = 15,
      .barrierLatency = 30,
      .payloadLatency = 8,
      .localLatency = 26,
      .dataLatency = 146,
      .samplerLatency = 214,
      .farLatency = 110,
      .memoryLatency = 290,
      .cyclesPerLine = 1.15,
      .cyclesPerBankRound = 0.55,
      .cyclesPerPayloadRegister = 0.125,
      .cyclesPerTexel = 0.125,
      .localBanks = 16,
      .farBytesPerCycle = 100,
      .memoryBytesPerCycle = 24.5,
      .farBytes = 12 << 20,
  };
}

constexpr Rates gen9() {
  Rates r = gen12Lp();
  r.aluLatency = r.accumulatorLatency = r.flagLatency = 14;
  r.mathLatency = 22;
  r.doubleCyclesPerLane = 0.5;
  r.halfWidthPipes = true;
  // Local memory lies in L3.
  r.localLatency = r.dataLatency = 147;
  r.samplerLatency = 300;
  r.cyclesPerBankRound = 1;
  r.cyclesPerPayloadRegister = r.cyclesPerTexel = 0.25;
  r.farBytesPerCycle = 64;
  r.farBytes = 6 << 20;
  return r;
}

constexpr Rates gen11() {
  Rates r = gen9();
  r.localLatency = gen12Lp().localLatency;
  r.farBytes = 8 << 20;
  return r;
}

// Data is taken to come from L1, and from L3 once it is more than all L1 caches hold.
constexpr Rates xeHpg() {
  Rates r = gen12Lp();
  r.systolicLatency = 21;
  r.doubleCyclesPerLane = 2;
  r.dataLatency = 45;
  r.farLatency = 155;
  r.memoryLatency = 445;
  r.cyclesPerLine = 0.5;
  r.memoryBytesPerCycle = 40;
  return r;
}

constexpr Rates xe2() {
  Rates r = xeHpg();
  r.systolicLatency = 26;
  r.mathLanesPerCycle = 4;
  r.doubleCyclesPerLane = 1;
  r.cyclesPerLine = 0.25;
  r.cyclesPerBankRound = 1;
  r.localBanks = 32;
  r.memoryBytesPerCycle = 50;
  return r;
}

Rates ratesOf(IsaFamily isa) {
  switch (isa) {
    case IsaFamily::Gen8:
    case IsaFamily::Gen9: return gen9();
    case IsaFamily::Gen11: return gen11();
    case IsaFamily::Gen12Lp: return gen12Lp();
    case IsaFamily::XeHpg: return xeHpg();
    case IsaFamily::Xe2: break;
  }
  return xe2();
}

}  // namespace

Rates ratesOf(const Device& device) {
  Rates rates = ratesOf(device.isa);
  rates.nearBytes = device.l3Bytes;
  if (device.features.lsc) {
    rates.nearBytes = device.topology.subslices() * (192 << 10);
    rates.farBytes = device.l3Bytes;
    rates.farBytesPerCycle = 32.0 * device.topology.subslices();
  } else if (!device.features.sharedLlc) {
    rates.farBytes = 0;
  }
  if (device.features.localMemory) rates.memoryBytesPerCycle = 7.0 * device.topology.subslices();
  return rates;
}

}  // namespace zeppole::sim
