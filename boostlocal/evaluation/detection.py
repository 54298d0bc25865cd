"""Measures a detector on labelled images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from boostlocal.core.arrays import Floats
from boostlocal.core.boxes import iou
from boostlocal.detection.detections import Detections
from boostlocal.detection.detector import Detector
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.matching import FALSE_ALARM, match
from boostlocal.evaluation.results import Evaluation, Mistake
from boostlocal.io.atomic import PathLike
from boostlocal.io.dataset import Dataset, as_dataset
from boostlocal.io.images import read_pixels
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError, Photo

_OFF_THE_OBJECT = 0.3


def evaluate(
    detector: Detector,
    data: Dataset | PathLike,
    *,
    label: str | Sequence[str] | None = None,
    images: PathLike | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Run a detector on labelled images that it was not trained on.

    Parameters
    ----------
    data
        A `Dataset`, or a path that `Dataset.read` understands. Of data that comes in splits, the
        test split is used, or else the validation split.
    label
        The label or labels to measure; by default all of the detector's.
    images
        The folder of images, if it is not near the labels.
    min_size, max_size, n_threads
        As for `Detector.detect`.
    """
    if not isinstance(detector, Detector):
        raise TypeError(f"need a Detector, as boostlocal.load gives; got {type(detector).__name__}")
    dataset = as_dataset(data, "test", images)
    if any(photo.is_crop for photo in dataset):
        raise DatasetError("no labels were found; evaluation needs images with labelled boxes")
    dataset.require_images()
    pairs = _paired(detector, dataset, [label] if isinstance(label, str) else list(label or ()))
    tallies = {name: _Tally(name, detector.threshold) for name in pairs}
    options: dict[str, Any] = {"min_size": min_size, "max_size": max_size, "n_threads": n_threads}
    window_count = 0
    for photo in tqdm(dataset, unit="image", disable=not progress):
        image = read_pixels(photo.image)
        found = detector.detect(image, threshold=-math.inf, **options)
        windows = detector.detect(image, merge=False, **options)
        window_count += detector.count_windows((image.shape[1], image.shape[0]), min_size, max_size)
        for name, own_name in pairs.items():
            tallies[name].add(photo, found[found.labels == own_name])
            tallies[name].add_windows(photo, windows[windows.labels == own_name])
    parts = list(tallies.values())
    if not any(tally.objects for tally in parts):
        raise DatasetError(f"every box of {', '.join(pairs)} is difficult or a crowd")
    return Evaluation(
        detector.threshold,
        _curve(parts, len(dataset)),
        _curve(parts, window_count, of_windows=True),
        {name: _curve([tally], len(dataset)) for name, tally in tallies.items()},
        tuple(sorted((m for tally in parts for m in tally.misses), key=lambda m: m.score)),
        tuple(sorted((m for tally in parts for m in tally.false_alarms), key=lambda m: -m.score)),
        dataset.split,
    )


def _paired(detector: Detector, dataset: Dataset, asked: list[str]) -> dict[str, str]:
    """The detector's name for each label of the data that is to be measured."""
    own = {name.casefold(): name for name in detector.labels}
    named = len(asked) == 1 and dataset.labels == (DEFAULT_LABEL,)
    wanted = dataset.labels_named([] if named else asked)
    pairs = {
        name: name if name in detector.labels else own[name.casefold()]
        for name in wanted
        if name.casefold() in own
    }
    if not pairs and len(wanted) == 1:
        # Crops and plain lists give no name, and an OpenCV cascade only its file's.
        nameless = any(n == DEFAULT_LABEL or n.isdigit() for n in (wanted[0], detector.labels[0]))
        if len(detector.labels) == 1 and (nameless or not detector.model.training):
            return {wanted[0]: detector.labels[0]}
        if named and asked[0].casefold() in own:
            return {wanted[0]: own[asked[0].casefold()]}
    if not pairs or (asked and len(pairs) < len(wanted)):
        raise DatasetError(
            f"the model detects {', '.join(detector.labels)}, but the data to measure has "
            f"{', '.join(wanted) or 'no box'}; choose a label that they share"
        )
    return pairs


@dataclass
class _Tally:
    """One label's scores and mistakes so far."""

    label: str
    threshold: float
    objects: int = 0
    hits: list[Floats] = field(default_factory=list)
    false: list[Floats] = field(default_factory=list)
    window_hits: list[Floats] = field(default_factory=list)
    false_windows: list[Floats] = field(default_factory=list)
    misses: list[Mistake] = field(default_factory=list)
    false_alarms: list[Mistake] = field(default_factory=list)

    def add(self, photo: Photo, found: Detections) -> None:
        truth = photo.boxes_of(self.label)
        verdicts = match(found.xyxy, truth, photo.boxes_of(self.label, ignored=True))
        self.objects += len(truth)
        self.hits.append(found.scores[verdicts >= 0])
        self.false.append(found.scores[verdicts == FALSE_ALARM])
        scores = np.full(len(truth), -math.inf)
        scores[verdicts[verdicts >= 0]] = self.hits[-1]
        missed = (scores < self.threshold) | np.isinf(scores)
        alarms = found[(verdicts == FALSE_ALARM) & (found.scores >= self.threshold)]
        self.misses += self._mistakes(photo, truth[missed], scores[missed])
        self.false_alarms += self._mistakes(photo, alarms.xyxy, alarms.scores)

    def add_windows(self, photo: Photo, windows: Detections) -> None:
        """An object gets its best window's score. Only a window well off every object is false."""
        own = photo.labels == self.label
        fits = iou(photo.xyxy[own], windows.xyxy)
        on_objects = np.where(fits[~photo.ignored[own]] >= 0.5, windows.scores, -math.inf)
        best = on_objects.max(axis=1, initial=-math.inf)
        self.window_hits.append(best[best > -math.inf])
        self.false_windows.append(windows.scores[(fits < _OFF_THE_OBJECT).all(axis=0)])

    def _mistakes(self, photo: Photo, xyxy: Floats, scores: Floats) -> list[Mistake]:
        return [Mistake(photo, self.label, *pair) for pair in zip(xyxy, scores, strict=True)]


def _curve(tallies: Sequence[_Tally], chances: int, of_windows: bool = False) -> Curve:
    hits = [part for t in tallies for part in (t.window_hits if of_windows else t.hits)]
    false = [part for t in tallies for part in (t.false_windows if of_windows else t.false)]
    objects = sum(tally.objects for tally in tallies)
    return Curve.of(np.concatenate(hits), np.concatenate(false), objects, chances)
