#include "sim/commands/registers.h"

#include <algorithm>

#include "zeppole/commands.h"

namespace zeppole::sim {
namespace {

struct RegisterRange {
  uint32_t offset, dwords;
  IsaFamily first = IsaFamily::Gen8, last = IsaFamily::Xe2;
};

// What a user batch may write: the compute part of the list in the PRMs (Skylake volume 6, Tiger
// Lake volume 8), and the registers that i915 adds to it in gt/intel_workarounds.c.
constexpr RegisterRange kUnprivileged[] = {
    {0x2084, 1},  // CMD_BUFF_CTL
    {0x2094, 1},  // NOPID
    {0x20c0, 1},  // INSTPM
    {0x2158, 1},  // BB_OFFSET
    {0x2290, 2},  // GPGPU_THREADS_DISPATCHED
    {0x23bc, 1},  // MI_PREDICATE_RESULT_2
    {0x2400, 8},  // MI_PREDICATE_*
    {cmd::kDispatchDimensionRegister, 3},
    {0x2248, 1, IsaFamily::Gen8, IsaFamily::Gen9},  // CTX_PREEMPT_REG
    {cmd::kPreemptionControlRegister, 1, IsaFamily::Gen9},
    {cmd::kL3ControlRegister, 1, IsaFamily::Gen8, IsaFamily::Gen11},
    {cmd::kBarrierModeRegister, 1, IsaFamily::Gen9, IsaFamily::Gen11},
    {0xe18c, 1, IsaFamily::Gen11, IsaFamily::Gen11},  // SAMPLER_MODE
    {0xe194, 1, IsaFamily::Gen11, IsaFamily::Gen11},  // HALF_SLICE_CHICKEN7
    {cmd::kGeneralRegister, 32},
    {0x4200, 2},                      // the auxiliary table's address
    {0x4240, 2, IsaFamily::XeHpg},    // the same for the copy engine
    {0x42c0, 2, IsaFamily::XeHpg},    // and for the compute engine
    {0x7000, 3},                      // CACHE_MODE_0, CACHE_MODE_1, GT_MODE
    {0x7010, 3},                      // COMMON_SLICE_CHICKEN1 and 2, HIZ_CHICKEN
    {0x7304, 1},                      // COMMON_SLICE_CHICKEN3
    {0xb100, 1},                      // LSQCREG1
    {0xb118, 1},                      // LSQCREG4
    {0xb134, 2, IsaFamily::Gen12Lp},  // L3ALLOCREG, L3TCCNTLREG
    {0xb158, 2},                      // LSQCREG5 and 6
    // Not in the lists, but Mesa or Intel's driver writes them in every context, and no kernel can
    // tell.
    {0x20d8, 1},                                      // CS_DEBUG_MODE2
    {0xe404, 1, IsaFamily::Gen9, IsaFamily::Gen9},    // thread arbitration
    {0xe48c, 1, IsaFamily::Gen11, IsaFamily::Gen11},  // the same
    {0xe5f4, 1, IsaFamily::Gen11, IsaFamily::Gen11},  // HDC_MODE
    {0x6208, 1, IsaFamily::XeHpg},                    // CHICKEN_RASTER_2
    {0xb0a4, 1, IsaFamily::Gen11, IsaFamily::Gen11},  // TCCNTLREG
    {0x6604, 1},                                      // FF_MODE2
};

// Writing 1 starts an invalidation of the auxiliary table, and it reads 0 once that is done.
bool invalidatesAuxiliaryTable(uint32_t offset) {
  return offset == 0x4208 || offset == 0x4248 || offset == 0x42c8;
}

constexpr uint32_t kGtModeRegister = 0x7008;

bool checkUnprivileged(Batch& batch, uint32_t offset) {
  const bool listed = std::ranges::any_of(kUnprivileged, [&](RegisterRange range) {
    return offset - range.offset < 4 * range.dwords && batch.device.isa >= range.first &&
           batch.device.isa <= range.last;
  });
  return batch.check(listed, rule::kPrivileged,
                     "register {:#x} is closed to user batches; the hardware drops the access",
                     offset);
}

enum AluOpcode : uint32_t {
  kNoop = 0x000,
  kLoad = 0x080,
  kLoadConstant = 0x081,
  kAdd = 0x100,
  kSubtract = 0x101,
  kAnd = 0x102,
  kOr = 0x103,
  kXor = 0x104,
  kStore = 0x180,
  kInvert = 0x400,  // a flag on the loads and the store
};
enum AluOperand : uint32_t { kSourceA = 0x20, kAccumulator = 0x31, kZeroFlag = 0x32 };

}  // namespace

uint32_t Registers::read(Batch& batch, uint32_t offset) {
  if (invalidatesAuxiliaryTable(offset)) return 0;
  switch (offset) {
    case cmd::kTimestampRegister:
    case cmd::kContextTimestampRegister: return batch.machine.timestamp();
    case cmd::kContextTimestampRegister + 4:
    case cmd::kTimestampRegister + 4: return batch.machine.timestamp() >> 32;
    default: return checkUnprivileged(batch, offset) ? at(batch.device, offset) : 0;
  }
}

void Registers::write(Batch& batch, uint32_t offset, uint32_t value) {
  if (invalidatesAuxiliaryTable(offset) || !checkUnprivileged(batch, offset)) return;
  // A masked register changes only the bits that the value's high half names.
  const bool masked = offset == kGtModeRegister || offset == cmd::kPreemptionControlRegister ||
                      offset == cmd::kBarrierModeRegister;
  const uint32_t mask = masked ? value >> 16 : ~0U;
  uint32_t& held = at(batch.device, offset);
  held = (held & ~mask) | (value & mask);
}

// The kernel drivers start a context with a coarse level of preemption.
uint32_t& Registers::at(const Device& device, uint32_t offset) {
  const Preemption level =
      device.isa < IsaFamily::Gen11 ? Preemption::BetweenCommands : Preemption::BetweenGroups;
  const bool isLevel = offset == cmd::kPreemptionControlRegister;
  return values_.try_emplace(offset, isLevel ? static_cast<uint32_t>(level) << 1 : 0).first->second;
}

Preemption Registers::preemption(const Device& device) {
  return static_cast<Preemption>(
      std::min(at(device, cmd::kPreemptionControlRegister) >> 1 & 3, 2U));
}

bool Registers::l3HoldsSlm() { return values_[cmd::kL3ControlRegister] & 1; }

bool Registers::barriersServeHullShaders() { return values_[cmd::kBarrierModeRegister] >> 7 & 1; }

uint32_t Registers::bindingTableShift() { return values_[kGtModeRegister] >> 10 & 1 ? 3 : 0; }

uint64_t Registers::general(uint32_t index) {
  const uint32_t offset = cmd::kGeneralRegister + 8 * index;
  return uint64_t{values_[offset + 4]} << 32 | values_[offset];
}

void Registers::setGeneral(uint32_t index, uint64_t value) {
  const uint32_t offset = cmd::kGeneralRegister + 8 * index;
  values_[offset] = value;
  values_[offset + 4] = value >> 32;
}

void Registers::calculate(Batch& batch, std::span<const uint32_t> program) {
  uint64_t a = 0, b = 0, accumulator = 0;
  bool carry = false;
  const auto operand = [&](uint32_t code) -> uint64_t {
    if (code < 16) return general(code);
    if (code == kAccumulator) return accumulator;
    return (code == kZeroFlag ? accumulator == 0 : carry) ? ~0ULL : 0;
  };
  for (const uint32_t instruction : program) {
    const uint32_t first = instruction >> 10 & 0x3ff, second = instruction & 0x3ff;
    const uint64_t flip = instruction >> 20 & kInvert ? ~0ULL : 0;
    switch (instruction >> 20 & ~kInvert) {
      case kNoop: break;
      case kLoad: (first == kSourceA ? a : b) = operand(second) ^ flip; break;
      case kLoadConstant: (first == kSourceA ? a : b) = flip; break;
      case kAdd: carry = __builtin_add_overflow(a, b, &accumulator); break;
      case kSubtract: carry = __builtin_sub_overflow(a, b, &accumulator); break;
      case kAnd: accumulator = a & b; break;
      case kOr: accumulator = a | b; break;
      case kXor: accumulator = a ^ b; break;
      case kStore: setGeneral(first % 16, operand(second) ^ flip); break;
      default: batch.check(false, rule::kUnknownCommand, "ALU instruction {:#x}", instruction);
    }
  }
}

}  // namespace zeppole::sim
