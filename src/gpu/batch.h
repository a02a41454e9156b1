#pragma once

#include <atomic>
#include <cstring>
#include <utility>

#include "src/gpu/gpu.h"
#include "src/gpu/heap.h"
#include "zeppole/commands.h"

namespace zeppole::gpu {

// One submission: commands, all the state that they point to, and the memory that they use.
// Its one object serves as surface, dynamic and indirect heap, so every offset is from its start.
class Batch {
 public:
  static constexpr uint32_t kSize = 256 << 10;
  static constexpr uint32_t kStateAlignment = 64;
  static constexpr uint32_t kBorderColorOffset = 64;  // stays zero: transparent black
  static constexpr uint32_t kSerialOffset = 0, kProgressOffset = 8;
  static constexpr uint32_t kCommandsBegin = 16 << 10;

  // A walker, and the offset of the command after it.
  struct Piece {
    Allocation* code;
    float waves;
    float leastWaveSeconds;  // whatever is learnt about the code meanwhile
    uint32_t end;
  };

  // The room that is reserved here lets a batch begin, and note a walker, without failing.
  explicit Batch(drm::Context& context) : pages_(context, kSize) {
    objects_.reserve(1);
    pieces.reserve((kStateBegin - kCommandsBegin) / (4 * cmd::GpgpuWalker::kDwords));
  }

  void begin(uint64_t serial) {
    serial_ = serial;
    table_ = kTablesBegin;
    command_ = kCommandsBegin;
    state_ = kStateBegin;
    objects_.assign(1, pages_.object());
    pieces.clear();
  }

  uint64_t serial() const { return serial_; }
  uint64_t address() const { return pages_.address(); }
  const drm::Object& object() const { return pages_.object(); }
  std::byte* at(uint32_t offset) const { return pages_.cpu() + offset; }

  // Also keeps room for the commands of one launch and for those that end the batch.
  bool hasRoom(uint32_t tableBytes, uint32_t stateBytes) const {
    return table_ + tableBytes <= kCommandsBegin && command_ + kCommandReserve <= kStateBegin &&
           state_ + stateBytes <= kSize;
  }

  template <class Command>
  void emit(const Command& command) {
    command_ += store(command_, cmd::pack(command));
  }
  // For a command whose length differs between generations.
  template <class Command>
  void emit(const Command& command, IsaFamily isa) {
    const uint32_t length = Command::dwordsOn(isa);
    std::array<uint32_t, Command::kDwords + 1> dwords{};
    std::ranges::copy(cmd::pack(command), dwords.begin());
    dwords[0] = Command::kOpcode | (length - 2);
    store(command_, dwords);
    command_ += 4 * length;
  }
  template <size_t kCount>
  uint32_t store(uint32_t offset, const std::array<uint32_t, kCount>& dwords) {
    std::memcpy(at(offset), dwords.data(), sizeof dwords);
    return sizeof dwords;
  }
  uint32_t takeTable(uint32_t size) { return take(table_, size); }
  uint32_t takeState(uint32_t size) { return take(state_, size); }

  // Lists the allocation for the kernel driver, and keeps it until the batch has run.
  void use(Allocation& allocation) {
    if (allocation.lastBatch != serial_) list(allocation);
  }

  // The GPU's last act for a batch is to write the serial to its start.
  bool hasRun() const { return number(kSerialOffset).load(std::memory_order_acquire) == serial_; }
  // How many pieces have run, if the batch was made to stop early.
  uint64_t progress() const { return number(kProgressOffset).load(std::memory_order_acquire); }
  void setProgress(uint64_t count) {
    number(kProgressOffset).store(count, std::memory_order_relaxed);
  }

  uint32_t cursor() const { return command_; }
  void seek(uint32_t offset) { command_ = offset; }
  void finish();
  std::span<const drm::Object> objects() const { return objects_; }
  void dump() const;  // to standard error
  void releaseMemory() { held_.clear(); }

  std::vector<Piece> pieces;  // kept only where time is limited

 private:
  // Binding tables come first, because their pointers have only 16 bits. The state that follows
  // the commands is what the command streamer prefetches beyond their end.
  static constexpr uint32_t kTablesBegin = 256;
  static constexpr uint32_t kStateBegin = 52 << 10;
  static constexpr uint32_t kCommandReserve = 1536;

  static uint32_t take(uint32_t& cursor, uint32_t size) {
    return std::exchange(cursor, cursor + alignUp(size, kStateAlignment));
  }
  std::atomic_ref<uint64_t> number(uint32_t offset) const {
    return std::atomic_ref(*reinterpret_cast<uint64_t*>(at(offset)));
  }
  void list(Allocation& allocation);

  Pages pages_;
  uint64_t serial_ = 0;
  uint32_t table_ = 0, command_ = 0, state_ = 0;
  std::vector<drm::Object> objects_;
  std::vector<std::shared_ptr<Allocation>> held_;
};

}  // namespace zeppole::gpu
