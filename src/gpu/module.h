// A Zebin, checked and placed in GPU memory.
#pragma once

#include "src/gpu/kernel.h"

namespace zeppole::gpu {

class Module {
 public:
  // Code has a heap of its own, out of reach of stores that overrun a buffer. A module made
  // with `original` shares that one's variables: it is the same program, compiled differently.
  Module(const Gpu& gpu, Heap& codeHeap, Heap& dataHeap, zebin::Program program,
         const Module* original = nullptr);
  Module(const Module&) = delete;

  const zebin::Program& program() const { return program_; }
  std::span<const Kernel> kernels() const { return kernels_; }
  const Kernel* find(std::string_view name) const;

  // The text at a GPU address, or null if that is not in the program's constants.
  const char* stringAt(uint64_t address) const;

 private:
  const std::shared_ptr<Allocation>& segment(zebin::Segment which) const;
  void relocate(Allocation& target, std::span<const zebin::Relocation> relocations,
                const Kernel* kernel = nullptr) const;
  void place(const Gpu& gpu, Kernel& kernel, Heap& codeHeap, Heap& dataHeap) const;

  zebin::Program program_;
  std::array<std::shared_ptr<Allocation>, 3> segments_;
  std::vector<Kernel> kernels_;
};

}  // namespace zeppole::gpu
