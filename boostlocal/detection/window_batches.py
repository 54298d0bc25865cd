"""Batches windows for plugins. Only pixels near a window are cut out, as planes are costly."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.plugin import Images, Windows

_PIXELS_AT_ONCE = 1 << 20  # Planes take up to some hundred bytes a pixel.
_MOSAIC_CELL = 512
_STACK_CELLS = (1, 8, 32)
_CROWDED = 8  # With more windows than this on each pixel, a stack is rarely smaller than a mosaic.


def window_batches(
    octaves: Sequence[Bytes], plan: Plan, hits: Hits, window: Size, halo: int
) -> Iterator[tuple[Array, Windows]]:
    """Batches of the windows, each with their rows in `hits`. Each window has its halo."""
    outer = (window[0] + 2 * halo, window[1] + 2 * halo)
    best: _Mosaics | _Stack = _Mosaics(hits, outer)
    if _CROWDED * best.area > len(hits.x) * math.prod(outer):
        stacks = (_Stack(hits, outer, side) for side in _STACK_CELLS)
        best = min([best, *stacks], key=lambda layout: layout.area)
    for rows, stack, index, x, y in best.cut(octaves, plan, halo):
        yield rows, Windows(Images(stack), index, x + halo, y + halo, window)


def cut_patches(
    octaves: Sequence[Bytes], plan: Plan, levels: Array, corners: Array, size: Size
) -> Bytes:
    """The pixels that the scan sees at these corners of these levels."""
    patches = np.empty((len(levels), len(octaves[0]), size[1], size[0]), np.uint8)
    for level in np.unique(levels).tolist():
        chosen = levels == level
        patches[chosen] = _resampled(octaves, plan, level, corners[chosen], size)
    return patches


def _resampled(
    octaves: Sequence[Bytes], plan: Plan, level: int, corners: Array, size: Size
) -> Bytes:
    octave, ratio_x, ratio_y = plan.levels[level, :3].tolist()
    return pixels.resample(octaves[int(octave)], (ratio_x, ratio_y), corners, size)


class _Cells:
    """Windows grouped by the cells of a square grid. Cell i has rows[bounds[i] : bounds[i + 1]]."""

    def __init__(self, hits: Hits, x: Array, y: Array) -> None:
        keys = (hits.level.astype(np.int64) << 46) + y.astype(np.int64) * (1 << 23) + x
        self.rows = np.argsort(keys, kind="stable")
        self.bounds = np.flatnonzero(np.concatenate([[True], np.diff(keys[self.rows]), [True]]))
        self.hits = hits.take(self.rows)
        self.levels = self.hits.level[self.bounds[:-1]]

    def span(self, start: int, stop: int) -> tuple[slice, Array]:
        """Which sorted windows lie in a run of cells, and the cell of each, counted from start."""
        bounds = self.bounds[start : stop + 1]
        return slice(bounds[0], bounds[-1]), np.arange(len(bounds) - 1).repeat(np.diff(bounds))


class _Stack(_Cells):
    """Equal patches, one for each occupied cell. It suits scattered windows."""

    def __init__(self, hits: Hits, outer: Size, side: int) -> None:
        super().__init__(hits, hits.x // side, hits.y // side)
        self._side, self._size = side, (outer[0] + side - 1, outer[1] + side - 1)
        self.area = len(self.levels) * math.prod(self._size)

    def cut(self, octaves: Sequence[Bytes], plan: Plan, halo: int) -> Iterator[tuple[Array, ...]]:
        hits, side = self.hits, self._side
        corners = np.column_stack([hits.x, hits.y])[self.bounds[:-1]] // side * side - halo
        batch = max(_PIXELS_AT_ONCE // math.prod(self._size), 1)
        for start in range(0, len(corners), batch):
            cells, (own, index) = slice(start, start + batch), self.span(start, start + batch)
            stack = cut_patches(octaves, plan, self.levels[cells], corners[cells], self._size)
            yield self.rows[own], stack, index, hits.x[own] % side, hits.y[own] % side


class _Mosaics(_Cells):
    """Images on which each cell's bounding box is packed in rows. They suit dense windows."""

    def __init__(self, hits: Hits, outer: Size) -> None:
        across, down = hits.x - hits.x.min(), hits.y - hits.y.min()
        super().__init__(hits, across // _MOSAIC_CELL, down // _MOSAIC_CELL)
        positions, starts = np.column_stack([self.hits.x, self.hits.y]), self.bounds[:-1]
        self._corners = np.minimum.reduceat(positions, starts)
        self._sizes = np.maximum.reduceat(positions, starts) - self._corners + outer
        self._width = int(self._sizes[:, 0].max())
        self._places = np.empty_like(self._sizes)
        self._mosaics: list[tuple[int, int, int]] = []  # First cell, cell after the last, height.
        first = x = y = bottom = 0
        for cell, (width, height) in enumerate(self._sizes.tolist()):
            if x + width > self._width:
                x, y = 0, bottom
                if (y + height) * self._width > _PIXELS_AT_ONCE:
                    self._mosaics.append((first, cell, bottom))
                    first, y, bottom = cell, 0, 0
            self._places[cell] = x, y
            x, bottom = x + width, max(bottom, y + height)
        self._mosaics.append((first, len(self._sizes), bottom))
        self.area = self._width * sum(height for _, _, height in self._mosaics)

    def cut(self, octaves: Sequence[Bytes], plan: Plan, halo: int) -> Iterator[tuple[Array, ...]]:
        for start, stop, bottom in self._mosaics:
            mosaic = np.zeros((1, len(octaves[0]), bottom, self._width), np.uint8)
            for cell in range(start, stop):
                (x, y), (width, height) = self._places[cell].tolist(), self._sizes[cell].tolist()
                level, corner = self.levels[cell], self._corners[cell, None] - halo
                patch = _resampled(octaves, plan, level, corner, (width, height))
                mosaic[:, :, y : y + height, x : x + width] = patch
            own, index = self.span(start, stop)
            hits, (right, down) = self.hits, (self._places - self._corners)[start + index].T
            yield self.rows[own], mosaic, 0 * index, hits.x[own] + right, hits.y[own] + down
