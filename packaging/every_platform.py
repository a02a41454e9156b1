"""Builds and runs a kernel on every OpenCL platform, all alive at once in this process.

The argument is the least number of platforms that must take part.
"""

import sys
from array import array

import pyopencl as cl  # type: ignore

SOURCE = "kernel void square(global int* p) { int i = get_global_id(0); p[i] = i * i; }"
COUNT = 256


def main() -> None:
    devices = [d for platform in cl.get_platforms() for d in platform.get_devices()[:1]]
    if len(devices) < int(sys.argv[1]):
        sys.exit(f"only {len(devices)} platforms have a device")
    queues = [cl.CommandQueue(cl.Context([device])) for device in devices]
    programs = [cl.Program(queue.context, SOURCE).build() for queue in queues]
    for queue, program in zip(queues, programs):
        values = array("i", [0] * COUNT)
        buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, COUNT * values.itemsize)
        program.square(queue, (COUNT,), None, buffer)
        cl.enqueue_copy(queue, values, buffer)
        if values.tolist() != [i * i for i in range(COUNT)]:
            sys.exit(f"{queue.device.platform.name} gave wrong results")
        print(f"{queue.device.platform.name} ran the kernel")


if __name__ == "__main__":
    main()
