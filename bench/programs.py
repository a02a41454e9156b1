"""The real programs whose builds are timed. All come from Debian's packages."""

import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools import simulated
from tools.simulated import DARKTABLE

HASHCAT = Path("/usr/share/hashcat/OpenCL")


@dataclass
class Program:
    name: str
    path: Path
    options: str


def launch_command(name: str) -> list[str]:
    return [sys.executable, "-m", "bench.launches", name]


# NumPy's threads would only compete with the simulator's.
LAUNCH_ENV = {"PYTHONPATH": str(simulated.ROOT), "OPENBLAS_NUM_THREADS": "1"}


def darktable() -> Iterator[Program]:
    for file in re.findall(r"(?m)^(\w+)\.cl\s", (DARKTABLE / "programs.conf").read_text()):
        yield Program(f"darktable/{file}", DARKTABLE / f"{file}.cl",
                      f"-w -cl-fast-relaxed-math -DINTEL=1 -I{DARKTABLE}")


def hashcat() -> Iterator[Program]:
    """With the definitions that hashcat gives for a mask attack on an Intel GPU."""
    common = (f"-D KERNEL_STATIC -D INCLUDE_PATH={HASHCAT} -D XM2S(x)=#x -D M2S(x)=XM2S(x) "
              "-D LOCAL_MEM_TYPE=1 -D VENDOR_ID=8 -D CUDA_ARCH=0 -D VECT_SIZE=1 -D DEVICE_TYPE=4 "
              "-D DGST_R0=0 -D DGST_R1=3 -D DGST_R2=2 -D DGST_R3=1 -D ATTACK_KERN=3 "
              "-D ATTACK_MODE=3 -D FIXED_LOCAL_SIZE=8 -w")
    kernels = {"md5": ("m00000_a3-optimized", 4), "sha1": ("m00100_a3-pure", 5),
               "sha256": ("m01400_a3-optimized", 8), "sha512": ("m01700_a3-optimized", 16),
               "phpass": ("m00400-optimized", 4), "bcrypt": ("m03200-pure", 6)}
    for name, (file, words) in kernels.items():
        yield Program(f"hashcat/{name}", HASHCAT / f"{file}.cl",
                      f"{common} -D DGST_ELEM={words} -D KERN_TYPE={int(file[1:6])} "
                      f"-D ATTACK_EXEC={11 if '_a3' in file else 10}")


def piglit() -> Iterator[Program]:
    names = ["pyrit-wpa-psk", "gegl-gamma-2-2-to-linear", "calls-struct", "scalar-arithmetic-int",
             "scalar-arithmetic-long", "vector-conversion", "i32-stack-array", "switch-case"]
    paths = [f"tests/cl/program/execute/{name}.cl" for name in names]
    paths += [f"generated_tests/cl/builtin/{name}-1.0.generated.cl" for name in
              ("math/builtin-float-pow", "math/builtin-float-sin", "int/builtin-long-mad_sat")]
    for path in paths:
        yield Program(f"piglit/{Path(path).name.partition('.')[0].removesuffix('-1')}",
                      simulated.PIGLIT / path, "")


def clblast() -> Iterator[Program]:
    """CLBlast puts its sources together as it runs, so they are caught on their way to a driver."""
    for routine in "saxpy sdot snrm2 isamax sgemv sger somatcopy sgemm ssyrk".split():
        folder = simulated.BUILD / "bench/captured" / routine
        if not (folder / "0.options").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            run = simulated.run("intel", launch_command(f"clblast/{routine}"), timeout=300,
                                simulator=["--no-exec"],
                                env={**LAUNCH_ENV, **simulated.interposed(capture=folder)})
            if not (folder / "0.options").exists():
                sys.exit(f"bench: CLBlast's {routine} built no program:\n{run.output}")
        yield Program(f"clblast/{routine}", folder / "0.cl", (folder / "0.options").read_text())


def all_programs() -> Iterator[Program]:
    for group in clblast, darktable, hashcat, piglit:
        yield from group()
