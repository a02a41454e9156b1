// The code generator nGEN, up to oneDNN 3.0, cannot hand over a Zebin. It builds a placeholder
// kernel from source, takes the program's binary in Intel's older format, swaps its own code in
// and loads the result. So a placeholder's binary has that format's frame around our Zebin.
#pragma once

#include "zeppole/device.h"
#include "zeppole/protocol.h"

namespace zeppole::core {

bool isPlaceholder(const zeppole::Device& model, std::string_view source);

protocol::Bytes wrapPlaceholder(const zeppole::Device& model, std::string_view source,
                                std::span<const uint8_t> zebin);

// The Zebin of whichever code the frame now holds; nothing if the bytes have no such frame.
// Throws CL_INVALID_BINARY.
std::optional<protocol::Bytes> unwrapPlaceholder(std::span<const uint8_t> bytes);

}  // namespace zeppole::core
