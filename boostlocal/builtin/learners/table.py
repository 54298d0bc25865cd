"""The look-up table: one output for each code, or for each range of a number."""

import numpy as np

from boostlocal.plugin import (
    TABLE_UNIT,
    Array,
    Bytes,
    Problem,
    Response,
    State,
    Weak,
    check_state,
    only_feature,
)
from boostlocal.plugin.learners import as_bins, bin_scores
from boostlocal.plugin.sums import Splits, TreeLearner

_RANGES = 32


class Table(TreeLearner):
    """One output for each code, or for each of 32 ranges of a number."""

    name = "table"
    accepts = default_for = ("code", "number")

    def partition(
        self, responses: Array, response: Response, problem: Problem
    ) -> tuple[Bytes, int]:
        if response.kind == "code":
            return responses, response.size
        return bin_scores(responses, _RANGES), _RANGES

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        if response.kind == "code":
            return {"table": _in_units(problem.outputs(problem.masses(responses)))}
        edges = np.linspace(responses.min(), responses.max(), _RANGES + 1, dtype=np.float32)[1:-1]
        masses = problem.masses(as_bins(responses, edges), _RANGES)
        return {"edges": edges, "table": _in_units(problem.outputs(masses))}

    def predict(self, state: State, responses: Array) -> Array:
        bins = as_bins(responses, state["edges"]) if "edges" in state else responses
        return (state["table"] * np.float32(TABLE_UNIT)).take(bins)

    def table(self, weak: Weak) -> Array | None:
        return None if "edges" in weak.state else weak.state["table"]

    def splits(self, weak: Weak) -> Splits | None:
        if "edges" not in weak.state:
            return None
        return Splits.of_ranges(weak.state["edges"], weak.state["table"] * np.float32(TABLE_UNIT))

    def validate(self, weak: Weak) -> None:
        if only_feature(weak).response.kind == "code":
            check_state(weak, table=(np.int8, (256,)))
        else:
            check_state(weak, table=(np.int8, (_RANGES,)), edges=(np.float32, (_RANGES - 1,)))


def _in_units(outputs: Array) -> Array:
    return np.clip(np.rint(outputs / TABLE_UNIT), -127, 127).astype(np.int8)
