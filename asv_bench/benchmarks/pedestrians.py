"""The pedestrian model of experiments/pedestrians.py, beside OpenCV's HOG people detector."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import boostlocal

from .common import data_folder, opencv, photos, times_as_fast

MODEL = Path(__file__).with_name("pedestrians.blm")


def scenes(count=12):
    """Evenly chosen INRIA test photos, mostly of streets and buildings, in colour."""
    paths = sorted((data_folder() / "inria-person" / "test_neg").iterdir())
    chosen = paths[:: len(paths) // count][:count]
    return [np.array(Image.open(path).convert("RGB").resize((640, 480))) for path in chosen]


class Pedestrians:
    """640 x 480 on one thread. Ours runs at its defaults, which find people from 100 pixels."""

    params = ["scenes", "portraits"]
    param_names = ["photos"]
    timeout = 300

    def setup(self, kind):
        self.images = scenes() if kind == "scenes" else photos(count=12, mode="RGB")
        self.ours = partial(boostlocal.load(MODEL).detect, n_threads=1)

    def time_twelve_photos(self, kind):
        for image in self.images:
            self.ours(image)

    def track_times_as_fast_as_opencv_hog(self, kind):
        hog = opencv("HOGDescriptor")()
        hog.setSVMDetector(hog.getDefaultPeopleDetector())
        peer = partial(hog.detectMultiScale, winStride=(8, 8), scale=1.05)
        return times_as_fast(self.ours, peer, self.images, repeats=3)

    track_times_as_fast_as_opencv_hog.unit = "times"
