"""A cascade's tail: any weak classifiers, called in batches on the windows that are still alive."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boostlocal.core import _tallies, pixels
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.detection.pyramid import Hits, Plan
from boostlocal.model import Cascade
from boostlocal.plugin import Evaluator, Images, Windows, evaluator_of

_LONGEST_BLOCK = 48
_PIXELS_AT_ONCE = 1 << 19  # Planes take up to some hundred bytes a pixel.
_CELL_SIDES = (1, 8, 32, 128)
_RECUT_BELOW = 0.1


class _Block(NamedTuple):
    evaluate: Evaluator
    thresholds: Floats
    restarts: Bytes


class Tail:
    """The stages of a cascade from `first_stage` on."""

    def __init__(self, cascade: Cascade, first_stage: int = 0) -> None:
        self._window, self._halo = cascade.window, cascade.halo
        steps = [
            (
                weak,
                stage.threshold if i == len(stage.weaks) - 1 else -math.inf,
                not (i or stage.carry),
            )
            for stage in cascade.stages[first_stage:]
            for i, weak in enumerate(stage.weaks)
        ]
        # Deep in a cascade few windows die at each step, and a call costs more than they do.
        self._blocks = []
        depth = len(cascade.weaks) - len(steps)
        while steps:
            size = min(max(depth // 3, 1), _LONGEST_BLOCK)
            weaks, thresholds, restarts = zip(*steps[:size], strict=True)
            self._blocks.append(
                _Block(
                    evaluator_of(weaks), np.array(thresholds, float), np.array(restarts, np.uint8)
                )
            )
            steps, depth = steps[size:], depth + size

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def finish(self, octaves: Sequence[Bytes], plan: Plan, hits: Hits) -> Hits:
        """Take the head's survivors through the remaining stages."""
        if not self._blocks or not len(hits.score):
            return hits
        scores = np.empty(len(hits.score))
        for rows, windows in self._gather(octaves, plan, hits):
            scores[rows] = self.scores(windows, hits.score[rows])
        return hits._replace(score=scores).take(scores > -math.inf)

    def scores(self, windows: Windows, start: Floats | None = None) -> Floats:
        """Each window's last score, or minus infinity if a stage rejects it."""
        final = np.full(len(windows), -math.inf)
        alive = np.arange(len(windows))
        scores = np.zeros(len(windows)) if start is None else start.copy()
        for block in self._blocks:
            passed = np.empty(len(alive), np.int32)
            outputs = block.evaluate(windows)
            _tallies.advance(outputs, block.thresholds, block.restarts, scores, passed)
            kept = np.flatnonzero(passed == len(outputs))
            if not len(kept):
                return final
            if len(kept) < len(alive):
                alive, scores, windows = alive[kept], scores[kept], self._thinned(windows, kept)
        final[alive] = scores
        return final

    def _thinned(self, windows: Windows, kept: Array) -> Windows:
        """Once few windows are left, cut them out, so that later planes cover only them."""
        windows, halo = windows.take(kept), self._halo
        stack = windows.images.pixels
        outer = (self._window[1] + 2 * halo, self._window[0] + 2 * halo)
        if len(kept) * math.prod(outer) > _RECUT_BELOW * stack[:, 0].size:
            return windows
        views = sliding_window_view(stack, outer, axis=(2, 3))
        return Windows.of_crops(views[windows.index, :, windows.y - halo, windows.x - halo], halo)

    def _gather(
        self, octaves: Sequence[Bytes], plan: Plan, hits: Hits
    ) -> Iterator[tuple[Array, Windows]]:
        """Cover the windows with equal patches, one for each occupied cell of a grid."""
        side, size, firsts, patch_of = min(
            (self._cells(hits, side) for side in _CELL_SIDES),
            key=lambda cover: len(cover[2]) * math.prod(cover[1]),
        )
        levels = hits.level[firsts]
        corners = np.column_stack([hits.x[firsts], hits.y[firsts]]) // side * side - self._halo
        batch = max(_PIXELS_AT_ONCE // math.prod(size), 1)
        for start in range(0, len(firsts), batch):
            part = slice(start, start + batch)
            stack = cut_patches(octaves, plan, levels[part], corners[part], size)
            rows = np.flatnonzero((patch_of >= start) & (patch_of < start + batch))
            x, y = hits.x[rows] % side + self._halo, hits.y[rows] % side + self._halo
            yield rows, Windows(Images(stack), patch_of[rows] - start, x, y, self._window)

    def _cells(self, hits: Hits, side: int) -> tuple[int, Size, Array, Array]:
        keys = (hits.level.astype(np.int64) << 46) + (hits.y // side).astype(np.int64) * (1 << 23)
        _, firsts, patch_of = np.unique(keys + hits.x // side, True, True)
        extra = side - 1 + 2 * self._halo
        return side, (self._window[0] + extra, self._window[1] + extra), firsts, patch_of


def cut_patches(
    octaves: Sequence[Bytes], plan: Plan, levels: Array, corners: Array, size: Size
) -> Bytes:
    """The pixels that the scan sees at these corners of these levels."""
    patches = np.empty((len(levels), len(octaves[0]), size[1], size[0]), np.uint8)
    for level in np.unique(levels).tolist():
        octave, ratio_x, ratio_y = plan.levels[level, :3].tolist()
        chosen = levels == level
        patches[chosen] = pixels.resample(
            octaves[int(octave)], (ratio_x, ratio_y), corners[chosen], size
        )
    return patches
