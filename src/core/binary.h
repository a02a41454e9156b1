#pragma once

#include "zeppole/protocol.h"

namespace zeppole::core {

// What clGetProgramInfo gives and clCreateProgramWithBinary takes: a Zebin, a recipe, or the one
// followed by the other. Other runtimes read the Zebin and never see what follows.
struct Binary {
  // A request whose inputs are compiled objects. Behind a Zebin, it makes that program again. On
  // its own, it holds an object (Action::Compile) or a library (Action::Link).
  using Recipe = protocol::Request;

  std::span<const uint8_t> zebin;
  std::optional<Recipe> recipe;

  // Bytes without an intact recipe count as a Zebin.
  static Binary unpack(std::span<const uint8_t> bytes);
  protocol::Bytes pack() const;
};

}  // namespace zeppole::core
