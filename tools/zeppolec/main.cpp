#include <malloc.h>

#include <cstdlib>
#include <string_view>

#include "tools/zeppolec/zeppolec.h"
#include "zeppole/protocol.h"

int main(int argc, char** argv) {
  // A build makes and frees megabytes in small pieces; growing the heap in large steps, and keeping
  // it, saves hundreds of system calls.
  mallopt(M_TOP_PAD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  const bool serving = argc == 2 && std::string_view(argv[1]) == zeppole::protocol::kServeOption;
  // LLVM's static destructors have nothing to do that is worth their time.
  std::_Exit(serving ? zeppole::front::serve() : zeppole::front::runCommandLine(argc, argv));
}
