"""Learners with several outputs, from which a second stage is boosted."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boostlocal.core.arrays import Array, Bytes
from boostlocal.plugin.learners import Learner, State

Predictor = Callable[[Bytes], Array]


@dataclass(frozen=True, eq=False)
class Objective:
    """What one round of gradient boosting asks of a learner: outputs that lower a loss.

    Attributes
    ----------
    inputs : uint8, shape (samples, inputs)
        The responses of all features, side by side, each scaled to fill a byte.
    output_count
        How many outputs each sample needs.
    gradient
        `gradient(rows, outputs)` is the gradient of each of those samples' loss, if `outputs`
        (rows, output_count) were added to what the earlier rounds gave. Threads may share it.
    rng
        The only source of randomness, so that one seed gives one model.
    threads
        How many threads may be used. The result must not depend on it.
    groups
        The shape of each feature type's inputs, in their order: (rows, columns, depth) for a
        grid, and otherwise (count,). The inputs after them describe the box.
    effort
        How many times its usual work the learner should spend.
    screens
        Whether it is the first of several looks. That sees every proposal, so it should be quick.
    """

    inputs: Bytes
    output_count: int
    gradient: Callable[[Array, Array], Array]
    rng: "np.random.Generator"
    threads: int = 1
    groups: tuple[tuple[int, ...], ...] = ()
    effort: float = 1.0
    screens: bool = False


class MultiOutputLearner(Learner):
    """Predicts several numbers from many inputs at once. `validate` gets a state and no features.

    Attributes
    ----------
    rounds
        How many times it is fitted to one set of samples, each time to what is still wrong.
    """

    accepts: tuple[str, ...] = ()
    rounds: int = 1

    @abstractmethod
    def minimise(self, objective: Objective) -> State:
        """Fit outputs that lower the loss. The state holds arrays only."""

    @abstractmethod
    def predictor(self, state: State) -> Predictor:
        """Prepare a function from inputs (windows, inputs) to outputs (windows, outputs).

        A window's outputs must not depend on the other windows in the batch, to the last bit.
        """

    @abstractmethod
    def shape(self, state: State) -> tuple[int, int]:
        """The numbers of inputs and of outputs of a state that `validate` accepts."""
