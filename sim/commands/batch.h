// One submission's view of the machine: its memory, and the command that faults are blamed on.
#pragma once

#include <fmt/core.h>

#include "sim/commands/machine.h"

namespace zeppole::sim {

class Batch {
 public:
  Batch(Machine& owner, Engine on, const AddressSpace& space)
      : machine(owner), device(owner.device), engine(on), memory(space) {}

  // Reports the rule unless it holds. Returns whether it holds.
  template <class... Args>
  bool check(bool holds, const Rule& rule, fmt::format_string<const Args&...> format,
             const Args&... args) {
    if (!holds) [[unlikely]] {
      report(rule, format, fmt::make_format_args(args...));
    }
    return holds;
  }

  // The bytes from `address` to the end of its object; empty if the submission lists none there.
  std::span<std::byte> from(uint64_t address);
  bool isMapped(uint64_t address, uint64_t size);
  // Both report memory that is not mapped, and then return false.
  bool read(uint64_t address, std::span<std::byte> into);
  bool write(uint64_t address, std::span<const std::byte> bytes);
  // Mappings may have changed since the batch last ran.
  void forgetMappings() { recent_ = {}; }
  bool hasPipeline() const { return engine.kind == EngineClass::Render || onComputeEngine(); }
  bool onComputeEngine() const { return engine.kind == EngineClass::Compute; }

  Machine& machine;
  const Device& device;
  const Engine engine;
  const AddressSpace& memory;
  std::string_view command = "the first command";
  uint64_t commandAddress = 0;
  std::string kernel;  // set while a walker is checked
  bool hung = false;

 private:
  void report(const Rule& rule, fmt::string_view format, fmt::format_args args);
  template <class Visit>
  bool forEachPiece(uint64_t address, uint64_t size, Visit visit);

  Mapping recent_;
};

}  // namespace zeppole::sim
