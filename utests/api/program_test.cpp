#include <algorithm>
#include <fstream>

#include "utests/api/fixture.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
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

}  // namespace
}  // namespace zeppole::test
