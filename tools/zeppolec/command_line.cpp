#include <CLI/CLI.hpp>

#include <cstring>
#include <fstream>
#include <iostream>

#include "backend/front/compiler.h"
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

}  // namespace

int runCommandLine(int argc, char** argv) {
  onFatalError([](const char* reason) { std::cerr << "error: " << reason << '\n'; });
  const Settings settings = Settings::fromEnvironment();
  protocol::Request request{.debug = settings.debug, .fp64 = settings.fp64};
  std::string inputPath;
  std::string outputPath;
  bool assembly = false;
  bool llvmText = false;
  std::vector<std::string> devices;
  for (const Device& device : allDevices()) devices.emplace_back(device.name);

  CLI::App app("Compiles OpenCL C for an Intel GPU, to a Zebin.", "zeppolec");
  app.add_option("--device", request.device, "The GPU")->required()->check(CLI::IsMember(devices));
  app.add_option("--options", request.options, "Build options, as for clBuildProgram");
  app.add_option("-o,--output", outputPath,
                 "The file to write; text goes to standard output without");
  auto* listing = app.add_flag("-S", assembly, "Write assembly");
  app.add_flag("--emit-llvm", llvmText, "Write the optimised LLVM IR")->excludes(listing);
  app.add_option("FILE", inputPath, "The source")->required()->check(CLI::ExistingFile);
  app.footer("ZEPPOLE_DEBUG and ZEPPOLE_FP64 apply as they do to the driver.");
  try {
    app.parse(argc, argv);
    if (outputPath.empty() && !assembly && !llvmText) throw CLI::RequiredError("-o or -S");
  } catch (const CLI::ParseError& error) {
    const int status = app.exit(error);
    std::cout.flush();
    return status == 0 ? EXIT_SUCCESS : 2;
  }

  std::ifstream input(inputPath, std::ios::binary);
  if (!input) return fail("read", inputPath);
  request.source = (std::ostringstream() << input.rdbuf()).str();
  const protocol::Reply reply = compile(request,
                                        assembly   ? Output::Assembly
                                        : llvmText ? Output::LlvmText
                                                   : Output::Zebin,
                                        inputPath);
  std::cerr << reply.log;
  if (reply.status != protocol::Status::Success) return EXIT_FAILURE;

  if (outputPath.empty()) {
    return write(std::cout, reply.binary) ? EXIT_SUCCESS : fail("write", "standard output");
  }
  std::ofstream output(outputPath, std::ios::binary);
  return write(output, reply.binary) ? EXIT_SUCCESS : fail("write", outputPath);
}

}  // namespace zeppole::front
