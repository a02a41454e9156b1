// zeppole-sim: runs a program, and its children, with a simulated GPU.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstring>
#include <fstream>

#include "tools/zeppole-sim/root.h"
#include "tools/zeppole-sim/specs.h"
#include "tools/zeppole-sim/stats.h"

namespace {

using namespace zeppole;

constexpr int kViolationStatus = 70;
// These follow env(1).
constexpr int kOwnFailureStatus = 125;
constexpr int kCannotRunStatus = 126;
constexpr int kNotFoundStatus = 127;

constexpr const char* kWordsHelp = R"(GPUs:{}

Words of --gpu:
  kmd=NAME      its own kernel driver
  id=N          another PCI id, known or not
  revision=N    another PCI revision
  fused         some units are turned off
  denied        opening its node fails with EACCES
  memory=MIB    a card's device memory; 8192 by default
  small-bar     the CPU reaches only 256 MiB of that

Words of --fault:
  call=N        the Nth ioctl or mmap fails
  error=NAME    with this errno; EIO by default
  name=TEXT     counting only calls whose name holds TEXT
  repeat=N      and so do the next N
  hang=N        the Nth batch hangs, and is reset
  unplug=N      the GPUs vanish at the Nth call
  slowdown=N    the watchdog takes kernels to be N times slower)";

struct Options {
  std::vector<std::string> gpus;
  std::string kernelDriver, fault, statsPath;
  bool noExec = false, trace = false, fatalWarnings = false, copyEngine = false;
  std::vector<char*> command;  // ends with null
};

[[noreturn]] void becomeProgram(const Options& options, const sigset_t& mask) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvp(options.command[0], options.command.data());
  const int error = errno;
  fmt::print(stderr, "zeppole-sim: cannot run {}: {}\n", options.command[0], std::strerror(error));
  _exit(error == ENOENT ? kNotFoundStatus : kCannotRunStatus);
}

// Returns the program's status as a shell would give it.
int runProgram(const Options& options) {
  sigset_t watched, before;
  sigemptyset(&watched);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&watched, number);
  sigprocmask(SIG_BLOCK, &watched, &before);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) becomeProgram(options, before);

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int number = sigwaitinfo(&watched, &info);
    // The terminal's signals reach the program by themselves.
    if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL) kill(child, number);
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  if (WTERMSIG(status) != SIGPIPE && WTERMSIG(status) != SIGINT) {
    fmt::print(stderr, "zeppole-sim: {}: {}\n", options.command[0], strsignal(WTERMSIG(status)));
  }
  return 128 + WTERMSIG(status);
}

void writeStats(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

int simulate(const Options& options) {
  std::vector<sim::Card> cards;
  cards.reserve(options.gpus.size());
  for (const std::string& gpu : options.gpus) {
    cards.push_back(sim::parseCard(gpu, options.kernelDriver));
  }
  const sim::Root root(cards);
  sim::Session& session = root.session();
  if (!options.fault.empty()) sim::parseFault(options.fault, session.faults);
  session.runKernels = !options.noExec;
  session.copyEngine = options.copyEngine;
  session.trace = options.trace;
  session.perKernel = !options.statsPath.empty();
  // A bad path should fail now, and not after a long run.
  if (session.perKernel) writeStats(options.statsPath, "");
  root.exportToChildren();

  const int status = runProgram(options);
  if (session.perKernel) writeStats(options.statsPath, sim::formatStats(session));
  if (session.violations == 0 && (session.warnings == 0 || !options.fatalWarnings)) return status;
  fmt::print(stderr, "zeppole-sim: the run fails; violations: {}, warnings: {}\n",
             session.violations.load(), session.warnings.load());
  return kViolationStatus;
}

int run(int argc, char** argv) {
  Options options;
  std::vector<std::string> command;
  std::string names;
  for (const Device& device : allDevices()) names += fmt::format(" {}", device.name);

  CLI::App app("Runs a program, and its children, with a simulated Intel GPU.", "zeppole-sim");
  app.add_option("--gpu", options.gpus, "A GPU, by name or PCI id; tgl by default. May be repeated")
      ->type_name("GPU[,WORD...]")
      ->allow_extra_args(false);
  app.add_option("--kmd", options.kernelDriver, "The kernel driver; by default, Linux's choice")
      ->check(CLI::IsMember({"i915", "xe"}));
  app.add_option("--fault", options.fault, "Inject failures")->type_name("WORD[,WORD...]");
  app.footer(fmt::format(kWordsHelp, names));
  app.add_flag("--copy-engine", options.copyEngine,
               "Show a copy engine, which is simulated in part");
  app.add_flag("--no-exec", options.noExec, "Complete submissions without running their kernels");
  app.add_option("--stats", options.statsPath, "Write totals as JSON")->type_name("FILE");
  app.add_flag("--fatal-warnings", options.fatalWarnings, "Fail the run on a warning too");
  app.add_flag("--trace", options.trace, "Print each ioctl, refusal and command");
  app.add_option("PROGRAM", command, "The program and its arguments, after --")->required();

  // What follows `--` goes to the program untouched; CLI11 would split words like [a,b].
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  try {
    app.parse(std::min(dashes + 2, end) - argv, argv);
    if (dashes == end || command.size() > 1 || dashes + 1 == end)
      throw CLI::ParseError("put -- before the program", 1);
    if (options.gpus.size() > sim::kMaxCards) throw CLI::ParseError("at most eight GPUs", 1);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kOwnFailureStatus;
  }
  if (options.gpus.empty()) options.gpus = {"tgl"};
  options.command.assign(dashes + 1, end + 1);
  return simulate(options);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "zeppole-sim: %s\n", error.what());
    return kOwnFailureStatus;
  }
}
