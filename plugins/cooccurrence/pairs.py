"""Co-occurrence features (thesis chapter 5).

A feature is a region's x, y, width and height, the offset U and V, the channel k, and whatever
else its kind needs to label pixels. Each response is the share of the region's pairs that have
each pair of labels.
"""

import numpy as np
from boostlocal_plugins._shared.regions import bounded_regions, check_bounded, nearby
from boostlocal_plugins.cooccurrence import _counts
from boostlocal_plugins.cooccurrence.planes import Orientations

from boostlocal.plugin import (
    Array,
    BlockMeans,
    Canvas,
    Channel,
    Context,
    Floats,
    NativeFeatureType,
    Response,
    Size,
    check_rows,
)

_CHANNELS = (Channel.GREY, Channel.GRADIENT_X, Channel.GRADIENT_Y)
_COLOURS = ("orange", "springgreen", "magenta")
_NEAR_OFFSET = 4
_LEVELS = 4  # Blocks have sides of 2 ** level pixels.
_BLOCK_MEANS = tuple(
    BlockMeans(channel, 1 << level, 1 << level) for channel in _CHANNELS for level in range(_LEVELS)
)
# Blocks across and down: side by side, one above the other, three in a row, and a chequer.
_HAAR_SHAPES = np.array([(2, 1), (1, 2), (3, 1), (2, 2)])
_HAAR_EDGES = np.array([-9, -3, -1, 0, 1, 3, 9])


class _CoOccurrence(NativeFeatureType):
    """`limits` bounds the parameters from the channel on; `pixel_cost` is for each label."""

    smallest_window = (8, 8)
    candidates = 24
    length: int
    limits: tuple[int, ...]
    pixel_cost: float

    def propose(self, context: Context, count: int) -> Array:
        rng = context.rng
        regions = bounded_regions(context, count, self.smallest_window, _counts.LONGEST_SIDE)
        channels = rng.choice([Channel.GREY, *_CHANNELS], count)
        rows = np.column_stack(
            [regions, np.zeros((count, 2)), channels, *self._labelling(rng, regions)]
        ).astype(np.int32)
        rows[:, 4:6] = self._offsets(rng, rows)
        return rows

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        """The region moved a little, or the same region with another offset."""
        moved = nearby(parameters, context, count // 3, self.smallest_window, _counts.LONGEST_SIDE)
        others = np.tile(parameters, (count // 3, 1))
        others[:, 4:6] = self._offsets(context.rng, others)
        rows = np.concatenate([moved, others])
        return rows[(rows[:, 4:6] < self._grid(rows)).all(axis=1)]

    def validate(self, parameters: Array, window: Size) -> None:
        check_rows(parameters, self.length)
        check_bounded(parameters, window, (1, 1), _counts.LONGEST_SIDE)
        choices, offsets = parameters[:, 6 : 6 + len(self.limits)], parameters[:, 4:6]
        if ((choices < 0) | (choices >= self.limits)).any():
            raise ValueError("a channel, block size or pattern is unknown")
        if ((offsets < 0) | (offsets >= self._grid(parameters))).any():
            raise ValueError("an offset is negative, or leaves no pair in its region")

    def cost(self, parameters: Array) -> Floats:
        return 12 + self.pixel_cost * self._grid(parameters).prod(axis=1)

    def diversity(self, parameters: Array) -> Floats:
        return parameters[:, 4:6].max(axis=1).astype(np.float64)

    def draw(self, parameters: Array, canvas: Canvas, zoom: float) -> None:
        x, y, width, height, u, v = (parameters[:6] * zoom).tolist()
        colour, middle, top = _COLOURS[parameters[6]], x + width / 2, y + (height - v) / 2
        canvas.rectangle((x, y, x + width, y + height), outline=colour, width=2)
        for side in (-u / 2, u / 2):
            canvas.line((middle - side, top, middle + side, top + v), fill=colour, width=2)

    def _labelling(self, rng: np.random.Generator, regions: Array) -> list[Array]:
        """The columns after the channel."""
        return []

    def _grid(self, parameters: Array) -> Array:
        """How many labels each region has, across and down."""
        return parameters[:, 2:4]

    def _offsets(self, rng: np.random.Generator, rows: Array) -> Array:
        """Offsets of up to half the grid; two in three are near ones."""
        longest = self._grid(rows) // 2
        near = rng.random((len(rows), 1)) < 2 / 3
        offsets = rng.integers(0, np.where(near, np.minimum(longest, _NEAR_OFFSET), longest) + 1)
        offsets[~offsets.any(axis=1), 1] = 1
        return offsets


class CoHaar(_CoOccurrence):
    """CoHaar: pairs of Haar responses, each in one of eight ranges.

    After the channel come the blocks' level, the pattern, and the seven edges between the ranges.
    """

    name = "cohaar"
    response = Response("vector", 64, non_negative=True)
    capsule = _counts.COHAAR
    fixed_planes = _BLOCK_MEANS
    halo = 1
    length, limits, pixel_cost = 16, (len(_CHANNELS), _LEVELS, len(_HAAR_SHAPES)), 0.3

    def validate(self, parameters: Array, window: Size) -> None:
        super().validate(parameters, window)
        if ((parameters[:, 9:] < -1024) | (parameters[:, 9:] > 1024)).any():
            raise ValueError("an edge lies beyond every Haar response")

    def _labelling(self, rng: np.random.Generator, regions: Array) -> list[Array]:
        patterns = rng.integers(len(_HAAR_SHAPES), size=len(regions))
        edges = rng.choice([3, 5, 8], (len(regions), 1)) * _HAAR_EDGES
        return [_levels(rng, regions, _HAAR_SHAPES[patterns]), patterns, edges]

    def _grid(self, parameters: Array) -> Array:
        return parameters[:, 2:4] + 1 - (_HAAR_SHAPES[parameters[:, 8]] << parameters[:, 7:8])


class CoLbp(_CoOccurrence):
    """CoLBP: pairs of LBP codes, each in one of nine clusters.

    After the channel comes the blocks' level.
    """

    name = "colbp"
    response = Response("vector", 81, non_negative=True)
    capsule = _counts.COLBP
    fixed_planes = _BLOCK_MEANS
    halo = 1
    length, limits, pixel_cost = 8, (len(_CHANNELS), _LEVELS), 0.4

    def _labelling(self, rng: np.random.Generator, regions: Array) -> list[Array]:
        return [_levels(rng, regions, np.array([3, 3]))]

    def _grid(self, parameters: Array) -> Array:
        return parameters[:, 2:4] + 1 - (3 << parameters[:, 7:8])


class CoHog(_CoOccurrence):
    """CoHOG: pairs of gradient orientations, each one of eight."""

    name = "cohog"
    response = Response("vector", 64, non_negative=True)
    capsule = _counts.COHOG
    fixed_planes = tuple(Orientations(channel) for channel in _CHANNELS)
    halo = 2
    length, limits, pixel_cost = 7, (len(_CHANNELS),), 0.2


def _levels(rng: np.random.Generator, regions: Array, shapes: Array) -> Array:
    """Levels at which templates of so many blocks take up no more than half of each region."""
    longest = np.maximum((regions[:, 2:] // (2 * shapes)).min(axis=1), 1)
    return rng.integers(0, np.minimum(np.log2(longest).astype(int) + 1, _LEVELS))
