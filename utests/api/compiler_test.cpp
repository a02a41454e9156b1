// The compiler's process and the program cache, as an application meets them.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "utests/api/fixture.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

std::vector<fs::path> entries() {
  const fs::directory_iterator folder(getenv("ZEPPOLE_CACHE_DIR"));
  return {begin(folder), end(folder)};
}

class CompilerAndCache : public testing::Test {
 protected:
  // The driver's sockets to its compilers: this process has no others.
  static std::vector<int> sockets() {
    std::vector<int> found;
    for (const fs::path& entry : fs::directory_iterator("/proc/self/fd")) {
      const int descriptor = std::stoi(entry.filename());
      if (descriptor > STDERR_FILENO && fs::is_socket(entry) &&
          (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0) {
        found.push_back(descriptor);
      }
    }
    return found;
  }

  // To the driver this looks the same as their being killed.
  static void cutOffCompilers() {
    for (const int socket : sockets()) shutdown(socket, SHUT_RDWR);
  }

  static bool aCompilerRuns() {
    return std::ranges::any_of(sockets(), [](int socket) {
      pollfd watch{.fd = socket, .events = POLLRDHUP};
      return poll(&watch, 1, 0) == 0;
    });
  }
};

TEST_F(CompilerAndCache, AHitStartsNoCompilerAndAMissStartsANewOne) {
  build(storing("101"));
  EXPECT_TRUE(aCompilerRuns());
  cutOffCompilers();
  EXPECT_EQ(resultOf(build(storing("101"))), 101);
  EXPECT_FALSE(aCompilerRuns());
  EXPECT_EQ(resultOf(build(storing("102"))), 102);
  EXPECT_TRUE(aCompilerRuns());
}

TEST_F(CompilerAndCache, TheCompilerIsNoChildOfTheApplication) {
  cutOffCompilers();
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(resultOf(build(storing("103"))), 103);
  std::signal(SIGCHLD, previous);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);
}

void killAnApplicationAfterItsBuild() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that we hear of the compiler's end
  if (fork() == 0) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_NONBLOCK) != 0) _exit(1);
    build(storing("117"));
    close(ends[1]);
    char byte = 0;
    if (read(ends[0], &byte, 1) != 0) _exit(1);
    raise(SIGKILL);
  }
  std::multiset<int> statuses;
  EXPECT_TRUE(eventually([&] {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended > 0) statuses.insert(status);
    return ended < 0;
  }));
  EXPECT_EQ(statuses, (std::multiset{0, SIGKILL}));
}

TEST_F(CompilerAndCache, TheCompilerInheritsNoDescriptorAndEndsWithTheApplication) {
  EXPECT_IN_NEW_PROCESS(killAnApplicationAfterItsBuild(), "^$");
}

TEST_F(CompilerAndCache, AChangedSettingIsAMiss) {
  const std::string source = storing("118");
  for (const int width : {16, 32, 16}) {
    EXPECT_IN_NEW_PROCESS(
        [&] {
          setenv("ZEPPOLE_DEBUG", ("simd" + std::to_string(width)).c_str(), 1);
          EXPECT_EQ(info<size_t>(clGetKernelWorkGroupInfo, makeKernel(build(source)), gpu().device,
                                 CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
                    width);
        }(),
        "^$");
  }
}

// They ask for the same few programs, while entries are cut short, swapped and removed.
void buildInManyProcesses() {
  constexpr int kProcesses = 16, kBuilds = 40;
  for (int process = 0; process < kProcesses; ++process) {
    if (fork() != 0) continue;
    for (int i = 0; i < kBuilds; ++i) {
      const int value = 200 + (process + i) % 5;
      EXPECT_EQ(resultOf(build(storing(std::to_string(value)))), value);
    }
    std::exit(testing::Test::HasFailure());
  }
  for (int left = kProcesses, turn = 0; left != 0; ++turn) {
    if (int status = 0; waitpid(-1, &status, WNOHANG) > 0) {
      EXPECT_EQ(status, 0);
      --left;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    const std::vector<fs::path> all = entries();
    if (all.empty()) continue;
    const fs::path& victim = all[turn % all.size()];
    std::error_code gone;
    if (turn % 3 == 0) fs::resize_file(victim, turn % 500, gone);
    if (turn % 3 == 1) fs::rename(victim, all[0], gone);
    if (turn % 3 == 2) fs::remove(victim, gone);
  }
}

TEST_F(CompilerAndCache, ManyProcessesAtOnceEachGetTheirOwnProgram) {
  EXPECT_IN_NEW_PROCESS(buildInManyProcesses(), "^$");
}

TEST_F(CompilerAndCache, AnEditedOrShadowedHeaderIsSeen) {
  const TemporaryFolder folder;
  fs::create_directories(folder / "first");
  fs::create_directories(folder / "second");
  const auto value = [&] {
    return resultOf(build("#include \"value.h\"\n" + storing("VALUE"),
                          "-I " + folder / "first" + " -I " + folder / "second"));
  };
  std::ofstream(folder / "second/value.h") << "#define VALUE 1";
  EXPECT_EQ(value(), 1);
  std::ofstream(folder / "second/value.h") << "#define VALUE 2";
  EXPECT_EQ(value(), 2);
  std::ofstream(folder / "first/value.h") << "#define VALUE 3";
  EXPECT_EQ(value(), 3);
}

TEST_F(CompilerAndCache, DamagedEntriesAreMisses) {
  build(storing("104"));
  build(storing("105"));
  const std::vector<fs::path> all = entries();
  for (const fs::path& entry : all) {
    EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    if (entry != all[0]) fs::copy_file(all[0], entry, fs::copy_options::overwrite_existing);
  }
  EXPECT_EQ(resultOf(build(storing("104"))), 104);
  EXPECT_EQ(resultOf(build(storing("105"))), 105);
  for (const fs::path& entry : all) fs::resize_file(entry, fs::file_size(entry) / 2);
  EXPECT_EQ(resultOf(build(storing("104"))), 104);
}

TEST_F(CompilerAndCache, AForkBuildsAndLeavesItsParentsObjectsAlone) {
  EXPECT_IN_NEW_PROCESS(
      [] {
        Kernel kernel = makeKernel(build(storing("107")));
        Memory buffer = newBuffer(0, 1 << 27);
        const pid_t child = fork();
        if (child == 0) {
          const bool inherits = aCompilerRuns();
          const IoctlHook hook([](unsigned long, void*) -> int { _exit(2); });
          buffer = nullptr;
          kernel = nullptr;
          const bool built = clCompileProgram(newProgram(storing("108")), 0, nullptr, "", 0,
                                              nullptr, nullptr, nullptr, nullptr) == CL_SUCCESS;
          _exit(inherits || !built ? 1 : 0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
        run(kernel, {1}, buffer);
        EXPECT_EQ(readInt(gpu().queue, buffer), 107);
        EXPECT_EQ(resultOf(build(storing("109"))), 109);
      }(),
      "^$");
}

TEST_F(CompilerAndCache, ARelativeCacheAndTheCompilerSurviveAChangeOfFolder) {
  EXPECT_IN_NEW_PROCESS(
      [] {
        const TemporaryFolder folder;
        fs::current_path(folder / "");
        setenv("ZEPPOLE_CACHE_DIR", "cache", 1);
        gpu();
        fs::create_directory("gone");
        fs::current_path("gone");
        fs::remove(folder / "gone");
        EXPECT_EQ(resultOf(build(storing("110"))), 110);
        EXPECT_FALSE(fs::is_empty(folder / "cache"));
      }(),
      "^$");
}

TEST_F(CompilerAndCache, AFolderThatTakesNoEntryIsNoError) {
  for (const char* folder : {"/dev/null/cache", "/proc/cache"}) {
    EXPECT_IN_NEW_PROCESS(
        [&] {
          setenv("ZEPPOLE_CACHE_DIR", folder, 1);
          EXPECT_EQ(resultOf(build(storing("111"))), 111);
        }(),
        "^$");
  }
  // As on a full disk, the entry does not fit.
  const size_t before = entries().size();
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{100, limit.rlim_max};
  const Program program = newProgram(storing("112"));
  setrlimit(RLIMIT_FSIZE, &small);
  const cl_int status =
      clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
  setrlimit(RLIMIT_FSIZE, &limit);
  cutOffCompilers();
  EXPECT_EQ(status, CL_SUCCESS);
  EXPECT_EQ(entries().size(), before);
}

TEST_F(CompilerAndCache, BuildsAtOnceLeaveOneWholeEntryEach) {
  build(storing("113"));
  const size_t before = entries().size();
  {
    std::vector<std::jthread> threads(6);
    for (int id = 0; std::jthread& thread : threads) {
      thread = std::jthread([value = 114 + id++ % 2] {
        for (int i = 0; i < 5; ++i)
          EXPECT_EQ(resultOf(build(storing(std::to_string(value)))), value);
      });
    }
  }
  EXPECT_EQ(entries().size(), before + 2);
}

TEST_F(CompilerAndCache, TheOldestEntriesGoWhenTheFolderIsFull) {
  build(storing("116"));
  const fs::path old = entries()[0].parent_path() / "program-old";
  const fs::path foreign = old.parent_path() / "notes";
  for (const fs::path& path : {old, foreign}) {
    writeFile(path, {});
    fs::resize_file(path, 1 << 30);
    const std::array<timespec, 2> longAgo{};
    utimensat(AT_FDCWD, path.c_str(), longAgo.data(), 0);
  }
  // A large entry always makes the driver look.
  build(
      "constant char table[5 << 20] = {[0 ... 9] = 1}; kernel void k(global int* p) { *p = "
      "table[*p]; }");
  EXPECT_FALSE(fs::exists(old));
  EXPECT_TRUE(fs::remove(foreign));
  cutOffCompilers();
  build(storing("116"));
  EXPECT_FALSE(aCompilerRuns());
}

// Runs on a copy of the driver whose compiler is absent, dies, is stuck, and is at last mended.
void buildWhileTheCompilerChanges() {
  const TemporaryFolder folder;
  fs::create_directories(folder / "lib");
  fs::create_directories(folder / "bin");
  fs::copy_file(DRIVER, folder / "lib/driver.so");
  std::ofstream(folder / "driver.icd") << folder / "lib/driver.so\n";
  std::ofstream(folder / "stuck") << "#!/bin/sh\nexec /bin/sleep 100\n";
  fs::permissions(folder / "stuck", fs::perms::owner_all);
  setenv("OCL_ICD_VENDORS", (folder / "driver.icd").c_str(), 1);
  setenv("ZEPPOLE_BUILD_TIMEOUT", "3", 1);
  const Program program = newProgram(storing("106"));
  for (const std::string& compiler : {"/absent"s, "/bin/false"s, folder / "stuck", COMPILER ""s}) {
    fs::remove(folder / "bin/zeppolec");
    fs::create_symlink(compiler, folder / "bin/zeppolec");
    std::cerr << clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) << " "
              << buildLog(program);
  }
}

TEST(Driver, AMissingDyingOrStuckCompilerFailsOnlyThatBuild) {
  EXPECT_IN_NEW_PROCESS(
      buildWhileTheCompilerChanges(),
      "^-11 .*No such file.*\n-11 .*crashed or was killed\n-11 .*no answer within 3 sec.*\n0 $");
}

// Each process runs a copy of the driver. Writing its compiler's file again is an upgrade.
TEST_F(CompilerAndCache, AnotherReleaseOfTheCompilerIsAMiss) {
  const fs::path folder = fs::path(getenv("ZEPPOLE_CACHE_DIR")) / "release";
  const auto expectCompiling = [&](bool upgrades, bool compiles) {
    if (upgrades) {
      fs::create_directories(folder / "lib");
      fs::create_directories(folder / "bin");
      fs::copy_file(DRIVER, folder / "lib/driver.so", fs::copy_options::overwrite_existing);
      std::ofstream(folder / "bin/zeppolec") << "#!/bin/sh\nexec \"" COMPILER "\" \"$@\"\n";
      fs::permissions(folder / "bin/zeppolec", fs::perms::owner_all);
    }
    setenv("OCL_ICD_VENDORS", (folder / "lib/driver.so").c_str(), 1);
    EXPECT_EQ(resultOf(build(storing("119"))), 119);
    EXPECT_EQ(aCompilerRuns(), compiles);
  };
  EXPECT_IN_NEW_PROCESS(expectCompiling(true, true), "^$");
  EXPECT_IN_NEW_PROCESS(expectCompiling(false, false), "^$");
  EXPECT_IN_NEW_PROCESS(expectCompiling(true, true), "^$");
  fs::remove_all(folder);
}

TEST(Driver, ExportsOnlyTheIcdEntryPoints) {
  EXPECT_EQ(runTool({"nm", "--dynamic", "--defined-only", "--just-symbols", DRIVER}),
            "clGetExtensionFunctionAddress\nclGetPlatformInfo\nclIcdGetPlatformIDsKHR\n");
}

}  // namespace
}  // namespace zeppole::test
