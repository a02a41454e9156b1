// Random OpenCL C expressions, each with a function that gives its value for one work-item.
#pragma once

#include <array>
#include <memory>
#include <random>
#include <utility>

#include "utests/kernels/random_kernel.h"

namespace zeppole::test::random {

using std::string;
using std::to_string;

inline constexpr unsigned kArraySize = 8;
inline constexpr unsigned kDeepest = 4;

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

inline constexpr Type kTypes[] = {{"uint", 32, false},   {"int", 32, true},    {"uint", 32, false},
                                  {"int", 32, true},     {"ulong", 64, false}, {"long", 64, true},
                                  {"ushort", 16, false}, {"short", 16, true},  {"uchar", 8, false},
                                  {"char", 8, true}};
inline constexpr Type kUint = kTypes[0];
inline constexpr Type kUlong = kTypes[4];

struct State {
  const RandomLaunch* launch = nullptr;
  uint64_t globalId = 0;
  uint64_t groupId = 0;
  uint64_t* out = nullptr;
  uint64_t* totals = nullptr;
  uint32_t* tally = nullptr;  // the group's, in local memory
  std::vector<uint64_t> variables;
  std::array<uint64_t, kDeepest + 1> counters{};
  std::array<uint64_t, kArraySize> array{};
  uint64_t spare = 0;  // a private variable whose address is taken
};

template <typename Result, typename Subject = State>
struct Code {
  string text;
  // Shared, so that building a tree does not copy its branches.
  std::shared_ptr<std::function<Result(Subject&)>> model;

  Code(string source, std::function<Result(Subject&)> run)
      : text(std::move(source)), model(std::make_shared<decltype(run)>(std::move(run))) {}
  Result operator()(Subject& subject) const { return (*model)(subject); }
};
using Expression = Code<uint64_t>;

class Expressions {
 protected:
  struct Variable {
    Type type;
    bool isUniform;  // is given only uniform values, though perhaps on divergent paths
  };

  explicit Expressions(uint64_t seed) : random_(seed) {}

  unsigned below(unsigned bound) { return random_() % bound; }
  bool chance(unsigned oneIn) { return below(oneIn) == 0; }
  Type anyType() { return kTypes[below(std::size(kTypes))]; }

  Expression expression(Type type, unsigned depth, bool uniform);
  // From 0 to bound - 1, for a power of two.
  Expression index(unsigned bound, unsigned depth, bool uniform);
  Expression condition(unsigned depth, bool uniform);

  std::vector<Variable> variables_;
  std::vector<unsigned> loops_;  // the depths of the enclosing ones

 private:
  Expression constant();
  Expression leaf(bool uniform);
  Expression load(Type type, unsigned depth, bool uniform);
  Expression real(const Expression& x, const Expression& y);
  template <class Real, class Bits>
  Expression rounded(const char* name, Type type, const Expression& x, const Expression& y);
  Expression vector(Type type, const Expression& x, const Expression& y, bool uniform);
  Expression operation(Type type, unsigned depth, bool uniform);

  std::mt19937_64 random_;
};

}  // namespace zeppole::test::random
