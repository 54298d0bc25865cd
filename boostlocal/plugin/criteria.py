"""Selection criteria, and the statistics by which they rank candidates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostlocal.core.arrays import Bytes, Floats
from boostlocal.plugin.base import Plugin
from boostlocal.plugin.boosters import Problem


@dataclass(frozen=True, eq=False)
class Evidence:
    """How some candidates do on one problem. Each array has an entry for each candidate.

    Attributes
    ----------
    bins : shape (candidates, samples)
        Where each candidate puts each sample, among `bin_count` bins.
    false_positive_rate
        Of the whole cascade so far; for a plain classifier, its training error.
    """

    problem: Problem
    bins: Bytes
    bin_count: int
    diversity: Floats
    cost: Floats
    false_positive_rate: float

    @cached_property
    def masses(self) -> Floats:
        return self.problem.masses(self.bins, self.bin_count)

    @cached_property
    def loss(self) -> Floats:
        """The booster's loss; for Real AdaBoost, Z."""
        return self.problem.booster.loss(self.masses)

    @cached_property
    def margin(self) -> Floats:
        """The plain mean of label times output, with the largest output scaled to 1."""
        outputs = self.problem.outputs(self.masses)
        counts = self.problem.counts(self.bins, self.bin_count)
        total = (outputs * (counts[..., 0] - counts[..., 1])).sum(axis=-1)
        return total / self.bins.shape[-1] / np.maximum(np.abs(outputs).max(axis=-1), 1e-12)


class Criterion(Plugin, ABC):
    """Ranks candidate weak classifiers."""

    kind = "criterion"

    @abstractmethod
    def rank(self, history: Sequence[Evidence]) -> Floats:
        """Give a value for each candidate; the least wins.

        `history` holds the same candidates on the latest problems, oldest first: several frames
        for a tracker, a single problem otherwise.
        """
