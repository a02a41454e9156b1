// Constants that an instruction cannot hold go into scalar registers, and what a message reads
// from per-lane registers is copied there.
#include <unordered_map>
#include <utility>

#include "backend/ir/builder.h"
#include "backend/pass/errata.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// A constant is shared within this many instructions, which bounds how many are live at once.
constexpr size_t kConstantReach = 200;

bool takesImmediate(const Inst& inst, unsigned index, const Features& has) {
  const Operand& constant = inst.source[index];
  switch (inst.op) {
    case Op::Add3:
    case Op::Mad: {
      const bool fits = constant.type == Type::HF || (!inst.isFloat() && isWord(constant));
      return has.align1Ternary && fits &&
             (index == 2 || (index == 0 && !inst.source[2].isImmediate()));
    }
    case Op::Select: return index == 2 || (index == 1 && !inst.source[2].isImmediate());
    case Op::BlockWrite:
    case Op::Logic3:
    case Op::Math:
    case Op::Insert:
    case Op::Ballot:
    case Op::Branch: return false;
    case Op::Mov:
    case Op::Broadcast:
    case Op::Wide:
    case Op::Input:
    case Op::Header:
    case Op::LocalId:
    case Op::AddressLow:
    case Op::AddressHigh: return true;
    default: return index == 1 || info(inst.op).has(kMessage);
  }
}

class Legaliser {
 public:
  Legaliser(Kernel& kernel, const Device& device)
      : kernel_(kernel), device_(device), builder_(kernel) {}

  void run() {
    rewriteBlocks(builder_, [&](Inst& inst) { legalise(inst); });
  }

 private:
  void legalise(Inst& inst) {
    if (inst.op == Op::Shuffle && !kernel_.isVarying(inst.source[0])) {
      inst.op = Op::Mov;
      inst.sourceCount = 1;
    }
    if (inst.op == Op::Load && !inst.uniform && inst.resultCount > 4) splitLoad(inst);
    inst.access.apart = errataOf(device_).overlappingSends && info(inst.op).has(kMessage);
    if (!inst.uniform && inst.access.offset != 0) {
      inst.source[0] =
          builder_.add(inst.source[0], immediate(std::exchange(inst.access.offset, 0)));
    }
    if (inst.op == Op::Mad && inst.isFloat() && inst.source[1].isImmediate()) {
      std::swap(inst.source[1], inst.source[2]);
    }
    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      Operand& source = inst.source[i];
      if (needsLaneRegister(inst, i)) {
        if (!kernel_.isVarying(source) || repeatsInPayload(inst, i)) {
          source = append(Op::Broadcast, source);
        }
      } else if (source.isImmediate() && !takesImmediate(inst, i, device_.features)) {
        source = constant(source.id).as(source.type);
      }
    }
  }

  // Only a uniform load reads more than four dwords, and this one is no longer uniform.
  void splitLoad(Inst& load) {
    Inst* rest = kernel_.keep(load);
    load.resultCount = 4;
    rest->resultCount -= 4;
    rest->result.id += 4;
    rest->access.offset += 16;
    for (unsigned i = 0; i < rest->resultCount; ++i) kernel_.values[rest->resultId(i)].def = rest;
    legalise(*rest);
    kernel_.blocks[builder_.block()].insts.push_back(rest);
  }

  // The two payloads of a send may not overlap either.
  static bool repeatsInPayload(const Inst& inst, unsigned index) {
    for (unsigned i = 0; i < index; ++i) {
      if (needsLaneRegister(inst, i) && inst.source[i].sameSource(inst.source[index])) return true;
    }
    return false;
  }

  Operand append(Op op, const Operand& source) {
    Inst inst(op, Type::UD, {source});
    inst.resultCount = 1;
    return builder_.append(inst)->result;
  }

  Operand constant(uint32_t bits) {
    const size_t position = kernel_.blocks[builder_.block()].insts.size();
    auto& [holder, since] = constants_[bits];
    if (holder.isNone() || kernel_.values[holder.id].block != builder_.block() ||
        position - since > kConstantReach) {
      holder = append(Op::Mov, immediate(bits));
    }
    since = position;
    return holder;
  }

  Kernel& kernel_;
  const Device& device_;
  Builder builder_;
  std::unordered_map<uint32_t, std::pair<Operand, size_t>> constants_;
};

}  // namespace

void legaliseOperands(Kernel& kernel, const Device& device) { Legaliser(kernel, device).run(); }

}  // namespace zeppole::pass
