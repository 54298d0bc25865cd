"""Where each tracked object is expected next: a Kalman filter with constant velocity.

A track holds the box of the whole object, also while a detection shows only a part of it.
Positions and velocities are in pixels and frames. Variances are in units of the object's size, so
the same constants suit large and small objects, and both axes share them.
"""

from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.detection.association import _motion

FIELDS = [
    ("centre", float, 2),
    ("sides", float, 2),
    ("velocity", float, 2),
    ("mean_velocity", float, 2),
    ("predicted_velocity", float, 2),  # As it was before this frame's detection.
    ("correction", float, 2),  # How far the last detection moved the object.
    ("position_variance", float),
    ("covariance", float),
    ("velocity_variance", float),
    ("unsteadiness", float),  # The mean squared difference between velocity and mean velocity.
    ("visible", float),  # The area of the last detection, as a share of the whole box.
    ("hits", np.int64),  # The frames in which it was detected.
    ("misses", np.int64),  # The frames since the last of them.
]


class Model(NamedTuple):
    """The constants of the filter. A rate is the share of a difference that one frame takes up."""

    settled_hits: int = 3  # After so many, a track's velocity and sides mean something.
    mean_frames: float = 30  # About how many frames the mean velocity covers.
    reversion: float = 0.5  # The rate at which an undetected object returns to its mean velocity.
    surprising: float = 5  # In variances: a longer move is a change of velocity, taken up at once.

    # Standard deviations, as shares of the object's size.
    box_noise: float = 0.07
    weak_box_noise: float = 0.2
    acceleration: float = 0.05
    first_velocity: float = 0.3
    largest_spread: float = 0.16
    sides_noise: float = 0.3

    # A box that keeps its shape is coming nearer or going away. One that changes it is taken to be
    # partly covered, so the track hardly shrinks with it, but grows as more comes into view.
    clear_change: float = 0.1  # Of a side, or of the ratio of the sides.
    scale_rate: float = 0.1
    covering_rate: float = 0.02
    uncovering_rate: float = 0.5
    partial_cost: float = 2.5  # The most that a short side counts against a match.


class Nearby(NamedTuple):
    """Pairs of a track and a box. Lengths are shares of the track's size."""

    rows: Array
    boxes: Array
    gaps: Floats  # Shape (N, 2): the move along each axis that puts one box within the other.
    distance: Floats  # The squared length of that move.
    shape_cost: Floats  # Twice the negative log likelihood of the box's sides.


MODEL = Model()
_LEAVING_SPEED = 0.03
_LEAVING_SHARE = 0.25


def size_of(tracks: Array) -> Floats:
    sides = tracks["sides"]
    return np.sqrt(sides[:, 0] * sides[:, 1])


def boxes_of(tracks: Array) -> Floats:
    half = tracks["sides"] / 2
    return np.hstack([tracks["centre"] - half, tracks["centre"] + half])


def spread_of(tracks: Array) -> Floats:
    """The variance of the next detection's place about the expected one."""
    largest = np.where(tracks["hits"] == 1, MODEL.first_velocity**2, MODEL.largest_spread**2)
    return np.minimum(tracks["position_variance"], largest) + MODEL.box_noise**2


def start(tracks: Array, xyxy: Floats, velocity: tuple[float, float]) -> None:
    """Fill in new tracks, with a first guess at their velocity."""
    tracks["centre"] = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    tracks["sides"] = xyxy[:, 2:] - xyxy[:, :2]
    tracks["velocity"] = tracks["mean_velocity"] = velocity
    tracks["position_variance"] = MODEL.box_noise**2
    tracks["velocity_variance"] = MODEL.first_velocity**2
    tracks["hits"] = tracks["visible"] = 1


def predict(tracks: Array) -> None:
    """Move every track on by one frame.

    An undetected object returns to its mean velocity. One on a belt thus travels on, while a head
    that was nodding stays near its place.
    """
    _motion.predict(tracks, MODEL)


def correct(tracks: Array, rows: Array, xyxy: Floats, weak: Array) -> None:
    """Update the tracks in `rows`, each with its box. Weak detections count for less.

    When an object slides behind something, or out of the frame, one edge of its box stands still
    and the centre moves at half the speed. So the move is measured at the edge that is nearer to
    its expected place. A new track expects nothing yet, and takes the edge that moves faster.
    """
    _motion.correct(tracks, rows, xyxy, weak.view(np.uint8), spread_of(tracks)[rows], MODEL)


def nearby(tracks: Array, reach: Floats, xyxy: Floats, weak: Array) -> Nearby:
    """The pairs whose gap is no longer than the track's reach.

    A small box may be a part of the object, unless it is weak, as much of the background is.
    """
    order = xyxy[:, 0].argsort().astype(np.int64, copy=False)
    reached, flags = np.maximum.accumulate(xyxy[:, 2][order]), weak.view(np.uint8)
    room = 4 * len(tracks)
    while True:
        pairs, measures = np.empty((2, room), np.int64), np.empty((4, room))
        count = _motion.find_nearby(
            tracks, reach, xyxy, flags, order, reached, MODEL, pairs, measures
        )
        if count <= room:
            break
        room = count
    pairs, measures = pairs[:, :count], measures[:, :count]
    return Nearby(pairs[0], pairs[1], measures[:2].T, measures[2], measures[3])


def has_left(tracks: Array, frame: Size) -> Array:
    """Whether each object is outside the frame, or vanished while it was crossing the edge.

    Dropping the second kind early keeps its id from an object that enters at the same place.
    """
    share_outside, outwards = at_the_edge(tracks, frame)
    leaving = outwards & (tracks["misses"] > 0)[:, None]
    beyond = share_outside > np.where(leaving, _LEAVING_SHARE, 1)
    return beyond[:, 0] | beyond[:, 1]


def is_leaving(tracks: Array, frame: Size, margin: float) -> Array:
    """For each axis: whether the box heads for an edge that is within `margin` of its side."""
    share_outside, outwards = at_the_edge(tracks, frame)
    return outwards & (share_outside > -margin)


def at_the_edge(tracks: Array, frame: Size) -> tuple[Floats, Array]:
    """For each axis: the share of the box beyond the nearer edge, and whether it heads that way.

    The share is negative for a box that is some way inside.
    """
    share_outside, outwards = np.empty((len(tracks), 2)), np.empty((len(tracks), 2), np.uint8)
    _motion.measure_edges(tracks, frame, _LEAVING_SPEED, share_outside, outwards)
    return share_outside, outwards.view(bool)
