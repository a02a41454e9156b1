#pragma once

#include <string>

#include "sim/node/session.h"

namespace zeppole::sim {

// The text of the --stats file.
std::string formatStats(const Session& session);

}  // namespace zeppole::sim
