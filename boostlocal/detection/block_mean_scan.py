"""Fused stages that look up binary codes of block means."""

from collections.abc import Sequence

import numpy as np

from boostlocal.core import _block_mean_scan
from boostlocal.core.arrays import Array, Bytes, Size, aligned_zeros
from boostlocal.core.blocks import PlaneGraph, check_comparisons, sources_of
from boostlocal.detection.fused_stages import FusedStages, scan_buffers
from boostlocal.detection.fusion import CodeTable
from boostlocal.detection.pyramid import Hits, Level, Plan
from boostlocal.model import Stage
from boostlocal.plugin import TABLE_UNIT

_WORKSPACE_BYTES = 800 << 10  # The planes of one tile should stay in the second-level cache.
_WIDEST_TILE = 2048
_NO_THRESHOLD = -(2**30)


class BlockMeanScan(FusedStages):
    """Runs `stages`, whose weak classifiers are `weaks`, on windows that lie `step` apart."""

    def __init__(
        self, stages: Sequence[Stage], weaks: Sequence[CodeTable], window: Size, step: int
    ) -> None:
        comparisons, tables = map(np.array, zip(*weaks, strict=True))
        check_comparisons(comparisons, window)
        self.length = len(stages)
        self._span = (window[0] // step, window[1] // step)
        self._widest = _WIDEST_TILE // step - 1 - self._span[0]
        read = set().union(*map(sources_of, set(comparisons[:, 0].tolist())))
        sources = range(min(read), max(read) + 1)
        planes = PlaneGraph(sources, step)
        reads = planes.reads(comparisons).reshape(-1, 3)
        self._plane_count, self._read_count = len(planes), len(reads)
        largest_scores = np.cumsum(np.maximum(tables.max(axis=1), -tables.min(axis=1).astype(int)))
        thresholds = np.full(len(tables), _NO_THRESHOLD, np.float64)
        ends = np.cumsum([len(stage.weaks) for stage in stages]) - 1
        thresholds[ends] = np.ceil([stage.threshold / TABLE_UNIT for stage in stages])
        aligned_tables = aligned_zeros(tables.size).view(np.int8).reshape(tables.shape)
        aligned_tables[:] = tables
        self._program = _block_mean_scan.Program(
            step,
            self._span,
            sources,
            planes.recipes,
            reads.T.copy(),
            aligned_tables,
            np.clip(thresholds, -largest_scores, largest_scores + 1).astype(np.int32),
        )

    def tile_shape(self, level: Level) -> Size:
        """Nearly square, so that little is computed twice where tiles overlap."""
        span_x, span_y = self._span
        lanes = _WORKSPACE_BYTES // self._plane_count
        columns = min(max(int(1.5 * lanes**0.5), 4 * span_x, 16), self._widest)
        width = -(-level.columns // -(-level.columns // columns)) + span_x + 1
        return columns, max(lanes // width - span_y - 1, 3 * span_y, 8)

    def scan(self, octaves: Sequence[Bytes], plan: Plan, tiles: Array) -> Hits:
        lanes = (tiles[:, 3] + self._span[0] + 1) * (tiles[:, 4] + self._span[1] + 1)
        largest = tiles[lanes.argmax()]
        room, offsets = self._program.room(*largest[3:]), np.empty(self._read_count, np.int32)
        parts = []
        with scan_buffers(room, 2 * lanes.max()) as (work, hits):
            while len(tiles):
                done, count = self._program.scan(octaves, plan.levels, tiles, work, offsets, hits)
                level, x, y, score = hits[:, :count].copy()
                parts.append(Hits(level, x, y, score * TABLE_UNIT))
                tiles = tiles[done:]
        return Hits.joined(parts)
