#include "sim/commands/streamer.h"

#include <algorithm>
#include <utility>

namespace zeppole::sim {
namespace {

constexpr uint32_t kTimeSliceCommands = 1 << 16;
constexpr uint32_t kEngineRegisterBytes = 0x800;
constexpr uint64_t kSecond = 1'000'000'000;

bool holds(cmd::Compare compare, uint32_t found, uint32_t wanted) {
  switch (compare) {
    case cmd::Compare::Greater: return found > wanted;
    case cmd::Compare::GreaterOrEqual: return found >= wanted;
    case cmd::Compare::Less: return found < wanted;
    case cmd::Compare::LessOrEqual: return found <= wanted;
    case cmd::Compare::Equal: return found == wanted;
    default: return found != wanted;
  }
}

std::optional<uint64_t> applyAtomic(uint32_t operation, uint64_t old, uint64_t operand) {
  switch (operation & 0x1f) {
    case 1: return old & operand;
    case 2: return old | operand;
    case 3: return old ^ operand;
    case 4: return operand;
    case 5: return old + 1;
    case 6: return old - 1;
    case 7: return old + operand;
    case 8: return old - operand;
    default: return {};
  }
}

}  // namespace

Streamer::Streamer(Machine& machine, Engine engine, const AddressSpace& memory,
                   ContextState& context, uint64_t start)
    : batch_(machine, engine, memory),
      coherence_(batch_),
      pipeline_(batch_, coherence_, context),
      registers_(context.registers),
      next_(start) {}

// Returns whether the next command can follow at once.
bool Streamer::step() {
  const auto bytes = batch_.from(next_);
  if (!batch_.check(!bytes.empty(), rule::kUnmappedBatch,
                    "the batch goes on at {:#x}, outside the objects of this submission", next_)) {
    return false;
  }
  const auto* dwords = reinterpret_cast<const uint32_t*>(bytes.data());
  const Command* command = findCommand(dwords[0]);
  const uint32_t length = cmd::lengthOf(dwords[0]);
  batch_.command = command ? command->name : "a command";
  batch_.commandAddress = next_;
  if (!batch_.check(command != nullptr, rule::kUnknownCommand,
                    "the header {:#010x} is not one that the simulator knows", dwords[0]) ||
      !batch_.check(length >= command->minDwords && length <= command->maxDwords,
                    rule::kCommandLength, "cannot be {} dwords long", length) ||
      !batch_.check(4 * length <= bytes.size(), rule::kUnmappedBatch,
                    "runs past the end of its object")) {
    return false;
  }
  dwords_ = {dwords, length};
  next_ += 4 * length;
  if (!std::exchange(waiting_, false)) batch_.machine.trace(command->name, dwords_);
  if (command->execute) command->execute(*this);
  return !ended_ && !waiting_ && !interrupts_ && !batch_.hung;
}

Progress Streamer::run() {
  batch_.forgetMappings();
  for (uint32_t count = 0; count < kTimeSliceCommands && step();) ++count;
  if (batch_.hung) return Progress::Hung;
  if (ended_) return Progress::Done;
  const uint64_t now = batch_.machine.nanoseconds(), limit = batch_.engine.batchMilliseconds;
  // A long gap is another context's kernel, which silicon would have run far sooner.
  stuckFor_ += std::min(now - lastYield_.value_or(now), kSecond);
  lastYield_ = now;
  const bool inTime = batch_.check(limit == 0 || stuckFor_ < limit * 1'000'000, rule::kBatchTimeout,
                                   "the batch has waited or looped for {} ms", limit);
  if (!inTime) return Progress::Hung;
  return std::exchange(interrupts_, false) ? Progress::Interrupt : Progress::Waiting;
}

uint32_t Streamer::prefetchBytes() const {
  return std::min(batch_.device.commandPrefetchBytes, batch_.onComputeEngine() ? 1024 : ~0U);
}

void Streamer::checkPrefetch() {
  batch_.check(batch_.isMapped(next_, prefetchBytes()), rule::kBatchPrefetch,
               "the {} bytes after it must be mapped, because the hardware fetches them",
               prefetchBytes());
}

// Gives the render engine's offset for a register of this engine.
uint32_t Streamer::findRegister(uint32_t offset, bool relative, bool remap) {
  if (relative && batch_.device.isa >= IsaFamily::Gen11) return cmd::kRenderMmioBase + offset;
  if (!batch_.onComputeEngine()) return offset;
  if (offset - cmd::kComputeMmioBase < kEngineRegisterBytes) {
    return offset - cmd::kComputeMmioBase + cmd::kRenderMmioBase;
  }
  const bool foreign = offset - cmd::kRenderMmioBase < kEngineRegisterBytes && !remap;
  batch_.check(!foreign, rule::kWrongEngine,
               "register {:#x} is the render engine's, and the command does not remap it", offset);
  return offset;
}

void Streamer::writeRegister(uint32_t offset, uint32_t value) {
  if (offset == cmd::kL3ControlRegister) pipeline_.checkStalled();
  registers_.write(batch_, offset, value);
}

bool Streamer::checkPerProcess(bool globalGtt) {
  return batch_.check(!globalGtt, rule::kPrivileged,
                      "the global GTT is closed to user batches; the hardware drops the access");
}

template <class Value>
Value Streamer::load(uint64_t address) {
  Value value{};
  if (batch_.read(address, std::as_writable_bytes(std::span(&value, 1)))) {
    coherence_.streamerAccess(address, sizeof value, false);
  }
  return value;
}

template <class Value>
void Streamer::store(uint64_t address, Value value) {
  if (!batch_.check(address % sizeof value == 0, rule::kAlignment,
                    "writes {} bytes at {:#x}, which is not aligned", sizeof value, address)) {
    return;
  }
  batch_.check(!preParser_ || address - next_ >= prefetchBytes(), rule::kStaleCommand,
               "writes a command at {:#x} that may be fetched already; MI_ARB_CHECK must turn the "
               "pre-parser off first",
               address);
  // The check comes first, since whoever waits for this write may end the process.
  if (batch_.isMapped(address, sizeof value))
    coherence_.streamerAccess(address, sizeof value, true);
  batch_.write(address, std::as_bytes(std::span(&value, 1)));
}

void Streamer::execute(const cmd::ArbCheck& check) {
  if (check.preParserModify && batch_.device.isa >= IsaFamily::Gen12Lp)
    preParser_ = !check.preParserDisable;
}

void Streamer::execute(const cmd::BatchBufferStart& start) {
  batch_.check(!start.predicated, rule::kUnknownCommand, "predication is not simulated");
  checkPerProcess(!start.perProcess);
  checkPrefetch();
  if (start.secondLevel) {
    batch_.check(!returnAddress_, rule::kBatchNesting, "a second-level batch cannot call another");
    returnAddress_ = next_;
  }
  next_ = start.address;
}

void Streamer::execute(const cmd::BatchBufferEnd& /*end*/) {
  checkPrefetch();
  ended_ = !returnAddress_;
  next_ = std::exchange(returnAddress_, std::nullopt).value_or(0);
}

void Streamer::execute(const cmd::LoadRegisterImm& load) {
  batch_.check(dwords_.size() % 2 == 1, rule::kCommandLength, "its last register has no value");
  for (size_t i = 0; i + 2 < dwords_.size(); i += 2) {
    const auto pair = cmd::unpack<cmd::LoadRegisterImm>(&dwords_[i]);
    writeRegister(findRegister(pair.offset, load.relative, load.remap), pair.value);
  }
}

void Streamer::execute(const cmd::LoadRegisterMem& load) {
  if (!checkPerProcess(load.globalGtt)) return;
  writeRegister(findRegister(load.offset, load.relative, load.remap),
                this->load<uint32_t>(load.address));
}

void Streamer::execute(const cmd::LoadRegisterReg& load) {
  writeRegister(
      findRegister(load.destination, load.destinationRelative, load.destinationRemap),
      registers_.read(batch_, findRegister(load.source, load.sourceRelative, load.sourceRemap)));
}

void Streamer::execute(const cmd::StoreRegisterMem& store) {
  if (!checkPerProcess(store.globalGtt)) return;
  this->store(store.address,
              registers_.read(batch_, findRegister(store.offset, store.relative, store.remap)));
}

void Streamer::execute(const cmd::StoreDataImm& store) {
  if (!checkPerProcess(store.globalGtt) ||
      !batch_.check(!store.qword || dwords_.size() == 5, rule::kCommandLength,
                    "a qword needs five dwords")) {
    return;
  }
  if (store.qword) {
    this->store(store.address, uint64_t{dwords_[4]} << 32 | store.value);
  } else {
    this->store(store.address, store.value);
  }
}

void Streamer::execute(const cmd::CopyMemMem& copy) {
  if (checkPerProcess(copy.globalGtt != 0)) store(copy.destination, load<uint32_t>(copy.source));
}

void Streamer::execute(const cmd::Atomic& atomic) {
  if (!checkPerProcess(atomic.globalGtt) ||
      !batch_.check(!atomic.inlineData || dwords_.size() == 11, rule::kCommandLength,
                    "inline operands need eleven dwords")) {
    return;
  }
  if (atomic.csStall)
    pipeline_.execute(
        cmd::PipeControl{.pixelScoreboardStall = !batch_.onComputeEngine(), .csStall = true});
  const uint64_t operand =
      atomic.inlineData ? uint64_t{dwords_[5]} << 32 | dwords_[3] : registers_.general(0);
  const uint64_t old =
      atomic.qword ? load<uint64_t>(atomic.address) : load<uint32_t>(atomic.address);
  const auto result = applyAtomic(atomic.operation, old, operand);
  if (!batch_.check(result.has_value(), rule::kUnknownCommand, "operation {:#x} is not simulated",
                    atomic.operation)) {
    return;
  }
  if (atomic.returnData) registers_.setGeneral(4, old);
  if (atomic.qword) {
    store(atomic.address, *result);
  } else {
    store(atomic.address, static_cast<uint32_t>(*result));
  }
}

void Streamer::execute(const cmd::SemaphoreWait& wait) {
  if (!checkPerProcess(wait.globalGtt)) return;
  uint32_t found = 0;
  if (wait.pollRegister) {
    found = registers_.read(batch_, wait.address);
  } else if (!batch_.read(wait.address, std::as_writable_bytes(std::span(&found, 1)))) {
    return;
  }
  waiting_ = !holds(wait.compare, found, wait.value);
  if (waiting_) {
    next_ = batch_.commandAddress;
  } else {
    std::atomic_thread_fence(std::memory_order_acquire);
    coherence_.passSemaphore();
  }
}

void Streamer::calculate() { registers_.calculate(batch_, dwords_.subspan(1)); }

void Streamer::execute(const cmd::PipeControl& control) {
  pipeline_.execute(control);
  interrupts_ = control.notify;
  if (control.postSync == cmd::PostSync::None || !checkPerProcess(control.globalGtt)) return;
  const bool time = control.postSync == cmd::PostSync::WriteTimestamp;
  store(control.address, time ? batch_.machine.timestamp() : control.immediate);
}

void Streamer::execute(const cmd::FlushDword& flush) {
  interrupts_ = flush.notify;
  if (!(flush.writes || flush.stamps) || !checkPerProcess(flush.globalGtt)) return;
  if (flush.stamps) return store(flush.address, batch_.machine.timestamp());
  if (dwords_.size() == 4) return store(flush.address, flush.value);
  store(flush.address, uint64_t{dwords_[4]} << 32 | flush.value);
}

// Looks ahead, so that exact accesses are traced only where walkers can overlap.
bool Streamer::walkerFollows(bool signals) {
  for (uint64_t address = next_, count = 0; count < kTimeSliceCommands; ++count) {
    const auto bytes = batch_.from(address);
    const auto* dwords = reinterpret_cast<const uint32_t*>(bytes.data());
    if (bytes.empty() || 4 * cmd::lengthOf(dwords[0]) > bytes.size()) return false;
    const Command* command = findCommand(dwords[0]);
    if (!command || cmd::lengthOf(dwords[0]) < command->minDwords) return false;
    address += 4 * cmd::lengthOf(dwords[0]);
    switch (command->opcode) {
      case cmd::GpgpuWalker::kOpcode:
      case cmd::ComputeWalker::kOpcode: return true;
      case cmd::SemaphoreWait::kOpcode: return !signals;  // what follows may not be written yet
      case cmd::BatchBufferEnd::kOpcode: return returnAddress_.has_value();
      case cmd::BatchBufferStart::kOpcode: {
        const auto start = cmd::unpack<cmd::BatchBufferStart>(dwords);
        if (start.secondLevel) return true;
        address = start.address;
        break;
      }
      case cmd::ResourceBarrier::kOpcode:
        if (cmd::unpack<cmd::ResourceBarrier>(dwords).stalls()) return false;
        break;
      case cmd::PipeControl::kOpcode:
        if (cmd::unpack<cmd::PipeControl>(dwords).csStall) return false;
        break;
      default: break;
    }
  }
  return false;
}

template <class Walker>
void Streamer::walk(Walker walker, bool signals) {
  stuckFor_ = 0;
  if (!batch_.machine.runsKernels) return batch_.machine.count({}, {});
  if (!batch_.check(!walker.predicated, rule::kUnknownCommand, "predication is not simulated")) {
    return;
  }
  for (uint32_t i = 0; walker.dimensionsFromRegisters && i < 3; ++i) {
    walker.groupEnd[i] = registers_.read(batch_, cmd::kDispatchDimensionRegister + 4 * i);
  }
  pipeline_.walk(walker, walkerFollows(signals));
  batch_.kernel.clear();
}

void Streamer::execute(const cmd::GpgpuWalker& walker) { walk(walker, false); }

void Streamer::execute(const cmd::ComputeWalker& walker) {
  const bool timed = walker.postSync == cmd::PostSync::WriteTimestamp;
  const bool signals = timed || walker.postSync == cmd::PostSync::WriteImmediate;
  const uint64_t start = timed ? batch_.machine.timestamp() : 0;
  walk(walker, signals);
  if (!signals || batch_.hung) return;
  coherence_.walkerSignals(walker.postSyncFlush);
  const uint64_t address = walker.postSyncAddress;
  if (!timed) return store(address, walker.postSyncImmediate);
  // The context's clock and the global one, at the start and at the end. Waiters watch the third.
  const uint64_t end = batch_.machine.timestamp();
  batch_.check(address % 16 == 0, rule::kAlignment, "timestamps at {:#x} are not aligned", address);
  for (const uint64_t i : {0, 1, 3, 2}) {
    const uint64_t time = i < 2 ? start : end;
    if (batch_.device.timestampBits == 64) {
      store(address + 8 * i, time);
    } else {
      store(address + 4 * i, static_cast<uint32_t>(time));
    }
  }
}

}  // namespace zeppole::sim
