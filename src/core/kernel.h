#pragma once

#include "src/core/memory.h"
#include "src/core/program.h"

namespace zeppole::core {

// As OpenCL specifies, a kernel does not keep its arguments alive, and one thread at a time sets
// them.
class Kernel final : public _cl_kernel, public Counted {
 public:
  Kernel(Program& owner, std::string_view name);
  Ref<Kernel> clone() const;

  const gpu::Kernel& code() const { return arguments_.kernel(); }
  const zebin::Kernel& source() const { return *code().source; }
  Context& context() const { return *program->context; }
  uint64_t localBytes() const { return arguments_.localBytes(); }
  bool allowsUnevenGroups() const { return attachment_.build->allowsUnevenGroups; }
  // False if one was never set, or is a memory object that has since been released.
  bool hasAllArguments() const;

  // All zero if the kernel requires none.
  gpu::Size3 requiredGroupSize() const;
  gpu::Size3 suggestGroupSize(const gpu::Size3& global) const;

  void setValue(size_t index, std::span<const std::byte> value);
  void setMemory(size_t index, Memory* memory);
  // Without an allocation the kernel gets the address, but cannot reach it.
  void setPointer(size_t index, const void* pointer, std::shared_ptr<gpu::Allocation> allocation);
  void setSampler(size_t index, const Sampler& sampler);
  void setLocal(size_t index, size_t size);
  // What the kernel reaches through pointers in memory. Each name of clSetKernelExecInfo has a
  // list of its own, or a switch for all shared memory.
  void setIndirect(cl_kernel_exec_info name, Allocations allocations, bool all = false);

  void enqueue(Command command, const gpu::Range& range);

  const Ref<Program> program;

 private:
  struct Attachment {
    explicit Attachment(Program& owner) : program(owner), build(owner.attachKernel()) {}
    ~Attachment() { program.detachKernel(); }
    Program& program;
    const std::shared_ptr<const Program::Build> build;
  };

  // An argument as it was given, to be applied again to other code for the same kernel.
  struct Value {
    bool isSet = false;
    std::vector<std::byte> bytes;
    Memory* memory = nullptr;
    std::weak_ptr<char> memoryLifetime;
    std::shared_ptr<gpu::Allocation> shared;
    uint64_t number = 0;  // an offset into `shared`, a bare address, or a local size
    gpu::SamplerMode sampler{};
    bool isLarge = false;  // beyond the reach of this code

    gpu::View view() const;
  };

  struct Indirect {
    Allocations listed;
    bool all;
  };

  std::shared_ptr<const Allocations> indirectAllocations() const;
  void apply(size_t index, gpu::Arguments& arguments) const;
  void commit(size_t index);
  void launch(const Command& command, const gpu::Range& range, const gpu::Arguments& arguments,
              const std::shared_ptr<const gpu::Module>& module);

  Attachment attachment_;
  gpu::Arguments arguments_;
  std::vector<Value> values_;

  size_t large_ = 0;
  std::map<cl_kernel_exec_info, Indirect> indirect_;
};

}  // namespace zeppole::core
