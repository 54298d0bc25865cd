"""Finds the closed curve that an oriented map supports best."""

import math

import numpy as np
from PIL import Image

from boostlocal.core.arrays import Array, Floats
from boostlocal.outlines.circular_paths import shortest_circular_path
from boostlocal.outlines.orientations import direction_of, unit_vectors
from boostlocal.outlines.thinning import ridges_of

_RAYS = 96
_RADII = np.arange(12, 60) / 40  # 1 is the ellipse that fills the box.
_JUMPS = np.arange(-5, 6)  # Between the radii of neighbouring rays.
_EVIDENCE_WEIGHT = 5.0
_DEVIATION_COST = 10.0  # Of the squared distance from the ellipse.
_JUMP_COSTS = (0.03, 0.12)  # Of a squared jump, for a free and for a stiff curve.
_REACH = 0.04  # Of the box's diagonal: ridges this near a curve are on it.
_DOUBTFUL_SHARES = (0.07, 0.11)
_MOST_INSIDE_A_PATH = 0.15
_LEAD_OF_A_PATH = 1.05

_RIM = unit_vectors(np.arange(_RAYS) * 2 * math.pi / _RAYS)
_SOURCES = (np.arange(len(_RADII))[:, None] + _JUMPS).clip(0, len(_RADII) - 1)


class Tracer:
    """Finds closed curves around one box (x, y, width, height) in maps.

    A curve crosses each ray from the box's centre once. It gains by the evidence along it, and
    pays for jumps and for straying from the ellipse that fills the box.
    """

    def __init__(self, box: Floats) -> None:
        self._points = box[:2] + box[2:] / 2 * (1 + _RIM[:, None] * _RADII[:, None])
        self._box, self._reach = box, _REACH * math.sqrt((box[2:] ** 2).sum())
        starts, ends = np.roll(self._points, 1, axis=0)[:, _SOURCES], self._points[:, :, None]
        self._directions = direction_of(ends - starts)
        self._middles = np.floor((starts + ends) / 2).astype(int)

    def _gains_in(self, oriented: Array) -> Array:
        """The evidence for each step (rays, radii, jumps), as a share of the best on its ray."""
        (x, y), (_, height, width) = np.moveaxis(self._middles, -1, 0), oriented.shape
        gains = oriented[self._directions, y.clip(0, height - 1), x.clip(0, width - 1)]
        gains *= (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return gains / np.maximum(gains.max(axis=(1, 2), keepdims=True), 1e-6)

    def trace(self, contours: Array, gradients: Array, snap: float) -> Floats:
        """The corners of the best curve, from two oriented maps.

        If hardly any contour lies inside the best curve, that curve is the boundary. A circular
        path replaces it where that fits better, as on a shape that folds back. Otherwise the object
        has inner edges, which a free curve would follow. The curve is then stiffened towards the
        ellipse, and `snap` of its evidence comes from the gradients.
        """
        # Roots keep a few strong lines from outweighing a whole faint one.
        matched = self._gains_in(np.sqrt(np.sqrt(contours)))
        free, path = self._best_curve(matched, 0.0), shortest_circular_path(contours, self._box)
        lines = contours.sum(axis=0, dtype=np.float64) * ridges_of(contours)
        (on_free, in_free), (on_path, in_path) = (self._fit(c, lines) for c in (free, path))
        if on_path > _LEAD_OF_A_PATH * on_free and in_path < _MOST_INSIDE_A_PATH:
            return path
        stiffness = float(np.interp(in_free, _DOUBTFUL_SHARES, (0, 1)))
        if not stiffness:
            return free
        seen = self._gains_in(np.sqrt(gradients))
        return self._best_curve(matched + stiffness * snap * (seen - matched), stiffness)

    def _fit(self, curve: Floats, lines: Floats) -> tuple[float, float]:
        """The strength of the lines on the curve; of those on or inside it, the share inside."""
        if len(curve) < 3:
            return 0.0, 1.0
        from PIL import ImageDraw  # It loads the fonts' library, which detection does not need.

        zones, corners = Image.new("L", lines.shape[::-1]), (curve - 0.5).ravel().tolist()
        canvas = ImageDraw.Draw(zones)
        canvas.polygon(corners, 1)
        canvas.line(corners + corners[:4], 2, round(2 * self._reach), "curve")
        _, inside, on = np.bincount(np.asarray(zones).ravel(), lines.ravel(), 3).tolist()
        return on, inside / max(inside + on, 1e-30)

    def _best_curve(self, gains: Array, stiffness: float) -> Floats:
        """Dynamic programming over the rays. `stiffness` is from 0, for a free curve, to 1."""
        deviations = _DEVIATION_COST * np.where(_RADII < 1, stiffness, 1) * (_RADII - 1) ** 2
        jumps = np.interp(stiffness, (0, 1), _JUMP_COSTS) * _JUMPS**2
        rewards, radii = (
            _EVIDENCE_WEIGHT * gains - deviations[:, None] - jumps,
            np.arange(len(_RADII)),
        )
        totals, came_from = np.zeros(len(radii)), []
        # Go round twice and keep the middle lap: far from both free ends, it closes on itself.
        for ray in range(-_RAYS // 2, _RAYS + _RAYS // 2):
            options = totals[_SOURCES] + rewards[ray % _RAYS]
            best = options.argmax(axis=1)
            totals = options[radii, best]
            came_from.append(_SOURCES[radii, best])
        path = [totals.argmax()]
        for sources in came_from[:0:-1]:
            path.append(sources[path[-1]])
        return self._points[np.arange(_RAYS), path[::-1][_RAYS // 2 : -_RAYS // 2]]
