// A predicated comparison leaves the flag bits of the other lanes alone. So `a && b` is a, then b
// where the flag is set, and `a || b` is a, then b where it is clear: the logic itself is free.
#include <algorithm>
#include <utility>

#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Bounds the search for each chain.
constexpr size_t kLongestSpan = 32;

class Chainer {
 public:
  Chainer(Kernel& kernel, const std::vector<uint32_t>& uses) : kernel_(kernel), uses_(uses) {}

  void run() {
    for (Block& block : kernel_.blocks) {
      for (size_t index = 0; index < block.insts.size(); ++index) {
        const Inst& root = *block.insts[index];
        if ((root.op == Op::And || root.op == Op::Or) && root.resultCount == 0)
          chain(block.insts, index);
      }
      std::erase(block.insts, nullptr);
    }
  }

 private:
  // Collects a tree of one operation whose leaves are comparisons, none with another use.
  bool collect(const Inst& node) {
    return std::ranges::all_of(node.sources(), [&](const Operand& source) {
      Inst* def = kernel_.defOf(source);
      if (def == nullptr || !source.isPlain() || uses_[source.id] != 1) return false;
      members_.push_back(def);
      return def->op == Op::Compare ||
             (def->op == node.op && members_.size() < kLongestSpan && collect(*def));
    });
  }

  void chain(std::vector<Inst*>& insts, size_t end) {
    const Inst& root = *insts[end];
    members_.clear();
    if (!collect(root)) return;
    const auto isMember = [&](const Inst* inst) {
      return std::ranges::find(members_, inst) != members_.end();
    };
    size_t begin = end;
    for (size_t left = members_.size(); left != 0;) {
      if (begin == 0 || end - begin == kLongestSpan) return;
      const Inst* inst = insts[--begin];
      if (inst == nullptr) continue;
      if (isMember(inst)) {
        --left;
      } else if (inst->flag == root.flag) {
        return;
      }
    }

    Chain link = Chain::None;
    for (size_t index = begin; index < end; ++index) {
      if (!isMember(insts[index])) continue;
      if (insts[index]->op != Op::Compare) {
        insts[index] = nullptr;
        continue;
      }
      Inst& compare = *insts[index];
      compare.resultCount = 0;
      compare.result = {};
      compare.flag = root.flag;
      compare.uniform = root.uniform;
      compare.fillsFlag = root.fillsFlag;
      compare.chain = std::exchange(link, root.op == Op::And ? Chain::IfSet : Chain::IfClear);
    }
    insts[end] = nullptr;
  }

  Kernel& kernel_;
  const std::vector<uint32_t>& uses_;
  std::vector<Inst*> members_;
};

}  // namespace

void chainCompares(Kernel& kernel, const std::vector<uint32_t>& uses) {
  Chainer(kernel, uses).run();
}

}  // namespace zeppole::pass
