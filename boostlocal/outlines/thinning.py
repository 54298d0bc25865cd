"""Thins an oriented map to its ridges."""

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.outlines.orientations import DIRECTIONS

_NORMALS = ((0, 1), (-1, 1), (1, 0), (1, 1))


def ridges_of(oriented: Array) -> Array:
    """Which pixels are stronger than both neighbours across their strongest direction."""
    strength = oriented.sum(axis=0)
    padded, (height, width) = np.pad(strength, 1), strength.shape
    facing = (oriented.argmax(axis=0) + 1) % DIRECTIONS // 2
    ridges = np.zeros(strength.shape, bool)
    for number, (x, y) in enumerate(_NORMALS):
        ahead = padded[1 + y : 1 + y + height, 1 + x : 1 + x + width]
        behind = padded[1 - y : 1 - y + height, 1 - x : 1 - x + width]
        ridges |= (facing == number) & (strength > ahead) & (strength >= behind)
    return ridges


def centres_of(mask: Array) -> Floats:
    """The (x, y) of the middle of each pixel that is set."""
    return np.argwhere(mask)[:, ::-1].astype(np.float64) + 0.5
