#pragma once

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
}  // namespace llvm

namespace zeppole::front {

// Gives the function the shape that the machine IR asks for (two-way branches, reducible loops with
// a preheader and one latch, one return), and returns its blocks in the order of the final code.
std::vector<llvm::BasicBlock*> orderBlocks(llvm::Function& function);

}  // namespace zeppole::front
