// Follows the descriptors of the node, and passes the calls on them to the simulator.
#include <fcntl.h>
#include <linux/ioctl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "sim/node/entry.h"
#include "sim/node/preload/preload.h"

namespace {

using namespace zeppole::sim;

constexpr unsigned kMaxDescriptors = 1
                                     << 20;  // the kernel's default limit; untouched pages are free

// DRM, dma-buf and sync files.
bool isOurIoctl(unsigned long request) {
  const unsigned type = _IOC_TYPE(request);
  return type == 'd' || type == 'b' || type == '>';
}

// The process that attached each descriptor, or 0. A child's copies are plain files: the simulator
// and its thread stay with the parent.
std::atomic<pid_t> owners[kMaxDescriptors];
std::atomic<pid_t> self;
std::atomic<const NodeCalls*> node;

bool isNode(int descriptor) {
  if (static_cast<unsigned>(descriptor) >= kMaxDescriptors) return false;
  const pid_t owner = owners[descriptor].load(std::memory_order_acquire);
  return owner != 0 && owner == self;
}

// A child of vfork() shares our memory but not our descriptors, and runs no fork handler.
bool isOurNode(int descriptor) { return isNode(descriptor) && getpid() == self; }

void adopt(int descriptor) {
  if (static_cast<unsigned>(descriptor) < kMaxDescriptors) owners[descriptor] = self.load();
}

void detach(int descriptor) {
  if (!isOurNode(descriptor)) return;
  owners[descriptor] = 0;
  node.load()->close(descriptor);
}

int duplicated(int from, int to) {
  if (static_cast<unsigned>(to) >= kMaxDescriptors || to == from) return to;
  detach(to);
  if (isOurNode(from)) {
    node.load()->duplicate(from, to);
    owners[to] = self.load();
  }
  return to;
}

const NodeCalls* loadNode(const char* root) {
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%s%s", root, kLibraryLink);
  void* library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
  void* calls = library ? dlsym(library, kNodeCallsSymbol) : nullptr;
  if (!calls) std::fprintf(stderr, "zeppole-sim: %s\n", dlerror());
  return static_cast<const NodeCalls*>(calls);
}

void* lastArgument(va_list arguments) { return va_arg(arguments, void*); }

}  // namespace

ZEPPOLE_INTERPOSE(int, close, int descriptor) {
  detach(descriptor);
  return next_close(descriptor);
}

int zeppole::sim::attachNode(int descriptor, unsigned card, const char* root) {
  if (!node) node = loadNode(root);
  if (self.exchange(getpid()) == 0) pthread_atfork(nullptr, nullptr, [] { self = getpid(); });
  const bool fits = static_cast<unsigned>(descriptor) < kMaxDescriptors;
  const int error = !fits ? EMFILE : node ? node.load()->open(descriptor, card, adopt) : ENODEV;
  if (error != 0) {
    next_close(descriptor);
    errno = error;
    return -1;
  }
  adopt(descriptor);
  return descriptor;
}

ZEPPOLE_INTERPOSE(int, dup, int from) { return duplicated(from, next_dup(from)); }

ZEPPOLE_INTERPOSE(int, dup2, int from, int to) { return duplicated(from, next_dup2(from, to)); }

ZEPPOLE_INTERPOSE(int, dup3, int from, int to, int flags) {
  return duplicated(from, next_dup3(from, to, flags));
}

ZEPPOLE_INTERPOSE(int, fcntl, int descriptor, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  const int result = next_fcntl(descriptor, command, lastArgument(arguments));
  va_end(arguments);
  return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicated(descriptor, result) : result;
}
ZEPPOLE_ALIAS(fcntl64, fcntl);

ZEPPOLE_INTERPOSE(int, ioctl, int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = lastArgument(arguments);
  va_end(arguments);
  if (!isOurIoctl(request) || !isNode(descriptor)) {
    return next_ioctl(descriptor, request, argument);
  }
  const int error = node.load()->ioctl(descriptor, request, argument);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

ZEPPOLE_INTERPOSE(void*, mmap, void* address, size_t size, int protection, int flags,
                  int descriptor, off_t offset) {
  if ((flags & MAP_ANONYMOUS) || !isNode(descriptor)) {
    return next_mmap(address, size, protection, flags, descriptor, offset);
  }
  // The kernel picks the place, and refuses what it would refuse for any mapping.
  void* place = next_mmap(address, size, PROT_NONE,
                          (flags & ~MAP_TYPE) | MAP_PRIVATE | MAP_ANONYMOUS, -1, off_t{0});
  if (place == MAP_FAILED) return place;
  if (const int error = node.load()->map(descriptor, offset, place, size)) {
    munmap(place, size);
    errno = error;
    return MAP_FAILED;
  }
  if (protection != (PROT_READ | PROT_WRITE)) mprotect(place, size, protection);
  return place;
}
ZEPPOLE_ALIAS(mmap64, mmap);

// A dma-buf is ready when its fences are, so one that follows them is polled in its place.
ZEPPOLE_INTERPOSE(int, poll, pollfd* list, nfds_t count, int timeout) {
  nfds_t first = 0;
  while (first < count && !isNode(list[first].fd)) ++first;
  if (first == count) return next_poll(list, count, timeout);
  auto* stand = static_cast<pollfd*>(std::calloc(count, sizeof(pollfd)));
  if (!stand) return -1;
  for (nfds_t i = 0; i < count; ++i) {
    const int other = isNode(list[i].fd) ? node.load()->pollable(list[i].fd, list[i].events) : -1;
    stand[i] = other < 0 ? list[i] : pollfd{other, POLLIN};
  }
  const int result = next_poll(stand, count, timeout), error = errno;
  for (nfds_t i = 0; i < count; ++i) {
    list[i].revents = stand[i].revents;
    if (stand[i].fd == list[i].fd) continue;
    if (stand[i].revents) list[i].revents = static_cast<short>(list[i].events & (POLLIN | POLLOUT));
    next_close(stand[i].fd);
  }
  std::free(stand);
  errno = error;
  return result;
}
