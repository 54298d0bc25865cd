"""One round of boosting: propose features, rank them, refine the best, fit it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.threads import map_threads
from boostlocal.plugin.base import PluginError
from boostlocal.plugin.boosters import Problem
from boostlocal.plugin.criteria import Evidence
from boostlocal.plugin.features import Context, Feature, FeatureType, Region
from boostlocal.plugin.learners import SCORE_BINS, Learner, Weak, bin_scores
from boostlocal.plugin.methods import Method
from boostlocal.plugin.windows import Batch

_BLOCK_BYTES = 2 << 20  # Responses are ranked in blocks that stay in the cache.
_SCREENING_DRAWS = 2500
_LOCAL_SEARCHES = 4


class Candidate(NamedTuple):
    """A fitted weak classifier, its output on every sample, and its rank; the least is best."""

    weak: Weak
    outputs: Array
    rank: float


class _Best(NamedTuple):
    rank: float
    feature: Feature


@dataclass(frozen=True, eq=False)
class Round:
    """Everything that a learner needs to find the next weak classifier.

    Attributes
    ----------
    false_positive_rate
        Of the whole cascade so far; for a plain classifier, its training error.
    effort
        Scales the number of features that are tried.
    """

    method: Method
    samples: Batch
    problem: Problem
    context: Context
    false_positive_rate: float = 1.0
    effort: float = 1.0
    threads: int = 1

    def choose(self, feature_types: Sequence[FeatureType] | None = None) -> Candidate:
        """The best weak classifier that the method's learners find."""
        groups: dict[Learner, list[FeatureType]] = {}
        for kind in feature_types or self.method.feature_types:
            groups.setdefault(self.method.learner_for(kind), []).append(kind)
        found = [learner.search(self, kinds) for learner, kinds in groups.items()]
        return min(found, key=lambda candidate: candidate.rank)

    def best(
        self,
        feature_type: FeatureType,
        learner: Learner,
        region: Region | None = None,
        count: int | None = None,
    ) -> Candidate:
        """The best single-feature weak classifier among about `count` in `region`."""
        return self.fit(self.select(feature_type, learner, region, count), learner)

    def select(
        self,
        feature_type: FeatureType,
        learner: Learner,
        region: Region | None = None,
        count: int | None = None,
    ) -> Feature:
        """As `best`, but only the feature, without fitting it to every sample."""
        context = replace(self.context, region=region) if region else self.context
        count = count or max(2, round(feature_type.candidates * self.effort))
        proposed = self._checked(feature_type, feature_type.propose(context, count))
        if not len(proposed):
            raise PluginError(f"{feature_type} proposed no feature")
        fused = feature_type.comparisons(proposed[:1]) is not None
        judge = self if fused else self.screening
        best = judge._least(feature_type, learner, proposed)
        for _ in range(_LOCAL_SEARCHES):
            near = feature_type.neighbours(best.feature.parameters, context, max(2, count // 2))
            if not len(near):
                break
            rival = judge._least(feature_type, learner, self._checked(feature_type, near))
            if rival.rank >= best.rank:
                break
            best = rival
        return best.feature

    def fit(self, feature: Feature, learner: Learner) -> Candidate:
        """Fit one feature to every sample."""
        responses = self.samples.respond(feature)
        state = learner.fit(responses, feature.response, self.problem)
        weak = Weak(learner, (feature,), {name: np.asarray(a) for name, a in state.items()})
        outputs = weak.evaluate(_Known(self.samples, responses))
        return self.judge(weak, outputs, feature.cost, feature.diversity)

    def judge(self, weak: Weak, outputs: Array, cost: float, diversity: float) -> Candidate:
        """Rank any weak classifier by its outputs, so that all kinds compare alike."""
        rank = self._rank(
            bin_scores(outputs[None]), SCORE_BINS, np.array([diversity]), np.array([cost])
        )
        return Candidate(weak, outputs, float(rank[0]))

    @cached_property
    def screening(self) -> "Round":
        """This round on a small sample drawn by weight, for ranking costly features."""
        if len(self.samples) <= _SCREENING_DRAWS:
            return self
        marks = (np.arange(_SCREENING_DRAWS) + self.context.rng.random()) / _SCREENING_DRAWS
        drawn = np.searchsorted(np.cumsum(self.problem.weights)[:-1], marks)
        rows, repeats = np.unique(drawn, return_counts=True)
        problem = self.problem.take(rows, repeats.astype(np.float64))
        return replace(self, samples=self.samples.take(rows), problem=problem)

    def _checked(self, feature_type: FeatureType, parameters: Array) -> Array:
        if np.ndim(parameters) != 2 or parameters.dtype not in (np.int32, np.float32):
            raise PluginError(f"{feature_type} must propose a 2-D array of int32 or float32")
        try:
            feature_type.validate(parameters, self.context.window)
        except ValueError as error:
            raise PluginError(f"{feature_type} proposed an invalid feature: {error}") from error
        return np.ascontiguousarray(parameters)

    def _least(self, feature_type: FeatureType, learner: Learner, parameters: Array) -> _Best:
        plain = feature_type.response
        weight = len(self.samples) * plain.dtype.itemsize * int(np.prod(plain.shape))
        size = int(np.clip(_BLOCK_BYTES // weight, 4, 64))
        starts = range(0, len(parameters), size)
        # Seeds are dealt out first, so that the threads' order cannot matter.
        seeds = self.context.rng.integers(2**63, size=len(starts))

        def least_in(block: int) -> _Best:
            rows = parameters[starts[block] : starts[block] + size]
            responses, owners, feature_at = self._respond(feature_type, rows, seeds[block])
            response = self.method.response_of(feature_type)
            bins, count = learner.partition(responses, response, self.problem)
            if np.shape(bins) != responses.shape[:2]:
                raise PluginError(f"{learner} gave bins of shape {np.shape(bins)}")
            diversity, cost = feature_type.diversity(rows), feature_type.cost(rows)
            ranks = self._rank(bins, count, diversity[owners], cost[owners])
            return _Best(float(ranks.min()), feature_at(int(ranks.argmin())))

        found = map_threads(least_in, range(len(starts)), self.threads)
        return min(found, key=lambda best: best.rank)

    def _respond(
        self, feature_type: FeatureType, rows: Array, seed: int
    ) -> tuple[Array, Array, Callable[[int], Feature]]:
        """Each candidate's responses and row, and a way to its feature. Each basis is a candidate."""
        responses = self.samples.responses(feature_type, rows)
        mapping = self.method.mapping_for(feature_type)
        if mapping is None:
            return responses, np.arange(len(rows)), lambda i: Feature(feature_type, rows[i].copy())
        rng = np.random.default_rng(seed)
        owned = [
            (i, Feature(feature_type, rows[i].copy(), mapping, np.array(basis, np.float32)))
            for i in range(len(rows))
            for basis in mapping.bases(responses[i], self.problem, rng)
        ]
        mapped = np.array([feature.mapped(responses[i]) for i, feature in owned])
        return mapped, np.array([i for i, _ in owned]), lambda i: owned[i][1]

    def _rank(self, bins: Bytes, count: int, diversity: Floats, cost: Floats) -> Floats:
        evidence = Evidence(self.problem, bins, count, diversity, cost, self.false_positive_rate)
        ranks = np.asarray(self.method.criterion.rank([evidence]))
        if ranks.shape != (len(bins),) or not np.isfinite(ranks).all():
            raise PluginError(f"{self.method.criterion} must give one finite value a candidate")
        return ranks


class _Known(Batch):
    """Stands in for samples whose one response is at hand, so that it is not computed twice."""

    def __init__(self, samples: Batch, responses: Array) -> None:
        self.size, self._samples, self._responses = samples.size, samples, responses

    def __len__(self) -> int:
        return len(self._samples)

    def take(self, rows: Array) -> Batch:
        return self._samples.take(rows)

    def responses(self, feature_type: FeatureType, parameters: Array) -> Array:
        return self._samples.responses(feature_type, parameters)

    def respond_all(self, features: Sequence[Feature]) -> list[Array]:
        return [self._responses]
