"""Generated scenes with labelled warning signs, for the demo and for trying things out."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from boostlocal.core.arrays import Bytes, Floats
from boostlocal.core.boxes import intersections

_CLUTTER = 40


def scene(seed: int, signs: int = 3, size: tuple[int, int] = (320, 240)) -> tuple[Bytes, Floats]:
    """An RGB picture of up to `signs` triangular signs among other shapes, and their boxes."""
    rng = np.random.default_rng(seed)

    def colour(low: int = 0, high: int = 256) -> tuple[int, ...]:
        return tuple(rng.integers(low, high, 3).tolist())

    picture = Image.new("RGB", size, colour())
    canvas = ImageDraw.Draw(picture)
    for _ in range(_CLUTTER * size[0] * size[1] // 76_800):
        corner = rng.uniform(-20, size)
        bounds = [*corner, *(corner + rng.uniform(8, 70, 2))]
        draw = (canvas.ellipse, canvas.rectangle)[rng.integers(2)]
        draw(bounds, colour(), colour(), int(rng.integers(5)))
        canvas.line([*rng.uniform(0, size), *corner], colour(), int(rng.integers(1, 4)))
    boxes = np.empty((0, 4))
    for _ in range(signs):
        side = rng.uniform(32, min(80, *size))
        corner = rng.uniform(0, np.array(size) - side)
        box = np.array([[*corner, *(corner + side * np.array([1, 0.9]))]])
        if not intersections(box, boxes).any():
            _draw_sign(canvas, corner, side, colour(0, 110), colour(170, 256))
            boxes = np.vstack([boxes, box])
    blurred = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.7)))
    return (blurred + rng.normal(0, 4, blurred.shape)).clip(0, 255).astype(np.uint8), boxes


def _draw_sign(
    canvas: ImageDraw.ImageDraw,
    corner: Floats,
    side: float,
    ink: tuple[int, ...],
    paper: tuple[int, ...],
) -> None:
    def at(*points: float) -> list[float]:
        return (corner + side * np.reshape(points, (-1, 2))).ravel().tolist()

    canvas.polygon(at(0.5, 0, 1, 0.9, 0, 0.9), ink)
    canvas.polygon(at(0.5, 0.2, 0.83, 0.8, 0.17, 0.8), paper)
    canvas.rectangle(at(0.46, 0.4, 0.54, 0.62), ink)
    canvas.ellipse(at(0.45, 0.66, 0.55, 0.76), ink)
