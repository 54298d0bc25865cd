"""A cascade's head: the leading stages that run fused in a vector kernel."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from boostlocal.core import _scan
from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.core.blocks import SOURCE_OF, Block, Channel, check_comparisons, recipe_for
from boostlocal.detection.pyramid import Hits, Level, Plan
from boostlocal.model import Cascade, Stage
from boostlocal.plugin import TABLE_UNIT, PluginError, Weak

WORKSPACE_BYTES = 800 << 10  # The planes of one tile should stay in the second-level cache.
_WIDEST_TILE = 2048
_NO_THRESHOLD = -(2**30)


class Head(Protocol):
    """Runs the first `length` stages on whole tiles."""

    length: int

    def tile_shape(self, level: Level) -> Size:
        """The most columns and rows of windows in a tile."""

    def scan(self, octaves: Sequence[Bytes], plan: Plan, tiles: Array) -> Hits:
        """The windows of these tiles that pass."""


class NoHead:
    """Passes every window on to the tail."""

    length = 0

    def tile_shape(self, level: Level) -> Size:
        return max(512 // level.step, 1), max(256 // level.step, 1)

    def scan(self, octaves: Sequence[Bytes], plan: Plan, tiles: Array) -> Hits:
        return plan.windows_of(tiles)


def fused_form(weak: Weak) -> tuple[Array, Array] | None:
    """A weak classifier's comparisons and table, if its plugins describe it that way."""
    table = weak.learner.table(weak)
    if table is None or len(weak.features) != 1:
        return None
    if table.shape != (256,) or table.dtype != np.int8:
        raise PluginError(f"{weak.learner} must give a table of 256 int8")
    comparisons = weak.features[0].type.comparisons(weak.features[0].parameters[None])
    return None if comparisons is None else (comparisons[0], table)


def means_head(cascade: Cascade, step: int) -> Head:
    """Fuse as many leading stages as are tables of comparisons of block means."""
    forms: list[tuple[Array, Array]] = []
    length = 0
    for stage in cascade.stages:
        described = [form for weak in stage.weaks if (form := fused_form(weak))]
        if len(described) < len(stage.weaks) or (length and not stage.carry):
            break
        forms += described
        length += 1
    if not length:
        return NoHead()
    comparisons, tables = map(np.array, zip(*forms, strict=True))
    return _MeansHead(cascade.stages[:length], cascade.window, step, comparisons, tables)


class _MeansHead:
    def __init__(
        self, stages: Sequence[Stage], window: Size, step: int, comparisons: Array, tables: Array
    ) -> None:
        check_comparisons(comparisons, window)
        self.length = len(stages)
        self._span = (window[0] // step, window[1] // step)
        self._widest = _WIDEST_TILE // step - 1 - self._span[0]
        planes = _PlaneGraph(comparisons[:, 0], step)
        reads = [
            planes.locate(Block(*row[:3]), x, y)
            for row in comparisons.tolist()
            for x, y in zip(row[3::2], row[4::2], strict=True)
        ]
        self.plane_count = planes.count
        reach = np.cumsum(np.abs(tables.astype(np.int32)).max(axis=1))
        thresholds = np.full(len(tables), _NO_THRESHOLD, np.float64)
        ends = np.cumsum([len(stage.weaks) for stage in stages]) - 1
        thresholds[ends] = np.ceil([stage.threshold / TABLE_UNIT for stage in stages])
        self._offset_count = len(reads)
        self._program = _scan.Program(
            step,
            self._span,
            np.array([SOURCE_OF[channel] for channel in planes.sources], np.int32),
            np.array(planes.recipes, np.int32).reshape(-1, 7),
            np.array(reads, np.int32).T.copy(),
            _cache_aligned(tables),
            np.clip(thresholds, -reach, reach + 1).astype(np.int32),
        )
        self._spare_buffers: list[tuple[Bytes, Array, Array]] = []

    def tile_shape(self, level: Level) -> Size:
        span_x, span_y = self._span
        lanes = WORKSPACE_BYTES // self.plane_count
        columns = min(max(int(1.5 * lanes**0.5), 4 * span_x, 16), self._widest)
        width = -(-level.columns // -(-level.columns // columns)) + span_x + 1
        return columns, max(lanes // width - span_y - 1, 3 * span_y, 8)

    def scan(self, octaves: Sequence[Bytes], plan: Plan, tiles: Array) -> Hits:
        lanes = (tiles[:, 3] + self._span[0] + 1) * (tiles[:, 4] + self._span[1] + 1)
        largest = tiles[lanes.argmax()]
        workspace, offsets, hits = self._buffers(self._program.room(*largest[3:]), 2 * lanes.max())
        parts = []
        while len(tiles):
            done, count = self._program.scan(octaves, plan.levels, tiles, workspace, offsets, hits)
            level, x, y, score = hits[:, :count].copy()
            parts.append(Hits(level, x, y, score * TABLE_UNIT))
            tiles = tiles[done:]
        self._spare_buffers.append((workspace, offsets, hits))
        return Hits.joined(parts)

    def _buffers(self, room: int, hit_count: int) -> tuple[Bytes, Array, Array]:
        """Reuse an earlier call's buffers: fresh pages would cost as much as a small scan."""
        try:
            workspace, offsets, hits = self._spare_buffers.pop()
            if len(workspace) >= room and hits.shape[1] >= hit_count:
                return workspace, offsets, hits
        except IndexError:
            pass
        return (
            np.zeros(max(room, 2 * WORKSPACE_BYTES), np.uint8),
            np.empty(self._offset_count, np.int32),
            np.empty((4, max(hit_count, 1 << 16)), np.int32),
        )


class _PlaneGraph:
    """The planes that some reads need, each after those it is made from.

    With a step of s, a plane holds one block size at one of the s * s phases of position, so
    that neighbouring windows read neighbouring bytes.
    """

    def __init__(self, channels: Array, step: int) -> None:
        self._step = step
        used = {Channel(c) if c in SOURCE_OF else Channel.GREY for c in channels.tolist()}
        self.sources = sorted(used)
        self.recipes: list[tuple[int, ...]] = []
        phases = [(x, y) for y in range(step) for x in range(step)]
        keys = [(Block(channel, 1, 1), *phase) for channel in self.sources for phase in phases]
        self._numbers = {key: number for number, key in enumerate(keys)}

    @property
    def count(self) -> int:
        return len(self._numbers)

    def locate(self, block: Block, x: int, y: int) -> tuple[int, int, int]:
        """The plane of the block at (x, y) in a window, and how many lanes across and down."""
        (across, phase_x), (down, phase_y) = divmod(x, self._step), divmod(y, self._step)
        key = (block, phase_x, phase_y)
        if key not in self._numbers and (recipe := recipe_for(block)):
            first, second = (
                self.locate(recipe.part, phase_x + dx, phase_y + dy)
                for dx, dy in (recipe.first, recipe.second)
            )
            self.recipes.append((recipe.as_distance, *first, *second))
            self._numbers[key] = self.count
        return self._numbers[key], across, down


def _cache_aligned(tables: Array) -> Array:
    room = np.empty(tables.size + 64, np.int8)
    aligned = room[-room.ctypes.data % 64 :][: tables.size].reshape(tables.shape)
    aligned[:] = tables
    return aligned
