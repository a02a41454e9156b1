#include "zeppole/settings.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace zeppole {
namespace {

bool parseSwitch(std::string_view value) {
  if (value != "0" && value != "1") throw std::invalid_argument("expected 0 or 1");
  return value == "1";
}

// The application may change its folder later.
std::string absolute(std::string_view path) {
  std::array<char, PATH_MAX> here{};
  if (path.starts_with('/') || !getcwd(here.data(), here.size())) return std::string(path);
  return std::string(here.data()).append("/").append(path);
}

uint32_t parseSeconds(std::string_view value) {
  uint32_t seconds = 0;
  if (std::from_chars(value.begin(), value.end(), seconds).ptr != value.end() || seconds == 0)
    throw std::invalid_argument("expected a number of seconds");
  return seconds;
}

constexpr SettingInfo kSettings[] = {
    {"ZEPPOLE_CACHE", "0 turns off the disk cache of compiled programs",
     [](Settings& settings, std::string_view value) { settings.cache = parseSwitch(value); }},
    {"ZEPPOLE_CACHE_DIR", "the cache's folder, by default $XDG_CACHE_HOME/zeppole",
     [](Settings& settings, std::string_view value) { settings.cacheDir = absolute(value); }},
    {"ZEPPOLE_FP64", "1 offers emulated double precision where the GPU has none",
     [](Settings& settings, std::string_view value) { settings.fp64 = parseSwitch(value); }},
    {"ZEPPOLE_BUILD_TIMEOUT", "the seconds after which a compiler counts as stuck",
     [](Settings& settings, std::string_view value) {
       settings.buildSeconds = parseSeconds(value);
     }},
    {"ZEPPOLE_DEBUG", "debug flags, with commas between",
     [](Settings& settings, std::string_view value) { settings.debug = parseDebugFlags(value); }},
};

constexpr DebugFlagInfo kDebugFlags[] = {
    {Debug::Spill, "spill", "leave the allocator few registers, so that it spills"},
    {Debug::Sync, "sync", "wait for each instruction before the next"},
    {Debug::Simd8, "simd8", "compile for 8 lanes where the kernel allows"},
    {Debug::Simd16, "simd16", "compile for 16 lanes where the kernel allows"},
    {Debug::Simd32, "simd32", "compile for 32 lanes where the kernel allows"},
    {Debug::Stateless, "stateless", "reach every buffer by 64-bit address"},
    {Debug::NoOpt, "noopt", "skip the optional passes"},
    {Debug::Validate, "validate", "check the IR after each pass"},
    {Debug::Ir, "ir", "print the IR"},
    {Debug::Asm, "asm", "print the assembly"},
    {Debug::Api, "api", "print the reason for each OpenCL error"},
    {Debug::Batches, "batches", "print the commands of each submission"},
    {Debug::Timeline, "timeline", "write calls and commands to zeppole-PID.json, for Perfetto"},
};

// Empty for a variable that is not set, and for all of them in a set-user-id program.
std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

std::string defaultCacheDir() {
  if (auto cache = variable("XDG_CACHE_HOME"); cache.starts_with('/'))
    return std::string(cache) + "/zeppole";
  if (auto home = variable("HOME"); home.starts_with('/'))
    return std::string(home) + "/.cache/zeppole";
  return {};
}

}  // namespace

std::span<const SettingInfo> settingTable() { return kSettings; }
std::span<const DebugFlagInfo> debugFlagTable() { return kDebugFlags; }

DebugFlags parseDebugFlags(std::string_view names) {
  DebugFlags flags;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    if (name.empty()) continue;
    const auto* found = std::ranges::find(kDebugFlags, name, &DebugFlagInfo::name);
    if (found == std::end(kDebugFlags)) {
      std::string message = "unknown flag '" + std::string(name) + "'; the flags are";
      for (const DebugFlagInfo& info : kDebugFlags) message.append(" ").append(info.name);
      throw std::invalid_argument(message);
    }
    flags.set(found->flag);
  }
  return flags;
}

Settings Settings::fromEnvironment() {
  Settings settings{.cacheDir = defaultCacheDir()};
  for (const SettingInfo& setting : kSettings) {
    const std::string_view value = variable(setting.name);
    if (value.empty()) continue;
    try {
      setting.apply(settings, value);
    } catch (const std::invalid_argument& error) {
      std::fprintf(stderr, "zeppole: ignoring %s: %s\n", setting.name, error.what());
    }
  }
  return settings;
}

}  // namespace zeppole
