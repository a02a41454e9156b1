"""Tone maps VA-API surfaces in place with ffmpeg, and compares with frames that were copied."""

import subprocess

import numpy as np

from conformance.applications.compare import Array, require_close

# The filter's measure of earlier frames has a race. In a dim picture a lower bound replaces it.
DIM = "lutyuv=y=16+val/4:u=112+val/8:v=112+val/8"
HDR = "format=p010,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
TONE_MAP = "tonemap_opencl=format=nv12:t=bt709:m=bt709:p=bt709"


def frames(device: str, graph: str) -> Array:
    command = ("ffmpeg -v error -init_hw_device vaapi=va:/dev/dri/renderD128 "
               "-init_hw_device opencl=cl@va -f lavfi -i testsrc2=s=160x72 -frames:v 3 "
               f"-filter_hw_device {device} -vf {DIM},{HDR},hwupload,{graph},hwdownload,"
               "format=nv12 -f rawvideo -")
    return np.frombuffer(subprocess.check_output(command.split()), np.uint8)


def main() -> None:
    mapped = frames("va", f"hwmap=derive_device=opencl,{TONE_MAP},"
                          "hwmap=derive_device=vaapi:reverse=1,format=vaapi")
    require_close("tone mapping in place", mapped, frames("cl", TONE_MAP), 0)


if __name__ == "__main__":
    main()
