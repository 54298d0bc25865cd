"""Generated frames, whose truth is exact."""

import numpy as np
from PIL import Image

from boostlocal.evaluation.tracking import evaluate_track


def texture(seed, cells, size, low=0, high=256):
    levels = np.random.default_rng(seed).integers(low, high, (*cells, 3), np.uint8)
    return Image.fromarray(levels).resize(size)


class Scene:
    def __init__(self, seed=0, size=(240, 180), grey=False):
        self.background = texture(seed, (size[1] // 10, size[0] // 10), size, 40, 200)
        self.thing, self.grey = texture(seed + 100, (7, 7), (140, 140)), grey

    def frame(self, *boxes, angle=0):
        """The object in each box, turned by `angle` degrees."""
        picture = self.background.copy()
        for box in boxes:
            x, y, width, height = map(round, box)
            thing = self.thing.resize((width, height)).convert("RGBA").rotate(angle, Image.BILINEAR)
            picture.paste(thing, (x, y), thing)
        return np.array(picture.convert("L") if self.grey else picture)


def overlap(first, second):
    return evaluate_track([first], [second]).overlaps[0]
