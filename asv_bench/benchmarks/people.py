"""The person model, beside OpenCV's HOG people detector."""

from functools import partial

import numpy as np
from PIL import Image

import boostlocal

from .common import data_folder, opencv, times_as_fast


class People:
    """Photos with people in them, at 640 x 480, on one thread and at our default settings."""

    timeout = 300

    def setup(self):
        photos = boostlocal.Dataset.read(data_folder() / "objects" / "people" / "test")
        chosen = [Image.open(photo.image) for photo in photos[:: len(photos) // 12][:12]]
        self.images = [np.array(image.convert("RGB").resize((640, 480))) for image in chosen]
        self.ours = partial(boostlocal.load("person").detect, n_threads=1)

    def time_twelve_photos(self):
        for image in self.images:
            self.ours(image)

    def track_times_as_fast_as_opencv_hog(self):
        hog = opencv("HOGDescriptor")()
        hog.setSVMDetector(hog.getDefaultPeopleDetector())
        peer = partial(hog.detectMultiScale, winStride=(8, 8), scale=1.05)
        return times_as_fast(self.ours, peer, self.images, repeats=3)

    track_times_as_fast_as_opencv_hog.unit = "times"
