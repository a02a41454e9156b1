#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace zeppole::front {

bool isSpirv(std::span<const uint8_t> bytes);

// Validates a SPIR-V module, and gives the IR that Clang would have made of it. Throws BuildError.
std::unique_ptr<llvm::Module> readSpirv(std::span<const uint8_t> bytes, bool fp64,
                                        llvm::LLVMContext& context);

}  // namespace zeppole::front
