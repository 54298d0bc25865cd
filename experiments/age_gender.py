"""Gender and age on UTKFace, by five-fold cross-validation: a table of docs/results.md."""

import csv
import time
import zipfile
from collections import Counter
from collections.abc import Iterator

import numpy as np
from common import data_folder, print_table
from PIL import Image
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold

from boostlocal.core.arrays import Array
from boostlocal.estimators import BoostedClassifier, BoostedRegressor

FEATURES = ("sift", "hog", "gabor", "lbp-histogram")


def utkface() -> tuple[Array, Array, Array]:
    """The crops, and their genders and ages."""
    folder = data_folder() / "age-gender"
    with open(folder / "utkface_adults.csv", newline="") as labels:
        rows = list(csv.DictReader(labels))
    with zipfile.ZipFile(folder / "utkface_adults_96.zip") as archive:
        crops = np.array([np.asarray(Image.open(archive.open(row["file"]))) for row in rows])
    return crops, np.array([r["gender"] for r in rows]), np.array([int(r["age"]) for r in rows])


def rows() -> Iterator[list[object]]:
    crops, genders, ages = utkface()
    tasks = [
        ("Gender", BoostedClassifier(FEATURES, n_threads=1), genders),
        ("Gender", BoostedClassifier(FEATURES, criterion="z", n_threads=1), genders),
        ("Gender", BoostedClassifier(FEATURES, criterion="geb", n_threads=1), genders),
        ("Age", BoostedRegressor(FEATURES, n_threads=1), ages),
        ("Age", BoostedRegressor(FEATURES, criterion="z", n_threads=1), ages),
    ]
    for task, estimator, targets in tasks:
        guesses, fits, predictions, kinds = np.empty(len(targets), object), [], [], Counter()
        for train, test in KFold(5, shuffle=True, random_state=0).split(crops):
            start = time.process_time()
            fitted = clone(estimator).fit(crops[train], targets[train])
            fits.append(time.process_time() - start)
            repeats = []
            for _ in range(3):
                start = time.process_time()
                guesses[test] = fitted.predict(crops[test])
                repeats.append((time.process_time() - start) / len(test))
            predictions.append(min(repeats))
            kinds.update(f.type.name for weak in fitted.model_.weaks for f in weak.features)
        if is_classifier(estimator):
            result = f"{np.mean(guesses == targets):.1%} right"
        else:
            result = f"{np.mean(np.abs(guesses - targets)):.2f} years off"
        shares = " / ".join(f"{100 * kinds[name] / kinds.total():.0f}" for name in FEATURES)
        times = [f"{max(fits):.1f}", f"{1e6 * np.mean(predictions):.0f}"]
        yield [task, estimator.criterion or "default", result, shares, *times]


if __name__ == "__main__":
    shares = f"% of features: {' / '.join(FEATURES)}"
    print_table(["Task", "Criterion", "Result", shares, "Fit, CPU s", "Predict, CPU µs"], rows())
