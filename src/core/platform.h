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

  // Language extensions and features come from the list that the compiler uses.
  std::vector<cl_name_version> extensions() const;
  std::vector<cl_name_version> languageFeatures() const;
  static std::vector<cl_name_version> intermediateLanguages();
  bool offers(std::string_view extensionOrFeature) const;

  Platform& platform;
  const gpu::Gpu gpu;
  const uint64_t memoryBytes;  // also the largest allocation
  const bool fp64;             // native or emulated
};

// Each GPU has a platform of its own, so that a context never spans two. A machine without a
// usable GPU has one platform with no device.
class Platform : public _cl_platform_id {
 public:
  std::vector<cl_name_version> extensions() const;

  std::optional<Device> device;
};

// These are made at first use and never destroyed: work may be in flight when the process exits.
std::span<Platform* const> platforms();
const Settings& settings();

cl_name_version nameVersion(std::string_view name, cl_version version);

}  // namespace zeppole::core
