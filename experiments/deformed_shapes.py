"""Generated scenes: one smoothly deformed shape among other shapes, and under some lines."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from boostlocal.core.arrays import Bytes, Floats
from boostlocal.evaluation.boundaries import evenly_along

SIZE = (200, 160)

_TURNS = np.arange(10) * np.pi / 5
_HALF_BOTTLE = [(0.15, -1), (0.17, -0.5), (0.5, -0.15), (0.5, 0.9), (0.4, 1)]
SHAPES = {
    "star": np.column_stack([np.sin(_TURNS), -np.cos(_TURNS)]) * np.tile([[1], [0.55]], (5, 1)),
    "bottle": np.array(_HALF_BOTTLE + [(-x, y) for x, y in reversed(_HALF_BOTTLE)]),
    "swan": np.reshape(
        [
            [-1.0, -0.55, -0.7, -0.9, -0.4, -0.85, -0.3, -0.55, -0.5, 0.1, 0.1, -0.05],
            [0.6, 0.1, 1.0, -0.05, 0.75, 0.75, -0.65, 0.8, -0.85, 0.35, -0.6, -0.55],
        ],
        (-1, 2),
    ),
}


def scene(shape: str, seed: int) -> tuple[Bytes, Floats]:
    """A grey picture, and the outline of the shape in it."""
    rng = np.random.default_rng(seed)

    def grey() -> int:
        return int(rng.integers(256))

    picture = Image.new("L", SIZE, grey())
    canvas = ImageDraw.Draw(picture)
    for _ in range(30):
        corner = rng.uniform(-20, SIZE)
        draw = (canvas.ellipse, canvas.rectangle)[rng.integers(2)]
        draw([*corner, *(corner + rng.uniform(8, 70, 2))], grey(), grey(), int(rng.integers(3)))
        canvas.line([*rng.uniform(0, SIZE), *corner], grey(), int(rng.integers(1, 3)))
    outline = _deformed(SHAPES[shape], rng) * rng.uniform(35, 55)
    outline += rng.uniform(4 - outline.min(axis=0), SIZE - outline.max(axis=0) - 4)
    canvas.polygon((outline - 0.5).ravel().tolist(), grey())
    for _ in range(4):
        canvas.line(rng.uniform(0, SIZE * 2).tolist(), grey(), int(rng.integers(1, 3)))
    blurred = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.7)))
    return (blurred + rng.normal(0, 4, blurred.shape)).clip(0, 255).astype(np.uint8), outline


def _deformed(corners: Floats, rng: np.random.Generator) -> Floats:
    """Stretch, shear and turn a little, then bend by three random waves."""
    points = evenly_along(corners, 0.04) @ (np.eye(2) + rng.normal(0, 0.06, (2, 2)))
    waves = np.sin(points @ rng.normal(0, 1.8, (2, 3)) + rng.uniform(0, 2 * np.pi, 3))
    return points + waves @ rng.normal(0, 0.045, (3, 2))
