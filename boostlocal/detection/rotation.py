"""Rotates an image so that tilted objects stand upright, and maps their boxes back."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats, Size
from boostlocal.parallel.threads import even_runs, map_threads

_ROWS_FOR_A_THREAD = 128
_DISTINCT_DEGREES = 30  # Scans that are this far apart have false alarms of their own.


def distinct_angles(angles: Sequence[float]) -> float:
    """How many independent scans these angles amount to. One near another counts in part."""
    around = np.sort(np.mod(angles, 360))
    gaps = np.diff(around, append=around[0] + 360)
    return float(np.minimum(gaps / _DISTINCT_DEGREES, 1).sum())


class Rotation:
    """Undoes a clockwise rotation by `degrees`, by default on a canvas that holds the image."""

    def __init__(self, image: Size, degrees: float, canvas: Size | None = None) -> None:
        cos, sin = (round(along(math.radians(degrees)), 12) for along in (math.cos, math.sin))
        self._image = image
        self._rotation = np.array([[cos, -sin], [sin, cos]])
        width, height = np.ceil(np.abs(self._rotation) @ image).astype(int).tolist()
        self.size = canvas or (width, height)
        self._shift = np.array(image) / 2 - self._rotation @ self.size / 2

    def apply(self, channels: Bytes, reflect: bool = False, threads: int = 1) -> Bytes:
        (width, height), matrix = self.size, np.column_stack([self._rotation, self._shift])
        canvas = np.empty((len(channels), height, width), np.uint8)
        fill = partial(pixels.warp_rows, channels, matrix, reflect=reflect, out=canvas)
        map_threads(fill, even_runs(height, threads, _ROWS_FOR_A_THREAD, height), threads)
        return canvas

    def near_image(self, xyxy: Floats, margins: Floats) -> Floats:
        """Shrink rectangles of the canvas, but keep all that lies within a margin of the image.

        A rectangle that is wholly farther away may end up with a negative side.
        """
        middle = np.tile(self.size, 2) / 2
        bounds = xyxy - middle
        for own, other in ((0, 1), (1, 0)):
            # The image lies between two pairs of parallel lines, each of which bounds this axis.
            for normal, extent in zip(self._rotation, self._image, strict=True):
                if normal[own]:
                    ends = bounds[:, other::2] * (-normal[other] / normal[own])
                    reach = (extent / 2 + margins) / abs(normal[own])
                    bounds[:, own] = np.maximum(bounds[:, own], ends.min(axis=1) - reach)
                    bounds[:, own + 2] = np.minimum(bounds[:, own + 2], ends.max(axis=1) + reach)
        return bounds + middle

    def restore(self, xyxy: Floats) -> tuple[Floats, Array]:
        """Upright boxes around the rotated boxes' ellipses, and which are centred in the image."""
        middles, halves = (xyxy[:, :2] + xyxy[:, 2:]) / 2, (xyxy[:, 2:] - xyxy[:, :2]) / 2
        centres = (middles[:, None] * self._rotation).sum(axis=2) + self._shift
        reach = np.sqrt(((halves[:, None] * self._rotation) ** 2).sum(axis=2))
        inside = ((centres >= 0) & (centres <= self._image)).all(axis=1)
        return np.hstack([centres - reach, centres + reach]), inside
