#include "utests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

namespace zeppole::test {
namespace {

std::string oclocName(const std::string& gpu) {
  const std::map<std::string, std::string> differing = {{"icl", "icllp"},   {"tgl", "tgllp"},
                                                        {"dg2", "dg2-g10"}, {"mtl", "mtl-h"},
                                                        {"lnl", "lnl-m"},   {"bmg", "bmg-g21"}};
  return differing.contains(gpu) ? differing.at(gpu) : gpu;
}

}  // namespace

std::string readText(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<uint8_t> readFile(const std::string& path) {
  const std::string text = readText(path);
  return {text.begin(), text.end()};
}

void writeFile(const std::string& path, std::span<const uint8_t> contents) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(contents.data()), std::ssize(contents));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "zeppole-XXXXXX") {
  if (!mkdtemp(path_.data())) throw std::runtime_error("cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string runTool(const std::vector<std::string>& arguments) {
  const TemporaryFolder folder;
  const std::string output = folder / "output";
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) argv[i] = const_cast<char*>(arguments[i].c_str());

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, output.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), arguments[0]);

  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error(arguments[0] + " failed:\n" + readText(output));
  return readText(output);
}

std::vector<uint8_t> compileWithOcloc(const std::string& sourcePath, const std::string& options,
                                      const std::string& gpu) {
  const TemporaryFolder folder;
  runTool({"ocloc", "-file", sourcePath, "-device", oclocName(gpu), "--format", "zebin", "-options",
           options, "-out_dir", folder / "", "-output", "program", "-output_no_suffix"});
  return readFile(folder / "program");
}

std::vector<uint8_t> compileWithCurrentOcloc(const std::string& sourcePath,
                                             const std::string& options, const std::string& gpu) {
  const TemporaryFolder folder;
  // The preloaded simulator is no use to it, and may not suit its C library.
  runTool({"env", "-u", "LD_PRELOAD", std::string(TOOLS) + "/peers", "ocloc", "-file", sourcePath,
           "-device", oclocName(gpu), "-options", options, "-out_dir", folder / "", "-output",
           "program", "-output_no_suffix"});
  return readFile(folder / "program.bin");
}

}  // namespace zeppole::test
