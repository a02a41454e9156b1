// The spellings that the printer and the parser share. Each table is indexed by its enum.
#pragma once

#include <string_view>

#include "backend/isa/bits.h"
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

inline constexpr std::string_view kPredicateNames[] = {
    "",      "",      "anyv",   "allv",   "any2h",  "all2h",  "any4h", "all4h",
    "any8h", "all8h", "any16h", "all16h", "any32h", "all32h", "any",   "all"};

inline constexpr std::string_view kConditionNames[] = {"",   "eq", "ne", "gt", "ge",
                                                       "lt", "le", "",   "ov", "un"};

inline constexpr std::string_view kMathNames[] = {"",     "inv",  "log",  "exp",  "sqt", "rsqt",
                                                  "sin",  "cos",  "",     "fdiv", "pow", "idiv",
                                                  "iqot", "irem", "invm", "rsqtm"};

inline constexpr std::string_view kSyncNames[] = {
    "nop", "", "allrd", "allwr", "", "", "", "", "", "", "", "", "", "", "bar", "host"};

inline constexpr std::string_view kSfidNames[] = {"null", "",    "smpl", "gtwy", "dc2", "rc",
                                                  "urb",  "ts",  "vme",  "dcro", "dc0", "pixi",
                                                  "dc1",  "tgm", "slm",  "ugm"};

inline constexpr std::string_view kPipeNames[] = {"", "A", "F", "I", "L", "M"};

struct OptionSyntax {
  std::string_view name;
  bool Inst::* member;
};

inline constexpr OptionSyntax kOptions[] = {
    {"AccWrEn", &Inst::accumulatorWrite},
    {"Atomic", &Inst::atomic},
    {"Breakpoint", &Inst::breakpoint},
    {"Compacted", &Inst::compacted},
    {"Serialize", &Inst::serialize},
    {"Switch", &Inst::threadSwitch},
    {"NoDDClr", &Inst::noDependencyClear},
    {"NoDDChk", &Inst::noDependencyCheck},
    {"NoSrcDepSet", &Inst::noSourceDependency},
    {"NoPreempt", &Inst::noPreempt},
    {"NoAccSBSet", &Inst::noAccumulatorDependency},
};

// The low bits of the extended descriptor as it is written. Before Gen12 the first two are all that
// names the shared function and the end of the thread.
inline constexpr uint32_t kWrittenSfid = 0xF;
inline constexpr uint32_t kWrittenEndOfThread = 1 << 5;
inline constexpr unsigned kSource1LengthShift = 6;

// Xe2 writes an address offset before a0.N, spread as an extended descriptor would hold it.
inline constexpr SplitBits kWrittenAddressOffset{{15, 12}, {31, 19, 4}};

}  // namespace zeppole::isa
