"""The two learners that rest on least squares (thesis 4.1.2 and 6.3)."""

import numpy as np
from boostlocal_plugins.linear import ranges
from boostlocal_plugins.linear.ridge import regress
from boostlocal_plugins.linear.stacked import StackedLearner

from boostlocal.plugin import (
    Array,
    Bytes,
    Problem,
    Response,
    State,
    Weak,
    check_state,
    only_feature,
    project,
)


class LinearRegression(StackedLearner):
    """Regularised linear regression on a vector."""

    name = "linear"

    def partition(
        self, responses: Array, response: Response, problem: Problem
    ) -> tuple[Bytes, int]:
        weights, _ = regress(responses, problem)
        return ranges.partition((responses @ weights[..., None])[..., 0], problem)

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        weights, bias = regress(responses[None], problem)
        gain = np.float32(problem.gain)
        return {"weights": gain * weights[0], "bias": gain * bias}

    def predict_all(self, states: State, responses: Array) -> Array:
        return project(responses, states["weights"]) + states["bias"]

    def validate(self, weak: Weak) -> None:
        self.check(weak, only_feature(weak).response.size)

    def check(self, weak: Weak, size: int) -> None:
        """Raise ValueError unless the state suits vectors of this size."""
        check_state(weak, weights=(np.float32, (size,)), bias=(np.float32, (1,)))
        ranges.check_magnitudes(weak)


class LeastSquares(LinearRegression):
    """Least squares from a vector to one value, then a table over that value."""

    name = "least-squares"
    default_for = ("vector",)

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        weights, _ = regress(responses[None], problem)
        values = project(responses[None], weights)
        scale, shift = ranges.spread(values, problem)
        table = ranges.fit_table(values[0] * scale + shift, problem)
        return {"weights": weights[0] * scale, "bias": shift, "table": table}

    def predict_all(self, states: State, responses: Array) -> Array:
        return ranges.look_up(states["table"], super().predict_all(states, responses))

    def check(self, weak: Weak, size: int) -> None:
        table = (np.float32, (ranges.RANGES,))
        check_state(weak, weights=(np.float32, (size,)), bias=(np.float32, (1,)), table=table)
        ranges.check_magnitudes(weak)
