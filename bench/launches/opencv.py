"""OpenCV's functions on a UMat, checked against the same on the CPU."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bench.launches.common import Launch, floats, integers
from bench.opencl import Array


def function(name: str, picture: Array, call: Callable[[Any, Any], Any], slack: int = 0) -> Launch:
    def run() -> tuple[Array, Array]:
        cv2 = importlib.import_module("cv2")  # takes a second, so only where it is needed
        return call(cv2, cv2.UMat(picture)).get(), call(cv2, picture)
    return Launch(f"opencv/{name}", run, True, slack)


def launches() -> Iterator[Launch]:
    colour, grey = integers(256, np.uint8, 256, 256, 3), integers(256, np.uint8, 256, 256)
    real, taps = floats(256, 256), floats(5, 5)
    # With three channels, OpenCV's kernel reads past the last pixel.
    yield function("cvtColor", np.dstack((colour, grey)),
                   lambda cv, x: cv.cvtColor(x, cv.COLOR_BGR2YCrCb), 1)
    yield function("medianBlur", grey, lambda cv, x: cv.medianBlur(x, 5))
    yield function("resize", colour,
                   lambda cv, x: cv.resize(x, (320, 320), interpolation=cv.INTER_LINEAR), 1)
    yield function("filter2D", real, lambda cv, x: cv.filter2D(x, -1, taps))
    yield function("pyrDown", real, lambda cv, x: cv.pyrDown(x))
    yield function("bilateralFilter", grey,
                   lambda cv, x: cv.bilateralFilter(x, 5, 40, 3), 1)
