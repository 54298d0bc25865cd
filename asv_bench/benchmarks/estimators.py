"""Fitting and prediction on aligned faces, with and without GEB."""

import csv
import zipfile

import numpy as np
from PIL import Image

import boostlocal

from .common import data_folder, optional, times_as_fast


def faces():
    """Four fifths of UTKFace, with their rows of labels, and the other fifth."""
    folder = data_folder() / "age-gender"
    with open(folder / "utkface_adults.csv", newline="") as labels:
        rows = np.array(list(csv.reader(labels))[1:])
    with zipfile.ZipFile(folder / "utkface_adults_96.zip") as archive:
        crops = np.array([np.asarray(Image.open(archive.open(name))) for name in rows[:, 0]])
    learnt = np.arange(len(rows)) % 5 > 0
    return crops[learnt], rows[learnt], crops[~learnt]


class Fit:
    number, repeat, rounds, warmup_time, timeout = 1, 1, 1, 0, 300

    def setup(self):
        optional("sklearn")
        self.crops, self.rows, _ = faces()

    def time_gender(self):
        boostlocal.BoostedClassifier(n_threads=1).fit(self.crops, self.rows[:, 2])

    def time_age(self):
        boostlocal.BoostedRegressor(n_threads=1).fit(self.crops, self.rows[:, 1].astype(int))


class Predict:
    number, repeat, rounds, warmup_time, timeout = 1, 1, 1, 0, 300

    def setup(self):
        optional("sklearn")
        crops, rows, self.test = faces()
        self.plain, self.balanced = (
            boostlocal.BoostedClassifier(criterion=name, n_threads=1).fit(crops, rows[:, 2])
            for name in ("z", "geb")
        )

    def time_360_genders_with_geb(self):
        self.balanced.predict(self.test)

    def track_geb_times_as_fast(self):
        return times_as_fast(self.balanced.predict, self.plain.predict, [self.test])

    track_geb_times_as_fast.unit = "ratio"
