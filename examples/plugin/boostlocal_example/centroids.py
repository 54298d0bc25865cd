"""A weak learner for vectors."""

import numpy as np

from boostlocal.plugin import (
    Array,
    Learner,
    Problem,
    Response,
    State,
    Weak,
    check_state,
    only_feature,
    project,
)


class Centroids(Learner):
    """Asks which class's weighted mean a vector is nearer to."""

    name = "centroids"
    accepts = ("vector",)

    def fit(self, responses: Array, response: Response, problem: Problem) -> State:
        positive, negative = (
            np.average(responses, axis=0, weights=problem.weights * (problem.labels == label))
            for label in (1, -1)
        )
        direction = positive - negative
        state = {
            "direction": direction.astype(np.float32),
            "middle": np.array(direction @ (positive + negative) / 2, np.float32),
        }
        outputs = problem.outputs(problem.masses(_sides(state, responses), 2))
        return state | {"outputs": outputs.astype(np.float32)}

    def predict(self, state: State, responses: Array) -> Array:
        return state["outputs"][_sides(state, responses)]

    def validate(self, weak: Weak) -> None:
        shape = only_feature(weak).response.shape
        check_state(
            weak, direction=(np.float32, shape), middle=(np.float32, ()), outputs=(np.float32, (2,))
        )


def _sides(state: State, responses: Array) -> Array:
    along = project(responses[None], state["direction"][None])[0]
    return (along > state["middle"]).astype(np.uint8)
