"""Decides which detection continues which track."""

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.core.pairs import assign_greedily, overlapping_pairs
from boostlocal.detection.association.motion import size_of, spread_of, squared_length

# A cost is twice a negative log likelihood, so 9 is three standard deviations.
_LARGEST_COST = 14.0
_WEAK_COST = 5.0
_OTHER_LABEL_COST = 6.0
_TENTATIVE_COST = 3.0
_SIDES_NOISE = 0.3  # The standard deviation of the logarithm of a box's side.

# How far from its expected place a lost object may turn up, as shares of its size.
_LEAST_REACH = 0.6
_LARGEST_REACH = 2.5
_OTHER_VELOCITY = 0.15


def assign(tracks: Array, xyxy: Floats, class_ids: Array, weak: Array) -> tuple[Array, Array]:
    """The rows of tracks and of detections that belong together.

    Pairs are judged by distance and shape, since the boxes of a fast object need not overlap.
    """
    spread, size = spread_of(tracks), size_of(tracks)
    rows, found = _within(tracks["centre"], size * np.sqrt(_LARGEST_COST * spread), xyxy)
    boxes, spread = xyxy[found], spread[rows]
    offsets = (boxes[:, :2] + boxes[:, 2:]) / 2 - tracks["centre"][rows]
    cost = squared_length(offsets) / (spread * size[rows] ** 2)
    cost += _shape_cost(boxes[:, 2:] - boxes[:, :2], tracks["sides"][rows])
    cost += _WEAK_COST * weak[found]
    cost += _OTHER_LABEL_COST * (class_ids[found] != tracks["class_id"][rows])
    plausible = cost <= _LARGEST_COST
    # Where tracks compete, one that is sure of its place beats one that could be anywhere near.
    cost += 2 * np.log(spread) + _TENTATIVE_COST * (tracks["id"][rows] == 0)
    return _cheapest(rows, found, cost, plausible)


def reidentify(lost: Array, new: Array) -> tuple[Array, Array]:
    """The rows of lost tracks, and of newly confirmed ones that are the same objects.

    This looks further than `assign`, the more so for an object that moved unsteadily. It can
    afford to, as a confirmed track is no flicker, and has a velocity to compare.
    """
    size, unsteadiness = size_of(lost), np.sqrt(lost["unsteadiness"])
    reach = size * np.minimum(_LEAST_REACH + unsteadiness * lost["misses"], _LARGEST_REACH)
    corners = np.hstack([new["centre"] - new["sides"] / 2, new["centre"] + new["sides"] / 2])
    rows, others = _within(lost["centre"], reach, corners)
    old, new = lost[rows], new[others]
    distance = squared_length(new["centre"] - old["centre"]) / reach[rows] ** 2
    tolerance = size * (_OTHER_VELOCITY + unsteadiness)
    cost = _shape_cost(new["sides"], old["sides"])
    cost += squared_length(new["velocity"] - old["velocity"]) / tolerance[rows] ** 2
    plausible = (distance <= 1) & (cost <= _LARGEST_COST / 2) & (old["class_id"] == new["class_id"])
    plausible &= old["misses"] >= new["hits"]  # Otherwise both were seen at once.
    return _cheapest(rows, others, cost + _LARGEST_COST * distance, plausible)


def _within(centres: Floats, radii: Floats, xyxy: Floats) -> tuple[Array, Array]:
    """The pairs of a circle and a box that reaches into the square around the circle."""
    squares = np.concatenate([centres - radii[:, None], centres + radii[:, None]], axis=1)
    return overlapping_pairs(squares, xyxy, 0)[:2]


def _shape_cost(sides: Floats, expected: Floats) -> Floats:
    return squared_length(np.log(sides / expected)) / _SIDES_NOISE**2


def _cheapest(first: Array, second: Array, cost: Floats, plausible: Array) -> tuple[Array, Array]:
    order = cost.argsort(kind="stable")
    order = order[plausible[order]]
    return assign_greedily(first[order], second[order])
