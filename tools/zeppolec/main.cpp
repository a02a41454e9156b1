#include <cstdlib>
#include <string_view>

#include "tools/zeppolec/zeppolec.h"
#include "zeppole/protocol.h"

int main(int argc, char** argv) {
  const bool serving = argc == 2 && std::string_view(argv[1]) == zeppole::protocol::kServeOption;
  // LLVM's static destructors have nothing to do that is worth their time.
  std::_Exit(serving ? zeppole::front::serve() : zeppole::front::runCommandLine(argc, argv));
}
