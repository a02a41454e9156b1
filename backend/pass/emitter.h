// Turns allocated instructions into machine instructions. Regions appear only here.
#pragma once

#include "backend/ir/kernel.h"
#include "backend/pass/code.h"
#include "backend/pass/layout.h"
#include "zeppole/device.h"

namespace zeppole::pass {

// The lanes that one machine instruction covers.
struct Lanes {
  unsigned size = 1;
  unsigned first = 0;
  bool noMask = true;
};
inline constexpr Lanes kOneLane;
inline constexpr Lanes kOneRegister{kRegisterDwords};

struct Guard {
  int8_t flag = ir::kNoFlag;
  bool invert = false;
  bool anyLane = false;
};

class Emitter {
 public:
  Emitter(const Device& device, const Layout& layout) : device_(device), layout_(layout) {}

  Code& code() { return code_; }
  void setMayRunEmpty(bool may) { mayRunEmpty_ = may; }

  // emit_instruction.cpp
  void emit(const ir::Inst& inst, Guard guard = {});
  void setFloatMode(bool flushDenormals);
  // Waits for all messages.
  void drain() { push(isa::Opcode::Sync, kOneLane, isa::null(), {}); }
  // The caller sets the targets.
  isa::Inst& branch(isa::Opcode opcode, Guard guard = {});

  // emit_message.cpp
  void endThread();

 private:
  // Calls emit(lanes) for each part of the instruction's lanes, of at most `most` each.
  template <typename Emit>
  void forEachPart(const ir::Inst& inst, unsigned most, Emit emit) {
    if (inst.uniform && !inst.fillsFlag) return emit(kOneLane);
    const unsigned size = std::min(most, layout_.bankWidth());
    for (unsigned first = 0; first < layout_.width; first += size) {
      emit(Lanes{size, first, inst.uniform});
    }
  }
  template <typename Emit>
  void forEachBank(const ir::Inst& inst, Emit emit) {
    forEachPart(inst, layout_.bankWidth(), emit);
  }

  // emit_instruction.cpp
  isa::Inst& push(isa::Opcode opcode, Lanes lanes, const isa::Operand& dst,
                  std::initializer_list<isa::Operand> sources);
  void move(Lanes lanes, const isa::Operand& dst, const ir::Operand& from);
  isa::Operand source(const ir::Operand& operand, Lanes lanes) const;
  isa::Operand destination(const ir::Operand& operand, Lanes lanes) const;
  isa::Operand flagRegister(int8_t flag) const;
  uint8_t flagIndex(int8_t flag) const { return flag * (4 / layout_.flags()); }
  void predicate(isa::Inst& inst, Guard guard) const;
  // Consecutive registers that are free until the next instruction of the IR.
  unsigned stage(unsigned count);
  void invalidateReadSuppression();
  void arithmetic(const ir::Inst& inst);
  void select(const ir::Inst& inst);
  void multiplyDwords(const ir::Inst& inst);
  void madWidth(const ir::Inst& inst);
  void laneId(const ir::Inst& inst);
  void scratchBase(const ir::Inst& inst);
  void symbolAddress(const ir::Inst& inst);
  void shuffle(const ir::Inst& inst);
  void ballot(const ir::Inst& inst);
  void test(const ir::Inst& inst);
  void testLive(const ir::Inst& inst);
  void copy(const ir::Inst& inst);
  void swap(const ir::Inst& inst);

  // emit_message.cpp
  void send(const isa::Message& message, Lanes lanes, const isa::Operand& dst,
            const isa::Operand& address, const isa::Operand& data = isa::null());
  isa::Operand stagePairs(const ir::Operand& low, const ir::Operand& high, Lanes lanes,
                          unsigned target);
  isa::Operand addressOf(const ir::Inst& inst, Lanes lanes);
  void access(const ir::Inst& inst);
  void uniformLoad(const ir::Inst& inst);
  void atomic(const ir::Inst& inst);
  void flatAtomic(const ir::Inst& inst, const isa::Message& message, Lanes lanes);
  void sample(const ir::Inst& inst);
  void writeImage(const ir::Inst& inst);
  void imageBlock(const ir::Inst& inst);
  void scratchAccess(isa::MessageKind kind, const ir::Operand& place, const isa::Operand& data,
                     Lanes lanes);
  void commitWrites(bool local, unsigned result);
  void fence(const ir::Inst& inst);
  void barrier();

  const Device& device_;
  const Layout& layout_;
  Code code_;
  Guard guard_;
  bool mayRunEmpty_ = false;
  bool wroteGlobal_ = false;
  bool wroteLocal_ = false;
  unsigned nextStage_ = 0;
};

}  // namespace zeppole::pass
