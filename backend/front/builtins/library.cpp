#include "backend/front/builtins/library.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "backend/front/builtins/library_format.h"
#include "backend/front/embedded.h"
#include "backend/front/error.h"

namespace zeppole::front {
namespace {

using namespace llvm;

StringRef nameOf(const LibraryEntry& entry) {
  return packedLibrary().substr(entry.nameOffset, entry.nameBytes);
}

const LibraryEntry* findEntry(StringRef name) {
  const auto* count = reinterpret_cast<const uint32_t*>(packedLibrary().data());
  const ArrayRef entries(reinterpret_cast<const LibraryEntry*>(count + 1), *count);
  const LibraryEntry* entry = std::ranges::lower_bound(entries, name, std::less<>(), nameOf);
  return entry != entries.end() && nameOf(*entry) == name ? entry : nullptr;
}

std::unique_ptr<Module> readEntry(const LibraryEntry& entry, LLVMContext& context) {
  const StringRef bitcode = packedLibrary().substr(entry.bitcodeOffset, entry.bitcodeBytes);
  return cantFail(parseBitcodeFile({bitcode, nameOf(entry)}, context));
}

GlobalVariable* loadTable(StringRef name, Module& module) {
  if (GlobalVariable* loaded = module.getNamedGlobal(name)) return loaded;
  const std::unique_ptr<Module> holder = readEntry(*findEntry(name), module.getContext());
  GlobalVariable* table = holder->getNamedGlobal(name);
  table->removeFromParent();
  module.insertGlobalVariable(table);
  table->setLinkage(GlobalValue::InternalLinkage);
  return table;
}

void markPure(Function& function) {
  function.setDoesNotAccessMemory();
  function.setWillReturn();
  function.setNoSync();
  function.setSpeculatable();
}

void describeHardwareOperation(Function& function) {
  const StringRef name = function.getName().drop_front(StringRef("__zep_").size());
  function.setWillReturn();
  if (name == "barrier" || name == "fence") {
    function.setConvergent();
  } else if (name == "shuffle" || name == "ballot" || name == "read_first" ||
             name.starts_with("image_block_") || name.starts_with("matrix_")) {
    // The result depends on which lanes are active, so equal calls may not be merged or moved.
    function.setConvergent();
    function.setOnlyAccessesInaccessibleMemory();
  } else if (name == "image_read" || name == "image_write") {
    function.setMemoryEffects(MemoryEffects::inaccessibleMemOnly(
        name == "image_read" ? ModRefInfo::Ref : ModRefInfo::ModRef));
  } else {
    markPure(function);
    if (name == "image_sample" || name == "image_load")
      function.removeFnAttr(Attribute::Speculatable);
  }
}

}  // namespace

unsigned librarySize(StringRef name) {
  const LibraryEntry* entry = findEntry(name);
  return entry != nullptr ? entry->instructions : 0;
}

void describeDeclaration(Function& function) {
  function.setAttributes({});
  function.setCallingConv(CallingConv::SPIR_FUNC);
  function.setDoesNotThrow();
  function.addFnAttr(Attribute::NoCallback);
  if (isHardwareOperation(function)) {
    describeHardwareOperation(function);
  } else if (const LibraryEntry* entry = findEntry(function.getName()); entry && entry->pure) {
    markPure(function);
    // Too costly to run where the program would have skipped it.
    function.removeFnAttr(Attribute::Speculatable);
  }
}

CallInst* callByName(IRBuilderBase& builder, StringRef name, Type* result,
                     ArrayRef<Value*> arguments) {
  Module& module = *builder.GetInsertBlock()->getModule();
  Function* function = module.getFunction(name);
  if (function == nullptr) {
    SmallVector<Type*> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    function = Function::Create(FunctionType::get(result, types, false),
                                GlobalValue::ExternalLinkage, name, module);
    describeDeclaration(*function);
  }
  CallInst* call = builder.CreateCall(function, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  return call;
}

Function* loadFromLibrary(Function& declaration) {
  const LibraryEntry* entry = findEntry(declaration.getName());
  if (entry == nullptr) return nullptr;
  Module& module = *declaration.getParent();
  const std::unique_ptr<Module> holder = readEntry(*entry, module.getContext());
  Function* definition = holder->getFunction(declaration.getName());
  if (definition->getFunctionType() != declaration.getFunctionType()) {
    throw BuildError("'" + declaration.getName().str() + "' is declared unlike the builtin");
  }

  for (GlobalVariable& table : holder->globals()) {
    table.replaceAllUsesWith(loadTable(table.getName(), module));
  }
  for (Function& callee : *holder) {
    if (&callee == definition) continue;
    Function* here = module.getFunction(callee.getName());
    if (here == nullptr) {
      here =
          Function::Create(callee.getFunctionType(), callee.getLinkage(), callee.getName(), module);
      if (!here->isIntrinsic()) describeDeclaration(*here);
    }
    callee.replaceAllUsesWith(here);
  }
  declaration.splice(declaration.end(), definition);
  for (auto [from, to] : zip(definition->args(), declaration.args())) from.replaceAllUsesWith(&to);
  declaration.setLinkage(GlobalValue::InternalLinkage);
  return &declaration;
}

}  // namespace zeppole::front
