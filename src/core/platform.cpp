#include "src/core/platform.h"

#include <unistd.h>

#include "zeppole/extensions.h"

namespace zeppole::core {
namespace {

constexpr Extension kApiExtensions[] = {
    {"cl_khr_create_command_queue"},
    {"cl_khr_device_uuid"},
    {"cl_khr_extended_versioning"},
    {"cl_khr_icd"},
    {"cl_khr_pci_bus_info"},
    {"cl_khr_priority_hints"},
    {"cl_khr_suggested_local_work_size"},
    {"cl_intel_device_attribute_query"},
};

// The GPU shares the system's memory, and the system needs some of it.
uint64_t usableMemory() {
  const uint64_t total = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return gpu::alignDown(total / 4 * 3, 1 << 20);
}

std::vector<Platform*> discover() {
  std::vector<Platform*> found;
  for (auto& node :
       drm::openDevices([](uint16_t id) { return findDeviceByPciId(id) != nullptr; })) {
    const zeppole::Device& model = *findDeviceByPciId(node->properties().pciId);
    Platform& platform = *found.emplace_back(new Platform);
    platform.device.emplace(platform, gpu::Gpu{model, std::move(node)});
  }
  if (found.empty()) found.push_back(new Platform);
  return found;
}

bool isOffered(const Extension& extension) { return !extension.needsFp64 || settings().fp64; }

void append(std::vector<cl_name_version>& list, std::span<const Extension> table) {
  for (const Extension& row : table) {
    if (isOffered(row))
      list.push_back(nameVersion(row.name, CL_MAKE_VERSION(row.major, row.minor, 0)));
  }
}

}  // namespace

Device::Device(Platform& owner, gpu::Gpu hardware)
    : platform(owner), gpu(std::move(hardware)), memoryBytes(usableMemory()) {}

std::span<Platform* const> platforms() {
  static const auto& all = *new std::vector(discover());
  return all;
}

const Settings& settings() {
  static const auto& values = *new Settings(Settings::fromEnvironment());
  return values;
}

cl_name_version nameVersion(std::string_view name, cl_version version) {
  cl_name_version result{.version = version};
  name.copy(result.name, sizeof result.name - 1);
  return result;
}

std::vector<cl_name_version> extensions() {
  std::vector<cl_name_version> list;
  append(list, kLanguageExtensions);
  append(list, kApiExtensions);
  return list;
}

std::vector<cl_name_version> languageFeatures() {
  std::vector<cl_name_version> list;
  append(list, kLanguageFeatures);
  return list;
}

bool offers(std::string_view extensionOrFeature) {
  const auto matches = [&](const Extension& row) {
    return row.name == extensionOrFeature && isOffered(row);
  };
  return std::ranges::any_of(kLanguageExtensions, matches) ||
         std::ranges::any_of(kLanguageFeatures, matches);
}

bool supportsImages() {
  static const bool supported = offers("__opencl_c_images");
  return supported;
}

}  // namespace zeppole::core
