// OpenCL's scalar types as data, so that one test covers them all. Values travel as their bits, and
// are reasoned about as long doubles, which hold every one of them exactly.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace zeppole::test {

using Real = long double;
using Column = std::vector<uint64_t>;

struct Type {
  std::string name;
  int bits;
  bool isSigned = true;
  int precision = 0;  // of a floating-point type

  bool isFloat() const { return precision != 0; }
  Real value(uint64_t pattern) const;
  // The bits of a value that the type holds; an integer wraps.
  uint64_t pattern(Real value) const;
  uint64_t wrap(__int128 value) const;
  Real lowest() const;
  Real highest() const;
  // The distance between floats at `value`.
  Real ulp(Real value) const;
  // The float in the direction of `mode`: 'e'ven, 'z'ero, 'p'ositive or 'n'egative.
  Real round(Real value, char mode) const;
  // Whether two patterns are equal, or both NaN.
  bool same(uint64_t a, uint64_t b) const;

  friend std::ostream& operator<<(std::ostream& out, const Type& type) { return out << type.name; }
};

inline const Type kHalf{"half", 16, true, 11};
inline const Type kFloat{"float", 32, true, 24};
inline const Type kDouble{"double", 64, true, 53};
inline const Type kInt{"int", 32};
inline const std::vector<Type> kIntegers = {
    {"char", 8}, {"uchar", 8, false}, {"short", 16}, {"ushort", 16, false},
    kInt,        {"uint", 32, false}, {"long", 64},  {"ulong", 64, false}};

// The floating-point types that the device offers.
std::vector<Type> floatTypes();
bool offers(const std::string& extension);

Real roundToWhole(Real value, char mode);

struct Operand {
  Type type;
  Column values;
};

// Columns that start with every pair of the types' edge cases, and go on at random. The seed moves
// on with each call, so --gtest_repeat checks more.
std::vector<Operand> operandsOf(const std::vector<Type>& types, size_t randomCount);

struct Expression {
  Type type;
  std::string text;  // over x, y and z; also `other` and `whole` to point at, and AS to cast
};

// Evaluates each expression on the device for each row of operands, `width` rows to a vector.
std::vector<Column> evaluate(const std::vector<Expression>& expressions,
                             const std::vector<Operand>& operands, const std::string& options = "",
                             int width = 1);

// "x=0x1p+0 y=3", for a message.
std::string describe(const std::vector<Operand>& operands, size_t row);
std::string describe(Real value);

}  // namespace zeppole::test
