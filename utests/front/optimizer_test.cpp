// Random loads and stores through overlapping pointers must do the same with and without
// optimisation, which merges, moves and readdresses them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

constexpr size_t kItems = 8;
constexpr size_t kSlice = 256;  // the ints that belong to one work-item

class KernelWriter {
 public:
  explicit KernelWriter(unsigned seed) : random_(seed) {}

  // Every index stays between -24 and 80; `n` is 3 or so, and `minus` is -1.
  std::string kernel() {
    std::string body;
    for (int i = 0; i < 3; ++i) body += chance(2) ? loop() : statements();
    return fmt::format(R"(
      kernel void test(global int* first, global int* second, int n, uint minus) {{
        int i = get_global_id(0), k = 0;
        local int shared[{0} * 128];
        local int* l = shared + i * 128 + 32;
        global int* a = first + i * {1} + 64;
        global int* b = second + i * {1} + 65;
        global short* s = (global short*)a;
        global uchar* c = (global uchar*)b;
        int p[8] = {{i, 1, 2}};
        uint sum = i;
        for (int j = -32; j < 96; ++j) l[j] = j;
        {2}
        for (int j = -32; j < 96; ++j) sum = sum * 3 + l[j] + p[j & 7];
        a[-64] = sum;
      }})",
                       kItems, kSlice, body);
  }

 private:
  bool chance(unsigned oneIn) { return random_() % oneIn == 0; }
  std::string pick(const std::vector<std::string>& from) { return from[random_() % from.size()]; }

  std::string loop() {
    const std::string head =
        pick({"for (int k = 0; k < 2 * n + 1; ++k)", "for (uint k = 1; k < i; k += 2)",
              "for (int k = n; k > -2; --k)", "for (long k = 0; k < 7; k += n)",
              "for (int k = 0; k < 3; ++k)"});
    return head + "{" + statements() + "}\n";
  }

  std::string place(const std::string& array, const std::string& start) {
    const unsigned offset = random_() % 6;
    if (array == "p") return fmt::format("p[({} + {}) & 7]", start, offset);
    if (start == "minus") return fmt::format("{}[minus + {}]", array, offset + 1);
    if (chance(4)) return fmt::format("{}[(int)({}) + {} * n]", array, start, offset);
    return fmt::format("{}[(int)({}) + {}]", array, start, offset);
  }

  std::string statements() {
    const std::vector<std::string> arrays = {"a", "b", "s", "c", "l", "p"};
    const std::vector<std::string> starts = {"0",     "i",      "k",     "k * n",
                                             "k + i", "-2 * k", "minus", "(sum & 3)"};
    const std::vector<std::string> usedArrays = {pick(arrays), pick(arrays)};
    const std::vector<std::string> usedStarts = {pick(starts), pick(starts)};
    const bool onlyLoads = chance(3);
    std::string text;
    for (unsigned count = 2 + random_() % 14; count > 0; --count) {
      const std::string array = pick(usedArrays);
      const std::string where = place(array, usedStarts[chance(5)]);
      if (chance(12)) text += "if ((k + i) & 1) ";
      text += onlyLoads || chance(2) ? fmt::format("sum = sum * 5 + {};\n", where)
                                     : fmt::format("{} = sum + {};\n", where, count);
    }
    return text;
  }

  std::mt19937 random_;
};

std::vector<int> outcome(const std::string& source, const std::string& options) {
  std::vector<int> data(kItems * kSlice);
  std::iota(data.begin(), data.end(), 0x01020304);
  const Memory buffer = makeBuffer(data);
  run(makeKernel(build(source, options)), {{kItems}, {kItems}}, buffer, buffer, 3, ~0U);
  return readBuffer<int>(buffer);
}

TEST(Optimizer, KeepsWhatRandomAccessesDo) {
  static unsigned seed = 0;  // --gtest_repeat goes on with new ones
  for (int i = 0; i < 40; ++i) {
    const std::string source = KernelWriter(++seed).kernel();
    ASSERT_TRUE(outcome(source, "") == outcome(source, "-cl-opt-disable")) << source;
  }
}

}  // namespace
}  // namespace zeppole::test
