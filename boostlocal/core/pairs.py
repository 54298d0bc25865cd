"""The pairs of boxes that overlap, in memory that grows with their number alone."""

from typing import NamedTuple

import numpy as np

from boostlocal.core import _pairs
from boostlocal.core.arrays import Array, Floats


class Pairs(NamedTuple):
    """For each pair: a row of the first boxes, a row of the second, and how much they overlap."""

    first: Array
    second: Array
    overlap: Floats


def overlapping_pairs(
    first: Floats, second: Floats, least: float, *, of_first: bool = False
) -> Pairs:
    """The pairs of boxes (left, top, right, bottom) with an IoU of at least `least`, above 0.

    With `of_first`, the overlap is the share of the first box that lies in the second.
    """
    order = second[:, 0].argsort()
    first, second = np.ascontiguousarray(first, float), np.ascontiguousarray(second[order], float)
    starts = np.maximum.accumulate(second[:, 2]).searchsorted(first[:, 0]).astype(np.int64)
    room = 2 * len(first)
    while True:
        pairs, shares = np.empty((room, 2), np.int64), np.empty(room)
        count = _pairs.find_pairs(first, second, starts, least, of_first, pairs, shares)
        if count <= room:
            return Pairs(pairs[:count, 0], order[pairs[:count, 1]], shares[:count])
        room = count


def assign_greedily(first: Array, second: Array) -> tuple[Array, Array]:
    """Go through pairs of row numbers in order, and keep each whose members are both still free."""
    first_taken, second_taken = (np.zeros(r.max(initial=0) + 1, np.uint8) for r in (first, second))
    kept = np.zeros(len(first), np.uint8)
    _pairs.assign_greedily(first, second, first_taken, second_taken, kept)
    return first[kept.view(bool)], second[kept.view(bool)]
