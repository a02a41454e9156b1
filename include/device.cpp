// Each row is written as its differences from the one that it grew out of.
#include "zeppole/device.h"

#include <algorithm>

#include "products.h"

namespace zeppole {
namespace {

constexpr uint32_t ip(uint32_t architecture, uint32_t release, uint32_t revision) {
  return architecture << 22 | release << 14 | revision;
}

struct Identity {
  std::string_view name;
  std::span<const Product> products;
  uint32_t ipVersion;
  uint32_t productFamily;
  Topology topology;
  uint32_t l3Kilobytes;
  uint32_t maxFrequencyMhz;
};

constexpr Device relative(Device d, const Identity& identity) {
  d.name = identity.name;
  d.products = identity.products;
  d.ipVersion = identity.ipVersion;
  d.productFamily = identity.productFamily;
  d.topology = identity.topology;
  d.l3Bytes = identity.l3Kilobytes << 10;
  d.maxFrequencyMhz = identity.maxFrequencyMhz;
  return d;
}

constexpr Device successor(Device d, const Identity& identity) {
  d.principal = identity.name;
  return relative(d, identity);
}

constexpr Device broadwell() {
  Device d = successor({}, {"bdw", products::kBdw, ip(8, 0, 0), 16, {1, 3, 8}, 768, 950});
  d.isa = IsaFamily::Gen8;
  d.coreFamily = 11;
  Features& f = d.features;
  f.int64 = f.int64Multiply = f.dwordMultiply = f.fp64 = true;
  f.integerDivide = f.floatDivide = f.mathMacros = true;
  f.align16 = f.byteSource1 = f.regions64 = f.floatRegions = f.subDwordRegions = true;
  f.accumulatorWriteBit = f.hdc = f.int64Atomics = f.slmInL3 = f.sharedLlc = true;
  d.registerBytes = 32;
  d.registerCount = 128;
  d.flagRegisters = 2;
  d.minSimdWidth = 8;
  d.threadsPerEu = d.scratchSlotsPerEu = 7;
  d.scratchSubslicesPerSlice = 3;
  d.maxThreadsPerGroup = 64;
  d.slmBytes = d.slmBytesPerSubslice = 64 << 10;
  d.maxScratchBytesPerThread = 2 << 20;
  d.timestampHz = 12'500'000;
  d.timestampBits = 36;
  d.addressBits = 48;
  d.mocsCached = 0x78 >> 1;    // write-back in L3 and LLC
  d.mocsUncached = 0x70 >> 1;  // write-back in LLC alone
  d.instructionPrefetchBytes = d.commandPrefetchBytes = 512;
  return d;
}

constexpr Device skylake() {
  Device d = successor(broadwell(), {"skl", products::kSkl, ip(9, 0, 9), 18, {1, 3, 8}, 768, 1150});
  d.isa = IsaFamily::Gen9;
  d.coreFamily = 12;
  Features& f = d.features;
  f.halfMath = f.mixedFloat = f.splitSend = f.floatAtomics = f.bindlessSurfaces = true;
  d.scratchSubslicesPerSlice = 4;
  d.timestampHz = 12'000'000;
  d.mocsCached = 2;
  d.mocsUncached = 0;
  return d;
}

constexpr Device geminiLake() {
  Device d = successor(skylake(), {"glk", products::kGlk, ip(9, 4, 0), 23, {1, 3, 6}, 384, 800});
  Features& f = d.features;
  f.dwordMultiply = f.regions64 = f.sharedLlc = false;
  d.threadsPerEu = d.scratchSlotsPerEu = 6;
  d.timestampHz = 19'200'000;
  return d;
}

constexpr Device iceLake() {
  Device d = successor(skylake(), {"icl", products::kIcl, ip(11, 0, 0), 26, {1, 8, 8}, 3072, 1100});
  d.isa = IsaFamily::Gen11;
  d.coreFamily = 15;
  Features& f = d.features;
  f.int64 = f.int64Multiply = f.dwordMultiply = f.fp64 = f.mathMacros = f.mixedFloat = false;
  f.align16 = f.byteSource1 = f.regions64 = f.slmInL3 = false;
  f.rotate = f.align1Ternary = f.slmFence = f.slmBlocks = true;
  d.scratchSlotsPerEu = d.scratchSubslicesPerSlice = 8;
  d.mocsUncached = 3;
  return d;
}

constexpr Device elkhartLake() {
  Device d = relative(iceLake(), {"ehl", products::kEhl, ip(11, 2, 0), 28, {1, 4, 8}, 1280, 900});
  d.addressBits = 36;
  return d;
}

constexpr Device tigerLake() {
  Device d =
      successor(iceLake(), {"tgl", products::kTgl, ip(12, 0, 0), 29, {1, 6, 16}, 3840, 1300});
  d.isa = IsaFamily::Gen12Lp;
  d.coreFamily = 18;
  Features& f = d.features;
  f.floatDivide = false;
  f.mixedFloat = f.dp4a = f.fusedEus = f.softwareScoreboard = true;
  d.tokenCount = 16;
  d.scratchSubslicesPerSlice = 6;
  d.slmBytesPerSubslice = 128 << 10;
  d.timestampHz = 19'200'000;
  return d;
}

constexpr Device dg1() {
  Device d =
      relative(tigerLake(), {"dg1", products::kDg1, ip(12, 10, 0), 1210, {1, 6, 16}, 16384, 1650});
  d.features.sharedLlc = false;
  d.features.localMemory = true;
  d.mocsCached = 5;
  d.mocsUncached = 1;
  return d;
}

constexpr Device alchemist() {
  Device d =
      successor(dg1(), {"dg2", products::kDg2, ip(12, 55, 8), 1270, {8, 4, 16}, 16384, 2400});
  d.isa = IsaFamily::XeHpg;
  d.coreFamily = 0xC07;
  Features& f = d.features;
  f.integerDivide = f.mixedFloat = f.floatRegions = false;
  f.add3 = f.bfn = f.dpas = f.bfloat16 = f.separatePipes = true;
  f.lsc = f.floatAtomicAdd = f.unifiedBarrier = f.gatewayEndsThread = true;
  f.computeWalker = f.loadsPayload = f.scratchSurface = f.computeEngine = true;
  d.largeRegisterCount = 256;
  d.largeTokenCount = 16;
  d.inlineDataBytes = 32;
  d.threadsPerEu = 8;
  d.scratchSubslicesPerSlice = 4;
  d.maxThreadsPerGroup = 128;
  d.maxScratchBytesPerThread = 256 << 10;
  d.mocsCached = 3;
  d.commandPrefetchBytes = 1024;
  return d;
}

constexpr Device meteorLake() {
  Device d =
      successor(alchemist(), {"mtl", products::kMtl, ip(12, 71, 4), 1272, {2, 4, 16}, 4096, 2250});
  Features& f = d.features;
  f.dpas = f.bfloat16 = f.localMemory = false;
  f.fp64 = f.fp64OutOfOrder = f.patIndex = true;
  d.mocsCached = 1;
  d.mocsUncached = 5;
  d.patCoherent = 3;
  d.commandPrefetchBytes = 2048;
  return d;
}

constexpr Device arrowLakeH() {
  Device d = relative(meteorLake(),
                      {"arl-h", products::kArlH, ip(12, 74, 4), 1273, {2, 4, 16}, 8192, 2350});
  d.features.dpas = d.features.bfloat16 = true;
  return d;
}

constexpr Device lunarLake() {
  Device d =
      successor(arrowLakeH(), {"lnl", products::kLnl, ip(20, 4, 4), 1275, {2, 4, 8}, 8192, 2050});
  d.isa = IsaFamily::Xe2;
  d.coreFamily = 0xC09;
  Features& f = d.features;
  f.fp64OutOfOrder = f.subDwordRegions = f.accumulatorWriteBit = f.fusedEus = f.hdc = false;
  f.int64 = f.mathMacros = f.macl = f.inOrderMath = f.typedLsc = f.blocks2d = true;
  d.registerBytes = 64;
  d.flagRegisters = 4;
  d.minSimdWidth = 16;
  d.largeTokenCount = 32;
  d.maxThreadsPerGroup = 64;
  d.slmBytes = 128 << 10;
  d.timestampBits = 64;
  d.mocsUncached = 3;
  d.patCoherent = 2;
  d.instructionPrefetchBytes = 3584;
  d.commandPrefetchBytes = 4096;
  return d;
}

constexpr Device battlemage() {
  Device d =
      successor(lunarLake(), {"bmg", products::kBmg, ip(20, 1, 0), 1274, {5, 4, 8}, 18432, 2850});
  d.features.localMemory = true;
  return d;
}

constexpr Device kDevices[] = {
    broadwell(),
    skylake(),
    geminiLake(),
    iceLake(),
    tigerLake(),
    alchemist(),
    meteorLake(),
    lunarLake(),
    battlemage(),
    relative(skylake(), {"kbl", products::kKbl, ip(9, 1, 9), 19, {1, 3, 8}, 768, 1150}),
    relative(skylake(), {"cfl", products::kCfl, ip(9, 2, 9), 20, {1, 3, 8}, 768, 1200}),
    relative(geminiLake(), {"apl", products::kApl, ip(9, 3, 0), 22, {1, 3, 6}, 384, 750}),
    elkhartLake(),
    relative(tigerLake(), {"rkl", products::kRkl, ip(12, 1, 0), 30, {1, 2, 16}, 1920, 1300}),
    relative(tigerLake(), {"adl-s", products::kAdlS, ip(12, 2, 0), 31, {1, 2, 16}, 1920, 1550}),
    relative(tigerLake(), {"adl-p", products::kAdlP, ip(12, 3, 0), 32, {1, 6, 16}, 3840, 1400}),
    relative(tigerLake(), {"adl-n", products::kAdlN, ip(12, 4, 0), 33, {1, 2, 16}, 1920, 1250}),
    dg1(),
    relative(alchemist(),
             {"dg2-g11", products::kDg2G11, ip(12, 56, 5), 1270, {2, 4, 16}, 4096, 2450}),
    relative(alchemist(),
             {"dg2-g12", products::kDg2G12, ip(12, 57, 0), 1270, {4, 4, 16}, 8192, 2050}),
    relative(meteorLake(), {"mtl-u", products::kMtlU, ip(12, 70, 4), 1272, {1, 4, 16}, 2048, 2000}),
    arrowLakeH(),
    relative(battlemage(),
             {"bmg-g31", products::kBmgG31, ip(20, 2, 0), 1274, {8, 4, 8}, 24576, 2800}),
};

}  // namespace

std::string_view Device::productName(uint16_t pciId) const {
  for (const Product& product : products) {
    if (product.pciId == pciId) return product.name;
  }
  return {};
}

std::span<const Device> allDevices() { return kDevices; }

std::span<const Device> principalDevices() {
  return {kDevices, std::ranges::find_if_not(kDevices, &Device::isPrincipal)};
}

const Device* findDevice(std::string_view name) {
  for (const Device& device : kDevices) {
    if (device.name == name) return &device;
  }
  return nullptr;
}

const Device* findDeviceByPciId(uint16_t pciId) {
  for (const Device& device : kDevices) {
    if (!device.productName(pciId).empty()) return &device;
  }
  return nullptr;
}

}  // namespace zeppole
