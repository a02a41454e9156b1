#include "zeppole/device.h"

namespace zeppole {
namespace {

constexpr std::string_view kIrisXe = "Intel(R) Iris(R) Xe Graphics";
constexpr std::string_view kUhd = "Intel(R) UHD Graphics";
constexpr std::string_view kUnbranded = "Intel(R) Graphics";

constexpr Product kTigerLakeProducts[] = {
    {0x9A49, kIrisXe}, {0x9A40, kIrisXe}, {0x9A59, kUnbranded}, {0x9A60, kUhd},
    {0x9A68, kUhd},    {0x9A70, kUhd},    {0x9A78, kUhd},       {0x9AC0, kUhd},
    {0x9AC9, kUhd},    {0x9AD9, kUhd},    {0x9AF8, kUhd},
};

constexpr Device kDevices[] = {{
    .name = "tgl",
    .products = kTigerLakeProducts,
    .isa = IsaFamily::Gen12Lp,
    .ipVersion = 12U << 22,
    .productFamily = 29,
    .coreFamily = 18,
    .features =
        {.integerDivide = true, .fusedEus = true, .softwareScoreboard = true, .sharedLlc = true},
    .registerBytes = 32,
    .registerCount = 128,
    .tokenCount = 16,
    .threadsPerEu = 7,
    .scratchSlotsPerEu = 8,
    .maxThreadsPerGroup = 64,
    .slmBytes = 64 << 10,
    .maxScratchBytesPerThread = 2 << 20,
    .topology = {.slices = 1, .subslicesPerSlice = 6, .eusPerSubslice = 16},
    .l3Bytes = 3840 << 10,
    .maxFrequencyMhz = 1300,
    .timestampHz = 19'200'000,
    .timestampBits = 36,
    .mocsCached = 2,
    .mocsUncached = 3,
    .instructionPrefetchBytes = 512,
    .commandPrefetchBytes = 512,
}};

}  // namespace

std::string_view Device::productName(uint16_t pciId) const {
  for (const Product& product : products) {
    if (product.pciId == pciId) return product.name;
  }
  return {};
}

std::span<const Device> allDevices() { return kDevices; }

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
