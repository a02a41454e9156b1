// Runs assembly text on the execution units, with no driver and no command streamer.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/isa/text.h"
#include "sim/eu/dispatch.h"
#include "zeppole/commands.h"
#include "zeppole/device.h"

namespace zeppole::sim {

using Dwords = std::vector<uint32_t>;

// A thread starts with its index in r1.0 and `inputs` from r2 on. Surface 1 is `data`.
class Machine : public AddressSpace {
 public:
  static constexpr uint64_t kCode = 0x10000, kState = 0x200000, kResults = 0x300000;
  static constexpr uint64_t kScratch = 0x400000, kData = 0x100000000;
  static constexpr unsigned kResultDwords = 32;

  explicit Machine(std::string_view gpu = "tgl", unsigned hostThreads = 1)
      : device(*findDevice(gpu)), units_(device, hostThreads) {
    launch.name = "test";
    launch.instructionHeap.base = kCode;
    launch.surfaceHeap.base = launch.bindingTableBase = kState;
    launch.generalHeap.base = kScratch;
    launch.topology = {3, device.topology.eusPerSubslice, device.threadsPerEu};
    launch.threadInstructionLimit = 1 << 24;
    setSurface(0, {.type = cmd::SurfaceType::Buffer, .base = kResults}, 4 * results_.size());
    setSurface(1, {.type = cmd::SurfaceType::Buffer, .base = kData}, 4 * data.size());
  }

  // Clears the 128 bytes from r20, whose last contents are a thread's result.
  std::string start() const {
    return R"(
      (W) mov (16|M0) r20.0<1>:ud 0:ud
      (W) mov (16|M0) r)" +
           std::to_string(20 + 64 / device.registerBytes) + R"(.0<1>:ud 0:ud
      (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
      )" + (device.features.softwareScoreboard ? "(W) sync.nop null " + drain() : "") +
           "\n";
  }

  std::string finish() const {
    if (!device.features.softwareScoreboard) {
      return R"(
        (W) send.dc0 (16|M0) null r1 r20 0x100 0x020A0400
        (W) send.dc0 (8|M0) r126 r0 null 0x0 0x0219E000
        (W) mov (8|M0) null<1>:ud r126.0<8;8,1>:ud
        (W) mov (1|M0) null<1>:ud f0.0<0;1,0>:ud
        (W) mov (1|M0) null<1>:ud f1.0<0;1,0>:ud
        (W) send.ts (8|M0) null r127 null 0x0 0x02000010 {EOT})";
    }
    if (device.features.lsc) {
      return R"(
        (W) sync.allwr null {A@1}
        (W) shl (1|M0) r126.0<1>:ud r1.2<0;1,0>:ud 4:uw
        (W) send.ugm (1|M0) null r126 r20:)" +
             std::to_string(128 / device.registerBytes) + R"( 0x0 0x6200E504 {A@1,$0}
        (W) send.ugm (1|M0) r125 r0 null:0 0x0 0x0210641F {$1}
        (W) sync.nop null {$1.dst}
        (W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,A@1,$2}
        nop)";
    }
    return R"(
      (W) sync.allwr null {@1}
      (W) send.dc0 (16|M0) null r1 r20 0x100 0x020A0400 {$0}
      (W) send.dc0 (8|M0) r126 r0 null 0x0 0x0219E000 {$1}
      (W) sync.nop null {$1.dst}
      (W) mov (16|M0) acc0.0<1>:f 0.0:f
      (W) send.ts (8|M0) null r127 null 0x0 0x02000010 {EOT,@1}
      nop)";
  }

  // The option that waits for every in-order instruction.
  std::string drain() const {
    if (!device.features.softwareScoreboard) return "{Switch}";
    return device.features.separatePipes ? "{A@1}" : "{@1}";
  }

  unsigned registerDwords() const { return device.registerBytes / 4; }

  // Register r(2 + index) starts with these values.
  void setInput(unsigned index, const Dwords& values) {
    inputs.resize(std::max<size_t>(inputs.size(), index * registerDwords() + values.size()));
    std::ranges::copy(values, inputs.begin() + index * registerDwords());
  }

  // In the form of the device's own walker.
  void giveScratch(uint32_t bytesPerThread, uint32_t slots) {
    scratch.resize(bytesPerThread * slots / 4);
    if (!device.features.scratchSurface) {
      launch.scratchPerThread = bytesPerThread;
      return;
    }
    setSurface(
        2,
        {.type = cmd::SurfaceType::Scratch, .pitchMinusOne = bytesPerThread - 1, .base = kScratch},
        slots);
    launch.scratchSurface = state_[2] << 4;
  }

  void setSurface(unsigned index, cmd::SurfaceState surface, uint64_t bytes) {
    surface.setElements(bytes);
    state_[index] = 64 * (index + 1);
    std::ranges::copy(cmd::pack(surface), &state_[state_[index] / 4]);
  }

  void loadWhole(std::string_view text) {
    const std::vector<uint8_t> bytes = isa::assembleText(device, text);
    code_.assign((bytes.size() + codePadding) / 4, 0);
    std::memcpy(code_.data(), bytes.data(), bytes.size());
  }
  void load(std::string_view body) { loadWhole(start().append(body).append(finish())); }

  Outcome run() {
    Dwords perThread(registerDwords() * launch.threadsPerGroup);
    for (uint32_t thread = 0; thread < launch.threadsPerGroup; ++thread) {
      perThread[registerDwords() * thread] = thread;
      perThread[registerDwords() * thread + 2] = thread * kResultDwords / 4;
    }
    if (launch.generatedIds.emitMask == 0)
      launch.perThreadData = std::as_bytes(std::span(perThread));
    launch.crossThreadData = std::as_bytes(std::span(inputs));
    return units_.run(launch, *this);
  }
  Outcome run(std::string_view body) {
    load(body);
    return run();
  }

  Dwords result(size_t count, unsigned thread = 0) const {
    const uint32_t* first = &results_[thread * kResultDwords];
    return {first, first + count};
  }

  std::optional<Mapping> find(uint64_t address) const override {
    for (const auto& [base, dwords] : {std::pair{kCode, &code_},
                                       {kState, &state_},
                                       {kResults, &results_},
                                       {kScratch, &scratch},
                                       {kData, &data}}) {
      if (address - base >= 4 * dwords->size()) continue;
      auto* host = reinterpret_cast<std::byte*>(const_cast<uint32_t*>(dwords->data()));
      return Mapping{base, 4 * dwords->size(), host, base != kCode};
    }
    return std::nullopt;
  }

  const Device& device;
  Launch launch;
  Dwords inputs;
  Dwords data = Dwords(1024);
  Dwords scratch;
  size_t codePadding = device.instructionPrefetchBytes;

 private:
  Dwords code_;
  Dwords state_ = Dwords(1024);
  Dwords results_ = Dwords(64 * kResultDwords);
  ExecutionUnits units_;
};

}  // namespace zeppole::sim
