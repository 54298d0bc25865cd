"""Finishes cascades that have no second stage: box refiners, and the operating point."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.detection.detections import Detections
from boostlocal.detection.detector import Detector
from boostlocal.detection.scanner import Scanner
from boostlocal.evaluation.matching import FALSE_ALARM, match
from boostlocal.io.images import ImageLike, read_pixels
from boostlocal.io.photos import Photo
from boostlocal.model import Cascade, ColourNeeds, Model, Scan
from boostlocal.training import augment, held_out
from boostlocal.training.image_cache import ImageCache
from boostlocal.training.plan import TrainingPlan
from boostlocal.training.refiners import fit_refiner
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget

_MOST_CROPS = 200
_LEAST_RECALL = 0.8
_SCENES_OVER_CROPS = 0.6  # Objects in scenes are less tidy than crops, and score lower.
_ANY_COLOURS = ColourNeeds(copes_with_grey=True)  # A grey training photo needs no warning.
_FALSE_ALARMS = 0.05
_SOFTNESS = 0.3  # In log score: how far a held-out detection's score may be off on new photos.
_NEARLY_BEST = 0.01
_SURVIVAL_PHOTOS = 6


def calibrated(
    model: Model, plan: TrainingPlan, settings: Settings, threads: int, budget: TimeBudget
) -> tuple[Model, held_out.Outcome]:
    """Scale each label's scores so that its operating point is 1, and measure the result."""
    scenes, cascades = held_out.scenes_of(plan), []
    for view, cascade in zip(plan.views, model.cascades, strict=True):
        if settings.refine is not False and not budget.is_over():
            refiner = fit_refiner(cascade, view, plan, threads, always=bool(settings.refine))
            cascade = replace(cascade, refiner=refiner)
        cascades.append(cascade)
    for label in plan.labels:
        views = tuple(c for c in cascades if c.label == label)
        own = Detector(Model(views, model.scan, colour_needs=_ANY_COLOURS))
        photos = _as_pixels(scenes, plan.augmentation.mirror, budget)
        crops = [photo for photo in plan.held_out if photo.is_crop and len(photo.boxes_of(label))]
        weight = 1 / _operating_point(own, photos, crops[:_MOST_CROPS], threads)
        cascades = [replace(c, weight=weight) if c.label == label else c for c in cascades]
    needs = held_out.with_usual_chroma(ColourNeeds(), plan) if plan.images.colour else ColourNeeds()
    model = replace(model, cascades=tuple(cascades), colour_needs=needs)
    with_objects = scenes if any(len(photo.xyxy) for photo in scenes) else []
    detect = partial(_detect_all, Detector(replace(model, colour_needs=_ANY_COLOURS)), threads)
    found = [detect(photo.image) for photo in _as_pixels(with_objects, False, budget)]
    return model, held_out.Outcome(held_out.figures_of(found, scenes, plan), needs)


def with_survival(model: Model, plan: TrainingPlan, budget: TimeBudget) -> tuple[Cascade, ...]:
    """The cascades, with the figures that `inspect` shows."""
    scenes = held_out.scenes_of(plan)[:_SURVIVAL_PHOTOS]
    return tuple(
        replace(cascade, survival=_survival(cascade, model.scan, scenes, plan.images, budget))
        for cascade in model.cascades
    )


def _detect_all(detector: Detector, threads: int, image: ImageLike) -> Detections:
    return detector.detect(image, threshold=-math.inf, n_threads=threads)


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


def _operating_point(
    detector: Detector, photos: Iterator[Photo], crops: Sequence[Photo], threads: int
) -> float:
    """The score with the best F1 or, with no objects to find, with few false alarms."""
    (label,) = detector.labels
    hits, false, objects, area = [], [], 0, 0
    for photo in photos:
        image = read_pixels(photo.image)
        found = _detect_all(detector, threads, image)
        truth = photo.boxes_of(label)
        verdicts = match(found.xyxy, truth, photo.boxes_of(label, ignored=True))
        hits += found.scores[verdicts >= 0].tolist()
        false += found.scores[verdicts == FALSE_ALARM].tolist()
        objects, area = objects + len(truth), area + math.prod(image.shape[:2])
    if hits:
        return _best_f1(np.log(hits), np.log(false), objects)
    # New backgrounds will hold worse false alarms than the few that were seen, so add a margin.
    allowed = held_out.allowed_in(area, _FALSE_ALARMS)
    false.sort(reverse=True)
    strict = max(false[allowed] * (1 + 1 / (allowed + 1)) if allowed < len(false) else 0, 1.0)
    # A short cascade may score few objects that high, and finding nothing helps nobody.
    scores = [score for crop in crops if (score := _crop_score(detector, crop))]
    usable = (
        _SCENES_OVER_CROPS * float(np.quantile(scores, 1 - _LEAST_RECALL)) if scores else strict
    )
    return min(strict, usable)


def _crop_score(detector: Detector, crop: Photo) -> float:
    """The best score on the object, with room around it for all of its windows; 0 if missed."""
    image = read_pixels(crop.image)
    down, across = image.shape[0] // 4, image.shape[1] // 4
    padded = np.pad(image, [(down, down), (across, across), (0, 0)][: image.ndim], "symmetric")
    found = _detect_all(detector, 1, padded)
    verdicts = match(found.xyxy, crop.xyxy + (across, down) * 2)
    return float(found.scores[verdicts >= 0].max(initial=0))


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
    cascade: Cascade, scan: Scan, scenes: Sequence[Photo], cache: ImageCache, budget: TimeBudget
) -> Floats | None:
    """The share of the windows of a few photos that pass 1, 2, 4, ... stages."""
    total = len(cascade.stages)
    images = [] if budget.is_over() else [_middle(*cache.read(photo), cascade) for photo in scenes]
    rows = []
    for depth in sorted({min(2**power, total) for power in range(total.bit_length() + 1)}):
        scanner = Scanner(replace(cascade, stages=cascade.stages[:depth]), scan)
        windows = passed = 0
        for image, min_size in images:
            plan = scanner.plan((image.shape[2], image.shape[1]), min_size, None)
            passed += len(scanner.run(pixels.octaves_of(image, plan.last_octave), plan).score)
            windows += plan.window_count
        if not windows or budget.is_over():
            return None
        rows.append((depth, passed / windows))
    return np.array(rows)


def _middle(channels: Bytes, factor: float, cascade: Cascade) -> tuple[Bytes, float]:
    """Enough of a photo for a fair sample of windows, and the smallest object's size in it."""
    half = int(8 * cascade.min_size * factor)
    top, left = (max(side // 2 - half, 0) for side in channels.shape[1:])
    middle = channels[:, top : top + 2 * half, left : left + 2 * half]
    return np.ascontiguousarray(middle), cascade.min_size * factor
