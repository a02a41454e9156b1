#include "tools/zeppole-doctor/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>

namespace zeppole::doctor {

namespace fs = std::filesystem;

void Report::heading(std::string_view title) { fmt::print("\n{}\n", title); }

void Report::line(std::string_view mark, std::string_view text) {
  fmt::print("  {:<6}{}\n", mark, text);
  std::fflush(stdout);
}

void Report::quote(std::string_view text) {
  constexpr int kMaxLines = 12;
  std::istringstream lines{std::string(text)};
  int count = 0;
  for (std::string one; count < kMaxLines && std::getline(lines, one); ++count)
    line("", "| " + one);
}

void Report::fault(std::string_view text, std::string_view fix) {
  ++faults_;
  line("FAULT", text);
  if (!fix.empty()) line("", fmt::format("fix: {}", fix));
}

std::string shellWord(const fs::path& path) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("/._-+:").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(path.native(), isPlain)) return path;
  std::string word = "'";
  for (const char c : path.native()) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string firstLine(const fs::path& file) {
  std::string line;
  std::ifstream stream(file);
  std::getline(stream, line);
  return line;
}

std::vector<fs::path> sortedEntries(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> entries(fs::directory_iterator(folder, ignored), {});
  std::ranges::sort(entries);
  return entries;
}

}  // namespace zeppole::doctor
