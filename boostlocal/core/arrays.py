"""Short names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Size = tuple[int, int]  # width, height

CACHE_LINE = 64


def aligned_zeros(size: int) -> Bytes:
    """Bytes that start on a cache line, so that a vector load touches as few lines as it can."""
    buffer = np.zeros(size + CACHE_LINE, np.uint8)
    return buffer[-buffer.ctypes.data % CACHE_LINE :][:size]


def all_finite(values: Array) -> bool:
    """Counting is quicker than `all`, which tells on the small batches of a second stage."""
    return bool(np.count_nonzero(np.isfinite(values)) == values.size)
