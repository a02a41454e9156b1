#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace zeppole::front {

inline constexpr size_t kSpirvHeaderWords = 5;

bool isSpirv(std::span<const uint8_t> bytes);

// Validates a SPIR-V module, and gives the IR that Clang would have made of it. Throws BuildError.
std::unique_ptr<llvm::Module> readSpirv(std::span<const uint8_t> bytes, bool fp64,
                                        llvm::LLVMContext& context);

// The same module, without the valid forms at which version 15 of the translator stops: the null
// constant of a scalar type, a composite of variables, and a shuffle of vectors of two lengths.
std::vector<uint32_t> avoidTranslatorFaults(std::span<const uint32_t> words);

}  // namespace zeppole::front
