"""Real launches with checked results. `python3 -m bench.launches NAME` runs one of them."""

from bench.launches import clblast, darktable, ffmpeg, hashcat, opencv, own

# Every third launch is held out of tuning, so new ones go at the end.
FAMILIES = {"clblast": clblast.launches, "own": own.launches, "darktable": darktable.launches,
            "hashcat": hashcat.launches, "opencv": opencv.launches, "ffmpeg": ffmpeg.launches}
