#include "sim/messages/memory.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "backend/isa/message.h"
#include "sim/commands/mocs.h"
#include "sim/eu/fault.h"
#include "zeppole/commands.h"

namespace zeppole::sim {
namespace {

// Canonical addresses repeat bit 47 above it.
constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;

Access accessOf(uint64_t begin, uint64_t end, Port port, Use use) {
  return {begin, end, port, use != Use::Read, use == Use::Atomic};
}

auto kindOf(const Access& access) { return std::tuple(access.port, access.write, access.atomic); }

// Grows a range by one that starts inside it or at its end.
bool absorb(Access& range, const Access& next) {
  if (kindOf(range) != kindOf(next) || next.begin < range.begin || next.begin > range.end)
    return false;
  range.end = std::max(range.end, next.end);
  return true;
}

}  // namespace

void Memory::begin(const Launch& launch, const AddressSpace& space) {
  launch_ = &launch;
  space_ = &space;
  regions_.clear();
  exact_.clear();
  knownBuffers_.reset();
}

void Memory::collect(std::vector<Access>& accesses) const {
  accesses.insert(accesses.end(), exact_.begin(), exact_.end());
  for (const Region& region : regions_) {
    for (size_t port = 0; port < kPorts; ++port) {
      for (const Use use : {Use::Read, Use::Write, Use::Atomic}) {
        const Hull hull = region.touched[port][static_cast<size_t>(use)];
        if (hull.end != 0)
          accesses.push_back(accessOf(hull.begin, hull.end, static_cast<Port>(port), use));
      }
    }
  }
}

void Memory::noteExactly(const Access& access) {
  if (!exact_.empty() && absorb(exact_.back(), access)) return;
  if (!exact_.empty() && exact_.size() == exact_.capacity()) {
    std::ranges::sort(exact_, {},
                      [](const Access& range) { return std::pair(kindOf(range), range.begin); });
    size_t last = 0;
    for (const Access& range : exact_) {
      if (!absorb(exact_[last], range)) exact_[++last] = range;
    }
    exact_.resize(last + 1);
    exact_.reserve(2 * exact_.size());
  }
  exact_.push_back(access);
}

Memory::Region* Memory::find(uint64_t address) {
  for (Region& region : regions_) {
    if (address - region.mapping.address < region.mapping.size) return &region;
  }
  const std::optional<Mapping> mapping = space_->find(address);
  return mapping ? &regions_.emplace_back(Region{.mapping = *mapping}) : nullptr;
}

std::byte* Memory::tryAt(uint64_t address, uint64_t size, Port port, Use use) {
  address &= kAddressMask;
  Region* region = find(address);
  if (region == nullptr) return nullptr;
  const Mapping& mapping = region->mapping;
  const uint64_t offset = address - mapping.address;
  if (size > mapping.size - offset || (use != Use::Read && !mapping.writable)) return nullptr;
  if (launch_->exactAccesses) {
    noteExactly(accessOf(address, address + size, port, use));
    return mapping.host + offset;
  }
  Hull& hull = region->touched[static_cast<size_t>(port)][static_cast<size_t>(use)];
  hull = {std::min(hull.begin, address), std::max(hull.end, address + size)};
  return mapping.host + offset;
}

std::byte* Memory::at(uint64_t address, uint64_t size, Port port, Use use) {
  if (std::byte* bytes = tryAt(address, size, port, use)) return bytes;
  if (mappedFrom(address).size() >= size) fail("read-only", "a write to {:#x}", address);
  fail("unmapped", "a {} of {} bytes at {:#x}, where this submission has no memory",
       use == Use::Read ? "read" : "write", size, address);
}

std::span<std::byte> Memory::mappedFrom(uint64_t address) {
  address &= kAddressMask;
  const Region* region = find(address);
  if (region == nullptr) return {};
  const Mapping& mapping = region->mapping;
  return std::span(mapping.host, mapping.size).subspan(address - mapping.address);
}

cmd::SurfaceState Memory::surfaceState(unsigned surface, uint32_t extendedDescriptor) {
  std::array<uint32_t, cmd::SurfaceState::kDwords> dwords{};
  uint64_t address = launch_->bindlessHeap.base + (extendedDescriptor >> 12) * sizeof dwords;
  if (surface != isa::kBindlessSurface) {
    uint32_t entry = 0;
    const uint64_t table = launch_->bindingTableBase + launch_->bindingTableOffset;
    std::memcpy(&entry, at(table + surface * sizeof entry, sizeof entry, Port::State, Use::Read),
                sizeof entry);
    address = launch_->surfaceHeap.base + entry / sizeof dwords * sizeof dwords;
  }
  std::memcpy(dwords.data(), at(address, sizeof dwords, Port::State, Use::Read), sizeof dwords);
  const auto state = cmd::unpack<cmd::SurfaceState>(dwords.data());
  if (state.type != cmd::SurfaceType::Null && !isDefinedMocs(state.mocs))
    fail("surface-mocs", "surface {} has MOCS field {}, which names no table entry", surface,
         state.mocs);
  return state;
}

Buffer Memory::buffer(unsigned surface, uint32_t extendedDescriptor) {
  if (knownBuffers_[surface]) return buffers_[surface];
  const cmd::SurfaceState state = surfaceState(surface, extendedDescriptor);
  Buffer found;
  if (state.type == cmd::SurfaceType::Buffer) {
    if (state.base % 4 != 0) fail("alignment", "surface {} starts at {:#x}", surface, state.base);
    // A dword that lies partly outside counts as outside.
    found = {state.base, state.elements() * (state.pitchMinusOne + 1) & ~uint64_t{3},
             usesL1(state.mocs)};
  } else if (state.type != cmd::SurfaceType::Null) {
    fail("surface-type", "surface {} is not a buffer", surface);
  }
  knownBuffers_[surface] = surface != isa::kBindlessSurface;
  return buffers_[surface] = found;
}

}  // namespace zeppole::sim
