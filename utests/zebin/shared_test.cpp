// The other two contracts between driver and compiler: settings and protocol.
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "zeppole/protocol.h"
#include "zeppole/settings.h"

namespace zeppole::protocol {
namespace {

TEST(Settings, ComeFromTheEnvironment) {
  setenv("XDG_CACHE_HOME", "relative", 1);
  setenv("HOME", "/nonexistent", 1);
  setenv("ZEPPOLE_CACHE_DIR", "", 1);
  setenv("ZEPPOLE_CACHE", "0", 1);
  setenv("ZEPPOLE_FP64", "yes", 1);
  setenv("ZEPPOLE_DEBUG", "spill,,asm", 1);
  testing::internal::CaptureStderr();
  const Settings settings = Settings::fromEnvironment();
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "zeppole: ignoring ZEPPOLE_FP64: expected 0 or 1\n");
  EXPECT_EQ(settings.cacheDir, "/nonexistent/.cache/zeppole");
  EXPECT_FALSE(settings.cache);
  EXPECT_FALSE(settings.fp64);
  EXPECT_TRUE(settings.debug == DebugFlags{}.set(Debug::Spill).set(Debug::Asm));
  EXPECT_THROW(parseDebugFlags("spill,simd64"), std::invalid_argument);
}

TEST(Protocol, DecodesWhatItEncodesAndNothingElse) {
  const Request request{.action = Action::Link,
                        .device = "tgl",
                        .options = "-w",
                        .debug = {5},
                        .fp64 = true,
                        .workingDirectory = "/",
                        .source = std::string("a\0b", 3),
                        .headers = {{"x.h", "y"}},
                        .inputs = {{1, 2}, {}}};
  const Reply reply{Status::Success, "log", BinaryKind::Library, {7}, {{"/x.h", true, 9}}, false};
  EXPECT_TRUE(decodeReply(encode(reply)) == reply);
  Bytes message = encode(request);
  EXPECT_TRUE(decodeRequest(message) == request);

  for (size_t size = 0; size < message.size(); ++size)
    EXPECT_THROW(decodeRequest(std::span(message).first(size)), Error);
  for (const size_t versionOrAction : {0, 4}) {
    Bytes damaged = message;
    damaged[versionOrAction] ^= 0x40;
    EXPECT_THROW(decodeRequest(damaged), Error);
  }
  message.push_back(0);
  EXPECT_THROW(decodeRequest(message), Error);
}

class Sockets : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0); }
  void TearDown() override {
    for (const int end : ends) close(end);
  }
  int ends[2] = {-1, -1};
};

TEST_F(Sockets, CarryMessagesLargerThanTheirBuffers) {
  const Bytes large(3 << 20, 42);
  const std::jthread sender([&] { send(ends[0], large); });
  EXPECT_TRUE(receive(ends[1]) == large);
}

TEST_F(Sockets, ReportAPeerThatLeft) {
  shutdown(ends[0], SHUT_RDWR);
  EXPECT_FALSE(receive(ends[1]));
  EXPECT_THROW(send(ends[1], Bytes{1}), Error);
}

TEST_F(Sockets, RefuseBrokenFrames) {
  for (const uint32_t size : {kMaxMessageSize + 1, 10U}) ASSERT_EQ(write(ends[0], &size, 4), 4);
  shutdown(ends[0], SHUT_WR);
  EXPECT_THROW(receive(ends[1]), Error);
  EXPECT_THROW(receive(ends[1]), Error);
}

}  // namespace
}  // namespace zeppole::protocol
