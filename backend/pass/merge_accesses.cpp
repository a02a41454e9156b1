// Joins accesses to consecutive bytes of one base into one message. Loads move up to the first of
// them and stores down to the last, neither past an access that may touch the same memory.
#include <algorithm>
#include <utility>

#include "backend/ir/builder.h"
#include "backend/pass/dependences.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Further apart, the values would be live for too long.
constexpr size_t kReach = 64;

int sizeOf(const Inst& access) {
  if (access.access.bytes != 0) return access.access.bytes;
  return 4 * (access.op == Op::Load ? access.resultCount : payloadOf(access).size());
}

bool isCandidate(const Inst& inst) {
  const Access& access = inst.access;
  return (inst.op == Op::Load || (inst.op == Op::Store && access.bytes == 0)) &&
         !access.isVolatile && (access.space == Space::Surface || access.space == Space::Local);
}

bool areAlike(const Inst& a, const Inst& b) {
  return a.op == b.op && a.source[0].sameSource(b.source[0]) && a.access.space == b.access.space &&
         a.access.surface == b.access.surface && (a.access.bytes == 0) == (b.access.bytes == 0);
}

bool fitsOneMessage(const Inst& access, int size) {
  if (access.access.bytes != 0) return size == 2 || size == 4;
  // A long block may read on past its last dword, which only a surface allows.
  return size <= (access.uniform && access.access.space == Space::Surface ? 32 : 16);
}

class Merger {
 public:
  explicit Merger(Kernel& kernel)
      : kernel_(kernel), builder_(kernel), replacement_(kernel.values.size()) {}

  void run() {
    for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
      builder_.setBlock(id);
      pending_ = std::exchange(kernel_.blocks[id].insts, {});
      for (size_t index = 0; index < pending_.size(); ++index) {
        if (pending_[index] != nullptr && isCandidate(*pending_[index])) merge(index);
        if (pending_[index] != nullptr) kernel_.blocks[id].insts.push_back(pending_[index]);
      }
    }
    kernel_.replaceUses(replacement_);
  }

 private:
  struct Run {
    std::vector<size_t> members;
    int begin = 0;
    int end = 0;
  };

  // The accesses from `first` on that may be reordered with it and with all between.
  std::vector<size_t> findPartners(size_t first) const {
    const Inst& leader = *pending_[first];
    std::vector<size_t> partners;
    for (size_t index = first + 1; index < std::min(first + kReach, pending_.size()); ++index) {
      const Inst* inst = pending_[index];
      if (inst == nullptr || !info(inst->op).has(kMessage)) continue;
      if (isCandidate(*inst) && areAlike(leader, *inst)) {
        const auto overlaps = [&](size_t other) {
          const Inst& earlier = *pending_[other];
          return inst->access.offset - int64_t{earlier.access.offset} < sizeOf(earlier) &&
                 earlier.access.offset - int64_t{inst->access.offset} < sizeOf(*inst);
        };
        if (leader.op == Op::Store && (overlaps(first) || std::ranges::any_of(partners, overlaps)))
          break;
        partners.push_back(index);
      } else if (mayConflict(leader, *inst)) {
        break;
      }
    }
    return partners;
  }

  // Offsets count from that of the first access.
  int offsetOf(size_t index, size_t first) const {
    return static_cast<int>(static_cast<uint32_t>(pending_[index]->access.offset) -
                            pending_[first]->access.offset);
  }

  Run findRun(size_t first) const {
    std::vector<size_t> partners = findPartners(first);
    Run run{{first}, 0, sizeOf(*pending_[first])};
    Run best = run;
    for (auto next = partners.begin(); next != partners.end();) {
      const int begin = offsetOf(*next, first);
      const int end = begin <= run.end ? begin + sizeOf(*pending_[*next]) : 0;
      const int size = std::max(end, run.end) - std::min(begin, run.begin);
      // Three bytes are no message, but may become four.
      if (begin > run.end || end < run.begin ||
          !fitsOneMessage(*pending_[first], size == 3 ? 4 : std::max(size, 2))) {
        ++next;
        continue;
      }
      run.members.push_back(*next);
      run.begin = std::min(begin, run.begin);
      run.end = run.begin + size;
      if (size != 3) best = run;
      partners.erase(next);
      next = partners.begin();
    }
    return best;
  }

  void merge(size_t first) {
    const Run run = findRun(first);
    if (run.members.size() == 1) return;
    Inst merged = *pending_[first];
    merged.access.offset =
        static_cast<int32_t>(static_cast<uint32_t>(merged.access.offset) + run.begin);
    const unsigned size = run.end - run.begin;
    if (merged.op == Op::Store) {
      merged.sourceCount = 1 + size / 4;
      for (size_t member : run.members) {
        std::ranges::copy(pending_[member]->sources().subspan(1),
                          &merged.source[1 + (offsetOf(member, first) - run.begin) / 4]);
      }
    } else {
      mergeLoads(merged, run, first);
    }
    for (size_t member : run.members) pending_[member] = nullptr;
    if (merged.op == Op::Store) pending_[std::ranges::max(run.members)] = kernel_.keep(merged);
  }

  void mergeLoads(Inst merged, const Run& run, size_t first) {
    const unsigned size = run.end - run.begin;
    const ValueInfo original = kernel_.values[merged.result.id];
    merged.resultCount = (size + 3) / 4;
    if (merged.access.bytes != 0) merged.access.bytes = size;
    Inst* placed = builder_.append(merged);
    placed->uniform = merged.uniform;
    for (unsigned i = 0; i < placed->resultCount; ++i) {
      kernel_.values[placed->resultId(i)].uniformity = original.uniformity;
    }
    for (size_t member : run.members) {
      const Inst& load = *pending_[member];
      const unsigned offset = offsetOf(member, first) - run.begin;
      for (unsigned i = 0; i < load.resultCount; ++i) {
        replacement_[load.resultId(i)] =
            builder_.shr(value(placed->resultId(offset / 4 + i)), immediate(offset % 4 * 8));
      }
    }
  }

  Kernel& kernel_;
  Builder builder_;
  std::vector<Operand> replacement_;
  std::vector<Inst*> pending_;
};

}  // namespace

void mergeAccesses(Kernel& kernel) { Merger(kernel).run(); }

}  // namespace zeppole::pass
