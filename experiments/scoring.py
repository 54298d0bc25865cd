"""Scores a detector on CMU+MIT, FDDB and UIUC cars. docs/data.md states the rules."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from boostlocal import Detections, Detector
from boostlocal.core.arrays import Floats
from boostlocal.evaluation.curves import Curve

Truth = dict[Path, Floats]  # For each image, a row for each object.
# How well each box (x, y, width, height) fits each object of one image; below 0 is no hit.
Fit = Callable[[Floats, Floats], Floats]

_CAR_ASPECT = 0.4  # UIUC's boxes are 100 wide for 40 high.
_ELLIPSE_ROWS = 200


def cmu_mit(detector: Detector, data: Path, every: int = 1, **options: Any) -> Curve:
    """Score on every `every`th image. The options go to `detect`."""
    folder = data / "cmu-mit"
    faces = defaultdict(list)
    with open(folder / "landmarks.csv", newline="") as table:
        for row in csv.DictReader(table):
            points = ("leye", "reye", "cmouth")
            faces[row["file"]].append([float(row[f"{p}_{axis}"]) for p in points for axis in "xy"])
    paths = sorted((folder / "images").iterdir())[::every]
    truth = {path: np.reshape(faces[path.name], (-1, 3, 2)) for path in paths}
    found = _detect(detector, truth, options)
    return _curve([one.xywh for one in found], found, truth, _holds_landmarks)


def fddb(detector: Detector, data: Path, every: int = 1, **options: Any) -> Curve:
    """Score on every `every`th image. The options go to `detect`."""
    truth: Truth = {}
    for fold in sorted((data / "fddb" / "FDDB-folds").glob("*-ellipseList.txt")):
        lines = iter(fold.read_text().splitlines())
        for name in lines:
            ellipses = [next(lines).split()[:5] for _ in range(int(next(lines)))]
            truth[data / "fddb" / "originalPics" / f"{name}.jpg"] = np.array(ellipses, float)
    truth = dict(list(truth.items())[::every])
    found = _detect(detector, truth, options)
    boxes = _aligned([one.xywh for one in found], list(truth.values()))
    return _curve(boxes, found, truth, lambda some, faces: _ellipse_iou(some, faces) - 0.5)


def uiuc_cars(detector: Detector, data: Path, many_scales: bool, **options: Any) -> Curve:
    """Score on the single-scale or the multi-scale test. The options go to `detect`."""
    suffix, least, most = ("_Scale", 32, 90) if many_scales else ("", 36, 44)
    folder, truth = data / "uiuc-cars", {}
    listing = (folder / f"trueLocations{suffix}.txt").read_text()
    for number, places in re.findall(r"(\d+):(.*)", listing):
        cars = re.findall(r"\((-?\d+),(-?\d+),?(\d*)\)", places)
        boxes = [(int(x), int(y), int(width or 100)) for y, x, width in cars]
        truth[folder / f"TestImages{suffix}" / f"test-{number}.pgm"] = np.reshape(boxes, (-1, 3))
    found = _detect(detector, truth, {"min_size": least, "max_size": most} | options)

    def fit(boxes: Floats, cars: Floats) -> Floats:
        """The data set's rule: within an ellipsoid whose radii are a quarter of the car's size."""
        sizes = cars[:, 2:] * [1, _CAR_ASPECT]
        moves = boxes[:, None, :2] + boxes[:, None, 2:] / 2 - (cars[:, :2] + sizes / 2)
        error = ((moves / sizes) ** 2).sum(axis=2)
        if many_scales:
            error += (boxes[:, 2:3] / cars[:, 2] - 1) ** 2
        return 0.25**2 - error

    return _curve([one.xywh for one in found], found, truth, fit)


def recall_at(curve: Curve, false_detections: float) -> float:
    """The highest recall with at most this many false detections in all."""
    return float(curve.recall[curve.false <= false_detections].max(initial=0))


def recall_at_equal_precision(curve: Curve) -> float:
    """The point where the two are equal or, on a curve that has none, the best of the lesser."""
    return float(np.minimum(curve.recall, curve.precision).max(initial=0))


def _detect(detector: Detector, truth: Truth, options: dict[str, Any]) -> list[Detections]:
    return [detector.detect(path, **options) for path in truth]


def _curve(boxes: Sequence[Floats], found: Sequence[Detections], truth: Truth, fit: Fit) -> Curve:
    """From the best score down, each box takes the free object that it fits best."""
    hits, false = [], []
    for some, detections, objects in zip(boxes, found, truth.values(), strict=True):
        free = np.ones(len(objects), bool)
        for fits, score in zip(fit(some, objects), detections.scores, strict=True):
            if (free & (fits >= 0)).any():
                free[np.where(free, fits, -np.inf).argmax()] = False
                hits.append(score)
            else:
                false.append(score)
    return Curve.of(np.array(hits), np.array(false), sum(map(len, truth.values())), len(truth))


def _holds_landmarks(boxes: Floats, faces: Floats) -> Floats:
    """A face is its two eyes and its mouth. Of several in one box, the most central fits best."""
    corners, sizes = boxes[:, None, None, :2], boxes[:, None, None, 2:]
    places = (faces - corners) / sizes
    inside = ((places >= 0) & (places <= 1)).all(axis=(2, 3))
    eye_distances = np.linalg.norm(faces[:, 0] - faces[:, 1], axis=1)
    tight = (boxes[:, None, 2:] <= np.outer(eye_distances, [4.5, 5.5])).all(axis=2)
    return np.where(inside & tight, 1 - np.linalg.norm(places.mean(axis=2) - 0.5, axis=2), -1)


def _half_sides(ellipses: Floats) -> Floats:
    """Half the width and height of the upright box around each (major, minor, angle, x, y)."""
    major, minor, angle = ellipses.T[:3]
    cos, sin = np.cos(angle), np.sin(angle)
    return np.column_stack([np.hypot(major * cos, minor * sin), np.hypot(major * sin, minor * cos)])


def _ellipse_iou(boxes: Floats, ellipses: Floats) -> Floats:
    """Intersection over union (boxes, ellipses), summed over thin rows of each ellipse."""
    major, minor, angle, x, y = ellipses.T[..., None]
    half_height = _half_sides(ellipses)[:, 1:]
    heights = (2 * np.arange(_ELLIPSE_ROWS) + 1) / _ELLIPSE_ROWS - 1
    # A tilted ellipse is an upright one of the same height and area, sheared sideways.
    middles = x + heights * (major**2 - minor**2) * np.sin(angle) * np.cos(angle) / half_height
    radii = major * minor / half_height * np.sqrt(1 - heights**2)
    rows = y + heights * half_height
    left, top, width, height = boxes.T[..., None, None]
    chords = np.minimum(middles + radii, left + width) - np.maximum(middles - radii, left)
    within = (rows >= top) & (rows < top + height)
    shared = (chords.clip(0) * within * 2 * half_height / _ELLIPSE_ROWS).sum(axis=2)
    return shared / ((width * height + np.pi * major * minor)[..., 0] - shared)


def _aligned(boxes: Sequence[Floats], ellipses: Sequence[Floats]) -> list[Floats]:
    """Shift and stretch all boxes alike, since each detector frames a face in its own way.

    The change is the median one from a face's best-scoring box to the rectangle that has its
    ellipse's centre, shape and area.
    """
    shifts, stretches = [], []
    for some, faces in zip(boxes, ellipses, strict=True):
        sizes = np.sqrt(np.pi) * _half_sides(faces)
        for near, face, size in zip(_ellipse_iou(some, faces).T > 0.3, faces, sizes, strict=True):
            if near.any():
                box = some[near.argmax()]
                shifts.append((face[3:] - size / 2 - box[:2]) / box[2:])
                stretches.append(size / box[2:])
    if not shifts:
        return list(boxes)
    shift, stretch = np.median(shifts, axis=0), np.median(stretches, axis=0)
    return [np.hstack([one[:, :2] + shift * one[:, 2:], stretch * one[:, 2:]]) for one in boxes]
