// Kernels print by appending records to a buffer, in the format of Intel's compiler. Its first
// dword is the offset of the free space. A record is the address of a format string, then for each
// argument a type code, an element count if it is a vector, and elements of at least a dword each.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace zeppole::core {

constexpr size_t kPrintfBufferSize = 4 << 20;

void resetPrintfBuffer(std::byte* buffer);

// `stringAt` gives the text at a GPU address, or null. The output ends where the records stop
// making sense.
std::string formatPrintfBuffer(std::span<const std::byte> buffer,
                               const std::function<const char*(uint64_t)>& stringAt);

}  // namespace zeppole::core
