"""ffmpeg's OpenCL filters on one grey frame, checked against its CPU filters."""

import subprocess
from collections.abc import Iterator

import numpy as np

from bench.launches.common import Launch, integers
from bench.opencl import Array

SIZE, BORDER = 256, 8


def filtered(frame: Array, graph: str, *options: str) -> Array:
    """Without the border, which the two kinds of filter treat differently."""
    raw = ["-f", "rawvideo", "-pix_fmt", "gray"]
    command = ["/usr/bin/ffmpeg", "-v", "error", *options, *raw, "-s", f"{SIZE}x{SIZE}",
               "-i", "-", "-vf", graph, *raw, "-"]
    result = subprocess.run([*loader(), *command], input=frame.tobytes(), stdout=subprocess.PIPE,
                            check=True).stdout
    return np.frombuffer(result, np.uint8).reshape(SIZE, SIZE)[BORDER:-BORDER, BORDER:-BORDER]


def loader() -> list[str]:
    """The words that tools/peers put before this Python, which ffmpeg needs as well."""
    with open("/proc/self/cmdline") as file:
        words = file.read().split("\0")
    return words[:3] if words[1] == "--library-path" else []


def both(name: str, settings: str, cpu: str = "", slack: int = 0) -> Launch:
    def run() -> tuple[Array, Array]:
        frame = integers(256, np.uint8, SIZE, SIZE)
        return (filtered(frame, f"hwupload,{name}_opencl={settings},hwdownload,format=gray",
                         "-init_hw_device", "opencl=gpu", "-filter_hw_device", "gpu"),
                filtered(frame, cpu or f"{name}={settings}"))
    return Launch(f"ffmpeg/{name}", run, True, slack)


def launches() -> Iterator[Launch]:
    yield both("erosion", "coordinates=255")
    yield both("sobel", "scale=0.25", slack=1)
    yield both("convolution", "0m=1 2 1 2 4 2 1 2 1:0rdiv=0.0625", slack=1)
    yield both("avgblur", "sizeX=3:sizeY=3", slack=1)
