#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace zeppole::sim {

struct Range {
  uint64_t begin, end;
};

// A set of addresses, kept as ranges that neither overlap nor touch.
class RangeSet {
 public:
  void add(Range range) {
    auto it = ends_.lower_bound(range.begin);
    for (; it != ends_.end() && it->second <= range.end; it = ends_.erase(it)) {
      range = {std::min(range.begin, it->second), std::max(range.end, it->first)};
    }
    ends_.emplace_hint(it, range.end, range.begin);
  }

  // Adds what `other` holds of `range`.
  void addCommon(const RangeSet& other, Range range) {
    for (auto it = other.ends_.upper_bound(range.begin);
         it != other.ends_.end() && it->second < range.end; ++it) {
      add({std::max(range.begin, it->second), std::min(range.end, it->first)});
    }
  }

  bool overlaps(Range range) const {
    const auto it = ends_.upper_bound(range.begin);
    return it != ends_.end() && it->second < range.end;
  }

  bool empty() const { return ends_.empty(); }
  void clear() { ends_.clear(); }

 private:
  std::map<uint64_t, uint64_t> ends_;  // from a range's end to its beginning
};

}  // namespace zeppole::sim
