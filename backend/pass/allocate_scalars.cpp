// Linear scan over dwords. A scalar keeps one place for its whole range: moving it on one edge
// would also move it for the lanes that have taken another.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "backend/pass/parallel_copy.h"
#include "backend/pass/passes.h"
#include "backend/pass/ranges.h"

namespace zeppole::pass {
namespace {

using namespace ir;

class ScalarAllocator {
 public:
  ScalarAllocator(const Kernel& kernel, const Layout& layout)
      : kernel_(kernel),
        layout_(layout),
        ranges_(kernel),
        leader_(kernel.values.size()),
        place_(kernel.values.size()),
        evenPhis_(kernel.values.size()),
        busyUntil_(layout.payloadRegister() * layout.registerDwords +
                   (kernel.payloadBytes + 3) / 4) {
    std::iota(leader_.begin(), leader_.end(), 0);
    coalesceLoopPhis();
    // r0 heads messages, and r1 serves a workaround: neither is ever written.
    std::fill_n(busyUntil_.begin(), 2 * layout_.registerDwords, ~0U);

    keepLocalIds();
    std::vector<ValueId> order;
    for (ValueId id = 0; id < kernel.values.size(); ++id) {
      if (ranges_.of[id].exists() && !placeInPayload(id) && kernel.isScalar(value(id)) &&
          leader_[id] == id) {
        order.push_back(id);
      }
    }
    std::ranges::sort(order, {}, [&](ValueId id) { return std::pair(ranges_.of[id].begin, id); });
    for (ValueId id : order) allocate(id);
  }

  unsigned registers() const { return layout_.registersFor(4 * busyUntil_.size()); }

  void rewrite(Operand& operand) const {
    if (!kernel_.isScalar(operand)) return;
    operand.id = place_[leaderOf(operand.id)];
    operand.kind = Kind::Scalar;
  }

 private:
  ValueId leaderOf(ValueId id) const {
    while (leader_[id] != id) id = leader_[id];
    return id;
  }

  // The result of a three-source instruction is aligned to 8 bytes.
  bool needsEvenDword(ValueId id) const {
    const Inst* def = kernel_.values[id].def;
    if (def == nullptr) return evenPhis_[id];
    return def->op == Op::Mad || def->op == Op::Insert || def->op == Op::MadWidth;
  }

  // A counter is updated in place if its old value is dead by then.
  void coalesceLoopPhis() {
    for (LoopId id = kernel_.loops.size() - 1; id != 0; --id) {
      const Loop& loop = kernel_.loops[id];
      const Block& header = kernel_.blocks[loop.header];
      const size_t fromLatch = header.preds[0] == loop.latch ? 0 : 1;
      for (const Phi& phi : header.phis) {
        const Operand& next = phi.sources[fromLatch];
        if (!kernel_.isScalar(phi.result) || !next.isValue()) continue;
        const ValueId source = leaderOf(next.id);
        const Inst* def = kernel_.values[source].def;
        Range& range = ranges_.of[phi.result.id];
        const Range& update = ranges_.of[source];
        if (update.begin <= std::max(range.lastRead, range.begin) ||
            (def != nullptr && def->op == Op::Load)) {
          continue;
        }
        leader_[source] = phi.result.id;
        range.end = std::max(range.end, update.end);
        if (needsEvenDword(source)) evenPhis_[phi.result.id] = true;
      }
    }
  }

  void occupy(unsigned first, unsigned count, Position until) {
    busyUntil_.resize(std::max<size_t>(busyUntil_.size(), first + count));
    for (unsigned i = first; i < first + count; ++i) busyUntil_[i] = std::max(busyUntil_[i], until);
  }

  void keepLocalIds() {
    for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
      const Loop* outermost = &kernel_.loopOf(id);
      while (outermost->depth > 1) outermost = &kernel_.loops[outermost->parent];
      const Position until = ranges_.endOf(outermost->depth == 0 ? id : outermost->latch);
      for (const Inst* inst : kernel_.blocks[id].insts) {
        for (const Operand& source : inst->sources()) {
          if (source.kind != Kind::LocalId && inst->op != Op::LocalId) continue;
          occupy(layout_.localIdRegister(source.id) * layout_.registerDwords,
                 layout_.banks() * layout_.registerDwords, until);
        }
      }
    }
  }

  // Whether the value is there when the thread starts.
  bool placeInPayload(ValueId id) {
    const Inst* def = kernel_.values[id].def;
    if (def == nullptr) return false;
    const uint32_t index = def->source[0].id;
    if (def->op != Op::Input && def->op != Op::Header) return false;
    place_[id] = def->op == Op::Header
                     ? index
                     : layout_.payloadRegister() * layout_.registerDwords + index / 4;
    occupy(place_[id], 1, ranges_.of[id].end);
    return true;
  }

  unsigned findRoom(unsigned count, unsigned alignment, Position from) const {
    for (unsigned first = 0;; first += alignment) {
      unsigned i = first;
      while (i < first + count && (i >= busyUntil_.size() || busyUntil_[i] < from)) ++i;
      if (i == first + count) return first;
    }
  }

  void allocate(ValueId id) {
    const Range& range = ranges_.of[id];
    const Inst* load = kernel_.defOf(value(id), Op::Load);
    if (load == nullptr) {
      place_[id] = findRoom(1, needsEvenDword(id) ? 2 : 1, range.begin);
      occupy(place_[id], 1, range.end);
      return;
    }
    if (id != load->result.id) return;
    // Sharing a register with a load would make its neighbours wait for memory too.
    const unsigned stride = resultStride(*load);
    const unsigned count =
        std::max(std::bit_ceil(load->resultCount * stride), layout_.registerDwords);
    const unsigned first = findRoom(count, layout_.registerDwords, range.begin);
    for (unsigned i = 0; i < load->resultCount; ++i) {
      place_[id + i] = first + i * stride;
      occupy(first, count, ranges_.of[id + i].end);
    }
  }

  const Kernel& kernel_;
  const Layout& layout_;
  Ranges ranges_;
  std::vector<ValueId> leader_;
  std::vector<uint32_t> place_;
  std::vector<bool> evenPhis_;
  std::vector<Position> busyUntil_;  // for each dword
};

}  // namespace

unsigned countScalarRegisters(const Kernel& kernel, const Layout& layout) {
  return ScalarAllocator(kernel, layout).registers();
}

void allocateScalars(Kernel& kernel, Layout& layout) {
  const ScalarAllocator allocator(kernel, layout);
  layout.scalarRegisters = allocator.registers();
  kernel.forEachUse([&](Operand& operand, BlockId) { allocator.rewrite(operand); });
  for (Block& block : kernel.blocks) {
    for (Phi& phi : block.phis) allocator.rewrite(phi.result);
    for (Inst* inst : block.insts) allocator.rewrite(inst->result);
  }
  const auto isScalar = [](const Phi& phi) { return phi.result.kind == Kind::Scalar; };
  for (Block& block : kernel.blocks) {
    for (Edge& edge : block.edges) {
      std::vector<Move> moves;
      for (const Phi& phi : kernel.blocks[edge.target].phis) {
        if (isScalar(phi)) moves.push_back({phi.result, phi.sources[edge.index]});
      }
      edge.scalarCopies = sequence(std::move(moves));
    }
  }
  for (Block& block : kernel.blocks) std::erase_if(block.phis, isScalar);
}

}  // namespace zeppole::pass
