// The Zebins of kernels/transfer.cl, which the build compiles for each GPU in ZEPPOLE_GPUS.
#include "src/core/transfer.h"

#define ZEPPOLE_GPU(name)                                                \
  asm(".pushsection .rodata\n.balign 8\n"                                \
      "zeppoleBegin_" #name ": .incbin \"" ZEPPOLE_TRANSFER_PREFIX #name \
      ".zebin\"\n"                                                       \
      "zeppoleEnd_" #name ":\n.popsection");                             \
  extern "C" [[gnu::visibility("hidden")]] const uint8_t zeppoleBegin_##name[], zeppoleEnd_##name[];
ZEPPOLE_GPUS
#undef ZEPPOLE_GPU

namespace zeppole::core {
namespace {

std::span<const uint8_t> zebinFor(const zeppole::Device& model) {
#define ZEPPOLE_GPU(name) \
  if (model.principal == #name) return {zeppoleBegin_##name, zeppoleEnd_##name};
  ZEPPOLE_GPUS
  return {};
}

}  // namespace

bool hasTransferKernels(const zeppole::Device& model) { return !zebinFor(model).empty(); }

const gpu::Module& Context::transferKernels() {
  if (!transferKernels_) {
    transferKernels_ = std::make_unique<gpu::Module>(device.gpu, codeHeap, heap,
                                                     zebin::read(zebinFor(device.gpu.model)));
  }
  return *transferKernels_;
}

}  // namespace zeppole::core
