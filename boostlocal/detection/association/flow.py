"""The motion that objects share, as on a belt or under a panning camera."""

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.detection.association import _motion
from boostlocal.detection.association.motion import MODEL

_TOLERANCE = 0.12  # Of an object's size: how far its velocity may be from the shared one.
_LEAST_SHARE = 0.7
_LEAST_TO_CARRY = 3


class Flow:
    """Gives new tracks their first velocity, and carries hidden objects along when it changes."""

    def __init__(self) -> None:
        self.velocity = (0.0, 0.0)

    def update(self, tracks: Array) -> None:
        """Call it once the detected tracks are corrected."""
        hidden = tracks["misses"] > 0
        seen = (tracks["hits"] >= MODEL.settled_hits) & ~hidden
        if not (count := np.count_nonzero(seen)):
            return
        velocities, predicted = tracks["velocity"], tracks["predicted_velocity"]
        now = median(velocities, seen)
        sharing = seen & are_alike(tracks, velocities, now)
        if np.count_nonzero(sharing) < _LEAST_SHARE * count:
            return
        self.velocity = now
        if np.count_nonzero(tracks["id"][sharing]) < _LEAST_TO_CARRY:
            return
        before = median(predicted, sharing)
        riding = are_alike(tracks, predicted, before)
        # Only the change is passed on, since objects may have moved alike by chance.
        for axis in range(2):
            tracks["mean_velocity"][:, axis][riding] += now[axis] - before[axis]
        if len(carried := (riding & hidden).nonzero()[0]):
            tracks["centre"][carried] += median(tracks["correction"], sharing)
            velocities[carried] = tracks["mean_velocity"][carried] = now


def median(vectors: Floats, chosen: Array) -> tuple[float, float]:
    """As np.median of the chosen rows, which takes many times as long on so few."""
    return _motion.median(vectors, chosen.view(np.uint8), np.empty(len(vectors)))


def are_alike(tracks: Array, velocities: Floats, other: tuple[float, float]) -> Array:
    """Whether each track's velocity is near `other`, given its size and its uncertainty."""
    alike = np.empty(len(tracks), np.uint8)
    _motion.mark_alike(tracks, velocities, other, _TOLERANCE, alike)
    return alike.view(bool)
