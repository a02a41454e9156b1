#include "backend/front/embedded.h"

#define EMBED(name, path)                                                              \
  asm(".pushsection .rodata\n.balign 8\n" #name "Begin:\n.incbin \"" path "\"\n" #name \
      "End:\n.byte 0\n.popsection");                                                   \
  extern "C" __attribute__((visibility("hidden"))) const char name##Begin[], name##End[]

EMBED(kBaseHeader, ZEPPOLE_BASE_HEADER);
EMBED(kIntel, ZEPPOLE_INTEL_HEADER);
EMBED(kLibrary, ZEPPOLE_BUILTINS);

namespace zeppole::front {

std::string_view baseHeader() { return {kBaseHeaderBegin, kBaseHeaderEnd}; }
std::string_view intelHeader() { return {kIntelBegin, kIntelEnd}; }
std::string_view packedLibrary() { return {kLibraryBegin, kLibraryEnd}; }

}  // namespace zeppole::front
