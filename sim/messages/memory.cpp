#include "sim/messages/memory.h"

#include <algorithm>
#include <cstring>

#include "backend/isa/message.h"
#include "sim/commands/mocs.h"
#include "sim/eu/fault.h"
#include "zeppole/commands.h"

namespace zeppole::sim {
namespace {

// Canonical addresses repeat bit 47 above it.
constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;

bool isNamedByOffset(unsigned surface) {
  return surface == isa::kBindlessSurface || surface == isa::kSurfaceByOffset;
}

uint32_t stateOffset(const isa::Send& send) {
  return (send.extendedDescriptor >> (send.surfaceInRegister ? 0 : 6)) & ~0x3FU;
}

}  // namespace

void Memory::begin(const Device& device, const Launch& launch, const AddressSpace& space) {
  device_ = &device;
  launch_ = &launch;
  space_ = &space;
  regions_.clear();
  if (launch.exactAccesses) {
    for (auto& maps : exact_) std::ranges::for_each(maps, &ByteMap::clear);
  }
  for (KnownBuffer& known : buffers_) known.key = 0;
}

void Memory::collect(std::vector<Access>& accesses) const {
  for (size_t port = 0; port < kPorts; ++port) {
    for (size_t use = 0; use < kUses; ++use) {
      const auto add = [&](uint64_t begin, uint64_t end) {
        accesses.push_back({begin, end, static_cast<Port>(port), static_cast<Use>(use) != Use::Read,
                            static_cast<Use>(use) == Use::Atomic});
      };
      if (launch_->exactAccesses) {
        exact_[port][use].forEachRange(add);
        continue;
      }
      for (const Region& region : regions_) {
        const Hull hull = region.touched[port][use];
        if (hull.end != 0) add(hull.begin, hull.end);
      }
    }
  }
}

void Memory::mergeHulls(const Memory& other) {
  for (const Region& theirs : other.regions_) {
    Region& mine = *find(theirs.mapping.address);
    for (size_t port = 0; port < kPorts; ++port) {
      for (size_t use = 0; use < kUses; ++use)
        mine.touched[port][use].cover(theirs.touched[port][use]);
    }
  }
}

uint64_t Memory::footprint() const {
  uint64_t bytes = 0;
  for (const Region& region : regions_) {
    Hull all;
    for (const auto& hulls : region.touched) {
      for (const Hull& hull : hulls) all.cover(hull);
    }
    if (all.end != 0) bytes += all.end - all.begin;
  }
  return bytes;
}

void Memory::noteExactly(uint64_t address, uint64_t size, Port port, Use use) {
  address &= kAddressMask;
  exact_[static_cast<size_t>(port)][static_cast<size_t>(use)].add(address, address + size);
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
  region->touched[static_cast<size_t>(port)][static_cast<size_t>(use)].cover(
      {address, address + size});
  return mapping.host + offset;
}

std::byte* Memory::at(uint64_t address, uint64_t size, Port port, Use use) {
  if (std::byte* bytes = tryAt(address, size, port, use)) {
    if (launch_->exactAccesses) noteExactly(address, size, port, use);
    return bytes;
  }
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

cmd::SurfaceState Memory::surfaceState(unsigned surface, const isa::Send& send) {
  std::array<uint32_t, cmd::SurfaceState::kDwords> dwords{};
  const Heap& heap =
      surface == isa::kBindlessSurface ? launch_->bindlessHeap : launch_->surfaceHeap;
  uint64_t address = heap.base + stateOffset(send);
  if (!isNamedByOffset(surface)) {
    uint32_t entry = 0;
    const uint64_t table = launch_->bindingTableBase + launch_->bindingTableOffset;
    std::memcpy(&entry, at(table + surface * sizeof entry, sizeof entry, Port::State, Use::Read),
                sizeof entry);
    address = launch_->surfaceHeap.base + entry / sizeof dwords * sizeof dwords;
  }
  std::memcpy(dwords.data(), at(address, sizeof dwords, Port::State, Use::Read), sizeof dwords);
  const auto state = cmd::unpack<cmd::SurfaceState>(dwords.data());
  if (state.type != cmd::SurfaceType::Null && !isDefinedMocs(*device_, state.mocs))
    fail("surface-mocs", "surface {} has MOCS field {}, which names no table entry", surface,
         state.mocs);
  return state;
}

const Buffer& Memory::buffer(unsigned surface, const isa::Send& send) {
  const uint64_t key =
      (isNamedByOffset(surface) ? uint64_t{stateOffset(send)} << 3 : 0) + surface + 1;
  KnownBuffer& known = buffers_[key % buffers_.size()];
  if (known.key != key) known = {key, describeBuffer(surface, send)};
  return known.buffer;
}

Buffer Memory::describeBuffer(unsigned surface, const isa::Send& send) {
  const cmd::SurfaceState state = surfaceState(surface, send);
  if (state.type == cmd::SurfaceType::Null) return {};
  const bool isScratch =
      state.type == cmd::SurfaceType::Scratch && device_->features.scratchSurface;
  if (state.type != cmd::SurfaceType::Buffer && !isScratch) {
    fail("surface-type", "surface {} is not a buffer", surface);
  }
  if (state.base % 4 != 0) fail("alignment", "surface {} starts at {:#x}", surface, state.base);
  const uint32_t pitch = state.pitchMinusOne + 1;
  if (isScratch && pitch % 64 != 0) fail("scratch-bounds", "a scratch surface has pitch {}", pitch);
  // A dword that lies partly outside counts as outside.
  return {state.base, state.elements() * pitch & ~uint64_t{3},
          device_->isa == IsaFamily::Gen12Lp && usesL1(state.mocs), isScratch ? pitch : 0};
}

}  // namespace zeppole::sim
