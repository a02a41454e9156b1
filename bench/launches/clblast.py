"""CLBlast's routines, with the kernels that it picks."""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import byref, c_size_t
from typing import Any

import numpy as np

from bench.launches.common import Launch, floats, to_c
from bench.opencl import Array, Gpu, check


def blas(routine: str, arguments: Sequence[object], result: Array, expected: Any,
         variant: str = "") -> Launch:
    """A routine of CLBlast's C interface; `result` is the argument that it writes."""
    def run() -> tuple[Array, Array]:
        gpu = Gpu()
        values = [to_c(gpu, value, c_size_t) for value in arguments]
        library = ctypes.CDLL("libclblast.so.1")
        check(library[f"CLBlast{routine}"](*values, byref(gpu.queue), None), routine)
        written = next(c for c, value in zip(values, arguments) if value is result)
        return gpu.download(written, result), np.asarray(expected, result.dtype)
    return Launch(f"clblast/{routine.lower()}{variant}", run)


def launches() -> Iterator[Launch]:
    rows, plain, transposed, upper, left = 101, 111, 112, 121, 141
    n = 1 << 16
    x, y, scalar, index = floats(n), floats(n), floats(1), np.zeros(1, np.uint32)
    yield blas("Saxpy", [n, 2.0, x, 0, 1, y, 0, 1], y, 2 * x + y)
    yield blas("Sdot", [n, scalar, 0, x, 0, 1, y, 0, 1], scalar, [x @ y])
    yield blas("Snrm2", [n, scalar, 0, x, 0, 1], scalar, [np.linalg.norm(x)])
    yield blas("iSamax", [n, index, 0, x, 0, 1], index, [np.abs(x).argmax()])
    n = 256
    a, b, c, x, y = floats(n, n), floats(n, n), floats(n, n), floats(n), floats(n)
    for name, mode, matrix in ("", plain, a), ("-transposed", transposed, a.T):
        yield blas("Sgemv", [rows, mode, n, n, 1.0, a, 0, n, x, 0, 1, 0.5, y, 0, 1], y,
                   matrix @ x + y / 2, name)
    yield blas("Sger", [rows, n, n, 1.0, x, 0, 1, y, 0, 1, c, 0, n], c, c + np.outer(x, y))
    yield blas("Somatcopy", [rows, transposed, n, n, 2.0, a, 0, n, c, 0, n], c, 2 * a.T)
    # Small products take the direct kernel; the others copy into tiles first.
    for name, n in ("-direct", 100), ("", 256):
        a, b, c = floats(n, n), floats(n, n), floats(n, n)
        yield blas("Sgemm", [rows, plain, plain, n, n, n, 1.0, a, 0, n, b, 0, n, 0.5, c, 0, n], c,
                   a @ b + c / 2, name)
    yield blas("Ssymm", [rows, left, upper, n, n, 1.0, a, 0, n, b, 0, n, 0.0, c, 0, n], c,
               (np.triu(a) + np.triu(a, 1).T) @ b)
    yield blas("Ssyrk", [rows, upper, plain, n, n, 1.0, a, 0, n, 0.0, c, 0, n], c,
               np.triu(a @ a.T) + np.tril(c, -1))
