#pragma once

#include "src/core/context.h"
#include "src/core/spirv.h"

namespace zeppole::core {

class Program final : public _cl_program, public Counted {
 public:
  // What the last build left. A new build replaces it as a whole.
  struct Build {
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    protocol::BinaryKind kind = protocol::BinaryKind::None;
    protocol::Bytes binary;
    std::shared_ptr<const gpu::Module> module;  // once an executable is built
    bool allowsUnevenGroups = false;
  };

  static Ref<Program> fromSource(Context& context, std::string source);
  // Throws CL_INVALID_BINARY for what could not be run or linked.
  static Ref<Program> fromBinary(Context& context, std::span<const uint8_t> bytes);
  static Ref<Program> fromIl(Context& context, std::span<const uint8_t> bytes);
  static Ref<Program> forLinking(Context& context);

  // Empty unless the program was made from IL.
  protocol::Bytes il() const { return il_ ? il_->original() : protocol::Bytes{}; }
  // For the builds that follow.
  void specialize(uint32_t id, std::span<const uint8_t> value);

  // These give CL_SUCCESS or the error of a build that took place; the log tells more.
  cl_int build(const std::string& options);
  cl_int compile(const std::string& options, std::vector<protocol::Header> headers);
  cl_int link(const std::string& options, std::vector<protocol::Bytes> inputs);

  // The form that fromBinary takes.
  protocol::Bytes exportBinary();

  std::shared_ptr<const Build> lastBuild() const;
  // Throws CL_INVALID_PROGRAM_EXECUTABLE.
  std::shared_ptr<const gpu::Module> executable() const;

  // While it has kernels, a program cannot be built again.
  std::shared_ptr<const Build> attachKernel();
  void detachKernel();

  // The same kernels, compiled for buffers that no surface can span.
  std::shared_ptr<const gpu::Module> largeBufferModule();

  const Ref<Context> context;
  const std::optional<std::string> source;

 private:
  Program(Context& owner, std::optional<std::string> text)
      : context(owner), source(std::move(text)) {}

  bool canCompile() const { return source || il_; }
  cl_int run(protocol::Request request, cl_int badOptions, cl_int failure);
  cl_int produce(const protocol::Request& request, Build& build, cl_int badOptions, cl_int failure);
  std::shared_ptr<const gpu::Module> load(std::span<const uint8_t> binary,
                                          const gpu::Module* original = nullptr) const;

  mutable std::mutex mutex_;
  std::shared_ptr<const Build> build_ = std::make_shared<Build>();
  size_t kernelCount_ = 0;
  bool linked_ = false;
  std::optional<Spirv> il_;

  std::optional<protocol::Request> recipe_;  // makes the executable again
  std::shared_ptr<const gpu::Module> largeBufferModule_;
};

}  // namespace zeppole::core
