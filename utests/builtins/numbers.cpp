#include "utests/builtins/numbers.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <random>

#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

int maxExponent(const Type& type) { return (1 << (type.bits - type.precision - 1)) - 1; }

Column edgeCases(const Type& type) {
  Column cases;
  if (!type.isFloat()) {
    for (const Real value : {0.L, 1.L, 2.L, 3.L, -1.L, -2.L, -7.L, 31.L, 127.L, type.lowest(),
                             type.lowest() + 1, type.highest(), type.highest() - 1}) {
      cases.push_back(type.pattern(value));
    }
    return cases;
  }
  const Real tiny = type.ulp(0);
  const Real normal = std::ldexp(tiny, type.precision - 1);
  for (const Real value : {0.L,
                           tiny,
                           normal - tiny,
                           normal,
                           0.25L,
                           0.5L,
                           1 - type.ulp(0.5),
                           1.L,
                           1 + type.ulp(1),
                           1.5L,
                           2.L,
                           2.5L,
                           3.L,
                           40.5L,
                           128.L,
                           0x1p31L,
                           0x1p32L,
                           0x1p63L,
                           0x1p64L,
                           type.highest(),
                           HUGE_VALL}) {
    cases.insert(cases.end(), {type.pattern(value), type.pattern(-value)});
  }
  cases.push_back(type.pattern(NAN));
  return cases;
}

// Any bits, or a magnitude at which functions do something of interest.
uint64_t randomValue(const Type& type, std::mt19937_64& random) {
  const uint64_t bits = random();
  if (!type.isFloat()) {
    return type.wrap(random() % 3 == 0 ? bits : static_cast<int64_t>(bits) >> random() % 64);
  }
  const Real fraction = std::ldexp(static_cast<Real>(static_cast<int64_t>(bits)), -63);
  switch (random() % 8) {
    case 0:
    case 1: return type.wrap(bits);
    case 2: return type.pattern(1 + std::ldexp(fraction, -static_cast<int>(random() % 20)));
    case 3: return type.pattern(std::ldexp(fraction, static_cast<int>(random() % 100) - 32));
    case 4: return type.pattern(std::round(std::ldexp(fraction, random() % 9)) / 2);
    default: return type.pattern(std::ldexp(fraction, random() % 9));
  }
}

std::string bitsType(const Type& type) {
  return kIntegers[2 * std::countr_zero(type.bits / 8U) + 1].name;
}

}  // namespace

Real Type::value(uint64_t pattern) const {
  if (!isFloat()) {
    const int spare = 64 - bits;
    return isSigned ? static_cast<Real>(static_cast<int64_t>(pattern << spare) >> spare) : pattern;
  }
  if (bits == 16)
    return static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(pattern)));
  if (bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(pattern));
  return std::bit_cast<double>(pattern);
}

uint64_t Type::pattern(Real value) const {
  if (!isFloat()) return wrap(static_cast<__int128>(value));
  const auto rounded = static_cast<double>(round(value, 'e'));
  if (bits == 16)
    return std::bit_cast<uint16_t>(static_cast<_Float16>(static_cast<float>(rounded)));
  if (bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(rounded));
  return std::bit_cast<uint64_t>(rounded);
}

uint64_t Type::wrap(__int128 value) const {
  return static_cast<uint64_t>(value) & (~0ULL >> (64 - bits));
}

Real Type::highest() const {
  if (!isFloat()) return std::ldexp(1.L, bits - isSigned) - 1;
  return std::ldexp(2 - std::ldexp(1.L, 1 - precision), maxExponent(*this));
}

Real Type::lowest() const { return isFloat() ? -highest() : isSigned ? -highest() - 1 : 0; }

Real Type::ulp(Real value) const {
  const int limit = maxExponent(*this);
  return std::ldexp(1.L, std::min(std::max(std::ilogb(value), 1 - limit), limit) + 1 - precision);
}

Real roundToWhole(Real value, char mode) {
  return mode == 'e'   ? std::rint(value)
         : mode == 'z' ? std::trunc(value)
         : mode == 'p' ? std::ceil(value)
                       : std::floor(value);
}

Real Type::round(Real value, char mode) const {
  if (!std::isfinite(value)) return value;
  const Real rounded = roundToWhole(value / ulp(value), mode) * ulp(value);
  if (std::abs(rounded) <= highest()) return rounded;
  const bool outwards = mode == 'e' || mode == (value > 0 ? 'p' : 'n');
  return std::copysign(outwards ? HUGE_VALL : highest(), value);
}

bool Type::same(uint64_t a, uint64_t b) const {
  return a == b || (std::isnan(value(a)) && std::isnan(value(b)));
}

bool offers(const std::string& extension) {
  const auto list = info<std::string>(clGetDeviceInfo, gpu().device, CL_DEVICE_EXTENSIONS);
  return (list + ' ').find(extension + ' ') != std::string::npos;
}

std::vector<Type> floatTypes() {
  std::vector<Type> types{kFloat};
  if (offers("cl_khr_fp16")) types.push_back(kHalf);
  if (offers("cl_khr_fp64")) types.push_back(kDouble);
  return types;
}

std::vector<Operand> operandsOf(const std::vector<Type>& types, size_t randomCount) {
  static uint64_t seed = 0;
  std::mt19937_64 random(++seed);
  const size_t pairs =
      edgeCases(types[0]).size() * (types.size() > 1 ? edgeCases(types[1]).size() : 1);
  // Every vector width divides 48.
  const size_t rows = (pairs + randomCount + 47) / 48 * 48;
  std::vector<Operand> operands;
  for (const Type& type : types) {
    const Column edges = edgeCases(type);
    const size_t place = operands.size();
    const size_t period = place == 1 ? edgeCases(types[0]).size() : 1;
    Column values(rows);
    for (size_t row = 0; row < rows; ++row) {
      values[row] = row >= pairs ? randomValue(type, random)
                                 : edges[(place < 2 ? row / period : random()) % edges.size()];
    }
    operands.push_back({type, std::move(values)});
  }
  return operands;
}

std::vector<Column> evaluate(const std::vector<Expression>& expressions,
                             const std::vector<Operand>& operands, const std::string& options,
                             int width) {
  const size_t rows = operands[0].values.size();
  const std::string n = width == 1 ? "" : std::to_string(width);
  std::string source = fmt::format(R"(
    #ifdef cl_khr_fp16
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #endif
    #define vload(i, p) (p)[i]
    #define vstore(value, i, p) (p)[i] = value
    #define AS as_{0}{1}
    typedef {0}{1} T;
    kernel void evaluate(global ulong* out, global const ulong* in) {{
      size_t i = get_global_id(0);
      T other;
      int{1} whole;
    )",
                                   operands[0].type.name, n);
  Column in;
  for (size_t k = 0; k < operands.size(); ++k) {
    const Type& type = operands[k].type;
    source += fmt::format("{0}{1} {2} = as_{0}{1}(convert_{3}{1}(vload{1}(i, in + {4})));\n",
                          type.name, n, "xyz"[k], bitsType(type), k * rows);
    in.insert(in.end(), operands[k].values.begin(), operands[k].values.end());
  }
  for (size_t k = 0; k < expressions.size(); ++k) {
    const auto& [type, text] = expressions[k];
    source += fmt::format("vstore{0}(convert_ulong{0}(as_{1}{0}(({2}{0})({3}))), i, out + {4});\n",
                          n, bitsType(type), type.name, text, k * rows);
  }
  Column out(expressions.size() * rows);
  run(makeKernel(build(source + "}", options)), {rows / width}, out, std::as_const(in));
  std::vector<Column> columns;
  for (auto first = out.begin(); first != out.end(); first += rows)
    columns.emplace_back(first, first + rows);
  return columns;
}

std::string describe(Real value) { return fmt::format("{0} ({0:a})", static_cast<double>(value)); }

std::string describe(const std::vector<Operand>& operands, size_t row) {
  std::string text;
  for (size_t k = 0; k < operands.size(); ++k) {
    const auto& [type, values] = operands[k];
    text += fmt::format(" {}=({}){} [{:#x}]", "xyz"[k], type.name,
                        static_cast<double>(type.value(values[row])), values[row]);
  }
  return text;
}

}  // namespace zeppole::test
