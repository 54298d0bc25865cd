"""Fused stages of trees on exact block sums: Haar cascades, and those of OpenCV."""

import math
from collections.abc import Sequence

import numpy as np

from boostlocal.core import _integral_scan
from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.core.integral import Layout, Table
from boostlocal.detection.fused_stages import FusedStages, scan_buffers
from boostlocal.detection.integral_trees import Trees
from boostlocal.detection.pyramid import Hits, Level, Plan

_MOST_WINDOWS_IN_A_TILE = 1 << 20


class IntegralScan(FusedStages):
    """Runs trees on the integral images of pyramid levels that have one of these `steps`.

    Parameters
    ----------
    least_deviation
        If above 0, and features are divided by the window's contrast, a window is dropped unless
        its standard deviation exceeds this.
    skips
        Leave out the next window of a row whenever one fails the first stage.
    """

    def __init__(
        self,
        trees: Trees,
        window: Size,
        steps: Sequence[int],
        least_deviation: float = 0,
        skips: bool = False,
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
            records = nodes.view(np.uint8), trees.stages.view(np.uint8)
            offsets = layout.offsets(Table.SUMS, inner).tolist()
            self._programs[step] = _integral_scan.Program(layout, *records, offsets, factors, skips)
        self._room = max(program.room() for program in self._programs.values())

    def tile_shape(self, level: Level) -> Size:
        """Whole rows, since which windows are skipped depends on all those to their left."""
        most_rows = max(_MOST_WINDOWS_IN_A_TILE // max(level.columns, 1), 1)
        return level.columns, min(self._layouts[level.step].rows, most_rows)

    def scan(self, octaves: Sequence[Bytes], plan: Plan, tiles: Array) -> Hits:
        most_hits, parts = int((tiles[:, 3] * tiles[:, 4]).max(initial=0)), []
        with scan_buffers(self._room, most_hits) as (workspace, hits):
            corners, scores = hits[:2], hits[2:].reshape(-1).view(np.float64)
            for tile in tiles:
                octave, ratio_x, ratio_y, _, step = plan.levels[tile[0], :5].tolist()
                grey, program = octaves[int(octave)][0], self._programs[int(step)]
                if count := program.scan(grey, ratio_x, ratio_y, tile, workspace, corners, scores):
                    x, y = corners[:, :count].copy()
                    parts.append(Hits(np.full_like(x, tile[0]), x, y, scores[:count].copy()))
        return Hits.joined(parts)


def _factor_range(area: int, least_deviation: float) -> tuple[float, float]:
    """The range of 1 / (area * standard deviation) in which a window has enough contrast.

    OpenCV makes this test in float64. The bound is rounded so that one in float32 agrees.
    """
    if not least_deviation:
        return -math.inf, math.inf
    bound = np.float32(1 / least_deviation / area)
    if area * float(bound) < 1 / least_deviation:
        bound = np.nextafter(bound, np.float32(math.inf))
    return 0, float(bound)
