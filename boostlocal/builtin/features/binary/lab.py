"""Local Assembled Binaries (thesis Eq. 3.2)."""

import numpy as np

from boostlocal.builtin.features.binary import grids
from boostlocal.core.maps import GRID
from boostlocal.plugin import Array, ComparisonFeatureType, Context


class LocalAssembledBinary(ComparisonFeatureType):
    """LAB: a tight 3 x 3 grid of blocks."""

    def __init__(self, exact: bool = False) -> None:
        self.exact = exact
        self.name = "lab-exact" if exact else "lab"

    @property
    def summary(self) -> str:
        return "LAB on exact sums of blocks of any size." if self.exact else super().summary

    def propose(self, context: Context, count: int) -> Array:
        channels = grids.random_channels(context, count, gradients=False)
        sides = self._sides(context, count)
        spacing = grids.spacing_of(channels, sides, self.exact)
        return grids.place(context, channels, sides, GRID * sides[:, None], spacing)

    def neighbours(self, parameters: Array, context: Context, count: int) -> Array:
        channels, sides = np.full(8, parameters[0]), np.tile(parameters[1:3], (8, 1))
        moves = GRID[1:] * grids.spacing_of(channels, sides, self.exact)
        corners = parameters[3:].reshape(9, 2) + moves[:, None]
        return grids.as_rows(channels, sides, corners)[grids.inside(context, sides, corners)][
            :count
        ]

    def _sides(self, context: Context, count: int) -> Array:
        return grids.random_sides(context, count, self.exact)
