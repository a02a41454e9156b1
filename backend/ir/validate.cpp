// Checks what kernel.h promises of a kernel in SSA form.
#include <fmt/format.h>

#include <stdexcept>

#include "backend/ir/kernel.h"

namespace zeppole::ir {
namespace {

class Validator {
 public:
  explicit Validator(const Kernel& kernel) : kernel_(kernel), defined_(kernel.values.size()) {}

  void run() {
    for (block_ = 0; block_ < kernel_.blocks.size(); ++block_) {
      checkEdges();
      checkBody();
    }
    for (block_ = 0; block_ < kernel_.blocks.size(); ++block_) {
      const Block& block = kernel_.blocks[block_];
      for (const Phi& phi : block.phis) {
        require(phi.sources.size() == block.preds.size(), "a phi needs a source for each edge");
        for (size_t i = 0; i < phi.sources.size(); ++i) {
          checkUse(phi.sources[i], block.preds[i]);
          require(kernel_.isVarying(phi.result) || !kernel_.isVarying(phi.sources[i]),
                  "a uniform phi has a per-lane source");
        }
      }
    }
  }

 private:
  void require(bool holds, std::string_view rule) const {
    if (!holds) throw std::logic_error(fmt::format("b{}: {}\n{}", block_, rule, print(kernel_)));
  }

  void checkEdges() const {
    const Block& block = kernel_.blocks[block_];
    require(block.edges.empty() == (block_ + 1 == kernel_.blocks.size()),
            "the last block alone ends the thread");
    for (const Edge& edge : block.edges) {
      const Loop& loop = kernel_.loopOf(edge.target);
      require(kernel_.blocks[edge.target].preds[edge.index] == block_, "an edge has a wrong index");
      require(edge.target > block_ || (loop.header == edge.target && loop.latch == block_),
              "only a latch branches back");
      require(loop.contains(block_) || (edge.target == loop.header && block_ + 1 == loop.header),
              "a loop is entered only from the block before it");
    }
  }

  void checkBody() {
    const Block& block = kernel_.blocks[block_];
    for (const Phi& phi : block.phis) define(phi.result.id, nullptr);
    for (const Inst* inst : block.insts) {
      require(info(inst->op).has(kTerminator) == (inst == block.insts.back()),
              "a terminator ends each block");
      for (const Operand& source : inst->sources()) {
        checkUse(source, block_);
        require(!inst->uniform || !kernel_.isVarying(source) || info(inst->op).has(kCrossLane),
                "a uniform instruction reads a per-lane value");
      }
      for (unsigned i = 0; i < inst->resultCount; ++i) define(inst->resultId(i), inst);
    }
  }

  void define(ValueId id, const Inst* def) {
    require(!defined_[id], "a value is defined twice");
    require(kernel_.values[id].def == def && kernel_.values[id].block == block_,
            "a value's record is stale");
    defined_[id] = true;
  }

  void checkUse(const Operand& operand, BlockId block) const {
    if (!operand.isValue()) return;
    require(defined_[operand.id] && kernel_.dominates(kernel_.values[operand.id].block, block),
            "a use is not dominated by its definition");
  }

  const Kernel& kernel_;
  std::vector<bool> defined_;
  BlockId block_ = 0;
};

}  // namespace

void validate(const Kernel& kernel) { Validator(kernel).run(); }

}  // namespace zeppole::ir
