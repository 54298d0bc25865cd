"""Two ways from a directed map to lines one point wide: its ridges, and its best closed curve."""

import math

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.detection.directions import DIRECTIONS, direction_of, unit_vectors

_RAYS = 96
_RADII = np.arange(12, 60) / 40  # 1 is the ellipse that fills the box.
_JUMPS = np.arange(-5, 6)  # Between the radii of neighbouring rays.
_EVIDENCE_WEIGHT = 5.0
_STRAY_COST = 10.0  # Of the squared distance from the ellipse.
_JUMP_COST = 0.1  # Of a squared jump.

_RIM = unit_vectors(np.arange(_RAYS) * 2 * math.pi / _RAYS)
_SOURCES = (np.arange(len(_RADII))[:, None] + _JUMPS).clip(0, len(_RADII) - 1)
_NORMALS = ((0, 1), (-1, 1), (1, 0), (1, 1))


def ridges_of(directed: Array) -> Array:
    """Which pixels are stronger than both neighbours across their strongest direction."""
    strength = directed.sum(axis=0)
    padded, (height, width) = np.pad(strength, 1), strength.shape
    facing = (directed.argmax(axis=0) + 1) % DIRECTIONS // 2
    ridges = np.zeros(strength.shape, bool)
    for number, (x, y) in enumerate(_NORMALS):
        ahead = padded[1 + y : 1 + y + height, 1 + x : 1 + x + width]
        behind = padded[1 - y : 1 - y + height, 1 - x : 1 - x + width]
        ridges |= (facing == number) & (strength > ahead) & (strength >= behind)
    return ridges


class Tracer:
    """Finds closed curves around one box (x, y, width, height) in maps.

    A curve crosses each ray from the box's centre once. It gains by the evidence along it, and
    pays for jumps and for straying from the ellipse that fills the box.
    """

    def __init__(self, box: Floats) -> None:
        self._points = box[:2] + box[2:] / 2 * (1 + _RIM[:, None] * _RADII[:, None])
        starts, ends = np.roll(self._points, 1, axis=0)[:, _SOURCES], self._points[:, :, None]
        self._directions = direction_of(ends - starts)
        self._middles = np.floor((starts + ends) / 2).astype(int)

    def gains_in(self, directed: Array) -> Array:
        """The evidence for each step (rays, radii, jumps), as a share of the best on its ray."""
        (x, y), (_, height, width) = np.moveaxis(self._middles, -1, 0), directed.shape
        gains = directed[self._directions, y.clip(0, height - 1), x.clip(0, width - 1)]
        gains *= (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return gains / np.maximum(gains.max(axis=(1, 2), keepdims=True), 1e-6)

    def trace(self, gains: Array) -> Floats:
        """The corners (rays, 2) of the best curve, by dynamic programming."""
        costs = _STRAY_COST * (_RADII[:, None] - 1) ** 2 + _JUMP_COST * _JUMPS**2
        worths, radii = _EVIDENCE_WEIGHT * gains - costs, np.arange(len(_RADII))
        totals, came_from = np.zeros(len(radii)), []
        # Of two laps, the middle one has forgotten where they began and ended, so it closes.
        for ray in range(-_RAYS // 2, _RAYS + _RAYS // 2):
            options = totals[_SOURCES] + worths[ray % _RAYS]
            best = options.argmax(axis=1)
            totals = options[radii, best]
            came_from.append(_SOURCES[radii, best])
        path = [totals.argmax()]
        for sources in came_from[:0:-1]:
            path.append(sources[path[-1]])
        return self._points[np.arange(_RAYS), path[::-1][_RAYS // 2 : -_RAYS // 2]]
