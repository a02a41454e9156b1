"""What a launch is, and the data that goes into one."""

from collections.abc import Callable
from ctypes import c_float
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.opencl import Array, Gpu

random = np.random.default_rng(1)


@dataclass
class Launch:
    name: str
    # Runs it, and gives the result and what that should be.
    run: Callable[[], tuple[Array, Array]]
    # Whether a driver may run kernels of its own to move the data. Those do not count.
    transfers: bool = False
    # How far an integer may be off, where two right ways of rounding differ.
    slack: int = 0


def floats(*shape: int) -> Array:
    return random.standard_normal(shape, dtype=np.float32)


def integers(limit: int, dtype: Any, *shape: int) -> Array:
    values: Array = random.integers(0, limit, shape, dtype)
    return values


def to_c(gpu: Gpu, value: object, integer: Any) -> Any:
    if isinstance(value, np.ndarray):
        return gpu.upload(value)
    if isinstance(value, float):
        return c_float(value)
    return integer(value) if isinstance(value, int) else value
