"""Where each tracked object is expected next: a Kalman filter with constant velocity.

Positions and velocities are in pixels and frames. Variances are in units of the object's size, so
the same constants suit large and small objects, and both axes share them.
"""

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size

FIELDS = [
    ("centre", float, 2),
    ("sides", float, 2),
    ("velocity", float, 2),
    ("mean_velocity", float, 2),
    ("position_variance", float),
    ("covariance", float),
    ("velocity_variance", float),
    ("unsteadiness", float),  # The mean squared difference between the two velocities.
    ("hits", np.int64),  # The frames in which it was detected.
    ("misses", np.int64),  # The frames since the last of them.
]
SETTLED_HITS = 3  # After so many, a track's velocity means something.

# Standard deviations, as shares of the object's size.
_BOX_NOISE = 0.07
_WEAK_BOX_NOISE = 0.2
_ACCELERATION = 0.05
_FIRST_VELOCITY = 0.3
_LARGEST_SPREAD = 0.16

_SURPRISE = 5  # In variances.
_SIDES_RATE = 0.2
_MEAN_FRAMES = 30
_REVERSION = 0.5
_LEAVING_SPEED = 0.03
_LEAVING_SHARE = 0.25


def size_of(tracks: Array) -> Floats:
    sides = tracks["sides"]
    return np.sqrt(sides[:, 0] * sides[:, 1])


def spread_of(tracks: Array) -> Floats:
    """The variance of the next detection's centre about the expected one."""
    largest = np.where(tracks["hits"] == 1, _FIRST_VELOCITY**2, _LARGEST_SPREAD**2)
    return np.minimum(tracks["position_variance"], largest) + _BOX_NOISE**2


def start(tracks: Array, xyxy: Floats, velocity: Floats) -> None:
    """Fill in new tracks, with a first guess at their velocity."""
    tracks["centre"] = centres_of(xyxy)
    tracks["sides"] = sides_of(xyxy)
    tracks["velocity"] = tracks["mean_velocity"] = velocity
    tracks["position_variance"] = _BOX_NOISE**2
    tracks["velocity_variance"] = _FIRST_VELOCITY**2
    tracks["hits"] = 1


def predict(tracks: Array) -> None:
    """Move every track on by one frame."""
    # An undetected object returns to its mean velocity. One on a belt thus travels on, while a
    # head that was nodding stays near its place.
    velocity = tracks["velocity"]
    reversion = _REVERSION * (tracks["misses"] > 0)
    velocity += reversion[:, None] * (tracks["mean_velocity"] - velocity)
    tracks["centre"] += velocity
    tracks["position_variance"] += 2 * tracks["covariance"] + tracks["velocity_variance"]
    tracks["covariance"] += tracks["velocity_variance"]
    tracks["velocity_variance"] += _ACCELERATION**2
    tracks["misses"] += 1


def correct(tracks: Array, xyxy: Floats, weak: Array) -> None:
    """Update each track with the box in which it was detected. Weak detections count for less."""
    settled = tracks["hits"] >= SETTLED_HITS
    innovation, growth = centres_of(xyxy) - tracks["centre"], sides_of(xyxy) - tracks["sides"]
    # An object that slides behind something, or out of the frame, seems to shrink and slow down.
    # So as much of a move as a change of size could explain is not taken for a move.
    explained = np.abs(growth) * (0.5 * settled)[:, None]
    innovation -= np.minimum(np.maximum(innovation, -explained), explained)
    # A move far beyond the expected spread is a change of velocity, which is taken up at once.
    squared_size = size_of(tracks) ** 2
    surprise = squared_length(innovation) / squared_size - _SURPRISE * spread_of(tracks)
    surprise = np.maximum(surprise, 0) * (tracks["misses"] == 1)
    for name in ("position_variance", "covariance", "velocity_variance"):
        tracks[name] += surprise
    total = tracks["position_variance"] + np.where(weak, _WEAK_BOX_NOISE**2, _BOX_NOISE**2)
    position_gain, velocity_gain = tracks["position_variance"] / total, tracks["covariance"] / total
    tracks["centre"] += position_gain[:, None] * innovation
    tracks["velocity"] += velocity_gain[:, None] * innovation
    tracks["velocity_variance"] -= velocity_gain * tracks["covariance"]
    tracks["covariance"] *= 1 - position_gain
    tracks["position_variance"] *= 1 - position_gain
    tracks["sides"] += (_SIDES_RATE * ~weak)[:, None] * growth
    # The first velocities are the least certain, so they fade faster than in a plain mean.
    rate = np.maximum(2 / (tracks["hits"] + 1), 1 / _MEAN_FRAMES)
    departure = tracks["velocity"] - tracks["mean_velocity"]
    tracks["mean_velocity"] += rate[:, None] * departure
    squared = squared_length(departure) / squared_size * settled
    tracks["unsteadiness"] += rate * (squared - tracks["unsteadiness"])
    tracks["hits"] += 1
    tracks["misses"] = 0


def has_left(tracks: Array, frame: Size) -> Array:
    """Whether each object is outside the frame, or vanished while it was crossing the edge.

    Dropping the second kind early keeps its id from an object that enters at the same place.
    """
    share_outside, outwards = at_the_edge(tracks, frame)
    leaving = outwards & (tracks["misses"] > 0)[:, None]
    beyond = share_outside > np.where(leaving, _LEAVING_SHARE, 1)
    return beyond[:, 0] | beyond[:, 1]


def at_the_edge(tracks: Array, frame: Size) -> tuple[Floats, Array]:
    """For each axis: the share of the box beyond the nearer edge, and whether it heads that way.

    The share is negative for a box that is some way inside.
    """
    half, sides = np.array(frame) / 2, tracks["sides"]
    offset = tracks["centre"] - half
    outwards = np.sign(offset) * tracks["mean_velocity"] > _LEAVING_SPEED * sides
    return (np.abs(offset) - half) / sides + 0.5, outwards


def centres_of(xyxy: Floats) -> Floats:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def sides_of(xyxy: Floats) -> Floats:
    return xyxy[:, 2:] - xyxy[:, :2]


def squared_length(vectors: Floats) -> Floats:
    return vectors[:, 0] ** 2 + vectors[:, 1] ** 2
