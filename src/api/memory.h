// Checks that buffers, images and shared virtual memory have in common.
#pragma once

#include "src/api/api.h"
#include "src/core/memory.h"

namespace zeppole::api {

enum class HostAccess : uint8_t { None = 0, Read = 1, Write = 2, ReadWrite = 3 };

// Checks the flags of a new object and the host pointer that goes with them.
cl_mem_flags checkFlags(cl_mem_flags flags);
void checkHostPointer(cl_mem_flags flags, const void* host);
// The flags of an object that shares the memory of `parent`.
cl_mem_flags inheritFlags(const core::Memory& parent, cl_mem_flags flags);
[[noreturn]] void unknownProperty();

core::Memory& getMemory(const core::Queue& queue, cl_mem handle);
core::Memory& getBuffer(const core::Queue& queue, cl_mem handle,
                        HostAccess access = HostAccess::None);
void requireHostAccess(const core::Memory& memory, HostAccess access);
HostAccess accessOfMap(cl_map_flags flags);
void checkMigrationFlags(cl_mem_migration_flags flags);

constexpr bool fits(size_t offset, size_t size, size_t total) {
  return offset <= total && size <= total - offset;
}

std::span<const std::byte> checkPattern(const void* pattern, size_t patternSize, size_t start,
                                        size_t size);

// Whether two boxes of one extent share a byte.
bool overlap(const core::Place& first, const core::Place& second, const core::Extent& extent);

}  // namespace zeppole::api
