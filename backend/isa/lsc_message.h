// The descriptors of the load/store cache's messages, without their lengths. For message.cpp.
#pragma once

#include <optional>

#include "backend/isa/message.h"

namespace zeppole::isa {

std::optional<Send> encodeLsc(const Device& device, const Message& message);
std::optional<Message> decodeLsc(const Device& device, const Send& send, unsigned execSize);

}  // namespace zeppole::isa
