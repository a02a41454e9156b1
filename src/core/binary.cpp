#include "src/core/binary.h"

#include <cstring>

namespace zeppole::core {
namespace {

struct Footer {
  uint64_t recipeSize;
  uint64_t checksum;
  uint64_t magic = 0x3165'6c6f'7070'655a;  // "Zeppole1"
};

uint64_t checksumOf(std::span<const uint8_t> bytes) {
  return protocol::hashContents({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

Binary Binary::unpack(std::span<const uint8_t> bytes) {
  Footer footer{};
  if (bytes.size() < sizeof footer) return {bytes};
  const auto body = bytes.first(bytes.size() - sizeof footer);
  std::memcpy(&footer, body.data() + body.size(), sizeof footer);
  if (footer.magic != Footer{}.magic || footer.recipeSize > body.size() ||
      footer.checksum != checksumOf(body.last(footer.recipeSize))) {
    return {bytes};
  }
  try {
    return {body.first(body.size() - footer.recipeSize),
            protocol::decodeRequest(body.last(footer.recipeSize))};
  } catch (const protocol::Error&) {
    return {bytes};  // from another version
  }
}

protocol::Bytes Binary::pack() const {
  protocol::Bytes bytes(zebin.begin(), zebin.end());
  if (!recipe) return bytes;
  const protocol::Bytes encoded = protocol::encode(*recipe);
  const Footer footer{encoded.size(), checksumOf(encoded)};
  const std::span footerBytes(reinterpret_cast<const uint8_t*>(&footer), sizeof footer);
  bytes.insert(bytes.end(), encoded.begin(), encoded.end());
  bytes.insert(bytes.end(), footerBytes.begin(), footerBytes.end());
  return bytes;
}

}  // namespace zeppole::core
