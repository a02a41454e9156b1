"""hashcat's slow hashes: the kernel that starts one, then some rounds of its loop."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from bench.launches.common import Launch, integers
from bench.opencl import Array, Gpu

FOLDER = Path("/usr/share/hashcat/OpenCL")
COUNT, ROUNDS, SALT = 2048, 16, b"pepper42"


def options(file: str, digest_words: int) -> str:
    """The definitions that hashcat gives for a mask attack on an Intel GPU."""
    return (f"-D KERNEL_STATIC -D INCLUDE_PATH={FOLDER} -D XM2S(x)=#x -D M2S(x)=XM2S(x) "
            "-D LOCAL_MEM_TYPE=1 -D VENDOR_ID=8 -D CUDA_ARCH=0 -D VECT_SIZE=1 -D DEVICE_TYPE=4 "
            "-D DGST_R0=0 -D DGST_R1=3 -D DGST_R2=2 -D DGST_R3=1 -D ATTACK_KERN=3 "
            f"-D ATTACK_MODE=3 -D FIXED_LOCAL_SIZE=8 -D DGST_ELEM={digest_words} "
            f"-D KERN_TYPE={int(file[1:6])} -D ATTACK_EXEC={11 if '_a3' in file else 10} -w")


def slow_hash(name: str, file: str, state_words: int, first: int, order: str,
              digest: Callable[[bytes], bytes]) -> Launch:
    """A candidate's state holds its digest from word `first` on, in that byte order."""
    def run() -> tuple[Array, Array]:
        words = np.zeros((COUNT, 65), np.uint32)
        words[:, :2], words[:, 64] = integers(1 << 32, np.uint32, COUNT, 2), 8
        expected = np.array([np.frombuffer(digest(word[:2].tobytes()), f"{order}u4")
                             for word in words], np.uint32)
        salt, limits = np.zeros(142, np.uint32), np.zeros(16, np.uint32)
        salt[:2], salt[128] = np.frombuffer(SALT, np.uint32), len(SALT)
        limits[5], limits[14] = ROUNDS, COUNT
        state = np.zeros((COUNT, state_words), np.uint32)
        # By their places in hashcat's KERN_ATTR.
        given = {0: words, 4: state, 17: salt, 18: salt, 24: limits}
        gpu = Gpu()
        buffers = [gpu.upload(given.get(place, limits)) for place in range(25)]
        program = gpu.build((FOLDER / f"{file}.cl").read_text(), options(file, 4))
        for step in "init", "loop":
            gpu.launch(program, f"{file[:6]}_{step}", [COUNT], [64], buffers)
        return gpu.download(buffers[4], state)[:, first:first + expected.shape[1]], expected
    return Launch(f"hashcat/{name}", run)


def phpass(word: bytes) -> bytes:
    digest = SALT
    for _ in range(ROUNDS + 1):
        digest = hashlib.md5(digest + word).digest()
    return digest


def pbkdf2(function: str) -> Callable[[bytes], bytes]:
    return lambda word: hashlib.pbkdf2_hmac(function, word, SALT, ROUNDS + 1)


def launches() -> Iterator[Launch]:
    yield slow_hash("phpass", "m00400-optimized", 4, 0, "<", phpass)
    yield slow_hash("pbkdf2-sha256", "m10900-pure", 80, 48, ">", pbkdf2("sha256"))
    yield slow_hash("pbkdf2-sha1", "m12000-pure", 74, 42, ">", pbkdf2("sha1"))
