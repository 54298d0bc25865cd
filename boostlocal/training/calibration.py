"""The last step of training: box refiners, the operating point, and figures for `inspect`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.detection.detector import Detector
from boostlocal.detection.scanner import Scanner
from boostlocal.evaluation.matching import FALSE_ALARM, match
from boostlocal.io.images import read_pixels
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, Model, Scan
from boostlocal.training import augment
from boostlocal.training.plan import TrainingPlan
from boostlocal.training.refiners import fit_refiner
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget

_MOST_PHOTOS = 400
_FALSE_ALARMS_FOR_EACH_PIXEL = 0.05 / (640 * 480)
_SOFTNESS = 0.3  # In log score: how far a held-out detection's score may be off on new photos.
_NEARLY_BEST = 0.01
_SURVIVAL_PHOTOS = 6


def calibrated(
    model: Model, plan: TrainingPlan, settings: Settings, threads: int, budget: TimeBudget
) -> Model:
    """Scale each label's scores so that its operating point is 1."""
    scenes = [p for p in plan.held_out if not p.is_crop and p.is_complete][:_MOST_PHOTOS]
    scenes = scenes or [photo for photo in plan.photos if not photo.is_crop][:_MOST_PHOTOS]
    cascades = []
    for view, cascade in zip(plan.views, model.cascades, strict=True):
        if settings.refine is not False and not budget.is_over():
            refiner = fit_refiner(cascade, view, plan, threads, always=bool(settings.refine))
            cascade = replace(cascade, refiner=refiner)
        cascades.append(replace(cascade, survival=_survival(cascade, model.scan, scenes, budget)))
    for label in dict.fromkeys(cascade.label for cascade in cascades):
        own = Detector(Model(tuple(c for c in cascades if c.label == label), model.scan))
        photos = _as_pixels(scenes, plan.augmentation.mirror, budget)
        weight = 1 / _operating_point(own, photos, threads)
        cascades = [replace(c, weight=weight) if c.label == label else c for c in cascades]
    threshold = 1.0 if settings.threshold is None else settings.threshold
    return replace(model, cascades=tuple(cascades), threshold=threshold)


def _as_pixels(photos: Sequence[Photo], mirror: bool, budget: TimeBudget) -> Iterator[Photo]:
    """The photos as pixels, with their mirror images, while there is time."""
    for count, photo in enumerate(photos):
        if count >= 4 and budget.is_over():
            return
        image = read_pixels(photo.image)
        yield replace(photo, image=image)
        if mirror:
            flipped, xyxy = augment.mirror(image, photo.xyxy, axis=1)
            yield replace(photo, image=flipped, xyxy=xyxy)


def _operating_point(detector: Detector, photos: Iterator[Photo], threads: int) -> float:
    """The score with the best F1 or, with no objects to find, with few false alarms."""
    (label,) = detector.labels
    hits, false, objects, area = [], [], 0, 0
    for photo in photos:
        image = read_pixels(photo.image)
        found = detector.detect(image, threshold=-math.inf, n_threads=threads)
        truth = photo.boxes_of(label)
        verdicts = match(found.xyxy, truth, photo.boxes_of(label, ignored=True))
        hits += found.scores[verdicts >= 0].tolist()
        false += found.scores[verdicts == FALSE_ALARM].tolist()
        objects, area = objects + len(truth), area + math.prod(image.shape[:2])
    if hits:
        return _best_f1(np.log(hits), np.log(false), objects)
    # New backgrounds will hold worse false alarms than the few that were seen, so add a margin.
    allowed = int(area * _FALSE_ALARMS_FOR_EACH_PIXEL)
    false.sort(reverse=True)
    return max(false[allowed] * (1 + 1 / (allowed + 1)) if allowed < len(false) else 0, 1.0)


def _best_f1(hits: Floats, false: Floats, objects: int) -> float:
    """Few photos give a wide plateau with ragged edges, so blur the scores and take its middle."""
    tried = np.linspace(min(hits.min(), false.min(initial=0)), hits.max(), 200)

    def above(scores: Floats) -> Array:
        return (0.5 + 0.5 * np.tanh((scores - tried[:, None]) / _SOFTNESS)).sum(axis=1)

    right = above(hits)
    f1 = 2 * right / (objects + right + above(false))
    plateau = tried[f1 >= f1.max() - _NEARLY_BEST]
    return math.exp(plateau[int(0.65 * (len(plateau) - 1))])


def _survival(
    cascade: Cascade, scan: Scan, scenes: Sequence[Photo], budget: TimeBudget
) -> Floats | None:
    """The share of the windows of a few photos that pass 1, 2, 4, ... stages."""
    total = len(cascade.stages)
    images = [_middle(photo, cascade) for photo in scenes[:_SURVIVAL_PHOTOS]]
    rows = []
    for depth in sorted({min(2**power, total) for power in range(total.bit_length() + 1)}):
        scanner = Scanner(replace(cascade, stages=cascade.stages[:depth]), scan)
        windows = passed = 0
        for image in images:
            plan = scanner.plan((image.shape[2], image.shape[1]), None, None)
            passed += len(scanner.run(pixels.octaves_of(image, plan.last_octave), plan).score)
            windows += plan.window_count
        if not windows or budget.is_over():
            return None
        rows.append((depth, passed / windows))
    return np.array(rows)


def _middle(photo: Photo, cascade: Cascade) -> Bytes:
    """Enough of a photo for a fair sample of windows."""
    image, half = read_pixels(photo.image), int(8 * cascade.min_size)
    top, left = (max(side // 2 - half, 0) for side in image.shape[:2])
    return pixels.to_channels(image[top : top + 2 * half, left : left + 2 * half], cascade.colour)
