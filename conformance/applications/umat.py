"""Calls a group of OpenCV's functions on UMat, which uses OpenCL, and on Mat, and compares."""

import sys
from collections.abc import Callable
from typing import Any

import cv2  # type: ignore
import numpy as np

from conformance.applications.compare import Array, require_close

RANDOM = np.random.default_rng(1)


def picture(*channels: int) -> Array:
    noise = RANDOM.integers(0, 256, (12, 16, *channels), np.uint8)
    return np.array(cv2.resize(noise, (128, 96), interpolation=cv2.INTER_CUBIC))


GREY, OTHER, COLOUR = picture(), picture(), picture(3)
REAL, MOVED = GREY.astype(np.float32) / 255, np.roll(GREY, 1, axis=1)
TURN = cv2.getRotationMatrix2D((64, 48), 20, 1.1)
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (5, 5))

# Each case gets a function that puts an array where the call should run. Then come the tolerance
# and the share of outliers: OpenCV's two paths do not always round or treat edges alike.
Case = tuple[Callable[[Callable[[Array], Any]], Any], float, float]
GROUPS: dict[str, dict[str, Case]] = {
    "core": {
        "add": (lambda on: cv2.add(on(GREY), on(OTHER)), 0, 0),
        "addWeighted": (lambda on: cv2.addWeighted(on(GREY), 0.3, on(OTHER), 0.6, 5), 1, 0),
        "divide": (lambda on: cv2.divide(on(REAL), on(REAL.T.reshape(96, 128) + 1)), 1e-6, 0),
        "compare": (lambda on: cv2.compare(on(GREY), on(OTHER), cv2.CMP_GT), 0, 0),
        "exp": (lambda on: cv2.exp(on(REAL)), 1e-5, 0),
        "phase": (lambda on: cv2.phase(on(REAL), on(1 - REAL)), 1e-2, 0),
        "transpose": (lambda on: cv2.transpose(on(COLOUR)), 0, 0),
        "flip": (lambda on: cv2.flip(on(COLOUR), -1), 0, 0),
        "LUT": (lambda on: cv2.LUT(on(GREY), on(OTHER.ravel()[:256])), 0, 0),
        "sumElems": (lambda on: cv2.sumElems(on(COLOUR)), 0, 0),
        "minMaxLoc": (lambda on: cv2.minMaxLoc(on(REAL))[:2], 0, 0),
        "reduce": (lambda on: cv2.reduce(on(REAL), 1, cv2.REDUCE_SUM), 1e-3, 0),
        "gemm": (lambda on: cv2.gemm(on(REAL), on(REAL), 1, on(REAL[:, :96].copy()), 2,
                                     flags=cv2.GEMM_2_T), 1e-3, 0),
        "dft": (lambda on: cv2.dft(on(REAL), flags=cv2.DFT_COMPLEX_OUTPUT), 1e-2, 0),
    },
    "filters": {
        "GaussianBlur": (lambda on: cv2.GaussianBlur(on(GREY), (5, 5), 1.2), 2, 0),
        "blur": (lambda on: cv2.blur(on(COLOUR), (3, 3)), 1, 0),
        "medianBlur": (lambda on: cv2.medianBlur(on(GREY), 5), 0, 0),
        "bilateralFilter": (lambda on: cv2.bilateralFilter(on(GREY), 5, 30, 3), 1, 0),
        "filter2D": (lambda on: cv2.filter2D(on(REAL), -1, REAL[:3, :3].copy()), 1e-4, 0),
        "Sobel": (lambda on: cv2.Sobel(on(GREY), cv2.CV_32F, 1, 0), 1e-3, 0),
        "Laplacian": (lambda on: cv2.Laplacian(on(REAL), -1, ksize=5), 1e-3, 0),
        "erode": (lambda on: cv2.erode(on(GREY), CROSS), 0, 0),
        "cvtColor": (lambda on: cv2.cvtColor(on(COLOUR), cv2.COLOR_BGR2HSV), 1, 0),
        "threshold": (lambda on: cv2.threshold(on(GREY), 99, 255, cv2.THRESH_BINARY)[1], 0, 0),
        "equalizeHist": (lambda on: cv2.equalizeHist(on(GREY)), 1, 0),
        "CLAHE": (lambda on: cv2.createCLAHE(2, (4, 4)).apply(on(GREY)), 1, 0),
        "integral": (lambda on: cv2.integral(on(GREY)), 0, 0),
    },
    "geometry": {
        "resize": (lambda on: cv2.resize(on(COLOUR), (90, 70)), 1, 0),
        "resize by area": (lambda on: cv2.resize(on(REAL), (50, 40), interpolation=cv2.INTER_AREA),
                           1e-4, 0),
        "warpAffine": (lambda on: cv2.warpAffine(on(REAL), TURN, (128, 96)), 0.04, 0),
        "remap": (lambda on: cv2.remap(on(GREY), on(REAL * 99), on(REAL * 80), cv2.INTER_LINEAR),
                  2, 0),
        "pyrDown": (lambda on: cv2.pyrDown(on(COLOUR)), 1, 0),
        "pyrUp": (lambda on: cv2.pyrUp(on(GREY)), 1, 0),
        "copyMakeBorder": (lambda on: cv2.copyMakeBorder(on(GREY), 3, 4, 5, 6, cv2.BORDER_WRAP),
                           0, 0),
    },
    "canny": {"Canny": (lambda on: cv2.Canny(on(GREY), 40, 90), 0, 0.01)},
    "vision": {
        "cornerHarris": (lambda on: cv2.cornerHarris(on(REAL), 3, 3, 0.04), 1e-6, 0),
        "matchTemplate": (lambda on: cv2.matchTemplate(on(GREY), on(GREY[9:17, 9:17].copy()),
                                                       cv2.TM_CCORR_NORMED), 1e-3, 0),
        "FAST": (lambda on: sorted(point.pt for point in
                                   cv2.FastFeatureDetector_create().detect(on(GREY))), 0, 0),
        # The same 1% of the flow differs on PoCL, and on Intel's driver.
        "Farneback": (lambda on: cv2.calcOpticalFlowFarneback(on(GREY), on(MOVED), None, 0.5, 1, 9,
                                                              2, 5, 1.1, 0), 0.1, 0.02),
    },
}

# The filters, size and activation of each convolution; a pooling follows each.
CONVOLUTIONS = (16, 3, "leaky"), (16, 1, "logistic"), (8, 3, "linear")


def infer(target: int) -> Array:
    """A small network with seeded weights, in Darknet's format."""
    random, channels = np.random.default_rng(2), 3
    text = "[net]\nwidth=32\nheight=32\nchannels=3\n"
    weights = np.array([0, 2, 0, 0, 0], np.int32).tobytes()
    for filters, size, activation in CONVOLUTIONS:
        text += (f"[convolutional]\nfilters={filters}\nsize={size}\nstride=1\npad=1\n"
                 f"activation={activation}\n[maxpool]\nsize=2\nstride=2\n")
        count = filters * (1 + channels * size * size)
        weights += random.normal(0, 0.2, count).astype(np.float32).tobytes()
        channels = filters
    net = cv2.dnn.readNetFromDarknet(np.frombuffer(text.encode(), np.uint8),
                                     np.frombuffer(weights, np.uint8))
    net.setPreferableTarget(target)
    net.setInput(cv2.dnn.blobFromImage(COLOUR, 1 / 255, (32, 32)))
    return np.array(net.forward())


def main(group: str) -> None:
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV failed to find a device")
    if group.startswith("dnn"):
        half = group == "dnn-half"
        result = infer(cv2.dnn.DNN_TARGET_OPENCL_FP16 if half else cv2.dnn.DNN_TARGET_OPENCL)
        require_close(group, result, infer(cv2.dnn.DNN_TARGET_CPU), 2e-2 if half else 1e-4)
    for name, (call, tolerance, outliers) in GROUPS.get(group, {}).items():
        result = call(cv2.UMat)
        require_close(name, np.array(result.get() if isinstance(result, cv2.UMat) else result),
                      np.array(call(lambda array: array)), tolerance, outliers)


if __name__ == "__main__":
    main(sys.argv[1])
