"""The upright box (left, top, right, bottom) of each shape that labelling tools draw."""

import math
from collections.abc import Sequence

Corners = tuple[float, float, float, float]


def from_corner(x: float, y: float, width: float, height: float) -> Corners:
    """Tools give a negative width or height to a box that was dragged leftwards or upwards."""
    if width < 0:
        x, width = x + width, -width
    if height < 0:
        y, height = y + height, -height
    return x, y, x + width, y + height


def from_centre(x: float, y: float, width: float, height: float, degrees: float = 0) -> Corners:
    """The box around a rectangle that is turned about its centre."""
    width, height = abs(width), abs(height)
    if degrees:
        cos, sin = map(abs, _cos_sin(degrees))
        width, height = width * cos + height * sin, width * sin + height * cos
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def turned_about_centre(xyxy: Corners, degrees: float) -> Corners:
    if not degrees:
        return xyxy
    left, top, right, bottom = xyxy
    return from_centre((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, degrees)


def turned_about_corner(x: float, y: float, width: float, height: float, degrees: float) -> Corners:
    """The box around a rectangle that is turned clockwise about its top left corner."""
    cos, sin = _cos_sin(degrees)
    centre = x + (width * cos - height * sin) / 2, y + (width * sin + height * cos) / 2
    return from_centre(*centre, width, height, degrees)


def around_ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float) -> Corners:
    cos, sin = _cos_sin(degrees)
    across = math.hypot(radius_x * cos, radius_y * sin)
    down = math.hypot(radius_x * sin, radius_y * cos)
    return x - across, y - down, x + across, y + down


def around_points(points: Sequence[float]) -> Corners:
    """The box around x, y, x, y, ..."""
    if not points or len(points) % 2:
        raise ValueError(f"points need pairs of numbers, got {len(points)} numbers")
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])


def _cos_sin(degrees: float) -> tuple[float, float]:
    """Rounded, so that a quarter turn keeps whole pixels whole."""
    return round(math.cos(math.radians(degrees)), 15), round(math.sin(math.radians(degrees)), 15)
