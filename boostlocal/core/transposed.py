"""Block means of many crops, stored so that one block of all crops is one contiguous row."""

import threading
from functools import cache
from itertools import product

import numpy as np

from boostlocal.core import _transposed
from boostlocal.core.arrays import Array, Bytes
from boostlocal.core.blocks import LONGEST_SIDE, SOURCE_OF, Block, Channel, PlaneGraph, corners_of

_ROWS_AT_ONCE = 2048
_CROPS_AT_ONCE = 256  # Keeps the transposition within the cache.
_NO_ROOM, _NO_PIXEL = 0, 1


@cache
def _every_plane() -> tuple[Array, Array]:
    """The plane of each [channel, width, height], and each plane's recipe; -1 for a source."""
    graph = PlaneGraph(range(len(SOURCE_OF)))
    sides = [1 << power for power in range(LONGEST_SIDE.bit_length())]
    numbers = np.full((len(Channel), LONGEST_SIDE + 1, LONGEST_SIDE + 1), -1, np.int32)
    for block in product(Channel, sides, sides):
        numbers[block] = graph.locate(Block(*block))[0]
    return numbers, np.pad(graph.recipes, ((len(SOURCE_OF), 0), (0, 0)), constant_values=-1)


class TransposedCrops:
    """Gives comparison codes on crops (count, channels, height, width) at vector speed.

    A row is computed when first read, since features favour a few sizes and positions. Rows are
    known by their addresses, so that new ones never move the old; `_arrays` keeps them alive.
    """

    def __init__(self, crops: Bytes, margin: int) -> None:
        self._count, channels, height, width = crops.shape
        self._margin = margin
        self._lock = threading.Lock()
        flat = crops.reshape(self._count, -1)
        rows = np.empty(flat.shape[::-1], np.uint8)
        for start in range(0, self._count, _CROPS_AT_ONCE):
            part = slice(start, start + _CROPS_AT_ONCE)
            rows[:, part] = flat[part].T
        self._arrays, self._spare = [rows], rows[:0]
        self._plane_of, self._recipes = _every_plane()
        self._addresses = np.zeros((len(self._recipes), height, width), np.uintp)
        pixels = rows.ctypes.data + np.arange(len(rows)) * self._count
        self._addresses[:channels] = pixels.reshape(crops.shape[1:])

    def codes(self, comparisons: Array) -> Bytes:
        """The codes (features, crops) of comparisons that lie within the window."""
        planes = self._plane_of[tuple(comparisons[:, :3].T)]
        corners = np.ascontiguousarray(corners_of(comparisons) + self._margin, np.int32)
        found = np.full((len(planes), 9), _NO_ROOM, np.uintp)
        with self._lock:
            while (found == _NO_ROOM).any():
                if not len(self._spare):
                    # Large arrays get huge pages, which are several times cheaper to touch.
                    self._spare = np.empty((_ROWS_AT_ONCE, self._count), np.uint8)
                    self._arrays.append(self._spare)
                used = _transposed.find_rows(
                    planes, corners, self._recipes, self._addresses, self._spare, found
                )
                self._spare = self._spare[used:]
        if (found == _NO_PIXEL).any():
            raise ValueError("a feature reads colour or a margin that the samples do not have")
        codes = np.empty((len(planes), self._count), np.uint8)
        _transposed.compare_rows(found, codes)
        return codes
