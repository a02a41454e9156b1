// The rules that one instruction must obey, whatever surrounds it. The hardware checks none of
// them: it runs the instruction and gives an undefined result.
#pragma once

#include <span>
#include <string_view>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

struct Subject;

struct Rule {
  std::string_view id;    // such as "region-span"
  std::string_view text;  // what must hold
  unsigned formats;       // bit N: it applies to Format N
  bool (*isBroken)(const Subject&);
};

// The first rule that the instruction breaks, or null.
const Rule* validate(const Device& device, const Inst& inst);

std::span<const Rule> allRules();

}  // namespace zeppole::isa
