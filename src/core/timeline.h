// ZEPPOLE_DEBUG=timeline: commands and API calls in the Trace Event format, which Perfetto opens.
// Times are those of gpu::now.
#pragma once

#include <cstdint>
#include <string_view>

namespace zeppole::core::timeline {

bool isOn();

void addCommand(uint32_t queue, std::string_view name, uint64_t begin, uint64_t end) noexcept;
void addCall(std::string_view name, uint64_t begin, uint64_t end) noexcept;

}  // namespace zeppole::core::timeline
