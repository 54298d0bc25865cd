"""What happens to hits and false alarms as the threshold falls."""

from dataclasses import dataclass

import numpy as np

from boostlocal.core.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """Counts at each distinct score, from the highest down.

    `chances` is the number of images or windows in which a false alarm could have come.
    """

    thresholds: Floats
    hits: Array
    false: Array
    objects: int
    chances: int

    @classmethod
    def of(cls, hit_scores: Floats, false_scores: Floats, objects: int, chances: int) -> "Curve":
        thresholds = np.unique(np.concatenate([hit_scores, false_scores]))[::-1]
        hits, false = (
            len(scores) - np.searchsorted(np.sort(scores), thresholds)
            for scores in (hit_scores, false_scores)
        )
        return cls(thresholds, hits, false, objects, chances)

    @property
    def precision(self) -> Floats:
        return self.hits / (self.hits + self.false)

    @property
    def recall(self) -> Floats:
        return self.hits / max(self.objects, 1)

    @property
    def miss_rate(self) -> Floats:
        return 1 - self.recall

    @property
    def false_rate(self) -> Floats:
        return self.false / max(self.chances, 1)

    @property
    def f1(self) -> Floats:
        return 2 * self.hits / (self.objects + self.hits + self.false)

    def average_precision(self, points: int | None = None) -> float:
        """The area under the precision envelope: at all points, or at evenly spaced recalls."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        if points is None:
            return float(envelope @ np.diff(self.recall, prepend=0))
        reached = np.searchsorted(self.recall, np.linspace(0, 1, points))
        return float(np.append(envelope, 0)[reached].mean())

    def miss_rate_at(self, false_rates: Floats | float) -> Floats:
        """The least miss rate with at most these false alarms for each image or window."""
        return np.append(1, self.miss_rate)[np.searchsorted(self.false_rate, false_rates, "right")]

    def log_average_miss_rate(self) -> float:
        """The geometric mean of the miss rate at nine rates from 0.01 to 1."""
        return float(
            np.exp(np.log(np.maximum(self.miss_rate_at(np.logspace(-2, 0, 9)), 1e-10)).mean())
        )

    def counts_at(self, threshold: float) -> tuple[int, int]:
        """Hits and false alarms that score at least `threshold`."""
        passed = int((self.thresholds >= threshold).sum())
        return (int(self.hits[passed - 1]), int(self.false[passed - 1])) if passed else (0, 0)
