// Reads .ze_info in one pass over libyaml's events, so time and memory stay linear in its size.
// Unknown keys are skipped, since newer compilers add hints. An unknown value is an error, since
// the kernel would wait for something that we do not supply.
#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "backend/zebin/ze_info.h"

namespace zeppole::zebin {
namespace {

using namespace schema;

constexpr int kMaxDepth = 16;

template <class T>
bool parseNumber(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end();
}

class Reader {
 public:
  explicit Reader(std::string_view text) {
    if (!yaml_parser_initialize(&parser_)) throw std::bad_alloc();
    // libyaml aborts on the null pointer of an empty section.
    const char* first = text.empty() ? "" : text.data();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const uint8_t*>(first), text.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // Moves to the document's first node.
  void start() {
    while (advance() == YAML_STREAM_START_EVENT || event_.type == YAML_DOCUMENT_START_EVENT) {
    }
  }

  // Each of these begins on a node's first event and ends on its last.
  void mapping(auto&& readValueOf) {
    if (event_.type != YAML_MAPPING_START_EVENT) fail("expected keys and values");
    while (advance() != YAML_MAPPING_END_EVENT) {
      const std::string key(scalar());
      advance();
      readValueOf(key);
    }
  }

  void skip() {
    const bool opens =
        event_.type == YAML_MAPPING_START_EVENT || event_.type == YAML_SEQUENCE_START_EVENT;
    for (const int inside = depth_; opens && depth_ >= inside;) advance();
  }

  void read(std::string& value) { value = scalar(); }

  void read(bool& value) {
    value = scalar() == "true";
    if (!value && scalar() != "false") fail("expected true or false");
  }

  void read(Size3& size) {
    std::vector<uint32_t> values;
    read(values);
    if (values.size() != size.size()) fail("expected three numbers");
    std::ranges::copy(values, size.begin());
  }

  template <class T>
  void read(std::vector<T>& items) {
    if (event_.type == YAML_SCALAR_EVENT && scalar().empty()) return;
    if (event_.type != YAML_SEQUENCE_START_EVENT) fail("expected a list");
    while (advance() != YAML_SEQUENCE_END_EVENT) read(items.emplace_back());
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T>) {
      if (!parseNumber(scalar(), value)) fail("expected a number in range");
    } else if constexpr (std::is_enum_v<T>) {
      const auto* name = std::ranges::find(kNames<T>, scalar());
      if (name == std::end(kNames<T>)) fail("'" + std::string(scalar()) + "' is not supported");
      value = static_cast<T>(name - kNames<T>);
    } else {
      readKeys(value);
    }
  }

  [[noreturn]] void fail(const std::string& reason) const { failAt(event_.start_mark, reason); }

 private:
  [[noreturn]] static void failAt(const yaml_mark_t& mark, const std::string& reason) {
    throw Error(".ze_info line " + std::to_string(mark.line + 1) + ": " + reason);
  }

  void readKeys(auto& value) {
    uint32_t seen = 0;
    mapping([&](std::string_view wanted) {
      const uint32_t before = seen;
      uint32_t bit = 1;
      keys(value, [&](std::string_view key, auto member, Presence) {
        if (key == wanted) {
          if (seen & bit) fail("'" + std::string(key) + "' stands twice");
          seen |= bit;
          read(value.*member);
        }
        bit <<= 1;
      });
      if (seen == before) skip();
    });
    keys(value, [&](std::string_view key, auto, Presence presence) {
      if (presence == Required && !(seen & 1)) fail("'" + std::string(key) + "' is missing");
      seen >>= 1;
    });
  }

  std::string_view scalar() const {
    if (event_.type != YAML_SCALAR_EVENT) fail("expected a single value");
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (!yaml_parser_parse(&parser_, &event_))
      failAt(parser_.problem_mark, parser_.problem ? parser_.problem : "out of memory");
    switch (event_.type) {
      case YAML_MAPPING_START_EVENT:
      case YAML_SEQUENCE_START_EVENT:
        if (++depth_ > kMaxDepth) fail("nested too deeply");
        break;
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT: --depth_; break;
      case YAML_ALIAS_EVENT: fail("aliases are not supported");
      default: break;
    }
    return event_.type;
  }

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  int depth_ = 0;
};

std::vector<ArgInfo> toArgInfo(const KernelArgs& kernel) {
  std::vector<ArgInfo> args(kernel.args.size());
  for (const ArgEntry& entry : kernel.args) {
    if (entry.index >= args.size())
      throw Error("kernel " + kernel.name + ": its argument info has gaps");
    const std::string_view type = entry.typeAndSize;
    const size_t split = type.rfind(';');
    ArgInfo& arg = args[entry.index] = {
        .name = entry.name,
        .typeName = std::string(type.substr(0, split)),
        .typeQualifiers = entry.typeQualifiers == kNoTypeQualifiers ? "" : entry.typeQualifiers,
        .addressSpace = static_cast<AddressSpace>(entry.address),
        .access = static_cast<Access>(entry.access),
    };
    if (split == std::string_view::npos || !parseNumber(type.substr(split + 1), arg.size))
      throw Error("kernel " + kernel.name + ": the type of an argument has no size");
  }
  return args;
}

// An order may name only its first dimensions, and fill up with zeros: yx is [1, 0, 0].
void completeWalkOrder(Size3& order) {
  if (order[1] == 0 && order[0] == 0) order[1] = 1;
  if (order[2] == 0 && order[0] + order[1] <= 3) order[2] = 3 - order[0] - order[1];
}

}  // namespace

std::vector<Kernel> readZeInfo(std::string_view text) {
  std::vector<Kernel> kernels;
  std::vector<KernelArgs> args;
  Reader reader(text.substr(0, text.find('\0')));
  reader.start();
  reader.mapping([&](std::string_view key) {
    if (key == kVersionKey) {
      std::string version;
      reader.read(version);
      if (!version.starts_with("1.")) reader.fail("version " + version + " is not supported");
    } else if (key == kKernelsKey) {
      reader.read(kernels);
    } else if (key == kArgsKey) {
      reader.read(args);
    } else {
      reader.skip();
    }
  });

  // Intel's compiler adds this stand-in to hold the program's symbols.
  std::erase_if(kernels, [](const Kernel& kernel) {
    return kernel.name == "Intel_Symbol_Table_Void_Program";
  });

  std::unordered_map<std::string_view, const KernelArgs*> argsByName;
  for (const KernelArgs& entry : args) argsByName[entry.name] = &entry;
  for (Kernel& kernel : kernels) {
    if (auto found = argsByName.extract(kernel.name)) kernel.args = toArgInfo(*found.mapped());
    completeWalkOrder(kernel.env.walkOrder);
    for (PayloadArgument& entry : kernel.payload)
      if (entry.addressMode == AddressMode::Slm && entry.slmAlignment == 0) entry.slmAlignment = 16;
  }
  return kernels;
}

}  // namespace zeppole::zebin
