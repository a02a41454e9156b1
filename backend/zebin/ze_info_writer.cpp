// Intel's runtime reads only a narrow subset of YAML: lists must be indented below their key, which
// libyaml's emitter cannot do, and strings have no escapes. So the lines are put together here.
#include <algorithm>

#include "backend/zebin/ze_info.h"

namespace zeppole::zebin {
namespace {

using namespace schema;

bool isIdentifier(std::string_view text) {
  const auto isLetter = [](char c) { return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); };
  return !text.empty() && isLetter(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return isLetter(c) || (c >= '0' && c <= '9'); });
}

class Writer {
 public:
  std::string text = "---\n";

  template <class T>
  void entry(std::string_view key, const T& value) {
    text.append(indent_ - (opensItem_ ? 2 : 0), ' ').append(opensItem_ ? "- " : "");
    text.append(key).append(":");
    opensItem_ = false;
    if constexpr (requires { scalar(value); }) {
      text.append(" ").append(scalar(value)).append("\n");
    } else {
      text += '\n';
      indent_ += 2;
      block(value);
      indent_ -= 2;
    }
  }

 private:
  static std::string scalar(bool value) { return value ? "true" : "false"; }
  static std::string scalar(int32_t value) { return std::to_string(value); }
  static std::string scalar(uint32_t value) { return std::to_string(value); }

  template <class Enum>
    requires std::is_enum_v<Enum>
  static std::string_view scalar(Enum value) {
    const auto index = static_cast<size_t>(value);
    if (index >= std::size(kNames<Enum>)) throw Error("a value has no name in .ze_info");
    return kNames<Enum>[index];
  }

  static std::string scalar(const Size3& size) {
    return "[ " + scalar(size[0]) + ", " + scalar(size[1]) + ", " + scalar(size[2]) + " ]";
  }

  static std::string scalar(const std::string& value) {
    if (isIdentifier(value)) return value;
    std::string quoted = value;
    std::ranges::replace_if(
        quoted, [](uint8_t c) { return c < ' ' || c == 0x7f || c == '\'' || c == '\\'; }, '?');
    return "'" + quoted + "'";
  }

  template <class T>
  void block(const std::vector<T>& items) {
    indent_ += 2;
    for (const T& item : items) {
      opensItem_ = true;
      block(item);
    }
    indent_ -= 2;
  }

  template <class T>
  void block(const T& mapping) {
    const T defaults;
    keys(mapping, [&](std::string_view key, auto member, Presence presence) {
      if (presence == Required || mapping.*member != defaults.*member) entry(key, mapping.*member);
    });
  }

  size_t indent_ = 0;
  bool opensItem_ = false;
};

KernelArgs describeArgs(const Kernel& kernel) {
  KernelArgs described{kernel.name};
  for (const ArgInfo& arg : kernel.args) {
    described.args.push_back({
        .index = static_cast<uint32_t>(described.args.size()),
        .name = arg.name,
        .address = static_cast<AddressQualifier>(arg.addressSpace),
        .access = static_cast<AccessQualifier>(arg.access),
        .typeAndSize = arg.typeName + ";" + std::to_string(arg.size),
        .typeQualifiers =
            arg.typeQualifiers.empty() ? std::string(kNoTypeQualifiers) : arg.typeQualifiers,
    });
  }
  return described;
}

}  // namespace

std::string writeZeInfo(const std::vector<Kernel>& kernels) {
  Writer writer;
  writer.entry(kVersionKey, std::string(kZeInfoVersion));
  if (!kernels.empty()) {
    std::vector<KernelArgs> args(kernels.size());
    std::ranges::transform(kernels, args.begin(), describeArgs);
    writer.entry(kKernelsKey, kernels);
    writer.entry(kArgsKey, args);
  }
  return writer.text + "...\n";
}

}  // namespace zeppole::zebin
