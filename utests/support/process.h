// Files and child processes, for tests that drive a tool.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace zeppole::test {

std::vector<uint8_t> readFile(const std::string& path);
std::string readText(const std::string& path);
void writeFile(const std::string& path, std::span<const uint8_t> contents);

// A new folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// Runs a program, without a shell, and gives its stdout and stderr. Throws them if it fails.
std::string runTool(const std::vector<std::string>& arguments);

// A Zebin from Debian's build of Intel's compiler, for a row of the device table.
std::vector<uint8_t> compileWithOcloc(const std::string& sourcePath, const std::string& options,
                                      const std::string& gpu = "tgl");
// The same from the compiler that tools/peers unpacks, which knows Gen12LP and later.
std::vector<uint8_t> compileWithCurrentOcloc(const std::string& sourcePath,
                                             const std::string& options, const std::string& gpu);

}  // namespace zeppole::test
