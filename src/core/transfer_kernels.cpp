#include "src/core/queue.h"

// The Zebin of kernels/transfer.cl, which the build compiles.
asm(".pushsection .rodata\n"
    "zeppoleTransferBegin: .incbin \"" ZEPPOLE_TRANSFER_ZEBIN
    "\"\n"
    "zeppoleTransferEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const uint8_t zeppoleTransferBegin[], zeppoleTransferEnd[];

namespace zeppole::core {

const gpu::Module& Context::transferKernels() {
  if (!transferKernels_) {
    transferKernels_ = std::make_unique<gpu::Module>(
        device.gpu, codeHeap, heap, zebin::read({zeppoleTransferBegin, zeppoleTransferEnd}));
  }
  return *transferKernels_;
}

}  // namespace zeppole::core
