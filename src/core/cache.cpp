#include "src/core/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <memory>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "src/drm/file.h"

namespace zeppole::core {
namespace {

constexpr uint64_t kMaxCacheBytes = 1ULL << 30;
constexpr std::string_view kPrefix = "program-";

// Listing the folder is slow, so about one store in this many does it, and every large one.
constexpr uint64_t kStoresPerTrim = 32;

std::optional<std::string> readFile(const std::string& path, bool mustBeOurs) {
  const drm::File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size > protocol::kMaxMessageSize || (mustBeOurs && status.st_uid != geteuid())) {
    return std::nullopt;
  }
  std::string contents(status.st_size, '\0');
  if (::read(file.get(), contents.data(), contents.size()) != status.st_size) return std::nullopt;
  return contents;
}

bool isUnchanged(const protocol::IncludedFile& include) {
  const auto contents = readFile(include.path, false);
  return include.exists ? contents && protocol::hashContents(*contents) == include.hash : !contents;
}

void makeFolders(const std::string& path) {
  for (size_t slash = 0; slash != std::string::npos;) {
    slash = path.find('/', slash + 1);
    mkdir(path.substr(0, slash).c_str(), S_IRWXU);
  }
}

// Removes the entries that were read longest ago, and nothing that is not an entry.
void trim(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(directory.c_str()), closedir);
  if (!folder) return;
  struct Entry {
    time_t used;
    uint64_t bytes;
    std::string name;
  };
  std::vector<Entry> entries;
  while (const dirent* entry = readdir(folder.get())) {
    struct stat status{};
    if (std::string_view(entry->d_name).starts_with(kPrefix) &&
        fstatat(dirfd(folder.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back({std::max(status.st_atime, status.st_mtime),
                         static_cast<uint64_t>(status.st_size), entry->d_name});
    }
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > kMaxCacheBytes) unlinkat(dirfd(folder.get()), entry.name.c_str(), 0);
  }
}

}  // namespace

CacheEntry::CacheEntry(std::string directory, std::span<const uint8_t> key,
                       uint64_t compilerIdentity)
    : directory_(std::move(directory)) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), compilerIdentity);
  std::array<char, 33> name{};
  std::snprintf(name.data(), name.size(), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  path_ = directory_ + "/" + std::string(kPrefix) + name.data();
  seed_ = hash.low64;  // so that the checksum also fails for an entry under another's name
}

std::optional<protocol::Reply> CacheEntry::load() const {
  const auto contents = readFile(path_, true);
  uint64_t checksum = 0;
  if (!contents || contents->size() < sizeof checksum) return std::nullopt;
  const std::span body(reinterpret_cast<const uint8_t*>(contents->data()),
                       contents->size() - sizeof checksum);
  std::memcpy(&checksum, body.data() + body.size(), sizeof checksum);
  if (checksum != XXH3_64bits_withSeed(body.data(), body.size(), seed_)) return std::nullopt;
  try {
    protocol::Reply reply = protocol::decodeReply(body);
    if (!std::ranges::all_of(reply.includes, isUnchanged)) return std::nullopt;
    return reply;
  } catch (const protocol::Error&) {
    return std::nullopt;
  }
}

void CacheEntry::store(const protocol::Reply& reply) const {
  protocol::Bytes contents = protocol::encode(reply);
  const uint64_t checksum = XXH3_64bits_withSeed(contents.data(), contents.size(), seed_);
  contents.resize(contents.size() + sizeof checksum);
  std::memcpy(contents.data() + contents.size() - sizeof checksum, &checksum, sizeof checksum);

  // Writing past this limit would raise SIGXFSZ, which ends the application.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) != 0 || contents.size() > limit.rlim_cur)
    return;

  makeFolders(directory_);
  std::string temporary = path_ + ".XXXXXX";
  const drm::File file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return;
  if (::write(file.get(), contents.data(), contents.size()) != std::ssize(contents) ||
      std::rename(temporary.c_str(), path_.c_str()) != 0) {
    unlink(temporary.c_str());
  }
  if (seed_ % kStoresPerTrim == 0 || contents.size() > kMaxCacheBytes / 256) trim(directory_);
}

}  // namespace zeppole::core
