// Turns allocated instructions into machine instructions. Regions appear only here.
#pragma once

#include <span>

#include "backend/ir/kernel.h"
#include "backend/pass/code.h"
#include "backend/pass/errata.h"
#include "backend/pass/layout.h"
#include "backend/pass/message_plan.h"

namespace zeppole::pass {

// The lanes that one machine instruction covers.
struct Lanes {
  unsigned size = 1;
  unsigned first = 0;
  bool noMask = true;
};
inline constexpr Lanes kOneLane;
// All that a message header uses of its register.
inline constexpr Lanes kEightLanes{8};

inline constexpr isa::Operand kThreadHeader = isa::grf(0);
// a0.2, as a dword, names the scratch surface.
inline constexpr unsigned kScratchAddressRegister = 2;

struct Guard {
  int8_t flag = ir::kNoFlag;
  bool invert = false;
  bool anyLane = false;
};

constexpr isa::Operand retyped(isa::Operand operand, isa::Type type) {
  operand.type = type;
  return operand;
}
constexpr isa::Operand scalar(unsigned number, unsigned byte, isa::Type type = isa::Type::UD) {
  return isa::grf(number, byte, type, isa::Region::scalar());
}
constexpr isa::Operand word(uint32_t bits) {
  return isa::immediate(static_cast<int32_t>(bits) < 0x8000 ? isa::Type::W : isa::Type::UW, bits);
}

class Emitter {
 public:
  Emitter(const ir::Kernel& kernel, const Device& device, const Layout& layout)
      : kernel_(kernel),
        device_(device),
        has_(device.features),
        errata_(errataOf(device)),
        layout_(layout) {}

  Code& code() { return code_; }
  void setMayRunEmpty(bool may) { mayRunEmpty_ = may; }

  // The registers in which lanes that wait elsewhere have values.
  bool mindsParkedSlots() const { return errata_.resultsIgnoreMask; }
  void setParkedSlots(const ir::SlotSet& slots) { parkedSlots_ = slots; }

  // emitter.cpp
  void emit(const ir::Inst& inst, Guard guard = {});
  // Waits for all messages.
  void drain();
  // The caller sets the targets.
  isa::Inst& jump(Guard guard, bool backward);
  isa::Inst& join();

  // emit_thread.cpp
  void loadLocalIds();
  void startThread();
  void endThread();

 private:
  using Operands = std::span<const ir::Operand>;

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

  // emitter.cpp
  isa::Inst& push(isa::Opcode opcode, Lanes lanes, const isa::Operand& dst,
                  std::initializer_list<isa::Operand> sources);
  void move(Lanes lanes, const isa::Operand& dst, const ir::Operand& from);
  isa::Operand at(unsigned first, unsigned byte, isa::Type type, isa::Region region) const;
  isa::Operand source(const ir::Operand& operand, Lanes lanes) const;
  isa::Operand destination(const ir::Operand& operand, Lanes lanes) const;
  isa::Operand flagRegister(int8_t flag) const;
  uint8_t flagIndex(int8_t flag) const { return layout_.width == 32 ? 2 * flag : flag; }
  void predicate(isa::Inst& inst, Guard guard) const;
  // Consecutive registers that are free until the next instruction of the IR.
  unsigned stage(unsigned count);
  void invalidateReadSuppression(isa::Type type = isa::Type::W);
  bool endangersParkedLanes(const ir::Operand& first, unsigned count) const;

  // emit_arithmetic.cpp
  void arithmetic(const ir::Inst& inst);
  void separateProducts(const isa::Operand& factor);
  void packedHalfMad(const ir::Inst& inst);
  void compareDoubles(const ir::Inst& inst);
  void select(const ir::Inst& inst);
  void multiplyDwords(const ir::Inst& inst);
  void madWidth(const ir::Inst& inst);
  void symbolAddress(const ir::Inst& inst);
  void test(const ir::Inst& inst);
  void copy(const ir::Inst& inst);
  void swap(const ir::Inst& inst);

  // emit_cross_lane.cpp
  isa::Operand stageLaneIds();
  void laneId(const ir::Inst& inst);
  void shuffle(const ir::Inst& inst);
  void ballot(const ir::Inst& inst);
  void testLive(const ir::Inst& inst);

  // emit_matrix.cpp
  void placeFactor(const ir::Inst& inst);
  void matrixMad(const ir::Inst& inst);

  // emit_message.cpp
  void send(const isa::Message& message, Lanes lanes, const isa::Operand& dst,
            const isa::Operand& address, const isa::Operand& data = isa::null());
  template <typename Visit>
  void forEachRow(unsigned rows, bool paired, Lanes lanes, unsigned first, Visit visit);
  isa::Operand gather(Operands rows, MessagePart part, Lanes lanes, unsigned first);
  void laneMessage(const ir::Inst& inst);
  void uniformLoad(const ir::Inst& inst);
  void imageBlock(const ir::Inst& inst);
  void scratchAccess(bool reads, const ir::Operand& place, const isa::Operand& data, Lanes lanes);

  // emit_thread.cpp
  void loadPayload(unsigned first, unsigned bytes, const isa::Operand& address);
  void nameScratchSurface();
  void scratchBase(const ir::Inst& inst);
  isa::Message fenceMessage(bool local) const;
  void awaitAnswer(const isa::Message& message);
  void fence(const ir::Inst& inst);
  void flushSampler();
  void barrier();

  const ir::Kernel& kernel_;
  const Device& device_;
  const Features& has_;
  const Errata errata_;
  const Layout& layout_;
  Code code_;
  Guard guard_;
  ir::SlotSet parkedSlots_;
  bool mayRunEmpty_ = false;
  bool wroteGlobal_ = false;
  bool wroteLocal_ = false;
  bool wrotePastL1_ = false;  // with no answer to show that it is done
  unsigned nextStage_ = 0;
};

}  // namespace zeppole::pass
