"""Debian's applications, unmodified, on inputs that are small enough for a simulator."""

import hashlib
import hmac
import re
import sys
import zlib
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

from conformance.applications.graphs import FILTERS
from conformance.suites import Missing, Test, Verdict, first_match, judge_by_status, last_line
from conformance.suites import require
from tools.simulated import BUILD, ROOT

PYOPENCL_TESTS = Path("/usr/share/doc/python-pyopencl-doc/examples")
# Special functions of a million doubles. The second is long only where doubles are emulated.
LONG_PYOPENCL_TESTS = "bessel", "hankel_01_complex"
PASSWORD = b"zq7"


def script(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-B", "-m", f"conformance.applications.{name}", *arguments]


# Caches stay in the test's own folder, and the libraries' threads leave the cores to the simulator.
ENV = {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1",
       "OPENCV_OPENCL_CACHE_ENABLE": "0", "PYOPENCL_NO_CACHE": "1",
       "POCL_CACHE_DIR": str(BUILD / "pocl-cache")}


def hashes() -> dict[str, tuple[int, str]]:
    """Hashcat's mode for each kind, and our password's hash in its notation."""
    def plain(name: str) -> str:
        return hashlib.new(name, PASSWORD).hexdigest()

    def pbkdf2(name: str) -> str:
        key = hashlib.pbkdf2_hmac(name, PASSWORD, b"salt", 4, 16)
        return f"{name}:4:{b64encode(b'salt').decode()}:{b64encode(key).decode()}"

    return {"md5": (0, plain("md5")), "sha1": (100, plain("sha1")),
            "sha256": (1400, plain("sha256")), "sha512": (1700, plain("sha512")),
            "sha3": (17400, plain("sha3_256")), "blake2b": (600, "$BLAKE2$" + plain("blake2b")),
            "crc32": (11500, f"{zlib.crc32(PASSWORD):08x}:00000000"),
            "hmac-sha256": (1450, hmac.new(PASSWORD, b"text", "sha256").hexdigest() + ":text"),
            "pbkdf2-sha1": (12000, pbkdf2("sha1")), "pbkdf2-sha256": (10900, pbkdf2("sha256"))}


def judge_hashcat(output: str) -> Verdict:
    problem = first_match("self-test failed|CL_[A-Z_]+|Skipping", output)
    if problem or f":{PASSWORD.decode()}\n" not in output:
        return "fail", problem or "the password was not found"
    return "pass", ""


def hashcat() -> Iterator[Test]:
    """Each mode runs hashcat's own self-test, and then searches 260 passwords."""
    program = require("hashcat", "hashcat")
    # Fixed sizes stand in for its tuning, which takes --force.
    options = ("--attack-mode 3 --optimized-kernel-enable --force -n 1 -u 8 -T 32 --quiet "
               "--potfile-disable --logfile-disable --restore-disable --hwmon-disable").split()
    for name, (mode, text) in hashes().items():
        command = ["env", "XDG_CACHE_HOME=.", "XDG_DATA_HOME=.", program, "-m", str(mode)]
        yield Test(f"hashcat/{name}", [*command, *options, text, "z?l?d"], judge_hashcat)


def darktable() -> Iterator[Test]:
    require("darktable-cli", "darktable")
    yield Test("darktable/export", script("export"), judge_by_status, env=ENV)


def ffmpeg() -> Iterator[Test]:
    require("ffmpeg", "ffmpeg")
    for name in FILTERS:
        yield Test(f"ffmpeg/{name}", script("filters", name), judge_by_status, env=ENV)
    yield Test("ffmpeg/va-api", script("video"), judge_by_status, env=ENV)


def judge_opencv(output: str) -> Verdict:
    """OpenCV goes back to the CPU when a kernel fails, and only prints a message."""
    problem = first_match("OpenCL program build log|OpenCL error|CL_[A-Z_]+", output)
    return ("fail", problem) if problem else judge_by_status(output)


def opencv() -> Iterator[Test]:
    for group in "core", "filters", "geometry", "canny", "vision", "dnn", "dnn-half":
        # Canny passes marks through global memory, with barriers that fence only local memory.
        yield Test(f"opencv/{group}", script("umat", group), judge_opencv, env=ENV,
                   may_warn=group == "canny")


def dnn() -> Iterator[Test]:
    from conformance.applications.onednn import CASES  # late, since it needs NumPy
    for name in CASES:
        yield Test(f"onednn/{name}", script("onednn", name), judge_by_status, env=ENV,
                   may_warn=True)


def judge_pytest(output: str) -> Verdict:
    summary = last_line(output)
    if re.search(r"\b(failed|errors?)\b", summary):
        return "fail", first_match(r"^E ", output)
    return "pass" if "passed" in summary else "skip", summary


def pyopencl() -> Iterator[Test]:
    """Its own tests, none of which uses the network. Many take double precision for granted."""
    if not PYOPENCL_TESTS.is_dir():
        raise Missing("pyopencl's tests are missing: install Debian's python-pyopencl-doc")
    for file in sorted(PYOPENCL_TESTS.glob("test_*.py")):
        for name in re.findall(r"(?m)^(?:def | *(?=\w+ = make_))test_(\w+)", file.read_text()):
            command = [sys.executable, "-B", "-m", "pytest", "-qxs", "-p", "no:cacheprovider",
                       "--disable-warnings", f"{file}::test_{name}"]
            # Its scans read a neighbour's global write after a barrier that fences local memory.
            scans = file.stem == "test_algorithm"
            yield Test(f"pyopencl/{file.stem.removeprefix('test_')}/{name}", command, judge_pytest,
                       must_launch=False, env={**ENV, "ZEPPOLE_FP64": "1"}, may_warn=scans,
                       timeout=3600, budget=60 if name in LONG_PYOPENCL_TESTS else None)


SUITES = {"hashcat": hashcat, "darktable": darktable, "ffmpeg": ffmpeg, "opencv": opencv,
          "onednn": dnn, "pyopencl": pyopencl}
