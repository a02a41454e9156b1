// Packs the builtin library, and what it borrows from libclc, as
// backend/front/builtins/library_format.h says. Usage: zeppole-pack-builtins OUTPUT LIBCLC
// BITCODE...
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>

#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

#include "backend/front/builtins/expand.h"
#include "backend/front/builtins/library.h"
#include "backend/front/builtins/library_format.h"
#include "backend/front/embedded.h"

// The expanders look into the library, which does not exist yet.
std::string_view zeppole::front::packedLibrary() {
  static constexpr uint32_t kNoEntries = 0;
  return {reinterpret_cast<const char*>(&kNoEntries), sizeof kNoEntries};
}

namespace {

using namespace llvm;
using zeppole::front::LibraryEntry;

// libclc's name for a function that the library declares as libclc_NAME; empty for any other.
std::string borrowedName(const Function& function) {
  constexpr StringRef kPrefix = "libclc_";
  StringRef rest = function.getName();
  size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length) || !rest.consume_front(kPrefix))
    return {};
  return ("_Z" + Twine(length - kPrefix.size()) + rest).str();
}

[[noreturn]] void fail(const Twine& message) {
  errs() << "zeppole-pack-builtins: " << message << '\n';
  std::exit(EXIT_FAILURE);
}

std::unique_ptr<Module> checked(std::unique_ptr<Module> module, const SMDiagnostic& error) {
  if (!module) fail(error.getFilename() + ": " + error.getMessage());
  return module;
}

// libclc's generic NVPTX build has no NVIDIA intrinsics, and differs from SPIR only in its target
// and in the number of the constant address space, which only the text form lets us change.
std::unique_ptr<Module> borrow(StringRef path, const Module& library) {
  LLVMContext& context = library.getContext();
  SMDiagnostic error;
  std::unique_ptr<Module> all = checked(getLazyIRFileModule(path, error, context), error);
  Module wanted("libclc", context);
  for (const Function& function : library) {
    const std::string name = borrowedName(function);
    if (!name.empty()) wanted.getOrInsertFunction(name, function.getFunctionType());
  }
  if (Linker::linkModules(wanted, std::move(all), Linker::LinkOnlyNeeded))
    fail("cannot link libclc");
  for (Function& function : wanted) {
    if (function.isIntrinsic()) continue;
    function.setCallingConv(CallingConv::SPIR_FUNC);
    function.setAttributes({});
    for (User* call : function.users())
      cast<CallInst>(call)->setCallingConv(CallingConv::SPIR_FUNC);
  }
  for (const Function& function : library) {
    if (Function* theirs = wanted.getFunction(borrowedName(function)))
      theirs->setName(function.getName());
  }
  wanted.setTargetTriple(library.getTargetTriple());
  wanted.setDataLayout(library.getDataLayout());
  while (!wanted.named_metadata_empty()) wanted.eraseNamedMetadata(&*wanted.named_metadata_begin());

  std::string text;
  raw_string_ostream(text) << wanted;
  constexpr std::string_view kTheirs = "addrspace(4)";
  for (size_t at = 0; (at = text.find(kTheirs, at)) != std::string::npos;) {
    text.replace(at, kTheirs.size(), "addrspace(2)");
  }
  return checked(parseIR({text, path}, error, context), error);
}

// Optimises with the simple builtins expanded, so that no build has to.
void optimize(Module& library) {
  for (Function& function : library) {
    if (zeppole::front::isHardwareOperation(function) && !function.getName().contains("image")) {
      zeppole::front::describeDeclaration(function);
    }
    if (!borrowedName(function).empty()) function.setLinkage(GlobalValue::InternalLinkage);
    zeppole::front::expandBuiltins(function, false);
  }
  PipelineTuningOptions tuning;
  tuning.LoopUnrolling = false;
  tuning.LoopVectorization = false;
  tuning.SLPVectorization = false;
  PassBuilder builder(nullptr, tuning);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager graph;
  ModuleAnalysisManager modules;
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(graph);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, graph, modules);
  // Higher levels would turn the 64-bit mul_hi into a 128-bit product.
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O1).run(library, modules);
}

// Removes what only costs time to read.
void strip(Function& function) {
  if (!function.isIntrinsic()) {
    function.setAttributes({});
    function.setCallingConv(CallingConv::SPIR_FUNC);
  }
  for (Instruction& inst : instructions(function)) {
    inst.dropUnknownNonDebugMetadata();
    if (auto* call = dyn_cast<CallInst>(&inst)) {
      call->setAttributes({});
      call->setTailCall(false);
      if (!call->getCalledFunction()->isIntrinsic()) call->setCallingConv(CallingConv::SPIR_FUNC);
    }
  }
}

uint32_t countInstructions(const Function& function) {
  constexpr uint32_t kDivision = 10;
  constexpr uint32_t kEmulatedDouble = 60;
  uint32_t count = function.isDeclaration() ? 1 : 0;
  for (const Instruction& inst : instructions(function)) {
    if (isa<FPMathOperator>(inst) && inst.getType()->isDoubleTy()) count += kEmulatedDouble;
    if (const auto* call = dyn_cast<CallInst>(&inst)) {
      count += countInstructions(*call->getCalledFunction());
    } else if (!isa<BitCastInst, ReturnInst>(inst)) {
      count += inst.getOpcode() == Instruction::FDiv ? kDivision : 1;
    }
  }
  return std::max(count, 1U);
}

// A module with the definition of `value`, and declarations of what it uses.
std::string bitcodeOf(const GlobalValue& value) {
  ValueToValueMapTy map;
  const std::unique_ptr<Module> module = CloneModule(
      *value.getParent(), map, [&](const GlobalValue* other) { return other == &value; });
  for (GlobalValue& other : make_early_inc_range(module->global_values())) {
    other.removeDeadConstantUsers();
    if (other.isDeclaration() && other.use_empty()) other.eraseFromParent();
  }
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(*module, stream);
  bitcode.resize(alignTo(bitcode.size(), 4));
  return bitcode;
}

void write(Module& library, StringRef path) {
  while (!library.named_metadata_empty())
    library.eraseNamedMetadata(&*library.named_metadata_begin());
  std::map<std::string, LibraryEntry> entries;
  for (GlobalValue& value : library.global_values()) {
    if (value.isDeclaration()) continue;
    // A dot keeps the name apart from any in a program.
    if (value.hasLocalLinkage()) value.setName("library." + value.getName());
    value.setLinkage(GlobalValue::ExternalLinkage);
    value.setVisibility(GlobalValue::DefaultVisibility);
    LibraryEntry& entry = entries[value.getName().str()];
    if (const auto* function = dyn_cast<Function>(&value)) {
      entry.instructions = countInstructions(*function);
      entry.pure = function->doesNotAccessMemory();
    }
  }
  for (Function& function : library) strip(function);

  const auto count = static_cast<uint32_t>(entries.size());
  const size_t start = sizeof count + count * sizeof(LibraryEntry);
  std::string bytes;
  const auto append = [&](const std::string& part, uint32_t& offset, uint32_t& size) {
    offset = start + bytes.size();
    size = part.size();
    bytes += part;
  };
  for (auto& [name, entry] : entries) {
    append(bitcodeOf(*library.getNamedValue(name)), entry.bitcodeOffset, entry.bitcodeBytes);
  }
  for (auto& [name, entry] : entries) append(name, entry.nameOffset, entry.nameBytes);

  std::error_code error;
  raw_fd_ostream file(path, error);
  if (error) fail(path + ": " + error.message());
  file.write(reinterpret_cast<const char*>(&count), sizeof count);
  for (const auto& [name, entry] : entries) {
    file.write(reinterpret_cast<const char*>(&entry), sizeof entry);
  }
  file << bytes;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) fail("expected OUTPUT LIBCLC BITCODE...");
  LLVMContext context;
  SMDiagnostic error;
  const std::unique_ptr<Module> library = checked(parseIRFile(argv[3], error, context), error);
  for (const char* path : ArrayRef(argv + 4, argv + argc)) {
    if (Linker::linkModules(*library, checked(parseIRFile(path, error, context), error)))
      fail(path);
  }
  if (Linker::linkModules(*library, borrow(argv[2], *library))) fail(argv[2]);
  optimize(*library);
  write(*library, argv[1]);
  return EXIT_SUCCESS;
}
