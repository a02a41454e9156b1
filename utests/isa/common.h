#pragma once

#include <string_view>

#include "backend/isa/text.h"
#include "zeppole/device.h"

namespace zeppole::isa {

inline const Device& tigerLake() { return *findDevice("tgl"); }

inline Inst parseOne(std::string_view text) { return parse(text).at(0); }

}  // namespace zeppole::isa
