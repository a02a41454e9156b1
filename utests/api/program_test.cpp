#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "utests/api/fixture.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

namespace fs = std::filesystem;

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

int resultOf(cl_program program) {
  std::vector<int> out(1);
  run(makeKernel(program), {1}, out);
  return out[0];
}

std::string storing(const std::string& value) {
  return "kernel void k(global int* out) { *out = " + value + "; }";
}

Program compiled(const std::string& source) {
  Program program = newProgram(source);
  check(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  return program;
}

cl_int loadCode(std::span<const uint8_t> binary) {
  const uint8_t* bytes = binary.data();
  const size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  const Program program =
      clCreateProgramWithBinary(gpu().context, 1, &gpu().device, &size, &bytes, nullptr, &status);
  return status;
}

Program reloaded(cl_program program) {
  const std::vector<uint8_t> binary = binaryOf(program);
  const uint8_t* bytes = binary.data();
  const size_t size = binary.size();
  return create(clCreateProgramWithBinary, gpu().context, 1, &gpu().device, &size, &bytes, nullptr);
}

TEST(Programs, ASourceErrorGivesClangsLog) {
  const Program program = newProgram(storing("VALUE"));
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_TRUE(contains(buildLog(program), "use of undeclared identifier 'VALUE'"));
  EXPECT_EQ(codeOf(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-no-such-option", nullptr, nullptr),
            CL_INVALID_BUILD_OPTIONS);
  check(clBuildProgram(program, 0, nullptr, "-DVALUE=6", nullptr, nullptr));
  EXPECT_EQ(resultOf(program), 6);
}

TEST(Programs, BinariesLoadUnlessTheyCannotRun) {
  const std::vector<uint8_t> binary = binaryOf(build(storing("8")));
  EXPECT_EQ(resultOf(buildBinary(binary)), 8);
  EXPECT_TRUE(std::ranges::search(binary, storing("8")).empty());
  EXPECT_EQ(loadCode(std::span(binary).first(200)), CL_INVALID_BINARY);

  std::vector<uint8_t> wide = binary;
  const std::string_view field = "grf_count: 128";
  const auto found = std::ranges::search(wide, field);
  ASSERT_FALSE(found.empty());
  found.end()[-3] = '9';
  EXPECT_EQ(loadCode(wide), CL_INVALID_BINARY);

  std::vector<uint8_t> object = binaryOf(compiled(storing("8")));
  object[object.size() / 2] ^= 1;
  EXPECT_EQ(loadCode(object), CL_INVALID_BINARY);
}

TEST(Programs, ObjectsLibrariesAndHeadersLink) {
  Program header = newProgram("int helper(void);");
  const char* name = "lib/helper.h";
  const Program main = newProgram("#include \"lib/helper.h\"\n" + storing("helper()"));
  check(clCompileProgram(main, 0, nullptr, "", 1, header.address(), &name, nullptr, nullptr));
  Program object = reloaded(compiled("int helper(void) { return 17; }"));
  const Program library =
      reloaded(Program(create(clLinkProgram, gpu().context, 0, nullptr, "-create-library", 1,
                              object.address(), nullptr, nullptr)));
  EXPECT_EQ(info<cl_program_binary_type>(clGetProgramBuildInfo, library, gpu().device,
                                         CL_PROGRAM_BINARY_TYPE),
            CL_PROGRAM_BINARY_TYPE_LIBRARY);

  const std::vector<cl_program> inputs = {main, library};
  EXPECT_EQ(resultOf(Program(create(clLinkProgram, gpu().context, 0, nullptr, "", 2, inputs.data(),
                                    nullptr, nullptr))),
            17);

  cl_int status = CL_SUCCESS;
  const Program failed =
      clLinkProgram(gpu().context, 0, nullptr, "", 1, inputs.data(), nullptr, nullptr, &status);
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
  EXPECT_TRUE(contains(buildLog(failed), "helper"));
}

TEST(Programs, KernelsDescribeThemselves) {
  const Kernel kernel = makeKernel(build(R"(
    __attribute__((reqd_work_group_size(4, 2, 1)))
    kernel void named(global const float4* restrict input, local int* scratch) {})",
                                         "-cl-kernel-arg-info"));
  EXPECT_EQ(info<std::string>(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES),
            "reqd_work_group_size(4,2,1)");
  EXPECT_EQ(info<std::string>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_NAME), "input");
  EXPECT_EQ(info<std::string>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
  EXPECT_EQ(info<cl_bitfield>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
  EXPECT_EQ(info<cl_uint>(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            CL_KERNEL_ARG_ADDRESS_LOCAL);
}

TEST(Programs, PrintfWritesToStandardOutput) {
  const Kernel kernel = makeKernel(build(R"(kernel void k(int n, float x) {
    printf("%%");
    printf(" a %% b %%s|");
    printf("%d %5.2f %s %#x %c %lu|", -n, x, "text", n, 'A' + n, (ulong)n << 40);
    printf("%v2hhd %.1v4hlf %hhu\n", (char2)(-1, n), (float4)(x, 1, 2, 3), n + 256);
  })"));
  testing::internal::CaptureStdout();
  run(kernel, {1}, 3, 1.5F);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "% a % b %s|-3  1.50 text 0x3 D 3298534883328|-1,3 1.5,1.0,2.0,3.0 3\n");
}

class CompilerAndCache : public testing::Test {
 protected:
  static std::vector<fs::path> entries() {
    const fs::directory_iterator folder(getenv("ZEPPOLE_CACHE_DIR"));
    return {begin(folder), end(folder)};
  }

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

// Runs in a new process, on a copy of the driver whose compiler is first absent, then broken, then
// mended.
[[noreturn]] void buildWhileTheCompilerChanges() {
  {
    const TemporaryFolder folder;
    fs::create_directories(folder / "lib");
    fs::create_directories(folder / "bin");
    fs::copy_file(DRIVER, folder / "lib/driver.so");
    std::ofstream(folder / "driver.icd") << folder / "lib/driver.so\n";
    setenv("OCL_ICD_VENDORS", (folder / "driver.icd").c_str(), 1);
    const Program program = newProgram(storing("106"));
    for (const char* compiler : {"/absent", "/bin/false", COMPILER}) {
      fs::remove(folder / "bin/zeppolec");
      fs::create_symlink(compiler, folder / "bin/zeppolec");
      std::cerr << clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) << " "
                << buildLog(program);
    }
  }
  std::exit(0);
}

TEST(Driver, AMissingOrDyingCompilerFailsOnlyThatBuild) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(buildWhileTheCompilerChanges(), testing::ExitedWithCode(0),
              "^-11 .*No such file.*\n-11 .*crashed or was killed\n0 $");
}

TEST(Driver, ExportsOnlyTheIcdEntryPoints) {
  EXPECT_EQ(runTool({"nm", "--dynamic", "--defined-only", "--just-symbols", DRIVER}),
            "clGetExtensionFunctionAddress\nclGetPlatformInfo\nclIcdGetPlatformIDsKHR\n");
}

}  // namespace
}  // namespace zeppole::test
