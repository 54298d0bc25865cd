"""A base for learners that predict for many weak classifiers in one call."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from boostlocal.plugin import Array, Batch, Evaluator, Learner, Stack, State, Weak


class StackedLearner(Learner):
    accepts = ("vector",)

    @abstractmethod
    def predict_all(self, states: State, responses: Array) -> Array:
        """Outputs (weaks, windows) from states and responses that are stacked along a new axis."""

    def predict(self, state: State, responses: Array) -> Array:
        return self.predict_all({name: a[None] for name, a in state.items()}, responses[None])[0]

    def evaluator(self, weaks: Sequence[Weak]) -> Evaluator:
        groups = [
            (stack, {n: np.array([weaks[i].state[n] for i in stack.rows]) for n in weaks[0].state})
            for stack in Stack.all_of([weak.features[0] for weak in weaks])
        ]

        def evaluate(batch: Batch) -> Array:
            outputs = np.empty((len(weaks), len(batch)), np.float32)
            for stack, states in groups:
                for part, responses in stack.respond_in_parts(batch):
                    outputs[stack.rows, part] = self.predict_all(states, responses)
            return outputs

        return evaluate
