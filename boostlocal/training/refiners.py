"""Fits the linear map that corrects a detection's box, and keeps it only if it helps."""

import math
from collections.abc import Sequence

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.core.boxes import iou
from boostlocal.detection.detector import Detector
from boostlocal.detection.refine import corrections_between, describe, refined
from boostlocal.io.images import read_channels, read_pixels
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, Model
from boostlocal.training.augment import mirror
from boostlocal.training.plan import TrainingPlan
from boostlocal.training.views import View

_EXAMPLES = 6000
_MOST_PHOTOS = 500
_RIDGES = (0.1, 0.5, 2.5)
_LEAST_GAIN = 0.005
_NEAR = 0.3


def fit_refiner(
    cascade: Cascade, view: View, plan: TrainingPlan, threads: int, always: bool
) -> Array | None:
    """Learn from randomly jittered true boxes; validate on real held-out detections."""
    photos = _with_objects(plan.photos, view)
    if not photos:
        return None
    descriptions, wanted = _examples(photos, view, plan)
    rows = descriptions.reshape(len(descriptions), -1).astype(np.float64)
    gram, moments = rows.T @ rows / len(rows), rows.T @ wanted / len(rows)
    refiners = [
        np.linalg.solve(gram + ridge * np.eye(len(gram)), moments)
        .T.reshape(4, *descriptions.shape[1:])
        .astype(np.float32)
        for ridge in _RIDGES
    ]
    detector = Detector(Model((cascade,), plan.augmentation.scan))
    fits = [
        _fits(detector, photo, view, refiners, threads)
        for photo in _with_objects(plan.held_out, view)
    ]
    table = np.concatenate([np.empty((0, 1 + len(refiners))), *fits])
    gains = (table[:, 1:] - table[:, :1]).sum(axis=0) / max(len(table), 1)
    return refiners[gains.argmax()] if always or gains.max() > _LEAST_GAIN else None


def _with_objects(photos: Sequence[Photo], view: View) -> list[Photo]:
    return [p for p in photos if not p.is_crop and len(view.boxes_in(p))][:_MOST_PHOTOS]


def _examples(photos: Sequence[Photo], view: View, plan: TrainingPlan) -> tuple[Array, Floats]:
    rng = np.random.default_rng(0)
    shape = np.array(view.box[2:]) / math.sqrt(math.prod(view.box[2:]))
    total = sum(len(view.boxes_in(photo)) for photo in photos)
    descriptions, wanted = [], []
    for photo in photos:
        channels, factor = plan.images.read(photo)
        boxes = view.boxes_in(photo) * factor
        for flip in range(1 + plan.augmentation.mirror):
            if flip:
                channels, boxes = mirror(channels, boxes)
                channels = channels.copy()
            count = math.ceil(len(boxes) * _EXAMPLES / total / (1 + plan.augmentation.mirror))
            true = boxes[np.resize(rng.permutation(len(boxes)), count)]
            size = np.sqrt(np.prod(true[:, 2:] - true[:, :2], axis=1, keepdims=True))
            sides = shape * size * np.exp(rng.normal(0, 0.1, (count, 1)))
            centres = (true[:, :2] + true[:, 2:]) / 2 + sides * rng.normal(0, 0.05, (count, 2))
            found = np.hstack([centres - sides / 2, centres + sides / 2])
            descriptions.append(describe(channels, found))
            wanted.append(corrections_between(found, true))
    return np.concatenate(descriptions), np.concatenate(wanted)


def _fits(
    detector: Detector, photo: Photo, view: View, refiners: Sequence[Array], threads: int
) -> Floats:
    """For each object that was found: its best detection's overlap, plain and with each refiner."""
    image, truth = read_pixels(photo.image), view.boxes_in(photo)
    found = detector.detect(image, threshold=-math.inf, n_threads=threads).xyxy
    near = iou(truth, found) > _NEAR
    if not near.any():
        return np.empty((0, 1 + len(refiners)))
    truth, found = truth[near.any(axis=1)], found[near.argmax(axis=1)[near.any(axis=1)]]
    channels, limits = read_channels(image, refiners[0].shape[1] > 1), image.shape[1::-1] * 2
    versions = [found, *(refined(channels, found, refiner) for refiner in refiners)]
    return np.column_stack([np.diag(iou(truth, v.clip(0, limits))) for v in versions])
