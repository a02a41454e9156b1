#include "utests/support/opencl.h"

#include <CL/cl_ext.h>

#include "utests/support/process.h"
#include "zeppole/device.h"

namespace zeppole::test {
namespace {

Program finishBuild(Program program, const std::string& options) {
  const cl_int status = clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS)
    throw Error(status, "build failed with " + std::to_string(status) + ":\n" + buildLog(program));
  return program;
}

const size_t* dataOrNull(const std::vector<size_t>& sizes) {
  return sizes.empty() ? nullptr : sizes.data();
}

std::vector<uint8_t> compileOffline(const std::string& compiler, std::string_view source,
                                    const std::string& options) {
  const TemporaryFolder folder;
  const std::string path = folder / "source.cl", name(deviceRow().name);
  writeFile(path, {reinterpret_cast<const uint8_t*>(source.data()), source.size()});
  if (compiler == "ocloc") return compileWithOcloc(path, "-w " + options, name);
  if (compiler == "current-ocloc") return compileWithCurrentOcloc(path, "-w " + options, name);
  runTool({BIN "/" + compiler, "--device", name, "--options", options, "-o", folder / "out", path});
  return readFile(folder / "out");
}

}  // namespace

void check(cl_int status, std::source_location where) {
  if (status != CL_SUCCESS)
    throw Error(status, "OpenCL error " + std::to_string(status) + " at " + where.file_name() +
                            ":" + std::to_string(where.line()) + " in " + where.function_name());
}

const Gpu& gpu() {
  static const Gpu opened = [] {
    Gpu first{};
    check(clGetPlatformIDs(1, &first.platform, nullptr));
    check(clGetDeviceIDs(first.platform, CL_DEVICE_TYPE_GPU, 1, &first.device, nullptr));
    first.context = create(clCreateContext, nullptr, 1, &first.device, nullptr, nullptr);
    first.queue = create(clCreateCommandQueueWithProperties, first.context, first.device, nullptr);
    return first;
  }();
  return opened;
}

const Device& deviceRow() {
  return *findDeviceByPciId(info<cl_uint>(clGetDeviceInfo, gpu().device, CL_DEVICE_ID_INTEL));
}

Program build(std::string_view source, const std::string& options) {
  if (const char* compiler = getenv("CELLS_COMPILER")) {
    return buildBinary(compileOffline(compiler, source, options), options);
  }
  const char* text = source.data();
  const size_t size = source.size();
  return finishBuild(create(clCreateProgramWithSource, gpu().context, 1, &text, &size), options);
}

Program buildBinary(std::span<const uint8_t> binary, const std::string& options) {
  const uint8_t* bytes = binary.data();
  const size_t size = binary.size();
  return finishBuild(
      create(clCreateProgramWithBinary, gpu().context, 1, &gpu().device, &size, &bytes, nullptr),
      options);
}

std::string buildLog(cl_program program) {
  return info<std::string>(clGetProgramBuildInfo, program, gpu().device, CL_PROGRAM_BUILD_LOG);
}

std::vector<uint8_t> binaryOf(cl_program program) {
  std::vector<uint8_t> binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  uint8_t* bytes = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes),
                         nullptr));
  return binary;
}

Kernel makeKernel(cl_program program, const std::string& name) {
  if (!name.empty()) return create(clCreateKernel, program, name.c_str());
  Kernel kernel;
  check(clCreateKernelsInProgram(program, 1, kernel.address(), nullptr));
  return kernel;
}

Memory makeBuffer(size_t size, const void* contents) {
  return create(clCreateBuffer, gpu().context, contents ? CL_MEM_COPY_HOST_PTR : 0, size,
                const_cast<void*>(contents));
}

void readBuffer(cl_mem buffer, void* contents, size_t size) {
  check(clEnqueueReadBuffer(gpu().queue, buffer, CL_TRUE, 0, size, contents, 0, nullptr, nullptr));
}

void launch(cl_kernel kernel, const Range& range, std::span<const Argument> arguments) {
  std::vector<Memory> buffers(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    if (argument.isBuffer_) {
      buffers[i] = makeBuffer(argument.size_, argument.data_);
      check(clSetKernelArg(kernel, i, sizeof(Memory), &buffers[i]));
    } else {
      check(clSetKernelArg(kernel, i, argument.size_, argument.data_));
    }
  }
  Event done;
  check(clEnqueueNDRangeKernel(gpu().queue, kernel, range.global.size(), dataOrNull(range.offset),
                               range.global.data(), dataOrNull(range.local), 0, nullptr,
                               done.address()));
  check(clWaitForEvents(1, done.address()));
  for (size_t i = 0; i < arguments.size(); ++i)
    if (arguments[i].result_) readBuffer(buffers[i], arguments[i].result_, arguments[i].size_);
}

}  // namespace zeppole::test
