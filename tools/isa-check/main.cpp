// Checks the instruction tables against kernels that another compiler made.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <fstream>
#include <iterator>

#include "backend/isa/encoding.h"
#include "backend/isa/text.h"
#include "backend/isa/validate.h"
#include "backend/zebin/program.h"

namespace {

using namespace zeppole;
using Bytes = std::vector<uint8_t>;

Bytes readFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<zebin::Kernel> readKernels(const std::string& path) {
  Bytes bytes = readFile(path);
  const bool isElf = bytes.size() >= 4 && std::memcmp(bytes.data(), "\177ELF", 4) == 0;
  if (isElf) return zebin::read(bytes).kernels;
  return {{.name = path, .code = std::move(bytes)}};
}

// What is wrong with an instruction that was decoded from `bits`; empty if nothing is.
std::string fault(const Device& device, const isa::Inst& inst, const uint8_t* bits) {
  const isa::Rule* rule = isa::validate(device, inst);
  if (rule != nullptr) return std::string(rule->id);
  isa::NativeBits again = isa::encode(device, inst);
  if (inst.compacted) again[0] = isa::compact(device, again).value_or(0);
  isa::NativeBits original{};
  std::memcpy(original.data(), bits, isa::encodedSize(inst));
  if (inst.compacted) again[1] = 0;
  if (again == original) return "";
  return fmt::format("encodes differently in bits {:x}_{:016x}", again[1] ^ original[1],
                     again[0] ^ original[0]);
}

struct Checker {
  const Device& device;
  Bytes code;  // of all kernels, without their padding
  size_t instructions = 0;
  size_t faults = 0;

  void report(std::string_view where, size_t offset, std::string_view what) {
    fmt::print(stderr, "{}+{}: {}\n", where, offset, what);
    ++faults;
  }

  void check(const zebin::Kernel& kernel) {
    const std::span<const uint8_t> bytes = kernel.code;
    size_t offset = 0;
    while (!isa::isPadding(bytes.subspan(offset))) {
      const auto inst = isa::decode(device, bytes.subspan(offset));
      if (!inst) {
        const auto bits =
            bytes.subspan(offset).first(std::min<size_t>(isa::kNativeBytes, bytes.size() - offset));
        return report(kernel.name, offset,
                      fmt::format("does not decode: {:02x}", fmt::join(bits, "")));
      }
      if (const std::string what = fault(device, *inst, &bytes[offset]); !what.empty()) {
        report(kernel.name, offset, what + ": " + isa::print(*inst, offset));
      }
      offset += isa::encodedSize(*inst);
      ++instructions;
    }
    code.insert(code.end(), bytes.begin(), bytes.begin() + offset);
  }

  // Before Gen12 some bits say nothing, and Intel's compiler and assembler fill them differently.
  void compare(const std::string& path, const Bytes& other) {
    for (size_t offset = 0; offset < code.size();) {
      const auto ours = isa::decode(device, std::span(code).subspan(offset));
      const auto theirs =
          isa::decode(device, std::span(other).subspan(std::min(offset, other.size())));
      if (!ours || !theirs) return report(path, offset, "does not decode");
      const size_t size = isa::encodedSize(*ours);
      const bool sameBits = theirs->compacted == ours->compacted &&
                            std::memcmp(&code[offset], &other[offset], size) == 0;
      const bool hasFiller =
          !device.features.softwareScoreboard && (ours->isSend() || ours->isBranch());
      if (!sameBits && !(hasFiller && isa::print(*ours) == isa::print(*theirs))) {
        return report(path, offset,
                      fmt::format("differs: {} | {}", isa::print(*ours), isa::print(*theirs)));
      }
      offset += size;
    }
  }

  // Another disassembler agrees with ours if its text assembles to the same code.
  void compareListing(const std::string& path) {
    const Bytes text = readFile(path);
    compare(path, isa::assembleText(device, std::string(text.begin(), text.end())));
  }
};

}  // namespace

int main(int argc, char** argv) try {
  std::string deviceName = "tgl";
  std::string extract;
  std::string reference;
  std::string reassembled;
  bool print = false;
  std::vector<std::string> files;
  CLI::App app("Checks that every instruction decodes, is legal and encodes to the same bits.");
  app.add_option("--device", deviceName, "GPU that the kernels are for")->capture_default_str();
  app.add_option("--extract", extract, "Write the code of all kernels, joined, to this file");
  app.add_option("--reference", reference, "Compare with this iga64 listing of the joined code");
  app.add_option("--reassembled", reassembled, "Compare with what iga64 made of our listing");
  app.add_flag("--print", print, "Print a listing of the joined code");
  app.add_option("files", files, "Zebins or raw kernels")->required();
  CLI11_PARSE(app, argc, argv);

  const Device* device = findDevice(deviceName);
  if (device == nullptr) throw std::runtime_error("unknown device " + deviceName);
  Checker checker{*device};
  for (const std::string& file : files) {
    for (const zebin::Kernel& kernel : readKernels(file)) checker.check(kernel);
  }
  if (!extract.empty()) {
    std::ofstream out(extract, std::ios::binary);
    std::ranges::copy(checker.code, std::ostreambuf_iterator<char>(out));
    if (!out.flush()) throw std::runtime_error("cannot write " + extract);
  }
  if (!reference.empty()) checker.compareListing(reference);
  if (!reassembled.empty()) checker.compare(reassembled, readFile(reassembled));
  if (print) {
    fmt::print("{}", isa::disassemble(*device, checker.code));
  } else {
    fmt::print("{} instructions, {} faults\n", checker.instructions, checker.faults);
  }
  return checker.faults == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "isa-check: %s\n", error.what());
  return 2;
}
