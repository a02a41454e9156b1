// Failures to inject, for testing a driver. zeppole-sim's options set them, and so may a program
// that runs under it, through Session::current(). All zeros means none.
#pragma once

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <string_view>

namespace zeppole::sim {

// Set to N, it fires at the Nth event from then on.
class Countdown {
 public:
  void set(uint64_t events) { left_ = events; }
  bool isPending() const { return left_ != 0; }

  bool fires() {
    uint64_t left = left_.load(std::memory_order_relaxed);
    while (left != 0 && !left_.compare_exchange_weak(left, left - 1)) {
    }
    return left == 1;
  }

 private:
  std::atomic<uint64_t> left_;
};

struct Faults {
  // The Nth call from now, among those whose name holds `part`, fails without effect; and so do the
  // `repeats` after it. A call is an ioctl, named as --trace prints it, or "mmap".
  void failCall(uint64_t nth, int errorCode, std::string_view part = {}, uint64_t repeats = 0) {
    callName = {};
    part.copy(callName.data(), callName.size() - 1);
    error = errorCode;
    callRepeats = repeats;
    call.set(nth);
  }

  // The errno that this call is to fail with, or 0.
  int strikes(const char* name) {
    if (unplug.fires()) unplugged = true;
    if (unplugged) return ENODEV;
    if (!call.isPending() ||
        std::string_view(name).find(callName.data()) == std::string_view::npos || !call.fires()) {
      return 0;
    }
    if (callRepeats != 0) {
      --callRepeats;
      call.set(1);
    }
    return error;
  }

  Countdown call;
  std::array<char, 48> callName;
  int error;
  uint64_t callRepeats;

  Countdown hang;    // in batches: that one does nothing, and its engine is reset
  Countdown unplug;  // in calls: it sets `unplugged`
  // Every GPU is gone: calls and opens fail with ENODEV, and queued batches are dropped.
  std::atomic<bool> unplugged;
  // The watchdog takes kernels to be this many times slower than the timing model says.
  std::atomic<uint64_t> slowdown;
};

}  // namespace zeppole::sim
