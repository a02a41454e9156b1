// Gives out the places of the cross-thread payload and the binding table, and records them in the
// kernel's Zebin entry.
#pragma once

#include "backend/zebin/program.h"

namespace zeppole::front {

class Payload {
 public:
  explicit Payload(zebin::Kernel& kernel) : kernel_(kernel) {}

  uint32_t size() const { return size_; }

  // The offset of the entry with this one's type and argument, which is added if it is new.
  uint32_t place(zebin::PayloadArgument entry, uint32_t alignment = 4);

  bool hasFreeSurface() const;
  // Adds an entry that the kernel reaches through the binding table, and returns its index there.
  uint8_t bind(zebin::PayloadArgument entry);

 private:
  zebin::Kernel& kernel_;
  uint32_t size_ = 0;
};

}  // namespace zeppole::front
