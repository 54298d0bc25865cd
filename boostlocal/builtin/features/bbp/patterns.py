"""The three arrangements of blocks, and their adjacent pairs (thesis Fig. 3.11 and 3.12).

    . 1 .       . 1 .       8 1 2
    4 0 2       6 0 2       7 0 3
    . 3 .       5 4 3       6 5 4

Block 0 is the centre. In BBP-6 the side columns hold two blocks, each half a block off the centre.
"""

from collections.abc import Sequence

import numpy as np

from boostlocal.plugin import Array

Pairs = Sequence[tuple[int, int]]


class Pattern:
    """A centre with `size` blocks around it, clockwise from the top.

    Parameters
    ----------
    places
        Where the surrounding blocks lie in the tightest arrangement, in block sides.
    beside, above
        Adjacent pairs whose first block is left of, or above, the second.
    overlap
        The share of their height, or width, that the blocks of a pair must have in common.
    """

    def __init__(
        self, places: Sequence[tuple[float, float]], beside: Pairs, above: Pairs, overlap: float
    ) -> None:
        self.size, self.overlap = len(places), overlap
        self.places = np.array([(0, 0), *places], float)
        self.pairs = [np.array(pairs).T for pairs in (beside, above)]
        self._firsts, self._seconds = np.triu_indices(self.size + 1, 1)

    def allows(self, sides: Array, corners: Array) -> Array:
        """Which arrangements (count, size + 1, 2) keep their blocks apart and pairs adjacent."""
        x, y = np.ascontiguousarray(corners.T, np.int16)  # Narrow numbers compare faster.
        width, height = np.ascontiguousarray(sides.T, np.int16)
        valid = (
            (np.abs(x[self._firsts] - x[self._seconds]) >= width)
            | (np.abs(y[self._firsts] - y[self._seconds]) >= height)
        ).all(axis=0)
        axes = ((x, y, width, height), (y, x, height, width))
        for (first, second), (along, across, length, breadth) in zip(self.pairs, axes, strict=True):
            shared = breadth - np.abs(across[second] - across[first])
            in_order = along[second] - along[first] >= length
            valid &= (in_order & (shared >= self.overlap * breadth)).all(axis=0)
        return valid


PATTERNS = (
    Pattern(
        [(0, -1), (1, 0), (0, 1), (-1, 0)],
        beside=[(4, 0), (0, 2)],
        above=[(1, 0), (0, 3)],
        overlap=0.5,
    ),
    Pattern(
        [(0, -1), (1, -0.5), (1, 0.5), (0, 1), (-1, 0.5), (-1, -0.5)],
        beside=[(6, 0), (5, 0), (0, 2), (0, 3), (6, 1), (1, 2), (5, 4), (4, 3)],
        above=[(1, 0), (0, 4), (2, 3), (6, 5)],
        overlap=0.25,
    ),
    Pattern(
        [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)],
        beside=[(7, 0), (0, 3), (8, 1), (1, 2), (6, 5), (5, 4)],
        above=[(1, 0), (0, 5), (8, 7), (7, 6), (2, 3), (3, 4)],
        overlap=0.5,
    ),
)
