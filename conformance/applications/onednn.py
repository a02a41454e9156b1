"""One primitive on oneDNN's GPU engine and on its CPU engine, through the C API of version 2."""

import ctypes
import math
import sys
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.applications.compare import Array, require_close

# From dnnl_types.h.
CPU, GPU = 1, 2
F16, F32, S32, S8, U8 = 1, 3, 4, 5, 6
SOURCE, RESULT, WEIGHTS = 1, 17, 33
ANY_LAYOUT, BLOCKS_OF_16_CHANNELS = 1, "aBcd16b"
INFERENCE, DIRECT, POOL_MAX, POOL_AVERAGE = 96, 1, 0x1FF, 0x2FF
QUERY_NAME, QUERY_ARGUMENT = 8, 255

Shape = Sequence[int]
Description = Any


class Argument(ctypes.Structure):
    _fields_ = [("name", c_int), ("memory", c_void_p)]


def dnnl(name: str) -> Any:
    return getattr(ctypes.CDLL("libdnnl.so.2"), f"dnnl_{name}")


def call(name: str, *arguments: Any) -> None:
    if status := dnnl(name)(*arguments):
        sys.exit(f"dnnl_{name} failed with status {status}")


def create(name: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    call(f"{name}_create", byref(handle), *arguments)
    return handle


def describe(name: str, *arguments: Any) -> Description:
    room = (c_int64 * 1024)()
    call(name, room, *arguments)
    return room


def dims(*sizes: int) -> Any:
    return (c_int64 * 12)(*sizes)


def tensor(shape: Shape, kind: int = F32, layout: int | str | None = None) -> Description:
    if layout is None:
        return describe("memory_desc_init_by_strides", len(shape), dims(*shape), kind, None)
    if isinstance(layout, str):
        name = dnnl("fmt_tag2str")
        name.restype = c_char_p
        layout = next(tag for tag in range(1, 200) if name(tag).decode() == layout)
    return describe("memory_desc_init_by_tag", len(shape), dims(*shape), kind, layout)


@dataclass
class Case:
    shapes: dict[int, Shape]
    # Takes the source, weights and result that the shapes name. None is a reorder and back.
    operation: Callable[..., Description] | None
    kinds: tuple[int, int, int] = (F32, F32, F32)
    layout: int | str | None = None
    generated: bool = False  # oneDNN must pick a kernel from its own code generator


def convolution(source: Description, weights: Description, result: Description) -> Description:
    return describe("convolution_forward_desc_init", INFERENCE, DIRECT, source, weights, None,
                    result, dims(1, 1), dims(1, 1), dims(1, 1))


def matmul(source: Description, weights: Description, result: Description) -> Description:
    return describe("matmul_desc_init", source, weights, None, result)


def pooling(kind: int) -> Callable[..., Description]:
    return lambda source, result: describe("pooling_forward_desc_init", INFERENCE, kind, source,
                                           result, dims(2, 2), dims(2, 2), dims(), dims())


IMAGE = 2, 32, 8, 8
CONVOLVED: dict[int, Shape] = {SOURCE: IMAGE, WEIGHTS: (32, 32, 3, 3), RESULT: IMAGE}
MULTIPLIED: dict[int, Shape] = {SOURCE: (40, 48), WEIGHTS: (48, 72), RESULT: (40, 72)}
POOLED: dict[int, Shape] = {SOURCE: IMAGE, RESULT: (2, 32, 4, 4)}
ROWS: dict[int, Shape] = {SOURCE: (6, 256), RESULT: (6, 256)}
CASES = {
    "convolution": Case(CONVOLVED, convolution, layout=ANY_LAYOUT),
    "convolution-half": Case(CONVOLVED, convolution, (F16, F16, F16), ANY_LAYOUT),
    "convolution-bytes": Case(CONVOLVED, convolution, (U8, S8, S32), ANY_LAYOUT),
    "matmul": Case(MULTIPLIED, matmul, generated=True),
    "matmul-half": Case(MULTIPLIED, matmul, (F16, F16, F16), generated=True),
    "softmax": Case(ROWS, lambda data, _: describe(
        "softmax_forward_desc_init", INFERENCE, data, 1)),
    "layer-normalisation": Case(ROWS, lambda data, _: describe(
        "layer_normalization_forward_desc_init", INFERENCE, data, None, c_float(1e-5), 0)),
    "pooling-max": Case(POOLED, pooling(POOL_MAX), layout=BLOCKS_OF_16_CHANNELS),
    "pooling-average": Case(POOLED, pooling(POOL_AVERAGE)),
    "reorder": Case({SOURCE: IMAGE, RESULT: IMAGE}, None, layout=BLOCKS_OF_16_CHANNELS),
}


class Engine:
    def __init__(self, kind: int) -> None:
        self.handle = create("engine", kind, c_size_t(0))
        self.stream = create("stream", self.handle, 1)

    def memory(self, description: Description, data: int = -1) -> c_void_p:
        return create("memory", description, self.handle, c_void_p(data))

    def execute(self, plan: c_void_p, memory: dict[int, c_void_p]) -> None:
        arguments = (Argument * len(memory))(*(Argument(*item) for item in memory.items()))
        call("primitive_execute", create("primitive", plan), self.stream, len(memory), arguments)
        call("stream_wait", self.stream)

    def reorder(self, source: c_void_p, result: c_void_p) -> None:
        sides = []
        for memory in source, result:
            for part in "memory_desc", "engine":
                sides.append(c_void_p())
                call(f"memory_get_{part}", memory, byref(sides[-1]))
        plan = create("reorder_primitive_desc", *sides, None)
        self.execute(plan, {SOURCE: source, RESULT: result})


def compute(case: Case, kind: int) -> tuple[Array, str]:
    """The result, and the name of the implementation. The CPU always computes on floats."""
    host = Engine(CPU)
    engine = host if kind == CPU else Engine(kind)
    kinds = dict(zip((SOURCE, WEIGHTS, RESULT), case.kinds if kind == GPU else (F32,) * 3))
    tensors = {name: tensor(shape, kinds[name], case.layout) for name, shape in case.shapes.items()}
    name = c_char_p(b"reorder")
    if case.operation:
        operation = case.operation(*tensors.values())
        plan = create("primitive_desc", operation, None, engine.handle, None)
        call("primitive_desc_query", plan, QUERY_NAME, 0, byref(name))
        query = dnnl("primitive_desc_query_md")
        query.restype = c_void_p
        tensors = {key: c_void_p(query(plan, QUERY_ARGUMENT, key)) for key in tensors}

    # Small whole numbers, which every type holds exactly, and their sums too.
    random = np.random.default_rng(1)
    arrays = {key: random.integers(-2 * (key == WEIGHTS), 3, math.prod(shape)).astype(np.float32)
              for key, shape in case.shapes.items()}
    plain = {key: host.memory(tensor(case.shapes[key]), arrays[key].ctypes.data) for key in arrays}
    memory = {key: engine.memory(description) for key, description in tensors.items()}
    for key in memory:
        engine.reorder(plain[key], memory[key])
    if case.operation:
        engine.execute(plan, memory)
    engine.reorder(memory[RESULT if case.operation else SOURCE], plain[RESULT])
    return arrays[RESULT], (name.value or b"").decode()


def main(name: str) -> None:
    case = CASES[name]
    result, implementation = compute(case, GPU)
    if case.generated and "jit" not in implementation:
        sys.exit(f"{name} failed: oneDNN chose {implementation}, not its own generator")
    require_close(f"{name} by {implementation}", result, compute(case, CPU)[0], 1e-5)


if __name__ == "__main__":
    main(sys.argv[1])
