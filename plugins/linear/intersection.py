"""An SVM with the histogram intersection kernel, as a weak classifier (thesis 6.4.3)."""

import numpy as np
from boostlocal_plugins.linear import _intersection, ranges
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
)

LEVELS = 32
_PASSES = 6
_TOTAL_C = 300.0  # The SVM's C, summed over the samples, for a kernel whose diagonal is 1.


class IntersectionSvm(StackedLearner):
    """An SVM with the histogram intersection kernel, then a table over its value.

    Components are rounded to 32 levels. The kernel is a sum over them, so all support vectors
    fold into one curve for each component, and prediction does not depend on their number.
    """

    name = "hik-svm"

    def partition(
        self, responses: Array, response: Response, problem: Problem
    ) -> tuple[Bytes, int]:
        return ranges.partition(np.array([_train(one, problem)[1] for one in responses]), problem)

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        state, values = _train(responses, problem)
        scale, shift = ranges.spread(values[None], problem)
        table = ranges.fit_table(values * scale + shift, problem)
        return state | {"curves": state["curves"] * scale, "bias": shift, "table": table}

    def predict_all(self, states: State, responses: Array) -> Array:
        values = _values(_levels(responses, states["grid"]), states["curves"])
        return ranges.look_up(states["table"], values + states["bias"])

    def validate(self, weak: Weak) -> None:
        check_state(
            weak,
            grid=(np.float32, (2,)),
            curves=(np.float32, (only_feature(weak).response.size, LEVELS)),
            bias=(np.float32, (1,)),
            table=(np.float32, (ranges.RANGES,)),
        )
        ranges.check_magnitudes(weak)


def _train(responses: Array, problem: Problem) -> tuple[State, Array]:
    """The grid of levels and the curves, and their value for each sample."""
    low, high = np.quantile(responses[:: len(responses) // 128 + 1], [0, 0.99])
    grid = np.array([low, (LEVELS - 1) / max(high - low, 1e-6)], np.float32)
    levels = _levels(responses[None], grid[None])
    diagonal = max(float(levels.mean()) * responses.shape[1], 1.0)
    costs = problem.weights * np.abs(problem.values)
    limits = _TOTAL_C / diagonal * costs / max(costs.sum(), 1e-300)
    order = np.random.default_rng(0).permutation(len(responses))
    curves = np.zeros((responses.shape[1], LEVELS), np.float32)
    signs = np.where(problem.values > 0, 1.0, -1.0)
    _intersection.train(levels[0, order], signs[order], limits[order], diagonal, _PASSES, curves)
    return {"grid": grid, "curves": curves}, _values(levels, curves[None])[0]


def _levels(responses: Array, grids: Array) -> Bytes:
    positions = (responses - grids[:, :1, None]) * grids[:, 1:, None] + np.float32(0.5)
    return positions.clip(0, LEVELS - 1, out=positions).astype(np.uint8)


def _values(levels: Bytes, curves: Array) -> Array:
    values = np.empty(levels.shape[:2], np.float32)
    _intersection.evaluate(levels, np.ascontiguousarray(curves), values)
    return values
