// The doctor's findings, printed as they come so that a hung machine still leaves most of them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace zeppole::doctor {

class Report {
 public:
  static void heading(std::string_view title);
  static void line(std::string_view mark, std::string_view text);
  // Lines of another program's, indented under the last finding.
  static void quote(std::string_view text);

  static void ok(std::string_view text) { line("ok", text); }
  static void note(std::string_view text) { line("note", text); }
  void fault(std::string_view text, std::string_view fix = {});

  int faults() const { return faults_; }

 private:
  int faults_ = 0;
};

// The path as one word of a shell command, for a fix that the user will paste.
std::string shellWord(const std::filesystem::path& path);

// These give nothing for what cannot be read: a missing file is a finding, not an error.
std::string firstLine(const std::filesystem::path& file);
std::vector<std::filesystem::path> sortedEntries(const std::filesystem::path& folder);

}  // namespace zeppole::doctor
