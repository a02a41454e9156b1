#pragma once

#include "zeppole/protocol.h"

namespace zeppole::core {

// A SPIR-V module, read only as far as its specialisation constants. The compiler validates it.
class Spirv {
 public:
  // Throws CL_INVALID_VALUE for what is not a header followed by whole instructions.
  explicit Spirv(std::span<const uint8_t> bytes);

  // Throws CL_INVALID_SPEC_ID, or CL_INVALID_VALUE for the wrong size.
  void specialize(uint32_t id, std::span<const uint8_t> value);

  const protocol::Bytes& original() const { return original_; }
  // In the host's byte order, with the values that were set.
  protocol::Bytes specialized() const;

 private:
  struct Constant {
    uint32_t id;
    size_t at;  // its instruction
    uint32_t size;
  };

  protocol::Bytes original_;
  std::vector<uint32_t> words_;
  std::vector<Constant> constants_;
};

}  // namespace zeppole::core
