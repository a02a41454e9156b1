// The two ways to use the compiler. Both return the exit status.
#pragma once

namespace zeppole::front {

int runCommandLine(int argc, char** argv);

// Answers the driver, as zeppole/protocol.h describes.
int serve();

}  // namespace zeppole::front
