// zeppole-sim itself. It runs this program again, with one of the disabled tests as the workload.
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "backend/isa/text.h"
#include "utests/node/client.h"
#include "zeppole/kernel_name.h"

namespace zeppole::test {
namespace {

constexpr std::string_view kEndOfThread = R"(
  (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
  (W) mov (16|M0) acc0.0<1>:f 0.0:f
  (W) send.ts (8|M0) null r127 null 0x0 0x02000010 {EOT,@1}
      nop
)";

void launch(std::string_view name, const std::string& text) {
  Client c;
  auto code = isa::assembleText(*findDevice("tgl"), text);
  appendKernelName(code, name);
  std::memcpy(c.memory + kCode, code.data(), code.size());
  c.setUp().launch().add(kStall, cmd::StoreDataImm{kData, 1});
  ASSERT_EQ(c.submit(), 0);
  ASSERT_EQ(c.wait(), 0);
  EXPECT_EQ(c.at(kData), 1U);
}

TEST(Workload, DISABLED_TwoProcesses) {
  const pid_t child = fork();
  launch(child == 0 ? "child" : "parent", std::string(kEndOfThread));
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
}

TEST(Workload, DISABLED_BadKernel) {
  launch("careless", R"(
    (W) mov (8|M0) r10.0<1>:ud r0.0<8;8,1>:ud
    (W) add (8|M0) r11.0<1>:ud r10.0<8;8,1>:ud 1:ud)" +
                         std::string(kEndOfThread));
}

TEST(Workload, DISABLED_Warning) {
  Client c;
  c.add(cmd::PipeControl{.constantInvalidate = true});
  c.submit();
  EXPECT_EQ(c.wait(), 0);
}

TEST(Workload, DISABLED_Hang) {
  Client c;
  c.call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
         drm_i915_gem_context_param{.param = I915_CONTEXT_PARAM_RECOVERABLE});
  c.add(cmd::BatchBufferStart{kUnmapped});
  ASSERT_EQ(c.submit(), 0);
  EXPECT_EQ(c.wait(), 0);
  drm_i915_reset_stats stats{};
  c.call(DRM_IOCTL_I915_GET_RESET_STATS, stats);
  EXPECT_EQ(stats.batch_active, 1U);
  EXPECT_EQ(c.resubmit(), EIO);
}

TEST(Workload, DISABLED_Faults) {
  Client c;
  c.add(cmd::StoreDataImm{kData, 1});
  ASSERT_EQ(c.submit(), 0);
  EXPECT_EQ(c.wait(), EINTR);
  EXPECT_EQ(c.wait(), 0);
  EXPECT_EQ(c.at(kData), 0U);
}

// An unnamed file that a child can write.
class Capture {
 public:
  Capture() = default;
  Capture(const Capture&) = delete;
  ~Capture() { close(descriptor); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor); }
  std::string text() const {
    std::string all(lseek(descriptor, 0, SEEK_END), '\0');
    all.resize(pread(descriptor, all.data(), all.size(), 0));
    return all;
  }

  const int descriptor = open(P_tmpdir, O_TMPFILE | O_RDWR, 0600);
};

struct Result {
  int status;
  std::string output;

  bool says(std::string_view text) const { return output.find(text) != std::string::npos; }
};

Result simulate(std::vector<std::string> words) {
  std::vector<char*> argv{const_cast<char*>(SIMULATOR)};
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const Capture output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {1, 2})
    posix_spawn_file_actions_adddup2(&actions, output.descriptor, stream);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, SIMULATOR, &actions, nullptr, argv.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  posix_spawn_file_actions_destroy(&actions);
  return {WEXITSTATUS(status), output.text()};
}

Result simulate(const std::string& workload, std::vector<std::string> options) {
  options.insert(options.end(), {"--", "/proc/" + std::to_string(getpid()) + "/exe",
                                 "--gtest_also_run_disabled_tests",
                                 "--gtest_filter=Workload.DISABLED_" + workload});
  Result result = simulate(std::move(options));
  EXPECT_TRUE(result.says("[  PASSED  ] 1 test")) << result.output;
  return result;
}

TEST(Tool, PassesOnArgumentsAndStatus) {
  EXPECT_EQ(simulate({"--", "printf", "%s|", "[a,b]", "--", "--gpu", ""}).output,
            "[a,b]|--|--gpu||");
  EXPECT_EQ(simulate({"--", "sh", "-c", "exit 3"}).status, 3);
  EXPECT_EQ(simulate({"--", "sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM);
  EXPECT_EQ(simulate({"--", "/no/such/program"}).status, 127);
}

TEST(Tool, RefusesBadOptions) {
  const std::vector<std::string> kBad[] = {{},
                                           {"--"},
                                           {"true"},
                                           {"--gpu", "nv", "--", "true"},
                                           {"--kmd", "amd", "--", "true"},
                                           {"--gpu", "skl", "--kmd", "xe", "--", "true"},
                                           {"--gpu", "lnl,kmd=i915", "--", "true"},
                                           {"--gpu", "tgl,small-bar", "--", "true"},
                                           {"--gpu", "tgl,id=0x12345", "--", "true"},
                                           {"--gpu", "0x1234", "--", "true"},
                                           {"--fault", "call=0", "--", "true"},
                                           {"--fault", "call=1,error=EWHAT", "--", "true"},
                                           {"--stats", "/no/such/folder/file", "--", "true"}};
  for (const auto& words : kBad) {
    const Result result = simulate(words);
    EXPECT_EQ(result.status, 125);
    EXPECT_FALSE(result.output.empty());
  }
}

TEST(Tool, ChoosesTheKernelDriverAsLinuxDoes) {
  const auto driverOf = [](const std::string& gpu) {
    return simulate({"--gpu", gpu, "--", "readlink", "/sys/class/drm/card0/device/driver"});
  };
  EXPECT_TRUE(driverOf("mtl").says("drivers/i915"));
  EXPECT_TRUE(driverOf("0xe20b").says("drivers/xe"));
}

TEST(Tool, InjectsFaultsWithoutFailingTheRun) {
  EXPECT_EQ(simulate("Faults", {"--fault", "call=1,name=WAIT,error=EINTR,hang=1"}).status, 0);
}

TEST(Tool, TotalsStatisticsOverProcesses) {
  const Capture file;
  const Result result = simulate("TwoProcesses", {"--stats", file.path()});
  EXPECT_EQ(result.status, 0) << result.output;
  auto stats = nlohmann::json::parse(file.text());
  constexpr int kThreads = 3 * 2;
  EXPECT_EQ(stats["launches"], 2);
  EXPECT_EQ(stats["submissions"], 2);
  EXPECT_EQ(stats["sends"], 2 * kThreads);
  EXPECT_EQ(stats["kernels"]["child"]["instructions"], 3 * kThreads);
  EXPECT_EQ(stats["kernels"]["parent"]["launches"], 1);
}

TEST(Tool, RunsNoKernelWithNoExec) {
  const Capture file;
  EXPECT_EQ(simulate("BadKernel", {"--no-exec", "--stats", file.path()}).status, 0);
  auto stats = nlohmann::json::parse(file.text());
  EXPECT_EQ(stats["launches"], 1);
  EXPECT_EQ(stats["instructions"], 0);
}

TEST(Tool, FailsOnAViolationAndNamesKernelInstructionAndRule) {
  const Result result = simulate("BadKernel", {});
  EXPECT_EQ(result.status, 70);
  EXPECT_TRUE(result.says("careless") && result.says("add (8|M0)") && result.says("distance"))
      << result.output;
}

TEST(Tool, FailsOnAWarningOnlyIfAsked) {
  const Result result = simulate("Warning", {});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(result.says("constant-invalidate"));
  EXPECT_EQ(simulate("Warning", {"--fatal-warnings"}).status, 70);
}

TEST(Tool, ResetsAHungContextAndWakesItsWaiter) {
  const Result result = simulate("Hang", {});
  EXPECT_EQ(result.status, 70);
  EXPECT_TRUE(result.says("unmapped-batch"));
}

}  // namespace
}  // namespace zeppole::test
