#include "src/core/platform.h"

#include <unistd.h>

#include <cstdio>

#include "src/core/transfer.h"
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

// A card needs a little of its memory for itself, and the system more of what it shares.
uint64_t usableMemory(const gpu::Gpu& gpu) {
  if (const uint64_t local = gpu.properties().localBytes)
    return gpu::alignDown(local / 20 * 19, 1 << 20);
  const uint64_t total = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return gpu::alignDown(std::min(total, uint64_t{1} << gpu.model.addressBits) / 4 * 3, 1 << 20);
}

std::vector<Platform*> discover() {
  std::vector<Platform*> found;
  for (drm::Candidate& candidate : drm::openDevices(hasTransferKernels)) {
    if (candidate.device) {
      Platform& platform = *found.emplace_back(new Platform);
      const zeppole::Device& model = candidate.device->model;
      platform.device.emplace(platform, gpu::Gpu{model, std::move(candidate.device)});
    } else if (settings().debug.has(Debug::Api)) {
      std::fprintf(stderr, "zeppole: skipping %s (PCI id 0x%04x): %s\n", candidate.path.c_str(),
                   candidate.pciId, candidate.problem.c_str());
    }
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
    : platform(owner), gpu(std::move(hardware)), memoryBytes(usableMemory(gpu)) {}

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
