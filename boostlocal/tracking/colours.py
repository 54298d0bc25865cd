"""Which colours belong to the object. They outlast changes of shape that the codes do not."""

from dataclasses import dataclass

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.tracking import _colours

CORE = 0.85  # A box's rim is mostly background, so only this much of each side counts as object.
SURROUND = 0.6  # The breadth of the background around the box, in box sides.
_BINS = 2048
_SMOOTHING = 1e-4  # A colour much rarer than this on both sides counts as undecided.
_LEAST_CONTRAST = 0.15


@dataclass(frozen=True, eq=False)
class ColourModel:
    """Histograms of the object and its surroundings. Patches come as `WindowGrid.colour_bins`.

    Attributes
    ----------
    histograms : shape (2, bins)
        Of the object's pixels, and of the others.
    table
        Each bin's probability of being object, out of 255.
    """

    object_size: Size
    histograms: Array
    table: Bytes

    @classmethod
    def empty(cls, object_size: Size) -> "ColourModel":
        return cls(object_size, np.zeros((2, _BINS), np.float32), np.zeros(_BINS, np.uint8))

    def updated(self, bins: Array, across: float, down: float, rate: float) -> "ColourModel":
        """Blended with a patch in which the object lies this far from the middle."""
        x, y = bins.shape[1] / 2 + across, bins.shape[0] / 2 + down

        def part(width: float, height: float) -> Array:
            rows = slice(max(round(y - height / 2), 0), max(round(y + height / 2), 0))
            return bins[rows, max(round(x - width / 2), 0) : max(round(x + width / 2), 0)]

        width, height = self.object_size
        rim = 2 * SURROUND * (width * height) ** 0.5
        core, box = part(CORE * width, CORE * height), part(width, height)
        wider = part(width + rim, height + rim)
        counts = np.zeros((2, _BINS), np.int32)
        _colours.count(core, 1, counts[0])
        _colours.count(wider, 1, counts[1])
        _colours.count(box, -1, counts[1])
        units = np.float32(rate) / np.array([[core.size or 1], [wider.size - box.size or 1]], "f")
        histograms = (1 - rate) * self.histograms + counts.astype(np.float32) * units
        inside, outside = histograms + _SMOOTHING
        table = (255 * inside / (inside + outside)).astype(np.uint8)
        return ColourModel(self.object_size, histograms, table)

    def mean_probability(self, bins: Array, reach: Size = (0, 0), row_step: int = 1) -> Floats:
        """The mean probability of being object, in each box up to `reach` from the middle."""
        height, width = bins.shape
        left = round((width - CORE * self.object_size[0]) / 2) - reach[0]
        top = round((height - CORE * self.object_size[1]) / 2) - reach[1]
        covered = bins[top : height - top, left : width - left]
        means = np.empty((2 * reach[1] // row_step + 1, 2 * reach[0] + 1))
        _colours.box_means(covered, self.table, row_step, np.zeros(width, np.int32), means)
        return means

    def similarity(self, bins: Array) -> float:
        """From 0 to 1, how much the middle of a patch has the object's colours, not the others."""
        inside, outside = ((self.histograms * self.table).sum(axis=1) / 255).tolist()
        contrast = max(inside - outside, _LEAST_CONTRAST)
        return min(max((self.mean_probability(bins).item() - outside) / contrast, 0.0), 1.0)
