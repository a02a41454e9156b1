"""Runs one of ffmpeg's OpenCL filters on the driver under test and on another, and compares."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from conformance.applications.compare import Array, require_close
from conformance.applications.graphs import FILTERS, PROGRAM
from tools.simulated import ROOT

ON_POCL = ["env", "OCL_ICD_VENDORS=libpocl.so.2"]
ON_INTEL = [str(ROOT / "tools/on-driver"), "intel-debian", "--"]


def frames(name: str, launcher: list[str]) -> Array:
    before, options, pixels = FILTERS[name]
    filter_name = "openclsrc" if name == "source" else f"{name}_opencl"
    graph = f"{before}{filter_name}{'=' if options else ''}{options},hwdownload,format={pixels}"
    # From the second frame on, tonemap's last group reads the peak while one of its items sets it.
    command = ("ffmpeg -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl -f rawvideo "
               f"-frames:v {1 if name == 'tonemap' else 2}").split()
    return np.frombuffer(subprocess.check_output([*launcher, *command, "-filter_complex", graph,
                                                  "-"]), np.uint8)


def main(name: str) -> None:
    Path("program.cl").write_text(PROGRAM)
    # PoCL lacks the two-channel images of tonemap's planes.
    reference = frames(name, ON_INTEL if name == "tonemap" else ON_POCL)
    # deshake samples between pixels, where hardware has only eight bits of weight.
    require_close(name, frames(name, []), reference, 2 if name == "deshake" else 1)


if __name__ == "__main__":
    main(sys.argv[1])
