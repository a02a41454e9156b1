#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <cstring>
#include <fstream>
#include <iostream>
#include <set>

#include "backend/front/compiler.h"
#include "backend/front/spirv.h"
#include "backend/isa/encoding.h"
#include "backend/isa/footprint.h"
#include "backend/zebin/program.h"
#include "tools/zeppolec/zeppolec.h"
#include "zeppole/device.h"

namespace zeppole::front {
namespace {

int fail(const std::string& what, const std::string& path) {
  std::cerr << "zeppolec: cannot " << what << " '" << path << "': " << std::strerror(errno) << '\n';
  return EXIT_FAILURE;
}

bool write(std::ostream& stream, const protocol::Bytes& bytes) {
  stream.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  return stream.flush().good();
}

// How many registers the code writes, or reads by name.
size_t registersUsed(const Device& device, const zebin::Kernel& kernel) {
  std::span code(kernel.code);
  std::set<unsigned> used;
  for (std::optional<isa::Inst> inst; !isa::isPadding(code) && (inst = isa::decode(device, code));
       code = code.subspan(isa::encodedSize(*inst))) {
    for (unsigned operand = 0; operand < 4; ++operand) {
      const isa::Footprint bytes = operand == 3 ? isa::destinationFootprint(device, *inst)
                                                : isa::sourceFootprint(device, *inst, operand);
      const unsigned first = bytes.begin / device.registerBytes;
      const unsigned end = (bytes.end + device.registerBytes - 1) / device.registerBytes;
      if (bytes.file != isa::File::Grf || end - first >= device.registerCount) continue;
      for (unsigned number = first; number < end; ++number) used.insert(number);
    }
  }
  return used.size();
}

void report(const Device& device, const zebin::Program& program) {
  constexpr std::string_view kRow = "{:32} {:>5} {:>9} {:>7} {:>7} {:>7} {:>7}\n";
  std::cout << fmt::format(kRow, "kernel", "width", "registers", "spills", "private", "local",
                           "code");
  for (const zebin::Kernel& kernel : program.kernels) {
    const zebin::ExecutionEnv& env = kernel.env;
    std::cout << fmt::format(kRow, kernel.name, env.simdSize, registersUsed(device, kernel),
                             env.spillSize, env.privateSize, env.slmSize, kernel.code.size());
  }
  std::cout.flush();
}

}  // namespace

int runCommandLine(int argc, char** argv) {
  onFatalError([](const char* reason) { std::cerr << "error: " << reason << '\n'; });
  const Settings settings = Settings::fromEnvironment();
  protocol::Request request{.debug = settings.debug};
  std::string inputPath;
  std::string outputPath;
  bool assembly = false;
  bool llvmText = false;
  bool reporting = false;
  std::vector<std::string> devices;
  for (const Device& device : allDevices()) devices.emplace_back(device.name);

  CLI::App app("Compiles OpenCL C, C++ for OpenCL or SPIR-V for an Intel GPU, to a Zebin.",
               "zeppolec");
  app.add_option("--device", request.device, "The GPU")->required()->check(CLI::IsMember(devices));
  app.add_option("--options", request.options, "Build options, as for clBuildProgram");
  app.add_option("-o,--output", outputPath,
                 "The file to write; text goes to standard output without");
  auto* listing = app.add_flag("-S", assembly, "Write assembly");
  auto* ir =
      app.add_flag("--emit-llvm", llvmText, "Write the optimised LLVM IR")->excludes(listing);
  app.add_flag("--report", reporting, "Print each kernel's width, registers and spills")
      ->excludes(listing)
      ->excludes(ir);
  app.add_option("FILE", inputPath, "The source, or a SPIR-V module")
      ->required()
      ->check(CLI::ExistingFile);
  app.footer("ZEPPOLE_DEBUG and ZEPPOLE_FP64 apply as they do to the driver.");
  try {
    app.parse(argc, argv);
    if (outputPath.empty() && !assembly && !llvmText && !reporting)
      throw CLI::RequiredError("-o, -S or --report");
  } catch (const CLI::ParseError& error) {
    const int status = app.exit(error);
    std::cout.flush();
    return status == 0 ? EXIT_SUCCESS : 2;
  }

  std::ifstream input(inputPath, std::ios::binary);
  if (!input) return fail("read", inputPath);
  request.source = (std::ostringstream() << input.rdbuf()).str();
  if (protocol::Bytes bytes(request.source.begin(), request.source.end()); isSpirv(bytes)) {
    request.inputs.push_back(std::move(bytes));
    request.source.clear();
  }
  const Device& device = *findDevice(request.device);
  request.fp64 = settings.fp64 || device.features.fp64;
  limitTime();
  const protocol::Reply reply = compile(request,
                                        assembly   ? Output::Assembly
                                        : llvmText ? Output::LlvmText
                                                   : Output::Zebin,
                                        inputPath);
  std::cerr << reply.log;
  if (reply.status != protocol::Status::Success) return EXIT_FAILURE;

  if (reporting) report(device, zebin::read(reply.binary));
  if (outputPath.empty()) {
    if (reporting) return EXIT_SUCCESS;
    return write(std::cout, reply.binary) ? EXIT_SUCCESS : fail("write", "standard output");
  }
  std::ofstream output(outputPath, std::ios::binary);
  return write(output, reply.binary) ? EXIT_SUCCESS : fail("write", outputPath);
}

}  // namespace zeppole::front
