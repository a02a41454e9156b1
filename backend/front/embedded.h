// Files that the build places inside the compiler, so that it reads none of its own at run time.
#pragma once

#include <string_view>

namespace zeppole::front {

// Clang's opencl-c-base.h, followed by a zero byte.
std::string_view baseHeader();

// kernels/intel_functions.h, likewise.
std::string_view intelHeader();

// The packed builtin library: see builtins/library_format.h.
std::string_view packedLibrary();

}  // namespace zeppole::front
