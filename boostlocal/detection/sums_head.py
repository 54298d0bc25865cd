"""The head for trees on exact block sums: Haar cascades, and those of OpenCV."""

import math
from collections.abc import Sequence

import numpy as np

from boostlocal.core import _sums
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.core.sums import Layout, Table
from boostlocal.detection.head import Head, NoHead
from boostlocal.detection.pyramid import Hits, Level, Plan
from boostlocal.detection.sums_nodes import Trees, leading_trees
from boostlocal.model import Cascade

_MOST_WINDOWS_IN_A_TILE = 1 << 20


def sums_head(
    cascade: Cascade, steps: Sequence[int], least_deviation: float = 0, skips: bool = False
) -> Head:
    """Fuse as many leading stages as are trees on block sums, for levels with these steps.

    Parameters
    ----------
    least_deviation
        If above 0, and features are divided by the window's contrast, a window is dropped unless
        its standard deviation exceeds this.
    skips
        Leave out the next window of a row whenever one fails the first stage.
    """
    trees = leading_trees(cascade.stages, cascade.window)
    if trees is None:
        return NoHead()
    return _SumsHead(trees, cascade.window, steps, least_deviation, skips)


class _SumsHead:
    def __init__(
        self, trees: Trees, window: Size, steps: Sequence[int], least_deviation: float, skips: bool
    ) -> None:
        self.length = len(trees.stages)
        right, bottom = window[0] - 1, window[1] - 1
        inner = np.array([(1, 1), (right, 1), (1, bottom), (right, bottom)])
        factors = _factor_range(max((right - 1) * (bottom - 1), 1), least_deviation)
        self._layouts = {step: Layout.for_window(window, step, trees.last_table) for step in steps}
        self._programs = {}
        for step, layout in self._layouts.items():
            nodes = trees.nodes.copy()
            nodes["offsets"] = layout.offsets(trees.tables, trees.corners)
            self._programs[step] = _sums.Program(
                layout,
                nodes.view(np.uint8),
                trees.stages.view(np.uint8),
                layout.offsets(Table.SUMS, inner).tolist(),
                factors,
                skips,
            )
        self._spare_buffers: list[tuple[Bytes, Array, Floats]] = []

    def tile_shape(self, level: Level) -> Size:
        """Whole rows, since which windows are skipped depends on all those to their left."""
        most_rows = max(_MOST_WINDOWS_IN_A_TILE // max(level.columns, 1), 1)
        return level.columns, min(self._layouts[level.step].rows, most_rows)

    def scan(self, octaves: Sequence[Bytes], plan: Plan, tiles: Array) -> Hits:
        workspace, corners, scores = self._buffers(int((tiles[:, 3] * tiles[:, 4]).max(initial=0)))
        parts = []
        for tile in tiles:
            octave, ratio_x, ratio_y, _, step = plan.levels[tile[0], :5].tolist()
            grey, program = octaves[int(octave)][0], self._programs[int(step)]
            count = program.scan(grey, ratio_x, ratio_y, tile, workspace, corners, scores)
            if count:
                x, y = corners[:, :count].copy()
                parts.append(Hits(np.full_like(x, tile[0]), x, y, scores[:count].copy()))
        self._spare_buffers.append((workspace, corners, scores))
        return Hits.joined(parts)

    def _buffers(self, hit_count: int) -> tuple[Bytes, Array, Floats]:
        """Reuse an earlier call's buffers, whose pages are already mapped."""
        try:
            workspace, corners, scores = self._spare_buffers.pop()
        except IndexError:
            workspace = np.zeros(max(one.room() for one in self._programs.values()), np.uint8)
        else:
            if len(scores) >= hit_count:
                return workspace, corners, scores
        return workspace, np.empty((2, hit_count), np.int32), np.empty(hit_count)


def _factor_range(area: int, least_deviation: float) -> tuple[float, float]:
    """The float32 bounds between which area * factor < 1 / least_deviation holds in float64."""
    if not least_deviation:
        return -math.inf, math.inf
    bound = np.float32(1 / least_deviation / area)
    if area * float(bound) < 1 / least_deviation:
        bound = np.nextafter(bound, np.float32(math.inf))
    return 0, float(bound)
