#include "backend/front/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "backend/front/embedded.h"
#include "backend/front/error.h"
#include "zeppole/extensions.h"

// Clang's code generator calls this for offloading languages only. Defining it here keeps Clang's
// own version out of the link, and with it every LLVM pass and its start-up code.
namespace clang {
void EmbedObject(llvm::Module*, const CodeGenOptions&, llvm::vfs::FileSystem&, DiagnosticsEngine&) {
}
}  // namespace clang

namespace zeppole::front {
namespace {

constexpr std::string_view kBaseHeaderPath = "/<zeppole>/opencl-c-base.h";
constexpr std::string_view kIntelHeaderPath = "/<zeppole>/intel_functions.h";
constexpr std::string_view kIntelPrefixes[] = {"intel_sub_group_", "intel_convert_"};
// Limits far above any real program, so that a runaway one fails within seconds.
constexpr size_t kMaxSourceBytes = 64 << 20;
constexpr size_t kMaxMacroExpansions = 20'000'000;
constexpr size_t kMaxMacroTokens = 8'000'000;
// Clang's time grows with the square of this. A statement and its body are a scope each.
constexpr unsigned kMaxStatementDepth = 16'384;
constexpr std::string_view kHeaderFolder = "/<headers>";

// The disk as seen from the client's directory, with a record of what the build looked for: a file
// that appears in a place tried earlier changes the result as much as an edit does.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
 public:
  explicit RecordingFileSystem(std::vector<protocol::IncludedFile>& record)
      : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem()), record_(record) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    auto result = ProxyFileSystem::status(path);
    if (!result) record(path, nullptr);
    return result;
  }

  // Reads the file once, so that the hash is of the very text that Clang sees.
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    auto file = ProxyFileSystem::openFileForRead(path);
    if (!file) {
      record(path, nullptr);
      return file;
    }
    auto status = (*file)->status();
    if (!status || !status->isRegularFile())
      return std::make_error_code(std::errc::no_such_file_or_directory);
    auto text = (*file)->getBuffer(path, -1, true, true);
    if (!text) return text.getError();
    record(path, text->get());
    return std::make_unique<ReadFile>(*status, std::move(*text));
  }

 private:
  struct ReadFile : llvm::vfs::File {
    ReadFile(const llvm::vfs::Status& status, std::unique_ptr<llvm::MemoryBuffer> contents)
        : facts(llvm::vfs::Status::copyWithNewSize(status, contents->getBufferSize())),
          text(std::move(contents)) {}
    llvm::ErrorOr<llvm::vfs::Status> status() override { return facts; }
    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine&, int64_t, bool,
                                                                 bool) override {
      return std::move(text);
    }
    std::error_code close() override { return {}; }

    llvm::vfs::Status facts;
    std::unique_ptr<llvm::MemoryBuffer> text;
  };

  void record(const llvm::Twine& path, const llvm::MemoryBuffer* text) const {
    llvm::SmallString<256> absolute;
    path.toVector(absolute);
    if (makeAbsolute(absolute) || absolute.starts_with("/<")) return;
    protocol::IncludedFile file{std::string(absolute), text != nullptr,
                                text != nullptr ? protocol::hashContents(text->getBuffer()) : 0};
    if (!llvm::is_contained(record_, file)) record_.push_back(std::move(file));
  }

  std::vector<protocol::IncludedFile>& record_;
};

// Notices the macros whose value changes from one build to the next, and those that never end.
class MacroWatcher : public clang::PPCallbacks {
 public:
  explicit MacroWatcher(bool& cacheable) : cacheable_(cacheable) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange, const clang::MacroArgs*) override {
    // Nothing gentler stops the preprocessor.
    if (++expansions_ > kMaxMacroExpansions)
      llvm::reportFatalUsageError("the source expands more than 20 million macros");
    if (!macro.getMacroInfo()->isBuiltinMacro()) return;
    const llvm::StringRef text = name.getIdentifierInfo()->getName();
    if (text.starts_with("__DATE") || text.starts_with("__TIME")) cacheable_ = false;
  }

 private:
  bool& cacheable_;
  size_t expansions_ = 0;
};

// Sees each token on its way to the parser.
struct TokenWatcher {
  void operator()(const clang::Token& token) {
    if (token.getLocation().isMacroID() && ++fromMacros > kMaxMacroTokens)
      llvm::reportFatalUsageError("the source's macros give more than 8 million tokens");
    const clang::Scope* scope = compiler.hasSema() ? compiler.getSema().getCurScope() : nullptr;
    if (scope != nullptr && scope->getDepth() > 2 * kMaxStatementDepth)
      llvm::reportFatalUsageError("statements, or `else if`s, are nested more than 16384 deep");
  }

  const clang::CompilerInstance& compiler;
  size_t fromMacros = 0;
};

// Generates IR once the whole source is parsed. In a whole program, functions that no kernel
// reaches are checked but never generated: large shared headers cost little that way.
class Generator : public clang::ASTConsumer {
 public:
  Generator(std::unique_ptr<clang::CodeGenerator> codegen, bool wholeProgram)
      : codegen_(std::move(codegen)), wholeProgram_(wholeProgram) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    declarations_.insert(declarations_.end(), group.begin(), group.end());
    return true;
  }

  void CompleteTentativeDefinition(clang::VarDecl* variable) override {
    tentative_.push_back(variable);
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    codegen_->Initialize(context);
    for (const clang::Decl* declaration : declarations_) {
      const clang::FunctionDecl* function = declaration->getAsFunction();
      if (wholeProgram_ && function && function->hasAttr<clang::DeviceKernelAttr>()) {
        markReached(*function);
      }
    }
    for (clang::Decl* declaration : declarations_) {
      const clang::FunctionDecl* function = declaration->getAsFunction();
      if (wholeProgram_ && function && !reached_.contains(function->getCanonicalDecl())) continue;
      // Every call is inlined, and Clang would leave out the body of an `inline` function with
      // this.
      declaration->dropAttr<clang::NoInlineAttr>();
      codegen_->HandleTopLevelDecl(clang::DeclGroupRef(declaration));
    }
    for (clang::VarDecl* variable : tentative_) codegen_->CompleteTentativeDefinition(variable);
    codegen_->HandleTranslationUnit(context);
  }

 private:
  void markReached(const clang::FunctionDecl& kernel) {
    std::vector<const clang::Stmt*> work;
    const auto reach = [&](const clang::FunctionDecl& function) {
      if (reached_.insert(function.getCanonicalDecl()).second) work.push_back(function.getBody());
    };
    reach(kernel);
    while (!work.empty()) {
      const clang::Stmt* statement = work.back();
      work.pop_back();
      if (statement == nullptr) continue;
      if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(statement)) {
        if (const auto* function = reference->getDecl()->getAsFunction()) reach(*function);
      } else if (const auto* block = llvm::dyn_cast<clang::BlockExpr>(statement)) {
        work.push_back(block->getBody());
      }
      work.insert(work.end(), statement->child_begin(), statement->child_end());
    }
  }

  std::unique_ptr<clang::CodeGenerator> codegen_;
  bool wholeProgram_;
  std::vector<clang::Decl*> declarations_;
  std::vector<clang::VarDecl*> tentative_;
  llvm::DenseSet<const clang::Decl*> reached_;
};

class GenerateAction : public clang::ASTFrontendAction {
 public:
  GenerateAction(llvm::LLVMContext& context, bool wholeProgram, bool& cacheable)
      : context_(context), wholeProgram_(wholeProgram), cacheable_(cacheable) {}

  std::unique_ptr<llvm::Module> takeModule() { return std::move(module_); }

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef name) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<MacroWatcher>(cacheable_));
    compiler.getPreprocessor().setTokenWatcher(TokenWatcher{compiler});
    std::unique_ptr<clang::CodeGenerator> codegen =
        clang::CreateLLVMCodeGen(compiler, name, context_);
    codegen_ = codegen.get();
    // C++ reaches functions in too many ways, and its templates are generated on demand anyway.
    if (compiler.getLangOpts().CPlusPlus) return codegen;
    return std::make_unique<Generator>(std::move(codegen), wholeProgram_);
  }

  void EndSourceFileAction() override {
    if (codegen_ != nullptr) module_ = codegen_->ReleaseModule();
  }

 private:
  llvm::LLVMContext& context_;
  bool wholeProgram_;
  bool& cacheable_;
  clang::CodeGenerator* codegen_ = nullptr;
  std::unique_ptr<llvm::Module> module_;
};

std::vector<std::string> clangArguments(const Source& source, const BuildOptions& options) {
  const int version = options.languageVersion;
  std::vector<std::string> arguments = {
      "-triple=spir64-unknown-unknown", options.isCxx() ? "-xclcpp" : "-xcl",
      "-cl-std=" + options.language, "-O2",
      // Kernels in the wild reinterpret memory through pointer casts, and expect that to work.
      "-relaxed-aliasing", "-cl-kernel-arg-info", "-discard-value-names",
      "-fdeclare-opencl-builtins", "-fno-builtin", "-nostdsysteminc", "-nobuiltininc",
      "-ferror-limit", "20",
      // Older compilers only warned of these, so shipping applications contain them.
      "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion",
      "-Wno-error=implicit-int", "-D__OPENCL_VERSION__=300", "-include",
      std::string(kBaseHeaderPath)};

  // A program's objects end with the program, when nothing can see them any more.
  if (options.isCxx())
    arguments.insert(arguments.end(), {"-fc++-static-destructors=none", "-fno-threadsafe-statics"});

  std::string enabled = "-cl-ext=-all";
  const auto enable = [&](const Extension& extension, bool define) {
    if (!extension.isOffered(source.device, source.fp64)) return;
    enabled.append(",+").append(extension.name);
    if (define) arguments.push_back("-D" + std::string(extension.name));
    if (extension.name == "__opencl_c_images") arguments.emplace_back("-D__IMAGE_SUPPORT__");
  };
  for (const Extension& extension : kLanguageExtensions) enable(extension, true);
  for (const Extension& feature : kLanguageFeatures) enable(feature, version >= 300);
  arguments.push_back(enabled);

  if (!source.headers.empty()) arguments.push_back("-I" + std::string(kHeaderFolder));
  arguments.insert(arguments.end(), options.clangArguments.begin(), options.clangArguments.end());
  arguments.emplace_back("-I.");
  return arguments;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystem(const Source& source,
                                                           protocol::Reply& reply) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  memory->addFile(kBaseHeaderPath, 0, llvm::MemoryBuffer::getMemBuffer(baseHeader()));
  memory->addFile(kIntelHeaderPath, 0, llvm::MemoryBuffer::getMemBuffer(intelHeader()));
  for (const auto& [name, text] : source.headers) {
    memory->addFile(llvm::Twine(kHeaderFolder) + "/" + name, 0,
                    llvm::MemoryBuffer::getMemBufferCopy(text));
  }
  auto disk = llvm::makeIntrusiveRefCnt<RecordingFileSystem>(reply.includes);
  // A directory that has vanished must not let relative paths start somewhere else.
  if (!source.directory.empty() && disk->setCurrentWorkingDirectory(source.directory)) {
    std::ignore = disk->setCurrentWorkingDirectory("/");
  }
  auto both = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(disk);
  both->pushOverlay(memory);
  return both;
}

bool namesIntelFunction(llvm::StringRef text) {
  return llvm::any_of(kIntelPrefixes,
                      [&](llvm::StringRef prefix) { return text.contains(prefix); });
}

// Null if the source has errors.
std::unique_ptr<llvm::Module> runClang(const Source& source,
                                       const std::vector<std::string>& arguments,
                                       llvm::LLVMContext& context, protocol::Reply& reply) {
  std::vector<const char*> argv;
  argv.reserve(arguments.size());
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());

  llvm::raw_string_ostream log(reply.log);
  const auto text = llvm::MemoryBuffer::getMemBufferCopy(source.text, source.name);
  clang::CompilerInstance compiler;
  clang::TextDiagnosticPrinter printer(log, compiler.getDiagnosticOpts());
  {
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(),
                                         compiler.getDiagnosticOpts(), &printer, false);
    if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), argv, diagnostics)) {
      throw OptionError("");
    }
  }
  compiler.getFrontendOpts().Inputs = {
      clang::FrontendInputFile(text->getMemBufferRef(), compiler.getFrontendOpts().DashX)};
  compiler.setVirtualFileSystem(fileSystem(source, reply));
  compiler.createDiagnostics(&printer, false);
  compiler.setVerboseOutputStream(log);

  GenerateAction action(context, source.wholeProgram, reply.cacheable);
  return compiler.ExecuteAction(action) ? action.takeModule() : nullptr;
}

}  // namespace

std::unique_ptr<llvm::Module> parse(const Source& source, const BuildOptions& options,
                                    llvm::LLVMContext& context, protocol::Reply& reply) {
  if (source.text.size() > kMaxSourceBytes) throw BuildError("the source is larger than 64 MiB");
  std::vector<std::string> arguments = clangArguments(source, options);
  // Intel's functions take longer to declare than a small program to build. Where only a
  // header names them, the first attempt says so.
  std::unique_ptr<llvm::Module> module;
  const bool named = namesIntelFunction(source.text);
  if (!named) module = runClang(source, arguments, context, reply);
  if (!module && (named || namesIntelFunction(reply.log))) {
    reply.log.clear();
    arguments.insert(arguments.end(), {"-include", std::string(kIntelHeaderPath)});
    module = runClang(source, arguments, context, reply);
  }
  if (!module) throw BuildError("");
  return module;
}

}  // namespace zeppole::front
