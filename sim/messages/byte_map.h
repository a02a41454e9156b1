// A set of addresses, as one bit for each byte of the pages that have any.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>

namespace zeppole::sim {

class ByteMap {
 public:
  void clear() {
    pages_.clear();
    recent_ = {};
  }

  void add(uint64_t begin, uint64_t end) {
    while (begin < end) {
      const uint64_t count = std::min(end - begin, 64 - begin % 64);
      page(begin / kPageBytes)[begin % kPageBytes / 64] |= ~uint64_t{0} >> (64 - count)
                                                                               << begin % 64;
      begin += count;
    }
  }

  // Calls a function with the begin and end of each longest run, in rising order.
  void forEachRange(auto function) const {
    uint64_t begin = 0;
    uint64_t end = 0;
    for (const auto& [number, words] : pages_) {
      for (unsigned word = 0; word < words.size(); ++word) {
        for (uint64_t bits = words[word]; bits != 0; bits &= bits + (bits & -bits)) {
          const unsigned first = std::countr_zero(bits);
          const uint64_t at = number * kPageBytes + word * 64 + first;
          if (at != end) {
            if (end != 0) function(begin, end);
            begin = at;
          }
          end = at + std::countr_one(bits >> first);
        }
      }
    }
    if (end != 0) function(begin, end);
  }

 private:
  static constexpr uint64_t kPageBytes = 4096;
  using Page = std::array<uint64_t, kPageBytes / 64>;

  Page& page(uint64_t number) {
    auto& [cached, words] = recent_[number % recent_.size()];
    if (words == nullptr || cached != number) {
      cached = number;
      words = &pages_[number];
    }
    return *words;
  }

  std::map<uint64_t, Page> pages_;
  std::array<std::pair<uint64_t, Page*>, 61> recent_{};
};

}  // namespace zeppole::sim
