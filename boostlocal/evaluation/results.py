"""The result of evaluating a detector."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from boostlocal.core.arrays import Floats
from boostlocal.evaluation.confusion import ConfusionMatrix
from boostlocal.evaluation.curves import Curve
from boostlocal.evaluation.scoring import Figures
from boostlocal.evaluation.windows import WindowScan
from boostlocal.io import atomic
from boostlocal.io.photos import Photo

# The figures in a table of labels, with their headings.
LABEL_COLUMNS = {
    "objects": "Objects",
    "average_precision": "AP",
    "average_precision_50_95": "AP 50-95",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "best_threshold": "Best threshold",
    "count_error": "Count error",
}
_CURVE_POINTS = 500


class Mistake(NamedTuple):
    """An object that was missed, with its best score if any, or a false alarm."""

    photo: Photo
    label: str
    xyxy: Floats
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class Results(Figures):
    """The figures of all labels together.

    Each average precision is the mean over the labels that have objects. The other figures pool
    the detections of all labels.

    Attributes
    ----------
    by_label
        The figures of each label.
    confusion
        The confusion matrix at `threshold`.
    misses, false_alarms
        The mistakes at `threshold`, worst first.
    split
        The split that was picked out of the data, if any.
    """

    _windows: WindowScan
    by_label: Mapping[str, Figures]
    confusion: ConfusionMatrix
    misses: tuple[Mistake, ...]
    false_alarms: tuple[Mistake, ...]
    split: str | None = None

    @cached_property
    def window_curve(self) -> Curve:
        """As `curve`, but of unmerged windows. Its first use reads and scans the images again."""
        return self._windows.curve(self.objects)

    def save_json(self, path: atomic.PathLike) -> None:
        """Write the figures, those of each label, the confusion matrix and the curves."""
        labels = {
            label: figures.summary() | {"per_image": _points(figures.curve)}
            for label, figures in self.by_label.items()
        }
        confusion = {"labels": self.confusion.labels, "counts": self.confusion.counts.tolist()}
        content = self.summary() | {
            "labels": labels,
            "confusion": confusion,
            "per_image": _points(self.curve),
            "per_window": _points(self.window_curve),
        }
        atomic.write_bytes(path, msgspec.json.format(msgspec.json.encode(content)) + b"\n")

    def _average_precision(self, level: int, points: int | None = None) -> float:
        curves = [figures.curves[level] for figures in self.by_label.values() if figures.objects]
        return float(np.mean([curve.average_precision(points) for curve in curves]))


def as_text(figure: float | None) -> str:
    if figure is None:
        return "none"
    return f"{figure:.3f}" if isinstance(figure, float) else str(figure)


def _points(curve: Curve) -> dict[str, list[float]]:
    """The curve, thinned to at most _CURVE_POINTS that lie closest where the scores are high."""
    count = len(curve.thresholds)
    rows = np.arange(count)
    if count > _CURVE_POINTS:
        rows = np.unique(np.geomspace(1, count, _CURVE_POINTS).round().astype(int)) - 1
    names = ("thresholds", "precision", "recall", "miss_rate", "false_rate")
    return {name: getattr(curve, name)[rows].tolist() for name in names}
