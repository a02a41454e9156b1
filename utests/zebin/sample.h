#pragma once

#include "backend/zebin/program.h"

namespace zeppole::zebin {

// Has something in every part of the model.
inline Program sample() {
  Program program{
      .target = {29, 18, 12 << 22},
      .constants = {Bytes(24), 0, {{8, RelocationType::Address64, 1, -4}}},
      .globals = {{1, 2, 3, 4}, 1 << 24},
      .strings = {{'%', 'd', 0}},
      .symbols = {{"table", Segment::Constants, 0, 24},
                  {"large", Segment::Globals, 4, 1 << 24},
                  {".str", Segment::Strings, 0, 3}},
      .buildOptions = "-D A='b c'",
      .spirv = {3, 2, 0x23, 7},
  };
  program.kernels.push_back({
      .name = "first",
      .code = Bytes(32, 0x5a),
      .relocations = {{12, RelocationType::AddressLow, 0, 16},
                      {28, RelocationType::AddressHigh, 0, 16},
                      {4, RelocationType::PerThreadPayloadOffset}},
      .env = {.simdSize = 16,
              .barrierCount = 1,
              .slmSize = 64,
              .requiredWorkGroupSize = {8, 2, 1},
              .hasGlobalAtomics = true,
              .scheduling = ThreadScheduling::RoundRobin},
      .payload = {{ArgType::GlobalIdOffset, 0, 12},
                  {ArgType::ByPointer, 0, 0, 0, kNone, AddressMode::Stateful, AddressSpace::Global,
                   Access::ReadWrite},
                  {ArgType::ByValue, 32, 4, 1, 8}},
      .perThread = {{PerThreadType::LocalId, 0, 96}},
      .bindingTable = {{0, 0}},
      .memoryBuffers = {{MemoryKind::Global, MemoryUsage::Private, 48, true}},
      .inlineSamplers = {{1, SamplerAddressing::Mirror, SamplerFilter::Linear, true}},
      .attributes = {.requiredWorkGroupSize = {8, 2, 1}, .vecTypeHint = "float4"},
      .args = {{"out", "float*", 8, "restrict volatile", AddressSpace::Global},
               {"größe", "struct a: [b]; #c", 12}},
  });
  program.kernels.push_back({.name = "true", .code = Bytes(16), .env = {.simdSize = 8}});
  return program;
}

}  // namespace zeppole::zebin
