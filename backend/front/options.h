#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zeppole::front {

enum class Step { Build, Compile, Link };

struct BuildOptions {
  std::vector<std::string> clangArguments;
  int languageVersion = 120;
  bool disableOptimization = false;
  bool flushDenormals = false;
  bool relaxedMath = false;
  bool exactDivideSqrt = false;
  bool hugeBuffers = false;  // a buffer may be too large for a 32-bit offset
  bool createLibrary = false;
};

// Parses the option string of clBuildProgram, clCompileProgram or clLinkProgram.
// Throws OptionError.
BuildOptions parseOptions(std::string_view text, Step step);

}  // namespace zeppole::front
