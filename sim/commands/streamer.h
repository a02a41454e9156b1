// The command streamer: fetches one submission's commands and carries them out in order.
#pragma once

#include "sim/commands/pipeline.h"

namespace zeppole::sim {

enum class Progress {
  Done,
  Waiting,    // at a semaphore, or out of its time slice; run() goes on from there
  Interrupt,  // waiters are to be woken, and then run() goes on
  Hung,
};

class Streamer {
 public:
  Streamer(Machine& machine, Engine engine, const AddressSpace& memory, ContextState& context,
           uint64_t start);
  Streamer(const Streamer&) = delete;

  Progress run();

 private:
  struct Command {
    uint32_t opcode;
    std::string_view name;
    uint32_t minDwords, maxDwords;
    void (*execute)(Streamer&) = nullptr;  // null if no compute kernel can tell what it does
    IsaFamily first = IsaFamily::Gen8, last = IsaFamily::Xe2;
  };

  const Command* findCommand(uint32_t header) const;
  template <class Layout>
  static constexpr Command describe(std::string_view name, IsaFamily first = IsaFamily::Gen8,
                                    IsaFamily last = IsaFamily::Xe2, uint32_t extraDwords = 0);

  bool step();
  template <class Walker>
  void walk(Walker walker, bool signals);
  bool walkerFollows(bool signals);
  uint32_t prefetchBytes() const;
  uint32_t findRegister(uint32_t offset, bool relative, bool remap);
  void writeRegister(uint32_t offset, uint32_t value);
  void checkPrefetch();
  bool checkPerProcess(bool globalGtt);
  template <class Value>
  Value load(uint64_t address);
  template <class Value>
  void store(uint64_t address, Value value);

  void execute(const cmd::ArbCheck& check);
  void execute(const cmd::BatchBufferStart& start);
  void execute(const cmd::BatchBufferEnd& end);
  void execute(const cmd::LoadRegisterImm& load);
  void execute(const cmd::LoadRegisterMem& load);
  void execute(const cmd::LoadRegisterReg& load);
  void execute(const cmd::StoreRegisterMem& store);
  void execute(const cmd::StoreDataImm& store);
  void execute(const cmd::CopyMemMem& copy);
  void execute(const cmd::Atomic& atomic);
  void execute(const cmd::SemaphoreWait& wait);
  void execute(const cmd::PipeControl& control);
  void execute(const cmd::FlushDword& flush);
  void execute(const cmd::GpgpuWalker& walker);
  void execute(const cmd::ComputeWalker& walker);
  void calculate();

  Batch batch_;
  Coherence coherence_;
  Pipeline pipeline_;
  Registers& registers_;
  std::span<const uint32_t> dwords_;  // of the current command
  uint64_t next_;
  std::optional<uint64_t> returnAddress_;
  std::optional<uint64_t> lastYield_;
  uint64_t stuckFor_ = 0;  // nanoseconds since its last walker
  bool preParser_ = true, waiting_ = false, ended_ = false, interrupts_ = false;
};

}  // namespace zeppole::sim
