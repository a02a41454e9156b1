import sys

import numpy as np

from bench.launches import FAMILIES


def main(name: str) -> None:
    launch = next(launch for launch in FAMILIES[name.partition("/")[0]]() if launch.name == name)
    got, expected = launch.run()
    if expected.dtype.kind == "f":
        right = np.isclose(got, expected, rtol=1e-4, atol=1e-4 * np.abs(expected).mean())
    else:
        right = np.maximum(got, expected) - np.minimum(got, expected) <= launch.slack
    if not right.all():
        sys.exit(f"error: {right.size - right.sum()} of {right.size} results are wrong")


main(sys.argv[1])
