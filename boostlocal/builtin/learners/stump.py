"""The decision stump: one threshold on a number."""

import numpy as np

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
from boostlocal.plugin.learners import bin_scores
from boostlocal.plugin.sums import Splits, TreeLearner

_CUTS = 256


class Stump(TreeLearner):
    """One threshold on a number, and an output for each side."""

    name = "stump"
    accepts = ("number",)

    def partition(
        self, responses: Array, response: Response, problem: Problem
    ) -> tuple[Bytes, int]:
        bins = bin_scores(responses, _CUTS)
        running = problem.masses(bins, _CUTS).cumsum(axis=1)
        sides = np.stack([running, np.maximum(running[:, -1:] - running, 0)], axis=2)
        last_below = problem.booster.loss(sides).argmin(axis=1)
        return (bins > last_below[:, None]).view(np.uint8), 2

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        above = self.partition(responses[None], response, problem)[0][0]
        threshold = responses[above == 1].min(initial=responses.max())
        masses = problem.masses((responses >= threshold).view(np.uint8), 2)
        return {
            "threshold": np.array(threshold, np.float32),
            "outputs": problem.outputs(masses).astype(np.float32),
        }

    def predict(self, state: State, responses: Array) -> Array:
        below, above = state["outputs"]
        return np.where(responses < state["threshold"], below, above)

    def splits(self, weak: Weak) -> Splits:
        return Splits.of_ranges(weak.state["threshold"][None], weak.state["outputs"])

    def validate(self, weak: Weak) -> None:
        only_feature(weak)
        check_state(weak, threshold=(np.float32, ()), outputs=(np.float32, (2,)))
