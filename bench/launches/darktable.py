"""darktable's kernels, with the options that it builds them with."""

from collections.abc import Iterator, Sequence
from ctypes import c_float, c_int
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.launches.common import Launch, floats, random, to_c
from bench.opencl import Array, Gpu, Local
from tools.simulated import DARKTABLE

OPTIONS = f"-w -cl-fast-relaxed-math -DINTEL=1 -I{DARKTABLE}"
BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16
SIZE = 128


@dataclass
class Image:
    pixels: Array


def kernel(file: str, name: str, items: Sequence[int], group: Sequence[int],
           arguments: Sequence[object], expected: Array) -> Launch:
    """The second argument is the result."""
    def run() -> tuple[Array, Array]:
        gpu = Gpu()
        values = [gpu.upload_image(value.pixels) if isinstance(value, Image)
                  else to_c(gpu, value, c_int) for value in arguments]
        gpu.launch(gpu.build((DARKTABLE / f"{file}.cl").read_text(), OPTIONS), name, items, group,
                   values)
        download = gpu.download_image if isinstance(arguments[1], Image) else gpu.download
        return download(values[1], expected.astype(np.float32)), expected
    return Launch(f"darktable/{name}", run, transfers=True)


def shifted(pixels: Array, right: int, down: int) -> Any:
    """What a sampler that clamps to the edge reads so far from each pixel."""
    rows, columns = (np.clip(np.arange(SIZE) + by, 0, SIZE - 1) for by in (down, right))
    return pixels[rows][:, columns]


def wavelet(pixels: Array, blank: Image) -> Launch:
    total, weights = np.zeros_like(pixels), np.zeros_like(pixels)
    taps = np.outer(BINOMIAL, BINOMIAL)
    for j, i in np.ndindex(5, 5):
        other = shifted(pixels, 2 * i - 4, 2 * j - 4)
        squares = (pixels - other) ** 2
        squares[..., 1:3] = squares[..., 1:3].sum(2, keepdims=True)
        weight = taps[j, i] * np.exp(-0.5 * squares)
        total, weights = total + weight * other, weights + weight
    coarse = np.dstack([(total / weights)[..., :3], pixels[..., 3]])
    return kernel("atrous", "eaw_decompose", [SIZE, SIZE], [16, 8],
                  [Image(pixels), blank, blank, SIZE, SIZE, 1, 0.5, taps], coarse)


def recursive_blur() -> Launch:
    pixels, result = floats(32, 1024, 4), np.zeros((32, 1024, 4), np.float32)
    a, b, ends, x = (0.2, 0.1, 0.15, 0.05), (-0.5, 0.125), (0.4, 0.3), np.clip(pixels, -2, 2)
    last, y = x[0], [x[0] * ends[0]] * 2
    for row in range(32):
        y = [a[0] * x[row] + a[1] * last - b[0] * y[0] - b[1] * y[1], y[0]]
        last, result[row] = x[row], y[0]
    later, y = [x[-1]] * 2, [x[-1] * ends[1]] * 2
    for row in reversed(range(32)):
        y = [a[2] * later[0] + a[3] * later[1] - b[0] * y[0] - b[1] * y[1], y[0]]
        later = [x[row], later[0]]
        result[row] += y[0]
    limits = [(c_float * 4)(*[limit] * 4) for limit in (2, -2)]
    return kernel("gaussian", "gaussian_column_4c", [1024], [64],
                  [pixels, np.zeros_like(pixels), 1024, 32, *a, *b, *ends, *limits], result)


def launches() -> Iterator[Launch]:
    pixels = random.random((SIZE, SIZE, 4), np.float32)
    blank, square = Image(np.zeros_like(pixels)), [SIZE, SIZE]
    yield wavelet(pixels, blank)
    yield recursive_blur()

    taps, blurred = floats(13), pixels.copy()
    blurred[..., 0] = sum(tap * shifted(pixels[..., 0], i - 6, 0) for i, tap in enumerate(taps))
    yield kernel("sharpen", "sharpen_hblur", square, [64, 1],
                 [Image(pixels), blank, taps, 6, *square, 64, Local(4 * (64 + 12))], blurred)

    grey, at = pixels[..., 0], 2 * np.clip(np.arange(SIZE // 2), 1, SIZE // 2 - 2)
    coarse = np.zeros((SIZE // 2, SIZE // 2), np.float32)
    yield kernel("locallaplacian", "gauss_reduce", coarse.shape, [16, 8],
                 [Image(grey), Image(coarse), *coarse.shape],
                 sum((BINOMIAL[i] * BINOMIAL[j] * shifted(grey, i - 2, j - 2)[at][:, at]
                      for j, i in np.ndindex(5, 5)), coarse))

    weights, sums = floats(SIZE, SIZE), floats(SIZE, SIZE, 4)
    framed = np.pad(np.dstack([pixels[..., :3], np.ones(square)]), [(2, 2), (3, 3), (0, 0)])
    yield kernel("nlmeans", "nlmeans_accu", square, [16, 8],
                 [Image(pixels), sums, weights, *square, (c_int * 2)(3, 2)],
                 sums + weights[..., None] * framed[4:, 6:]
                 + shifted(weights, -3, -2)[..., None] * framed[:-4, :-6])
