#pragma once

#include <sys/types.h>

#include "src/drm/file.h"
#include "zeppole/protocol.h"

namespace zeppole::core {

// A running zeppolec. It is not the application's child, so it raises no SIGCHLD there and no
// wait() finds it. It leaves when its socket closes.
class CompilerProcess {
 public:
  // Throws std::system_error.
  explicit CompilerProcess(const std::string& path);

  // Gives nothing if the compiler has left. Throws protocol::Error if it hangs or talks nonsense.
  std::optional<protocol::Reply> exchange(std::span<const uint8_t> request) const;

 private:
  drm::File socket_;
  pid_t process_ = 0;
};

}  // namespace zeppole::core
