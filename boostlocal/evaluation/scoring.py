"""Turns detections and the photos that they came from into figures for each label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.detection.detections import Detections
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.matching import FALSE_ALARM, match_at
from boostlocal.io.photos import Photo

MIN_IOUS = tuple(np.linspace(0.5, 0.95, 10).tolist())
_STRICT = 5  # The place of 0.75 in MIN_IOUS.
_COCO_RECALLS = 101


@dataclass(frozen=True, eq=False, repr=False)
class Figures:
    """How well a label was detected. Unless a name says otherwise, a hit needs an IoU of 0.5.

    Attributes
    ----------
    threshold
        The operating point, at which precision, recall, F1 and the counts are taken.
    curves
        One for each least IoU from 0.5 to 0.95, in steps of 0.05.
    count_errors
        For each image, the number of detections less the number of objects.
    """

    threshold: float
    curves: tuple[Curve, ...]
    count_errors: Array

    @property
    def curve(self) -> Curve:
        return self.curves[0]

    @property
    def objects(self) -> int:
        return self.curve.objects

    @property
    def average_precision(self) -> float:
        """At all points, as in PASCAL VOC."""
        return self._average_precision(0)

    @property
    def average_precision_75(self) -> float:
        """At all points, where a hit needs an IoU of 0.75."""
        return self._average_precision(_STRICT)

    @property
    def average_precision_50_95(self) -> float:
        """COCO's figure: at 101 recalls, and the mean over the ten least IoUs."""
        levels = range(len(MIN_IOUS))
        return float(np.mean([self._average_precision(level, _COCO_RECALLS) for level in levels]))

    @property
    def precision(self) -> float:
        hits, false = self.curve.counts_at(self.threshold)
        return hits / max(hits + false, 1)

    @property
    def recall(self) -> float:
        return self.curve.counts_at(self.threshold)[0] / max(self.objects, 1)

    @property
    def f1(self) -> float:
        hits, false = self.curve.counts_at(self.threshold)
        return 2 * hits / max(self.objects + hits + false, 1)

    @property
    def best_f1(self) -> float:
        return float(self.curve.f1.max(initial=0))

    @property
    def best_threshold(self) -> float | None:
        """The threshold that gives `best_f1`; None if nothing was found."""
        curve = self.curve
        return float(curve.thresholds[curve.f1.argmax()]) if len(curve.thresholds) else None

    @property
    def log_average_miss_rate(self) -> float:
        return self.curve.log_average_miss_rate()

    @property
    def count_error(self) -> float:
        """The mean absolute error of an image's count."""
        return float(np.abs(self.count_errors).sum() / max(len(self.count_errors), 1))

    @property
    def count_bias(self) -> float:
        """The mean error of an image's count; above 0 if the detector counts too many."""
        return float(self.count_errors.sum() / max(len(self.count_errors), 1))

    def summary(self) -> dict[str, float | None]:
        counts = {"images": self.curve.chances, "objects": self.objects}
        return {name: getattr(self, name) for name in _SUMMARY} | counts

    def __repr__(self) -> str:
        figures = f"average precision {self.average_precision:.3f}, F1 {self.f1:.3f}"
        return f"<{type(self).__name__}: {figures}>"

    def _average_precision(self, level: int, points: int | None = None) -> float:
        return self.curves[level].average_precision(points)


_SUMMARY = (
    "average_precision",
    "average_precision_75",
    "average_precision_50_95",
    "precision",
    "recall",
    "f1",
    "threshold",
    "best_f1",
    "best_threshold",
    "log_average_miss_rate",
    "count_error",
    "count_bias",
)


def renamed(found: Detections, labels: Sequence[str], name: str) -> Detections:
    """The detections that have one of `labels`, all called `name`."""
    chosen = found[np.isin(found.labels, labels)]
    return replace(chosen, labels=np.full(len(chosen), name))


class Matches(NamedTuple):
    """One label in one photo: its objects, its detections best first, and their verdicts.

    `verdicts` has a row, as `match` gives it, for each of MIN_IOUS.
    """

    truth: Floats
    xyxy: Floats
    scores: Floats
    verdicts: Array

    @classmethod
    def of(cls, found: Detections, photo: Photo, label: str) -> "Matches":
        rows = np.flatnonzero(found.labels == label)
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        xyxy, truth = found.xyxy[rows], photo.boxes_of(label)
        ignored = (photo.labels == label) & photo.ignored
        crowds, difficult = photo.xyxy[ignored & photo.crowd], photo.xyxy[ignored & ~photo.crowd]
        verdicts = match_at(MIN_IOUS, xyxy, truth, crowds, difficult)
        return cls(truth, xyxy, found.scores[rows], verdicts)

    def object_scores(self) -> Floats:
        """The score with which each object was found, or minus infinity."""
        scores, hits = np.full(len(self.truth), -np.inf), self.verdicts[0] >= 0
        scores[self.verdicts[0, hits]] = self.scores[hits]
        return scores

    def missed(self, threshold: float) -> Array:
        """Whether each object is missed at this threshold."""
        scores = self.object_scores()
        return (scores < threshold) | (scores == -np.inf)

    def false_alarms(self, threshold: float) -> Array:
        """Whether each detection is a false alarm at this threshold."""
        return (self.verdicts[0] == FALSE_ALARM) & (self.scores >= threshold)


# For a label that a photo neither has nor is given. Of many labels, most are such, and are skipped.
ABSENT = Matches(np.empty((0, 4)), np.empty((0, 4)), np.empty(0), np.empty((len(MIN_IOUS), 0), int))


def score_labels(
    results: Iterable[tuple[Detections, Photo]], labels: Sequence[str], threshold: float = 1.0
) -> dict[str, Figures]:
    """The figures of each label, from detections that are already at hand. No image is read.

    Average precision needs the detections under `threshold` too.
    """
    matches: dict[str, list[Matches]] = {label: [] for label in labels}
    for found, photo in results:
        present = {*found.labels.tolist(), *photo.labels.tolist()}
        for label, so_far in matches.items():
            so_far.append(Matches.of(found, photo, label) if label in present else ABSENT)
    return {label: figures_of(some, threshold) for label, some in matches.items()}


def figures_of(matches: Sequence[Matches], threshold: float) -> Figures:
    """The figures of one label, from its matches in each photo."""
    errors = [
        0 if m is ABSENT else m.false_alarms(threshold).sum() - m.missed(threshold).sum()
        for m in matches
    ]
    return Figures(threshold, curves_of(matches, len(matches)), np.array(errors, int))


def curves_of(matches: Sequence[Matches], images: int) -> tuple[Curve, ...]:
    """A curve for each of MIN_IOUS."""
    matches = [ABSENT, *(m for m in matches if m is not ABSENT)]
    scores = np.concatenate([m.scores for m in matches])
    verdicts = np.hstack([m.verdicts for m in matches])
    objects = sum(len(m.truth) for m in matches)
    return tuple(
        Curve.of(scores[row >= 0], scores[row == FALSE_ALARM], objects, images) for row in verdicts
    )
