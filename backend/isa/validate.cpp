#include "backend/isa/validate.h"

#include <array>

#include "backend/isa/encoding.h"
#include "backend/isa/rules/control.h"
#include "backend/isa/rules/errata.h"
#include "backend/isa/rules/regions.h"
#include "backend/isa/rules/sends.h"
#include "backend/isa/rules/types.h"

namespace zeppole::isa {
namespace {

using namespace rules;

constexpr Rule kLast[] = {{"encoding", "every value fits its field", kAll,
                           [](S s) { return !isEncodable(s.device, s.inst); }}};

template <size_t... kSizes>
constexpr auto joined(const Rule (&... tables)[kSizes]) {
  std::array<Rule, (kSizes + ...)> all{};
  auto next = all.begin();
  ((next = std::ranges::copy(tables, next).out), ...);
  return all;
}

constexpr std::array kRules = joined(kControl, kTypeRules, kRegions, kSends, kErrata, kLast);

// Expanded over the table, so that each rule is a direct call that the compiler can inline.
template <size_t... kIndices>
const Rule* firstBroken(S s, std::index_sequence<kIndices...> /*indices*/) {
  const unsigned format = bit(s.inst.format());
  const Rule* broken = nullptr;
  const auto check = [&]<size_t kIndex>() {
    if ((kRules[kIndex].formats & format) != 0 && kRules[kIndex].isBroken(s)) {
      broken = &kRules[kIndex];
    }
    return broken != nullptr;
  };
  (check.template operator()<kIndices>() || ...);
  return broken;
}

}  // namespace

const Rule* validate(const Device& device, const Inst& inst) {
  return firstBroken(Subject(device, inst), std::make_index_sequence<std::size(kRules)>());
}

std::span<const Rule> allRules() { return kRules; }

}  // namespace zeppole::isa
