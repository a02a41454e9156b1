#pragma once

#include "zeppole/protocol.h"

namespace zeppole::core {

// The compiler's reply to one request, on disk. Entries appear whole or not at all, and carry a
// checksum. Whatever goes wrong with the disk is a miss, never an error.
class CacheEntry {
 public:
  // `key` must cover all that the reply depends on, but for the files that it names itself.
  CacheEntry(std::string directory, std::span<const uint8_t> key, uint64_t compilerIdentity);

  std::optional<protocol::Reply> load() const;
  void store(const protocol::Reply& reply) const;

 private:
  std::string directory_;
  std::string path_;
  uint64_t seed_;
};

}  // namespace zeppole::core
