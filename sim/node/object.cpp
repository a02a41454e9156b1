#include "sim/node/object.h"

#include <sys/mman.h>

#include "sim/node/refusal.h"

namespace zeppole::sim {

Object::~Object() {
  if (host_ && !isUserMemory) munmap(host_, size);
}

std::byte* Object::host() {
  if (!host_) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(pages != MAP_FAILED, ENOMEM, "no memory for the object");
    host_ = static_cast<std::byte*>(pages);
  }
  return host_;
}

void* Object::mapAt(void* address, uint64_t offset, size_t bytes) {
  require(offset % kPageBytes == 0 && offset <= size && bytes <= size - offset, EINVAL,
          "the mapping goes beyond the object");
  // With an old size of zero, mremap maps the same shared pages a second time. They live until the
  // last mapping goes, as a GEM object's do.
  void* mapped =
      mremap(host() + offset, 0, bytes, MREMAP_MAYMOVE | (address ? MREMAP_FIXED : 0), address);
  require(mapped != MAP_FAILED, ENOMEM, "cannot map the object");
  return mapped;
}

void Object::checkUserPages() const {
  // Faulting in every page would cost a large buffer its laziness, so the two ends stand for it.
  const int advice = readOnly ? MADV_POPULATE_READ : MADV_POPULATE_WRITE;
  require(msync(host_, size, MS_ASYNC) == 0 && madvise(host_, 1, advice) == 0 &&
              madvise(host_ + size - kPageBytes, 1, advice) == 0,
          EFAULT, "user memory is not mapped, or not for writing");
}

void Bindings::add(uint64_t address, std::shared_ptr<Object> object) {
  const Mapping mapping{address, object->size, object->host(), !object->readOnly};
  bound_.push_back({mapping, std::move(object)});
}

bool Bindings::seal() {
  std::ranges::sort(bound_, {}, [](const Bound& bound) { return bound.mapping.address; });
  const auto clash = [](const Bound& low, const Bound& high) {
    const bool listedTwice =
        low.object == high.object && low.mapping.address == high.mapping.address;
    return !listedTwice && low.mapping.address + low.mapping.size > high.mapping.address;
  };
  return std::ranges::adjacent_find(bound_, clash) == bound_.end();
}

std::optional<Mapping> Bindings::find(uint64_t address) const {
  const auto after = std::ranges::upper_bound(
      bound_, address, {}, [](const Bound& bound) { return bound.mapping.address; });
  if (after == bound_.begin()) return {};
  const Mapping& mapping = std::prev(after)->mapping;
  return address - mapping.address < mapping.size ? std::optional(mapping) : std::nullopt;
}

}  // namespace zeppole::sim
