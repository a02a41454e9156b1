#include "backend/pass/parallel_copy.h"

#include <algorithm>

namespace zeppole::pass {
namespace {

using namespace ir;

Inst between(Op op, const Operand& to, const Operand& from) {
  Inst inst(op, Type::UD, {from.plain()});
  inst.result = to.plain();
  inst.resultCount = 1;
  inst.uniform = to.kind == Kind::Scalar;
  return inst;
}

}  // namespace

Inst makeCopy(const Operand& to, const Operand& from) { return between(Op::Copy, to, from); }

Inst makeSwap(const Operand& first, const Operand& second) {
  return between(Op::Swap, first, second);
}

std::vector<Inst> sequence(std::vector<Move> moves, const Operand& spare, const Operand& freeSlot) {
  std::vector<Inst> code;
  const auto readerOf = [&](const Operand& location) {
    return std::ranges::find_if(moves,
                                [&](const Move& move) { return move.from.sameSource(location); });
  };
  while (true) {
    std::erase_if(moves, [](const Move& move) { return move.to.sameSource(move.from); });
    if (moves.empty()) return code;
    const size_t before = moves.size();
    for (size_t i = moves.size(); i-- > 0;) {
      if (readerOf(moves[i].to) != moves.end()) continue;
      code.push_back(makeCopy(moves[i].to, moves[i].from));
      moves.erase(moves.begin() + i);
    }
    if (moves.size() != before) continue;

    // Only cycles are left, in which each location has one reader.
    Move& move = moves.back();
    Move& reader = *readerOf(move.to);
    if (!freeSlot.isNone() || move.to.kind == Kind::Memory || move.from.kind == Kind::Memory) {
      reader.from = freeSlot.isNone() ? spare : freeSlot;
      code.push_back(makeCopy(reader.from, move.to));
    } else {
      code.push_back(makeSwap(move.to, move.from));
      reader.from = move.from;
      moves.pop_back();
    }
  }
}

}  // namespace zeppole::pass
