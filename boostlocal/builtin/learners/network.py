"""A weak learner with several outputs: one hidden layer of rectified linear units."""

from functools import partial

import numpy as np

from boostlocal.builtin.learners import _network
from boostlocal.parallel.threads import map_threads
from boostlocal.plugin import (
    Array,
    Bytes,
    MultiOutputLearner,
    Objective,
    Predictor,
    State,
    Weak,
    check_state,
)

_MEMBERS, _UNITS = 2, 96
_EPOCHS = 5
_BATCH = 128
_FEWEST_STEPS = 60
_LEARNING_RATE, _OUTPUT_BOOST = 1.5e-3, 3
_WEIGHT_DECAY = 2.0
_DROPOUT = 0.12
_WARM_UP = 0.1
_MOST_INPUTS = 1 << 16  # Keeps a product of bytes and int8 weights within 32 bits.
_LARGEST_WEIGHT = 1e6  # Keeps the outputs finite.


class Network(MultiOutputLearner):
    """The mean of two small networks, each with a hidden layer of 96 units. For second stages.

    They are trained side by side with Adam and dropout. The hidden weights are then rounded to
    bytes, so that a prediction is quick and the same on every CPU.
    """

    name = "network"

    def minimise(self, objective: Objective) -> State:
        sample = objective.inputs[:: max(len(objective.inputs) // 2000, 1)].astype(np.float32)
        means, spreads = sample.mean(axis=0), sample.std(axis=0)
        # Inputs that hardly vary are mostly noise, so they are not scaled up in full.
        factors = 2 / (spreads + spreads.mean() + 1e-3)
        train = partial(_train, objective, means, factors)
        members = map_threads(train, objective.rng.spawn(_MEMBERS), objective.threads)
        hidden, biases, output_weights, offsets = zip(*members, strict=True)
        weights = np.hstack(hidden).T * factors
        scales = np.abs(weights).max(axis=1) / 127 + np.float32(1e-20)
        rounded = np.rint(weights / scales[:, None])
        return {
            "weights": np.ascontiguousarray(rounded, np.int8),
            "scales": scales,
            "biases": np.concatenate(biases) - scales * (rounded * means).sum(axis=1),
            "output_weights": np.vstack(output_weights) / _MEMBERS,
            "offsets": np.mean(offsets, axis=0),
        }

    def predictor(self, state: State) -> Predictor:
        layers = state["weights"].astype(np.int16), state["scales"], state["biases"]

        def predict(inputs: Bytes) -> Array:
            outputs = state["offsets"][None].repeat(len(inputs), axis=0)
            _network.predict(inputs.astype(np.int16), *layers, state["output_weights"], outputs)
            return outputs

        return predict

    def shape(self, state: State) -> tuple[int, int]:
        return state["weights"].shape[1], len(state["offsets"])

    def validate(self, weak: Weak) -> None:
        units, inputs = np.shape(weak.state.get("weights", ()))
        outputs = np.size(weak.state.get("offsets", ()))
        check_state(
            weak,
            weights=(np.int8, (units, inputs)),
            scales=(np.float32, (units,)),
            biases=(np.float32, (units,)),
            output_weights=(np.float32, (units, outputs)),
            offsets=(np.float32, (outputs,)),
        )
        if not units or units % 4 or not 0 < inputs <= _MOST_INPUTS:
            raise ValueError(f"it needs units in fours, and 1 to {_MOST_INPUTS:,} inputs")
        if any(np.abs(array).max(initial=0) > _LARGEST_WEIGHT for array in weak.state.values()):
            raise ValueError(f"a weight is beyond {_LARGEST_WEIGHT:g}")


def _train(
    objective: Objective, means: Array, factors: Array, rng: "np.random.Generator"
) -> list[Array]:
    """One member's hidden weights and biases, and its output weights and biases."""
    count, size = objective.inputs.shape
    parameters = [
        rng.standard_normal((size, _UNITS), np.float32) * (0.5 / size**0.5),
        np.zeros(_UNITS, np.float32),
        rng.standard_normal((_UNITS, objective.output_count), np.float32) * (0.1 / _UNITS**0.5),
        np.zeros(objective.output_count, np.float32),
    ]
    hidden, biases, output_weights, offsets = parameters
    moments = [np.zeros((2, array.size), np.float32) for array in parameters]
    steps = max(_EPOCHS * count // _BATCH, _FEWEST_STEPS)
    order = np.concatenate([rng.permutation(count) for _ in range(steps * _BATCH // count + 1)])
    # Random numbers would cost more than the rest of a step, so batches share a pool of masks.
    masks = (rng.random((3 * _BATCH, size), np.float32) >= _DROPOUT) * factors / (1 - _DROPOUT)
    batch = np.empty((_BATCH, size), np.float32)
    for step, first_mask in enumerate(rng.integers(2 * _BATCH, size=steps).tolist()):
        rows = order[step * _BATCH : (step + 1) * _BATCH]
        _network.fill_batch(objective.inputs, rows, means, masks[first_mask:], batch)
        units = np.maximum(batch @ hidden + biases, 0)
        errors = np.asarray(objective.gradient(rows, units @ output_weights + offsets), np.float32)
        unit_errors = errors @ output_weights.T * (units > 0)
        gradients = batch.T @ unit_errors, unit_errors.sum(0), units.T @ errors, errors.sum(0)
        done = (step + 0.5) / steps
        rate = _LEARNING_RATE * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        unbiased = rate * (1 - 0.99 ** (step + 1)) ** 0.5
        for array, gradient, moment in zip(parameters, gradients, moments, strict=True):
            own_rate = unbiased if array is hidden else unbiased * _OUTPUT_BOOST
            _network.adam_step(
                array.ravel(),
                gradient.ravel(),
                moment[0],
                moment[1],
                own_rate,
                rate * _WEIGHT_DECAY,
            )
    return parameters
