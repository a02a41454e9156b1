#include "utests/fuzz/targets.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <source_location>
#include <string>

#include "backend/front/error.h"
#include "backend/front/options.h"
#include "backend/zebin/ze_info.h"
#include "src/core/binary.h"
#include "src/core/cache.h"
#include "src/core/object.h"
#include "src/core/placeholder.h"
#include "src/core/printf.h"
#include "src/core/spirv.h"
#include "utests/zebin/sample.h"

namespace zeppole::fuzz {
namespace {

using Bytes = std::vector<uint8_t>;

void promise(bool holds, std::source_location at = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: a promise is broken\n", at.file_name(), at.line());
  std::abort();
}

// What `parse` gives, or nothing if it refuses by an `Error`.
template <class Error>
auto accepted(auto parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string_view textOf(Input input) {
  return {reinterpret_cast<const char*>(input.data()), input.size()};
}

Bytes bytesOf(std::string_view text) { return {text.begin(), text.end()}; }

Bytes bytesOf(std::initializer_list<uint32_t> words) {
  const auto* first = reinterpret_cast<const uint8_t*>(words.begin());
  return {first, first + 4 * words.size()};
}

void readZebin(Input input) {
  const auto program = accepted<zebin::Error>([&] { return zebin::read(input); });
  if (!program) return;
  // The runtime patches without looking again.
  for (zebin::Kernel kernel : program->kernels) {
    for (const zebin::Relocation& relocation : kernel.relocations) {
      const bool wide = relocation.type == zebin::RelocationType::Address64;
      std::memset(&kernel.code[relocation.offset], 0, wide ? 8 : 4);
    }
    promise(zebin::perThreadPayloadOffset(kernel) <= zebin::crossThreadSize(kernel));
  }
}

void readZeInfo(Input input) {
  accepted<zebin::Error>([&] { return zebin::readZeInfo(textOf(input)); });
}

void parseOptions(Input input) {
  for (const auto step : {front::Step::Build, front::Step::Compile, front::Step::Link}) {
    accepted<front::OptionError>([&] { return front::parseOptions(textOf(input), step); });
  }
}

// The input is the one string, up to a zero byte, and then the records.
void formatRecords(Input input) {
  const std::string text(textOf(input).substr(0, textOf(input).find('\0')));
  const Input records = input.subspan(std::min(text.size() + 1, input.size()));
  Bytes buffer = bytesOf({static_cast<uint32_t>(4 + records.size())});
  buffer.insert(buffer.end(), records.begin(), records.end());
  core::formatPrintfBuffer(std::as_bytes(std::span(buffer)), [&](uint64_t address) {
    return address < text.size() ? &text[address] : nullptr;
  });
}

Seeds printfSeeds() {
  Bytes seed = bytesOf(std::string("%-8.3d %#llx %v2hlf %s %c %p 100%%\n") + '\0');
  const Bytes records =
      bytesOf({0, 0, 3, 42, 6, 1, 2, 13, 2, 0x3F800000, 0, 5, 7, 0, 1, 65, 7, 9, 9});
  seed.insert(seed.end(), records.begin(), records.end());
  return {seed};
}

protocol::Request sampleRequest() {
  return {.device = "tgl",
          .options = "-DA=1",
          .source = "kernel void k() {}",
          .headers = {{"a.h", "int a;"}},
          .inputs = {{1, 2, 3}}};
}

protocol::Reply sampleReply() {
  return {.status = protocol::Status::Success,
          .log = "a warning",
          .kind = protocol::BinaryKind::Executable,
          .binary = {1, 2, 3}};
}

void decodeMessages(Input input) {
  using namespace protocol;
  if (const auto request = accepted<Error>([&] { return decodeRequest(input); })) {
    promise(decodeRequest(encode(*request)) == *request);
  }
  if (const auto reply = accepted<Error>([&] { return decodeReply(input); })) {
    promise(decodeReply(encode(*reply)) == *reply);
  }
}

Seeds protocolSeeds() {
  protocol::Reply reply = sampleReply();
  reply.includes = {{"/a.h", true, 5}};
  return {protocol::encode(sampleRequest()), protocol::encode(reply)};
}

// A folder of its own with one entry.
struct Cache {
  Cache() {
    promise(mkdtemp(folder.data()) != nullptr);
    entry().store(sampleReply());
    file = *std::filesystem::directory_iterator(folder);
  }
  ~Cache() { std::filesystem::remove_all(folder); }

  core::CacheEntry entry() const { return {folder, bytesOf("key"), 1}; }

  std::string folder = std::filesystem::temp_directory_path() / "zeppole-fuzz-XXXXXX";
  std::filesystem::path file;
};

// Whatever becomes of the file, it gives what was stored or a miss.
void loadEntry(Input input) {
  static const Cache cache;
  std::filesystem::remove(cache.file);  // truncating would wait for the disk
  std::ofstream(cache.file, std::ios::binary) << textOf(input);
  const auto reply = cache.entry().load();
  promise(!reply || *reply == sampleReply());
}

Seeds cacheSeeds() {
  const Cache cache;
  std::ifstream file(cache.file, std::ios::binary);
  return {{std::istreambuf_iterator<char>(file), {}}};
}

void unpackBinary(Input input) {
  const core::Binary binary = core::Binary::unpack(input);
  promise(core::Binary::unpack(binary.pack()).recipe == binary.recipe);
}

// Where a placeholder's frame has these, in bytes before its body.
constexpr size_t kChecksumFromEnd = 40, kSizesFromEnd = 24;

// The input is a whole frame, but for the checksum of its body, which the fuzzer could not guess.
void unwrapFrame(Input input) {
  const Device model{};
  const Bytes empty = core::wrapPlaceholder(model, "", {});
  if (input.size() < empty.size()) return;
  Bytes bytes(input.begin(), input.end());
  const Bytes honest = core::wrapPlaceholder(model, "", input.subspan(empty.size()));
  std::copy_n(&honest[empty.size() - kChecksumFromEnd], 4, &bytes[empty.size() - kChecksumFromEnd]);
  accepted<core::Error>(
      [&] { return accepted<zebin::Error>([&] { return core::unwrapPlaceholder(bytes); }); });
}

// As oneDNN leaves it: code before the Zebin, and their two sizes in the frame.
Seeds frameSeeds() {
  zebin::Program program = zebin::sample();
  program.kernels.resize(1);
  Bytes body(64);
  const Bytes zebin = zebin::write(program);
  body.insert(body.end(), zebin.begin(), zebin.end());
  Bytes seed = core::wrapPlaceholder(Device{}, "get_local_id", body);
  const auto start = static_cast<uint32_t>(core::wrapPlaceholder(Device{}, "", {}).size());
  std::ranges::copy(bytesOf({static_cast<uint32_t>(seed.size()) - start - 64, 64}),
                    &seed[start - kSizesFromEnd]);
  return {seed};
}

void specialize(Input input) {
  auto module = accepted<core::Error>([&] { return core::Spirv(input); });
  if (!module) return;
  for (const size_t size : {1, 2, 4, 8}) {
    accepted<core::Error>([&] {
      module->specialize(1, input.first(size));
      return true;
    });
  }
  promise(module->specialized().size() == input.size());
}

// Two decorations with a SpecId, an integer and a boolean type, and a constant of each.
Seeds spirvSeeds() {
  return {bytesOf({0x07230203, 0x10000, 0, 9,       0, 0x40047, 3, 1, 1, 0x40047, 4, 1, 2, 0x40015,
                   1,          32,      0, 0x20014, 2, 0x40032, 1, 3, 7, 0x30030, 2, 4})};
}

constexpr Target kTargets[] = {
    {"zebin", readZebin, [] { return Seeds{zebin::write(zebin::sample())}; }},
    {"ze_info", readZeInfo,
     [] { return Seeds{bytesOf(zebin::writeZeInfo(zebin::sample().kernels))}; }},
    {"options", parseOptions,
     [] {
       return Seeds{bytesOf(R"(-D A=1 -DB="c d" -I 'a b' -cl-std=CL3.0 -cl-fast-relaxed-math -w)"),
                    bytesOf("-create-library -enable-link-options -cl-denorms-are-zero")};
     }},
    {"printf", formatRecords, printfSeeds},
    {"protocol", decodeMessages, protocolSeeds},
    {"cache", loadEntry, cacheSeeds},
    {"binary", unpackBinary,
     [] { return Seeds{core::Binary{bytesOf("zebin"), sampleRequest()}.pack()}; }},
    {"placeholder", unwrapFrame, frameSeeds},
    {"spirv", specialize, spirvSeeds},
};

}  // namespace

std::span<const Target> targets() { return kTargets; }

}  // namespace zeppole::fuzz
