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

TEST(CommandLine, ReportsEachKernel) {
  EXPECT_THAT(compileText(R"(
    __attribute__((intel_reqd_sub_group_size(16))) kernel void tidy(global int* p) {
      local int room[10];
      atomic_add(room + *p, 1);
    })",
                          "--report"),
              testing::ContainsRegex("tidy +16 +[1-9][0-9]? +0 +0 +40 "));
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

TEST(Source, MayBeCxx) {
  for (const std::string language : {"CLC++", "CLC++2021"}) {
    EXPECT_EQ(valueOf(R"(
      template <class T> struct Sum {
        T total;
        Sum(T first) : total(first) {}
        ~Sum() {}
        Sum& operator+=(T x) { total += x; return *this; }
      };
      Sum<int> start(5);
      int compute() {
        Sum<float> sum(start.total);
        auto add = [&](float x) { sum += floor(x); };
        add(2.5f);
        return sum.total;
      })",
                      "-DVALUE=compute() -cl-std=" + language),
              7);
  }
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
  std::string bomb;
  for (int i = 0; i < 40; ++i) {
    const std::string half = " M" + std::to_string(i);
    bomb.append("#define M" + std::to_string(i + 1)).append(half).append(half).append("\n");
  }
  const auto expectRefused = [](const std::string& source, const char* reason) {
    EXPECT_THAT([&] { valueOf(source, "-DVALUE=1"); }, failsWith(reason));
  };
  const auto repeated = [](const char* text, int count) {
    std::string all;
    while (count-- != 0) all += text;
    return all;
  };
  expectRefused(bomb + "#define M0\nM40", "more than 20 million macros");
  expectRefused(bomb + "#define M0 ;;;;;;;;\nvoid f() { M40 }", "more than 8 million tokens");
  expectRefused("void f() {" + repeated("if (1);else ", 1'000'000) + ";}", "more than 16384 deep");
  expectRefused(
      "kernel void f(global int* p) {" + repeated("for (int i = 0; i < *p; ++i)", 300) + "++p[1];}",
      "more than 256 deep");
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

TEST(Code, MayIndexAPrivateArrayByItsOwnElements) {
  std::vector<int> out{1, 0, 0};
  run(R"(kernel void k(global int* p) {
      int next[4] = {2, 3, 1, 0};
      next[p[0]] += p[1];
      p[1] = next[next[next[p[0]]]];
      p[2] = next[next[p[2]]];
    })",
      {1}, out);
  EXPECT_THAT(out, testing::ElementsAre(1, 2, 1));
}

TEST(Code, MergesNeighbouringAccesses) {
  const std::string ir = compileText(R"(
    kernel void k(global float* restrict to, global const float* from, uint row, uint pitch) {
      for (uint i = 0; i < 8; ++i) to[row * pitch + i] = from[(row + 1) * pitch + i] * 2;
    })");
  EXPECT_EQ(occurrences(ir, "= load"), 2) << ir;
  EXPECT_EQ(occurrences(ir, "  store"), 2) << ir;
}

// A kernel `test(global int* %out, global const int* %in)`, from SPIR-V's text form.
struct Spirv {
  std::string capabilities;
  std::string decorations;
  std::string body;

  std::string compile(const std::string& mode) const {
    const TemporaryFolder folder;
    writeText(folder / "text", fmt::format(R"(
      OpCapability Addresses OpCapability Kernel OpCapability Int64 OpCapability Int16 {}
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %test "test"
      {}
      %void = OpTypeVoid  %bool = OpTypeBool  %short = OpTypeInt 16 0  %int = OpTypeInt 32 0
      %float = OpTypeFloat 32  %int2 = OpTypeVector %int 2  %int4 = OpTypeVector %int 4
      %pointer = OpTypePointer CrossWorkgroup %int
      %zero = OpConstantNull %int  %one = OpConstant %int 1  %seven = OpConstant %int 7
      %signature = OpTypeFunction %void %pointer %pointer
      %test = OpFunction %void None %signature
      %out = OpFunctionParameter %pointer  %in = OpFunctionParameter %pointer
      %entry = OpLabel
      {}
      OpReturn OpFunctionEnd)",
                                           capabilities, decorations, body));
    runTool({"spirv-as", "--target-env", "spv1.4", folder / "text", "-o", folder / "a.spv"});
    if (mode != "-o") return runTool({ZEPPOLEC, "--device", "tgl", mode, folder / "a.spv"});
    runTool({ZEPPOLEC, "--device", "tgl", "-o", folder / "a.bin", folder / "a.spv"});
    return readText(folder / "a.bin");
  }

  int resultFor(int in) const {
    const std::string binary = compile("-o");
    std::vector<int> out(1);
    run(makeKernel(buildBinary(std::vector<uint8_t>(binary.begin(), binary.end()))), {1}, out,
        std::vector{in});
    return out[0];
  }
};

TEST(Spirv, RunsWhatTheTranslatorAloneRefuses) {
  EXPECT_EQ(Spirv{.body = R"(
    %x = OpLoad %int %in
    %pair = OpCompositeConstruct %int2 %zero %x
    %four = OpCompositeConstruct %int4 %seven %pair %one
    %mixed = OpVectorShuffle %int2 %pair %four 4 0
    %index = OpCompositeExtract %int %mixed 0
    %far = OpPtrAccessChain %pointer %in %index
    %distance = OpPtrDiff %int %far %in
    %apart = OpPtrNotEqual %bool %far %in
    %result = OpSelect %int %apart %distance %seven
    OpStore %out %result)"}
                .resultFor(42),
            42);
}

// The assembler lacks these instructions, and takes them as numbers after a "!".
TEST(Spirv, HasIntelsConversionAndFence) {
  const Spirv module{.capabilities = R"(OpCapability !6115 OpCapability !6144
    OpExtension "SPV_INTEL_bfloat16_conversion" OpExtension "SPV_INTEL_arithmetic_fence")",
                     .body = R"(
    %x = OpLoad %int %in
    %real = OpConvertSToF %float %x
    !0x41801 %float %fenced %real
    !0x417e4 %short %brief %fenced
    !0x417e5 %float %back %brief
    OpNop
    %result = OpConvertFToS %int %back
    OpStore %out %result)"};
  EXPECT_EQ(module.resultFor(1027), 1024);
}

TEST(Spirv, IgnoresHints) {
  const Spirv module{.capabilities = R"(OpCapability OptNoneINTEL OpCapability FPGADSPControlINTEL
    OpCapability RuntimeAlignedAttributeINTEL OpCapability FPGAInvocationPipeliningAttributesINTEL
    OpCapability FPGALoopControlsINTEL OpCapability !6112 OpExtension "SPV_INTEL_optnone"
    OpExtension "SPV_INTEL_fpga_dsp_control" OpExtension "SPV_INTEL_runtime_aligned"
    OpExtension "SPV_INTEL_fpga_invocation_pipelining_attributes"
    OpExtension "SPV_INTEL_fpga_loop_controls" OpExtension "SPV_INTEL_token_type")",
                     .decorations = R"(OpDecorate %test MathOpDSPModeINTEL 1 0
    OpDecorate %test PipelineEnableINTEL 1  OpDecorate %in !5940 !1)",
                     .body = "OpStore %out %seven"};
  EXPECT_EQ(module.resultFor(0), 7);
}

TEST(Spirv, AliasScopesReachTheBackEnd) {
  const Spirv module{.capabilities = R"(OpCapability MemoryAccessAliasingINTEL OpCapability !6112
    OpExtension "SPV_INTEL_memory_access_aliasing")",
                     .decorations = R"(%domain = OpAliasDomainDeclINTEL
    %scope = OpAliasScopeDeclINTEL %domain  %list = OpAliasScopeListDeclINTEL %scope)",
                     .body = R"(%x = OpLoad %int %in AliasScopeINTELMask %list
    OpStore %out %x NoAliasINTELMask %list)"};
  EXPECT_EQ(occurrences(module.compile("--emit-llvm"), "addrspace(1) noalias"), 2);
}

TEST(Spirv, FailsWithTheReason) {
  const std::pair<Spirv, const char*> cases[] = {
      {{.capabilities = "OpCapability !6093"}, "capability FastCompositeINTEL is not supported"},
      {{.capabilities = "OpCapability Float64"}, "ZEPPOLE_FP64=1"},
      {{.body = "OpStore %seven %out"}, "is not valid"}};
  for (const auto& [module, message] : cases)
    EXPECT_THAT([&] { module.compile("-S"); }, failsWith(message));
}

}  // namespace
}  // namespace zeppole::test
