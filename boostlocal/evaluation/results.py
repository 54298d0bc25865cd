"""The result of evaluating a detector."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from boostlocal.core.arrays import Floats
from boostlocal.evaluation.curves import Curve
from boostlocal.io import atomic
from boostlocal.io.photos import Photo

_CURVE_POINTS = 500
_FIGURES = (
    "average_precision",
    "precision",
    "recall",
    "f1",
    "threshold",
    "best_f1",
    "best_threshold",
    "log_average_miss_rate",
)


class Mistake(NamedTuple):
    """An object that was missed, with its best score if any, or a false alarm."""

    photo: Photo
    label: str
    xyxy: Floats
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A detection is right if it overlaps a free object by at least 0.5 (IoU).

    Attributes
    ----------
    threshold
        The model's own, at which `precision`, `recall` and `f1` are taken.
    curve, window_curve
        Over all labels: of merged detections by image, and of unmerged windows by window.
    by_label
        The curve of each label.
    misses, false_alarms
        The mistakes at `threshold`, worst first.
    split
        The split that was picked out of the data, if any.
    """

    threshold: float
    curve: Curve
    window_curve: Curve
    by_label: Mapping[str, Curve]
    misses: tuple[Mistake, ...]
    false_alarms: tuple[Mistake, ...]
    split: str | None = None

    @property
    def average_precision(self) -> float:
        """At all points; the mean over the labels that have objects."""
        return float(np.mean([c.average_precision() for c in self.by_label.values() if c.objects]))

    @property
    def precision(self) -> float:
        hits, false = self.curve.counts_at(self.threshold)
        return hits / max(hits + false, 1)

    @property
    def recall(self) -> float:
        return self.curve.counts_at(self.threshold)[0] / self.curve.objects

    @property
    def f1(self) -> float:
        hits, false = self.curve.counts_at(self.threshold)
        return 2 * hits / (self.curve.objects + hits + false)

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

    def summary(self) -> dict[str, Any]:
        counts = {"images": self.curve.chances, "objects": self.curve.objects}
        return {name: getattr(self, name) for name in _FIGURES} | counts

    def save_json(self, path: atomic.PathLike) -> None:
        """Write the summary, each label's average precision, and the curves."""
        labels = {
            label: {"objects": curve.objects, "average_precision": curve.average_precision()}
            for label, curve in self.by_label.items()
        }
        content = self.summary() | {
            "labels": labels,
            "per_image": _points(self.curve),
            "per_window": _points(self.window_curve),
        }
        atomic.write_bytes(path, msgspec.json.format(msgspec.json.encode(content)) + b"\n")

    def save_report(self, path: atomic.PathLike) -> None:
        """Write one HTML file with the curves and pictures of the worst mistakes."""
        from boostlocal.evaluation.report import render  # Matplotlib is slow to import.

        atomic.write_bytes(path, render(self).encode(errors="replace"))

    def __repr__(self) -> str:
        return f"<Evaluation: average precision {self.average_precision:.3f}, F1 {self.f1:.3f}>"


def _points(curve: Curve) -> dict[str, list[float]]:
    count = len(curve.thresholds)
    rows = np.unique(np.geomspace(1, max(count, 1), _CURVE_POINTS).round().astype(int))[:count] - 1
    rows = np.arange(count) if count <= _CURVE_POINTS else rows
    names = ("thresholds", "precision", "recall", "miss_rate", "false_rate")
    return {name: getattr(curve, name)[rows].tolist() for name in names}
