"""Eight orientations from 0 to 180 degrees, without the trigonometry that differs between CPUs."""

from functools import cache

import numpy as np

from boostlocal.plugin import Array

ORIENTATIONS = 8

_COSINES = np.array([1, 0.92388, 0.707107, 0.382683, 0, -0.382683, -0.707107, -0.92388], np.float32)
_SINES = np.abs(np.roll(_COSINES, 4))


@cache
def votes() -> Array:
    """At [dy + 255, dx + 255], what that gradient gives to each orientation, up to 255.

    A gradient is written as a sum of steps along the two orientations on either side of it. The
    lengths of those steps are its votes.
    """
    steps = np.arange(-255, 256, dtype=np.float32)
    across = np.abs(_COSINES * steps[:, None, None] - _SINES * steps[:, None])
    # This second difference cancels for every orientation but the two nearest.
    peaks = np.roll(across, 1, axis=2) + np.roll(across, -1, axis=2) - 2 * _COSINES[1] * across
    return np.rint(peaks / (2 * _SINES[1])).clip(0, 255).astype(np.uint16)
