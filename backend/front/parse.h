#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backend/front/options.h"
#include "zeppole/device.h"
#include "zeppole/protocol.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace zeppole::front {

struct Source {
  std::string_view text;
  std::string name;       // as the log shows it
  std::string directory;  // where relative paths start; empty for the working directory
  std::span<const protocol::Header> headers;
  const Device& device;
  bool fp64 = false;
  bool wholeProgram = false;  // nothing will be linked in, so only what kernels reach is needed
};

// Runs Clang, and adds its messages and the files that it looked at to the reply. Throws BuildError
// if the source has errors.
std::unique_ptr<llvm::Module> parse(const Source& source, const BuildOptions& options,
                                    llvm::LLVMContext& context, protocol::Reply& reply);

}  // namespace zeppole::front
