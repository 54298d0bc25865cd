"""The motion that objects share, as on a belt or under a panning camera."""

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.detection.association.motion import SETTLED_HITS, size_of, squared_length

_TOLERANCE = 0.12  # Of an object's size: how far its velocity may be from the shared one.
_LEAST_SHARE = 0.7
_LEAST_TO_CARRY = 3


class Flow:
    """Gives new tracks their first velocity, and carries hidden objects along when it changes."""

    def __init__(self) -> None:
        self.velocity = np.zeros(2)

    def update(self, tracks: Array, predicted: Array) -> None:
        """Call it once the detected tracks are corrected, with a copy of all from before that."""
        hidden = tracks["misses"] > 0
        tolerance = (_TOLERANCE**2 + tracks["velocity_variance"]) * size_of(tracks) ** 2
        seen = np.flatnonzero((tracks["hits"] >= SETTLED_HITS) & ~hidden)
        if not len(seen):
            return
        velocities = tracks["velocity"][seen]
        median = _median(velocities)
        sharing = seen[squared_length(velocities - median) < tolerance[seen]]
        if len(sharing) < _LEAST_SHARE * len(seen):
            return
        self.velocity = median
        if np.count_nonzero(tracks["id"][sharing]) < _LEAST_TO_CARRY:
            return
        before = _median(predicted["velocity"][sharing])
        riding = squared_length(predicted["velocity"] - before) < tolerance
        # Only the change is passed on, since objects may have moved alike by chance.
        tracks["mean_velocity"][riding] += median - before
        if (carried := riding & hidden).any():
            corrections = tracks["centre"][sharing] - predicted["centre"][sharing]
            tracks["centre"][carried] += _median(corrections)
            tracks["velocity"][carried] = tracks["mean_velocity"][carried] = median


def _median(vectors: Floats) -> Floats:
    """As np.median along the rows, which takes several times as long on so few."""
    ordered = np.sort(vectors, axis=0)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
