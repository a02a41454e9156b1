"""Runs outside test suites on the simulator, with Zeppole or with another driver."""

import argparse
import json
import signal
import sys
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from conformance import applications, cts, suites as outside
from conformance.suites import Missing, Test, expected_failures, first_match, last_line
from tools import simulated

SUITES = {**outside.SUITES, **applications.SUITES}
GOOD = ("pass", "skip", "partial")


@dataclass
class Result:
    outcome: str  # pass, skip, partial, fail, violation, crash or timeout
    detail: str
    launches: int
    seconds: float


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE",
                        help=f"{', '.join(SUITES)}; by default all. Or cts, with --cts")
    parser.add_argument("--cts", type=Path, metavar="FOLDER",
                        help="a build folder of the Khronos OpenCL-CTS")
    parser.add_argument("-d", "--driver", choices=simulated.DRIVERS, default="zeppole")
    parser.add_argument("-t", "--only", metavar="REGEX", type=simulated.pattern,
                        help="tests to run")
    parser.add_argument("-x", "--exclude", metavar="REGEX", type=simulated.pattern,
                        help="tests to leave out")
    parser.add_argument("--failed", action="store_true", help="run only what failed last time")
    parser.add_argument("--resume", action="store_true", help="run only what has no result yet")
    parser.add_argument("--report", action="store_true", help="run nothing; sum up stored results")
    parser.add_argument("--list", action="store_true", help="print the chosen tests' commands")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for each test")
    parser.add_argument("--budget", type=float, metavar="SECONDS",
                        help="CPU time after which a test is stopped; it is 'partial' if it has "
                             "reported nothing wrong by then")
    parser.add_argument("--sample", type=int, default=1, metavar="N",
                        help="choose one test in N, always the same ones")
    parser.add_argument("--gpu", default="tgl")
    parser.add_argument("--kmd", help="the kernel driver; by default the simulator's for that GPU")
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER",
                        help="for results and logs; by default build/conformance/GPU-DRIVER")
    options = parser.parse_args()
    available = {**SUITES, "cts": lambda: cts.tests(options.cts)} if options.cts else SUITES
    available = {**available, "isa": lambda: outside.isa(options.gpu)}
    for suite in set(options.suites) - set(available):
        parser.error("cts needs --cts" if suite == "cts" else f"there is no suite '{suite}'")
    if min(options.jobs, options.sample) < 1:
        parser.error("--jobs and --sample must be at least 1")
    options.suites = {name: available[name] for name in options.suites or available}
    setup = "-".join(filter(None, (options.gpu, options.kmd, options.driver)))
    options.output = options.output or simulated.BUILD / "conformance" / setup
    return options


def judge(test: Test, run: simulated.Run) -> tuple[str, str]:
    if run.status is None:
        return "timeout", ""
    if run.stats.get("violations") or run.status == simulated.VIOLATION_STATUS:
        return "violation", (first_match("zeppole-sim: violation", run.output)
                             or first_match("zeppole-sim: ", run.output))
    if run.cut_short:
        complaint = first_match(test.complaint, run.output)
        return ("fail", complaint) if complaint else ("partial", "")
    if not 0 <= run.status < 128:
        return "crash", f"status {run.status}: {last_line(run.output)}"
    outcome, detail = test.judge(run.output)
    if outcome in GOOD and run.status != 0:
        return "fail", f"status {run.status}: {last_line(run.output)}"
    if outcome == "pass" and test.must_launch and not run.stats.get("launches"):
        return "fail", "it reports a pass, but launched no kernel"
    return outcome, detail


class Results:
    """One log and one JSON file for each test, so that a run can be stopped and taken up again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, test: Test) -> Result | None:
        path = self.folder / f"{test.name}.json"
        return Result(**json.loads(path.read_text())) if path.exists() else None

    def store(self, test: Test, result: Result, log: str) -> None:
        (self.folder / test.name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / f"{test.name}.log").write_text(log)
        (self.folder / f"{test.name}.json").write_text(json.dumps(asdict(result)) + "\n")


def run_tests(tests: list[Test], results: Results, options: argparse.Namespace) -> None:
    machine = ["--gpu", options.gpu, *(["--kmd", options.kmd] if options.kmd else [])]
    # Without a shared cache Mesa reads other buffers back by drawing, which is not simulated.
    common = simulated.interposed(host_buffers=1) if options.driver == "rusticl" else {}

    def run_one(test: Test) -> None:
        # Warnings are rules that Intel's code breaks; ours must keep them.
        strict = options.driver == "zeppole" and not test.may_warn
        simulator = [*machine, "--fatal-warnings"] if strict else machine
        run = simulated.run(options.driver, test.command, timeout=options.timeout or test.timeout,
                            budget=options.budget or test.budget, simulator=simulator,
                            env={**common, **(test.env or {})})
        outcome, detail = judge(test, run)
        launches = run.stats.get("launches", 0)
        results.store(test, Result(outcome, detail, launches, round(run.seconds, 2)), run.output)
        print(f"{outcome:9} {test.name} {detail[:160]}".rstrip(), flush=True)

    pool = ThreadPoolExecutor(options.jobs)
    try:
        list(pool.map(run_one, tests))
    finally:
        pool.shutdown(cancel_futures=True)


def report(suite: str, tests: list[Test], results: Results, driver: str) -> bool:
    """Prints the totals and each surprise. True if no test failed without an explanation."""
    expected = expected_failures(suite, driver)
    totals: Counter[str] = Counter()
    for test in tests:
        result = results.load(test)
        if not result:
            totals["not run"] += 1
            continue
        listed = any(fnmatchcase(text, pattern) for pattern in expected
                     for text in (test.name, f"{test.name}: {result.detail}"))
        if result.outcome in GOOD:
            totals[result.outcome] += 1
            if listed and result.outcome == "pass":
                print(f"passes, though listed as a failure: {test.name}")
        elif listed:
            totals["expected failure"] += 1
        else:
            totals["unexpected failure"] += 1
            print(f"unexpected {result.outcome}: {test.name} {result.detail[:160]}")
    print(f"{suite} on {driver}:", ", ".join(f"{n} {kind}" for kind, n in totals.most_common()))
    return not totals["unexpected failure"]


def main() -> int:
    options = parse_arguments()
    results = Results(options.output)

    def chosen(test: Test) -> bool:
        return bool(zlib.crc32(test.name.encode()) % options.sample == 0
                    and (not options.only or options.only.search(test.name))
                    and not (options.exclude and options.exclude.search(test.name)))

    def due(test: Test) -> bool:
        if not (options.failed or options.resume):
            return True
        last = results.load(test)
        return bool(options.failed and last.outcome not in GOOD if last else options.resume)

    suites = {name: list(filter(chosen, listing())) for name, listing in options.suites.items()}
    tests = [test for group in suites.values() for test in group]
    if not tests:
        sys.exit("conformance: no test matches")
    if options.list:
        print("\n".join(f"{test.name}: {' '.join(test.command)}" for test in tests))
        return 0
    if not options.report:
        run_tests(list(filter(due, tests)), results, options)
        print()
    good = [report(name, group, results, options.driver) for name, group in suites.items() if group]
    if suites.get("cts"):
        print(cts.table(suites["cts"], lambda t: r.outcome if (r := results.load(t)) else None))
    print(f"Logs are in {options.output}")
    return 0 if all(good) else 1


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(main())
    except Missing as error:
        sys.exit(f"conformance: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
