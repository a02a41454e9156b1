// The ZEPPOLE_* environment variables, from one table.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace zeppole {

enum class Debug : uint32_t {
  // These force a rare path, and so change the generated code.
  Spill = 1 << 0,
  Sync = 1 << 1,
  Simd8 = 1 << 2,
  Simd16 = 1 << 3,
  Simd32 = 1 << 4,
  Stateless = 1 << 5,
  NoOpt = 1 << 6,
  // These check or print.
  Validate = 1 << 7,
  Ir = 1 << 8,
  Asm = 1 << 9,
  // These concern the driver alone.
  Api = 1 << 10,
  Batches = 1 << 11,
  Timeline = 1 << 12,
};

struct DebugFlags {
  uint32_t bits = 0;

  constexpr bool has(Debug flag) const { return (bits & static_cast<uint32_t>(flag)) != 0; }
  constexpr DebugFlags& set(Debug flag) {
    bits |= static_cast<uint32_t>(flag);
    return *this;
  }
  constexpr DebugFlags forCompiler() const { return {bits % static_cast<uint32_t>(Debug::Api)}; }
  bool operator==(const DebugFlags&) const = default;
};

struct Settings {
  bool cache = true;
  std::string cacheDir;  // empty if there is neither a setting nor a home
  bool fp64 = false;
  uint32_t buildSeconds = 600;
  DebugFlags debug;

  // A bad value leaves the default, with one line on stderr: a driver may not end its host.
  static Settings fromEnvironment();
};

struct SettingInfo {
  const char* name;
  std::string_view help;
  // Throws std::invalid_argument, with what was expected.
  void (*apply)(Settings& settings, std::string_view value);
};

struct DebugFlagInfo {
  Debug flag;
  std::string_view name;
  std::string_view help;
};

std::span<const SettingInfo> settingTable();
std::span<const DebugFlagInfo> debugFlagTable();

// Reads names with commas between. Throws std::invalid_argument for one that is unknown.
DebugFlags parseDebugFlags(std::string_view names);

}  // namespace zeppole
