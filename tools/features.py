"""Prints docs/features.md from what the driver reports on each simulated GPU. Given that file,
it checks it instead."""

import difflib
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

GPUS = "bdw skl glk icl tgl dg2 mtl lnl bmg".split()
HEADING = """# Features of each GPU

`python3 tools/features.py > docs/features.md` writes this page from the driver's own answers on
[the simulator](simulator.md), and a test keeps it current. [GPUs](gpus.md) explains the names.
Smaller parts of a family may have smaller work-groups. Where `cl_khr_fp64` is absent,
[`ZEPPOLE_FP64=1`](settings.md) emulates it.
"""


def mark(holds: bool) -> str:
    return "yes" if holds else ""


# Each row's title, its query, and how the answer is shown.
ROWS: list[tuple[str, str, Callable[[str], str]]] = [
    ("Items in a work-group", "MAX_WORK_GROUP_SIZE", str),
    ("Local memory, KiB", "LOCAL_MEM_SIZE", lambda size: str(int(size) >> 10)),
    ("Sub-group sizes", "SUB_GROUP_SIZES_INTEL", str),
    ("Shares the host's memory", "HOST_UNIFIED_MEMORY", lambda text: mark(text == "CL_TRUE")),
    ("Dot products in hardware", "FEATURE_CAPABILITIES_INTEL", lambda text: mark("DP4A" in text)),
]


def answers(gpu: str) -> dict[str, str]:
    command = [str(Path(__file__).with_name("on-driver")), "zeppole", "--gpu", gpu, "--",
               "env", "ZEPPOLE_FP64=", "clinfo", "--raw"]
    return dict(re.findall(r"CL_DEVICE_(\w+) *(.*)", subprocess.check_output(command, text=True)))


def page() -> str:
    devices = [answers(gpu) for gpu in GPUS]
    offered = [set(device["EXTENSIONS"].split()) for device in devices]
    common = set.intersection(*offered)
    rows = [["", *(f"`{gpu}`" for gpu in GPUS)], ["---"] * (len(GPUS) + 1)]
    rows += [[title, *(show(device[query]) for device in devices)] for title, query, show in ROWS]
    rows += [[f"`{name}`", *(mark(name in names) for names in offered)]
             for name in sorted(set.union(*offered) - common)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    listing = textwrap.fill(", ".join(f"`{name}`" for name in sorted(common)), 100)
    return f"{HEADING}\n{table}\n## Extensions on every GPU\n\n{listing}\n"


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(page(), end="")
    else:
        stored = Path(sys.argv[1]).read_text().splitlines()
        sys.exit("\n".join(difflib.unified_diff(stored, page().splitlines(), lineterm="")) or 0)
