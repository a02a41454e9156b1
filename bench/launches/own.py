"""The kernels in bench/kernels."""

import math
import re
from collections.abc import Iterator, Sequence
from ctypes import c_int
from pathlib import Path
from typing import Any

import numpy as np

from bench.launches.common import Launch, floats, integers, to_c
from bench.opencl import Array, Gpu


def source_of(kernel: str) -> str:
    """A kernel's file, without the other kernels: they would only add to the time to build."""
    for path in sorted((Path(__file__).parent.parent / "kernels").glob("*.cl")):
        text = re.sub(rf"(?ms)^kernel void (?!{kernel}\().*?^}}", "", path.read_text())
        if "kernel void" in text:
            return text
    raise KeyError(kernel)


def own(name: str, items: Sequence[int], group: Sequence[int], arguments: Sequence[object],
        expected: Array) -> Launch:
    """A kernel from bench/kernels. Its first argument is the result, and starts as zeros."""
    expected = expected.astype(np.float32) if expected.dtype == np.float64 else expected

    def run() -> tuple[Array, Array]:
        gpu = Gpu()
        values = [to_c(gpu, value, c_int) for value in (np.zeros_like(expected), *arguments)]
        gpu.launch(gpu.build(source_of(name)), name, items, group, values)
        return gpu.download(values[0], expected), expected
    return Launch(f"own/{name}", run)


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def normalised(x: Array) -> Any:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def normalisations() -> Iterator[Launch]:
    x, scale, bias = floats(64, 1000), floats(1000), floats(1000)
    rows = [64 * 64], [64]
    yield own("softmax", *rows, [x, 1000], np.exp(x) / np.exp(x).sum(1, keepdims=True))
    yield own("layer_norm", *rows, [x, scale, bias, 1000], normalised(x) * scale + bias)
    yield own("instance_norm", *rows, [x, scale, 250, 16],
              normalised(x) * np.tile(scale[:16], 4)[:, None])
    yield own("group_norm", *rows, [x, scale, 250, 4],
              normalised(x).reshape(256, 250) * scale[:256, None])
    yield own("l2_norm", [1000], [200], [x, 64], x / np.sqrt((x * x).sum(0)))
    x = floats(16, 48, 128)
    yield own("reduce_mean", [128, 16], [64, 1], [x, 48, 128], x.mean(1))
    yield own("argmax", [768], [64], [x, 128], x.argmax(2).astype(np.int32))


def layers() -> Iterator[Launch]:
    a, b = floats(4, 64, 48), floats(4, 48, 64)
    yield own("batched_gemm", [16, 16, 4], [16, 4, 1], [a, b, 64, 64, 48], a @ b)

    x, w = floats(3, 16, 16, 16), floats(2, 3, 3, 3, 3)
    padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (1, 1)])
    convolved, spread = np.zeros((2, 16, 16, 16)), np.zeros((33, 33, 33))
    for k, j, i in np.ndindex(3, 3, 3):
        convolved += np.tensordot(w[..., k, j, i], padded[:, k:k + 16, j:j + 16, i:i + 16], 1)
        spread[k:k + 31:2, j:j + 31:2, i:i + 31:2] += np.tensordot(w[0, :, k, j, i], x, 1)
    yield own("conv3d", [16, 16, 32], [16, 4, 1], [x, w, 16, 3], convolved)
    yield own("deconv3d", [32, 32, 32], [16, 4, 1], [x, w, 16, 3, 2], spread[:32, :32, :32])

    state, x, w = floats(16, 128), floats(16, 96), floats(96, 128, 4) / 8
    enter, forget, new, leave = np.einsum("bi,iug->gbu", x, w)
    yield own("lstm_cell", [128, 16], [64, 1], [state, x, w, 96],
              sigmoid(leave) * np.tanh(sigmoid(forget) * state + sigmoid(enter) * np.tanh(new)))
    x, w = floats(16, 128, 3), floats(128, 128, 3) / 8
    mixed = np.einsum("bi,iug->bug", state, w)
    reset, update = sigmoid(x + mixed)[..., 0], sigmoid(x + mixed)[..., 1]
    yield own("gru_cell", [128, 16], [64, 1], [state, x, w],
              update * state + (1 - update) * np.tanh(x[..., 2] + reset * mixed[..., 2]))


def elementwise() -> Iterator[Launch]:
    x, y, mask = floats(128, 128), floats(128, 128), integers(2, np.int8, 128, 128)
    yield own("gelu", [4096], [128], [x], 0.5 * x * (1 + np.vectorize(math.erf)(x / 2 ** 0.5)))
    yield own("mish", [16384], [128], [x], x * np.tanh(np.log1p(np.exp(x))))
    q = integers(256, np.uint8, 32768)
    yield own("quantized_prelu", [4096], [128], [q, 0.25, 100],
              np.rint(np.where(q < 100, (q - 100.0) / 4 + 100, q)).astype(np.uint8))
    at = np.clip((np.arange(256) + 0.5) / 2 - 0.5, 0, 127)
    weights = np.maximum(1 - np.abs(at[:, None] - np.arange(128)), 0)
    yield own("resize_bilinear", [256, 256], [32, 4], [x, 128, 0.5], weights @ x @ weights.T)
    yield own("pad_reflect", [160, 160], [32, 4], [x, 128, 16], np.pad(x, 16, "reflect"))
    deep = integers(30000, np.int16, 2, 2, 64, 64)
    yield own("depth_to_space", [128, 128], [32, 4], [deep, 64, 2], deep.transpose(2, 0, 3, 1))
    yield own("compare_select", [4096], [128], [x, y, mask], np.where((x > y) & (mask != 0), y, x))


def general() -> Iterator[Launch]:
    pixels = integers(256, np.uint8, 1 << 17)
    yield own("histogram", [2048], [256], [pixels, 1 << 15], np.bincount(pixels).astype(np.uint32))
    bodies = floats(512, 4)
    d = bodies[None, :, :3].astype(np.float64) - bodies[:, None, :3]
    pull = np.einsum("ijk,ij->ik", d, bodies[:, 3] * ((d * d).sum(2) + 0.1) ** -1.5)
    yield own("nbody", [512], [64], [bodies, 512], np.pad(pull, [(0, 0), (0, 1)]))
    starts = np.append(0, np.cumsum(1 + integers(24, np.int32, 2048))).astype(np.int32)
    columns, values, x = integers(512, np.int32, starts[-1]), floats(starts[-1]), floats(512)
    yield own("sparse_gemv", [2048], [64], [starts, columns, values, x],
              np.add.reduceat(values * x[columns], starts[:-1]))
    counts = integers(1000, np.int32, 64, 128)
    yield own("prefix_sum", [8192], [128], [counts], counts.cumsum(1, np.int32))
    seeds = integers(1 << 63, np.uint64, 2048)
    mixed: Any = seeds
    for i in range(32):
        mixed = mixed ^ mixed >> 29
        mixed = (mixed << 17 | mixed >> 47) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(i)
    yield own("hash_rounds", [2048], [64], [seeds, 32], mixed)


def launches() -> Iterator[Launch]:
    for group in normalisations, layers, elementwise, general:
        yield from group()
