#pragma once

#include <string_view>

namespace zeppole::test {

// Runs a small program without the named safeguard.
void runMutant(std::string_view name);

}  // namespace zeppole::test
