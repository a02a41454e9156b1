#include "src/core/address_map.h"

namespace zeppole::core {
namespace {

uint64_t endOf(const AddressMap::Entry& entry) {
  return entry.allocation->address + entry.allocation->size;
}

}  // namespace

void AddressMap::add(Entry entry) {
  const std::lock_guard lock(mutex_);
  const uint64_t start = entry.allocation->address;
  const auto added = entries_.emplace(start, std::move(entry));
  nests_ |= added != entries_.begin() && endOf(std::prev(added)->second) > start;
  nests_ |= std::next(added) != entries_.end() && std::next(added)->first < endOf(added->second);
  all_ = nullptr;
}

void AddressMap::remove(const gpu::Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = entries_.equal_range(allocation.address); entry != end; ++entry) {
    if (entry->second.allocation.get() != &allocation) continue;
    entries_.erase(entry);
    all_ = nullptr;
    return;
  }
}

AddressMap::Entry AddressMap::describe(const void* pointer) const {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  const std::lock_guard lock(mutex_);
  for (auto entry = entries_.upper_bound(address); entry != entries_.begin();) {
    if (address <= endOf((--entry)->second)) return entry->second;
    if (!nests_) break;
  }
  return {};
}

std::shared_ptr<const Allocations> AddressMap::all() const {
  const std::lock_guard lock(mutex_);
  if (!all_) {
    Allocations list;
    for (const auto& [start, entry] : entries_) list.push_back(entry.allocation);
    all_ = std::make_shared<const Allocations>(std::move(list));
  }
  return all_;
}

}  // namespace zeppole::core
