// Decoded code: instructions, their micro-ops, and the straight runs that they form.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "backend/isa/inst.h"
#include "sim/eu/op.h"
#include "sim/eu/waits.h"
#include "sim/messages/send.h"

namespace zeppole::sim {

struct Instruction {
  isa::Inst inst;
  uint32_t ip = 0;  // From the instruction heap's base.
  uint64_t id = 0;  // Never used again, so that it can key what is known about the instruction.
  bool precedesPadding = false;  // Known only for the last one.
  // A dpas whose destination the next one of its atomic sequence reads before it is written.
  bool isOvertaken = false;
  Waits waits;
  std::optional<DecodedSend> send;  // Unless a descriptor is in a0.
  Op op;                            // Its first sixteen lanes.
};

// Fails with the first of the validator's rules that the instruction breaks.
// A send whose descriptors were filled in from a0 need not be encodable.
void requireValid(Context& context, const isa::Inst& inst, bool isResolved = false);

// Entered only at its first instruction, and left only after its last.
struct Block {
  enum class End : uint8_t { Next, Branch, Barrier, EndOfThread };

  std::span<const Instruction> instructions;
  std::vector<Op> ops;
  Schedule schedule;
  End end = End::Next;
  // One instruction, which finds out from a0 what registers it touches.
  bool isDynamic = false;
  uint32_t ip = 0;
  uint64_t id = 0;
  const Block* next = nullptr;
  const Block* jip = nullptr;
  const Block* uip = nullptr;
  // Where the lanes wait that an `if` turns off or that a `break` takes out of its loop.
  const Block* resume = nullptr;
};

// A kernel or a function: all that branches can reach from one entry.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;

  // Decodes and validates. On a fault, context.current points into this object.
  void load(Context& context, uint32_t ip);

  // Whether memory still holds the bytes that were decoded.
  bool isCurrent(Context& context) const;

  const Block& entry() const { return blocks_.front(); }
  uint64_t hash() const { return hash_; }
  size_t size() const { return bytes_.size(); }

 private:
  void decode(Context& context, uint32_t ip);
  void formBlocks(Context& context);
  void linkBlocks(Context& context);
  const Block* blockAt(int64_t ip) const;

  std::vector<std::byte> bytes_;
  uint64_t hash_ = 0;
  std::vector<Instruction> instructions_;
  std::deque<Block> blocks_;
};

class KernelCache {
 public:
  // The code now at `ip`, which stays valid until the next call of startLaunch(). Thread-safe.
  const Kernel& find(Context& context, uint32_t ip);
  void startLaunch();
  // Of the code that find() failed on in this launch; 0 if it could not be decoded.
  uint64_t refusedHash() const { return refused_.empty() ? 0 : refused_.back()->hash(); }

 private:
  struct Entry {
    std::unique_ptr<Kernel> kernel;
    uint64_t checkedInLaunch = 0;
  };

  std::mutex mutex_;
  // By heap, ip and register count.
  std::map<std::tuple<uint64_t, uint32_t, uint32_t>, Entry> entries_;
  std::vector<std::unique_ptr<Kernel>> refused_;  // Kept for their fault's report.
  uint64_t launch_ = 0;
  size_t loadedBytes_ = 0;
};

}  // namespace zeppole::sim
