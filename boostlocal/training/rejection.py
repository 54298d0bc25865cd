"""Sets a soft cascade's rejection thresholds, on positives that it was not trained on."""

import math

import numpy as np

from boostlocal.core.arrays import Array

# Margins below the held-out positives, in standard deviations of their scores.
_MARGIN_FOR_ONE_PHOTO = 1.5
_MARGIN_AT_THE_END = 0.7


class Rejection:
    """Follows held-out positives down the cascade, and gives up the worst few at each step.

    The allowed loss is spent evenly over the logarithm of the step, since early steps decide the
    speed. The threshold is then lowered by two margins. One shrinks with the number of photos, as
    variants of a few say little about new ones. The other grows with the step, as objects in the
    wild are harder than labelled ones, and late survivors cost little.
    """

    def __init__(self, count: int, photos: int, steps: int, loss: float) -> None:
        self.scores = np.zeros(count)
        self._alive = np.ones(count, bool)
        self._step, self._steps, self._loss = 0, steps, loss
        self._margin = _MARGIN_FOR_ONE_PHOTO / math.sqrt(photos)

    def advance(self, outputs: Array) -> float:
        """Add one weak classifier's outputs, and give the threshold that follows it."""
        self.scores += outputs
        self._step += 1
        spent = self._loss * math.log1p(self._step) / math.log1p(self._steps)
        living = self.scores[self._alive]
        spare = max(int(spent * len(self.scores)) - (len(self.scores) - len(living)), 0)
        bar = np.partition(living, spare)[spare]
        self._alive &= self.scores >= bar
        margin = self._margin + _MARGIN_AT_THE_END * math.sqrt(self._step / self._steps)
        return round(float(bar - margin * self.scores.std()), 3)
