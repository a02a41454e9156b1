#include "src/gpu/heap.h"

#include <fcntl.h>

#include <bit>
#include <system_error>

#include "src/gpu/gpu.h"

namespace zeppole::gpu {
namespace {

constexpr uint64_t kCacheLineSize = 64;
constexpr uint64_t kLargestSmall = 64 << 10;
constexpr uint64_t kSmallestSlab = 64 << 10;
constexpr uint64_t kBlocksPerSlab = 16;
constexpr uint64_t kMaxSpareBytes = 64 << 20;
constexpr size_t kMaxSpareCount = 32;

std::byte* pointer(uint64_t address) { return reinterpret_cast<std::byte*>(address); }

// An object in a card's memory has its page tables to itself. That allows the largest pages, and
// i915 demands it before Linux 6.2.
uint64_t alignmentOf(Placement placement) {
  constexpr uint64_t kPageTableSpan = 2 << 20;
  return placement == Placement::Host ? kPageSize : kPageTableSpan;
}

Placement possible(const drm::Properties& properties, Placement wanted) {
  if (wanted == Placement::Host || properties.localBytes == 0) return Placement::Host;
  return properties.visibleLocalBytes < properties.localBytes ? wanted : Placement::Visible;
}

size_t classOf(uint64_t size) { return std::bit_width((size - 1) / kAllocationAlignment); }

}  // namespace

Pages::Pages(drm::Context& context, uint64_t size, Placement placement)
    : context_(context),
      addresses_(std::in_place, context.device.model, size, alignmentOf(placement)),
      object_(context.create(addresses_->begin(), size, placement)),
      cpu_(pointer(object_.address)) {}

// Host memory in an unusable range is the one case of a GPU address that is not the CPU's.
Pages::Pages(drm::Context& context, uint64_t hostAddress, uint64_t size)
    : context_(context), cpu_(pointer(hostAddress)) {
  const Device& model = context.device.model;
  if (!isUsableRange(model, hostAddress, size)) addresses_.emplace(model, size, kPageSize);
  object_ = context.import(cpu_, addresses_ ? addresses_->begin() : hostAddress, size);
}

Pages::Pages(drm::Context& context, drm::File file, uint64_t size)
    : dmaBuf(std::move(file)),
      context_(context),
      addresses_(std::in_place, context.device.model, size, alignmentOf(Placement::Hidden)),
      object_(context.attach(dmaBuf.get(), addresses_->begin(), size)),
      cpu_(pointer(object_.address)) {}

// Another thread may take the addresses as soon as they are free, so the GPU lets go first.
Pages::~Pages() { context_.destroy(object_); }

Allocation::~Allocation() { heap_.release(*this); }

std::shared_ptr<Allocation> Heap::allocate(uint64_t size, Placement wanted) {
  auto allocation = std::make_shared<Allocation>(*this, size);
  const Placement placement = allocation->placement =
      possible(context_.device.properties(), wanted);
  const std::lock_guard lock(mutex_);
  Block block = size <= kLargestSmall ? takeSmall(size, placement) : takeLarge(size, placement);
  allocation->address = block.address;
  allocation->cpu = pointer(block.address);
  allocation->block_ = std::move(block.pages);
  return allocation;
}

Heap::Block Heap::takeSmall(uint64_t size, Placement placement) {
  std::vector<SizeClass>& classes = pool(placement).classes;
  const size_t index = classOf(size);
  if (classes.size() <= index) classes.resize(index + 1);
  SizeClass& sizeClass = classes[index];
  if (!sizeClass.free.empty()) {
    Block block = std::move(sizeClass.free.back());
    sizeClass.free.pop_back();
    return block;
  }
  const uint64_t blockSize = kAllocationAlignment << index;
  if (sizeClass.uncut == 0) {
    const uint64_t slabSize = std::max(kSmallestSlab, blockSize * kBlocksPerSlab);
    // Room for every block now means that giving one back cannot fail.
    sizeClass.blocks += slabSize / blockSize;
    sizeClass.free.reserve(std::bit_ceil(sizeClass.blocks));
    sizeClass.slab = std::make_shared<Pages>(context_, slabSize, placement);
    sizeClass.uncut = slabSize;
  }
  sizeClass.uncut -= blockSize;
  return {sizeClass.slab, sizeClass.slab->address() + sizeClass.uncut};
}

Heap::Block Heap::takeLarge(uint64_t size, Placement placement) {
  size = alignUp(size, placement == Placement::Host ? kPageSize : drm::kLocalPageSize);
  auto& [classes, spare, spareBytes] = pool(placement);
  spare.reserve(kMaxSpareCount + 1);
  const auto found = std::ranges::find_if(spare, [&](const auto& pages) {
    return pages->object().size >= size && pages->object().size <= size + size / 4;
  });
  std::shared_ptr<Pages> pages;
  if (found == spare.end()) {
    try {
      pages = std::make_shared<Pages>(context_, size, placement);
    } catch (const std::system_error&) {
      if (spare.empty()) throw;
      spare.clear();
      spareBytes = 0;
      return takeLarge(size, placement);
    }
  } else {
    pages = std::move(*found);
    spare.erase(found);
    spareBytes -= pages->object().size;
  }
  const uint64_t address = pages->address();
  return {std::move(pages), address};
}

std::shared_ptr<Allocation> Heap::import(void* host, uint64_t size) {
  auto allocation = std::make_shared<Allocation>(*this, size);
  allocation->cpu = static_cast<std::byte*>(host);
  allocation->address = reinterpret_cast<uint64_t>(host);
  allocation->sharesCacheLines = (allocation->address | size) % kCacheLineSize != 0;
  const uint64_t begin = alignDown(allocation->address, kPageSize);
  const uint64_t end = alignUp(allocation->address + size, kPageSize);
  if (!isUsableRange(context_.device.model, begin, end - begin)) {
    allocation->imported_.push_back(std::make_shared<Pages>(context_, begin, end - begin));
    allocation->address += allocation->imported_[0]->address() - begin;
    return allocation;
  }

  const std::lock_guard lock(mutex_);
  uint64_t covered = begin;
  for (auto next = imports_.upper_bound(begin); next != imports_.end(); ++next) {
    if (next->second->address() >= end) break;
    importGap(*allocation, covered, next->second->address());
    allocation->imported_.push_back(next->second);
    covered = next->first;
  }
  importGap(*allocation, covered, end);
  return allocation;
}

std::shared_ptr<Allocation> Heap::attach(int dmaBuf) {
  drm::File file(fcntl(dmaBuf, F_DUPFD_CLOEXEC, 0));
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size < 0) drm::throwErrno("measuring a dma-buf");
  auto pages = std::make_shared<Pages>(context_, std::move(file), size);
  const uint32_t handle = pages->object().handle;

  auto allocation = std::make_shared<Allocation>(*this, size);
  const std::lock_guard lock(mutex_);
  std::erase_if(attached_, [](const auto& entry) { return entry.second.expired(); });
  if (auto known = attached_[handle].lock()) return known;
  allocation->imported_.push_back(std::move(pages));
  allocation->address = allocation->imported_[0]->address();
  allocation->cpu = pointer(allocation->address);
  allocation->placement = Placement::Hidden;
  attached_[handle] = allocation;
  return allocation;
}

// A page that the allocation fills only in part is an object of its own: a neighbour may go on
// using it after the application has unmapped the rest.
void Heap::importGap(Allocation& allocation, uint64_t begin, uint64_t end) {
  const uint64_t firstWhole = alignUp(allocation.address, kPageSize);
  const uint64_t lastWhole = alignDown(allocation.address + allocation.size, kPageSize);
  for (const uint64_t limit : {firstWhole, lastWhole, end}) {
    if (limit <= begin || limit > end) continue;
    allocation.imported_.push_back(std::make_shared<Pages>(context_, begin, limit - begin));
    imports_.emplace(limit, allocation.imported_.back());
    begin = limit;
  }
}

void Heap::release(Allocation& allocation) noexcept {
  const std::lock_guard lock(mutex_);
  for (const auto& pages : allocation.imported_) {
    const auto entry = imports_.find(pages->address() + pages->object().size);
    const bool lastUser =
        entry != imports_.end() && entry->second == pages && pages.use_count() == 2;
    if (lastUser) imports_.erase(entry);
  }
  allocation.imported_.clear();

  if (!allocation.block_) return;
  auto& [classes, spare, spareBytes] = pool(allocation.placement);
  if (allocation.size <= kLargestSmall) {
    classes[classOf(allocation.size)].free.push_back(
        {std::move(allocation.block_), allocation.address});
  } else if (allocation.size <= kMaxSpareBytes) {
    spareBytes += allocation.block_->object().size;
    spare.push_back(std::move(allocation.block_));
    while (spareBytes > kMaxSpareBytes || spare.size() > kMaxSpareCount) {
      spareBytes -= spare.front()->object().size;
      spare.erase(spare.begin());
    }
  }
}

}  // namespace zeppole::gpu
