// The values of zeppole-sim's options. Both throw std::invalid_argument with a message for the
// user.
#pragma once

#include <string_view>

#include "sim/node/session.h"

namespace zeppole::sim {

// `driver` is the value of --kmd, or empty for the one that Linux would use.
Card parseCard(std::string_view text, std::string_view driver);
void parseFault(std::string_view text, Faults& faults);

}  // namespace zeppole::sim
