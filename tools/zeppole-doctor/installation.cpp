#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <cstring>

#include "tools/zeppole-doctor/checks.h"
#include "tools/zeppole-doctor/child.h"
#include "zeppole/settings.h"

namespace zeppole::doctor {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view kDriverName = "libzeppole.so";
constexpr const char* kReinstall = "install Zeppole again";

struct Registration {
  std::string source;  // an .icd file, or the variable
  fs::path library;
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

fs::path vendorFolder() {
  const std::string moved = variable("OPENCL_VENDOR_PATH");
  return moved.empty() ? "/etc/OpenCL/vendors" : moved;
}

// Zeppole's entries among what ocl-icd would load; libOpenCL(7) gives the rules.
std::vector<Registration> registrations() {
  const fs::path chosen = variable("OCL_ICD_VENDORS");
  std::vector<fs::path> files;
  std::error_code ignored;
  if (chosen.empty() || fs::is_directory(chosen, ignored)) {
    files = sortedEntries(chosen.empty() ? vendorFolder() : chosen);
  } else if (chosen.extension() == ".icd") {
    const bool isInFolder = !chosen.has_parent_path() && doctor::exists(vendorFolder() / chosen);
    files = {isInFolder ? vendorFolder() / chosen : chosen};
  }
  std::vector<Registration> found;
  if (chosen.filename() == kDriverName) found.push_back({"OCL_ICD_VENDORS", chosen});
  for (const fs::path& file : files) {
    const fs::path library = file.extension() == ".icd" ? firstLine(file) : "";
    if (library.filename() == kDriverName) found.push_back({file, library});
  }
  return found;
}

std::string registerCommand(const fs::path& driver, const fs::path& file) {
  return fmt::format("sudo mkdir -p {} && echo {} | sudo tee {}", shellWord(file.parent_path()),
                     shellWord(driver), shellWord(file));
}

void reportUnregistered(Report& report, const fs::path& own) {
  const fs::path file = vendorFolder() / "zeppole.icd";
  if (!variable("OCL_ICD_VENDORS").empty()) {
    report.fault("OCL_ICD_VENDORS is set, and does not lead to Zeppole", "unset OCL_ICD_VENDORS");
  } else if (access(file.c_str(), R_OK) != 0 && errno == EACCES) {
    report.fault(fmt::format("you may not read {}", file.string()),
                 fmt::format("sudo chmod -R a+rX {}", shellWord(vendorFolder())));
  } else {
    report.fault(fmt::format("no file in {} names Zeppole", vendorFolder().string()),
                 registerCommand(own, file));
  }
}

// Gives the file that was loaded, since a registration may be a bare name.
fs::path load(Report& report, const fs::path& library) {
  const ChildResult result = runInChild(
      [&] {
        void* handle = dlopen(library.c_str(), RTLD_NOW);
        link_map* map = nullptr;
        if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
          throw std::runtime_error(dlerror());
        }
        fmt::print("{}", fs::canonical(map->l_name).string());
      },
      10s);
  if (result.end == ChildResult::End::Returned) return result.output;
  report.fault(fmt::format("{} does not load", library.string()), kReinstall);
  Report::quote(result.output);
  return {};
}

fs::path checkDriver(Report& report) {
  const fs::path own =
      fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / kDriverName;
  const std::vector<Registration> found = registrations();
  if (found.empty()) {
    reportUnregistered(report, own);
    return load(report, own);
  }
  for (size_t i = 1; i < found.size(); ++i) {
    Report::note(fmt::format("{} registers Zeppole a second time", found[i].source));
  }
  const auto& [source, library] = found.front();
  if (library.is_absolute() && !doctor::exists(library)) {
    report.fault(fmt::format("{} names {}: {}", source, library.string(), std::strerror(errno)),
                 source.ends_with(".icd") ? registerCommand(own, source) : "unset " + source);
    return load(report, own);
  }
  fs::path driver = load(report, library);
  if (!driver.empty()) Report::ok(fmt::format("{} names {}", source, driver.string()));
  return driver;
}

void checkCompiler(Report& report, const fs::path& driver) {
  const fs::path compiler = driver.parent_path().parent_path() / "bin/zeppolec";
  const ChildResult result = runInChild(
      [&] {
        execl(compiler.c_str(), compiler.c_str(), "--help", nullptr);
        throw std::runtime_error(std::strerror(errno));
      },
      10s);
  if (result.end == ChildResult::End::Returned) {
    return Report::ok(fmt::format("the compiler {} starts", compiler.string()));
  }
  const bool lacksPermission = doctor::exists(compiler) && access(compiler.c_str(), X_OK) != 0;
  report.fault(fmt::format("the compiler {} does not start", compiler.string()),
               lacksPermission ? "sudo chmod a+rx " + shellWord(compiler) : kReinstall);
  Report::quote(result.output);
}

void checkCache(Report& report) {
  const Settings settings = Settings::fromEnvironment();
  if (!settings.cache) return Report::note("ZEPPOLE_CACHE turns the program cache off");
  if (settings.cacheDir.empty()) {
    return Report::note("there is no HOME, so no program cache; set ZEPPOLE_CACHE_DIR");
  }
  // The driver makes the folders that are missing.
  fs::path folder = fs::absolute(settings.cacheDir);
  while (!doctor::exists(folder) && folder.has_relative_path()) folder = folder.parent_path();
  if (access((folder / ".").c_str(), W_OK | X_OK) == 0) {
    return Report::ok(fmt::format("the program cache is {}", settings.cacheDir));
  }
  report.fault(
      fmt::format("the program cache {} cannot be written ({}), so every start compiles",
                  settings.cacheDir, std::strerror(errno)),
      errno == EACCES && folder == settings.cacheDir
          ? fmt::format("sudo chown -R {0} {1} && chmod u+rwx {1}", getuid(), shellWord(folder))
          : "export ZEPPOLE_CACHE_DIR=A_FOLDER_OF_YOURS");
}

}  // namespace

fs::path checkInstallation(Report& report) {
  Report::heading("Installation");
  fs::path driver = checkDriver(report);
  if (!driver.empty()) checkCompiler(report, driver);
  checkCache(report);
  return driver;
}

}  // namespace zeppole::doctor
