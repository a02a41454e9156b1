#pragma once

#include <cerrno>
#include <cstdint>
#include <span>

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
