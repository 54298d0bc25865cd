"""Decides which detection continues which track."""

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.core.pairs import assign_greedily, overlapping_pairs
from boostlocal.detection.association.motion import (
    at_the_edge,
    centres_of,
    sides_of,
    size_of,
    spread_of,
    squared_length,
)

# A cost is twice a negative log likelihood, so 9 is three standard deviations.
_LARGEST_COST = 14.0
_WEAK_COST = 5.0
_OTHER_LABEL_COST = 6.0
_JOLT_COST = 11.0
_TENTATIVE_COST = 3.0
_JOLTED_SHARE = 0.3
_SIDES_NOISE = 0.3  # The standard deviation of the logarithm of a box's side.

# How far from its expected place an object may turn up, as shares of its size.
_JOLT_REACH = 0.8
_WEAK_REACH = 0.3
_LANE = 0.2
_EDGE_REACH = 0.3
_LEAST_REACH = 0.9
_LARGEST_REACH = 2.5


def assign(
    tracks: Array, xyxy: Floats, class_ids: Array, weak: Array, frame: Size
) -> tuple[Array, Array]:
    """The rows of tracks and of detections that belong together.

    Pairs are judged by distance and shape, since the boxes of a fast object need not overlap.
    """
    spread, size = spread_of(tracks), size_of(tracks)
    reach = np.maximum(np.sqrt(_LARGEST_COST * spread), _JOLT_REACH)
    rows, found = _within(tracks["centre"], size * reach, xyxy)
    boxes, spread = xyxy[found], spread[rows]
    offsets = centres_of(boxes) - tracks["centre"][rows]
    distance = squared_length(offsets) / size[rows] ** 2
    cost = distance / spread
    recent = tracks["misses"] == 1
    if _were_jolted(recent, rows[cost < _JOLT_COST]):
        near = recent[rows] & (distance < _JOLT_REACH**2)
        cost[near] = np.minimum(cost, _JOLT_COST + distance)[near]
    cost += _shape_cost(sides_of(boxes), tracks["sides"][rows])
    cost += _WEAK_COST * weak[found]
    cost += _OTHER_LABEL_COST * (class_ids[found] != tracks["class_id"][rows])
    # Weak detections lie all over the background, and would lead a lost track away.
    plausible = (cost <= _LARGEST_COST) & ~(weak[found] & (distance > _WEAK_REACH**2))
    # An object that is leaving keeps to its lane. What turns up beside that lane is coming in.
    share_outside, outwards = at_the_edge(tracks, frame)
    leaving = (outwards & (share_outside > -_EDGE_REACH))[rows]
    plausible &= ~(leaving & (np.abs(offsets[:, ::-1]) > _LANE * size[rows, None])).any(axis=1)
    # Where tracks compete, one that is sure of its place beats one that could be anywhere near.
    cost += 2 * np.log(spread) + _TENTATIVE_COST * (tracks["id"][rows] == 0)
    return _cheapest(rows, found, cost, plausible)


def reidentify(lost: Array, new: Array) -> tuple[Array, Array]:
    """The rows of lost tracks, and of newly confirmed ones that are the same objects.

    This looks further than `assign`, the more so for an object that moved unsteadily. It can
    afford to, as a confirmed track is no flicker, and has a velocity to compare.
    """
    size, unsteadiness = size_of(lost), np.sqrt(lost["unsteadiness"])
    reach = size * np.minimum(_LEAST_REACH + unsteadiness * lost["since_strong"], _LARGEST_REACH)
    corners = np.hstack([new["centre"] - new["sides"] / 2, new["centre"] + new["sides"] / 2])
    rows, others = _within(lost["centre"], reach, corners)
    old, new = lost[rows], new[others]
    distance = squared_length(new["centre"] - old["centre"]) / reach[rows] ** 2
    variance = (new["velocity_variance"] + old["unsteadiness"]) * size[rows] ** 2
    cost = _shape_cost(new["sides"], old["sides"])
    cost += squared_length(new["velocity"] - old["mean_velocity"]) / variance
    plausible = (distance <= 1) & (cost <= _LARGEST_COST / 2) & (old["class_id"] == new["class_id"])
    plausible &= old["since_strong"] >= new["hits"]  # Otherwise both were seen at once.
    return _cheapest(rows, others, cost + _LARGEST_COST * distance, plausible)


def _were_jolted(recent: Array, explained: Array) -> bool:
    """Whether many of the objects of the last frame are not where expected, as when a belt stops.

    A few absences are ordinary misses, and looking further for them would only find flickers.
    """
    absent = recent.copy()
    absent[explained] = False
    return bool(absent.sum() >= _JOLTED_SHARE * recent.sum())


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
