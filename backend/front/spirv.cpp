#include "backend/front/spirv.h"

#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/front/builtins/expand.h"
#include "backend/front/error.h"
#include "backend/front/prepare.h"
#include "zeppole/extensions.h"

namespace zeppole::front {
namespace {

using namespace llvm;

constexpr uint32_t kMagic = 0x07230203;
constexpr uint32_t kOpCapability = 2 << 16 | 17;
constexpr uint32_t kFloat64 = 10;
constexpr unsigned kToolSeconds = 30;

// The capabilities that the translator reads, and that nothing after it could run.
constexpr std::pair<uint32_t, std::string_view> kRefused[] = {
    {1, "Shader"},
    {15, "ImageMipmap"},
    {17, "Pipes"},
    {19, "DeviceEnqueue"},
    {58, "SubgroupDispatch"},
    {59, "NamedBarrier"},
    {60, "PipeStorage"},
    {5579, "SubgroupImageMediaBlockIOINTEL"},
    {5603, "FunctionPointersINTEL"},
    {5604, "IndirectReferencesINTEL"},
    {5606, "AsmINTEL"},
    {5617, "VectorComputeINTEL (callable functions)"},
    {5696, "SubgroupAvcMotionEstimationINTEL"},
    {5817, "VariableLengthArrayINTEL"},
    {6093, "FastCompositeINTEL"},
    {6118, "JointMatrixINTEL"}};

// TokenTypeINTEL, BFloat16ConversionINTEL and FPArithmeticFenceINTEL. SPIRV-Tools 2023.1 cannot
// parse a module that has one, so only the translator and LLVM's verifier check that.
constexpr uint32_t kNewerThanValidator[] = {6112, 6115, 6144};

// A file that needs no writable folder, and that a child can open by name.
class MemoryFile {
 public:
  explicit MemoryFile(ArrayRef<uint32_t> words = {}) : descriptor_(memfd_create("zeppole", 0)) {
    if (descriptor_ < 0) throw BuildError("cannot create a file in memory");
    raw_fd_ostream(descriptor_, false)
        .write(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  }
  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  std::string read() const {
    const auto buffer = MemoryBuffer::getFileAsStream(path());
    return buffer ? (*buffer)->getBuffer().str() : "";
  }

 private:
  int descriptor_;
};

// Gives what the tool prints, or throws with `failure` and its complaints.
std::string runTool(ArrayRef<StringRef> command, std::string_view failure) {
  const MemoryFile output;
  const MemoryFile errors;
  std::string problem;
  if (sys::ExecuteAndWait(command[0], command, std::nullopt, {"", output.path(), errors.path()},
                          kToolSeconds, 0, &problem) == 0) {
    return output.read();
  }
  const std::string text = errors.read();
  const StringRef said = StringRef(text).split("PLEASE submit").first.trim();
  throw BuildError(fmt::format("{}: {}", failure,
                               said.empty() ? command[0].str() + ": " + problem : said.str()));
}

std::vector<uint32_t> wordsOf(std::span<const uint8_t> bytes) {
  if (bytes.size() % 4 != 0 || bytes.size() < 4 * kSpirvHeaderWords)
    throw BuildError("the SPIR-V module is cut short");
  const endianness order = bytes[0] == (kMagic & 0xff) ? endianness::little : endianness::big;
  std::vector<uint32_t> words(bytes.size() / 4);
  for (auto [i, word] : enumerate(words)) word = support::endian::read32(&bytes[4 * i], order);
  return words;
}

// Returns whether the validator knows them all.
bool checkCapabilities(ArrayRef<uint32_t> words, bool fp64) {
  bool known = true;
  for (words = words.drop_front(kSpirvHeaderWords); words.size() >= 2 && words[0] == kOpCapability;
       words = words.drop_front(2)) {
    for (const auto& [capability, name] : kRefused) {
      if (words[1] == capability)
        throw BuildError(fmt::format("the SPIR-V capability {} is not supported", name));
    }
    if (words[1] == kFloat64 && !fp64)
      throw BuildError("the SPIR-V capability Float64 needs doubles");
    known &= !is_contained(kNewerThanValidator, words[1]);
  }
  return known;
}

// SPIR-V need not name arguments, and the translator leaves out all lists of a kernel without any.
void nameArguments(Function& kernel) {
  LLVMContext& context = kernel.getContext();
  if (kernel.hasMetadata("kernel_arg_name")) return;
  const SmallVector<Metadata*> names(kernel.arg_size(), MDString::get(context, ""));
  kernel.setMetadata("kernel_arg_name", MDNode::get(context, names));
}

// To an older LLVM, an image or a sampler is a pointer. Ours tells them by a type of their own.
void retypeHandles(Function& kernel) {
  const MDNode* names = kernel.getMetadata("kernel_arg_base_type");
  SmallVector<Type*> types(kernel.getFunctionType()->params());
  for (auto [i, type] : enumerate(types)) {
    const StringRef name = cast<MDString>(names->getOperand(i))->getString();
    if (type->isPointerTy() && name.ends_with("_t") &&
        (name.starts_with("image") || name == "sampler_t"))
      type = TargetExtType::get(kernel.getContext(),
                                name == "sampler_t" ? "spirv.Sampler" : "spirv.Image");
  }
  if (types == kernel.getFunctionType()->params()) return;
  // The old function stays, for the new one and any other kernel to call.
  Function* outer = Function::Create(FunctionType::get(kernel.getReturnType(), types, false),
                                     kernel.getLinkage(), "", kernel.getParent());
  outer->takeName(&kernel);
  outer->copyAttributesFrom(&kernel);
  outer->copyMetadata(&kernel, 0);
  kernel.setCallingConv(CallingConv::SPIR_FUNC);
  kernel.setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> b(BasicBlock::Create(kernel.getContext(), "", outer));
  SmallVector<Value*> arguments;
  for (auto [given, wanted] : zip(outer->args(), kernel.args())) {
    Value* value = &given;
    if (given.getType() != wanted.getType()) {
      outer->removeParamAttrs(
          given.getArgNo(), AttributeMask(kernel.getAttributes().getParamAttrs(given.getArgNo())));
      value = handleAsPointer(b, value, wanted.getType());
    }
    arguments.push_back(value);
  }
  b.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes());
  b.CreateRetVoid();
}

}  // namespace

bool isSpirv(std::span<const uint8_t> bytes) {
  return bytes.size() >= 4 && (support::endian::read32le(bytes.data()) == kMagic ||
                               support::endian::read32be(bytes.data()) == kMagic);
}

std::unique_ptr<Module> readSpirv(std::span<const uint8_t> bytes, bool fp64, LLVMContext& context) {
  const std::vector<uint32_t> words = wordsOf(bytes);
  if (const uint32_t version = words[1] >> 8; version > 0x100 + kSpirvMinorVersion) {
    throw BuildError(fmt::format("the module is SPIR-V {}.{}, and the newest supported is 1.{}",
                                 version >> 8, version & 0xff, kSpirvMinorVersion));
  }
  if (checkCapabilities(words, fp64)) {
    const MemoryFile input(words[1] >= 0x10400 ? completeInterfaces(words) : words);
    runTool({ZEPPOLE_SPIRV_VAL, input.path()}, "the SPIR-V module is not valid");
  }
  const MemoryFile input(avoidTranslatorFaults(words));
  const std::string bitcode =
      runTool({ZEPPOLE_LLVM_SPIRV, "-r", "--spirv-ext=+all", "--spirv-target-env=CL2.0",
               "--spirv-gen-kernel-arg-name-md", input.path(), "-o", "-"},
              "the SPIR-V module cannot be translated");
  auto parsed = parseBitcodeFile({bitcode, "SPIR-V"}, context);
  if (!parsed) throw BuildError(toString(parsed.takeError()));
  Module& module = **parsed;
  StripDebugInfo(module);
  std::string faults;
  if (raw_string_ostream stream(faults); verifyModule(module, &stream))
    throw BuildError("the SPIR-V module is not valid: " + faults);
  if (module.getTargetTriple().getArch() != Triple::spir64)
    throw BuildError("the SPIR-V module's addressing model is not Physical64");

  for (Function* kernel : to_vector(make_pointer_range(make_filter_range(module, isKernel)))) {
    nameArguments(*kernel);
    retypeHandles(*kernel);
  }
  return std::move(*parsed);
}

}  // namespace zeppole::front
