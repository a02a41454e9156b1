#include "sim/commands/streamer.h"

#include <algorithm>
#include <utility>

namespace zeppole::sim {
namespace {

constexpr uint32_t kTimeSliceCommands = 1 << 16;
constexpr uint64_t kSecond = 1'000'000'000;

uint32_t lengthOf(uint32_t header) {
  const bool isMi = header >> 29 == 0;
  const bool single = isMi ? header < cmd::miOpcode(0x10) : (header >> 27 & 3) == 1;
  return single ? 1 : (header & 0xff) + 2;
}

uint32_t registerAt(uint32_t offset, bool relative) {
  return relative ? cmd::kRenderMmioBase + offset : offset;
}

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

struct Streamer::Command {
  uint32_t opcode;
  std::string_view name;
  uint32_t minDwords, maxDwords;
  void (*execute)(Streamer&);  // null if nothing that a compute kernel can see depends on it
};

template <class Layout>
constexpr Streamer::Command Streamer::describe(std::string_view name, uint32_t extraDwords) {
  return {Layout::kOpcode, name, Layout::kDwords, Layout::kDwords + extraDwords,
          [](Streamer& self) {
            const auto layout = cmd::unpack<Layout>(self.dwords_.data());
            if constexpr (requires { self.execute(layout); }) {
              self.execute(layout);
            } else {
              self.pipeline_.execute(layout);
            }
          }};
}

const Streamer::Command* Streamer::findCommand(uint32_t header) {
  using namespace cmd;
  static constexpr Command kCommands[] = {
      describe<MediaStateFlush>("MEDIA_STATE_FLUSH"),
      describe<PipeControl>("PIPE_CONTROL"),
      describe<GpgpuWalker>("GPGPU_WALKER"),
      describe<MediaInterfaceDescriptorLoad>("MEDIA_INTERFACE_DESCRIPTOR_LOAD"),
      {Noop::kOpcode, "MI_NOOP", 1, 1},
      describe<BatchBufferEnd>("MI_BATCH_BUFFER_END"),
      describe<BatchBufferStart>("MI_BATCH_BUFFER_START"),
      describe<SemaphoreWait>("MI_SEMAPHORE_WAIT", 1),
      describe<ArbCheck>("MI_ARB_CHECK"),
      describe<LoadRegisterImm>("MI_LOAD_REGISTER_IMM", 254),
      describe<LoadRegisterMem>("MI_LOAD_REGISTER_MEM"),
      describe<LoadRegisterReg>("MI_LOAD_REGISTER_REG"),
      describe<StoreRegisterMem>("MI_STORE_REGISTER_MEM"),
      describe<StoreDataImm>("MI_STORE_DATA_IMM", 1),
      describe<CopyMemMem>("MI_COPY_MEM_MEM"),
      describe<Atomic>("MI_ATOMIC", 8),
      {miOpcode(0x1a), "MI_MATH", 2, 257, [](Streamer& self) { self.calculate(); }},
      {miOpcode(0x02), "MI_USER_INTERRUPT", 1, 1},
      describe<PipelineSelect>("PIPELINE_SELECT"),
      describe<StateBaseAddress>("STATE_BASE_ADDRESS"),
      describe<BindingTablePoolAlloc>("3DSTATE_BINDING_TABLE_POOL_ALLOC"),
      describe<StateComputeMode>("STATE_COMPUTE_MODE"),
      describe<MediaVfeState>("MEDIA_VFE_STATE"),
      describe<MediaCurbeLoad>("MEDIA_CURBE_LOAD"),
      // Only mid-thread preemption uses these two.
      {renderOpcode(0, 1, 2), "STATE_SIP", 3, 3},
      {renderOpcode(0, 1, 4), "GPGPU_CSR_BASE_ADDRESS", 3, 3},
  };
  const Command* found = std::ranges::find(kCommands, opcodeOf(header), &Command::opcode);
  if (found != std::end(kCommands)) return found;

  // Mesa sets up the 3D pipeline even for compute. Only a draw would use that state.
  static constexpr Command kDrawingState{0, "3DSTATE", 1, 257};
  const uint32_t group = header & 0xff000000;
  const bool draws = group == renderOpcode(3, 0, 0) || group == renderOpcode(3, 1, 0) ||
                     group == renderOpcode(1, 0, 0);
  return draws ? &kDrawingState : nullptr;
}

Streamer::Streamer(Machine& machine, const AddressSpace& memory, ContextState& context,
                   uint64_t start)
    : batch_(machine, memory),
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
  const uint32_t length = lengthOf(dwords[0]);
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
  return !ended_ && !waiting_ && !batch_.hung;
}

Progress Streamer::run() {
  for (uint32_t count = 0; count < kTimeSliceCommands && step();) ++count;
  if (!ended_ && !batch_.hung) {
    const uint64_t now = batch_.machine.nanoseconds();
    // A long gap is another context's kernel, which silicon would have run far sooner.
    stuckFor_ += std::min(now - lastYield_.value_or(now), kSecond);
    lastYield_ = now;
    batch_.check(stuckFor_ < kTimeoutSeconds * kSecond, rule::kBatchTimeout,
                 "the batch has waited or looped for {} seconds", kTimeoutSeconds);
  }
  return batch_.hung ? Progress::Hung : ended_ ? Progress::Done : Progress::Waiting;
}

void Streamer::checkPrefetch() {
  const uint32_t bytes = batch_.machine.device.commandPrefetchBytes;
  batch_.check(batch_.isMapped(next_, bytes), rule::kBatchPrefetch,
               "the {} bytes after it must be mapped, because the hardware fetches them", bytes);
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
  batch_.check(!preParser_ || address - next_ >= batch_.machine.device.commandPrefetchBytes,
               rule::kStaleCommand,
               "writes a command at {:#x} that may be fetched already; MI_ARB_CHECK must turn the "
               "pre-parser off first",
               address);
  // The check comes first, since whoever waits for this write may end the process.
  if (batch_.isMapped(address, sizeof value))
    coherence_.streamerAccess(address, sizeof value, true);
  batch_.write(address, std::as_bytes(std::span(&value, 1)));
}

void Streamer::execute(const cmd::ArbCheck& check) {
  if (check.preParserModify) preParser_ = !check.preParserDisable;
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
    registers_.write(batch_, registerAt(pair.offset, load.relative), pair.value);
  }
}

void Streamer::execute(const cmd::LoadRegisterMem& load) {
  if (!checkPerProcess(load.globalGtt)) return;
  registers_.write(batch_, registerAt(load.offset, load.relative),
                   this->load<uint32_t>(load.address));
}

void Streamer::execute(const cmd::LoadRegisterReg& load) {
  registers_.write(batch_, registerAt(load.destination, load.destinationRelative),
                   registers_.read(batch_, registerAt(load.source, load.sourceRelative)));
}

void Streamer::execute(const cmd::StoreRegisterMem& store) {
  if (!checkPerProcess(store.globalGtt)) return;
  this->store(store.address, registers_.read(batch_, registerAt(store.offset, store.relative)));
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
  if (atomic.csStall) pipeline_.execute(cmd::PipeControl{.csStall = true});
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
  }
}

void Streamer::calculate() { registers_.calculate(batch_, dwords_.subspan(1)); }

void Streamer::execute(const cmd::PipeControl& control) {
  pipeline_.execute(control);
  if (control.postSync == cmd::PostSync::None || !checkPerProcess(control.globalGtt)) return;
  const bool time = control.postSync == cmd::PostSync::WriteTimestamp;
  store(control.address, time ? batch_.machine.timestamp() : control.immediate);
}

// Looks ahead, so that exact accesses are traced only where walkers can overlap.
bool Streamer::walkerFollows() {
  for (uint64_t address = next_, count = 0; count < kTimeSliceCommands; ++count) {
    const auto bytes = batch_.from(address);
    const auto* dwords = reinterpret_cast<const uint32_t*>(bytes.data());
    if (bytes.empty() || 4 * lengthOf(dwords[0]) > bytes.size()) return false;
    const Command* command = findCommand(dwords[0]);
    if (!command || lengthOf(dwords[0]) < command->minDwords) return false;
    address += 4 * lengthOf(dwords[0]);
    switch (command->opcode) {
      case cmd::GpgpuWalker::kOpcode: return true;
      case cmd::BatchBufferEnd::kOpcode: return returnAddress_.has_value();
      case cmd::BatchBufferStart::kOpcode: {
        const auto start = cmd::unpack<cmd::BatchBufferStart>(dwords);
        if (start.secondLevel) return true;
        address = start.address;
        break;
      }
      case cmd::PipeControl::kOpcode:
        if (cmd::unpack<cmd::PipeControl>(dwords).csStall) return false;
        break;
      default: break;
    }
  }
  return false;
}

void Streamer::execute(const cmd::GpgpuWalker& walker) {
  stuckFor_ = 0;
  if (!batch_.machine.runsKernels) return batch_.machine.count({}, {});
  if (!batch_.check(!walker.predicated, rule::kUnknownCommand, "predication is not simulated")) {
    return;
  }
  cmd::GpgpuWalker resolved = walker;
  for (uint32_t i = 0; walker.dimensionsFromRegisters && i < 3; ++i) {
    resolved.groupEnd[i] = registers_.read(batch_, cmd::kDispatchDimensionRegister + 4 * i);
  }
  pipeline_.walk(resolved, walkerFollows());
}

}  // namespace zeppole::sim
