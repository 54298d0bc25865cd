"""One round of boosting: propose features, rank them, refine the best, fit it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from boostlocal.boosting.methods import Method
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.parallel.threads import map_threads
from boostlocal.plugin import Candidate, Evidence, Learner, PluginError, Problem, Round, Stack, Weak
from boostlocal.plugin.features import Batch, Context, Feature, FeatureType, Region
from boostlocal.plugin.learners import SCORE_BINS, bin_scores, checked_outputs

_BLOCK_BYTES = 2 << 20  # Responses are ranked in blocks that stay in the cache.
_SCREENING_DRAWS = 2500
_BASIS_POOL = 256


class _Ranked(NamedTuple):
    rank: float
    feature: Feature
    responses: Array


@dataclass(frozen=True, eq=False)
class BoostingRound(Round):
    """The search for one weak classifier, with the plugins that `method` names."""

    method: Method
    samples: Batch
    problem: Problem
    context: Context
    false_positive_rate: float = 1.0
    effort: float = 1.0
    threads: int = 1
    local_searches: int = 4

    def learner_for(self, feature_type: FeatureType) -> Learner:
        return self.method.learner_for(feature_type)

    def without(self, learner_class: type) -> Self:
        others = tuple(one for one in self.method.learners if not isinstance(one, learner_class))
        return replace(self, method=replace(self.method, learners=others))

    def choose(self, feature_types: Sequence[FeatureType] | None = None) -> Candidate:
        groups: dict[Learner, list[FeatureType]] = {}
        for kind in feature_types or self.method.feature_types:
            groups.setdefault(self.learner_for(kind), []).append(kind)
        found = [learner.search(self, kinds) for learner, kinds in groups.items()]
        return min(found, key=lambda candidate: candidate.rank)

    def select(
        self,
        feature_type: FeatureType,
        learner: Learner,
        region: Region | None = None,
        count: int = 0,
    ) -> Feature:
        context = replace(self.context, region=region) if region else self.context
        count = count or max(2, round(feature_type.candidates * self.effort))
        proposed = self._checked(feature_type, feature_type.propose(context, count))
        if not len(proposed):
            raise PluginError(f"{feature_type} proposed no feature")
        fused = feature_type.comparisons(proposed[:1]) is not None
        ranking = self if fused else self.screening
        best = ranking._best_of(self._candidates(feature_type, proposed), learner)
        for _ in range(self.local_searches):
            near = feature_type.neighbours(best.feature.parameters, context, max(2, count // 2))
            if not len(near):
                break
            near = self._checked(feature_type, near)
            neighbour = ranking._best_of(self._candidates(feature_type, near), learner)
            if neighbour.rank >= best.rank:
                break
            best = neighbour
        if best.feature.mapping:
            rebased = self._candidates(
                feature_type, best.feature.parameters[None], every_basis=True
            )
            best = ranking._best_of([best.feature, *rebased], learner)
        feature = replace(best.feature, parameters=best.feature.parameters.copy())
        if ranking is self:
            self._selected[feature] = best.responses
        return feature

    def fit(self, feature: Feature, learner: Learner) -> Candidate:
        responses = self._selected.pop(feature, None)
        if responses is None:
            responses = self.samples.respond(feature)
        state = learner.fit(responses, feature.response, self.problem)
        weak = Weak(learner, (feature,), {name: np.asarray(a) for name, a in state.items()})
        outputs = checked_outputs(learner, learner.predict(weak.state, responses), len(responses))
        return self.judge(weak, np.asarray(outputs, np.float32), feature.cost, feature.diversity)

    def judge(self, weak: Weak, outputs: Array, cost: float, diversity: float) -> Candidate:
        bins = bin_scores(outputs[None])
        rank = self._rank(bins, SCORE_BINS, np.array([diversity]), np.array([cost]))
        return Candidate(weak, outputs, float(rank[0]))

    @cached_property
    def screening(self) -> Self:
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

    @cached_property
    def _selected(self) -> dict[Feature, Array]:
        """The responses that `select` has computed on every sample, until `fit` takes them."""
        return {}

    @cached_property
    def _basis_pool(self) -> tuple[Batch, Problem]:
        """An even draw of the samples with their own weights, from which mappings take bases."""
        rows = np.sort(self.context.rng.permutation(len(self.samples))[:_BASIS_POOL])
        return self.samples.take(rows), self.problem.take(rows)

    def _candidates(
        self, feature_type: FeatureType, parameters: Array, every_basis: bool = False
    ) -> list[Feature]:
        """The features of these rows; if they are mapped, each with one basis or with all."""
        mapping = self.method.mapping_for(feature_type)
        if mapping is None:
            return [Feature(feature_type, row) for row in parameters]
        (pool, problem), rng = self._basis_pool, self.context.rng
        plain = pool.responses(feature_type, parameters)
        return [
            Feature(feature_type, row, mapping, np.array(basis, np.float32))
            for row, responses in zip(parameters, plain, strict=True)
            for basis in mapping.bases(responses, problem, rng)[: None if every_basis else 1]
        ]

    def _best_of(self, features: Sequence[Feature], learner: Learner) -> _Ranked:
        kind, response = features[0].type, features[0].response
        row_bytes = len(self.samples) * response.dtype.itemsize * max(response.shape, default=1)
        size = int(np.clip(_BLOCK_BYTES // row_bytes, 4, 64))

        def best_from(start: int) -> _Ranked:
            stack = Stack(features, range(start, min(start + size, len(features))))
            responses = stack.respond(self.samples)
            bins, count = learner.partition(responses, response, self.problem)
            if np.shape(bins) != responses.shape[:2]:
                raise PluginError(f"{learner} gave bins of shape {np.shape(bins)}")
            rows = stack.parameters
            ranks = self._rank(bins, count, kind.diversity(rows), kind.cost(rows))
            best = int(ranks.argmin())
            return _Ranked(float(ranks[best]), features[start + best], responses[best].copy())

        found = map_threads(best_from, range(0, len(features), size), self.threads)
        return min(found, key=lambda ranked: ranked.rank)

    def _rank(self, bins: Bytes, count: int, diversity: Floats, cost: Floats) -> Floats:
        evidence = Evidence(self.problem, bins, count, diversity, cost, self.false_positive_rate)
        ranks = np.asarray(self.method.criterion.rank([evidence]))
        if ranks.shape != (len(bins),) or not np.isfinite(ranks).all():
            raise PluginError(f"{self.method.criterion} must give one finite value a candidate")
        return ranks
