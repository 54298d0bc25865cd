"""Which windows of an image are scanned, and how they are shared out in tiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size


class Level(NamedTuple):
    """The image shrunk by `scale`: halved `octave` times, then resized by the two ratios.

    Windows have their top left corners on a grid of `columns` by `rows`, `step` apart, from (x, y).
    """

    octave: int
    ratio_x: float
    ratio_y: float
    scale: float
    step: int
    x: int
    y: int
    columns: int
    rows: int


class Hits(NamedTuple):
    """Windows that are still alive: their level, their corner on it, and their score."""

    level: Array
    x: Array
    y: Array
    score: Floats

    @classmethod
    def joined(cls, parts: Sequence["Hits"]) -> "Hits":
        if len(parts) == 1:
            return parts[0]
        if not parts:
            nowhere = np.empty(0, np.int32)
            return cls(nowhere, nowhere, nowhere, np.empty(0))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> "Hits":
        return Hits(*(column[rows] for column in self))


@dataclass(frozen=True, eq=False)
class Plan:
    """Levels as rows of `Level`'s fields, and tiles as rows of (level, x, y, columns, rows)."""

    levels: Floats
    tiles: Array

    @classmethod
    def tiled(cls, levels: Sequence[Level], tile_shape: Callable[[Level], Size]) -> "Plan":
        """Cut each level into nearly equal tiles of at most `tile_shape` columns and rows."""
        tiles = []
        for index, level in enumerate(levels):
            most_columns, most_rows = tile_shape(level)
            across = _even_parts(level.columns, most_columns)
            tiles += [
                (index, level.x + left * level.step, level.y + top * level.step, columns, rows)
                for top, rows in _even_parts(level.rows, most_rows)
                for left, columns in across
            ]
        return cls(
            np.array(levels, np.float64).reshape(-1, len(Level._fields)),
            np.array(tiles, np.int32).reshape(-1, 5),
        )

    def cropped(self, keep: Callable[[Floats, Floats], Floats]) -> "Plan":
        """The plan with only some windows of each tile.

        `keep` gets the rectangle of each tile's window corners, in pixels of the image, and the
        tiles' scales. It gives the rectangles to keep.
        """
        level, first, counts = self.tiles[:, :1], self.tiles[:, 1:3], self.tiles[:, 3:]
        steps, scales = self.steps[level], self.scales[level]
        kept = keep(np.hstack([first, first + (counts - 1) * steps]) * scales, scales[:, 0])
        places = (kept / scales - np.tile(first, 2)) / steps
        start = np.clip(np.floor(places[:, :2]), 0, counts)
        stop = np.clip(np.ceil(places[:, 2:]) + 1, 0, counts)
        tiles = np.hstack([level, first + start * steps, stop - start]).astype(np.int32)
        return Plan(self.levels, tiles[(stop > start).all(axis=1)])

    @cached_property
    def last_octave(self) -> int:
        return int(self.levels[:, 0].max(initial=0))

    @property
    def scales(self) -> Floats:
        return self.levels[:, 3]

    @property
    def steps(self) -> Array:
        return self.levels[:, 4].astype(np.int32)

    @cached_property
    def window_count(self) -> int:
        return int(self.levels[:, -2] @ self.levels[:, -1])

    def windows_of(self, tiles: Array) -> Hits:
        """Every window of some tiles, with a score of zero."""
        parts = []
        for level, x, y, columns, rows in tiles.tolist():
            down, across = np.divmod(np.arange(columns * rows, dtype=np.int32), columns)
            step = int(self.levels[level, 4])
            where = np.full_like(down, level), x + across * step, y + down * step
            parts.append(Hits(*where, np.zeros(len(down))))
        return Hits.joined(parts)


def _even_parts(total: int, most: int) -> list[tuple[int, int]]:
    if total < 1:
        return []
    size = -(-total // -(-total // most))
    return [(start, min(size, total - start)) for start in range(0, total, size)]
