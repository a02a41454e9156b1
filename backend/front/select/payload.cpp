#include "backend/front/select/payload.h"

namespace zeppole::front {

uint32_t Payload::place(zebin::PayloadArgument entry, uint32_t alignment) {
  for (const zebin::PayloadArgument& known : kernel_.payload) {
    if (known.type == entry.type && known.argIndex == entry.argIndex) return known.offset;
  }
  entry.offset = (size_ + alignment - 1) / alignment * alignment;
  size_ = entry.offset + (entry.size + 3) / 4 * 4;
  kernel_.payload.push_back(entry);
  return entry.offset;
}

bool Payload::hasFreeSurface() const {
  // The indices from here on have special meanings.
  constexpr size_t kFirstReserved = 240;
  return kernel_.bindingTable.size() < kFirstReserved;
}

uint8_t Payload::bind(zebin::PayloadArgument entry) {
  const uint32_t index = kernel_.bindingTable.size();
  entry.addressMode = zebin::AddressMode::Stateful;
  entry.size = 0;
  kernel_.payload.push_back(entry);
  kernel_.bindingTable.push_back({index, static_cast<uint32_t>(entry.argIndex)});
  return index;
}

}  // namespace zeppole::front
