"""Runs a program on the simulator with a chosen driver, for the suites and the benchmarks."""

import argparse
import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
DARKTABLE = Path("/usr/share/darktable/kernels")
VIOLATION_STATUS = 70
DRIVERS = ("zeppole", "intel-debian", "intel", "intel-legacy", "rusticl")


@dataclass
class Run:
    status: int | None  # None after a timeout
    output: str  # stdout and stderr
    stats: dict[str, Any]  # the simulator's; empty if it wrote none
    seconds: float
    cut_short: bool = False  # it used up its budget of CPU time


def pattern(text: str) -> re.Pattern[str]:
    """The type of an option that filters names."""
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error))


def interposed(**settings: object) -> dict[str, str]:
    """The environment that preloads tools/interposer with these settings."""
    variables = {f"INTERPOSE_{name.upper()}": str(value) for name, value in settings.items()}
    return {"LD_PRELOAD": str(BUILD / "lib/libzeppole_interposer.so"), **variables}


def descendants(process: int) -> list[int]:
    found = [process]
    for parent in found:
        with contextlib.suppress(OSError):
            for task in Path(f"/proc/{parent}/task").iterdir():
                found += map(int, (task / "children").read_text().split())
    return found[1:]


def cpu_seconds(process: int) -> float:
    """With that of the children which it has waited for."""
    try:
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def wait(process: subprocess.Popen[bytes], timeout: float, budget: float | None) -> bool:
    """True if the program was stopped for its CPU time, which other load does not change."""
    deadline = time.monotonic() + timeout
    while budget and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
            return False
        family = descendants(process.pid)
        if sum(map(cpu_seconds, family)) > budget:
            # The first is the simulator, which passes the signal on and still writes its totals.
            with contextlib.suppress(ProcessLookupError):
                os.kill(family[0], signal.SIGTERM)
            return process.wait(max(deadline - time.monotonic(), 5)) != 0
    process.wait(max(deadline - time.monotonic(), 0))
    return False


def run(driver: str, command: Sequence[str | Path], *, timeout: float, budget: float | None = None,
        simulator: Sequence[str] = (), env: Mapping[str, str] | None = None) -> Run:
    """Runs the command in an empty folder of its own, with an empty program cache."""
    with tempfile.TemporaryDirectory(prefix="zeppole-") as name:
        folder = Path(name)
        stats, log = folder / "stats.json", folder / "log"
        variables = {**os.environ, "BUILD": str(BUILD), "TMPDIR": name, "ZEPPOLE_CACHE_DIR": "",
                     **(env or {})}
        # A program that may be stopped must not hold its complaints in a buffer.
        unbuffered = ["stdbuf", "-oL"] if budget else []
        start = time.monotonic()
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*unbuffered, ROOT / "tools/on-driver", driver, "--stats", stats, *simulator, "--",
                 *command],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=folder, env=variables,
                start_new_session=True)
        try:
            cut_short = wait(process, timeout, budget)
            status: int | None = process.returncode
        except subprocess.TimeoutExpired:
            cut_short, status = False, None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        written = stats.read_text() if status is not None and stats.exists() else ""
        return Run(status, log.read_text(errors="replace"), json.loads(written or "{}"),
                   time.monotonic() - start, cut_short)
