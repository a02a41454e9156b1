"""Measures Zeppole beside other drivers, on the simulator. docs/performance.md has the method."""

import argparse
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bench import programs, report
from bench.launches import FAMILIES
from bench.launches.common import Launch
from bench.table import Figures, Table
from tools import simulated

NO_CACHE = {"ZEPPOLE_CACHE": "0"}
LEGACY_GPUS = "bdw", "skl", "glk", "icl"
COUNTS = "launches", "instructions", "sends", "scratchBytes", "cycles"


def small_and_large(what: str, *calls: str) -> dict[str, str]:
    return {f"{size}-{call}": f"{call} {what} of {amount}" for call in calls
            for size, amount in (("small", "1 KiB"), ("large", "16 MiB"))}


# For each probe, the titles of its figures.
HOST_PROBES = {
    "launch": {"launch": "set an argument and enqueue"},
    "replay": {"replay": "100 launches, replayed if possible"},
    "waits": {"launch-finish": "enqueue and finish",
              "launch-wait": "enqueue and wait for its event",
              "launch-read": "enqueue and read without blocking",
              "event-chain": "enqueue after the last event"},
    "transfers": small_and_large("a buffer", "create", "initialise", "read", "write", "map"),
    "copies": small_and_large("a buffer", "copy", "fill"),
    "images": small_and_large("an image", "create", "read", "write", "copy", "fill"),
    "link": {"compile-link": "compile and link a small kernel"},
}


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.drivers: list[str] = options.drivers
        self.gpu: str = options.gpu
        self.only: re.Pattern[str] | None = options.only
        self.quick: bool = options.quick
        self.patience: float = options.timeout
        self.tables: dict[str, Table] = {}
        self.failures: list[str] = []
        self.store: Path | None = options.keep_peers
        self.kept: dict[str, Figures] = (
            json.loads(self.store.read_text()) if self.store and self.store.exists() else {})

    def table(self, key: str, title: str, columns: Sequence[str] = ("",),
              drivers: Sequence[str] = ()) -> Table:
        self.tables[key] = Table(title, drivers or self.drivers, columns)
        return self.tables[key]

    def once(self, what: str, driver: str, measure: Callable[[], Figures]) -> Figures:
        """With --keep-peers, a peer's figures come from the first run that took them."""
        if not self.store or driver == "zeppole":
            return measure()
        if (key := f"{self.gpu} {driver} {what}") not in self.kept:
            self.kept[key] = measure()
            self.store.write_text(json.dumps(self.kept, indent=1))
        return self.kept[key]

    def chosen(self, name: str) -> bool:
        return not self.only or bool(self.only.search(name))

    def run(self, what: str, driver: str, command: Sequence[str | Path], env: Mapping[str, str],
            *simulator: str, timeout: float = 300) -> Figures:
        """The figures that a program prints, with the simulator's totals; none if it fails."""
        run = simulated.run(driver, command, timeout=timeout, env=env,
                            simulator=["--gpu", self.gpu, *simulator])
        if run.status != 0:
            lines = run.output.strip().splitlines() or [f"status {run.status}"]
            lines += ["timed out"] if run.status is None else []
            reason = next(filter(re.compile("error:|violation:").search, lines), lines[-1])
            self.failures.append(f"{what} on {driver}: {reason[:200]}")
            return {}
        printed = re.findall(r"(?m)^figure (\S+) (\S+)$", run.output)
        return {**{key: value for key, value in run.stats.items() if isinstance(value, int)},
                **{name: float(value) for name, value in printed}}

    def probe(self, what: str, driver: str, *words: str | Path, env: Mapping[str, str] = NO_CACHE,
              execute: bool = False) -> Figures:
        return self.run(what, driver, [simulated.BUILD / "bin/zeppole-bench", *words], env,
                        *([] if execute else ["--no-exec"]), timeout=self.patience)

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
        table = self.table("start", "Start-up, ms")
        table.add("platform to ready queue", cold, lambda f: f["start"] / 1000)
        table.add("first build of a small kernel", cold, lambda f: f["first-build"] / 1000)
        table.add("both", cold, lambda f: (f["start"] + f["first-build"]) / 1000)
        table.add("first build, on a cache hit", warm, lambda f: f["first-build"] / 1000)
        table = self.table("memory", "Peak memory after one launch, MiB")
        table.add("the application", cold, lambda f: f["memory"])
        table.add("with the compiler's process", cold, total_memory)
        table.add("the same, on a cache hit", warm, total_memory)

    def host(self) -> None:
        table, results = self.table("host", "Host cost, microseconds"), {}
        for probe, titles in HOST_PROBES.items():
            results[probe] = self.medians(1 if self.quick else 3,
                                          lambda driver: self.probe(probe, driver, probe))
            for key, title in titles.items():
                table.add(title, results[probe], lambda f: f[key])
        table = self.table("batching", "Batching and waiting")
        table.add("submissions for 1000 launches", results["launch"],
                  lambda f: 1000 * f["submissions"] / f["launches"])
        table.add("CPU use in a long wait, per cent",
                  self.medians(1, lambda d: self.probe("long wait", d, "sleep", execute=True)),
                  lambda f: 100 * f["busy"])

    def build(self, program: programs.Program, driver: str) -> Figures:
        """The best of up to three tries: short builds are the noisy ones."""
        tries: list[Figures] = []
        while len(tries) < (1 if self.quick else 3) and sum(f["build"] for f in tries) < 0.3e6:
            tries.append(self.probe(program.name, driver, "compile", program.path, program.options))
            if not tries[-1]:
                return {}
        return min(tries, key=lambda figures: figures["build"])

    def builds(self, table: Table, chosen: Sequence[programs.Program]) -> None:
        for program in chosen:
            figures = {driver: self.once(f"build {program.name}", driver,
                                         lambda: self.build(program, driver))
                       for driver in self.drivers}
            table.add(program.name, figures, lambda f: f["build"] / 1000, total_memory)

    def compile(self) -> None:
        chosen = [program for program in programs.real_programs() if self.chosen(program.name)]
        table = self.table("compile", "Build and create kernels", ("ms", "MiB"))
        self.builds(table, chosen[::6] if self.quick and not self.only else chosen)
        table.summarise()

    def scaling(self) -> None:
        self.builds(self.table("scaling", "Build, as programs grow", ("ms", "MiB")),
                    [program for program in programs.growing_programs()
                     if self.chosen(program.name)])

    def launch(self, launch: Launch, driver: str) -> Figures:
        command = programs.launch_command(launch.name)
        figures = self.run(launch.name, driver, command, programs.LAUNCH_ENV)
        if figures and launch.transfers:
            idle = simulated.run(driver, command, timeout=300, simulator=["--gpu", self.gpu],
                                 env=programs.interposed(skip_launches=1)).stats
            figures = {key: figures[key] - idle[key] for key in COUNTS}
        if figures and not figures["launches"]:
            self.failures.append(f"{launch.name} on {driver}: no kernel ran")
            return {}
        return figures

    def kernels(self) -> None:
        launches = [launch for family in FAMILIES.values() for launch in family()]
        held_out = launches[2::3]
        groups = {"tuned": ("Tuned on, in thousands", [x for x in launches if x not in held_out]),
                  "held-out": ("Held out, in thousands", [] if self.quick else held_out)}
        # The yardstick for code is Intel's, and Rusticl would add minutes of building.
        drivers = self.drivers[:2]
        for key, (title, group) in groups.items():
            if not (group := [launch for launch in group if self.chosen(launch.name)]):
                continue
            table = self.table(key, title, ("instr", "sends", "spill B", "cycles"), drivers)
            for launch in group:
                figures = {driver: self.once(f"launch {launch.name}", driver,
                                             lambda: self.launch(launch, driver))
                           for driver in drivers}
                table.add(launch.name, figures, *map(thousands, COUNTS[1:]))
            table.summarise()


def thousands(key: str) -> Callable[[Figures], float]:
    return lambda figures: figures[key] / 1000


def machine() -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return f"The host was {len(os.sched_getaffinity(0))} cores of an {model}."


def total_memory(figures: Figures) -> float:
    return figures["memory"] + figures["compiler-memory"]


PARTS = {"start": Bench.start, "host": Bench.host, "compile": Bench.compile,
         "scaling": Bench.scaling, "kernels": Bench.kernels}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("-d", "--driver", dest="drivers", action="append",
                        choices=simulated.DRIVERS,
                        help="may be repeated; ratios are to the first, and kernels run on the "
                             "first two. By default zeppole, intel (intel-legacy for a GPU that "
                             "it has dropped) and rusticl")
    parser.add_argument("-t", "--only", metavar="REGEX", type=simulated.pattern,
                        help="the programs and kernels to measure")
    parser.add_argument("-q", "--quick", action="store_true",
                        help="fewer rounds, a sixth of the programs, and no held-out kernels")
    parser.add_argument("--gpu", default="tgl", help="the GPU to simulate; by default tgl")
    parser.add_argument("--timeout", type=float, default=20, metavar="SECONDS",
                        help="after which a probe or a build counts as failed; by default 20")
    parser.add_argument("--keep-peers", type=Path, metavar="FILE",
                        help="keep the peers' builds and launches here, and use them again")
    parser.add_argument("--write-docs", action="store_true",
                        help="put a whole run's tables and chart into docs/performance.md")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part '{part}'")
    if options.write_docs and (options.parts or options.drivers or options.only or options.quick
                               or options.keep_peers or options.gpu != "tgl"):
        parser.error("--write-docs needs one whole run, with the default GPU and drivers")
    intel = "intel-legacy" if options.gpu in LEGACY_GPUS else "intel"
    options.drivers = list(dict.fromkeys(options.drivers or ["zeppole", intel, "rusticl"]))

    subprocess.run([simulated.ROOT / "tools/peers", "need"], check=True)
    bench = Bench(options)
    for part in options.parts or PARTS:
        PARTS[part](bench)
    if options.json:
        options.json.write_text(json.dumps({key: t.rows for key, t in bench.tables.items()}))
    if options.write_docs:
        report.write(bench.tables, machine())
    if bench.failures:
        print("\nFailed:", *dict.fromkeys(bench.failures), sep="\n  ")
    return 1 if any(" on zeppole: " in failure for failure in bench.failures) else 0


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
