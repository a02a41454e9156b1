// The few sequences of LLVM passes that the compiler runs.
#pragma once

#include <memory>

namespace llvm {
class Function;
}

namespace zeppole::front {

class Passes {
 public:
  Passes();
  ~Passes();

  // Brings a function into SSA form and drops its dead branches: cheap, and enough before inlining.
  void tidy(llvm::Function& function);
  // The main work on a kernel, while the large library functions are still calls.
  void optimize(llvm::Function& kernel, bool hugeBuffers);
  // Folds what lowering and the library's inlining have exposed, and makes nothing that they would
  // have to lower again.
  void cleanUp(llvm::Function& kernel);
  // Makes what the function stores the initial values of global variables, if it can tell them.
  bool evaluate(llvm::Function& function);

 private:
  struct Analyses;
  std::unique_ptr<Analyses> analyses_;
};

}  // namespace zeppole::front
