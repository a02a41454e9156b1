// The copy engine's fills and copies from Xe-HPG on, for linear surfaces. Mesa clears memory so.
#pragma once

#include "sim/commands/batch.h"

namespace zeppole::sim {

constexpr uint32_t kBlitOpcodeMask = 0xffc00000;
constexpr uint32_t kBlockCopyOpcode = 2U << 29 | 0x41 << 22, kBlockCopyDwords = 22;
constexpr uint32_t kFastColorOpcode = 2U << 29 | 0x44 << 22, kFastColorDwords = 16;

void blit(Batch& batch, std::span<const uint32_t> dwords);

}  // namespace zeppole::sim
