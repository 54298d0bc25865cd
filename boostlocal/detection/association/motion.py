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
    ("misses", np.int64),  # The frames since then.
]

# Standard deviations, as shares of the object's size.
_BOX_NOISE = 0.1
_ACCELERATION = 0.03
_FIRST_VELOCITY = 0.3
_LARGEST_SPREAD = 0.25

_SIDES_RATE = 0.3
_MEAN_FRAMES = 30
_REVERSION = 0.2
_SETTLED_HITS = 3
_FLOW_TOLERANCE = 0.12


def size_of(tracks: Array) -> Floats:
    sides = tracks["sides"]
    return np.sqrt(sides[:, 0] * sides[:, 1])


def spread_of(tracks: Array) -> Floats:
    """The variance of the next detection's centre about the expected one."""
    largest = np.where(tracks["hits"] == 1, _FIRST_VELOCITY**2, _LARGEST_SPREAD**2)
    return np.minimum(tracks["position_variance"], largest) + _BOX_NOISE**2


def start(tracks: Array, xyxy: Floats, flow: Floats) -> None:
    """Fill in new tracks, which are first taken to move at the velocity `flow`."""
    tracks["centre"] = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    tracks["sides"] = xyxy[:, 2:] - xyxy[:, :2]
    tracks["velocity"] = tracks["mean_velocity"] = flow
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


def correct(tracks: Array, xyxy: Floats, frame: Size) -> None:
    """Update each track with the box in which it was detected."""
    xyxy = _unclipped(xyxy, tracks["sides"], frame)
    innovation = (xyxy[:, :2] + xyxy[:, 2:]) / 2 - tracks["centre"]
    total = tracks["position_variance"] + _BOX_NOISE**2
    position_gain, velocity_gain = tracks["position_variance"] / total, tracks["covariance"] / total
    tracks["centre"] += position_gain[:, None] * innovation
    tracks["velocity"] += velocity_gain[:, None] * innovation
    tracks["velocity_variance"] -= velocity_gain * tracks["covariance"]
    tracks["covariance"] *= 1 - position_gain
    tracks["position_variance"] *= 1 - position_gain
    tracks["sides"] += _SIDES_RATE * (xyxy[:, 2:] - xyxy[:, :2] - tracks["sides"])
    # The first velocities are the least certain, so they fade faster than in a plain mean.
    rate = np.maximum(2 / (tracks["hits"] + 1), 1 / _MEAN_FRAMES)
    departure = tracks["velocity"] - tracks["mean_velocity"]
    tracks["mean_velocity"] += rate[:, None] * departure
    squared = squared_length(departure) / size_of(tracks) ** 2 * (tracks["hits"] > _SETTLED_HITS)
    tracks["unsteadiness"] += rate * (squared - tracks["unsteadiness"])
    tracks["hits"] += 1
    tracks["misses"] = 0


def common_velocity(tracks: Array) -> Floats | None:
    """The velocity that most of the detected objects share, as on a belt or under a panning camera.

    None if they share none.
    """
    settled = (tracks["hits"] >= _SETTLED_HITS) & (tracks["misses"] == 0)
    velocities = tracks["velocity"][settled]
    if not len(velocities):
        return None
    ordered = np.sort(velocities, axis=0)
    median = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    near = squared_length(velocities - median) < (_FLOW_TOLERANCE * size_of(tracks)[settled]) ** 2
    return median if near.mean() > 0.7 else None


def has_left(tracks: Array, frame: Size) -> Array:
    """Whether each object is expected wholly outside the frame."""
    half = np.array(frame) / 2
    return (np.abs(tracks["centre"] - half) > half + tracks["sides"] / 2).any(axis=1)


def squared_length(vectors: Floats) -> Floats:
    return vectors[:, 0] ** 2 + vectors[:, 1] ** 2


def _unclipped(xyxy: Floats, sides: Floats, frame: Size) -> Floats:
    """Extend boxes that the frame's edge cuts to their objects' known sides.

    Otherwise an object that is leaving would seem to shrink and slow down.
    """
    low, high = xyxy[:, :2], xyxy[:, 2:]
    whole_low = np.where(low <= 0, np.minimum(low, high - sides), low)
    whole_high = np.where(high >= frame, np.maximum(high, low + sides), high)
    return np.concatenate([whole_low, whole_high], axis=1)
