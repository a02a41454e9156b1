"""The outside suites: which tests each has, how to start one, and how to read its output."""

import ast
import gzip
import json
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from tools.simulated import BUILD, DARKTABLE, PIGLIT, ROOT, interposed

# "pass", "skip" or "fail", and a line of detail.
Verdict = tuple[str, str]


@dataclass
class Test:
    name: str
    command: list[str]
    judge: Callable[[str], Verdict]
    # Suites fall back to the host or do nothing, and still exit 0.
    must_launch: bool = True
    timeout: float = 300
    # For a test too long to wait for: the CPU seconds after which it counts as partial.
    budget: float | None = None
    env: dict[str, str] = field(default_factory=dict)
    # The simulator's warnings are the program's own doing: its machine code, or a harmless race.
    may_warn: bool = False
    # What shows a failure in the output of a run that was cut short.
    complaint: str = r"ERROR|FAIL|[Ee]rror:|[Ff]ailed|[Mm]ismatch"


class Missing(Exception):
    """A suite is not installed."""


def require(program: str, package: str) -> str:
    path = shutil.which(program)
    if not path:
        raise Missing(f"{program} is missing: install Debian's {package}")
    return path


def first_match(pattern: str, output: str) -> str:
    found = re.search(rf"^.*(?:{pattern}).*$", output, re.MULTILINE)
    return found[0].strip() if found else ""


def judge_piglit(output: str) -> Verdict:
    results = re.findall(r'^PIGLIT: (\{"result".*\})$', output, re.MULTILINE)
    result = json.loads(results[-1])["result"] if results else "missing"
    if result in ("pass", "skip"):
        return result, ""
    return "fail", (first_match("error:", output)
                    or first_match("Expecting|Unexpected|Could not|Failed|Error", output)
                    or f"piglit's result is {result}")


def piglit() -> Iterator[Test]:
    tester = require(str(PIGLIT / "bin/cl-program-tester"), "piglit")
    with gzip.open(PIGLIT / "tests/cl.xml.gz") as profile:
        entries = ElementTree.parse(profile).getroot()
    for entry in entries:
        name = entry.attrib["name"].replace("@", "/").replace(" ", "-")
        options = {o.attrib["name"]: ast.literal_eval(o.attrib["value"]) for o in entry}
        if "filename" in options:
            path = PIGLIT / options["filename"]
            command = [tester, str(path)]
            launches = bool(re.search(r"^\s*\[test\]", path.read_text(errors="replace"), re.M))
        else:
            program, *arguments = options["command"]
            command = [str(PIGLIT / "bin" / program), *arguments]
            launches = False
        yield Test(f"piglit/{name}", command, judge_piglit, launches)


def judge_clblast(output: str) -> Verdict:
    """One program tests a routine in each precision that the device has."""
    passed, failed = [], []
    for part in re.sub(r"\x1b\[[0-9;]*m", "", output).split("* Starting tests for the '")[1:]:
        routine = part.partition("'")[0]
        counts = {kind: int(count) for count, kind in re.findall(r"(\d+) test\(s\) (\w+)", part)}
        if counts.get("passed") and counts.get("failed") == 0:
            passed.append(f"{routine} ({counts['passed']})")
        elif "Unsupported precision\n" not in part.partition("Legend")[0]:
            failed.append(routine)
    if failed:
        return "fail", f"{' and '.join(failed)} failed; passed: {', '.join(passed) or 'none'}"
    return "pass" if passed else "skip", ", ".join(passed)


CLBLAST_GROUPS = {
    "level1": "amax asum axpy copy dot dotc dotu nrm2 scal swap",
    "level2": "gbmv gemv ger gerc geru hbmv hemv her her2 hpmv hpr hpr2 sbmv spmv spr spr2 symv "
              "syr syr2 tbmv tpmv trmv trsv",
    "level3": "gemm hemm her2k herk symm syr2k syrk trmm trsm",
    "extra": "axpybatched col2im convgemm gemmbatched gemmstridedbatched had im2col omatcopy",
}


def clblast() -> Iterator[Test]:
    for group, routines in CLBLAST_GROUPS.items():
        for routine in routines.split():
            program = require(f"clblast_test_x{routine}", "clblast-tests")
            yield Test(f"clblast/{group}/{routine}", [program], judge_clblast, timeout=3600,
                       complaint=r"[1-9]\d* (test\(s\) )?failed")


def judge_clinfo(output: str) -> Verdict:
    # clinfo prints a failed query as <function:line: what : error N>.
    problem = first_match(r"<[^<>]*:\d+: [^<>]*>|size mismatch", output)
    if problem or not re.search(r"Device Type +GPU", output):
        return "fail", problem or "no GPU is listed"
    return "pass", ""


def clinfo() -> Iterator[Test]:
    yield Test("clinfo/report", [require("clinfo", "clinfo")], judge_clinfo, must_launch=False)


def judge_clpeak(output: str) -> Verdict:
    problem = first_match(r"Tests skipped|Build Log|\(-\d+\)", output)
    figures = re.findall(r"^ +(?:float|int|enqueue|Kernel launch).* : (\S+)", output, re.MULTILINE)
    if problem or not figures:
        return "fail", problem or "no figure was printed"
    return "pass", f"{len(figures)} figures"


def clpeak() -> Iterator[Test]:
    program = require("clpeak", "clpeak")
    # Each limit is about the least with which the test still fills its work-groups.
    limits = {"global-bandwidth": 1 << 19, "compute-sp": 1 << 11, "compute-integer": 1 << 11,
              "compute-intfast": 1 << 11, "transfer-bandwidth": 1 << 19, "kernel-latency": 1 << 19}
    for test, limit in limits.items():
        yield Test(f"clpeak/{test}", [program, f"--{test}"], judge_clpeak,
                   must_launch=test != "transfer-bandwidth", env=interposed(max_alloc=limit))


def last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2]


def judge_by_status(output: str) -> Verdict:
    """For our own programs, whose exit status can be trusted."""
    return "pass", last_line(output)


def cells() -> Iterator[Test]:
    """The chosen driver's runtime with each compiler."""
    program = str(BUILD / "tests/cells_test")
    yield Test("cells/own-compiler", [program], judge_by_status)
    for compiler in "zeppolec", "ocloc":
        yield Test(f"cells/{compiler}", [program], judge_by_status,
                   env={"CELLS_COMPILER": compiler})


def judge_isa(output: str) -> Verdict:
    return "skip" if "not compiled:" in output else "pass", last_line(output)


def isa(gpu: str = "tgl") -> Iterator[Test]:
    """The instruction tables against all that Intel's two compilers make of real kernels."""
    peers = f"{ROOT}/tools/peers"
    compilers = {"debian": ("ocloc", "bdw skl glk icl tgl dg2"),
                 "current": (f"{peers} ocloc", "tgl dg2 mtl lnl bmg")}
    folders = {"execute": PIGLIT / "tests/cl/program/execute",
               "generated": PIGLIT / "generated_tests/cl", "darktable": DARKTABLE}
    check = [str(ROOT / "tools/isa-check/check-with-iga"), str(BUILD / "bin/isa-check"), gpu]
    for name, (ocloc, gpus) in compilers.items():
        for group, folder in folders.items() if gpu in gpus.split() else ():
            options = "-DINTEL=1 -cl-fast-relaxed-math" if folder == DARKTABLE else ""
            for path in sorted(folder.rglob("*.cl")):
                yield Test(f"isa/{name}/{group}/{path.relative_to(folder)}", [*check, str(path)],
                           judge_isa, must_launch=False,
                           env={"OCLOC": ocloc, "IGA64": f"{peers} iga64", "OPTIONS": options})


SUITES = {suite.__name__: suite for suite in (cells, clinfo, clpeak, piglit, clblast)}
SUITES["isa"] = isa


def expected_failures(suite: str, driver: str) -> dict[str, str]:
    """Maps name patterns to reasons. In a list, the indented lines explain the patterns above."""
    reasons: dict[str, str] = {}
    folder = Path(__file__).parent / "expected"
    family = driver.partition("-")[0]
    for name in sorted({suite, f"{suite}.{family}", f"{suite}.{driver}"}):
        path = folder / f"{name}.txt"
        text = re.sub(r"(?m)^#.*\n", "", path.read_text()) if path.exists() else ""
        for patterns, reason in re.findall(r"(?m)((?:^\S.*\n?)+)((?:^[ \t]+\S.*\n?)*)", text):
            if not reason:
                raise ValueError(f"{path}: {patterns.split()[0]} has no explanation")
            reasons.update(dict.fromkeys(patterns.splitlines(), " ".join(reason.split())))
    return reasons
