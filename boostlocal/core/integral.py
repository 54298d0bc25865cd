"""The records and the tables that simd/integral.h defines, as Python sees them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Size

_LANES = 16
_TILE_PIXELS = (320, 160)  # With a window's reach added, the tables fit the second-level cache.

NODE = np.dtype(
    [
        ("kind", np.int32),
        ("place", np.int32),
        ("links", np.int32, 2),
        ("leaves", np.float32, 2),
        ("threshold", np.float32),
        ("weights", np.float32, 3),
        ("offsets", np.int32, 16),
        ("subset", np.uint32, 8),
    ]
)
STAGE = np.dtype([("threshold", np.float64), ("end", np.int32), ("carry", np.int32)])


class Kind(IntEnum):
    """What a node reads."""

    TWO_RECTANGLES = 0
    THREE_RECTANGLES = 1
    SAME_RECTANGLES = 2  # As the node before it.
    GRID = 3


class Table(IntEnum):
    SUMS = 0
    SQUARES = 1
    TILTED = 2
    DIAGONALS = 3


class Layout(NamedTuple):
    """`table_count` tables of `size` values, for `columns` by `rows` windows, `step` apart."""

    window: Size
    step: int
    table_count: int
    columns: int
    rows: int
    stride: int
    size: int

    @classmethod
    def for_window(cls, window: Size, step: int, last: Table) -> "Layout":
        columns = -(-_TILE_PIXELS[0] // step // _LANES) * _LANES
        rows = _TILE_PIXELS[1] // step
        # An odd number of cache lines spreads the rows over the cache's sets.
        stride = ((columns + window[0] // step) // _LANES + 1 | 1) * _LANES
        size = (rows * step + window[1] + 1) * step * stride
        return cls(window, step, last + 1, columns, rows, stride, size)

    def offsets(self, tables: Array | int, corners: Array) -> Array:
        """Where each (x, y) of a window lies in its table, from the window's place in the first."""
        lanes, phases = np.divmod(corners[..., 0], self.step)
        return tables * self.size + (corners[..., 1] * self.step + phases) * self.stride + lanes
