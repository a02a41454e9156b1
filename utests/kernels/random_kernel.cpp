#include "utests/kernels/random_kernel.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace zeppole::test {
namespace {

using std::string;
using std::to_string;

constexpr unsigned kArraySize = 8;
constexpr unsigned kDeepest = 4;

struct Type {
  const char* name;
  unsigned bits;
  bool isSigned;

  // A number of this type is held sign- or zero-extended.
  uint64_t wrap(uint64_t x) const {
    x <<= 64 - bits;
    return isSigned ? static_cast<int64_t>(x) >> (64 - bits) : x >> (64 - bits);
  }
  bool less(uint64_t x, uint64_t y) const {
    return isSigned ? static_cast<int64_t>(x) < static_cast<int64_t>(y) : x < y;
  }
  // Arithmetic in this cannot overflow.
  string carrier() const { return bits == 64 ? "(ulong)" : "(uint)"; }
  string cast(const string& text) const { return "(" + string(name) + ")(" + text + ")"; }
};

constexpr Type kTypes[] = {{"uint", 32, false},   {"int", 32, true},    {"uint", 32, false},
                           {"int", 32, true},     {"ulong", 64, false}, {"long", 64, true},
                           {"ushort", 16, false}, {"short", 16, true},  {"uchar", 8, false},
                           {"char", 8, true}};
constexpr Type kUint = kTypes[0];

struct State {
  WorkItem item;
  std::vector<uint64_t> variables;
  std::array<uint64_t, kDeepest + 1> counters{};
  std::array<uint64_t, kArraySize> array{};
  std::array<uint64_t, kOutputs> out{};
};

enum class Flow { Next, Break, Continue, Return };

template <typename Result>
struct Code {
  string text;
  // Shared, so that building a tree does not copy its branches.
  std::shared_ptr<std::function<Result(State&)>> model;

  Code(string source, std::function<Result(State&)> run)
      : text(std::move(source)), model(std::make_shared<decltype(run)>(std::move(run))) {}
  Result operator()(State& state) const { return (*model)(state); }
};
using Expression = Code<uint64_t>;
using Statement = Code<Flow>;

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  RandomKernel run() {
    string text =
        "kernel void random(global ulong* out, global const uint* in, uint a, ulong b) {\n"
        "out += get_global_id(0) * " +
        to_string(kOutputs) + ";\n";
    arrayType_ = anyType();
    text += string(arrayType_.name) + " array[" + to_string(kArraySize) + "] = {0};\n";
    std::vector<Expression> initial;
    const unsigned count = 3 + below(chance(4) ? 60 : 12);
    for (unsigned i = 0; i < count; ++i) {
      const Variable variable{anyType(), chance(3)};
      initial.push_back(expression(variable.type, 2, variable.isUniform));
      text +=
          string(variable.type.name) + " v" + to_string(i) + " = " + initial.back().text + ";\n";
      variables_.push_back(variable);
    }
    const Statement body = block(0, 3 + below(8));
    text += body.text;
    for (unsigned i = 0; i < count; ++i) {
      text += "out[" + to_string(i % kOutputs) + "] += v" + to_string(i) + ";\n";
    }
    return {text + "}\n", [=](const WorkItem& item) {
              State state{item};
              for (const Expression& value : initial) state.variables.push_back(value(state));
              if (body(state) == Flow::Return) return state.out;
              for (unsigned i = 0; i < count; ++i) state.out[i % kOutputs] += state.variables[i];
              return state.out;
            }};
  }

 private:
  struct Variable {
    Type type;
    bool isUniform;  // is given only uniform values, though perhaps on divergent paths
  };

  unsigned below(unsigned bound) { return random_() % bound; }
  bool chance(unsigned oneIn) { return below(oneIn) == 0; }
  Type anyType() { return kTypes[below(std::size(kTypes))]; }

  Expression constant() {
    const uint64_t edge = (uint64_t{1} << below(64)) - below(3);
    const uint64_t number = chance(2) ? below(40) - uint64_t{6} : chance(2) ? edge : random_();
    return {to_string(number) + "ul", [=](State&) { return number; }};
  }

  Expression leaf(bool uniform) {
    if (!variables_.empty() && !chance(4)) {
      const unsigned index = below(variables_.size());
      if (!uniform || variables_[index].isUniform) {
        return {"v" + to_string(index), [=](State& s) { return s.variables[index]; }};
      }
    }
    if (!loops_.empty() && chance(3)) {
      const unsigned depth = loops_[below(loops_.size())];
      return {"i" + to_string(depth), [=](State& s) { return s.counters[depth]; }};
    }
    switch (below(uniform ? 5 : 8)) {
      case 0: return {"a", [](State& s) { return s.item.a; }};
      case 1: return {"b", [](State& s) { return s.item.b; }};
      case 2: return {"get_group_id(0)", [](State& s) { return s.item.groupId; }};
      case 3:
      case 4: return constant();
      default: return {"get_global_id(0)", [](State& s) { return s.item.globalId; }};
    }
  }

  Expression expression(Type type, unsigned depth, bool uniform) {
    const Expression raw =
        depth == 0 || chance(6) ? leaf(uniform) : operation(anyType(), depth - 1, uniform);
    return {type.cast(raw.text), [=](State& s) { return type.wrap(raw(s)); }};
  }

  // From 0 to bound - 1, for a power of two.
  Expression index(unsigned bound, unsigned depth, bool uniform) {
    const Expression x = expression(kUint, depth, uniform);
    return {"(" + x.text + " & " + to_string(bound - 1) + ")",
            [=](State& s) { return x(s) & (bound - 1); }};
  }

  Expression condition(unsigned depth, bool uniform) {
    if (chance(3)) return index(2 << below(2), depth, uniform);
    if (depth != 0 && chance(4)) {
      const Expression x = condition(depth - 1, uniform);
      const Expression y = condition(depth - 1, uniform || chance(2));
      if (chance(2))
        return {"(" + x.text + " && " + y.text + ")", [=](State& s) { return x(s) && y(s); }};
      return {"(!" + x.text + " || " + y.text + ")", [=](State& s) { return !x(s) || y(s); }};
    }
    const Type type = anyType();
    const Expression x = expression(type, depth, uniform);
    const Expression y = expression(type, depth, uniform);
    if (chance(5))
      return {"(" + x.text + " != " + y.text + ")", [=](State& s) { return x(s) != y(s); }};
    if (chance(2))
      return {"(" + x.text + " < " + y.text + ")", [=](State& s) { return type.less(x(s), y(s)); }};
    return {"(" + x.text + " >= " + y.text + ")", [=](State& s) { return !type.less(x(s), y(s)); }};
  }

  Expression load(Type type, unsigned depth, bool uniform) {
    const unsigned size = type.bits / 8;
    const Expression at = index(kInputs * 4 / size, depth, uniform || chance(3));
    return {"((global const " + string(type.name) + "*)in)[" + at.text + "]", [=](State& s) {
              uint64_t bits = 0;
              std::copy_n(reinterpret_cast<const char*>(s.item.in) + at(s) * size, size,
                          reinterpret_cast<char*>(&bits));
              return type.wrap(bits);
            }};
  }

  Expression operation(Type type, unsigned depth, bool uniform) {
    const unsigned kind = below(24);
    if (kind < 2) return load(type, depth, uniform);
    if (kind == 2 && !uniform) {
      const Expression at = index(kArraySize, depth, chance(2));
      return {"array[" + at.text + "]", [=](State& s) { return s.array[at(s)]; }};
    }
    const Expression x = expression(type, depth, uniform);
    const Expression y = expression(type, depth, uniform || chance(3));
    const unsigned bits = type.bits;
    const auto make = [&](const string& text, auto compute) {
      return Expression(type.cast(text), [=](State& s) { return type.wrap(compute(x(s), y(s))); });
    };
    const auto infix = [&](const char* op, auto compute) {
      return make(type.carrier() + x.text + op + type.carrier() + y.text, compute);
    };
    const auto call = [&](const char* name, auto compute) {
      return make(name + ("(" + x.text + ", " + y.text + ")"), compute);
    };
    const string count = "(" + y.text + " & " + to_string(bits - 1) + ")";
    const uint64_t mask = ~uint64_t{0} >> (64 - bits);
    using U = uint64_t;
    using Wide = __int128;
    const auto exact = [=](U n) { return type.isSigned ? Wide{static_cast<int64_t>(n)} : Wide{n}; };
    const auto clamp = [=](Wide n) {
      const Wide most = type.isSigned ? mask >> 1 : mask;
      return static_cast<U>(std::clamp(n, type.isSigned ? -most - 1 : 0, most));
    };
    switch (kind) {
      case 3: return infix(" - ", std::minus<U>());
      case 4:
      case 5: return infix(" * ", std::multiplies<U>());
      case 6: return infix(" & ~", [](U p, U q) { return p & ~q; });
      case 7: return infix(" | ", std::bit_or<U>());
      case 8: return infix(" ^ ", std::bit_xor<U>());
      case 9:
        return make(type.carrier() + x.text + " << " + count,
                    [=](U p, U q) { return p << (q & (bits - 1)); });
      case 10:
        return make(x.text + " >> " + count,
                    [=](U p, U q) { return static_cast<U>(exact(p) >> (q & (bits - 1))); });
      case 11: {
        const bool remainder = chance(2);
        return make(x.text + (remainder ? " % " : " / ") + type.cast("(" + y.text + " & 63) + 1"),
                    [=](U p, U q) {
                      return static_cast<U>(remainder ? exact(p) % ((q & 63) + 1)
                                                      : exact(p) / ((q & 63) + 1));
                    });
      }
      case 12: return call("min", [=](U p, U q) { return type.less(p, q) ? p : q; });
      case 13: return call("add_sat", [=](U p, U q) { return clamp(exact(p) + exact(q)); });
      case 14: return call("sub_sat", [=](U p, U q) { return clamp(exact(p) - exact(q)); });
      case 15:
        return call("mul_hi", [=](U p, U q) {
          return static_cast<U>(static_cast<unsigned __int128>(exact(p)) * exact(q) >> bits);
        });
      case 16:
        return call("rotate", [=](U p, U q) {
          const unsigned by = q & (bits - 1);
          return by == 0 ? p : p << by | (p & mask) >> (bits - by);
        });
      case 17:
        return make("clz(" + x.text + ") + popcount(" + y.text + ")", [=](U p, U q) {
          return std::countl_zero(p & mask) - (64 - bits) + std::popcount(q & mask);
        });
      // Small enough for float to be exact.
      case 18:
        return make(
            "(int)(fabs((float)(char)" + x.text + ") * -(float)(uchar)" + y.text + " + 0.25f)",
            [](U p, U q) {
              return static_cast<int64_t>(
                  -std::abs(static_cast<int8_t>(p)) * static_cast<uint8_t>(q) + 0.25);
            });
      case 19:
      case 20: {
        const Expression test = condition(depth, uniform || chance(3));
        return {"(" + test.text + " ? " + x.text + " : " + y.text + ")",
                [=](State& s) { return test(s) ? x(s) : y(s); }};
      }
      default: return infix(" + ", std::plus<U>());
    }
  }

  Statement block(unsigned depth, unsigned length) {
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
  Statement nested(unsigned depth) { return block(depth + 1, 1 + below(4)); }

  Statement statement(unsigned depth) {
    const bool uniform = chance(2);
    switch (below(depth == kDeepest ? 9 : 15)) {
      case 0: return leave(uniform);
      case 1: return storeToArray();
      case 2: return storeVector();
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

  Statement storeToArray() {
    const Expression at = index(kArraySize, 1, chance(2));
    const Expression value = expression(arrayType_, 2, false);
    return {"array[" + at.text + "] = " + value.text + ";\n", [=](State& s) {
              s.array[at(s)] = value(s);
              return Flow::Next;
            }};
  }

  Statement storeVector() {
    const Expression at = index(kOutputs / 2, 1, chance(2));
    const Expression x = expression(kTypes[4], 1, chance(3));
    const Expression y = chance(4) ? x : expression(kTypes[4], 1, chance(3));
    return {"((global ulong2*)out)[" + at.text + "] ^= (ulong2)(" + x.text + ", " + y.text + ");\n",
            [=](State& s) {
              s.out[2 * at(s)] ^= x(s);
              s.out[2 * at(s) + 1] ^= y(s);
              return Flow::Next;
            }};
  }

  Statement leave(bool uniform) {
    const Expression test = condition(1, uniform);
    const Flow flow = mayBreak_   ? static_cast<Flow>(1 + below(chance(4) ? 3 : 2))
                      : chance(5) ? Flow::Return
                                  : Flow::Next;
    constexpr const char* kWords[] = {" {}\n", " break;\n", " continue;\n", " return;\n"};
    return {"if " + test.text + kWords[static_cast<int>(flow)],
            [=](State& s) { return test(s) ? flow : Flow::Next; }};
  }

  Statement branch(unsigned depth, bool uniform) {
    const Expression test = condition(2, uniform);
    const Statement yes = nested(depth);
    const Statement no = chance(2) ? nested(depth) : block(depth, 0);
    return {"if " + test.text + yes.text + "else " + no.text,
            [=](State& s) { return test(s) ? yes(s) : no(s); }};
  }

  Statement loop(unsigned depth, bool uniform) {
    const Expression bound = index(4, 1, uniform);
    const string i = "i" + to_string(depth);
    const string n = "n" + to_string(depth);
    loops_.push_back(depth);
    const bool outer = std::exchange(mayBreak_, true);
    const Statement body = nested(depth);
    mayBreak_ = outer;
    loops_.pop_back();
    return {"for (uint " + n + " = " + bound.text + ", " + i + " = 0; " + i + " < " + n + "; ++" +
                i + ") " + body.text,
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
  std::pair<Statement, Statement> twoBodies(unsigned depth) {
    const bool outer = std::exchange(mayBreak_, false);
    std::pair<Statement, Statement> bodies{nested(depth), nested(depth)};
    mayBreak_ = outer;
    return bodies;
  }

  Statement choice(unsigned depth, bool uniform) {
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
  Statement tangle(unsigned depth, bool uniform) {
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

  std::mt19937_64 random_;
  std::vector<Variable> variables_;
  std::vector<unsigned> loops_;  // the depths of the enclosing ones
  Type arrayType_ = kUint;
  bool mayBreak_ = false;
  unsigned labels_ = 0;
};

}  // namespace

RandomKernel generateKernel(uint64_t seed) { return Generator(seed).run(); }

}  // namespace zeppole::test
