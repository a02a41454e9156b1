// Reads what LLVM's types leave out of a builtin's declaration from its mangled name.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace zeppole::front {

struct Signature {
  std::string_view name;
  // For each parameter, the mangled scalar type at its core, below pointers, qualifiers and
  // vectors: "j" for uint4*, "Dh" for half, "ocl_image2d_ro" for an image.
  std::vector<std::string_view> scalars;

  bool isSigned(size_t parameter) const;
};

// Gives nothing for a name that no builtin could have.
std::optional<Signature> demangle(std::string_view mangled);

}  // namespace zeppole::front
