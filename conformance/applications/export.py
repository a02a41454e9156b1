"""Has darktable develop a small raw picture with OpenCL and without, and compares."""

import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

from conformance.applications.compare import Array, require_close

WIDTH, HEIGHT = 128, 96
BORDER = 8  # darktable's two paths demosaic the edges differently
BYTE, ASCII, SHORT, LONG, RATIONAL, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 10


def write_raw(path: Path) -> None:
    """A DNG file of coloured waves behind a Bayer filter."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    pixels = (12000 + 9000 * np.sin(x / 9 + 2 * (x % 2 + y % 2)) * np.cos(y / 7)).astype("<u2")
    identity = [n for k in range(9) for n in (int(k % 4 == 0), 1)]
    tags = {254: (LONG, [0]), 256: (LONG, [WIDTH]), 257: (LONG, [HEIGHT]), 258: (SHORT, [16]),
            259: (SHORT, [1]), 262: (SHORT, [32803]), 271: (ASCII, list(b"Test\0")),
            272: (ASCII, list(b"Waves\0")), 273: (LONG, [8]), 277: (SHORT, [1]),
            278: (LONG, [HEIGHT]), 279: (LONG, [pixels.nbytes]), 33421: (SHORT, [2, 2]),
            33422: (BYTE, [0, 1, 1, 2]), 50706: (BYTE, [1, 4, 0, 0]),
            50708: (ASCII, list(b"Test Waves\0")), 50717: (SHORT, [65535]),
            50721: (SIGNED_RATIONAL, identity), 50728: (RATIONAL, [2, 3, 1, 1, 3, 4]),
            50778: (SHORT, [21])}
    body, directory = pixels.tobytes(), struct.pack("<H", len(tags))
    for tag, (kind, values) in tags.items():
        code = "B" if kind in (BYTE, ASCII) else "H" if kind == SHORT else "i"
        data = struct.pack(f"<{len(values)}{code}", *values)
        if len(data) > 4:
            data, body = struct.pack("<I", 8 + len(body)), body + data + bytes(len(data) % 2)
        count = len(values) // 2 if kind in (RATIONAL, SIGNED_RATIONAL) else len(values)
        directory += struct.pack("<HHI4s", tag, kind, count, data)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory + bytes(4))


def develop(name: str, *options: str) -> tuple[Array, str]:
    log = subprocess.run(["darktable-cli", "in.dng", f"{name}.pfm", "--core", "--configdir", name,
                          "--cachedir", name, *options], check=True, text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    pixels = np.frombuffer(Path(f"{name}.pfm").read_bytes().split(b"\n", 3)[3], "<f4")
    return pixels.reshape(HEIGHT, WIDTH, 3)[BORDER:-BORDER, BORDER:-BORDER], log


def main() -> None:
    write_raw(Path("in.dng"))
    # Without its checksum darktable does not time the device, which it would find too slow.
    result, log = develop("gpu", "-d", "opencl", "-d", "perf", "--conf", "opencl=TRUE",
                          "--conf", "opencl_checksum=OFF")
    modules = re.findall(r"processed `(.+)' on GPU", log)
    if "demosaic" not in modules or re.search("couldn't|falling back|CL_[A-Z]{3,}_", log):
        sys.exit(f"{log}\ndarktable failed to use OpenCL throughout")
    reference, _ = develop("cpu", "--disable-opencl")
    require_close(", ".join(modules), result, reference, 1 / 255, outliers=0.001)


if __name__ == "__main__":
    main()
