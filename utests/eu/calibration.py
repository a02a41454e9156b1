"""Compares the timing model, running Intel's code, with figures published for silicon.

    python3 -m utests.eu.calibration [DRIVER]
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools import simulated

TOLERANCE = 0.15
DUAL_SUBSLICES = 6
MIB = 1 << 20
# Eight waves of SIMD32 threads.
FULL = 32 * 7 * 16 * DUAL_SUBSLICES * 8


@dataclass
class Probe:
    name: str
    body: str  # of kernel void probe(global float4* data), with `id` the global id
    items: int
    buffer_bytes: int
    work: float  # operations or bytes for each item, scaled to the published part
    gigahertz: float  # 0 for a latency, which is in cycles for each operation
    published: float
    gpu: str = "tgl"


def chains(kind: str, count: int, steps: int, operation: str) -> str:
    """`count` independent values, each put through the operation 32 * steps times."""
    return f"""{kind} x[{count}], y = data[0].x, sum = 0;
      for (int c = 0; c < {count}; ++c) x[c] = id + c;
      for (int i = 0; i < {steps} + (int)data[1].x; ++i)
        _Pragma("unroll") for (int j = 0; j < 32; ++j)
          _Pragma("unroll") for (int c = 0; c < {count}; ++c) x[c] = {operation};
      for (int c = 0; c < {count}; ++c) sum += x[c];
      if (sum == 7) data[2].x = 1;"""


def stream(name: str, size: int, passes: int, share: float, gigahertz: float,
           published: float) -> Probe:
    """Reads the buffer `passes` times, 16 vectors to an item."""
    vectors = size // 16
    items = vectors * passes // 16
    body = f"""float4 sum = 0;
      _Pragma("unroll") for (uint i = 0; i < 16; ++i)
        sum += data[(id + i * {vectors // 16}) % {vectors}];
      if (sum.x + sum.y + sum.z + sum.w == 7) data[0].x = 1;"""
    return Probe(name, body, items, size, 256 * share, gigahertz, published)


FMA = "fma(x[c], y, y)"
LOCAL = """local float4 tile[256];
  uint at = get_local_id(0);
  tile[at] = data[at];
  barrier(CLK_LOCAL_MEM_FENCE);
  float4 sum = 0;
  _Pragma("unroll") for (uint i = 0; i < 128; ++i) sum += tile[(at + i) % 256];
  if (sum.x + sum.y + sum.z + sum.w == 7) data[0].x = 1;"""

# Parts of three and five dual subslices; memory is not theirs to scale.
PROBES = [
    Probe("fp32, GFLOPS, 48 EUs", chains("float", 4, 8, FMA), FULL, 64, 2048 * 3 / 6, 1.25, 945),
    Probe("fp16, GFLOPS, 48 EUs", chains("half", 4, 8, FMA), FULL, 64, 2048 * 3 / 6, 1.25, 1811),
    Probe("dependent fma, cycles", chains("float", 1, 256, FMA), 32, 64, 8192, 0, 11),
    stream("L3, GB/s, 48 EUs", MIB, 32, 3 / 6, 1.25, 217),
    stream("L3, GB/s, 80 EUs", 2 * MIB, 16, 5 / 6, 1.3, 345),
    stream("8 MB, GB/s", 8 * MIB, 1, 1, 1.25, 126),
    stream("memory, GB/s", 32 * MIB, 1, 1, 1.25, 30.6),
    Probe("local memory, GB/s, 80 EUs", LOCAL, FULL // 2, 4096, 2048 * 5 / 6, 1.3, 780),
    Probe("UHD 620 fp32, GFLOPS", chains("float", 4, 8, FMA), FULL // 4, 64, 2048, 1.1, 410, "skl"),
    Probe("UHD 620 fp16, GFLOPS", chains("half", 4, 8, FMA), FULL // 4, 64, 2048, 1.1, 803, "skl"),
    Probe("UHD 620 fp64, GFLOPS", chains("double", 4, 8, FMA), FULL // 8, 64, 2048, 1.1, 92, "skl"),
]
# Debian 12's Intel driver is older than these.
RECENT_PROBES = [
    Probe("B580 fp32, GFLOPS", chains("float", 4, 8, FMA), 163840, 64, 2048, 2.85, 14400, "bmg"),
    Probe("B580 fp16, GFLOPS", chains("half", 4, 8, FMA), 163840, 64, 2048, 2.85, 26900, "bmg"),
    Probe("B580 fp64, GFLOPS", chains("double", 4, 2, FMA), 163840, 64, 512, 2.85, 900, "bmg"),
]


def model(probe: Probe, driver: str) -> float:
    source = f"""/*!
      [config]
      dimensions: 1
      global_size: {probe.items} 0 0
      local_size: {min(probe.items, 256)} 0 0
      [test]
      kernel_name: probe
      arg_in: 0 buffer ulong16[{max(probe.buffer_bytes // 128, 1)}] repeat 0
      !*/
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      __attribute__((intel_reqd_sub_group_size(32)))
      kernel void probe(global float4* data) {{ uint id = get_global_id(0); {probe.body} }}"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "probe.cl"
        path.write_text("\n".join(line.strip() for line in source.splitlines()) + "\n")
        run = simulated.run(driver, [simulated.PIGLIT / "bin/cl-program-tester", path], timeout=300,
                            simulator=["--gpu", probe.gpu])
    if run.status != 0 or not run.stats.get("launches"):
        sys.exit(f"{probe.name}: the kernel did not run\n{run.output}")
    # A driver may fill device memory with a short kernel of its own.
    cycles: int = max(kernel["cycles"] for kernel in run.stats["kernels"].values())
    if not probe.gigahertz:
        return cycles / probe.work
    return probe.items * probe.work / cycles * probe.gigahertz


def main() -> int:
    driver = sys.argv[1] if len(sys.argv) > 1 else "intel-debian"
    worst = 0.0
    print(f"{'':28} {'modelled':>9} {'published':>9}")
    for probe in PROBES + (RECENT_PROBES if driver == "intel" else []):
        modelled = model(probe, "intel-debian" if probe.gpu == "skl" else driver)
        error = modelled / probe.published - 1
        worst = max(worst, abs(error))
        print(f"{probe.name:28} {modelled:9.1f} {probe.published:9.1f} {error:+5.0%}", flush=True)
    return 0 if worst <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
