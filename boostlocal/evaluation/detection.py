"""Measures a detector on labelled images."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from boostlocal.core.arrays import Floats
from boostlocal.detection.detector import Detector
from boostlocal.evaluation.confusion import confusion_matrix
from boostlocal.evaluation.results import Mistake, Results
from boostlocal.evaluation.scoring import ABSENT, Matches, curves_of, figures_of, renamed
from boostlocal.evaluation.windows import WindowScan
from boostlocal.io.atomic import PathLike, write_bytes
from boostlocal.io.dataset import Dataset, as_dataset
from boostlocal.io.images import read_pixels
from boostlocal.io.photos import DEFAULT_LABEL, DatasetError, Photo


class Evaluation(Results):
    """The results of `evaluate`, which can also be written as a report."""

    def save_report(self, path: PathLike) -> None:
        """Write one HTML file with the figures, the curves and pictures of the worst mistakes."""
        from boostlocal.evaluation.report import render  # Matplotlib is slow to import.

        write_bytes(path, render(self).encode(errors="replace"))


def evaluate(
    detector: Detector,
    data: Dataset | PathLike,
    *,
    label: str | Sequence[str] | None = None,
    one_label: str | None = None,
    images: PathLike | None = None,
    threshold: float | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
    angles: Sequence[float] | None = None,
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
        The label or labels to measure; by default all that the detector and the data share.
    one_label
        Give this name to every box and every detection, so that only finding objects counts.
        With `label`, the chosen labels are merged and the others left out.
    images
        The folder of images, if it is not near the labels.
    threshold
        The score at which precision, recall, counts and mistakes are taken; by default the
        model's operating point. Average precision does not depend on it.
    min_size, max_size, angles, n_threads
        As for `Detector.detect`.
    """
    if not isinstance(detector, Detector):
        raise TypeError(f"need a Detector, as boostlocal.load gives; got {type(detector).__name__}")
    scan: dict[str, Any] = {"min_size": min_size, "max_size": max_size, "angles": angles}
    detector.detect(np.zeros((1, 1, 3), np.uint8), threshold=threshold, **scan)  # Checks them.
    threshold = float(detector.threshold if threshold is None else threshold)
    dataset = as_dataset(data, "test", images)
    if any(photo.is_crop for photo in dataset):
        raise DatasetError(
            "no labels were found, or only boxes that fill their images, so these are crops; "
            "evaluation needs photos with labelled boxes"
        )
    dataset.require_images()
    asked = [label] if isinstance(label, str) else list(label or ())
    if one_label is None:
        measured = {name: [own] for name, own in _paired(detector, dataset, asked).items()}
    else:
        dataset, measured = _merged(detector, dataset, asked, one_label)
    if not any(len(photo.boxes_of(name)) for photo in dataset for name in measured):
        raise DatasetError(f"every box of {', '.join(measured)} is difficult or a crowd")
    # A label that the data lacks has no figures, but objects can be mistaken for it.
    used = {own for names in measured.values() for own in names}
    others = {} if asked else {own: [own] for own in detector.labels if own not in used}
    matches: dict[str, list[Matches]] = {name: [] for name in measured | others}
    windows = WindowScan(detector, measured, scan, n_threads, progress)
    for photo in tqdm(dataset, unit="image", disable=not progress):
        image = read_pixels(photo.image)
        found = detector.detect(image, threshold=-math.inf, n_threads=n_threads, **scan)
        detected, labelled = set(found.labels.tolist()), set(photo.labels.tolist())
        for name, own in (measured | others).items():
            is_absent = name not in labelled and detected.isdisjoint(own)
            one = ABSENT if is_absent else Matches.of(renamed(found, own, name), photo, name)
            matches[name].append(one)
        windows.add(photo, image)
    return _summed_up(dataset, matches, list(measured), windows, threshold)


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


def _merged(
    detector: Detector, dataset: Dataset, asked: list[str], name: str
) -> tuple[Dataset, dict[str, list[str]]]:
    """The data under one label, and the detector's labels that stand for it."""
    if not dataset.labels:
        raise DatasetError("the data to measure has no box")
    own = list(detector.labels)
    if asked:
        if len(own) > 1:
            own = list(_paired(detector, dataset, asked).values())
        dataset = dataset.with_only(dataset.labels_named(asked))
    dataset = dataset.with_one_label(name)
    return dataset, {dataset.labels[0]: own}


def _summed_up(
    dataset: Dataset,
    matches: Mapping[str, list[Matches]],
    labels: Sequence[str],
    windows: WindowScan,
    threshold: float,
) -> Evaluation:
    by_label = {label: figures_of(matches[label], threshold) for label in labels}
    curves = curves_of([one for label in labels for one in matches[label]], len(dataset))
    misses: list[Mistake] = []
    false_alarms: list[Mistake] = []
    for label in labels:
        for photo, one in zip(dataset, matches[label], strict=True):
            if one is ABSENT:
                continue
            missed, false = one.missed(threshold), one.false_alarms(threshold)
            misses += _mistakes(photo, label, one.truth[missed], one.object_scores()[missed])
            false_alarms += _mistakes(photo, label, one.xyxy[false], one.scores[false])
    return Evaluation(
        threshold,
        curves,
        count_errors=np.sum([figures.count_errors for figures in by_label.values()], axis=0),
        _windows=windows,
        by_label=by_label,
        confusion=confusion_matrix(matches, threshold),
        misses=tuple(sorted(misses, key=lambda mistake: mistake.score)),
        false_alarms=tuple(sorted(false_alarms, key=lambda mistake: -mistake.score)),
        split=dataset.split,
    )


def _mistakes(photo: Photo, label: str, xyxy: Floats, scores: Floats) -> Iterator[Mistake]:
    return (Mistake(photo, label, *pair) for pair in zip(xyxy, scores, strict=True))
