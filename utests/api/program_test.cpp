#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "utests/api/fixture.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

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

TEST(Programs, SpirvTakesSpecialisationConstantsInEitherByteOrder) {
  const TemporaryFolder folder;
  std::ofstream(folder / "k.txt") << R"(
    OpCapability Addresses  OpCapability Kernel  OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpDecorate %narrow SpecId 5  OpDecorate %wide SpecId 6  OpDecorate %useWide SpecId 7
    %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 0  %long = OpTypeInt 64 0
    %pointer = OpTypePointer CrossWorkgroup %int  %type = OpTypeFunction %void %pointer
    %narrow = OpSpecConstant %int 1  %wide = OpSpecConstant %long 0
    %useWide = OpSpecConstantFalse %bool  %shift = OpConstant %long 32
    %k = OpFunction %void None %type  %out = OpFunctionParameter %pointer  %entry = OpLabel
    %high = OpShiftRightLogical %long %wide %shift  %cut = OpUConvert %int %high
    %value = OpSelect %int %useWide %cut %narrow
    OpStore %out %value  OpReturn  OpFunctionEnd)";
  runTool({"spirv-as", "--target-env", "spv1.0", folder / "k.txt", "-o", folder / "k.spv"});
  std::vector<uint8_t> il = readFile(folder / "k.spv");
  EXPECT_EQ(codeOf(clCreateProgramWithIL, gpu().context, il.data(), 26), CL_INVALID_VALUE);
  EXPECT_EQ(codeOf(clCreateProgramWithIL, gpu().context, il.data(), 24), CL_INVALID_VALUE);

  for (int order = 0; order < 2; ++order) {
    Program program = create(clCreateProgramWithIL, gpu().context, il.data(), il.size());
    const auto set = [&](cl_uint id, auto value) {
      return clSetProgramSpecializationConstant(program, id, sizeof value, &value);
    };
    const auto result = [&] {
      check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
      return resultOf(program);
    };
    EXPECT_EQ(result(), 1);
    EXPECT_EQ(set(4, 2), CL_INVALID_SPEC_ID);
    EXPECT_EQ(set(6, 2), CL_INVALID_VALUE);
    check(set(5, 2));
    EXPECT_EQ(result(), 2);
    check(set(6, 3L << 32));
    check(set(7, true));
    EXPECT_EQ(result(), 3);
    EXPECT_EQ(resultOf(reloaded(program)), 3);
    EXPECT_EQ(info<std::vector<uint8_t>>(clGetProgramInfo, program, CL_PROGRAM_IL), il);

    check(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    EXPECT_EQ(resultOf(Program(create(clLinkProgram, gpu().context, 0, nullptr, "", 1,
                                      program.address(), nullptr, nullptr))),
              3);
    for (auto word = il.begin(); word != il.end(); word += 4) std::reverse(word, word + 4);
  }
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

TEST(Driver, ExportsOnlyTheIcdEntryPoints) {
  EXPECT_EQ(runTool({"nm", "--dynamic", "--defined-only", "--just-symbols", DRIVER}),
            "clGetExtensionFunctionAddress\nclGetPlatformInfo\nclIcdGetPlatformIDsKHR\n");
}

}  // namespace
}  // namespace zeppole::test
