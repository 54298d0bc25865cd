"""Which colours belong to the object. They outlast changes of shape that the patterns do not."""

import numpy as np

from boostlocal.core import _pixels
from boostlocal.core.arrays import Array, Floats, Size

COLOUR_RATE = 0.04
CORE = 0.8  # A box's rim is mostly background, so only this much of each side counts as object.
SURROUND = 0.6  # The breadth of the background around the box, in box sides.
_BINS = 2048
_RARE = 1e-4  # A colour much rarer than this on both sides counts as undecided.
_LEAST_CONTRAST = 0.15


class Colours:
    """Running histograms of the object and of its surroundings."""

    def __init__(self, body: Size) -> None:
        self._body = body
        self._shares = [np.zeros(_BINS), np.zeros(_BINS)]
        self._table = np.zeros(_BINS, np.uint8)

    def learn(self, bins: Array, across: float, down: float) -> None:
        """Learn from a patch in which the object lies this far from the middle."""
        x, y = bins.shape[1] / 2 + across, bins.shape[0] / 2 + down

        def counts(width: float, height: float) -> Array:
            rows = slice(max(round(y - height / 2), 0), max(round(y + height / 2), 0))
            columns = slice(max(round(x - width / 2), 0), max(round(x + width / 2), 0))
            return np.bincount(bins[rows, columns].ravel(), minlength=_BINS)

        width, height = self._body
        rim = 2 * SURROUND * (width * height) ** 0.5
        around = counts(width + rim, height + rim) - counts(width, height)
        rate = COLOUR_RATE if self._table.any() else 1.0
        seen = (counts(CORE * width, CORE * height), around)
        # New arrays each time, so that a shallow copy of this object stays as it was.
        self._shares = [
            (1 - rate) * old + rate / max(new.sum(), 1) * new
            for old, new in zip(self._shares, seen, strict=True)
        ]
        inside, outside = self._shares
        self._table = (255 * (inside + _RARE) / (inside + outside + 2 * _RARE)).astype(np.uint8)

    def chances(self, bins: Array) -> Floats:
        """Each pixel's chance of being object."""
        return self._table.take(bins) * (1 / 255)

    def familiarity(self, bins: Array) -> float:
        """From 0 to 1, how much the middle of a patch has the object's colours, not the others."""
        left, top = (
            round((a - CORE * b) / 2) for a, b in zip(bins.shape[::-1], self._body, strict=True)
        )
        here = self.chances(bins[top:-top, left:-left]).mean()
        inside, outside = ((shares * self._table).sum() / 255 for shares in self._shares)
        return min(max(float((here - outside) / max(inside - outside, _LEAST_CONTRAST)), 0.0), 1.0)

    def likeness(self, bins: Array, reach: Size, row_step: int) -> Floats:
        """The mean chance of being object, in the boxes up to `reach` from the patch's middle."""
        height, width = bins.shape
        sums = np.empty((1, height + 1, width + 1), np.uint32)
        _pixels.integrate(self._table.take(bins)[None], sums)
        left = round((width - 0.9 * self._body[0]) / 2) - reach[0]
        top = round((height - 0.9 * self._body[1]) / 2) - reach[1]
        wide, high = width - 2 * (left + reach[0]), height - 2 * (top + reach[1])
        rows = 2 * reach[1] + 1
        strips = sums[0, top + high :][:rows:row_step] - sums[0, top:][:rows:row_step]
        columns = 2 * reach[0] + 1
        boxes = strips[:, left + wide :][:, :columns] - strips[:, left:][:, :columns]
        return boxes * (1 / (255 * wide * high))
