"""Block means of many crops, stored so that one block of all crops is one contiguous row."""

import threading

import numpy as np

from boostlocal.core import _codes
from boostlocal.core.arrays import Array, Bytes
from boostlocal.core.blocks import LONGEST_SIDE, SOURCE_OF, Block, Channel, corners_of, recipe_for

_SIDES = LONGEST_SIDE.bit_length()
_ROWS_AT_ONCE = 2048
_CROPS_AT_ONCE = 256  # Keeps the transposition within the cache.


class Columns:
    """Gives comparison codes on crops (count, channels, height, width) at vector speed.

    A row is computed when first read, since features favour a few sizes and positions. Rows are
    known by their addresses, so that new ones never move the old; `_arrays` keeps them alive.
    """

    def __init__(self, crops: Bytes, margin: int) -> None:
        self._count, channels, height, width = crops.shape
        self._margin = margin
        self._lock = threading.Lock()
        self._arrays, self._used = [np.empty((0, self._count), np.uint8)], 0
        self._addresses = np.zeros((len(Channel), _SIDES, _SIDES, height, width), np.uintp)
        flat = crops.reshape(self._count, -1)
        rows, addresses = self._new_rows(flat.shape[1])
        for start in range(0, self._count, _CROPS_AT_ONCE):
            part = slice(start, start + _CROPS_AT_ONCE)
            rows[:, part] = flat[part].T
        for channel, source in list(SOURCE_OF.items())[:channels]:
            self._addresses[channel, 0, 0] = addresses.reshape(channels, height, width)[source]

    def codes(self, comparisons: Array) -> Bytes:
        """The codes (features, crops) of comparisons that lie within the window."""
        x, y = np.moveaxis(corners_of(comparisons) + self._margin, 2, 0)
        powers = np.log2(comparisons[:, 1:3]).astype(np.intp)
        keys = (comparisons[:, :1], powers[:, :1], powers[:, 1:], y, x)
        with self._lock:
            lacking = (self._addresses[keys] == 0).any(axis=1)
            for block in set(map(tuple, comparisons[lacking, :3].tolist())):
                chosen = lacking & (comparisons[:, :3] == block).all(axis=1)
                self._rows_of(Block(*block), x[chosen].ravel(), y[chosen].ravel())
            addresses = np.ascontiguousarray(self._addresses[keys])
        codes = np.empty((len(comparisons), self._count), np.uint8)
        _codes.compare_rows(addresses, codes)
        return codes

    def _rows_of(self, block: Block, x: Array, y: Array) -> Array:
        channel, width, height = block
        known = self._addresses[channel, width.bit_length() - 1, height.bit_length() - 1]
        lacking = known[y, x] == 0
        if lacking.any():
            recipe = recipe_for(block)
            if recipe is None:
                raise ValueError("a feature reads colour, but the samples are grey")
            new_y, new_x = np.divmod(np.unique((y * known.shape[1] + x)[lacking]), known.shape[1])
            first, second = (
                self._rows_of(recipe.part, new_x + dx, new_y + dy)
                for dx, dy in (recipe.first, recipe.second)
            )
            rows, addresses = self._new_rows(len(new_x))
            _codes.combine_rows(first, second, recipe.as_distance, rows)
            known[new_y, new_x] = addresses
        return known[y, x]

    def _new_rows(self, count: int) -> tuple[Bytes, Array]:
        if self._used + count > len(self._arrays[-1]):
            # Large arrays get huge pages, which are several times cheaper to touch.
            shape = (max(count, _ROWS_AT_ONCE), self._count)
            self._arrays.append(np.empty(shape, np.uint8))
            self._used = 0
        rows = self._arrays[-1][self._used : self._used + count]
        self._used += count
        return rows, (rows.ctypes.data + np.arange(count) * self._count).astype(np.uintp)
