#include "backend/front/compiler.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>

#include "backend/front/error.h"
#include "backend/front/kernel_info.h"
#include "backend/front/parse.h"
#include "backend/front/prepare.h"
#include "backend/front/select/codegen.h"
#include "backend/front/spirv.h"
#include "zeppole/device.h"

namespace zeppole::front {
namespace {

using protocol::Action;
using protocol::BinaryKind;
using protocol::Bytes;

// A linker input that this compiler did not make.
struct InputError : BuildError {
  using BuildError::BuildError;
};

// The options that must outlive compilation travel as module flags, which linking combines.
constexpr std::pair<const char*, bool BuildOptions::*> kLastingOptions[] = {
    {"zeppole.exact-divide-sqrt", &BuildOptions::exactDivideSqrt},
    {"zeppole.huge-buffers", &BuildOptions::hugeBuffers},
    {"zeppole.disable-optimization", &BuildOptions::disableOptimization}};

constexpr const char* kLanguageFlag = "zeppole.language-version";

uint64_t numberFlag(const llvm::Module& module, const char* name) {
  const auto* number =
      llvm::mdconst::extract_or_null<llvm::ConstantInt>(module.getModuleFlag(name));
  return number != nullptr ? number->getZExtValue() : 0;
}

// An object is bitcode behind its hash: LLVM's reader trusts what it reads.
Bytes writeObject(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  Bytes object(sizeof(uint64_t));
  llvm::support::endian::write64le(object.data(), protocol::hashContents(bitcode));
  object.insert(object.end(), bitcode.begin(), bitcode.end());
  return object;
}

std::unique_ptr<llvm::Module> readObject(const Bytes& object, llvm::LLVMContext& context) {
  const llvm::StringRef bitcode = llvm::toStringRef(object).substr(sizeof(uint64_t));
  if (bitcode.empty() ||
      llvm::support::endian::read64le(object.data()) != protocol::hashContents(bitcode)) {
    throw InputError("an input is not an object or a library of this compiler, or is damaged");
  }
  auto module = llvm::parseBitcodeFile({bitcode, "input"}, context);
  if (!module) throw InputError(llvm::toString(module.takeError()));
  return std::move(*module);
}

Step stepOf(Action action) {
  return action == Action::Build  ? Step::Build
         : action == Action::Link ? Step::Link
                                  : Step::Compile;
}

class Job {
 public:
  Job(const protocol::Request& request, protocol::Reply& reply)
      : request_(request),
        reply_(reply),
        device_(findDevice(request.device)),
        options_(parseOptions(request.options, stepOf(request.action))) {
    if (device_ == nullptr) throw BuildError("unknown GPU '" + request.device + "'");
    context_.setDiscardValueNames(true);
    context_.setDiagnosticHandlerCallBack(logDiagnostic, &reply.log, true);
  }

  void run(Output output, const std::string& sourceName) {
    const std::unique_ptr<llvm::Module> module = isLink() ? link() : read(sourceName);
    if (request_.action == Action::Compile || options_.createLibrary) {
      reply_.binary = writeObject(*module);
      reply_.kind = options_.createLibrary ? BinaryKind::Library : BinaryKind::Object;
    } else {
      reply_.binary = finish(*module, output);
      reply_.kind = BinaryKind::Executable;
    }
  }

 private:
  static void logDiagnostic(const llvm::DiagnosticInfo* diagnostic, void* log) {
    if (diagnostic->getSeverity() != llvm::DS_Error) return;
    llvm::raw_string_ostream stream(*static_cast<std::string*>(log));
    llvm::DiagnosticPrinterRawOStream printer(stream << "error: ");
    diagnostic->print(printer);
    stream << '\n';
  }

  bool hasSpirv() const {
    return request_.action != Action::Link && request_.inputs.size() == 1 &&
           isSpirv(request_.inputs[0]);
  }
  bool isLink() const {
    return request_.action == Action::Link || (!request_.inputs.empty() && !hasSpirv());
  }

  std::unique_ptr<llvm::Module> read(const std::string& name) {
    std::unique_ptr<llvm::Module> module;
    if (hasSpirv()) {
      module = readSpirv(request_.inputs[0], request_.fp64, context_);
      options_.languageVersion = 200;
    } else {
      module = parse({.text = request_.source,
                      .name = name,
                      .directory = request_.workingDirectory,
                      .headers = request_.headers,
                      .device = *device_,
                      .fp64 = request_.fp64,
                      .wholeProgram = request_.action == Action::Build},
                     options_, context_, reply_);
    }
    // C leaves an `inline` function without a definition to call, but applications expect one.
    for (llvm::Function& function : *module) {
      if (function.hasAvailableExternallyLinkage()) {
        function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
      }
    }
    module->addModuleFlag(llvm::Module::Min, kLanguageFlag, options_.languageVersion);
    for (const auto& [flag, option] : kLastingOptions) {
      if (options_.*option) module->addModuleFlag(llvm::Module::Max, flag, 1);
    }
    return module;
  }

  std::unique_ptr<llvm::Module> link() {
    if (request_.inputs.empty()) throw InputError("there is nothing to link");
    std::unique_ptr<llvm::Module> module = readObject(request_.inputs[0], context_);
    llvm::Linker linker(*module);
    for (const Bytes& input : llvm::drop_begin(request_.inputs)) {
      if (linker.linkInModule(readObject(input, context_))) throw BuildError("");
    }
    for (const auto& [flag, option] : kLastingOptions) {
      options_.*option |= numberFlag(*module, flag) != 0;
    }
    return module;
  }

  Bytes finish(llvm::Module& module, Output output) {
    prepareModule(module,
                  {{*device_, options_.relaxedMath, options_.exactDivideSqrt},
                   !options_.disableOptimization && !request_.debug.has(Debug::NoOpt),
                   options_.hugeBuffers,
                   numberFlag(module, kLanguageFlag) >= 200 && !options_.noIndependentProgress});
    std::string text;
    llvm::raw_string_ostream stream(text);
    if (request_.debug.has(Debug::Validate) && llvm::verifyModule(module, &stream)) {
      throw BuildError("internal: invalid LLVM IR: " + text);
    }
    if (output == Output::LlvmText) {
      stream << module;
      return {text.begin(), text.end()};
    }
    CodegenResult result =
        generateCode(module, {*device_, request_.debug,
                              output == Output::Assembly || request_.debug.has(Debug::Asm),
                              options_.flushDenormals, options_.hugeBuffers});
    reply_.log += result.trace;
    if (output == Output::Assembly) return {result.listing.begin(), result.listing.end()};
    reply_.log += result.listing;
    for (zebin::Kernel& kernel : result.program.kernels) {
      describeKernel(*module.getFunction(kernel.name), *device_, kernel);
    }
    result.program.buildOptions = request_.options;
    // Runtimes allow non-uniform work-groups by the language version that they find here.
    if ((!request_.inputs.empty() || options_.isCxx()) && numberFlag(module, kLanguageFlag) >= 200)
      result.program.buildOptions += " -cl-std=CL2.0";
    return zebin::write(result.program);
  }

  const protocol::Request& request_;
  protocol::Reply& reply_;
  const Device* device_;
  BuildOptions options_;
  llvm::LLVMContext context_;
};

}  // namespace

protocol::Reply compile(const protocol::Request& request, Output output,
                        const std::string& sourceName) {
  protocol::Reply reply;
  const auto fail = [&](protocol::Status status, const std::exception& error) {
    reply.status = status;
    if (*error.what() != '\0') reply.log.append("error: ").append(error.what()).append("\n");
  };
  try {
    Job(request, reply).run(output, sourceName);
    reply.status = protocol::Status::Success;
  } catch (const OptionError& error) {
    fail(protocol::Status::InvalidOptions, error);
  } catch (const InputError& error) {
    fail(protocol::Status::InvalidInput, error);
  } catch (const std::exception& error) {
    fail(protocol::Status::Failure, error);
    if (!request.fp64 && (reply.log.find("double") != std::string::npos ||
                          reply.log.find("fp64") != std::string::npos)) {
      reply.log +=
          "note: this GPU has no double precision; ZEPPOLE_FP64=1 turns on a slow emulation\n";
    }
  }
  return reply;
}

}  // namespace zeppole::front
