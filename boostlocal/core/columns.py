"""Block means of many crops, stored so that one block of all crops is one contiguous row."""

import threading

import numpy as np

from boostlocal.core import _codes
from boostlocal.core.arrays import Array, Bytes
from boostlocal.core.blocks import LONGEST_SIDE, SOURCE_OF, Block, Channel, corners_of, recipe_for

_SIDES = LONGEST_SIDE.bit_length()
_CROPS_AT_ONCE = 256  # Keeps the transposition within the cache.


class Columns:
    """Gives comparison codes on crops (count, channels, height, width) at vector speed.

    A row is computed when first read, since features favour a few sizes and positions.
    """

    def __init__(self, crops: Bytes, margin: int) -> None:
        count, channels, height, width = crops.shape
        self._margin = margin
        self._lock = threading.Lock()
        self._used = channels * height * width
        self._rows = np.empty((8 * self._used, count), np.uint8)
        flat = crops.reshape(count, self._used)
        for start in range(0, count, _CROPS_AT_ONCE):
            part = slice(start, start + _CROPS_AT_ONCE)
            self._rows[: self._used, part] = flat[part].T
        self._slots = np.full((len(Channel), _SIDES, _SIDES, height, width), -1, np.int32)
        pixels = np.arange(self._used).reshape(channels, height, width)
        for channel, source in list(SOURCE_OF.items())[:channels]:
            self._slots[channel, 0, 0] = pixels[source]

    def codes(self, comparisons: Array) -> Bytes:
        """The codes (features, crops) of comparisons that lie within the window."""
        x, y = np.moveaxis(corners_of(comparisons) + self._margin, 2, 0)
        powers = np.log2(comparisons[:, 1:3]).astype(np.intp)
        keys = (comparisons[:, :1], powers[:, :1], powers[:, 1:], y, x)
        with self._lock:
            picks = self._slots[keys]
            lacking = (picks < 0).any(axis=1)
            if lacking.any():
                for block in np.unique(comparisons[lacking, :3], axis=0):
                    chosen = lacking & (comparisons[:, :3] == block).all(axis=1)
                    self._rows_of(Block(*block.tolist()), x[chosen].ravel(), y[chosen].ravel())
                picks = self._slots[keys]
            rows = self._rows
        codes = np.empty((len(comparisons), rows.shape[1]), np.uint8)
        _codes.compare_rows(rows, np.ascontiguousarray(picks), codes)
        return codes

    def _rows_of(self, block: Block, x: Array, y: Array) -> Array:
        channel, width, height = block
        slots = self._slots[channel, width.bit_length() - 1, height.bit_length() - 1]
        lacking = slots[y, x] < 0
        if lacking.any():
            recipe = recipe_for(block)
            if recipe is None:
                raise ValueError("a feature reads colour, but the samples are grey")
            new_y, new_x = np.divmod(np.unique((y * slots.shape[1] + x)[lacking]), slots.shape[1])
            parts = [
                self._rows_of(recipe.part, new_x + dx, new_y + dy)
                for dx, dy in (recipe.first, recipe.second)
            ]
            targets = self._reserve(len(new_x))
            kinds = np.full(len(new_x), recipe.as_distance)
            _codes.combine_rows(self._rows, np.stack([targets, *parts, kinds], 1).astype(np.int32))
            slots[new_y, new_x] = targets
        return slots[y, x]

    def _reserve(self, count: int) -> Array:
        if self._used + count > len(self._rows):
            larger = np.empty((3 * (self._used + count), self._rows.shape[1]), np.uint8)
            larger[: self._used] = self._rows[: self._used]
            self._rows = larger
        self._used += count
        return np.arange(self._used - count, self._used)
