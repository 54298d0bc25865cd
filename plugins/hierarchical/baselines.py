"""The two usual ways to combine feature types, which the hierarchy is measured against."""

from collections.abc import Sequence

import numpy as np
from boostlocal_plugins.hierarchical.fusion import Fusion, fit_each
from boostlocal_plugins.linear.learners import LeastSquares

from boostlocal.plugin import Array, Batch, Candidate, Evaluator, Feature, Response, Round, Weak

_LEAST_SQUARES = LeastSquares()
_WINDOWS_AT_ONCE = 4096


class Mixed(Fusion):
    """The one best feature of any type, from the same search as the hierarchical classifier's."""

    name = "mixed"

    def combine(self, round_: Round, features: Sequence[Feature]) -> Candidate:
        return min(fit_each(round_, features), key=lambda candidate: candidate.rank)

    def validate(self, weak: Weak) -> None:
        raise ValueError("it only chooses among the weak classifiers of other learners")


class Concatenated(Fusion):
    """Least squares and a table on the vectors of every feature type, end to end."""

    name = "concatenated"
    accepts = ("vector",)

    def combine(self, round_: Round, features: Sequence[Feature]) -> Candidate:
        vectors = np.hstack(round_.samples.respond_all(features))
        state = _LEAST_SQUARES.fit(vectors, Response("vector", vectors.shape[1]), round_.problem)
        return round_.judge(
            Weak(self, tuple(features), state),
            _LEAST_SQUARES.predict(state, vectors),
            sum(feature.cost for feature in features),
            max(feature.diversity for feature in features),
        )

    def evaluator(self, weaks: Sequence[Weak]) -> Evaluator:
        def evaluate(batch: Batch) -> Array:
            outputs = np.empty((len(weaks), len(batch)), np.float32)
            for start in range(0, len(batch), _WINDOWS_AT_ONCE):
                rows = np.arange(start, min(start + _WINDOWS_AT_ONCE, len(batch)))
                part = batch.take(rows)
                for own, weak in zip(outputs, weaks, strict=True):
                    vectors = np.hstack(part.respond_all(weak.features))
                    own[rows] = _LEAST_SQUARES.predict(weak.state, vectors)
            return outputs

        return evaluate

    def validate(self, weak: Weak) -> None:
        responses = [feature.response for feature in weak.features]
        if weak.parts or {response.kind for response in responses} != {"vector"}:
            raise ValueError("it needs one or more features, each of which gives a vector")
        _LEAST_SQUARES.check(weak, sum(response.size for response in responses))
