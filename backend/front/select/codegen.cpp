#include "backend/front/select/codegen.h"

#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ThreadPool.h>

#include <future>

#include "backend/front/error.h"
#include "backend/front/prepare.h"
#include "backend/front/select/selector.h"
#include "backend/isa/text.h"
#include "backend/pass/pipeline.h"

namespace zeppole::front {
namespace {

// The hardware counts a thread's scratch in powers of two from here.
constexpr uint32_t kLeastScratchBytes = 1024;

void readRequirements(const llvm::Function& function, const Device& device, ir::Kernel& kernel,
                      zebin::ExecutionEnv& env) {
  if (const llvm::MDNode* size = function.getMetadata("reqd_work_group_size")) {
    uint64_t items = 1;
    for (unsigned i = 0; i < 3; ++i) {
      env.requiredWorkGroupSize[i] = numberAt(size, i);
      items = std::min<uint64_t>(items * env.requiredWorkGroupSize[i], UINT32_MAX);
    }
    // A size that no width can serve is the launch's error, not the build's.
    if (items <= 32 * device.maxThreadsPerGroup) kernel.groupSize = items;
  }
  if (const llvm::MDNode* size = function.getMetadata("intel_reqd_sub_group_size")) {
    env.requiredSubGroupSize = numberAt(size, 0);
    const uint32_t width = kernel.requiredWidth =
        env.requiredSubGroupSize * (function.hasFnAttribute(kHalvedSubGroups) ? 2 : 1);
    if (!std::has_single_bit(width) || width < device.minSimdWidth || width > 32) {
      throw BuildError(
          fmt::format("kernel '{}' requires a sub-group size of {}, but this GPU has {}16 and 32",
                      kernel.name, width, device.minSimdWidth == 8 ? "8, " : ""));
    }
  }
}

void adopt(pass::Binary binary, zebin::Kernel& kernel) {
  kernel.code = std::move(binary.code);
  for (const pass::SymbolUse& use : binary.symbolUses) {
    const auto type =
        use.high ? zebin::RelocationType::AddressHigh : zebin::RelocationType::AddressLow;
    kernel.relocations.push_back({use.position, type, use.symbol, use.addend});
  }
  kernel.perThread.push_back({.size = binary.localIdBytes});
  kernel.env.simdSize = binary.width;
  kernel.env.grfCount = binary.registers;
  kernel.env.offsetToSkipPerThreadLoad = binary.entryWithLocalIds;
  kernel.env.privateSize = binary.privateBytes;
  kernel.env.spillSize = binary.spillBytes;
  if (const uint32_t scratch = binary.privateBytes + binary.spillBytes; scratch != 0) {
    kernel.memoryBuffers.push_back({.size = std::max(std::bit_ceil(scratch), kLeastScratchBytes)});
  }
}

}  // namespace

CodegenResult generateCode(llvm::Module& module, const CodegenOptions& options) {
  const Device& device = options.device;
  CodegenResult result;
  zebin::Program& program = result.program;
  // No product family: a row's relatives run its code too, and nGEN misreads Tiger Lake's.
  program.target = {.coreFamily = device.coreFamily, .ipVersion = device.ipVersion};
  const SymbolTable symbols = layOutData(module, program);

  llvm::SmallVector<llvm::Function*> functions;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) functions.push_back(&function);
  }
  // LLVM's context allows one thread, so the others take each kernel once it is selected.
  llvm::DefaultThreadPool pool;
  std::vector<std::future<pass::Binary>> binaries;
  for (llvm::Function* function : functions) {
    zebin::Kernel& entry = program.kernels.emplace_back();
    ir::Kernel kernel;
    kernel.name = entry.name = function->getName();
    kernel.flushDenormals = options.flushDenormals;
    readRequirements(*function, device, kernel, entry.env);
    selectInstructions(*function, symbols, options, kernel, entry);
    auto task = std::make_shared<std::packaged_task<pass::Binary()>>(
        [&, selected = std::move(kernel)]() mutable {
          ir::Kernel owned = std::move(selected);
          return pass::compile(owned, device, options.debug);
        });
    binaries.push_back(task->get_future());
    if (function == functions.back()) {
      (*task)();
    } else {
      pool.async([task] { (*task)(); });
    }
  }

  for (auto [future, kernel] : llvm::zip(binaries, program.kernels)) {
    pass::Binary binary = future.get();
    result.trace += binary.trace;
    if (options.listing) {
      result.listing +=
          fmt::format("// kernel {}: SIMD{}, {} bytes of spills, {} of private memory\n{}\n",
                      kernel.name, binary.width, binary.spillBytes, binary.privateBytes,
                      isa::disassemble(device, binary.code));
    }
    adopt(std::move(binary), kernel);
  }
  return result;
}

}  // namespace zeppole::front
