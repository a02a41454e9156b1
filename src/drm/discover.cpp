#include <fcntl.h>

#include <array>
#include <string_view>

#include "src/drm/kernel_driver.h"

namespace zeppole::drm {
namespace {

constexpr uint16_t kIntelVendorId = 0x8086;
constexpr int kMaxDevices = 64;

bool hasNode(const drmDevice& device, int node) {
  return (device.available_nodes >> node & 1) != 0;
}

PciLocation locationOf(const drmDevice& device) {
  const drmPciBusInfo& bus = *device.businfo.pci;
  return {bus.domain, bus.bus, bus.dev, bus.func};
}

Properties describe(const drmDevice& device) {
  Properties properties{.pciId = device.deviceinfo.pci->device_id, .location = locationOf(device)};
  if (hasNode(device, DRM_NODE_PRIMARY)) {
    const std::string_view path = device.nodes[DRM_NODE_PRIMARY];
    properties.cardName = path.substr(path.rfind('/') + 1);
  }
  return properties;
}

std::unique_ptr<Device> openDevice(const drmDevice& device, const zeppole::Device& model) {
  File node(::open(device.nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC));
  if (!node) throwErrno("opening the render node");
  const std::unique_ptr<drmVersion, decltype(&drmFreeVersion)> version(drmGetVersion(node.get()),
                                                                       drmFreeVersion);
  if (!version) throwErrno("asking for the kernel driver's name");
  const std::string_view name = version->name;
  requireOfKernel(name == "i915" || name == "xe", "the kernel driver is neither i915 nor xe");
  auto opened = (name == "xe" ? openXe : openI915)(std::move(node), model, describe(device));
  const Properties& properties = opened->properties();
  requireOfKernel(properties.eus != 0 && properties.timestampHz != 0,
                  "the kernel reports no working GPU");
  requireOfKernel(!model.features.localMemory || properties.localBytes != 0,
                  "the kernel reports no device memory");
  return opened;
}

}  // namespace

std::vector<Candidate> openDevices(bool (*supported)(const zeppole::Device& model)) {
  std::vector<Candidate> candidates;
  std::array<drmDevicePtr, kMaxDevices> devices{};
  // Asking for no revision keeps libdrm from waking a sleeping card of another vendor.
  const int count = drmGetDevices2(0, devices.data(), kMaxDevices);
  if (count <= 0) return candidates;
  for (const drmDevice* device : std::span(devices.data(), count)) {
    if (device->bustype != DRM_BUS_PCI || !hasNode(*device, DRM_NODE_RENDER)) continue;
    const drmPciDeviceInfo& pci = *device->deviceinfo.pci;
    if (pci.vendor_id != kIntelVendorId) continue;
    Candidate& candidate =
        candidates.emplace_back(Candidate{device->nodes[DRM_NODE_RENDER], pci.device_id});
    const zeppole::Device* model = findDeviceByPciId(pci.device_id);
    if (!model) {
      candidate.problem = "its PCI id is not in the device table";
    } else if (!supported(*model)) {
      candidate.problem = "this build does not support " + std::string(model->name);
    } else {
      try {
        candidate.device = openDevice(*device, *model);
      } catch (const std::system_error& error) {
        candidate.problem = error.what();
      }
    }
  }
  drmFreeDevices(devices.data(), count);
  return candidates;
}

std::optional<PciLocation> locationOf(int node) {
  drmDevicePtr device = nullptr;
  if (drmGetDevice2(node, 0, &device) != 0) return std::nullopt;
  const auto location =
      device->bustype == DRM_BUS_PCI ? std::optional(locationOf(*device)) : std::nullopt;
  drmFreeDevice(&device);
  return location;
}

}  // namespace zeppole::drm
