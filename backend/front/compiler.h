// The whole compiler behind one call, for the command line and for the server alike.
#pragma once

#include <string>

#include "zeppole/protocol.h"

namespace zeppole::front {

// What an executable's reply holds as its binary.
enum class Output {
  Zebin,
  Assembly,
  LlvmText,  // the module as instruction selection would get it
};

// Never throws for a bad request: the reply's status and log say what was wrong.
protocol::Reply compile(const protocol::Request& request, Output output = Output::Zebin,
                        const std::string& sourceName = "<source>");

}  // namespace zeppole::front
