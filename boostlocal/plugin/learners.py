"""Weak learners, and the weak classifiers that they make."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from boostlocal.core import _reductions
from boostlocal.core.arrays import Array, Bytes
from boostlocal.plugin.base import Plugin, PluginError, Response
from boostlocal.plugin.boosters import Problem
from boostlocal.plugin.features import Batch, Context, Feature, FeatureType, Region

State = dict[str, Array]
Evaluator = Callable[[Batch], Array]

TABLE_UNIT = 1 / 64  # The score that one step of an int8 table stands for.
SCORE_BINS = 32


@dataclass(frozen=True, eq=False)
class Weak:
    """A weak classifier: what a learner fitted to some features, or built from other `parts`."""

    learner: "Learner"
    features: tuple[Feature, ...] = ()
    state: State = field(default_factory=dict)
    parts: tuple["Weak", ...] = ()

    def walk(self) -> Iterator["Weak"]:
        """Itself, then its parts at every depth."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def all_features(self) -> list[Feature]:
        features = list(self.features)
        for part in self.parts:
            features += part.all_features()
        return features

    def evaluate(self, batch: Batch) -> Array:
        """Its float32 output on each window."""
        return evaluator_of([self])(batch)[0]


class Candidate(NamedTuple):
    """A fitted weak classifier, its output on every sample, and its rank; the least is best."""

    weak: Weak
    outputs: Array
    rank: float


class Learner(Plugin, ABC):
    """Fits weak classifiers. For one feature each, write `fit`, `predict` and `validate`.

    A learner that combines features overrides `search` and `evaluator` instead.

    Attributes
    ----------
    accepts
        The kinds of response that it can use.
    default_for
        The kinds for which it serves when the user names no learner that can.
    """

    kind = "learner"
    accepts: tuple[str, ...]
    default_for: tuple[str, ...] = ()

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        """Fit one feature's responses (samples[, size]). The state holds arrays only."""
        raise NotImplementedError(f"{self} does not fit single features")

    def predict(self, state: State, responses: Array) -> Array:
        """Give each window's output. It must not depend on the other windows in the batch."""
        raise NotImplementedError(f"{self} does not predict from single features")

    @abstractmethod
    def validate(self, weak: Weak) -> None:
        """Raise ValueError unless a weak classifier that a file supplied is safe to evaluate."""

    def partition(
        self, responses: Array, response: Response, problem: Problem
    ) -> tuple[Bytes, int]:
        """Bin the samples as each candidate would, so that a criterion can rank them.

        `responses` has shape (candidates, samples[, size]). Gives the bins (candidates, samples)
        and their number. The default fits every candidate; override it to be quicker.
        """
        outputs = [
            checked_outputs(self, self.predict(self.fit(one, response, problem), one), len(one))
            for one in responses
        ]
        return bin_scores(np.array(outputs)), SCORE_BINS

    def search(self, round_: "Round", feature_types: Sequence[FeatureType]) -> Candidate:
        """Find this round's best weak classifier on any of these feature types."""
        found = [round_.fit(round_.select(kind, self), self) for kind in feature_types]
        return min(found, key=lambda candidate: candidate.rank)

    def evaluator(self, weaks: Sequence[Weak]) -> Evaluator:
        """Prepare a function that gives these weak classifiers' outputs (weaks, windows)."""
        features = [weak.features[0] for weak in weaks]

        def evaluate(batch: Batch) -> Array:
            pairs = zip(weaks, batch.respond_all(features), strict=True)
            return np.array([self.predict(weak.state, responses) for weak, responses in pairs])

        return evaluate

    def table(self, weak: Weak) -> Array | None:
        """If the output is a table of one code, its 256 int8 in TABLE_UNIT, for fusing."""
        return None


class Round(ABC):
    """One round of boosting, as `Learner.search` sees it. Vary it with `dataclasses.replace`.

    Attributes
    ----------
    effort
        Scales the number of features that are tried.
    local_searches
        How many times, at most, the best feature gives way to a better neighbour.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    samples: Batch
    problem: Problem
    context: Context
    effort: float
    local_searches: int

    @property
    @abstractmethod
    def screening(self) -> Self:
        """This round on a small sample drawn by weight, for ranking costly features."""

    @abstractmethod
    def learner_for(self, feature_type: FeatureType) -> Learner:
        """The learner that this run uses for a feature type."""

    @abstractmethod
    def without(self, learner_class: type) -> Self:
        """This round, as if the user had named no learner of that class."""

    @abstractmethod
    def choose(self, feature_types: Sequence[FeatureType] | None = None) -> Candidate:
        """The best weak classifier that the run's learners find."""

    @abstractmethod
    def select(
        self,
        feature_type: FeatureType,
        learner: Learner,
        region: Region | None = None,
        count: int = 0,
    ) -> Feature:
        """The best feature in `region` among about `count`, by default the type's `candidates`."""

    @abstractmethod
    def fit(self, feature: Feature, learner: Learner) -> Candidate:
        """Fit one feature to every sample."""

    @abstractmethod
    def judge(self, weak: Weak, outputs: Array, cost: float, diversity: float) -> Candidate:
        """Rank any weak classifier by its outputs, so that all kinds compare alike."""


def evaluator_of(weaks: Sequence[Weak]) -> Evaluator:
    """Prepare a function that gives checked float32 outputs (weaks, windows), for any learners."""
    groups: dict[Learner, list[int]] = {}
    for position, weak in enumerate(weaks):
        groups.setdefault(weak.learner, []).append(position)
    prepared = [
        (learner, rows, learner.evaluator([weaks[row] for row in rows]))
        for learner, rows in groups.items()
    ]

    def evaluate(batch: Batch) -> Array:
        outputs = np.empty((len(weaks), len(batch)), np.float32)
        if len(batch):
            for learner, rows, evaluate_group in prepared:
                found = evaluate_group(batch)
                outputs[rows] = checked_outputs(learner, found, len(rows), len(batch))
        return outputs

    return evaluate


def checked_outputs(learner: Learner, outputs: Array, *shape: int) -> Array:
    if np.shape(outputs) != shape:
        raise PluginError(f"{learner} gave outputs of shape {np.shape(outputs)}; expected {shape}")
    if not np.isfinite(outputs).all():
        raise PluginError(f"{learner} gave an output that is NaN or infinite")
    return outputs


def check_state(weak: Weak, **arrays: tuple[type[np.generic], tuple[int, ...]]) -> None:
    """For `validate`: raise ValueError unless the state is these (dtype, shape) arrays."""
    found = {name: (array.dtype, array.shape) for name, array in weak.state.items()}
    if found != arrays:  # type: ignore[comparison-overlap]  # A dtype equals its scalar type.
        wanted = {name: (np.dtype(dtype), shape) for name, (dtype, shape) in arrays.items()}
        raise ValueError(f"the state should be {wanted}, but is {found}")


def only_feature(weak: Weak) -> Feature:
    """For `validate`: the one feature of a weak classifier, of a kind its learner accepts."""
    if len(weak.features) != 1 or weak.parts:
        raise ValueError("a weak classifier needs exactly one feature")
    if weak.features[0].response.kind not in weak.learner.accepts:
        raise ValueError(f"it cannot use the response of {weak.features[0].type}")
    return weak.features[0]


def as_bins(values: Array, edges: Array) -> Bytes:
    """The bin of each value among at most 255 rising `edges`; a value on an edge goes up."""
    return np.searchsorted(edges, values, side="right").astype(np.uint8)


def bin_scores(scores: Array, count: int = SCORE_BINS) -> Bytes:
    """Bin each row of numbers evenly between its least and its greatest."""
    low = scores.min(axis=-1, keepdims=True)
    span = np.maximum(scores.max(axis=-1, keepdims=True) - low, 1e-20)
    return np.minimum((scores - low) / span * count, count - 1).astype(np.uint8)


def project(vectors: Array, weights: Array) -> Array:
    """Dot products of vectors (features, windows, size) with weights (features, size).

    Unlike a matrix product, it rounds alike on every CPU and for every size of batch.
    """
    if vectors.ndim != 3 or weights.shape != (vectors.shape[0], vectors.shape[2]):
        raise ValueError(f"cannot project vectors {vectors.shape} on weights {weights.shape}")
    products = np.zeros(vectors.shape[:2], np.float32)
    if vectors.size:
        _reductions.project(
            np.ascontiguousarray(vectors, np.float32),
            np.ascontiguousarray(weights, np.float32),
            products,
        )
    return products
