// zeppole-fuzz TARGET CORPUS [libFuzzer's options]: seeds the folder CORPUS, and fuzzes one parser.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "utests/fuzz/targets.h"

namespace {

using namespace zeppole::fuzz;

const Target* chosen = nullptr;

void writeSeeds(const std::filesystem::path& corpus) {
  std::filesystem::create_directories(corpus);
  int number = 0;
  for (const std::vector<uint8_t>& seed : chosen->seeds()) {
    std::ofstream(corpus / fmt::format("seed-{}", ++number), std::ios::binary)
        .write(reinterpret_cast<const char*>(seed.data()), std::ssize(seed));
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  char** arguments = *argv;
  const auto found = std::ranges::find(targets(), *argc > 2 ? arguments[1] : "", &Target::name);
  if (found == targets().end()) {
    fmt::print(stderr,
               "usage: zeppole-fuzz TARGET CORPUS|FILE [-max_total_time=SECONDS]\ntargets:");
    for (const Target& target : targets()) fmt::print(stderr, " {}", target.name);
    fmt::print(stderr, "\n");
    std::exit(2);
  }
  chosen = &*found;
  if (!std::filesystem::is_regular_file(arguments[2])) writeSeeds(arguments[2]);
  arguments[1] = arguments[0];
  ++*argv;
  --*argc;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->run({data, size});
  return 0;
}
