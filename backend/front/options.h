#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zeppole::front {

enum class Step { Build, Compile, Link };

struct BuildOptions {
  std::vector<std::string> clangArguments;
  std::string language = "CL1.2";  // as Clang names it
  int languageVersion = 120;       // of the OpenCL C that it is or extends
  bool noIndependentProgress = false;
  bool disableOptimization = false;
  bool flushDenormals = false;
  bool relaxedMath = false;
  bool exactDivideSqrt = false;
  bool hugeBuffers = false;  // a buffer may be too large for a 32-bit offset
  bool createLibrary = false;

  bool isCxx() const { return language.starts_with("CLC++"); }
};

// Parses the option string of clBuildProgram, clCompileProgram or clLinkProgram.
// Throws OptionError.
BuildOptions parseOptions(std::string_view text, Step step);

}  // namespace zeppole::front
