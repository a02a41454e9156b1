// The spellings that the printer and the parser share. Each table is indexed by its enum.
#pragma once

#include <string_view>

#include "backend/isa/inst.h"

namespace zeppole::isa {

struct FileSyntax {
  std::string_view name;
  bool numbered;
};

inline constexpr FileSyntax kFileSyntax[] = {
    {"null", false}, {"r", true},   {"", false},  {"a", true},   {"acc", true},
    {"f", true},     {"ce", false}, {"sr", true}, {"cr", true},  {"n", true},
    {"ip", false},   {"tdr", true}, {"tm", true}, {"dbg", true}, {"msg", true},
};

// iga64 writes the accumulators from this one up as mme0 to mme7.
inline constexpr unsigned kFirstMacroAccumulator = 8;

inline constexpr std::string_view kPredicateNames[] = {
    "",      "",      "anyv",  "allv",   "any2h",  "all2h",  "any4h",
    "all4h", "any8h", "all8h", "any16h", "all16h", "any32h", "all32h"};

inline constexpr std::string_view kConditionNames[] = {"",   "eq", "ne", "gt", "ge",
                                                       "lt", "le", "",   "ov", "un"};

inline constexpr std::string_view kMathNames[] = {"",     "inv",  "log",  "exp", "sqt",
                                                  "rsqt", "sin",  "cos",  "",    "fdiv",
                                                  "pow",  "idiv", "iqot", "irem"};

inline constexpr std::string_view kSyncNames[] = {
    "nop", "", "allrd", "allwr", "", "", "", "", "", "", "", "", "", "", "bar", "host"};

inline constexpr std::string_view kSfidNames[] = {"null", "",    "smpl", "gtwy", "dc2", "rc",
                                                  "urb",  "ts",  "vme",  "dcro", "dc0", "pixi",
                                                  "dc1",  "cre", "",     ""};

struct OptionSyntax {
  std::string_view name;
  bool Inst::* member;
};

inline constexpr OptionSyntax kOptions[] = {
    {"AccWrEn", &Inst::accumulatorWrite}, {"Atomic", &Inst::atomic},
    {"Breakpoint", &Inst::breakpoint},    {"Compacted", &Inst::compacted},
    {"Serialize", &Inst::serialize},
};

// Where src1's length stands in the extended descriptor as it is written.
inline constexpr unsigned kSource1LengthShift = 6;

}  // namespace zeppole::isa
