#include "src/core/timeline.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

#include "src/core/platform.h"

namespace zeppole::core::timeline {
namespace {

// Perfetto shows each as a process, and its queues or threads as tracks.
enum Group : uint8_t { kCalls = 1, kCommands };

int openFile() {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "zeppole-%d.json", getpid());
  const int file =
      ::open(name.data(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0) {
    std::fprintf(stderr, "zeppole: cannot write %s: %m\n", name.data());
    return file;
  }
  std::fprintf(stderr, "zeppole: writing a timeline to %s\n", name.data());
  // The format needs no closing bracket, so the file is whole however the application ends.
  dprintf(file,
          R"([{"ph":"M","name":"process_name","pid":%d,"args":{"name":"Calls by thread"}},)"
          R"({"ph":"M","name":"process_name","pid":%d,"args":{"name":"Commands by queue"}})",
          kCalls, kCommands);
  return file;
}

void add(Group group, uint32_t track, std::string_view name, uint64_t begin, uint64_t end) {
  static const int file = openFile();
  // A binary may give a kernel any name.
  std::array<char, 256> plain{};
  std::ranges::transform(name.substr(0, plain.size() - 1), plain.begin(), [](char letter) {
    return letter < ' ' || letter == '"' || letter == '\\' ? '?' : letter;
  });
  // Whole numbers, because the application's locale may write a decimal comma.
  dprintf(file,
          ",\n"
          R"({"ph":"X","name":"%s","pid":%d,"tid":%u,"ts":%)" PRIu64 ".%03" PRIu64
          R"(,"dur":%)" PRIu64 ".%03" PRIu64 "}",
          plain.data(), group, track, begin / 1000, begin % 1000, (end - begin) / 1000,
          (end - begin) % 1000);
}

}  // namespace

bool isOn() { return settings().debug.has(Debug::Timeline); }

void addCommand(uint32_t queue, std::string_view name, uint64_t begin, uint64_t end) noexcept {
  add(kCommands, queue, name, begin, end);
}

void addCall(std::string_view name, uint64_t begin, uint64_t end) noexcept {
  add(kCalls, gettid(), name, begin, end);
}

}  // namespace zeppole::core::timeline
