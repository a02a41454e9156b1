#include "sim/commands/batch.h"

#include <algorithm>
#include <cstring>

namespace zeppole::sim {

void Batch::report(const Rule& rule, fmt::string_view format, fmt::format_args args) {
  hung |= rule.severity == Severity::Hang;
  const std::string place =
      kernel.empty() ? std::string(command) : fmt::format("kernel {}, {}", kernel, command);
  machine.report({std::string(rule.name), rule.severity, place,
                  fmt::format("{} at {:#x}: {}: {}", place, commandAddress, rule.name,
                              fmt::vformat(format, args))});
}

std::span<std::byte> Batch::from(uint64_t address) {
  if (address - recent_.address >= recent_.size) {
    const auto mapping = memory.find(address);
    if (!mapping) return {};
    recent_ = *mapping;
  }
  return std::span(recent_.host, recent_.size).subspan(address - recent_.address);
}

// A range may run on from one object into the next.
template <class Visit>
bool Batch::forEachPiece(uint64_t address, uint64_t size, Visit visit) {
  for (uint64_t done = 0; done < size;) {
    const auto rest = from(address + done);
    if (rest.empty()) return false;
    const auto piece = rest.first(std::min(rest.size(), size - done));
    visit(piece, done);
    done += piece.size();
  }
  return true;
}

bool Batch::isMapped(uint64_t address, uint64_t size) {
  return forEachPiece(address, size, [](auto, uint64_t) {});
}

bool Batch::read(uint64_t address, std::span<std::byte> into) {
  const bool mapped = forEachPiece(address, into.size(), [&](auto piece, uint64_t done) {
    std::memcpy(&into[done], piece.data(), piece.size());
  });
  return check(mapped, rule::kUnmappedMemory,
               "reads {} bytes at {:#x}, outside the objects of this submission", into.size(),
               address);
}

bool Batch::write(uint64_t address, std::span<const std::byte> bytes) {
  // A CPU that polls this memory must see all earlier writes first.
  std::atomic_thread_fence(std::memory_order_release);
  const bool mapped = forEachPiece(address, bytes.size(), [&](auto piece, uint64_t done) {
    std::memcpy(piece.data(), &bytes[done], piece.size());
  });
  return check(mapped, rule::kUnmappedMemory,
               "writes {} bytes at {:#x}, outside the objects of this submission", bytes.size(),
               address);
}

}  // namespace zeppole::sim
