#include "src/core/program.h"

#include "src/core/binary.h"
#include "src/core/compiler.h"
#include "src/core/placeholder.h"
#include "src/core/queue.h"

namespace zeppole::core {
namespace {

using protocol::Action;
using protocol::BinaryKind;

constexpr std::string_view kLargeBufferOption = " -cl-intel-greater-than-4GB-buffer-required";

// OpenCL C 1.x promises uniform groups, and a compiler may rely on it.
bool allowsUnevenGroups(std::string_view options, bool fromIl) {
  const auto has = [&](std::string_view option) { return options.find(option) != options.npos; };
  return (fromIl || has("-cl-std=CL2") || has("-cl-std=CL3") || has("-cl-std=CLC++")) &&
         !has("-cl-uniform-work-group-size");
}

// An executable binary serves without a build, as some applications expect.
void requireExecutable(const Program::Build& build) {
  require(build.module && build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_PROGRAM_EXECUTABLE,
          "the program has no built executable");
}

}  // namespace

Ref<Program> Program::fromSource(Context& context, std::string source) {
  return new Program(context, std::move(source));
}

Ref<Program> Program::fromIl(Context& context, std::span<const uint8_t> bytes) {
  const Ref<Program> program = new Program(context, std::nullopt);
  program->il_.emplace(bytes);
  return program;
}

void Program::specialize(uint32_t id, std::span<const uint8_t> value) {
  const std::lock_guard lock(mutex_);
  require(il_.has_value(), CL_INVALID_PROGRAM, "the program was not made from IL");
  il_->specialize(id, value);
}

Ref<Program> Program::forLinking(Context& context) {
  const Ref<Program> program = new Program(context, std::nullopt);
  program->linked_ = true;
  return program;
}

Ref<Program> Program::fromBinary(Context& context, std::span<const uint8_t> bytes) {
  const Ref<Program> program = new Program(context, std::nullopt);
  const std::optional<protocol::Bytes> filledIn = unwrapPlaceholder(bytes);
  auto [zebin, recipe] = Binary::unpack(filledIn ? *filledIn : bytes);
  Build build;
  if (zebin.empty() && recipe && recipe->inputs.size() == 1) {
    const zeppole::Device* target = findDevice(recipe->device);
    require(target && target->principal == context.device.gpu.model.principal, CL_INVALID_BINARY,
            "the object is for another GPU");
    build.kind = recipe->action == Action::Link ? BinaryKind::Library : BinaryKind::Object;
    build.binary = std::move(recipe->inputs[0]);
  } else {
    build.kind = BinaryKind::Executable;
    build.binary.assign(zebin.begin(), zebin.end());
    build.module = program->load(zebin);
    program->recipe_ = std::move(recipe);
  }
  program->build_ = std::make_shared<Build>(std::move(build));
  return program;
}

protocol::Bytes Program::exportBinary() {
  const std::lock_guard lock(mutex_);
  if (build_->kind == BinaryKind::None) return {};
  if (build_->kind != BinaryKind::Executable) {
    return Binary{.recipe = Binary::Recipe{.action = build_->kind == BinaryKind::Library
                                                         ? Action::Link
                                                         : Action::Compile,
                                           .device = std::string(context->device.gpu.model.name),
                                           .inputs = {build_->binary}}}
        .pack();
  }
  if (source && isPlaceholder(context->device.gpu.model, *source)) {
    return wrapPlaceholder(context->device.gpu.model, *source, build_->binary);
  }
  // The source stays out of the binary; an object takes its place.
  if (recipe_ && recipe_->inputs.empty()) {
    protocol::Request request = *recipe_;
    request.action = Action::Compile;
    protocol::Reply reply = core::compile(context->device, std::move(request));
    if (reply.status == protocol::Status::Success) {
      recipe_->source.clear();
      recipe_->inputs = {std::move(reply.binary)};
    } else {
      recipe_.reset();
    }
  }
  return Binary{build_->binary, recipe_}.pack();
}

std::shared_ptr<const gpu::Module> Program::load(std::span<const uint8_t> binary,
                                                 const gpu::Module* original) const {
  return std::make_shared<gpu::Module>(context->device.gpu, context->codeHeap, context->heap,
                                       zebin::read(binary), original);
}

cl_int Program::build(const std::string& options) {
  require(!linked_, CL_INVALID_OPERATION, "the program was made by linking");
  protocol::Request request{.options = options, .source = source.value_or("")};
  if (const auto last = lastBuild(); !canCompile() && last->kind != BinaryKind::Executable) {
    request.inputs = {last->binary};
  }
  return run(std::move(request), CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE);
}

cl_int Program::compile(const std::string& options, std::vector<protocol::Header> headers) {
  require(canCompile(), CL_INVALID_OPERATION, "the program has no source or IL");
  return run({.action = Action::Compile,
              .options = options,
              .source = source.value_or(""),
              .headers = std::move(headers)},
             CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE);
}

cl_int Program::link(const std::string& options, std::vector<protocol::Bytes> inputs) {
  return run({.action = Action::Link, .options = options, .inputs = std::move(inputs)},
             CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE);
}

cl_int Program::run(protocol::Request request, cl_int badOptions, cl_int failure) {
  std::unique_lock lock(mutex_);
  require(build_->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "a build is under way");
  require(kernelCount_ == 0, CL_INVALID_OPERATION, "the program has kernels");
  if (il_) request.inputs = {il_->specialized()};
  // A program made from a binary keeps it, whatever happens.
  const auto result = canCompile() ? std::make_shared<Build>() : std::make_shared<Build>(*build_);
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
    result->allowsUnevenGroups = allowsUnevenGroups(
        canCompile() ? request.options : result->module->program().buildOptions, il_.has_value());
  }

  lock.lock();
  build_ = result;
  largeBufferModule_ = nullptr;
  if (needsCompiler) recipe_ = std::move(request);
  return outcome;
}

cl_int Program::produce(const protocol::Request& request, Build& build, cl_int badOptions,
                        cl_int failure) {
  protocol::Reply reply = core::compile(context->device, request);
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
  require(recipe_.has_value(), CL_OUT_OF_RESOURCES,
          "the program's binary was not built for buffers above 4 GiB");
  protocol::Request request = *recipe_;
  request.options += kLargeBufferOption;
  const protocol::Reply reply = core::compile(context->device, std::move(request));
  require(reply.status == protocol::Status::Success, CL_OUT_OF_RESOURCES,
          "the program did not compile for buffers above 4 GiB");
  largeBufferModule_ = load(reply.binary, build_->module.get());
  return largeBufferModule_;
}

}  // namespace zeppole::core
