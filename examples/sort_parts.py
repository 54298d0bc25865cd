"""Sorts generated washers into good and cracked, and measures their holes.

It needs scikit-learn: pip install scikit-learn
"""

import numpy as np
from PIL import Image, ImageDraw
from sklearn.model_selection import cross_val_score

from boostlocal import BoostedClassifier, BoostedRegressor

rng = np.random.default_rng(0)


def washer(hole: float, cracked: bool) -> np.ndarray:
    picture = Image.new("L", (160, 160), 40)
    canvas, centre = ImageDraw.Draw(picture), 80 + rng.uniform(-4, 4, 2)
    canvas.circle(centre.tolist(), 68, int(rng.integers(130, 220)))
    canvas.circle(centre.tolist(), 4 * hole, 40)
    if cracked:
        angle = rng.uniform(0, 2 * np.pi)
        canvas.line([*centre, *(centre + 70 * np.array([np.cos(angle), np.sin(angle)]))], 40, 4)
    return (np.asarray(picture.reduce(4)) + rng.normal(0, 4, (40, 40))).astype(np.uint8)


holes, labels = rng.uniform(4, 9, 400), rng.choice(["good", "cracked"], 400)
crops = [washer(hole, label == "cracked") for hole, label in zip(holes, labels, strict=True)]

sorter = BoostedClassifier(features=("hog", "gabor"), steps=60)
print(f"Sorted rightly: {cross_val_score(sorter, crops, labels, cv=3).mean():.0%}")

gauge = BoostedRegressor(features="hog", steps=20).fit(crops, holes)
print(f"A hole of radius 6.5 measures {gauge.predict([washer(6.5, False)])[0]:.1f}")
