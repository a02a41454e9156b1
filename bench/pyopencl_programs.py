"""Makes pyopencl build a program: `python3 -m bench.pyopencl_programs scan|sort|reduce|random`."""

import importlib
import sys
from typing import Any

import numpy as np


def part(name: str) -> Any:
    return importlib.import_module(f"pyopencl{name}")


def main(what: str) -> None:
    context = part("").create_some_context(interactive=False)
    queue = part("").CommandQueue(context)
    if what == "scan":
        part(".scan").InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
    elif what == "sort":
        keys = part(".array").to_device(queue, np.arange(1000, dtype=np.int32))
        part(".algorithm").RadixSort(context, "int *keys", "keys[i]", ["keys"])(keys, key_bits=2)
    elif what == "reduce":
        part(".reduction").get_dot_kernel(context, *[np.dtype(np.float32)] * 3)
    else:
        part(".clrandom").PhiloxGenerator(context).normal(queue, 1000, np.float32)


main(sys.argv[1])
