#include "src/core/program.h"

#include <bit>

#include "src/core/compiler.h"
#include "src/core/queue.h"

namespace zeppole::core {
namespace {

using protocol::Action;
using protocol::BinaryKind;

// An executable is a plain Zebin. An object or a library is this, its kind, a checksum, and then
// what the compiler made.
constexpr std::string_view kObjectMagic = "Zeppole object\n";
constexpr size_t kObjectHeaderSize = kObjectMagic.size() + 1 + sizeof(uint64_t);

constexpr std::string_view kLargeBufferOption = " -cl-intel-greater-than-4GB-buffer-required";

std::string_view asText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

protocol::Bytes wrapObject(BinaryKind kind, std::span<const uint8_t> object) {
  protocol::Bytes wrapped(kObjectMagic.begin(), kObjectMagic.end());
  wrapped.push_back(static_cast<uint8_t>(kind));
  const auto checksum =
      std::bit_cast<std::array<uint8_t, 8>>(protocol::hashContents(asText(object)));
  wrapped.insert(wrapped.end(), checksum.begin(), checksum.end());
  wrapped.insert(wrapped.end(), object.begin(), object.end());
  return wrapped;
}

// OpenCL C 1.x promises uniform groups, and a compiler may rely on it.
bool allowsUnevenGroups(std::string_view options) {
  const auto has = [&](std::string_view option) { return options.find(option) != options.npos; };
  return (has("-cl-std=CL2") || has("-cl-std=CL3")) && !has("-cl-uniform-work-group-size");
}

// An executable binary serves without a build, as some applications expect.
void requireExecutable(const Program::Build& build) {
  require(build.module && build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_PROGRAM_EXECUTABLE,
          "the program has no built executable");
}

}  // namespace

protocol::Bytes Program::Build::exportBinary() const {
  const bool isObject = kind == BinaryKind::Object || kind == BinaryKind::Library;
  return isObject ? wrapObject(kind, binary) : binary;
}

Ref<Program> Program::fromSource(Context& context, std::string source) {
  return new Program(context, std::move(source));
}

Ref<Program> Program::forLinking(Context& context) {
  const Ref<Program> program = new Program(context, std::nullopt);
  program->linked_ = true;
  return program;
}

Ref<Program> Program::fromBinary(Context& context, std::span<const uint8_t> binary) {
  const Ref<Program> program = new Program(context, std::nullopt);
  Build build;
  if (asText(binary).starts_with(kObjectMagic) && binary.size() > kObjectHeaderSize) {
    build.kind = static_cast<BinaryKind>(binary[kObjectMagic.size()]);
    build.binary.assign(binary.begin() + kObjectHeaderSize, binary.end());
    require(std::ranges::equal(build.exportBinary(), binary), CL_INVALID_BINARY,
            "the object is damaged");
  } else {
    build.kind = BinaryKind::Executable;
    build.binary.assign(binary.begin(), binary.end());
    build.module = program->load(binary);
  }
  program->build_ = std::make_shared<Build>(std::move(build));
  return program;
}

std::shared_ptr<const gpu::Module> Program::load(std::span<const uint8_t> binary,
                                                 const gpu::Module* original) const {
  return std::make_shared<gpu::Module>(context->device.gpu, context->codeHeap, context->heap,
                                       zebin::read(binary), original);
}

cl_int Program::build(const std::string& options) {
  require(!linked_, CL_INVALID_OPERATION, "the program was made by linking");
  protocol::Request request{.options = options, .source = source.value_or("")};
  if (const auto last = lastBuild(); !source && last->kind != BinaryKind::Executable) {
    request.inputs = {last->binary};
  }
  return run(std::move(request), CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE);
}

cl_int Program::compile(const std::string& options, std::vector<protocol::Header> headers) {
  require(source.has_value(), CL_INVALID_OPERATION, "the program has no source");
  return run({.action = Action::Compile,
              .options = options,
              .source = *source,
              .headers = std::move(headers)},
             CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE);
}

cl_int Program::link(const std::string& options, std::vector<protocol::Bytes> inputs) {
  return run({.action = Action::Link, .options = options, .inputs = std::move(inputs)},
             CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE);
}

cl_int Program::run(protocol::Request request, cl_int badOptions, cl_int failure) {
  request.device = context->device.gpu.model.name;
  std::unique_lock lock(mutex_);
  require(build_->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "a build is under way");
  require(kernelCount_ == 0, CL_INVALID_OPERATION, "the program has kernels");
  // A program without source keeps its binary, whatever happens.
  const auto result = source ? std::make_shared<Build>() : std::make_shared<Build>(*build_);
  result->options = request.options;
  result->log.clear();
  result->status = CL_BUILD_IN_PROGRESS;
  build_ = std::make_shared<Build>(*result);
  lock.unlock();

  const bool needsCompiler = !result->module;
  cl_int outcome = CL_SUCCESS;
  try {
    if (needsCompiler) outcome = produce(request, *result, badOptions, failure);
  } catch (...) {
    outcome = currentError().code;
  }
  result->status = outcome == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  if (result->module) {
    result->allowsUnevenGroups =
        allowsUnevenGroups(source ? request.options : result->module->program().buildOptions);
  }

  lock.lock();
  build_ = result;
  largeBufferModule_ = nullptr;
  if (needsCompiler) request_ = std::move(request);
  return outcome;
}

cl_int Program::produce(const protocol::Request& request, Build& build, cl_int badOptions,
                        cl_int failure) {
  protocol::Reply reply = core::compile(request);
  build.log = std::move(reply.log);
  if (reply.status == protocol::Status::InvalidOptions) return badOptions;
  if (reply.status != protocol::Status::Success) return failure;
  try {
    if (reply.kind == BinaryKind::Executable) build.module = load(reply.binary);
  } catch (const std::runtime_error& error) {
    build.log += std::string("error: ") + error.what() + "\n";
    return failure;
  }
  build.kind = reply.kind;
  build.binary = std::move(reply.binary);
  return CL_SUCCESS;
}

std::shared_ptr<const Program::Build> Program::lastBuild() const {
  const std::lock_guard lock(mutex_);
  return build_;
}

std::shared_ptr<const gpu::Module> Program::executable() const {
  const auto build = lastBuild();
  requireExecutable(*build);
  return build->module;
}

std::shared_ptr<const Program::Build> Program::attachKernel() {
  const std::lock_guard lock(mutex_);
  requireExecutable(*build_);
  ++kernelCount_;
  return build_;
}

void Program::detachKernel() {
  const std::lock_guard lock(mutex_);
  --kernelCount_;
}

std::shared_ptr<const gpu::Module> Program::largeBufferModule() {
  const std::lock_guard lock(mutex_);
  if (largeBufferModule_) return largeBufferModule_;
  require(request_.has_value(), CL_OUT_OF_RESOURCES,
          "the program's binary was not built for buffers above 4 GiB");
  protocol::Request request = *request_;
  request.options += kLargeBufferOption;
  const protocol::Reply reply = core::compile(std::move(request));
  require(reply.status == protocol::Status::Success, CL_OUT_OF_RESOURCES,
          "the program did not compile for buffers above 4 GiB");
  largeBufferModule_ = load(reply.binary, build_->module.get());
  return largeBufferModule_;
}

}  // namespace zeppole::core
