// Sends the paths of the GPU's device and sysfs files into the folder that zeppole-sim prepared.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sim/node/entry.h"
#include "sim/node/preload/preload.h"

namespace {

using namespace zeppole::sim;

constexpr const char* kPrefixes[] = {
    "/dev/dri",
    "/sys/dev/char/226:",
    "/sys/class/drm",
    "/sys/bus/pci/devices/0000:00:02.0",
    "/sys/devices/pci0000:00/0000:00:02.0",
    // Where the other GPUs are: a bus that few real machines use.
    "/sys/bus/pci/devices/0000:e0:",
    "/sys/devices/pci0000:e0",
};

class Path {
 public:
  explicit Path(const char* path) : path_(path) {
    if (!path || path[0] != '/') return;
    for (const char* prefix : kPrefixes) {
      if (std::strncmp(path, prefix, std::strlen(prefix)) != 0) continue;
      root = std::getenv(kRootVariable);
      if (!root) return;
      std::snprintf(buffer_, sizeof buffer_, "%s%s", root, path);
      path_ = buffer_;
      return;
    }
  }

  const char* get() const { return path_; }

  const char* root = nullptr;  // set if the path was sent elsewhere

 private:
  const char* path_;
  char buffer_[PATH_MAX];
};

int showAsDevice(int result, struct stat* status) {
  if (result == 0 && S_ISREG(status->st_mode) && status->st_mtime == kNodeTime) {
    status->st_mode ^= S_IFREG ^ S_IFCHR;
    status->st_rdev = makedev(kDrmMajor, status->st_size);
    status->st_size = 0;
  }
  return result;
}

mode_t creationMode(int flags, va_list arguments) {
  return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

}  // namespace

ZEPPOLE_INTERPOSE(int, fstat, int descriptor, struct stat* status) {
  return showAsDevice(next_fstat(descriptor, status), status);
}
ZEPPOLE_ALIAS(fstat64, fstat);

ZEPPOLE_INTERPOSE(int, stat, const char* path, struct stat* status) {
  return showAsDevice(next_stat(Path(path).get(), status), status);
}
ZEPPOLE_ALIAS(stat64, stat);

ZEPPOLE_INTERPOSE(int, lstat, const char* path, struct stat* status) {
  return showAsDevice(next_lstat(Path(path).get(), status), status);
}
ZEPPOLE_ALIAS(lstat64, lstat);

ZEPPOLE_INTERPOSE(int, fstatat, int folder, const char* path, struct stat* status, int flags) {
  return showAsDevice(next_fstatat(folder, Path(path).get(), status, flags), status);
}
ZEPPOLE_ALIAS(fstatat64, fstatat);

ZEPPOLE_INTERPOSE(int, statx, int folder, const char* path, int flags, unsigned mask,
                  struct statx* status) {
  const int result = next_statx(folder, Path(path).get(), flags, mask, status);
  if (result == 0 && S_ISREG(status->stx_mode) && status->stx_mtime.tv_sec == kNodeTime) {
    status->stx_mode ^= S_IFREG ^ S_IFCHR;
    status->stx_rdev_major = kDrmMajor;
    status->stx_rdev_minor = status->stx_size;
    status->stx_size = 0;
  }
  return result;
}

static int finishOpen(int descriptor, const Path& path) {
  struct stat status;
  const bool isNode = descriptor >= 0 && path.root && our_fstat(descriptor, &status) == 0 &&
                      S_ISCHR(status.st_mode);
  return isNode ? attachNode(descriptor, minor(status.st_rdev) - kRenderMinor, path.root)
                : descriptor;
}

ZEPPOLE_INTERPOSE(int, open, const char* name, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = creationMode(flags, arguments);
  va_end(arguments);
  const Path path(name);
  return finishOpen(next_open(path.get(), flags, mode), path);
}
ZEPPOLE_ALIAS(open64, open);

ZEPPOLE_INTERPOSE(int, openat, int folder, const char* name, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = creationMode(flags, arguments);
  va_end(arguments);
  const Path path(name);
  return finishOpen(next_openat(folder, path.get(), flags, mode), path);
}
ZEPPOLE_ALIAS(openat64, openat);

// What _FORTIFY_SOURCE turns open() into.
ZEPPOLE_INTERPOSE(int, __open_2, const char* name, int flags) {
  const Path path(name);
  return finishOpen(next___open_2(path.get(), flags), path);
}
ZEPPOLE_ALIAS(__open64_2, __open_2);

ZEPPOLE_INTERPOSE(FILE*, fopen, const char* path, const char* mode) {
  return next_fopen(Path(path).get(), mode);
}
ZEPPOLE_ALIAS(fopen64, fopen);

ZEPPOLE_INTERPOSE(DIR*, opendir, const char* path) { return next_opendir(Path(path).get()); }

ZEPPOLE_INTERPOSE(int, scandir, const char* path, dirent*** list, void* filter, void* compare) {
  return next_scandir(Path(path).get(), list, filter, compare);
}
ZEPPOLE_ALIAS(scandir64, scandir);

ZEPPOLE_INTERPOSE(int, access, const char* path, int mode) {
  return next_access(Path(path).get(), mode);
}

ZEPPOLE_INTERPOSE(int, faccessat, int folder, const char* path, int mode, int flags) {
  return next_faccessat(folder, Path(path).get(), mode, flags);
}

ZEPPOLE_INTERPOSE(ssize_t, readlink, const char* path, char* target, size_t size) {
  return next_readlink(Path(path).get(), target, size);
}

static char* withoutRoot(char* resolved, const Path& path) {
  const size_t length = path.root ? std::strlen(path.root) : 0;
  if (resolved && path.root && std::strncmp(resolved, path.root, length) == 0) {
    std::memmove(resolved, resolved + length, std::strlen(resolved + length) + 1);
  }
  return resolved;
}

ZEPPOLE_INTERPOSE(char*, realpath, const char* name, char* resolved) {
  const Path path(name);
  return withoutRoot(next_realpath(path.get(), resolved), path);
}

ZEPPOLE_INTERPOSE(char*, __realpath_chk, const char* name, char* resolved, size_t size) {
  const Path path(name);
  return withoutRoot(next___realpath_chk(path.get(), resolved, size), path);
}
