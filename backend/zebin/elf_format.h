// Zebin's own ELF numbers and names, from IGC/ZEBinWriter/zebin/spec/elf.md.
#pragma once

#include <gelf.h>

#include <memory>
#include <string_view>

#include "backend/zebin/program.h"

namespace zeppole::zebin {

inline constexpr uint16_t kMachineIntelGt = 205;
// An older form, in which e_machine holds the product or, with this flag, the core family.
inline constexpr uint16_t kTypeZebinExecutable = 0xff12;
inline constexpr uint32_t kFlagMachineIsCoreFamily = 1 << 15;

inline constexpr uint32_t kSectionSpirv = 0xff000009;
inline constexpr uint32_t kSectionZeInfo = 0xff000011;
inline constexpr uint32_t kSectionMisc = 0xff000014;

inline constexpr std::string_view kTextPrefix = ".text.";
inline constexpr std::string_view kBuildOptionsName = ".misc.buildOptions";
inline constexpr std::string_view kNotesName = ".note.intelgt.compat";
inline constexpr char kNoteOwner[] = "IntelGT";
inline constexpr uint32_t kNoteVersion = 4;

// Undefined symbols that the runtime gives a value. The first adds the size of the implicit
// arguments, which only kernels with stack calls have before their payload.
inline constexpr std::string_view kImplicitArgsSymbol = "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0";
inline constexpr std::string_view kPerThreadOffsetSymbol = "__INTEL_PER_THREAD_OFF";

struct TargetNote {
  uint32_t type;
  uint32_t Target::* member;
};
inline constexpr TargetNote kTargetNotes[] = {
    {1, &Target::productFamily}, {2, &Target::coreFamily}, {6, &Target::ipVersion}};

// oneDNN's generator names Gen11 by a second number, which no GPU has.
inline constexpr uint32_t kCoreGen11 = 15, kCoreGen11Lp = 16;

struct SegmentFormat {
  Data Program::* data;
  std::string_view name;
  std::string_view zeroFillName;
  uint64_t flags;
};
// In the order of Segment.
inline constexpr SegmentFormat kSegments[] = {
    {&Program::constants, ".data.const", ".bss.const", SHF_ALLOC},
    {&Program::globals, ".data.global", ".bss.global", SHF_ALLOC | SHF_WRITE},
    {&Program::strings, ".data.const.string", {}, 0},
};

constexpr size_t patchSize(RelocationType type) {
  return type == RelocationType::Address64 ? 8 : 4;
}

// Passes on what libelf returned, unless that is its sign of failure.
template <class T>
T checked(T result) {
  if (!result) throw Error(std::string("bad ELF: ") + elf_errmsg(-1));
  return result;
}

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

// Throws Error unless the program is whole: what `read` promises, `write` demands.
void validate(const Program& program);

}  // namespace zeppole::zebin
