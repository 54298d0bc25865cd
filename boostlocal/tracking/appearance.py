"""What the object looks like: boosted tables of binary codes, learnt from a bounded memory."""

import copy
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.plugin import Booster, Criterion, Evidence, Problem
from boostlocal.tracking import _tables

POSITIVES = 32
NEGATIVES = 128
DECAY = 0.975  # Each new positive multiplies the weights of the older ones by this.
FIRST_WEIGHT = 30.0  # The user's own box starts with the weight of this many frames,
FIRST_SHARE = 0.1  # and always keeps this share, which holds drift back.
GAIN = 30.0  # The strong classifier is this many times the mean weak one.
SMOOTHING = 0.1
_LARGEST_OUTPUT = 63  # The outputs of two nibbles add up to an int8.
_RANKINGS = 3
_SAME_VIEW = 0.75  # Of the median number of bits in which a negative differs from the object.


class Classifier(NamedTuple):
    """A frozen strong classifier: int8 tables of the codes of some features."""

    features: Array
    tables: Array
    background: float
    span: float

    def normalise(self, totals: Array) -> Floats:
        """Scale totals so that hard background is 0 and the stored positives are 1."""
        return (totals - self.background) * (1 / self.span)


class AppearanceModel:
    """Boosts all its weak classifiers side by side, a small step in each frame.

    Each nibble of a code is its own weak classifier: a few dozen samples fill 16 bins, but not 256.
    """

    def __init__(
        self, first: Bytes, booster: Booster, criterion: Criterion, diversity: Floats
    ) -> None:
        features = first.shape[1]
        self._booster, self._criterion, self._diversity = booster, criterion, diversity.repeat(2)
        self._codes = np.zeros((POSITIVES + NEGATIVES, features), np.uint8)
        self._labels = np.array([1] * POSITIVES + [-1] * NEGATIVES, np.int8)
        self._priors = np.zeros(len(self._codes))
        self._scores = np.zeros(len(self._codes))
        self._codes[: len(first)], self._priors[: len(first)] = first, FIRST_WEIGHT / len(first)
        self._first_count = self._positives = len(first)
        self._outputs = np.zeros((2 * features, 16), np.float32)
        self._tables = np.zeros((features, 256), np.int8)
        self._unit = 0.0
        self._evidence: tuple[Evidence, ...] = ()
        self._order = np.arange(features)
        self._classifiers: dict[int | None, Classifier] = {}
        self._class_means = np.zeros((2, features))

    def copy(self) -> "AppearanceModel":
        clone = copy.copy(self)
        for name in ("_codes", "_priors", "_scores", "_outputs", "_tables"):  # Changed in place.
            setattr(clone, name, getattr(self, name).copy())
        return clone

    def add_positive(self, codes: Bytes, weight: float = 1.0) -> None:
        priors, first_count, end = self._priors, self._first_count, self._positives
        priors[:end] *= DECAY
        if end == POSITIVES:
            # Merge the two successive positives of least weight, so that old ones thin out.
            gone = first_count + int(
                (priors[first_count : end - 1] + priors[first_count + 1 : end]).argmin()
            )
            priors[gone + 1] += priors[gone]
            for column in (priors, self._codes):
                column[gone : end - 1] = column[gone + 1 : end]
            end -= 1
        self._codes[end], priors[end], self._positives = codes, weight, end + 1
        priors[:first_count] = max(
            priors[0], FIRST_SHARE * priors[first_count : end + 1].sum() / first_count
        )

    def forget_tracked_positives(self) -> None:
        """Keep only the first frame's positives."""
        self._priors[self._first_count : POSITIVES], self._positives = 0, self._first_count

    def forget_negatives_like(self, codes: Bytes) -> None:
        """Drop those that show the object, which was taken for background after a drift."""
        differing = np.bitwise_count(self._codes[POSITIVES:] ^ codes).mean(axis=1)
        self._priors[POSITIVES:][differing < _SAME_VIEW * np.median(differing)] = 0

    def add_negatives(self, codes: Bytes) -> None:
        """Remember these in place of the easiest."""
        hardness = np.where(self._priors[POSITIVES:], self._scores[POSITIVES:], -np.inf)
        rows = POSITIVES + np.argsort(hardness, kind="stable")[: len(codes)]
        self._codes[rows], self._priors[rows], self._scores[rows] = codes, 1.0, np.inf

    def boost(self, reliability: Floats, rate: float) -> None:
        """Weigh the samples by the present classifier, and move every table towards their fit.

        Each feature's fit is scaled by its `reliability`; `rate` is the share of the way to go.
        """
        _tables.look_up(self._codes, self._tables, self._scores)
        self._scores *= self._unit
        targets = self._booster.weigh(self._scores, self._labels)
        weights = targets.weights * self._priors
        histograms = np.zeros((2, *self._outputs.shape), np.float32)
        for side, rows in enumerate((slice(POSITIVES), slice(POSITIVES, None))):
            weights[rows] *= 0.5 / weights[rows].sum()
            _tables.nibble_histograms(self._codes[rows], weights[rows], histograms[side])
        self._targets = targets._replace(weights=weights)
        fit = self._booster.outputs(histograms.transpose(1, 2, 0), SMOOTHING)
        self._outputs *= 1 - rate
        self._outputs += fit * (rate * reliability).astype(np.float32).repeat(2)[:, None]
        step = max(float(np.abs(self._outputs).max()), 1e-6) / _LARGEST_OUTPUT
        outputs = np.rint(self._outputs * (1 / step))
        _tables.join_nibbles(outputs.astype(np.int8), self._tables)
        self._unit = GAIN * step / len(outputs)
        self._classifiers = {}
        by_feature = histograms.reshape(2, -1, 32)
        self._class_means = 2 * np.einsum("sfb,fb->sf", by_feature, outputs.reshape(-1, 32))

    def rank(self) -> None:
        """Let the criterion order the features, by the samples of this and the last rankings."""
        codes = np.ascontiguousarray(self._codes.T)
        bins = np.stack([codes & 15, codes >> 4], axis=1).reshape(-1, codes.shape[1])
        problem = Problem(self._labels, self._targets, self._booster, SMOOTHING)
        latest = Evidence(problem, bins, 16, self._diversity, np.ones(len(bins)), 0.0)
        self._evidence = (*self._evidence, latest)[-_RANKINGS:]
        ranks = self._criterion.rank(self._evidence)
        self._order = np.argsort(ranks[::2] + ranks[1::2], kind="stable")
        self._classifiers = {}

    def classifier(self, count: int | None = None) -> Classifier:
        """The best `count` features, or all, as they are now."""
        if count not in self._classifiers:
            features = np.sort(self._order[:count])
            positive, negative = self._class_means.take(features, axis=1).sum(axis=1).tolist()
            tables = self._tables.take(features, axis=0)
            span = max(positive - negative, len(features))
            self._classifiers[count] = Classifier(features, tables, negative, span)
        return self._classifiers[count]

    def score(self, codes: Bytes) -> float:
        """The score of one window's codes."""
        classifier, total = self.classifier(), np.zeros(1)
        _tables.look_up(codes[None], classifier.tables, total)
        return float(classifier.normalise(total)[0])
