#include "backend/front/builtins/signature.h"

#include <llvm/ADT/StringExtras.h>

namespace zeppole::front {
namespace {

// The part of the Itanium C++ ABI's grammar that OpenCL C parameters use.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  std::optional<Signature> signature() {
    if (!rest_.consume_front("_Z")) return std::nullopt;
    Signature result{.name = sourceName()};
    while (!rest_.empty() && !failed_) result.scalars.push_back(type());
    return failed_ ? std::nullopt : std::optional(result);
  }

 private:
  llvm::StringRef take(size_t count) {
    failed_ |= count == 0 || count > rest_.size();
    const llvm::StringRef taken = rest_.take_front(count);
    rest_ = rest_.substr(count);
    return taken;
  }

  llvm::StringRef sourceName() {
    size_t length = 0;
    failed_ |= rest_.consumeInteger(10, length);
    return take(length);
  }

  // Later parameters may refer back to any type that is not a plain scalar.
  llvm::StringRef remember(llvm::StringRef scalar) { return seen_.emplace_back(scalar); }

  llvm::StringRef substitution() {
    size_t index = 0;
    if (!rest_.consumeInteger(36, index)) ++index;
    failed_ |= !rest_.consume_front("_") || index >= seen_.size();
    return failed_ ? "" : seen_[index];
  }

  llvm::StringRef type() {
    if (failed_ || rest_.empty()) return take(0);
    if (rest_.consume_front("P") || rest_.consume_front("U7_Atomic")) return remember(type());
    if (rest_.consume_front("S")) return substitution();
    if (rest_.consume_front("Dv")) {
      rest_ = rest_.split('_').second;
      return remember(type());
    }
    if (llvm::is_contained({'U', 'V', 'K', 'r'}, rest_.front())) {
      if (rest_.consume_front("U")) sourceName();
      rest_ = rest_.ltrim("VKr");
      return remember(type());
    }
    if (llvm::isDigit(rest_.front())) return remember(sourceName());
    return take(rest_.starts_with("Dh") ? 2 : 1);
  }

  llvm::StringRef rest_;
  std::vector<llvm::StringRef> seen_;
  bool failed_ = false;
};

}  // namespace

bool Signature::isSigned(size_t parameter) const {
  return llvm::is_contained<std::string_view>({"c", "a", "s", "i", "l"}, scalars.at(parameter));
}

std::optional<Signature> demangle(std::string_view mangled) { return Reader(mangled).signature(); }

}  // namespace zeppole::front
