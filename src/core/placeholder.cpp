#include "src/core/placeholder.h"

#include <elf.h>

#include <cstring>

#include "backend/zebin/program.h"
#include "src/core/object.h"
#include "src/gpu/gpu.h"

namespace zeppole::core {
namespace {

using zebin::AddressMode;
using zebin::AddressSpace;
using zebin::ArgType;

// The older format, as in compute-runtime's patchtokens_decoder.cpp and IGC's patch_list.h.
constexpr uint16_t kExecutableType = 0xff04;
constexpr uint32_t kDeviceBinaryType = 0xff00'0005;
constexpr uint32_t kProgramMagic = 0x494e'5443;
constexpr uint32_t kOurVersion = 0x5a50'0001;

// The kernel's code follows it, and then, in the place of the patch list, the Zebin.
struct [[gnu::packed]] Frame {
  Elf64_Ehdr file;
  Elf64_Shdr sections[2];
  uint32_t magic, version, coreFamily, pointerSize, kernels, stepping, programPatchBytes;
  uint32_t checksum;
  // These take the place of a hash of the source.
  uint8_t walkOrder[3], hasLocalIds, unused[4];
  uint32_t nameBytes, zebinBytes, codeBytes, heapBytes[3], unpaddedCodeBytes;
};

// Bob Jenkins's lookup2 mix, fed one dword at a time.
uint32_t checksumOf(std::span<const uint8_t> bytes) {
  constexpr int kShifts[] = {13, 8, 13, 12, 16, 5, 3, 10, 15};
  std::array<uint32_t, 3> state = {0x428a'2f98, 0x7137'4491, 0xb5c0'fbcf};
  for (size_t at = 0; at < bytes.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    state[0] ^= word;
    for (size_t step = 0; step < std::size(kShifts); ++step) {
      const uint32_t last = state[(step + 2) % 3];
      state[step % 3] -= state[(step + 1) % 3] + last;
      state[step % 3] ^= step % 3 == 1 ? last << kShifts[step] : last >> kShifts[step];
    }
  }
  return state[2];
}

// nGEN's code takes its arguments where Intel's compiler would have put them.
void layOutAsIntel(zebin::Kernel& kernel, const Frame& frame) {
  constexpr uint32_t kRegister = 32;
  constexpr uint32_t kSizes = 12;
  kernel.payload = {{.type = ArgType::GlobalIdOffset, .size = kSizes},
                    {.type = ArgType::LocalSize, .offset = kSizes, .size = kSizes}};
  kernel.bindingTable.clear();
  uint32_t end = kRegister;
  const auto take = [&](uint32_t size) {
    const uint32_t room = std::max(size, 4U);
    end = gpu::alignUp(end, room) + room;
    return end - room;
  };
  for (const AddressSpace space : {AddressSpace::Local, AddressSpace::Global, AddressSpace::None}) {
    for (int32_t index = 0; index < std::ssize(kernel.args); ++index) {
      if (kernel.args[index].addressSpace != space) continue;
      const uint32_t size = space == AddressSpace::Local ? 4 : kernel.args[index].size;
      zebin::PayloadArgument& entry = kernel.payload.emplace_back(
          zebin::PayloadArgument{.offset = take(size), .size = size, .argIndex = index});
      if (space == AddressSpace::None) continue;
      entry.type = ArgType::ByPointer;
      entry.addressSpace = space;
      entry.access = zebin::Access::ReadWrite;
      entry.addressMode = space == AddressSpace::Local ? AddressMode::Slm : AddressMode::Stateless;
      if (space == AddressSpace::Local) entry.slmAlignment = 16;
      if (space == AddressSpace::Global) {
        kernel.bindingTable.push_back(
            {static_cast<uint32_t>(kernel.bindingTable.size()), static_cast<uint32_t>(index)});
      }
    }
  }
  if (!kernel.memoryBuffers.empty()) take(sizeof(uint64_t));
  if (end % kRegister + kSizes > kRegister) end = gpu::alignUp(end, kRegister);
  kernel.payload.push_back({.type = ArgType::EnqueuedLocalSize, .offset = end, .size = kSizes});

  kernel.perThread.clear();
  if (frame.hasLocalIds != 0) {
    kernel.perThread.push_back({.size = 3 * std::max(kRegister, 2 * kernel.env.simdSize)});
  }
  kernel.env.walkOrder = {frame.walkOrder[0], frame.walkOrder[1], frame.walkOrder[2]};
}

}  // namespace

// No other kernel would read through a pointer that it never sets. From Xe-HP on, nGEN's
// placeholders need inline vISA.
bool isPlaceholder(const zeppole::Device& model, std::string_view source) {
  return !model.features.loadsPayload &&
         source.find(") {\n    global volatile int *____;\n") != std::string_view::npos;
}

protocol::Bytes wrapPlaceholder(const zeppole::Device& model, std::string_view source,
                                std::span<const uint8_t> zebin) {
  protocol::Bytes bytes(sizeof(Frame) + gpu::alignUp(zebin.size(), 4));
  std::ranges::copy(zebin, bytes.begin() + sizeof(Frame));
  const std::span body = std::span(bytes).subspan(sizeof(Frame));
  constexpr size_t kSectionStart = offsetof(Frame, magic);
  Frame frame{
      .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = kExecutableType,
               .e_version = EV_CURRENT,
               .e_shoff = offsetof(Frame, sections),
               .e_ehsize = sizeof(Elf64_Ehdr),
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = 2},
      .sections = {{},
                   {.sh_type = kDeviceBinaryType,
                    .sh_offset = kSectionStart,
                    .sh_size = bytes.size() - kSectionStart}},
      .magic = kProgramMagic,
      .version = kOurVersion,
      .coreFamily = model.coreFamily,
      .pointerSize = sizeof(uint64_t),
      .kernels = 1,
      .checksum = checksumOf(body),
      .walkOrder = {0, 1, 2},
      .hasLocalIds = source.find("get_local_id") != std::string_view::npos,
      .zebinBytes = static_cast<uint32_t>(body.size())};

  constexpr std::string_view kWalkOrder = "intel_reqd_workgroup_walk_order(";
  if (const size_t at = source.find(kWalkOrder); at != std::string_view::npos) {
    const std::string_view list = source.substr(at + kWalkOrder.size(), 3);  // "1,0"
    frame.walkOrder[0] = list.empty() ? 0 : list.front() - '0';
    frame.walkOrder[1] = list.empty() ? 1 : list.back() - '0';
    frame.walkOrder[2] = 3 - frame.walkOrder[0] - frame.walkOrder[1];
  }
  std::memcpy(bytes.data(), &frame, sizeof frame);
  return bytes;
}

std::optional<protocol::Bytes> unwrapPlaceholder(std::span<const uint8_t> bytes) {
  Frame frame{};
  if (bytes.size() < sizeof frame) return std::nullopt;
  std::memcpy(&frame, bytes.data(), sizeof frame);
  if (frame.file.e_type != kExecutableType || frame.magic != kProgramMagic ||
      frame.version != kOurVersion) {
    return std::nullopt;
  }
  const std::span body = bytes.subspan(sizeof frame);
  require(uint64_t{frame.codeBytes} + frame.zebinBytes == body.size() && body.size() % 4 == 0 &&
              frame.checksum == checksumOf(body),
          CL_INVALID_BINARY, "the binary is damaged");
  const std::span zebin = body.subspan(frame.codeBytes);
  if (frame.codeBytes == 0) return protocol::Bytes(zebin.begin(), zebin.end());

  zebin::Program program = zebin::read(zebin);
  require(program.kernels.size() == 1, CL_INVALID_BINARY, "a placeholder has one kernel");
  zebin::Kernel& kernel = program.kernels[0];
  kernel.code.assign(body.begin(), body.begin() + frame.codeBytes);
  kernel.relocations.clear();
  layOutAsIntel(kernel, frame);
  return zebin::write(program);
}

}  // namespace zeppole::core
