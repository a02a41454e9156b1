// How the driver talks to its compiler. It starts `zeppolec --serve` with one end of a stream
// socket pair as standard input, then sends a Request and waits for the Reply, one at a time.
// The compiler leaves when the socket closes, or when it has been idle for a while.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "zeppole/settings.h"

namespace zeppole::protocol {

using Bytes = std::vector<uint8_t>;

inline constexpr const char* kServeOption = "--serve";
inline constexpr int kServerSocket = 0;
inline constexpr uint32_t kMaxMessageSize = 1U << 30;

enum class Action : uint8_t {
  Build,    // source, or one input, to a Zebin
  Compile,  // source and headers, or one input of IL, to an object
  Link,     // inputs to a Zebin, or with -create-library to a library
};

// A header that clCompileProgram embeds.
struct Header {
  std::string name;
  std::string text;
  bool operator==(const Header&) const = default;
};

struct Request {
  Action action = Action::Build;
  std::string device;   // a GPU name, such as "tgl"
  std::string options;  // as the application gave them
  DebugFlags debug;
  bool fp64 = false;             // doubles are offered, whether native or emulated
  std::string workingDirectory;  // the application's, for relative includes
  std::string source;
  std::vector<Header> headers;
  std::vector<Bytes> inputs;  // objects, libraries or SPIR-V
  bool operator==(const Request&) const = default;
};

enum class Status : uint8_t { Success, InvalidOptions, InvalidInput, Failure };
enum class BinaryKind : uint8_t { None, Object, Library, Executable };

// A file that the compiler read, or looked for in vain. A cached reply holds while all are
// unchanged.
struct IncludedFile {
  std::string path;  // absolute
  bool exists = true;
  uint64_t hash = 0;  // hashContents of it
  bool operator==(const IncludedFile&) const = default;
};

struct Reply {
  Status status = Status::Failure;
  std::string log;
  BinaryKind kind = BinaryKind::None;
  Bytes binary;
  std::vector<IncludedFile> includes;
  bool cacheable = true;  // false if the source uses __DATE__, __TIME__ or __TIMESTAMP__
  bool operator==(const Reply&) const = default;
};

// A damaged message, or a socket that failed.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

uint64_t hashContents(std::string_view contents);

// Equal messages give equal bytes, so these also serve for the cache's keys and entries.
Bytes encode(const Request& request);
Bytes encode(const Reply& reply);
Request decodeRequest(std::span<const uint8_t> message);
Reply decodeReply(std::span<const uint8_t> message);

// Both block and retry after signals; neither raises SIGPIPE. A receive timeout on the socket
// (SO_RCVTIMEO) ends in Error.
void send(int socket, std::span<const uint8_t> message);
// Gives nothing if the peer left before the message began.
std::optional<Bytes> receive(int socket);

}  // namespace zeppole::protocol
