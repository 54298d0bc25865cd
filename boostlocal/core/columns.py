"""Block means of many crops, stored so that one block of all crops is one contiguous row."""

import threading
from itertools import product

import numpy as np

from boostlocal.core import _columns
from boostlocal.core.arrays import Array, Bytes
from boostlocal.core.blocks import LONGEST_SIDE, SOURCE_OF, Block, Channel, corners_of, recipe_for

_SIDES = [1 << power for power in range(LONGEST_SIDE.bit_length())]
_BLOCKS = [Block(*key) for key in product(Channel, _SIDES, _SIDES)]
_NUMBER_OF = np.full((len(Channel), LONGEST_SIDE + 1, LONGEST_SIDE + 1), -1, np.int32)
_NUMBER_OF[tuple(np.transpose(_BLOCKS))] = range(len(_BLOCKS))
_ROWS_AT_ONCE = 2048
_CROPS_AT_ONCE = 256  # Keeps the transposition within the cache.
_NO_ROOM, _NO_PIXEL = 0, 1


def _recipe_row(block: Block) -> tuple[int, ...]:
    if recipe := recipe_for(block):
        return int(_NUMBER_OF[recipe.part]), *recipe.first, *recipe.second, recipe.as_distance
    return -1, 0, 0, 0, 0, 0


_RECIPES = np.array([_recipe_row(block) for block in _BLOCKS], np.int32)


class Columns:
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
        self._addresses = np.zeros((len(_BLOCKS), height, width), np.uintp)
        pixels = (rows.ctypes.data + np.arange(len(rows)) * self._count).reshape(crops.shape[1:])
        for channel, source in list(SOURCE_OF.items())[:channels]:
            self._addresses[_NUMBER_OF[channel, 1, 1]] = pixels[source]

    def codes(self, comparisons: Array) -> Bytes:
        """The codes (features, crops) of comparisons that lie within the window."""
        blocks = _NUMBER_OF[tuple(comparisons[:, :3].T)]
        corners = np.ascontiguousarray(corners_of(comparisons) + self._margin, np.int32)
        found = np.full((len(blocks), 9), _NO_ROOM, np.uintp)
        with self._lock:
            while (found == _NO_ROOM).any():
                if not len(self._spare):
                    # Large arrays get huge pages, which are several times cheaper to touch.
                    self._spare = np.empty((_ROWS_AT_ONCE, self._count), np.uint8)
                    self._arrays.append(self._spare)
                used = _columns.find_rows(
                    blocks, corners, _RECIPES, self._addresses, self._spare, found
                )
                self._spare = self._spare[used:]
        if (found == _NO_PIXEL).any():
            raise ValueError("a feature reads colour or a margin that the samples do not have")
        codes = np.empty((len(blocks), self._count), np.uint8)
        _columns.compare_rows(found, codes)
        return codes
