#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "src/core/object.h"
#include "src/gpu/gpu.h"
#include "zeppole/settings.h"

namespace zeppole::core {

class Platform;

class Device : public _cl_device_id {
 public:
  Device(Platform& owner, gpu::Gpu hardware);

  Platform& platform;
  const gpu::Gpu gpu;
  const uint64_t memoryBytes;  // also the largest allocation
};

// Each GPU has a platform of its own, so that a context never spans two. A machine without a
// usable GPU has one platform with no device.
class Platform : public _cl_platform_id {
 public:
  std::optional<Device> device;
};

// These are made at first use and never destroyed: work may be in flight when the process exits.
std::span<Platform* const> platforms();
const Settings& settings();

// Language extensions and features come from the list that the compiler uses.
std::vector<cl_name_version> extensions();
std::vector<cl_name_version> languageFeatures();
bool offers(std::string_view extensionOrFeature);
bool supportsImages();

cl_name_version nameVersion(std::string_view name, cl_version version);

}  // namespace zeppole::core
