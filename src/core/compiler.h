#pragma once

#include "src/core/platform.h"
#include "zeppole/protocol.h"

namespace zeppole::core {

// The reply from the cache, or else from a compiler process. A compiler that is missing, dies or
// hangs gives a failure whose log says so.
protocol::Reply compile(const Device& device, protocol::Request request);

// Changes whenever the compiler's file does.
uint64_t compilerIdentity();

}  // namespace zeppole::core
