"""Sets a soft cascade's thresholds: by recall on held-out positives, and by a pass rate."""

import math

import numpy as np

from boostlocal.core.arrays import Array, Floats

# Margins below the held-out positives, in standard deviations of their scores.
_MARGIN_FOR_ONE_PHOTO = 1.5
_MARGIN_AT_THE_END = 0.7

_DECAY = 1.25  # How fast the pass rate falls, for each step and each unit of allowed loss.
_DECAY_POWER = 1.3
_LEAST_SHARE = 0.004


class RecallSchedule:
    """Follows held-out positives down the cascade, and gives up the worst few at each step.

    The allowed loss is spent evenly over the logarithm of the step, since early steps decide the
    speed. Augmented copies of a few photos say little about new ones, so the threshold is lowered
    by a margin that shrinks with the number of photos.
    """

    def __init__(self, count: int, photos: int, steps: int, loss: float) -> None:
        self.scores = np.zeros(count)
        self._alive = np.ones(count, bool)
        self._steps, self._loss = steps, loss
        self._spreads: list[float] = []
        self._margin = _MARGIN_FOR_ONE_PHOTO / math.sqrt(photos)

    def advance(self, outputs: Array) -> float:
        """Add one weak classifier's outputs, and give the threshold that follows it."""
        self.scores += outputs
        spent = self._loss * math.log1p(len(self._spreads) + 1) / math.log1p(self._steps)
        living = self.scores[self._alive]
        spare = max(int(spent * len(self.scores)) - (len(self.scores) - len(living)), 0)
        cutoff = np.partition(living, spare)[spare]
        self._alive &= self.scores >= cutoff
        self._spreads.append(self.scores.std())
        return float(cutoff - self._margin * self._spreads[-1])

    def slack(self) -> Floats:
        """How much lower each threshold so far should be in the finished cascade.

        Objects in the wild are harder than labelled ones, and late survivors cost little. In
        training the thresholds stay strict, so that boosting attends to positives it can keep.
        """
        depths = np.arange(1, len(self._spreads) + 1) / len(self._spreads)
        return _MARGIN_AT_THE_END * np.sqrt(depths) * self._spreads


class PassRateSchedule:
    """Follows random background windows, and lets ever fewer of them through.

    Where objects vary much, the worst held-out ones score like background, and thresholds that
    spared them would pass half of all windows. Such objects could not be reported anyway.
    """

    def __init__(self, count: int, loss: float) -> None:
        self.thresholds: list[float] = []
        self._scores, self._loss = np.zeros(count), loss

    def advance(self, outputs: Array) -> float:
        """Add one weak classifier's outputs, and give the lowest threshold that may follow it."""
        self._scores += outputs
        share = (1 + _DECAY * self._loss * (len(self.thresholds) + 1)) ** -_DECAY_POWER
        rejected = int((1 - max(share, _LEAST_SHARE)) * len(self._scores))
        cutoff = np.partition(self._scores, rejected)[rejected] if rejected else -math.inf
        self.thresholds.append(float(cutoff))
        return self.thresholds[-1]
