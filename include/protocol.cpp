#include "zeppole/protocol.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <type_traits>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace zeppole::protocol {
namespace {

// Opens every message, so that a driver and a compiler of different releases notice it.
constexpr uint32_t kVersion = 0x5a500001;

template <class T, class Plain>
concept Is = std::is_same_v<std::remove_const_t<T>, Plain>;

// Each message's fields are listed once, for both directions.
void fields(auto& io, Is<DebugFlags> auto& flags) { io(flags.bits); }
void fields(auto& io, Is<Header> auto& header) { io(header.name, header.text); }
void fields(auto& io, Is<IncludedFile> auto& file) { io(file.path, file.exists, file.hash); }
void fields(auto& io, Is<Request> auto& request) {
  io(request.action, request.device, request.options, request.debug, request.fp64,
     request.workingDirectory, request.source, request.headers, request.inputs);
}
void fields(auto& io, Is<Reply> auto& reply) {
  io(reply.status, reply.log, reply.kind, reply.binary, reply.includes, reply.cacheable);
}

constexpr bool last(bool) { return true; }
constexpr Action last(Action) { return Action::Link; }
constexpr Status last(Status) { return Status::Failure; }
constexpr BinaryKind last(BinaryKind) { return BinaryKind::Executable; }

template <class T>
concept Sequence = requires { typename T::value_type; };
template <class T>
concept ByteSequence = Sequence<T> && sizeof(typename T::value_type) == 1;

void requireSize(size_t size) {
  if (size > kMaxMessageSize) throw Error("the message is larger than 1 GiB");
}

struct Encoder {
  Bytes bytes;

  void operator()(const auto&... values) { (put(values), ...); }

  void append(const void* data, size_t size) {
    requireSize(bytes.size() + size);
    const auto* first = static_cast<const uint8_t*>(data);
    bytes.insert(bytes.end(), first, first + size);
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      append(&value, sizeof value);
    } else if constexpr (Sequence<T>) {
      put(static_cast<uint32_t>(value.size()));
      if constexpr (ByteSequence<T>)
        append(value.data(), value.size());
      else
        for (const auto& element : value) put(element);
    } else {
      fields(*this, value);
    }
  }
};

struct Decoder {
  std::span<const uint8_t> rest;

  void operator()(auto&... values) { (get(values), ...); }

  std::span<const uint8_t> take(size_t size) {
    if (size > rest.size()) throw Error("the message is cut short");
    const auto taken = rest.first(size);
    rest = rest.subspan(size);
    return taken;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      const uint8_t code = take(1)[0];
      if (code > static_cast<uint8_t>(last(T{}))) throw Error("the message holds an unknown code");
      value = static_cast<T>(code);
    } else if constexpr (std::is_scalar_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (Sequence<T>) {
      uint32_t count = 0;
      get(count);
      if constexpr (ByteSequence<T>) {
        const auto* first = reinterpret_cast<const T::value_type*>(take(count).data());
        value.assign(first, first + count);
      } else {
        while (value.size() < count) get(value.emplace_back());
      }
    } else {
      fields(*this, value);
    }
  }
};

Bytes encodeMessage(const auto& message) {
  Encoder encoder;
  encoder(kVersion, message);
  return std::move(encoder.bytes);
}

template <class Message>
Message decodeMessage(std::span<const uint8_t> bytes) {
  Decoder decoder{bytes};
  uint32_t version = 0;
  decoder(version);
  if (version != kVersion) throw Error("the message is not from this release of Zeppole");
  Message message;
  decoder(message);
  if (!decoder.rest.empty()) throw Error("the message has bytes left over");
  return message;
}

[[noreturn]] void failWithErrno(const char* what) {
  throw Error(what + (": " + std::generic_category().message(errno)));
}

void sendAll(int socket, const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        ::send(socket, static_cast<const uint8_t*>(data) + done, size - done, MSG_NOSIGNAL);
    if (count >= 0)
      done += count;
    else if (errno != EINTR)
      failWithErrno("cannot send");
  }
}

// Gives less than `size` only if the peer has left.
size_t receiveAll(int socket, void* data, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = recv(socket, static_cast<uint8_t*>(data) + done, size - done, 0);
    if (count > 0)
      done += count;
    else if (count == 0 || errno == ECONNRESET)
      break;
    else if (errno == EAGAIN)
      throw Error("no answer in time");
    else if (errno != EINTR)
      failWithErrno("cannot receive");
  }
  return done;
}

}  // namespace

uint64_t hashContents(std::string_view contents) {
  return XXH3_64bits(contents.data(), contents.size());
}

Bytes encode(const Request& request) { return encodeMessage(request); }
Bytes encode(const Reply& reply) { return encodeMessage(reply); }
Request decodeRequest(std::span<const uint8_t> message) { return decodeMessage<Request>(message); }
Reply decodeReply(std::span<const uint8_t> message) { return decodeMessage<Reply>(message); }

void send(int socket, std::span<const uint8_t> message) {
  requireSize(message.size());
  const auto size = static_cast<uint32_t>(message.size());
  sendAll(socket, &size, sizeof size);
  sendAll(socket, message.data(), size);
}

std::optional<Bytes> receive(int socket) {
  uint32_t size = 0;
  const size_t got = receiveAll(socket, &size, sizeof size);
  if (got == 0) return std::nullopt;
  if (got == sizeof size) {
    requireSize(size);
    Bytes message(size);
    if (receiveAll(socket, message.data(), size) == size) return message;
  }
  throw Error("the connection closed inside a message");
}

}  // namespace zeppole::protocol
