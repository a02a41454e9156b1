
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include "backend/front/compiler.h"
#include "tools/zeppolec/zeppolec.h"

namespace zeppole::front {
namespace {

using protocol::kServerSocket;

constexpr int kIdleMilliseconds = 20'000;

bool waitFor(short events, int milliseconds) {
  pollfd socket{.fd = kServerSocket, .events = events};
  int ready = 0;
  do {
    ready = poll(&socket, 1, milliseconds);
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

// The client gets a log, and starts another compiler for its next build.
void replyWithError(const char* reason) {
  try {
    protocol::send(kServerSocket,
                   protocol::encode(protocol::Reply{.log = std::string("error: ") + reason + "\n",
                                                    .cacheable = false}));
  } catch (const protocol::Error&) {
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace

int serve() {
  onFatalError(replyWithError);
  // A build, however long, does not outlive its client.
  std::thread([] {
    waitFor(POLLRDHUP, -1);
    std::_Exit(EXIT_SUCCESS);
  }).detach();
  try {
    while (waitFor(POLLIN, kIdleMilliseconds)) {
      const std::optional<protocol::Bytes> message = protocol::receive(kServerSocket);
      if (!message) break;
      limitTime();
      protocol::send(kServerSocket, protocol::encode(compile(protocol::decodeRequest(*message))));
    }
  } catch (const protocol::Error& error) {
    replyWithError(error.what());
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

}  // namespace zeppole::front
