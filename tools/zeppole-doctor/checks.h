#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "tools/zeppole-doctor/report.h"

namespace zeppole::doctor {

// Checks the registration, the driver, the compiler and the cache. Returns the driver's file, the
// registered one if there is one; empty if no driver loads.
std::filesystem::path checkInstallation(Report& report);

// Checks each Intel GPU on the PCI bus. Returns the slots, such as 0000:00:02.0, of the usable.
std::vector<std::string> checkGpus(Report& report);

struct SelfTestOptions {
  std::string only;  // one step's name; empty for all
  std::chrono::seconds stepLimit{10};
};

// Checks that the ICD loader, as this environment sets it up, gets as far as listing platforms.
void checkLoader(Report& report);

void runSelfTest(Report& report, const std::filesystem::path& driver, const std::string& slot,
                 const SelfTestOptions& options);

}  // namespace zeppole::doctor
