#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace zeppole::sim {

// Ends an ioctl with an errno. --trace prints the reason.
struct Refusal {
  int error;
  const char* reason;
};

inline void require(bool condition, int error, const char* reason) {
  if (!condition) [[unlikely]] {
    throw Refusal{error, reason};
  }
}

// For padding and reserved fields, which may be arrays.
template <class... Fields>
void requireZero(const Fields&... fields) {
  constexpr uint8_t kZeros[32]{};
  require((... && (std::memcmp(&fields, kZeros, sizeof fields) == 0)), EINVAL,
          "a reserved field is not zero");
}

// An answer of varying length, made of structures laid end to end.
struct Answer {
  template <class... Values>
  void add(const Values&... values) {
    (bytes.insert(bytes.end(), reinterpret_cast<const uint8_t*>(&values),
                  reinterpret_cast<const uint8_t*>(&values) + sizeof values),
     ...);
  }
  void addMask(uint64_t mask, size_t size) {
    for (; size-- > 0; mask >>= 8) bytes.push_back(mask);
  }

  std::vector<uint8_t> bytes;
};

// An array in the caller's memory. Of the bad pointers, only null is caught.
template <class Element>
std::span<Element> userArray(uint64_t pointer, size_t count) {
  require(pointer != 0 || count == 0, EFAULT, "null pointer");
  return {reinterpret_cast<Element*>(pointer), count};
}

template <class Value>
Value& userValue(uint64_t pointer) {
  return userArray<Value>(pointer, 1)[0];
}

}  // namespace zeppole::sim
