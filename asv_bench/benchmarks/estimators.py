"""Fitting and prediction on aligned faces, with and without GEB."""

import csv
import zipfile

import numpy as np
from PIL import Image

import boostlocal

from .common import cpu_time_over, data_folder, opencv, optional, times_as_fast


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


class HogWithSvm:
    """The default classifier beside OpenCV's HOG, in cells of 8 pixels, and a linear SVM."""

    timeout = 300

    def setup(self):
        self.svm = optional("sklearn.svm").LinearSVC(C=0.01)
        self.hog = opencv("HOGDescriptor")((96, 96), (16, 16), (8, 8), (8, 8), 9)
        self.ours = boostlocal.BoostedClassifier(n_threads=1)
        self.crops, rows, self.test = faces()
        self.genders = rows[:, 2]

    def describe(self, crops):
        return np.array([self.hog.compute(crop) for crop in crops])

    def fit_ours(self, crops):
        self.ours.fit(crops, self.genders)

    def fit_theirs(self, crops):
        self.svm.fit(self.describe(crops), self.genders)

    def track_time_to_fit(self):
        return cpu_time_over(self.fit_ours, self.fit_theirs, [self.crops], repeats=2)

    track_time_to_fit.unit = "times"

    def track_time_to_predict(self):
        self.fit_ours(self.crops)
        self.fit_theirs(self.crops)
        return cpu_time_over(
            self.ours.predict, lambda crops: self.svm.predict(self.describe(crops)), [self.test]
        )

    track_time_to_predict.unit = "times"
