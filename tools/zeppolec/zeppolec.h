// The two ways to use the compiler. Both return the exit status.
#pragma once

namespace zeppole::front {

int runCommandLine(int argc, char** argv);

// Answers the driver, as zeppole/protocol.h describes.
int serve();

// Limits memory and nesting. Clang and LLVM cannot go on after a fatal error or a crash, so
// `report` gets the reason, and the process ends.
void onFatalError(void (*report)(const char* reason));

// Starts a build's allowance of processor time anew. Its end is a fatal error.
void limitTime();

}  // namespace zeppole::front
