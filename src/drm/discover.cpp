#include <fcntl.h>
#include <xf86drm.h>

#include <array>
#include <string_view>

#include "src/drm/device.h"
#include "src/drm/i915.h"
#include "zeppole/device.h"

namespace zeppole::drm {
namespace {

constexpr uint16_t kIntelVendorId = 0x8086;
constexpr int kMaxDevices = 64;

bool hasNode(const drmDevice& device, int node) {
  return (device.available_nodes >> node & 1) != 0;
}

Properties describe(const drmDevice& device) {
  const drmPciBusInfo& bus = *device.businfo.pci;
  Properties properties{.pciId = device.deviceinfo.pci->device_id,
                        .location = {bus.domain, bus.bus, bus.dev, bus.func}};
  if (hasNode(device, DRM_NODE_PRIMARY)) {
    const std::string_view path = device.nodes[DRM_NODE_PRIMARY];
    properties.cardName = path.substr(path.rfind('/') + 1);
  }
  return properties;
}

std::unique_ptr<Device> openDevice(const drmDevice& device) {
  File node(::open(device.nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC));
  if (!node) return nullptr;
  const std::unique_ptr<drmVersion, decltype(&drmFreeVersion)> version(drmGetVersion(node.get()),
                                                                       drmFreeVersion);
  if (!version || std::string_view(version->name) != "i915") return nullptr;
  try {
    return openI915(std::move(node), describe(device));
  } catch (const std::system_error&) {
    return nullptr;
  }
}

}  // namespace

std::vector<std::unique_ptr<Device>> openDevices(bool (*wanted)(uint16_t pciId)) {
  std::vector<std::unique_ptr<Device>> opened;
  std::array<drmDevicePtr, kMaxDevices> devices{};
  // Asking for no revision keeps libdrm from waking a sleeping card of another vendor.
  const int count = drmGetDevices2(0, devices.data(), kMaxDevices);
  if (count <= 0) return opened;
  for (const drmDevice* device : std::span(devices.data(), count)) {
    if (device->bustype != DRM_BUS_PCI || !hasNode(*device, DRM_NODE_RENDER)) continue;
    const drmPciDeviceInfo& pci = *device->deviceinfo.pci;
    if (pci.vendor_id != kIntelVendorId || !wanted(pci.device_id)) continue;
    if (findDeviceByPciId(pci.device_id)->name != "tgl") continue;  // the only one that works
    if (auto usable = openDevice(*device)) opened.push_back(std::move(usable));
  }
  drmFreeDevices(devices.data(), count);
  return opened;
}

}  // namespace zeppole::drm
