// The compiler as its users meet it: through the command line, and through clBuildProgram.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "utests/support/opencl.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

void writeText(const std::string& path, const std::string& text) {
  writeFile(path, std::vector<uint8_t>(text.begin(), text.end()));
}

std::string compileText(const std::string& source, const std::string& mode = "--emit-llvm") {
  const TemporaryFolder folder;
  writeText(folder / "kernel.cl", source);
  return runTool({ZEPPOLEC, "--device", "tgl", mode, folder / "kernel.cl"});
}

size_t occurrences(const std::string& text, const std::string& word) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) ++count;
  return count;
}

int valueOf(const std::string& source, const std::string& options) {
  std::vector<int> out(1);
  run(makeKernel(build(source + "\nkernel void test(global int* out) { *out = VALUE; }", options)),
      {1}, out);
  return out[0];
}

auto failsWith(const std::string& words) {
  return ThrowsMessage<std::runtime_error>(HasSubstr(words));
}

TEST(CommandLine, WritesABinaryThatRuns) {
  const TemporaryFolder folder;
  writeText(folder / "a.cl", "kernel void test(global int* out) { *out = VALUE; }");
  runTool({ZEPPOLEC, "--device", "tgl", "--options", "-DVALUE=7", "-o", folder / "a.bin",
           folder / "a.cl"});
  std::vector<int> out(1);
  run(makeKernel(buildBinary(readFile(folder / "a.bin"))), {1}, out);
  EXPECT_EQ(out[0], 7);
}

TEST(CommandLine, SaysWhatIsWrong) {
  EXPECT_THAT([] { runTool({ZEPPOLEC, "--device", "z80", "-S", "/dev/null"}); }, failsWith("tgl"));
  EXPECT_THAT([] { runTool({ZEPPOLEC, "--device", "tgl", "-S", "absent.cl"}); },
              failsWith("absent.cl"));
  EXPECT_THAT([] { compileText("kernel void f() {\n oops; }", "-S"); },
              failsWith("kernel.cl:2:2: error"));
}

TEST(Options, DefineMacrosAndChooseTheLanguage) {
  EXPECT_EQ(valueOf("", R"(-D VALUE="A + B" -DA=2 -D B)"), 3);
  EXPECT_EQ(valueOf("", R"x(-DVALUE=sizeof(\"four\"))x"), 5);
  EXPECT_EQ(valueOf("", "-DVALUE=__OPENCL_C_VERSION__"), 120);
  EXPECT_EQ(valueOf("", "-DVALUE=__OPENCL_C_VERSION__ -cl-std=CL2.0 -g -cl-no-subgroup-ifp"), 200);
  EXPECT_EQ(valueOf("", "-DVALUE=__FAST_RELAXED_MATH__\t-cl-fast-relaxed-math\n"), 1);
}

TEST(Options, AreRefusedWithTheirOwnCode) {
  for (const char* options : {"-fplugin=x", "-cl-std=CL9.9", "-I", "-create-library", "-D\"open"}) {
    try {
      build("kernel void f() {}", options);
      ADD_FAILURE() << options;
    } catch (const Error& error) {
      EXPECT_EQ(error.code, CL_INVALID_BUILD_OPTIONS) << options;
    }
  }
}

TEST(Source, MayComeFromAnyEditorAndFolder) {
  const TemporaryFolder folder;
  const std::string place = folder / "mes données";
  ASSERT_EQ(mkdir(place.c_str(), 0700), 0);
  writeText(place + "/été.h", "\xEF\xBB\xBF// caf\xE9\r\n#define VALUE 4 + \\\r\n 5\r\n");
  EXPECT_EQ(valueOf("\xEF\xBB\xBF#include \"été.h\"\r\n", "-I \"" + place + "\""), 9);
}

TEST(Source, MayUseWhatOlderCompilersAllowed) {
  EXPECT_EQ(valueOf("inline __attribute__((noinline)) int f() { return 3; }", "-DVALUE=f()"), 3);
  EXPECT_EQ(valueOf("int f(global float* p) { return 4; }", "-DVALUE=f(out)"), 4);
}

TEST(Source, MayDefineAFunctionThatTheLibraryHasToo) {
  EXPECT_EQ(valueOf("float __divide(float x, float y) { return 1; }",
                    "-DVALUE=__divide(0,0)+12/(*out+4.f)"),
            4);
}

TEST(Source, FindsIntelsSubGroupFunctionsInAHeader) {
  const TemporaryFolder folder;
  writeText(folder / "a.h", "#define VALUE intel_sub_group_shuffle(6, 0)\n");
  EXPECT_EQ(valueOf("#include <a.h>", "-I" + folder / ""), 6);
}

TEST(Errors, NameTheirCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"int f(int); kernel void k(global int* p) { *p = f(1); }", "undefined function 'f'"},
      {"extern constant int v; kernel void k(global int* p) { *p = v; }", "undefined variable 'v'"},
      {"int f(int n) { return n ? f(n - 1) : 0; } kernel void k(global int* p) { *p = f(*p); }",
       "'f' is recursive"},
      {"kernel void k(global double* p) { *p = 1; }", "ZEPPOLE_FP64=1"},
      {"void unused() { oops; } kernel void k() {}", "undeclared identifier 'oops'"},
      {"kernel void k() { __asm__(\"nop\"); }", "inline assembly"}};
  for (const auto& [source, message] : cases) {
    EXPECT_THAT([&] { build(source); }, failsWith(message));
  }
}

TEST(Limits, EndARunawayBuildWithALogAndSpareTheNext) {
  EXPECT_THAT([] { valueOf("#define VALUE " + std::string(2'000'000, '~') + "1", ""); },
              failsWith("nested too deeply"));
  EXPECT_EQ(valueOf("", "-DVALUE=1"), 1);
}

TEST(Code, KeepsSmallPrivateArraysInRegisters) {
  EXPECT_THAT(compileText(R"(
    kernel void k(global float* p, int n) {
      float tile[8][8], bins[4] = {0};
      volatile int id = get_global_id(0);
      for (int i = 0; i < 8; ++i) for (int j = 0; j < 8; ++j) tile[i][j] = p[i] * p[j + id];
      for (int i = 0; i < 8; ++i) for (int j = 0; j < 8; ++j) bins[(n + j) & 3] += tile[j][i];
      p[id] = bins[n];
    })"),
              AllOf(HasSubstr("define"), Not(HasSubstr("alloca"))));
}

TEST(Code, MergesNeighbouringAccesses) {
  const std::string ir = compileText(R"(
    kernel void k(global float* restrict to, global const float* from, uint row, uint pitch) {
      for (uint i = 0; i < 8; ++i) to[row * pitch + i] = from[(row + 1) * pitch + i] * 2;
    })");
  EXPECT_EQ(occurrences(ir, "= load"), 2) << ir;
  EXPECT_EQ(occurrences(ir, "  store"), 2) << ir;
}

}  // namespace
}  // namespace zeppole::test
