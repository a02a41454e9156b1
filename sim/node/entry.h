// How zeppole-sim, the preloaded library and the node's library find each other.
#pragma once

#include <sys/types.h>

namespace zeppole::sim {

// Names the folder that zeppole-sim prepares. Its dev/ and sys/ stand in for the GPU's real files.
constexpr const char* kRootVariable = "ZEPPOLE_SIM_ROOT";
constexpr const char* kSessionFile = "/session";
constexpr const char* kLibraryLink = "/node.so";

// Only root may make a character device, so a node is a plain file with this modification time,
// whose size is its minor number.
constexpr time_t kNodeTime = 0x2e9901e;
constexpr unsigned kDrmMajor = 226;
constexpr unsigned kRenderMinor = 128;  // of the first GPU
constexpr unsigned kMaxCards = 8;

// The node's side of the system calls. Those that return int give 0 or an errno.
struct NodeCalls {
  // `adopt` makes calls on a descriptor that the node has made come here too.
  int (*open)(int descriptor, unsigned card, void (*adopt)(int descriptor));
  void (*duplicate)(int from, int to);
  void (*close)(int descriptor);
  int (*ioctl)(int descriptor, unsigned long request, void* argument);
  // Puts an object's pages in the place of the mapping at `address`.
  int (*map)(int descriptor, off_t offset, void* address, size_t size);
  // A new descriptor that turns readable when poll() should report `events`, or -1 if this one
  // can be polled as it is.
  int (*pollable)(int descriptor, int events);
};
constexpr const char* kNodeCallsSymbol = "zeppoleNodeCalls";

}  // namespace zeppole::sim
