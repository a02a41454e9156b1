#include "utests/kernels/random_statement.h"

#include <algorithm>

namespace zeppole::test::random {

Statement Statements::block(unsigned depth, unsigned length) {
  std::vector<Statement> statements;
  string text = "{\n";
  for (unsigned i = 0; i < length; ++i) text += statements.emplace_back(statement(depth)).text;
  return {text + "}\n", [=](State& s) {
            for (const Statement& next : statements) {
              if (const Flow flow = next(s); flow != Flow::Next) return flow;
            }
            return Flow::Next;
          }};
}
Statement Statements::nested(unsigned depth) { return block(depth + 1, 1 + below(4)); }

Statement Statements::statement(unsigned depth) {
  const bool uniform = chance(2);
  switch (below(depth == kDeepest ? 9 : 15)) {
    case 0: return leave(uniform);
    case 1: return storeToArray();
    case 2: return chance(2) ? storeVector() : storeThroughCall();
    case 3: return chance(2) ? storeByte() : atomicUpdate();
    case 9:
    case 10:
    case 11: return branch(depth, uniform);
    case 12:
    case 13: return loop(depth, uniform);
    case 14: return chance(2) ? choice(depth, uniform) : tangle(depth, uniform);
    default: break;
  }
  const unsigned target = below(variables_.size());
  const Expression value =
      expression(variables_[target].type, 1 + below(3), variables_[target].isUniform);
  return {"v" + to_string(target) + " = " + value.text + ";\n", [=](State& s) {
            s.variables[target] = value(s);
            return Flow::Next;
          }};
}

Statement Statements::storeToArray() {
  const Expression at = index(kArraySize, 1, chance(2));
  const Expression value = expression(arrayType_, 2, false);
  return {"array[" + at.text + "] = " + value.text + ";\n", [=](State& s) {
            s.array[at(s)] = value(s);
            return Flow::Next;
          }};
}

Statement Statements::storeVector() {
  const Expression at = index(kOutputs / 2, 1, chance(2));
  const Expression x = expression(kUlong, 1, chance(3));
  const Expression y = chance(4) ? x : expression(kUlong, 1, chance(3));
  return {"((global ulong2*)out)[" + at.text + "] ^= (ulong2)(" + x.text + ", " + y.text + ");\n",
          [=](State& s) {
            uint64_t* pair = &s.out[2 * at(s)];
            const uint64_t second = y(s);
            pair[0] ^= x(s);
            pair[1] ^= second;
            return Flow::Next;
          }};
}

// Through a pointer that may be either of two.
Statement Statements::storeByte() {
  const Expression test = condition(0, chance(2));
  const Expression at = index(32, 1, chance(2));
  const Expression value = expression(kUint, 1, false);
  const bool selects = chance(3);
  const string pointer =
      selects ? "(" + test.text + " ? (global uchar*)out + 32 : alias)" : "alias";
  return {pointer + "[" + at.text + "] = " + value.text + ";\n", [=](State& s) {
            const uint64_t byte = at(s) + (selects && test(s) ? 32 : 0);
            reinterpret_cast<uint8_t*>(s.out)[byte] = value(s);
            return Flow::Next;
          }};
}

// A function takes a generic pointer, which may be to private or to global memory.
Statement Statements::storeThroughCall() {
  const Expression test = condition(0, chance(2));
  const Expression at = index(kOutputs, 1, chance(2));
  const Expression value = expression(kUlong, 1, chance(3));
  return {"mix_in(" + test.text + " ? (ulong*)&spare : (ulong*)out + " + at.text + ", " +
              value.text + ");\n",
          [=](State& s) {
            uint64_t& place = test(s) ? s.spare : s.out[at(s)];
            place = place * 3 + value(s);
            return Flow::Next;
          }};
}

// Each place has one operation, so that the order of the work-items does not matter.
Statement Statements::atomicUpdate() {
  const Expression value = expression(kUlong, 1, chance(3));
  const auto update = [&](const string& call, const char* type, auto apply) {
    return Statement(call + ", (" + type + ")" + value.text + ");\n", [=](State& s) {
      apply(s, value(s));
      return Flow::Next;
    });
  };
  switch (below(5)) {
    case 0:
      return update("atom_add(totals", "ulong", [](State& s, uint64_t x) { s.totals[0] += x; });
    case 1:
      return update("atomic_xor((global uint*)(totals + 1)", "uint",
                    [](State& s, uint32_t x) { s.totals[1] ^= x; });
    case 2:
      return update("atomic_max((global uint*)(totals + 2)", "uint",
                    [](State& s, uint32_t x) { s.totals[2] = std::max<uint64_t>(s.totals[2], x); });
    case 3:
      return update("atomic_add((global uint*)(totals + 3)", "uint", [](State& s, uint32_t x) {
        s.totals[3] = static_cast<uint32_t>(s.totals[3] + x);
      });
    default:
      if (!meets_) return storeToArray();
      return update("atomic_sub(&tally", "uint", [](State& s, uint32_t x) { *s.tally -= x; });
  }
}

Statement Statements::leave(bool uniform) {
  const Expression test = condition(1, uniform);
  const Flow flow = mayBreak_   ? static_cast<Flow>(1 + below(chance(4) ? 3 : 2))
                    : chance(5) ? Flow::Return
                                : Flow::Next;
  const string words[] = {" {}\n", " break;\n", " continue;\n", " " + return_ + "\n"};
  return {"if " + test.text + words[static_cast<int>(flow)],
          [=](State& s) { return test(s) ? flow : Flow::Next; }};
}

Statement Statements::branch(unsigned depth, bool uniform) {
  const Expression test = condition(2, uniform);
  const Statement yes = nested(depth);
  const Statement no = chance(2) ? nested(depth) : block(depth, 0);
  return {"if " + test.text + yes.text + "else " + no.text,
          [=](State& s) { return test(s) ? yes(s) : no(s); }};
}

Statement Statements::loop(unsigned depth, bool uniform) {
  const Expression bound = index(4, 1, uniform);
  const string i = "i" + to_string(depth);
  const string n = "n" + to_string(depth);
  loops_.push_back(depth);
  const bool outer = std::exchange(mayBreak_, true);
  const Statement body = nested(depth);
  mayBreak_ = outer;
  loops_.pop_back();
  return {"for (uint " + n + " = " + bound.text + ", " + i + " = 0; " + i + " < " + n + "; ++" + i +
              ") " + body.text,
          [=](State& s) {
            const uint64_t end = bound(s);
            for (s.counters[depth] = 0; s.counters[depth] < end; ++s.counters[depth]) {
              const Flow flow = body(s);
              if (flow == Flow::Return) return flow;
              if (flow == Flow::Break) break;
            }
            return Flow::Next;
          }};
}

// Two bodies that cannot leave by break or continue.
std::pair<Statement, Statement> Statements::twoBodies(unsigned depth) {
  const bool outer = std::exchange(mayBreak_, false);
  std::pair<Statement, Statement> bodies{nested(depth), nested(depth)};
  mayBreak_ = outer;
  return bodies;
}

Statement Statements::choice(unsigned depth, bool uniform) {
  const Expression value = index(8, 1, uniform);
  const auto [first, second] = twoBodies(depth);
  return {"switch " + value.text + " {\ncase 0: case 5: " + first.text +
              "case 1: case 2: " + second.text + "}\n",
          [=](State& s) {
            const uint64_t chosen = value(s);
            const bool both = chosen == 0 || chosen == 5;
            if (both && first(s) == Flow::Return) return Flow::Return;
            return both || chosen == 1 || chosen == 2 ? second(s) : Flow::Next;
          }};
}

// A loop with two entries.
Statement Statements::tangle(unsigned depth, bool uniform) {
  const Expression skip = condition(1, uniform);
  const Expression bound = index(4, 1, chance(2));
  const auto [first, second] = twoBodies(depth);
  const string n = "n" + to_string(depth);
  const string label = "inside" + to_string(labels_++);
  return {"{ uint " + n + " = " + bound.text + ";\nif " + skip.text + " goto " + label +
              ";\ndo {\n" + first.text + label + ": " + second.text + "} while (" + n +
              "-- != 0); }\n",
          [=](State& s) {
            uint64_t left = bound(s);
            bool skipped = skip(s) != 0;
            do {
              if (!std::exchange(skipped, false) && first(s) == Flow::Return) return Flow::Return;
              if (second(s) == Flow::Return) return Flow::Return;
            } while (left-- != 0);
            return Flow::Next;
          }};
}

}  // namespace zeppole::test::random
