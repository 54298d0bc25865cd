"""Sets a soft cascade's rejection thresholds, on positives that it was not trained on."""

import math

import numpy as np

from boostlocal.core.arrays import Array

_SLACK = 1.5


class Rejection:
    """Follows held-out positives down the cascade, and gives up the worst few at each step.

    The allowed loss is spent evenly over the logarithm of the step, since early steps decide the
    speed. Variants of a few photos say little about new ones, so the threshold is lowered by a
    margin that shrinks with the number of photos.
    """

    def __init__(self, count: int, photos: int, steps: int, loss: float) -> None:
        self.scores = np.zeros(count)
        self._alive = np.ones(count, bool)
        self._step, self._steps, self._loss = 0, steps, loss
        self._slack = _SLACK / math.sqrt(photos)

    def advance(self, outputs: Array) -> float:
        """Add one weak classifier's outputs, and give the threshold that follows it."""
        self.scores += outputs
        self._step += 1
        spent = self._loss * math.log1p(self._step) / math.log1p(self._steps)
        living = self.scores[self._alive]
        spare = max(int(spent * len(self.scores)) - (len(self.scores) - len(living)), 0)
        bar = np.partition(living, spare)[spare]
        self._alive &= self.scores >= bar
        return float(bar - self._slack * self.scores.std())
