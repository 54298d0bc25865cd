"""What a program gets from a stored file, through the documented API alone.

`store.py` records these outputs with a release, and the tests compute them again.
"""

import math
import pickle

import numpy as np
from PIL import Image

import boostlocal

EVERY = {"threshold": -math.inf}
SCANS = {
    "default": {},
    "all": EVERY,
    "sizes": EVERY | {"min_size": 36, "max_size": 60},
    "angles": EVERY | {"angles": (-20, 0, 90), "min_size": 36},
    "grid": EVERY | {"step": 3, "scale_factor": 1.3},
    "unmerged": {"merge": False},
}
BEST = 40  # Only so many detections are stored in full. Totals stand for the rest.


def opened(path):
    if path.suffix == ".pickle":
        return pickle.loads(path.read_bytes())
    if path.stem.startswith("classifier"):
        return boostlocal.BoostedClassifier.load(path)
    if path.stem.startswith("regressor"):
        return boostlocal.BoostedRegressor.load(path)
    return boostlocal.load(path)


def outputs_of(model, folder, name):
    """Arrays by name, on the inputs that are stored in `folder`."""
    crops = np.load(folder / "crops.npy")
    if not isinstance(model, boostlocal.Detector):
        return _estimator_outputs(model, crops)
    image = np.asarray(Image.open(folder / "scene.png").convert("RGB"))
    outputs = _detector_outputs(model, image, crops)
    if name.startswith("edges"):
        outputs |= _outlines(model, image)
    return outputs


def train_on_crops(folder, **options):
    """The run that `unfinished.ckpt` belongs to."""
    crops, background = np.load(folder / "crops.npy")[::3], folder / "scene.png"
    settings = {"steps": 3, "samples": 100, "effort": 0.1, "mining": 0.001, "progress": False}
    return boostlocal.train(
        list(crops), negatives=[background], window=(12, 12), colour=False, **settings | options
    )


def _detector_outputs(detector, image, crops):
    outputs = {
        "labels": detector.labels,
        "threshold": detector.threshold,
        "score_crops": detector.score_crops(crops),
        "score_crops in a box": detector.score_crops(crops, box=(3, 3, 18, 18)),
        "count_windows": [
            detector.count_windows((640, 480)),
            detector.count_windows((333, 217), min_size=30, max_size=90),
        ],
    }
    for name, options in SCANS.items():
        found = detector.detect(image, **options)
        for column in ("xyxy", "scores", "labels", "angles"):
            outputs[f"{name} {column}"] = getattr(found[:BEST], column)
        outputs[f"{name} totals"] = [len(found), found.scores.sum(), *found.xywh.sum(axis=0)]
    return outputs


def _outlines(detector, image):
    found = detector.detect(image, **EVERY)[:1]
    (outline,), (unsnapped,) = (detector.outlines(image, found, **o) for o in ({}, {"snap": 0}))
    parts = ("boundary", "contour_map", "ridges", "to_image")
    return {f"outline {part}": getattr(outline, part) for part in parts} | {
        "outline points": outline.points(),
        "outline boundary without snapping": unsnapped.boundary,
    }


def _estimator_outputs(estimator, crops):
    methods = ("predict", "predict_proba", "decision_function")
    outputs = {
        name: getattr(estimator, name)(crops) for name in methods if hasattr(estimator, name)
    }
    if hasattr(estimator, "classes_"):
        outputs["classes_"] = estimator.classes_
    return outputs | {f"parameter {name}": repr(v) for name, v in estimator.get_params().items()}
