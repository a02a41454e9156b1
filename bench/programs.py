"""The programs whose builds are timed. The real ones all come from Debian's packages."""

import random
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.launches import darktable as darktable_launches, ffmpeg, hashcat as hashcat_launches
from bench.launches import opencv
from tools import simulated
from tools.simulated import DARKTABLE

FOLDER = simulated.BUILD / "bench"


@dataclass
class Program:
    name: str
    path: Path
    options: str


def launch_command(name: str) -> list[str]:
    return [sys.executable, "-m", "bench.launches", name]


# The libraries' own threads would only compete with the simulator's, and their caches hide builds.
LAUNCH_ENV = {"PYTHONPATH": str(simulated.ROOT), "OPENBLAS_NUM_THREADS": "1",
              "OPENCV_OPENCL_CACHE_ENABLE": "0", "PYOPENCL_NO_CACHE": "1"}


def interposed(**settings: object) -> dict[str, str]:
    env = {**LAUNCH_ENV, **simulated.interposed(**settings)}
    return {**env, "OPENCV_OPENCL_RUNTIME": env["LD_PRELOAD"]}  # OpenCV links to no loader


def darktable() -> Iterator[Program]:
    for file in re.findall(r"(?m)^(\w+)\.cl\s", (DARKTABLE / "programs.conf").read_text()):
        yield Program(f"darktable/{file}", DARKTABLE / f"{file}.cl", darktable_launches.OPTIONS)


def hashcat_program(name: str, file: str, digest_words: int) -> Program:
    return Program(f"hashcat/{name}", hashcat_launches.FOLDER / f"{file}.cl",
                   hashcat_launches.options(file, digest_words))


def hashcat() -> Iterator[Program]:
    kernels = {"md5": ("m00000_a3-optimized", 4), "sha1": ("m00100_a3-pure", 5),
               "sha256": ("m01400_a3-optimized", 8), "sha512": ("m01700_a3-optimized", 16),
               "phpass": ("m00400-optimized", 4), "bcrypt": ("m03200-pure", 6)}
    for name, (file, words) in kernels.items():
        yield hashcat_program(name, file, words)


def piglit() -> Iterator[Program]:
    names = ["pyrit-wpa-psk", "gegl-gamma-2-2-to-linear", "calls-struct", "scalar-arithmetic-int",
             "scalar-arithmetic-long", "vector-conversion", "i32-stack-array", "switch-case"]
    paths = [f"tests/cl/program/execute/{name}.cl" for name in names]
    paths += [f"generated_tests/cl/builtin/{name}-1.0.generated.cl" for name in
              ("math/builtin-float-pow", "math/builtin-float-sin", "int/builtin-long-mad_sat")]
    for path in paths:
        yield Program(f"piglit/{Path(path).name.partition('.')[0].removesuffix('-1')}",
                      simulated.PIGLIT / path, "")


def captured(name: str, command: Sequence[str]) -> Program:
    """The longest program that a command builds, caught on its way to Intel's driver."""
    folder = FOLDER / name
    if not (folder / "0.options").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        run = simulated.run("intel", command, timeout=300, env=interposed(capture=folder))
        if not (folder / "0.options").exists():
            sys.exit(f"bench: {name} built no program:\n{run.output}")
    path = max(sorted(folder.glob("*.cl")), key=lambda source: source.stat().st_size)
    return Program(name, path, path.with_suffix(".options").read_text())


def assembled() -> Iterator[Program]:
    """These libraries put their sources together as they run."""
    routines = "saxpy sdot snrm2 isamax sgemv sger somatcopy sgemm ssyrk".split()
    for name in [*(f"clblast/{routine}" for routine in routines),
                 *(launch.name for launch in [*opencv.launches(), *ffmpeg.launches()])]:
        yield captured(name, launch_command(name))
    for what in "scan", "sort", "reduce", "random":
        yield captured(f"pyopencl/{what}", [sys.executable, "-m", "bench.pyopencl_programs", what])


def real_programs() -> Iterator[Program]:
    for group in assembled, darktable, hashcat, piglit:
        yield from group()


def generated(statements: int) -> Program:
    """One kernel of loads, stores, maths, branches and loops, over eight variables."""
    forms = ["{a} = mad({b}, in[i + {n} * width], {c});", "{a} = fmin({b} * {n}.5f, {c}) + {a};",
             "if ({a} > {b}) {{ out[i + {n} * width] = {c}; {a} -= {b}; }}",
             "{a} += exp({b}) / (1 + {c} * {c});", "{a} = in[(int){b} % width] + {n} * {c};",
             "for (int k = {n}; k < width; k += 64) {a} += in[k] * {b};"]
    choose, names = random.Random(1), [f"v{n}" for n in range(8)]
    lines = [forms[n % len(forms)].format(n=n, **dict(zip("abc", choose.sample(names, 3))))
             for n in range(statements)]
    FOLDER.mkdir(exist_ok=True)
    path = FOLDER / f"generated-{statements}.cl"
    path.write_text("\n".join([
        "kernel void generated(global float* out, global const float* in, int width) {",
        "int i = get_global_id(0);", *(f"float {v} = in[i + {n}];" for n, v in enumerate(names)),
        *lines, f"out[i] = {' + '.join(names)};", "}"]))
    return Program(f"a kernel of {statements} statements", path, "")


def growing_programs() -> Iterator[Program]:
    """A kernel of the usual size and of ten times that; hashcat's usual and its largest."""
    yield from map(generated, (60, 600))
    yield next(hashcat())
    largest = hashcat_program("descrypt", "m01500_a3-pure", 4)
    largest.options += " -D DESCRYPT_SALT=1234"
    yield largest
    yield hashcat_program("veracrypt", "m13733-pure", 4)
