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

// From version 1.4 on, an entry point must list the global variables that it uses. Widely used
// producers leave them out, so this lists them all.
std::vector<uint32_t> completeInterfaces(std::span<const uint32_t> words);

// The same module, without the valid forms at which version 15 of the translator stops: the null
// constant of a scalar type, a composite of variables, a shuffle of vectors of two lengths, the
// comparison and difference of pointers, and lifetimes.
std::vector<uint32_t> avoidTranslatorFaults(std::span<const uint32_t> words);

}  // namespace zeppole::front
