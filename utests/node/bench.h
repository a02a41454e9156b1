// A command streamer whose execution units are scripted: a test says what each walker touches.
#pragma once

#include <gtest/gtest.h>

#include <set>

#include "sim/commands/streamer.h"
#include "utests/node/scene.h"

namespace zeppole::test {

using sim::Access;
using sim::Port;
using sim::Progress;

constexpr uint64_t kAlias = 0x2'0000'0000;  // a second address of the same memory

struct Bench : Scene, sim::Machine, sim::AddressSpace {
  explicit Bench(std::string_view gpu = "tgl", bool kernels = true, bool fused = false)
      : Machine(*findDevice(gpu), kernels, fused) {
    isa = device.isa;
  }

  std::optional<sim::Mapping> find(uint64_t address) const override {
    for (const uint64_t base : {kBase, kAlias}) {
      if (address - base < kSceneBytes) return sim::Mapping{base, kSceneBytes, memory};
    }
    return {};
  }
  sim::Outcome run(const sim::Launch& launch, const AddressSpace& /*memory*/) override {
    launches.push_back(launch);
    if (script.size() < launches.size()) return {};
    return script[launches.size() - 1];
  }
  uint64_t nanoseconds() const override { return now; }
  void count(std::string_view kernel, const sim::Counters& /*counters*/) override {
    counted.emplace_back(kernel);
  }
  void report(const sim::Report& report) override {
    rules.insert(report.rule);
    last = report;
  }

  Bench& touch(const Access& access) {
    script.push_back({.accesses = {access}});
    if (script.size() == 1) setUp();
    launch();
    return *this;
  }
  Bench& then(const cmd::PipeControl& control) { return add(control), *this; }
  Bench& onCompute() { return engine.kind = sim::EngineClass::Compute, *this; }
  Bench& lasting(uint64_t milliseconds) {
    script = {{.counters = {.cycles = milliseconds * 1000 * device.maxFrequencyMhz}}};
    return *this;
  }
  template <class Value = uint32_t>
  Value& at(uint64_t address) {
    return *reinterpret_cast<Value*>(memory + (address - kBase));
  }
  void place(uint64_t address, const auto& command) {
    at<decltype(pack(command))>(address) = pack(command);
  }
  Progress start() {
    finish(memory);
    if (corrupt) corrupt(*this);
    streamer.emplace(*this, engine, *this, context, kBase);
    return streamer->run();
  }

  std::unique_ptr<void, decltype(&std::free)> storage{std::calloc(kSceneBytes + 64, 1), std::free};
  std::byte* memory =
      static_cast<std::byte*>(storage.get()) + (-reinterpret_cast<uintptr_t>(storage.get()) % 64);
  void (*corrupt)(Bench&) = nullptr;
  std::vector<sim::Outcome> script;
  uint64_t now = 1'000'000'000;
  sim::Engine engine{sim::EngineClass::Render, 20'000, 7500};
  sim::ContextState context;
  std::optional<sim::Streamer> streamer;
  std::vector<sim::Launch> launches;
  std::vector<std::string> counted;
  std::set<std::string> rules;
  sim::Report last;
};

constexpr Access reads(uint64_t address, Port port = Port::Data) {
  return {.begin = address, .end = address + 16, .port = port};
}
constexpr Access writes(uint64_t address, bool atomic = false) {
  return {.begin = address, .end = address + 16, .write = true, .atomic = atomic};
}

struct Case {
  std::string_view gpu;
  std::string_view rule;  // empty if the batch is correct
  int line;
  void (*build)(Bench& b);
};

#define BATCH_ON(gpu, rule, ...)                       \
  Case {                                               \
    gpu, rule, __LINE__, [](Bench& b) { __VA_ARGS__; } \
  }
#define DISPATCH_ON(gpu, rule, ...) BATCH_ON(gpu, rule, __VA_ARGS__; b.setUp().launch())

inline void expectExactlyTheBrokenRule(std::span<const Case> cases) {
  for (const Case& each : cases) {
    Bench bench(each.gpu);
    each.build(bench);
    EXPECT_NE(bench.start(), Progress::Waiting) << "line " << each.line;
    std::set<std::string> expected;
    if (!each.rule.empty()) expected.emplace(each.rule);
    EXPECT_EQ(bench.rules, expected) << "line " << each.line << ": " << bench.last.text;
  }
}

}  // namespace zeppole::test
