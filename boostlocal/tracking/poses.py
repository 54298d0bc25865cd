"""Where the object is, and patches of a frame in which it has a standard size and is upright."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Bytes, Size
from boostlocal.tracking import _patches

Box = tuple[float, float, float, float]  # x, y, width, height

SMALLEST_SIDE = 4
_MOST_ELONGATED = 5.0
_MOST_HALVINGS = 2  # Beyond these, pixels are skipped, so that a huge object costs no more.


class Pose(NamedTuple):
    """A centre in the frame, frame pixels for each patch pixel, and a clockwise angle."""

    x: float
    y: float
    zoom_x: float
    zoom_y: float
    angle: float = 0.0

    @classmethod
    def of_box(cls, box: Box, object_size: Size) -> "Pose":
        """The pose at which `box` measures `object_size` in a patch."""
        x, y, width, height = box
        return cls(x + width / 2, y + height / 2, width / object_size[0], height / object_size[1])

    def box(self, object_size: Size) -> Box:
        """The upright box around the turned ellipse that fills the object."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        wide, high = self.zoom_x * object_size[0], self.zoom_y * object_size[1]
        width, height = math.hypot(cos * wide, sin * high), math.hypot(sin * wide, cos * high)
        return self.x - width / 2, self.y - height / 2, width, height

    def moved(self, across: float, down: float) -> "Pose":
        """Shifted by patch pixels."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        dx, dy = across * self.zoom_x, down * self.zoom_y
        return Pose(self.x + cos * dx - sin * dy, self.y + sin * dx + cos * dy, *self[2:])

    def offset_of(self, other: "Pose") -> tuple[float, float]:
        """The move that leads to the other's centre."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        dx, dy = other.x - self.x, other.y - self.y
        return (cos * dx + sin * dy) / self.zoom_x, (cos * dy - sin * dx) / self.zoom_y

    def within(self, width: int, height: int) -> "Pose":
        """With its centre moved into a frame."""
        return Pose(min(max(self.x, 0.0), width), min(max(self.y, 0.0), height), *self[2:])

    def reshaped(self, growth: float = 0.0, stretch: float = 0.0, turn: float = 0.0) -> "Pose":
        """Larger, wider at the same area (both as logarithms), and turned."""
        zoom_x = self.zoom_x * math.exp(growth + stretch)
        zoom_y = self.zoom_y * math.exp(growth - stretch)
        return Pose(self.x, self.y, zoom_x, zoom_y, self.angle + turn)


def object_size_for(box: Box, side: float) -> Size:
    """A size of about the box's shape, with the area of a square of this side."""
    root = math.sqrt(min(max(box[2] / box[3], 1 / _MOST_ELONGATED), _MOST_ELONGATED))
    return round(side * root), round(side / root)


class SearchRegion:
    """The part of a frame that a patch of `size` around a pose needs, as channels.

    Only that part is converted and shrunk, so the work does not depend on the frame's size.
    """

    def __init__(self, frame: Bytes, colour: bool, pose: Pose, size: Size) -> None:
        height, width = frame.shape[:2]
        depth = int(math.log2(1.3 * math.sqrt(pose.zoom_x * pose.zoom_y)))
        depth = min(max(depth, 0), min(height, width).bit_length() - 1)
        self._shrink = shrink = 1 << depth
        cos, sin = abs(math.cos(pose.angle)), abs(math.sin(pose.angle))
        across, down = size[0] * pose.zoom_x / 2, size[1] * pose.zoom_y / 2
        left, right = _span(pose.x, cos * across + sin * down, width, shrink)
        top, bottom = _span(pose.y, sin * across + cos * down, height, shrink)
        halvings = min(depth, _MOST_HALVINGS)
        skip = shrink >> halvings
        part = frame[top + skip // 2 : bottom : skip, left + skip // 2 : right : skip]
        channels = pixels.octaves_of(pixels.to_channels(part, colour), halvings)[-1]
        self._words = np.empty((channels.shape[1] + 1, channels.shape[2] + 1), np.uint64)
        _patches.pack(channels, self._words)
        self._origin = (left + shrink / 2, top + shrink / 2)  # The first pixel's centre.

    def cut(self, poses: Sequence[Pose], size: Size, planes: Bytes) -> None:
        """Fill planes (channels, room) with a patch around each pose, interleaved by pixel."""
        unit, (left, top) = 65536 / self._shrink, self._origin
        maps = []
        for pose in poses:
            cos, sin = math.cos(pose.angle), math.sin(pose.angle)
            x, y, zoom_x, zoom_y, _ = pose.moved((1 - size[0]) / 2, (1 - size[1]) / 2)
            maps.append(
                (cos * zoom_x, -sin * zoom_y, x - left, sin * zoom_x, cos * zoom_y, y - top)
            )
        fixed = np.rint(np.array(maps) * unit).astype(np.int64)
        _patches.warp_layers(self._words, fixed, *size, planes)


def _span(centre: float, reach: float, length: int, unit: int) -> tuple[int, int]:
    """A range of whole units within `length`, never empty, that covers the reach if it can."""
    last = length // unit
    start = min(max(math.floor((centre - reach) / unit) - 1, 0), last - 1)
    stop = min(max(math.ceil((centre + reach) / unit) + 1, start + 1), last)
    return start * unit, stop * unit
