// A kernel is a row of steps that the whole group takes together: free code, in which each
// work-item goes its own way, and meetings, at which they exchange values.
#include "utests/kernels/random_kernel.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "utests/kernels/random_statement.h"

namespace zeppole::test {
namespace {

using namespace random;

using Group = std::vector<State>;
using Step = Code<void, Group>;

class Generator : Statements {
 public:
  explicit Generator(uint64_t seed) : Statements(seed), narrow_(seed % 7 == 0) {}

  RandomKernel run() {
    string text =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "void mix_in(ulong* place, ulong value) { *place = *place * 3 + value; }\n" +
        string(meets_ && narrow_ ? "__attribute__((intel_reqd_sub_group_size(8)))\n" : "") +
        "kernel void random(global ulong* out, global uchar* alias, global ulong* totals,\n"
        "                   global const uint* in, uint a, ulong b) {\n"
        "out += get_global_id(0) * " +
        to_string(kOutputs) +
        ";\n"
        "alias += get_global_id(0) * " +
        to_string(8 * kOutputs) + ";\n" + arrayType_.name + " array[" + to_string(kArraySize) +
        "] = {0};\nulong spare = 0;\n";
    if (meets_) {
      text += "local ulong shared[" + to_string(kLargestGroup) +
              "];\nlocal uint tally;\n"
              "if (get_local_id(0) == 0) tally = 0;\nbarrier(CLK_LOCAL_MEM_FENCE);\n";
    }
    std::vector<Step> steps;
    for (unsigned left = 3 + below(chance(4) ? 60 : 12); left != 0; --left)
      steps.push_back(declaration());
    for (unsigned left = meets_ ? 1 + below(3) : 0; left != 0; --left) steps.push_back(round());
    steps.push_back(ending());
    for (const Step& step : steps) text += step.text;

    return {text + "}\n", [=](const RandomLaunch& launch) {
              RandomResults results{
                  std::vector<uint64_t>(launch.groups * launch.groupSize * kOutputs),
                  std::vector<uint64_t>(kTotals)};
              for (size_t id = 0, item = 0; id < launch.groups; ++id) {
                uint32_t tally = 0;
                Group group;
                for (; group.size() < launch.groupSize; ++item) {
                  group.push_back({&launch, item, id, &results.out[item * kOutputs],
                                   results.totals.data(), &tally});
                }
                for (const Step& step : steps) step(group);
              }
              return results;
            }};
  }

 private:
  Step declaration() {
    const Variable variable{anyType(), chance(3)};
    const Expression value = expression(variable.type, 2, variable.isUniform);
    const string name = "v" + to_string(variables_.size());
    variables_.push_back(variable);
    return {string(variable.type.name) + " " + name + " = " + value.text + ";\n",
            [=](Group& group) {
              for (State& s : group) s.variables.push_back(value(s));
            }};
  }

  // Free code and a meeting, up to three times over.
  Step round() {
    const string label = "meeting" + to_string(rounds_++);
    return_ = "goto " + label + ";";
    const Statement body = block(0, 1 + below(3));
    const Step meet = meeting();
    const bool repeats = chance(2);
    return {string(repeats ? "for (uint r = 0; r <= (a + get_group_id(0)) % 3; ++r) " : "") +
                "{\n" + body.text + label + ": " + meet.text + "}\n",
            [=](Group& group) {
              const uint64_t last = repeats ? (group[0].launch->a + group[0].groupId) % 3 : 0;
              for (uint64_t r = 0; r <= last; ++r) {
                for (State& s : group) body(s);
                meet(group);
              }
            }};
  }

  Step meeting() {
    const Type type = chance(2) ? kUint : kUlong;
    const Expression value = expression(type, 1, chance(5));
    const Expression pick = expression(kUint, 1, chance(2));
    const unsigned target = below(variables_.size());
    const Type targetType = variables_[target].type;
    const string assign = "v" + to_string(target) + " = ";
    // `combine` gets the values of the sub-group or the group, and the work-item's place among
    // them.
    const auto make = [&](const string& text, bool wholeGroup, const auto& combine) {
      return Step(text, [=](Group& group) {
        std::vector<uint64_t> values;
        for (State& s : group) values.push_back(value(s));
        const size_t size = wholeGroup ? group.size() : group[0].launch->subGroupSize;
        for (size_t i = 0; i < group.size(); ++i) {
          const size_t first = i / size * size;
          const std::span<const uint64_t> peers(&values[first],
                                                std::min(size, group.size() - first));
          group[i].variables[target] =
              targetType.wrap(type.wrap(combine(group[i], peers, i - first)));
        }
      });
    };
    const auto picked = [=](State& s, std::span<const uint64_t> peers, size_t) {
      return peers[pick(s) % peers.size()];
    };
    const auto sumBefore = [](State&, std::span<const uint64_t> peers, size_t place) {
      return std::accumulate(peers.begin(), peers.begin() + place, uint64_t{0});
    };
    const auto largest = [](State&, std::span<const uint64_t> peers, size_t) {
      return std::ranges::max(peers);
    };
    switch (below(6)) {
      case 0:
        return make(assign + "sub_group_shuffle(" + value.text + ", " + pick.text +
                        " % get_sub_group_size());\n",
                    false, picked);
      case 1:
        return make(assign + "sub_group_scan_exclusive_add(" + value.text + ");\n", false,
                    sumBefore);
      case 2: return make(assign + "sub_group_reduce_max(" + value.text + ");\n", false, largest);
      case 3:
        return make(assign + "work_group_scan_exclusive_add(" + value.text + ");\n", true,
                    sumBefore);
      default: {
        const string barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n";
        return make("shared[get_local_id(0)] = " + value.text + ";\n" + barrier + assign +
                        type.cast("shared[" + pick.text + " % get_local_size(0)] + tally") + ";\n" +
                        barrier,
                    true, [=](State& s, auto peers, size_t place) {
                      return picked(s, peers, place) + *s.tally;
                    });
      }
    }
  }

  Step ending() {
    return_ = "return;";
    const Statement body = block(0, meets_ ? 1 + below(4) : 3 + below(8));
    string text = body.text + "out[0] += spare;\n";
    for (unsigned i = 0; i < variables_.size(); ++i) {
      text += "out[" + to_string(i % kOutputs) + "] += v" + to_string(i) + ";\n";
    }
    return {text, [=](Group& group) {
              for (State& s : group) {
                if (body(s) == Flow::Return) continue;
                s.out[0] += s.spare;
                for (unsigned i = 0; i < s.variables.size(); ++i)
                  s.out[i % kOutputs] += s.variables[i];
              }
            }};
  }

  bool narrow_;  // on Xe2, two such sub-groups share a thread
  unsigned rounds_ = 0;
};

}  // namespace

RandomKernel generateKernel(uint64_t seed) { return Generator(seed).run(); }

}  // namespace zeppole::test
