"""Proposes Boosted Binary Patterns, and small changes of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boostlocal.builtin.features.bbp.patterns import Pattern
from boostlocal.builtin.features.binary import grids
from boostlocal.plugin import Array, ComparisonFeatureType, Context

_LEAST_SIDE = 2
_LOOSENING_PASSES = 3


class BoostedBinaryPattern(ComparisonFeatureType):
    """Blocks that may move apart and slide around a centre, on intensity, gradients or colour."""

    smallest_window = (3 * _LEAST_SIDE, 3 * _LEAST_SIDE)

    def __init__(self, name: str, patterns: Sequence[Pattern]) -> None:
        self.name, self.patterns = name, {pattern.size: pattern for pattern in patterns}

    @property
    def summary(self) -> str:
        sizes = " or ".join(map(str, self.patterns))
        return f"BBP: {sizes} loose blocks around a centre, on intensity, gradients or colour."

    def propose(self, context: Context, count: int) -> Array:
        room = np.maximum(context.region[2:], self.smallest_window)
        x, y = np.minimum(context.region[:2], context.window - room)
        context = replace(context, region=(x, y, *room))
        shares = context.rng.multinomial(count, np.ones(len(self.patterns)) / len(self.patterns))
        parts = zip(self.patterns.values(), shares, strict=True)
        rows = np.concatenate([_propose(pattern, context, share) for pattern, share in parts])
        return context.rng.permutation(rows)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        rng, tries = context.rng, 4 * count
        start = parameters[3:].reshape(9, 2)
        pattern = self.patterns[int((start != start[0]).any(axis=1).sum())]
        channels, sides = np.full(tries, parameters[0]), np.tile(parameters[1:3], (tries, 1))
        shifts = rng.integers(-1, 2, (tries, 1, 2)) * (rng.random((tries, 1, 1)) < 0.3)
        moves = (shifts + _nudges(rng, pattern, tries)) * _spacing(pattern, channels, sides)[
            :, None
        ]
        corners = start[: pattern.size + 1] + moves
        valid = pattern.allows(sides, corners) & grids.inside(context, sides, corners)
        rows = grids.as_rows(channels, sides, _as_nine(corners))[valid & moves.any(axis=(1, 2))]
        return rng.permutation(np.unique(rows, axis=0))[:count]


def _propose(pattern: Pattern, context: Context, count: int) -> Array:
    rng, room = context.rng, np.array(context.region[2:])
    channels = grids.random_channels(context, count, gradients=True)
    halved = replace(context, region=(0, 0, room[0] // _LEAST_SIDE, room[1] // _LEAST_SIDE))
    sides = _LEAST_SIDE * grids.random_sides(halved, count, exact=False).clip(max=32)
    spacing = _spacing(pattern, channels, sides)
    steps = spacing[:, None]
    # With the arrangements along the fastest axis, NumPy's loops are long.
    corners = (pattern.places * sides[:, None]).astype(int, order="F")

    def try_moves(moves: Array) -> None:
        moved = np.add(corners, moves, order="F")
        valid = (np.ptp(moved, axis=1) + sides <= room).all(axis=1) & pattern.allows(sides, moved)
        np.copyto(corners, moved, where=valid[:, None, None])

    # First open a gap on each side of the centre, mostly a narrow one, then slide single blocks.
    spare = (room - 3 * sides)[:, None] / 2
    gaps = (rng.random((count, 2, 2)) ** 2 * (spare + 1)).clip(max=spare).astype(int) // steps
    outwards = np.trunc(pattern.places).astype(int)
    for axis in np.eye(2, dtype=int):
        try_moves(axis * outwards * np.where(outwards < 0, gaps[:, :1], gaps[:, 1:]) * steps)
    for _ in range(_LOOSENING_PASSES):
        try_moves(_nudges(rng, pattern, count) * steps)
    return grids.place(context, channels, sides, _as_nine(np.ascontiguousarray(corners)), spacing)


def _spacing(pattern: Pattern, channels: Array, sides: Array) -> Array:
    """As for other binary features, but fine enough for blocks that lie half a side off."""
    spacing = grids.spacing_of(channels, sides, exact=False)
    return np.where((pattern.places % 1).any(axis=0), np.minimum(spacing, sides // 2), spacing)


def _nudges(rng: "np.random.Generator", pattern: Pattern, count: int) -> Array:
    """Moves by one position, of about two coordinates in each arrangement."""
    draws = rng.integers(0, 2 * pattern.size + 2, (count, pattern.size + 1, 2))
    return (draws == 0).astype(int) - (draws == 1)


def _as_nine(corners: Array) -> Array:
    """Put the unused neighbours on the centre."""
    return np.hstack([corners, corners[:, :1].repeat(9 - corners.shape[1], axis=1)])
