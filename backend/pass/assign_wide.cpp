// The hardware wants the halves of a 64-bit value side by side, which would break the rule that
// lane i has dword i. So, like flags, a few wide registers are a cache within each block. Halves
// are copied in where they are missing, and a result is copied out only if something else reads it.
#include <array>
#include <map>
#include <utility>

#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

constexpr uint32_t kNever = ~0U;

using Halves = std::array<uint64_t, 2>;

Halves nameOf(const Operand& low, const Operand& high) {
  const auto name = [](const Operand& half) {
    return uint64_t{half.id} << 8 | static_cast<uint8_t>(half.kind);
  };
  return {name(low), name(high)};
}

bool givesDouble(const Inst& inst) {
  return inst.inner != Op::Compare && (inst.inner != Op::Mov || inst.sourceCount == 1);
}

// The type of a pair's high half says what the pair is.
Type wideTypeOf(const Inst& inst) {
  if (inst.sourceCount == 1 || inst.source[1].type == Type::F) return Type::DF;
  return inst.source[1].type == Type::D ? Type::Q : Type::UQ;
}

class WideAssigner {
 public:
  WideAssigner(Kernel& kernel, const Device& device, const Layout& layout)
      : kernel_(kernel), device_(device), slots_(layout.wideSlots()) {}

  void run() {
    for (Block& block : kernel_.blocks) assign(block);
    const std::vector<uint32_t> uses = kernel_.countUses();
    for (Block& block : kernel_.blocks) {
      std::erase_if(block.insts, [&](const Inst* inst) {
        return inst->op == Op::Mov && inst->source[0].isWide() && inst->result.isValue() &&
               uses[inst->result.id] == 0;
      });
    }
  }

 private:
  struct Entry {
    Halves halves{};
    uint32_t nextUse = kNever;
  };

  void assign(Block& block) {
    uses_.clear();
    for (now_ = block.insts.size(); now_-- > 0;) {
      const Inst& inst = *block.insts[now_];
      for (unsigned i = 0; inst.op == Op::Wide && i + 1 < inst.sourceCount; i += 2) {
        uses_[nameOf(inst.source[i], inst.source[i + 1])].push_back(now_);
      }
    }
    std::ranges::fill(slots_, Entry{});
    scalars_.fill({});
    out_ = &block.insts;
    const std::vector<Inst*> old = std::exchange(block.insts, {});
    for (now_ = 0; now_ < old.size(); ++now_) {
      old[now_]->op == Op::Wide ? rewrite(*old[now_]) : out_->push_back(old[now_]);
    }
  }

  uint32_t nextUseOf(const Halves& halves) {
    std::vector<uint32_t>& uses = uses_[halves];
    while (!uses.empty() && uses.back() <= now_) uses.pop_back();
    return uses.empty() ? kNever : uses.back();
  }

  std::span<Entry> entries(bool uniform) { return uniform ? std::span<Entry>(scalars_) : slots_; }

  static Operand place(bool uniform, size_t index) {
    return {static_cast<uint32_t>(index), uniform ? Kind::WideScalar : Kind::WideSlot, Type::DF};
  }

  Operand take(bool uniform, const Entry& content) {
    const std::span<Entry> all = entries(uniform);
    const auto victim = std::ranges::max_element(all, {}, &Entry::nextUse);
    *victim = content;
    return place(uniform, victim - all.begin());
  }

  Inst* copy(const Operand& to, const Operand& from, bool uniform) {
    Inst move(Op::Mov, Type::UD, {from});
    move.result = to;
    move.resultCount = to.isValue() ? 1 : 0;
    move.uniform = uniform;
    return out_->emplace_back(kernel_.keep(move));
  }

  // The entry stays until the instruction has all its sources.
  Operand fetch(const Operand& low, const Operand& high, bool mayBeScalar) {
    const bool uniform = mayBeScalar && !kernel_.isVarying(low) && !kernel_.isVarying(high);
    const Halves halves = nameOf(low, high);
    const std::span<Entry> all = entries(uniform);
    if (const auto found = std::ranges::find(all, halves, &Entry::halves); found != all.end()) {
      found->nextUse = now_;
      return place(uniform, found - all.begin());
    }
    const Operand wide = take(uniform, {halves, now_});
    copy(wide.as(Type::UD), low.plain(), uniform);
    if (!high.isNone()) copy(wide.as(Type::UD, 4), high.plain(), uniform);
    return wide;
  }

  void rewrite(const Inst& inst) {
    Inst lowered = inst;
    lowered.op = inst.inner;
    lowered.sourceCount = 0;
    // Align16 cannot repeat a double for every lane.
    const bool mayBeScalar = inst.inner != Op::Mad || device_.features.align1Ternary;
    for (unsigned i = 0; i < inst.sourceCount; i += 2) {
      // What is converted to a double takes a qword too, because such operations cannot change
      // stride.
      const bool single = inst.sourceCount == 1;
      const bool isCount = i != 0 && inst.inner >= Op::Shl && inst.inner <= Op::Asr;
      if (isCount && inst.source[i].isImmediate()) {
        lowered.addSource(immediate(inst.source[i].id & 63));
        continue;
      }
      const Operand& sign = inst.source[single ? i : i + 1];
      Operand wide = fetch(inst.source[i], single ? Operand{} : sign, mayBeScalar);
      wide.type = single ? sign.type : isCount ? Type::UD : wideTypeOf(inst);
      wide.negate = sign.negate;
      wide.abs = sign.abs;
      lowered.addSource(wide);
    }
    for (const bool uniform : {false, true}) {
      for (Entry& entry : entries(uniform)) {
        if (entry.nextUse == now_) entry.nextUse = nextUseOf(entry.halves);
      }
    }
    Inst* placed = out_->emplace_back(kernel_.keep(lowered));
    if (inst.inner == Op::Compare) {
      kernel_.values[inst.result.id].def = placed;
      return;
    }

    Entry result;
    if (givesDouble(inst)) {
      result.halves = nameOf(inst.result, value(inst.resultId(1)));
      result.nextUse = nextUseOf(result.halves);
    }
    const Operand wide = take(inst.uniform, result);
    placed->result = wide.as(givesDouble(inst) ? wideTypeOf(inst) : inst.result.type);
    placed->resultCount = 0;
    for (unsigned i = 0; i < inst.resultCount; ++i) {
      kernel_.values[inst.resultId(i)].def =
          copy(value(inst.resultId(i)), wide.as(Type::UD, 4 * i), inst.uniform);
    }
  }

  Kernel& kernel_;
  const Device& device_;
  std::vector<Entry> slots_;
  std::array<Entry, kWideScalars> scalars_;
  std::map<Halves, std::vector<uint32_t>> uses_;  // in the block, the last first
  std::vector<Inst*>* out_ = nullptr;
  uint32_t now_ = 0;
};

}  // namespace

void assignWideRegisters(Kernel& kernel, const Device& device, const Layout& layout) {
  WideAssigner(kernel, device, layout).run();
}

}  // namespace zeppole::pass
