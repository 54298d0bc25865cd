"""Boosters, and the weighted problem that they set a weak learner."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from boostlocal.core import _reductions
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.plugin.base import Plugin

_MASS_UNITS = 2**30  # The total of the fixed-point masses; with rounding it still fits in 31 bits.


class Targets(NamedTuple):
    """What each sample asks of the next weak classifier.

    `weights` sum to 1. `values` are what a regression should give, and `pulls`, from -1 to 1,
    split each weight into an upward mass w (1 + pull) / 2 and a downward mass w (1 - pull) / 2.
    For AdaBoost both are the labels.
    """

    weights: Floats
    values: Floats
    pulls: Floats


class Booster(Plugin, ABC):
    """Turns scores into weights and targets, and binned masses into outputs.

    Scores are half log-odds. Masses are weighted histograms of shape (..., bins, 2): the weight
    in each bin that asks for a higher score (upward), then for a lower one (downward).

    Attributes
    ----------
    gain
        The factor that turns a regression on `Targets.values` into a change of score.
    """

    kind = "booster"
    gain: float = 1.0

    @abstractmethod
    def weigh(self, scores: Floats, labels: Array) -> Targets:
        """Weigh samples whose labels are +1 or -1."""

    @abstractmethod
    def outputs(self, masses: Floats, smoothing: float) -> Floats:
        """The change of score for each bin, with `smoothing` added to each mass."""

    @abstractmethod
    def loss(self, masses: Floats) -> Floats:
        """How poorly each set of bins separates the samples: 1 is useless and 0 is perfect."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The weighted samples of one round of boosting, as a learner sees them.

    Attributes
    ----------
    labels
        +1 or -1 for each sample.
    smoothing
        Mass added to each bin of a table, against overfitting.
    shrinkage
        The share of each weak classifier's full output that is used.
    """

    labels: Array
    targets: Targets
    booster: Booster
    smoothing: float
    shrinkage: float = 1.0

    @property
    def weights(self) -> Floats:
        return self.targets.weights

    @property
    def values(self) -> Floats:
        return self.targets.values

    @property
    def gain(self) -> float:
        """The factor for a regression on `values`, shrinkage included."""
        return self.booster.gain * self.shrinkage

    def masses(self, bins: Bytes, size: int = 256) -> Floats:
        """Sum the masses in each of `size` bins: (..., samples) gives (..., size, 2)."""
        return _histograms(bins, self._packed_masses, size) / _MASS_UNITS

    def counts(self, bins: Bytes, size: int = 256) -> Floats:
        """As `masses`, but the plain numbers of positives and negatives."""
        return _histograms(bins, _pack(self.labels > 0, self.labels < 0), size)

    def outputs(self, masses: Floats) -> Floats:
        """The booster's output for each bin, smoothed and shrunk."""
        return self.shrinkage * self.booster.outputs(masses, self.smoothing)

    def take(self, rows: Array, weights: Floats | None = None) -> "Problem":
        """The problem on some samples, with their own or these weights, scaled to sum to 1."""
        own, values, pulls = (column[rows] for column in self.targets)
        chosen = own if weights is None else weights
        targets = Targets(chosen / max(chosen.sum(), 1e-300), values, pulls)
        return replace(self, labels=self.labels[rows], targets=targets)

    @cached_property
    def _packed_masses(self) -> Array:
        # Integer sums do not depend on their order, and one add serves both masses.
        halves = self.weights * (_MASS_UNITS / 2)
        pulls = self.targets.pulls
        return _pack(np.rint(halves * (1 + pulls)), np.rint(halves * (1 - pulls)))


def _pack(high: Array, low: Array) -> Array:
    return high.astype(np.uint64) << np.uint64(32) | low.astype(np.uint64)


def _histograms(bins: Bytes, packed: Array, size: int) -> Floats:
    if bins.shape[-1] != len(packed) or bins.dtype != np.uint8 or not 0 < size <= 256:
        raise ValueError(
            f"need a uint8 bin for each of {len(packed)} samples and at most 256 bins; "
            f"got {bins.dtype} of shape {bins.shape}, and {size} bins"
        )
    totals = np.zeros((*bins.shape[:-1], size, 2))
    if bins.size:
        rows = np.ascontiguousarray(bins).reshape(-1, len(packed))
        _reductions.histograms(rows, packed, totals.reshape(-1, size, 2))
    return totals
