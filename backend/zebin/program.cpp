#include "backend/zebin/program.h"

#include <algorithm>

namespace zeppole::zebin {

uint32_t crossThreadSize(const Kernel& kernel) {
  uint32_t end = 0;
  for (const PayloadArgument& entry : kernel.payload)
    end = std::max(end, entry.offset + entry.size);
  return (end + 31) & ~31U;
}

}  // namespace zeppole::zebin
