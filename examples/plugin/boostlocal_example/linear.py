"""A weak learner with several outputs, for a second stage."""

import numpy as np

from boostlocal.plugin import (
    Array,
    Bytes,
    MultiOutputLearner,
    Objective,
    Predictor,
    State,
    Weak,
    check_state,
    project,
)

INPUTS_IN_A_ROUND = 400
RIDGE = 0.05  # As a share of the inputs' mean variance.
LARGEST_WEIGHT = 1e6


class Linear(MultiOutputLearner):
    """Each round is a ridge regression of the negative gradient on a random part of the inputs."""

    name = "linear-outputs"
    rounds = 12

    def minimise(self, objective: Objective) -> State:
        count, size = objective.inputs.shape
        columns = objective.rng.permutation(size)[:INPUTS_IN_A_ROUND]
        inputs = objective.inputs[:, columns].astype(np.float32)
        means = inputs.mean(axis=0)
        inputs -= means
        nothing = np.zeros((count, objective.output_count), np.float32)
        wanted = -objective.gradient(np.arange(count), nothing)
        gram = inputs.T @ inputs
        ridge = np.eye(len(columns)) * (RIDGE * gram.diagonal().mean() + 1)
        solution = np.linalg.solve(gram + ridge, inputs.T @ wanted)
        weights = np.zeros((objective.output_count, size), np.float32)
        weights[:, columns] = solution.T
        offsets = wanted.mean(axis=0) - means @ solution
        return {"weights": weights, "offsets": offsets.astype(np.float32)}

    def predictor(self, state: State) -> Predictor:
        used = np.flatnonzero(state["weights"].any(axis=0))
        weights = state["weights"][:, used]

        def predict(inputs: Bytes) -> Array:
            values = np.ascontiguousarray(inputs[None, :, used], np.float32)
            # A matrix product would round a window's outputs differently in each size of batch.
            sums = [project(values, row[None])[0] for row in weights]
            return np.column_stack(sums) + state["offsets"]

        return predict

    def shape(self, state: State) -> tuple[int, int]:
        outputs, inputs = state["weights"].shape
        return inputs, outputs

    def validate(self, weak: Weak) -> None:
        outputs, inputs = np.shape(weak.state.get("weights", ()))
        check_state(weak, weights=(np.float32, (outputs, inputs)), offsets=(np.float32, (outputs,)))
        if any(np.abs(array).max(initial=0) > LARGEST_WEIGHT for array in weak.state.values()):
            raise ValueError("a weight is so large that the outputs could overflow")
