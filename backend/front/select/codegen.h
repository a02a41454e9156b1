// From a prepared LLVM module to the code and data of a Zebin.
#pragma once

#include <string>

#include "backend/zebin/program.h"
#include "zeppole/device.h"
#include "zeppole/settings.h"

namespace llvm {
class Module;
}

namespace zeppole::front {

struct CodegenOptions {
  const Device& device;
  DebugFlags debug;
  bool listing = false;
  bool flushDenormals = false;
  bool hugeBuffers = false;  // a 32-bit offset may not reach all of a buffer
};

struct CodegenResult {
  zebin::Program program;  // one kernel for each of the module's, in order; no argument info
  std::string listing;     // the assembly, if asked for
  std::string trace;       // the machine IR, with Debug::Ir
};

// Changes the module's control flow. Throws std::runtime_error with a message for the build log.
CodegenResult generateCode(llvm::Module& module, const CodegenOptions& options);

}  // namespace zeppole::front
