#include "backend/zebin/program.h"

#include <algorithm>

namespace zeppole::zebin {

uint32_t crossThreadSize(const Kernel& kernel) {
  uint32_t end = 0;
  for (const PayloadArgument& entry : kernel.payload)
    end = std::max(end, entry.offset + entry.size);
  return (end + 31) & ~31U;
}

uint32_t perThreadPayloadOffset(const Kernel& kernel) {
  const uint32_t size = crossThreadSize(kernel);
  return size - std::min(size, kernel.env.inlineDataSize);
}

}  // namespace zeppole::zebin
