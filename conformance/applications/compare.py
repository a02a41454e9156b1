"""How near a result must be to its reference."""

import sys
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def require_close(name: str, result: Array, reference: Array, tolerance: float,
                  outliers: float = 0) -> None:
    """`outliers` is the share of values that may differ by more, as at a threshold or an edge."""
    if result.shape != reference.shape or np.ptp(reference) == 0:
        sys.exit(f"{name} failed: shapes {result.shape} and {reference.shape}, or a flat reference")
    error = np.abs(result.astype(float) - reference.astype(float))
    share = np.mean(~(error <= tolerance))
    summary = f"largest difference {error.max():.3g}, {share:.2%} above {tolerance}"
    if share > outliers:
        sys.exit(f"{name} failed: {summary}")
    print(f"{name}: {summary}")
