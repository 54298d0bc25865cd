"""Rotates an image so that tilted objects stand upright, and maps their boxes back."""

import math

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats, Size


class Rotation:
    """Undoes a clockwise rotation by `degrees`, by default on a canvas that holds the image."""

    def __init__(self, image: Size, degrees: float, canvas: Size | None = None) -> None:
        cos, sin = (round(along(math.radians(degrees)), 12) for along in (math.cos, math.sin))
        self._image = image
        self._rotation = np.array([[cos, -sin], [sin, cos]])
        width, height = np.ceil(np.abs(self._rotation) @ image).astype(int).tolist()
        self.size = canvas or (width, height)
        self._shift = np.array(image) / 2 - self._rotation @ self.size / 2

    def apply(self, channels: Bytes, reflect: bool = False) -> Bytes:
        matrix = np.column_stack([self._rotation, self._shift])
        return pixels.warp(channels, matrix[None], self.size, reflect=reflect)[0]

    def restore(self, xyxy: Floats) -> tuple[Floats, Array]:
        """Upright boxes around the rotated boxes' ellipses, and which are centred in the image."""
        middles, halves = (xyxy[:, :2] + xyxy[:, 2:]) / 2, (xyxy[:, 2:] - xyxy[:, :2]) / 2
        centres = (middles[:, None] * self._rotation).sum(axis=2) + self._shift
        reach = np.sqrt(((halves[:, None] * self._rotation) ** 2).sum(axis=2))
        inside = ((centres >= 0) & (centres <= self._image)).all(axis=1)
        return np.hstack([centres - reach, centres + reach]), inside
