"""The shortest circular path through an oriented map that visits all four sides of a box."""

import math

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.outlines import _paths
from boostlocal.outlines.orientations import blurred, direction_of

_STEPS = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if math.gcd(x, y) == 1])
_LENGTHS = np.rint(12 * np.sqrt((_STEPS**2).sum(axis=1)))
MOVES = np.column_stack([_STEPS, direction_of(_STEPS), _LENGTHS]).astype(np.int32)

_LEAST_COST = 16
_FAINT = 0.02  # A line with this share of the strongest costs half as much as a blank pixel.
_BARRIER_COST = 20_000
_SIDE_COST = 500_000  # Of a squared gap to a side, in the box's size, for each pixel of that size.
_SIDE_SLACK, _WIDEST_GAP = 0.04, 0.3
_INTERIOR_BLURS = 40
_LONGEST_SPUR = 20
# A leg leads from the top, right, bottom or left side to the next. Its barrier, a diagonal ray
# from inside the object, points away from both.
_BARRIERS = ((-1, 1), (-1, -1), (1, -1), (1, 1))


def shortest_circular_path(oriented: Array, box: Floats) -> Floats:
    """The corners of a curve that keeps to strong lines, and touches each side of the box.

    Going out and back along one line would be cheapest, so barriers make it circle the object.
    """
    strength = oriented.max(axis=0)
    evidence = np.minimum(oriented / max(np.quantile(strength, 0.99, method="lower"), 1e-30), 1)
    costs = (_LEAST_COST * (1 + _FAINT) / (_FAINT + evidence)).astype(np.int32)
    y, x = np.indices(strength.shape) + 0.5
    size = math.sqrt(box[2] * box[3])
    gaps = np.array([y - box[1], box[0] + box[2] - x, box[1] + box[3] - y, x - box[0]])
    gaps = (gaps / size + _SIDE_SLACK).clip(0, _WIDEST_GAP)
    penalties = (_SIDE_COST * size * gaps**2).astype(np.int32)
    interior = _interior_point(evidence.max(axis=0))
    across, down = x - interior[0], y - interior[1]
    barriers = [
        (abs(a * across - b * down) <= 2) & (a * across + b * down >= 0) for a, b in _BARRIERS
    ]

    # Go round twice and keep the middle lap: far from both free ends, it closes on itself.
    totals, legs = penalties[0].copy(), []
    for leg in range(8):
        legs.append(np.full(totals.shape, -1, np.int8))
        blocked = np.where(barriers[leg % 4], np.int32(_BARRIER_COST), costs)
        _paths.relax(blocked, MOVES, totals, legs[-1])
        totals += penalties[(leg + 1) % 4] - totals.min()
    place, corners = _place_of_least(totals), []
    for leg in range(7, 1, -1):
        while (move := legs[leg][place[1], place[0]]) >= 0:
            place = place - _STEPS[move]
            if leg < 6:
                corners.append(place)
    return _without_spurs(np.reshape(corners[::-1], (-1, 2))) + 0.5


def _without_spurs(ring: Array) -> Array:
    """Drop the short trips out and back by which a curve reaches a side that the object misses."""
    kept = np.ones(len(ring), bool)
    for span in range(2, min(_LONGEST_SPUR, len(ring) // 4)):
        returns = (ring == np.roll(ring, -span, axis=0)).all(axis=1)
        for step in range(span):
            kept &= ~np.roll(returns, step + 1)
    return ring[kept]


def _interior_point(strength: Array) -> Floats:
    """The middle of a wide, blank area that has lines on all four sides."""
    bounds = [
        np.rot90(np.maximum.accumulate(np.rot90(strength, turns)), -turns) for turns in range(4)
    ]
    enclosure = blurred(np.min(bounds, axis=0) - strength, _INTERIOR_BLURS)
    return _place_of_least(-enclosure) + 0.5


def _place_of_least(values: Array) -> Array:
    """The (x, y) of the first pixel with the least value."""
    return np.array(divmod(values.argmin(), values.shape[1])[::-1])
