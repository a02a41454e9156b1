// Says why each Intel GPU is or is not usable by Zeppole, and tests those that are.
#include <fmt/core.h>
#include <getopt.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>

#include "tools/zeppole-doctor/checks.h"
#include "tools/zeppole-doctor/steps.h"

namespace zeppole::doctor {
namespace {

constexpr int kUsageStatus = 2;
constexpr std::string_view kHelp = R"(Usage: zeppole-doctor [OPTIONS]
Says why each Intel GPU is or is not usable by Zeppole, and tests those that are.

  --no-self-test     Only check; submit nothing to a GPU
  --step NAME        Run this step of the self-test and no other
  --list-steps       Print the steps' names
  --timeout SECONDS  The limit for each step, from 1 to 3600; 10 by default
  -h, --help         Print this

The exit status is 1 if there is a fault.
)";

struct Options {
  bool selfTest = true;
  SelfTestOptions test;
};

[[noreturn]] void refuse(std::string_view reason) {
  fmt::print(stderr, "zeppole-doctor: {}\n", reason);
  std::exit(kUsageStatus);
}

std::chrono::seconds parseSeconds(const char* text) {
  const char* end = text + std::strlen(text);
  int seconds = 0;
  if (std::from_chars(text, end, seconds).ptr != end || seconds < 1 || seconds > 3600) {
    refuse("--timeout takes a number of seconds from 1 to 3600");
  }
  return std::chrono::seconds(seconds);
}

Options parse(int argc, char** argv) {
  constexpr option kOptions[] = {
      {"no-self-test", no_argument, nullptr, 'n'}, {"step", required_argument, nullptr, 's'},
      {"list-steps", no_argument, nullptr, 'l'},   {"timeout", required_argument, nullptr, 't'},
      {"help", no_argument, nullptr, 'h'},         {}};
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "h", kOptions, nullptr)) != -1;) {
    switch (key) {
      case 'n': options.selfTest = false; break;
      case 't': options.test.stepLimit = parseSeconds(optarg); break;
      case 's':
        options.test.only = optarg;
        if (std::ranges::count(steps(), options.test.only, &Step::name) == 0) {
          refuse(fmt::format("there is no step '{}'; see --list-steps", optarg));
        }
        break;
      case 'l':
        for (const Step& step : steps()) fmt::print("{}\n", step.name);
        std::exit(EXIT_SUCCESS);
      case 'h': fmt::print("{}", kHelp); std::exit(EXIT_SUCCESS);
      default: refuse("see --help");
    }
  }
  if (optind != argc) refuse(fmt::format("unexpected argument '{}'; see --help", argv[optind]));
  return options;
}

void describeSystem() {
  utsname system{};
  uname(&system);
  std::string distribution = "an unknown system";
  std::ifstream release("/etc/os-release");
  for (std::string line; std::getline(release, line);) {
    if (line.starts_with("PRETTY_NAME=")) distribution = line.substr(line.find('=') + 1);
  }
  std::erase(distribution, '"');
  fmt::print("Zeppole {} on {}, Linux {}\n", ZEPPOLE_VERSION, distribution, system.release);
  // ZEPPOLE_SIM_ROOT among them shows the reader of a report that the GPU is simulated.
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("ZEPPOLE_") || text.starts_with("OCL_ICD_") ||
        text.starts_with("OPENCL_")) {
      fmt::print("{}\n", text);
    }
  }
}

int run(const Options& options) {
  describeSystem();
  Report report;
  const std::filesystem::path driver = checkInstallation(report);
  checkLoader(report);
  for (const std::string& slot : checkGpus(report)) {
    if (options.selfTest && !driver.empty()) runSelfTest(report, driver, slot, options.test);
  }
  if (report.faults() == 0) {
    fmt::print("\nNo fault was found.\n");
    return EXIT_SUCCESS;
  }
  fmt::print("\nFaults: {}. For one that no fix mends, paste all of this into a bug report.\n",
             report.faults());
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace zeppole::doctor

int main(int argc, char** argv) {
  try {
    return zeppole::doctor::run(zeppole::doctor::parse(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "zeppole-doctor: %s\n", error.what());
    return zeppole::doctor::kUsageStatus;
  }
}
