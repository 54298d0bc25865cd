"""Small generated photos of labelled glyphs, and a quick two-stage training on them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import boostlocal
from boostlocal.core.boxes import intersections

SMALL_RUN = {"steps": 12, "samples": 300, "effort": 0.2, "mining": 0.002, "progress": False}
# With these set, the trainer skips its own measurements of them.
UPRIGHT = {"mirror": False, "tilt": 5}

_RIGHT = np.array([(0, 3), (5, 3), (5, 0), (10, 5), (5, 10), (5, 7), (0, 7)]) / 10
_CROSS = [(1, 0), (2, 0), (2, 1), (3, 1), (3, 2), (2, 2), (2, 3), (1, 3), (1, 2), (0, 2), (0, 1)]
_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
OUTLINES = {
    "right": _RIGHT,
    "left": _RIGHT * (-1, 1) + (1, 0),
    "down": _RIGHT[:, ::-1],
    "up": _RIGHT[:, ::-1] * (1, -1) + (0, 1),
    "cross": np.array([*_CROSS, (1, 1)]) / 3,
    "peak": np.array([(0.5, 0), (1, 1), (0, 1)]),
    "disc": np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) / 2 + 0.5,
    "bar": np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float),
}


class Sketch:
    """A dark, cluttered picture, on which bright glyphs are drawn and labelled."""

    def __init__(self, seed, size=(112, 96), tint=(1, 1, 1)):
        self.rng, self.size, self.tint = np.random.default_rng(seed), np.array(size), tint
        self.picture = Image.new("RGB", size, self.colour(20, 110))
        self.canvas = ImageDraw.Draw(self.picture)
        self.boxes, self.labels, self.taken = [], [], np.empty((0, 4))
        for _ in range(size[0] * size[1] // 1000):
            corner = self.rng.uniform(-10, size)
            bounds = [*corner, *(corner + self.rng.uniform(6, 40, 2))]
            self.canvas.rectangle(bounds, self.colour(0, 130))
            end = corner + self.rng.uniform(-50, 50, 2)
            self.canvas.line([*corner, *end], self.colour(0, 220), 2)

    def colour(self, low=180, high=256):
        return tuple((self.rng.integers(low, high, 3) * self.tint).astype(int).tolist())

    def free_box(self, sides):
        """A random place of this width and height that no other takes, or None."""
        for corner in self.rng.uniform(2, self.size - sides - 2, (30, 2)):
            box = np.concatenate([corner, corner + sides])
            if not intersections(box[None], self.taken).any():
                self.taken = np.vstack([self.taken, box + np.array([-3, -3, 3, 3])])
                return box
        return None

    def draw(self, glyph, box, labels, degrees=0.0, colour=None):
        turn = np.exp(1j * np.radians(degrees))
        points = (OUTLINES[glyph] - 0.5) * (box[2:] - box[:2]) @ (1, 1j) * turn
        points = np.column_stack([points.real, points.imag]) + (box[:2] + box[2:]) / 2
        self.canvas.polygon((points - 0.5).ravel().tolist(), colour or self.colour(), "black")
        for label in labels:
            self.boxes.append([*points.min(axis=0), *points.max(axis=0)])
            self.labels.append(label)

    def scatter(self, glyph, labels=None, sides=(22, 32), **options):
        """Draw a glyph at a free place. It is labelled with its own name unless told otherwise."""
        box = self.free_box(np.full(2, self.rng.uniform(*sides)))
        if box is not None:
            self.draw(glyph, box, [glyph] if labels is None else labels, **options)
        return box

    def image(self):
        return np.asarray(self.picture.filter(ImageFilter.GaussianBlur(0.6)))


def photos(seeds, fill, **options):
    """A data set with a photo for each seed, which `fill(sketch)` draws on."""
    sketches = [Sketch(seed, **options) for seed in seeds]
    for sketch in sketches:
        fill(sketch)
    columns = zip(*((one.image(), one.boxes, one.labels) for one in sketches), strict=True)
    return boostlocal.Dataset.from_arrays(*columns)


def each_of(*glyphs):
    """For `photos`: one of each glyph, labelled with its name."""
    return lambda sketch: [sketch.scatter(glyph) for glyph in glyphs]


THREE = each_of("cross", "disc", "peak")


def trained(data, **settings):
    return boostlocal.train(data, **SMALL_RUN | settings)
