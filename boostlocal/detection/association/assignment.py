"""Decides which detection continues which track."""

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.core.boxes import sides
from boostlocal.core.pairs import assign_greedily, overlapping_pairs
from boostlocal.detection.association.motion import boxes_of, is_leaving, nearby, size_of, spread_of

# A cost is twice a negative log likelihood, so 9 is three standard deviations.
_LARGEST_COST = 14.0
_WEAK_COST = 5.0
_OTHER_LABEL_COST = 6.0
_JOLT_COST = 11.0
_TENTATIVE_COST = 3.0
_JOLTED_SHARE = 0.3
_PARTLY_VISIBLE = 0.85  # Of an object's area.
_LONG_LOST = 30  # Frames.
_LEAST_PART = 0.5  # Of an object's width, or else of its height.
_INSIDE = 0.6  # Of a detection's area.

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
    spread = spread_of(tracks)
    reach = np.maximum(np.sqrt(_LARGEST_COST * spread), _JOLT_REACH)
    rows, found, gaps, distance, shape_cost = nearby(tracks, reach, xyxy, weak)
    spread, weak = spread[rows], weak[found]
    cost = distance / spread
    recent = tracks["misses"] == 1
    if _were_jolted(recent, rows[cost < _JOLT_COST]):
        near = recent[rows] & (distance < _JOLT_REACH**2)
        cost[near] = np.minimum(cost, _JOLT_COST + distance)[near]
    cost += shape_cost + _WEAK_COST * weak
    cost += _OTHER_LABEL_COST * (class_ids[found] != tracks["class_id"][rows])
    # Weak detections lie all over the background, and would lead a lost track away.
    plausible = (cost <= _LARGEST_COST) & ~(weak & (distance > _WEAK_REACH**2))
    # Any flicker nearby would fit a long-lost track, so it waits for `reidentify` instead.
    in_place = (distance <= _WEAK_REACH**2) & ~weak
    plausible &= in_place | (tracks["misses"][rows] <= _LONG_LOST)
    # A cover shortens an object one way. A box that is far smaller both ways is something else.
    spans = sides(xyxy).take(found, axis=0) >= _LEAST_PART * tracks["sides"].take(rows, axis=0)
    plausible &= spans[:, 0] | spans[:, 1]
    # An object that is leaving keeps to its lane. What turns up beside that lane is coming in.
    beside = is_leaving(tracks, frame, _EDGE_REACH).take(rows, axis=0) & (gaps[:, ::-1] > _LANE)
    plausible &= ~(beside[:, 0] | beside[:, 1])
    # Where tracks compete, one that is sure of its place beats one that could be anywhere near.
    cost += 2 * np.log(spread) + _TENTATIVE_COST * (tracks["id"][rows] == 0)
    return _cheapest(rows, found, cost, plausible)


def reidentify(lost: Array, new: Array) -> tuple[Array, Array]:
    """The rows of lost tracks, and of newly confirmed ones that are the same objects.

    This looks further than `assign`, the more so for an object that moved unsteadily. It can
    afford to, as a confirmed track is no flicker, and has a velocity to compare.
    """
    unsteadiness = np.sqrt(lost["unsteadiness"])
    reach = np.minimum(_LEAST_REACH + unsteadiness * lost["since_strong"], _LARGEST_REACH)
    rows, others, _, distance, cost = nearby(lost, reach, boxes_of(new), np.zeros(len(new), bool))
    old, new = lost.take(rows), new.take(others)
    variance = (new["velocity_variance"] + old["unsteadiness"]) * size_of(old) ** 2
    cost += np.square(new["velocity"] - old["mean_velocity"]).sum(axis=1) / variance
    plausible = (cost <= _LARGEST_COST / 2) & (old["class_id"] == new["class_id"])
    plausible &= old["since_strong"] >= new["hits"]  # Otherwise both were seen at once.
    return _cheapest(rows, others, cost + _LARGEST_COST * distance / reach[rows] ** 2, plausible)


def other_parts(tracks: Array, xyxy: Floats, class_ids: Array) -> Array:
    """The rows of the boxes that lie in the unseen part of an object that is partly visible.

    An object behind a post shows on both sides of it, and only one side continues its track.
    """
    partial = (tracks["visible"] < _PARTLY_VISIBLE) & (tracks["misses"] == 0) & (tracks["id"] > 0)
    if not partial.any():
        return np.zeros(0, np.int64)
    tracks = tracks.compress(partial)
    found, rows, _ = overlapping_pairs(xyxy, boxes_of(tracks), _INSIDE, of_first=True)
    return found[class_ids[found] == tracks["class_id"][rows]]


def _were_jolted(recent: Array, explained: Array) -> bool:
    """Whether many of the objects of the last frame are not where expected, as when a belt stops.

    A few absences are ordinary misses, and looking further for them would only find flickers.
    """
    absent = recent.copy()
    absent[explained] = False
    return bool(np.count_nonzero(absent) >= _JOLTED_SHARE * np.count_nonzero(recent))


def _cheapest(first: Array, second: Array, cost: Floats, plausible: Array) -> tuple[Array, Array]:
    order = cost.argsort(kind="stable")
    order = order[plausible[order]]
    return assign_greedily(first[order], second[order])
