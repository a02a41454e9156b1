"""Measures Zeppole beside other drivers, on the simulator. docs/performance.md has the method."""

import argparse
import json
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bench import programs
from bench.launches import all_launches
from bench.table import Figures, Table
from tools import simulated

NO_CACHE = {"ZEPPOLE_CACHE": "0"}


def on_buffers(*calls: str) -> dict[str, str]:
    return {f"{size}-{call}": f"{call} a buffer of {amount}" for call in calls
            for size, amount in (("small", "1 KiB"), ("large", "16 MiB"))}


# For each probe, the titles of its figures.
HOST_PROBES = {
    "launch": {"launch": "set an argument and enqueue"},
    "waits": {"launch-finish": "enqueue and finish",
              "launch-wait": "enqueue and wait for its event",
              "event-chain": "enqueue after the last event"},
    "transfers": on_buffers("create", "initialise", "read", "write", "map"),
    "copies": on_buffers("copy", "fill"),
    "link": {"compile-link": "compile and link a small kernel"},
}


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.drivers: list[str] = options.drivers
        self.gpu: str = options.gpu
        self.only: re.Pattern[str] | None = options.only
        self.quick: bool = options.quick
        self.tables: list[Table] = []
        self.failures: list[str] = []

    def table(self, title: str, columns: Sequence[str] = ("",)) -> Table:
        self.tables.append(Table(title, self.drivers, columns))
        return self.tables[-1]

    def chosen(self, name: str) -> bool:
        return not self.only or bool(self.only.search(name))

    def run(self, what: str, driver: str, command: Sequence[str | Path], env: Mapping[str, str],
            *simulator: str) -> Figures:
        """The figures that a program prints, with the simulator's totals; none if it fails."""
        run = simulated.run(driver, command, timeout=300, env=env,
                            simulator=["--gpu", self.gpu, *simulator])
        if run.status != 0:
            lines = run.output.strip().splitlines() or [f"status {run.status}"]
            reason = next(filter(re.compile("error:|violation:").search, lines), lines[-1])
            self.failures.append(f"{what} on {driver}: {reason[:200]}")
            return {}
        printed = re.findall(r"(?m)^figure (\S+) (\S+)$", run.output)
        return {**{key: value for key, value in run.stats.items() if isinstance(value, int)},
                **{name: float(value) for name, value in printed}}

    def probe(self, what: str, driver: str, *words: str | Path,
              env: Mapping[str, str] = NO_CACHE) -> Figures:
        command = [simulated.BUILD / "bin/zeppole-bench", *words]
        return self.run(what, driver, command, env, "--no-exec")

    def medians(self, count: int, measure: Callable[[str], Figures]) -> dict[str, Figures]:
        """The drivers take turns, so that a slow spell of the machine falls on all of them."""
        rounds = [{driver: measure(driver) for driver in self.drivers} for _ in range(count)]
        return {driver: {key: statistics.median(r[driver][key] for r in rounds)
                         for key in rounds[0][driver]} if all(r[driver] for r in rounds) else {}
                for driver in self.drivers}

    def start(self) -> None:
        count = 3 if self.quick else 9
        cold = self.medians(count, lambda driver: self.probe("start-up", driver, "start"))
        with tempfile.TemporaryDirectory() as folder:
            env = {"ZEPPOLE_CACHE": "1", "ZEPPOLE_CACHE_DIR": folder, "NEO_CACHE_PERSISTENT": "1",
                   "NEO_CACHE_DIR": folder, "MESA_SHADER_CACHE_DIR": folder}
            for times in 1, count:  # the first fills the caches
                warm = self.medians(times, lambda d: self.probe("cache hit", d, "start", env=env))
        table = self.table("Start-up, ms")
        table.add("platform to ready queue", cold, lambda f: f["start"] / 1000)
        table.add("first build of a small kernel", cold, lambda f: f["first-build"] / 1000)
        table.add("both", cold, lambda f: (f["start"] + f["first-build"]) / 1000)
        table.add("first build, on a cache hit", warm, lambda f: f["first-build"] / 1000)
        table = self.table("Peak resident memory after one launch, MiB")
        table.add("the application", cold, lambda f: f["memory"])
        table.add("with the compiler's process", cold, total_memory)

    def host(self) -> None:
        table, results = self.table("Host cost, microseconds"), {}
        for probe, titles in HOST_PROBES.items():
            results[probe] = self.medians(1 if self.quick else 3,
                                          lambda driver: self.probe(probe, driver, probe))
            for key, title in titles.items():
                table.add(title, results[probe], lambda f: f[key])
        self.table("Batching").add("submissions for 1000 launches", results["launch"],
                                   lambda f: 1000 * f["submissions"] / f["launches"])

    def build(self, program: programs.Program, driver: str) -> Figures:
        """The best of up to three tries: short builds are the noisy ones."""
        tries: list[Figures] = []
        while len(tries) < (1 if self.quick else 3) and sum(f["build"] for f in tries) < 0.3e6:
            tries.append(self.probe(program.name, driver, "compile", program.path, program.options))
            if not tries[-1]:
                return {}
        return min(tries, key=lambda figures: figures["build"])

    def compile(self) -> None:
        chosen = [program for program in programs.all_programs() if self.chosen(program.name)]
        table = self.table("Build and create kernels", ("ms", "MiB"))
        for program in chosen[::6] if self.quick and not self.only else chosen:
            figures = {driver: self.build(program, driver) for driver in self.drivers}
            table.add(program.name, figures, lambda f: f["build"] / 1000, total_memory)
        table.summarise()

    def kernels(self) -> None:
        names = [launch.name for launch in all_launches()]
        held_out = names[2::3]
        groups = {"Executed, in thousands": [name for name in names if name not in held_out],
                  "Executed, in thousands: kernels held out of tuning":
                      [] if self.quick else held_out}
        for title, group in groups.items():
            if not (group := list(filter(self.chosen, group))):
                continue
            table = self.table(title, ("instr", "sends", "cycles"))
            for name in group:
                figures = {driver: self.run(name, driver, programs.launch_command(name),
                                            programs.LAUNCH_ENV) for driver in self.drivers}
                table.add(name, figures, lambda f: f["instructions"] / 1000,
                          lambda f: f["sends"] / 1000, lambda f: f["cycles"] / 1000)
            table.summarise()


def total_memory(figures: Figures) -> float:
    return figures["memory"] + figures["compiler-memory"]


PARTS = {"start": Bench.start, "host": Bench.host, "compile": Bench.compile,
         "kernels": Bench.kernels}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("-d", "--driver", dest="drivers", action="append",
                        choices=simulated.DRIVERS,
                        help="may be repeated; ratios are to the first. By default zeppole, intel")
    parser.add_argument("-t", "--only", metavar="REGEX", type=simulated.pattern,
                        help="the programs and kernels to measure")
    parser.add_argument("-q", "--quick", action="store_true",
                        help="fewer rounds, a sixth of the programs, and no held-out kernels")
    parser.add_argument("--gpu", default="tgl")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part '{part}'")
    options.drivers = list(dict.fromkeys(options.drivers or ["zeppole", "intel"]))

    subprocess.run([simulated.ROOT / "tools/peers", "need"], check=True)
    bench = Bench(options)
    for part in options.parts or PARTS:
        PARTS[part](bench)
    if options.json:
        options.json.write_text(json.dumps({t.title: t.rows for t in bench.tables}, indent=1))
    if bench.failures:
        print("\nFailed:", *dict.fromkeys(bench.failures), sep="\n  ")
    return 1 if any(" on zeppole: " in failure for failure in bench.failures) else 0


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
