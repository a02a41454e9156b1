// How fast the simulator runs instructions, with every check and the timing model on.
#include <benchmark/benchmark.h>

#include <string>

#include "utests/eu/machine.h"

namespace zeppole::sim {
namespace {

constexpr const char* kFloats = R"(
  mad (16|M0) r30.0<1>:f r30.0<8;1>:f r20.0<8;1>:f r2.0<0>:f {@4}
  mul (16|M0) r32.0<1>:f r20.0<8;8,1>:f 0.5:f
  add (16|M0) r34.0<1>:f r22.0<8;8,1>:f -r20.0<8;8,1>:f
  mad (16|M0) r36.0<1>:f r36.0<8;1>:f r20.0<8;1>:f r22.0<1>:f {@4}
)";
constexpr const char* kIntegers = R"(
  add (16|M0) r30.0<1>:d r30.0<8;8,1>:d r2.0<0;1,0>:d {@4}
  shl (16|M0) r32.0<1>:d r20.0<8;8,1>:d 2:w
  mul (16|M0) r34.0<1>:d r22.0<8;8,1>:d r20.0<2;1,0>:uw
  cmp (16|M0) (lt)f1.0 null<1>:d r20.0<8;8,1>:d r22.0<8;8,1>:d
)";
constexpr const char* kAccumulators = R"(
  mul (8|M0) acc0.0<1>:ud r20.0<8;8,1>:ud r22.0<2;1,0>:uw
  mach (8|M0) r30.0<1>:ud r20.0<8;8,1>:ud r22.0<8;8,1>:ud {AccWrEn}
  addc (8|M0) r32.0<1>:ud r20.0<8;8,1>:ud r22.0<8;8,1>:ud {AccWrEn}
  mov (8|M0) r34.0<1>:ud acc0.0<8;8,1>:ud
)";
constexpr const char* kMath = "math.inv (16|M0) r30.0<1>:f r42.0<8;8,1>:f {$2}\n";
constexpr const char* kLoads = "send.dc1 (16|M0) r30 r20 null 0x0 0x04205E01 {$2}\n";

// Each thread repeats eight copies of `body` a hundred times. The argument is the host threads.
void instructions(benchmark::State& state, const char* body) {
  std::string code = "mov (16|M0) r42.0<1>:f 3.0:f\n (W) mov (1|M0) r40.0<1>:d 100:d\n again:\n";
  code += "(W) add (1|M0) r40.0<1>:d r40.0<0;1,0>:d -1:d {@1}\n";
  for (int i = 0; i < 8; ++i) code += body;
  code += "cmp (16|M0) (ne)f0.0 null<1>:d r40.0<0;1,0>:d 0:d {@1}\n (f0.0) while (16|M0) again";

  Machine machine("tgl", state.range(0));
  machine.inputs.assign(8, 0);
  machine.launch.threadsPerGroup = 8;
  machine.launch.groupEnd[0] = 64;
  machine.load(code);
  uint64_t executed = 0;
  while (state.KeepRunning()) {
    const Outcome outcome = machine.run();
    if (outcome.violation) return state.SkipWithError(outcome.violation->text().c_str());
    executed += outcome.counters.instructions;
  }
  state.SetItemsProcessed(executed);
}

void emptyThreads(benchmark::State& state) {
  Machine machine;
  machine.launch.threadsPerGroup = 8;
  machine.launch.groupEnd[0] = state.range(0);
  machine.load("");
  while (state.KeepRunning()) benchmark::DoNotOptimize(machine.run());
  state.SetItemsProcessed(state.iterations() * 8 * state.range(0));
}

BENCHMARK_CAPTURE(instructions, floats, kFloats)->Arg(1);
BENCHMARK_CAPTURE(instructions, floats, kFloats)->Arg(2)->UseRealTime();
BENCHMARK_CAPTURE(instructions, integers, kIntegers)->Arg(1);
BENCHMARK_CAPTURE(instructions, accumulators, kAccumulators)->Arg(1);
BENCHMARK_CAPTURE(instructions, math, kMath)->Arg(1);
BENCHMARK_CAPTURE(instructions, loads, kLoads)->Arg(1);
BENCHMARK(emptyThreads)->Arg(1)->Arg(1024);

}  // namespace
}  // namespace zeppole::sim

BENCHMARK_MAIN();
