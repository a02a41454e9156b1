"""Just enough OpenCL, through ctypes, to launch a kernel on NumPy arrays."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

DEVICE_TYPE_GPU, MEM_COPY_HOST_PTR, MAP_READ = c_uint64(4), c_uint64(32), c_uint64(1)
ORDER_R, ORDER_RGBA, CHANNEL_FLOAT = 0x10B0, 0x10B5, 0x10DE


@dataclass
class Local:
    """An argument in local memory."""
    size: int


def check(status: int, what: str) -> None:
    if status != 0:
        raise SystemExit(f"{what} gave error {status}")


class Gpu:
    def __init__(self) -> None:
        ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)
        self.library = ctypes.CDLL(None)  # in which a preloaded library comes first
        platform, device = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call("clGetDeviceIDs", platform, DEVICE_TYPE_GPU, 1, byref(device), None)
        self.context = self.create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = self.create("clCreateCommandQueueWithProperties", self.context, device, None)

    def call(self, name: str, *arguments: object) -> None:
        check(self.library[name](*arguments), name)

    def create(self, name: str, *arguments: object) -> c_void_p:
        function, status = self.library[name], c_int()
        function.restype = c_void_p
        result = function(*arguments, byref(status))
        check(status.value, name)
        return c_void_p(result)

    # Data moves by the host alone, so that no copy kernel of the driver's is counted.
    def upload(self, array: Array) -> c_void_p:
        return self.create("clCreateBuffer", self.context, MEM_COPY_HOST_PTR,
                           c_size_t(array.nbytes), array.tobytes())

    def download(self, buffer: c_void_p, like: Array) -> Array:
        mapped = self.create("clEnqueueMapBuffer", self.queue, buffer, 1, MAP_READ, c_size_t(0),
                             c_size_t(like.nbytes), 0, None, None)
        return np.frombuffer(ctypes.string_at(mapped, like.nbytes), like.dtype).reshape(like.shape)

    def upload_image(self, array: Array) -> c_void_p:
        """An image of floats, from rows of one channel or of four."""
        height, width = array.shape[:2]
        layout = (c_uint * 2)(ORDER_R if array.ndim == 2 else ORDER_RGBA, CHANNEL_FLOAT)
        return self.create("clCreateImage2D", self.context, MEM_COPY_HOST_PTR, layout,
                           c_size_t(width), c_size_t(height), c_size_t(0), array.tobytes())

    def download_image(self, image: c_void_p, like: Array) -> Array:
        array, box = np.empty(like.shape, np.float32), c_size_t * 3
        self.call("clEnqueueReadImage", self.queue, image, 1, box(),
                  box(like.shape[1], like.shape[0], 1), c_size_t(0), c_size_t(0),
                  c_void_p(array.ctypes.data), 0, None, None)
        return array

    def build(self, source: str, options: str = "") -> c_void_p:
        text = c_char_p(source.encode())
        program = self.create("clCreateProgramWithSource", self.context, 1, byref(text), None)
        self.call("clBuildProgram", program, 0, None, options.encode(), None, None)
        return program

    def launch(self, program: c_void_p, name: str, items: Sequence[int], group: Sequence[int],
               arguments: Sequence[Any]) -> None:
        kernel = self.create("clCreateKernel", program, name.encode())
        for index, value in enumerate(arguments):
            size, address = ((value.size, None) if isinstance(value, Local)
                             else (ctypes.sizeof(value), byref(value)))
            self.call("clSetKernelArg", kernel, index, c_size_t(size), address)
        sizes = c_size_t * len(items)
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, len(items), None, sizes(*items),
                  sizes(*group), 0, None, None)
