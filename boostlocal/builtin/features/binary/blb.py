"""Boosted Local Binaries (thesis 3.1.2): a 3 x 3 grid whose blocks may move apart and slide."""

import numpy as np

from boostlocal.builtin.features.binary import grids
from boostlocal.core.maps import GRID
from boostlocal.plugin import Array, ComparisonFeatureType, Context

_ROWS = np.array([(1, 2, 3), (8, 0, 4), (7, 6, 5)])
# For x, then y: the pairs of blocks that follow one another along that axis.
_PAIRS = [(lines[:, :-1].ravel(), lines[:, 1:].ravel()) for lines in (_ROWS, _ROWS.T)]
_FIRSTS, _SECONDS = np.triu_indices(9, 1)
_LOOSENING_PASSES = 3


def obeys_constraints(sides: Array, corners: Array) -> Array:
    """Which arrangements (count, 9, 2) are BLBs.

    No blocks overlap, neighbours keep their order, and neighbours share at least half their
    width or height.
    """
    coordinates = [np.ascontiguousarray(corners[..., axis].T) for axis in (0, 1)]
    apart = [
        np.abs(values[_FIRSTS] - values[_SECONDS]) >= sides[:, axis]
        for axis, values in enumerate(coordinates)
    ]
    valid = (apart[0] | apart[1]).all(axis=0)
    for axis, (before, after) in enumerate(_PAIRS):
        along, across = coordinates[axis], coordinates[1 - axis]
        valid &= (along[after] - along[before] >= sides[:, axis]).all(axis=0)
        valid &= (2 * np.abs(across[after] - across[before]) <= sides[:, 1 - axis]).all(axis=0)
    return valid


class BoostedLocalBinary(ComparisonFeatureType):
    """BLB: nine blocks in a loose 3 x 3 grid, on intensity, gradients or colour."""

    def __init__(self, exact: bool = False) -> None:
        self.exact = exact
        self.name = "blb-exact" if exact else "blb"

    @property
    def summary(self) -> str:
        return "BLB on exact sums of blocks of any size." if self.exact else super().summary

    def propose(self, context: Context, count: int) -> Array:
        rng = context.rng
        channels = grids.random_channels(context, count, gradients=True)
        sides = grids.random_sides(context, count, self.exact)
        spacing = grids.spacing_of(channels, sides, self.exact)
        room = np.maximum(context.region[2:], 3)
        # The gaps before and after the middle column and row; mostly narrow ones.
        spare = (room - 3 * sides)[:, None] / 2
        gaps = (rng.random((count, 2, 2)) ** 2 * (spare + 1)).clip(max=spare).astype(int)
        pitches = sides[:, None] + gaps // spacing[:, None] * spacing[:, None]
        corners = GRID * np.where(GRID < 0, pitches[:, :1], pitches[:, 1:])
        for _ in range(_LOOSENING_PASSES):
            moved = corners + _nudges(rng, spacing)
            fits = (np.ptp(moved, axis=1) + sides <= room).all(axis=1)
            corners = np.where(
                (fits & obeys_constraints(sides, moved))[:, None, None], moved, corners
            )
        return grids.place(context, channels, sides, corners, spacing)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        rng, tries = context.rng, 3 * count
        channels, sides = np.full(tries, parameters[0]), np.tile(parameters[1:3], (tries, 1))
        spacing = grids.spacing_of(channels, sides, self.exact)
        # Slide the outer or the middle lines, so that whole rows and columns stay aligned.
        slides = rng.integers(-1, 2, (tries, 3, 2)) * (rng.random((tries, 3, 2)) < 0.4)
        slides += rng.integers(-1, 2, (tries, 1, 2)) * (rng.random((tries, 1, 1)) < 0.3)
        line_moves = slides[:, GRID + 1, np.arange(2)] * spacing[:, None]
        moves = np.where(rng.random((tries, 1, 1)) < 0.5, line_moves, _nudges(rng, spacing))
        corners = parameters[3:].reshape(9, 2) + moves
        valid = obeys_constraints(sides, corners) & grids.inside(context, sides, corners)
        rows = grids.as_rows(channels, sides, corners)[valid & moves.any(axis=(1, 2))]
        distinct = {row.tobytes(): position for position, row in enumerate(rows)}
        return rows[list(distinct.values())[:count]]


def _nudges(rng: "np.random.Generator", spacing: Array) -> Array:
    """Moves (count, 9, 2) by one position, of about two coordinates in each arrangement."""
    return rng.choice([-1, 1, *[0] * 16], (len(spacing), 9, 2)) * spacing[:, None]
