// Linked into the compiler and the library's packer when they are built with a sanitizer.
#include <sys/resource.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers and the linker name these

// The compiler has no environment to take options from. LLVM's libraries are not instrumented, so
// they do not undo what the allocators in its headers would poison.
__attribute__((visibility("default"))) const char* __asan_default_options(void) {
  return "allow_user_poisoning=0:detect_leaks=0";
}

__attribute__((visibility("default"))) const char* __tsan_default_options(void) {
  return "halt_on_error=1";
}

// A sanitizer's shadow memory alone is past the compiler's limit.
int __real_setrlimit(int resource, const struct rlimit* limit);
int __wrap_setrlimit(int resource, const struct rlimit* limit) {
  return resource == RLIMIT_DATA ? 0 : __real_setrlimit(resource, limit);
}

// NOLINTEND(bugprone-reserved-identifier)
