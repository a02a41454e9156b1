#pragma once

#include <dlfcn.h>

#include <atomic>

// Defines the C library's function `name` anew. Going through an assembler name avoids the
// library's own declarations, whose attributes and redirections vary with its version.
#define ZEPPOLE_INTERPOSE(Result, name, ...)                                               \
  static constinit zeppole::sim::Next<Result(__VA_ARGS__)> next_##name{#name};             \
  extern "C" [[gnu::visibility("default")]] Result our_##name(__VA_ARGS__) __asm__(#name); \
  extern "C" Result our_##name(__VA_ARGS__)

// On a 64-bit system the large-file variant is the same function.
#define ZEPPOLE_ALIAS(other, name) \
  extern "C" [[gnu::visibility("default"), gnu::alias(#name)]] void our_##other() __asm__(#other)

namespace zeppole::sim {

// The definition that ours hides. It is looked up at its first use, to keep start-up free.
template <class Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  auto operator()(auto... arguments) {
    Function* function = function_.load(std::memory_order_relaxed);
    if (!function) function_ = function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
    return function(arguments...);
  }

 private:
  const char* name_;
  std::atomic<Function*> function_{nullptr};
};

// Hands a descriptor of the node's file to the simulator. Returns it, or -1 with errno set.
int attachNode(int descriptor, unsigned card, const char* root);

}  // namespace zeppole::sim
