#include "src/core/platform.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>

#include "src/core/transfer.h"
#include "zeppole/extensions.h"

namespace zeppole::core {
namespace {

constexpr cl_version kFirst = CL_MAKE_VERSION(1, 0, 0);
constexpr cl_name_version kIcdExtension = {kFirst, "cl_khr_icd"};
constexpr cl_name_version kApiExtensions[] = {
    kIcdExtension,
    // Provisional: later revisions change the functions' parameters.
    {CL_MAKE_VERSION(0, 9, 3), "cl_khr_command_buffer"},
    {kFirst, "cl_khr_create_command_queue"},
    {kFirst, "cl_khr_device_uuid"},
    {kFirst, "cl_khr_extended_versioning"},
    {kFirst, "cl_khr_external_memory"},
    {kFirst, "cl_khr_external_memory_dma_buf"},
    {kFirst, "cl_khr_il_program"},
    {kFirst, "cl_khr_pci_bus_info"},
    {kFirst, "cl_khr_priority_hints"},
    {kFirst, "cl_khr_suggested_local_work_size"},
    {CL_MAKE_VERSION(1, 0, 2), "cl_ext_buffer_device_address"},
    {kFirst, "cl_ext_cxx_for_opencl"},
    {kFirst, "cl_intel_device_attribute_query"},
    {kFirst, "cl_intel_mem_force_host_memory"},
    {kFirst, "cl_intel_unified_shared_memory"},
    {kFirst, "cl_intel_va_api_media_sharing"},
};

// A card needs a little of its memory for itself, and the system more of what it shares.
uint64_t usableMemory(const gpu::Gpu& gpu) {
  if (const uint64_t local = gpu.properties().localBytes)
    return gpu::alignDown(local / 20 * 19, 1 << 20);
  const uint64_t total = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return gpu::alignDown(std::min(total, uint64_t{1} << gpu.model.addressBits) / 4 * 3, 1 << 20);
}

std::vector<Platform*> discover() {
  pthread_atfork(nullptr, nullptr, [] { ++forkDepth; });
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

std::vector<cl_name_version> offeredRows(const Device& device, std::span<const Extension> table) {
  std::vector<cl_name_version> list;
  for (const Extension& row : table) {
    if (row.isOffered(device.gpu.model, device.fp64))
      list.push_back(nameVersion(row.name, CL_MAKE_VERSION(row.major, row.minor, 0)));
  }
  return list;
}

}  // namespace

Device::Device(Platform& owner, gpu::Gpu hardware)
    : platform(owner),
      gpu(std::move(hardware)),
      memoryBytes(usableMemory(gpu)),
      fp64(gpu.model.features.fp64 || settings().fp64) {}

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

std::vector<cl_name_version> Device::extensions() const {
  std::vector<cl_name_version> list = offeredRows(*this, kLanguageExtensions);
  list.insert(list.end(), std::begin(kApiExtensions), std::end(kApiExtensions));
  return list;
}

std::vector<cl_name_version> Device::languageFeatures() const {
  return offeredRows(*this, kLanguageFeatures);
}

std::vector<cl_name_version> Device::intermediateLanguages() {
  std::vector<cl_name_version> list(kSpirvMinorVersion + 1, {.name = "SPIR-V"});
  for (cl_uint minor = 0; cl_name_version& entry : list)
    entry.version = CL_MAKE_VERSION(1, minor++, 0);
  return list;
}

bool Device::offers(std::string_view extensionOrFeature) const {
  const auto matches = [&](const Extension& row) {
    return row.name == extensionOrFeature && row.isOffered(gpu.model, fp64);
  };
  return std::ranges::any_of(kLanguageExtensions, matches) ||
         std::ranges::any_of(kLanguageFeatures, matches);
}

std::vector<cl_name_version> Platform::extensions() const {
  return device ? device->extensions() : std::vector{kIcdExtension};
}

}  // namespace zeppole::core
