"""The plugin: trains a network on each group of inputs, and rounds their mean to bytes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from boostlocal.builtin.learners.network import _layers
from boostlocal.builtin.learners.network.member import Architecture, Member
from boostlocal.core._simd import LARGEST_WEIGHT, UNITS_AT_ONCE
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

_INPUTS_FOR_A_VOTE = 1536  # In the mean, a member with more inputs counts several times.
_SAMPLES_AT_ONCE = 8
_MOST_READS = 1 << 14  # Keeps a unit's sum within 32 bits.
_MOST_VALUES, _MOST_PRODUCTS = 1 << 22, 1 << 30
_LARGEST_FLOAT = 1e9  # Keeps the outputs finite.
_PARTS = "sizes", "origins", "offsets", "weights", "scales", "biases"


class Network(MultiOutputLearner):
    """The mean of small networks, one for each feature type. For second stages.

    A network convolves responses that lie on a grid, and has a hidden layer. Apart, none can
    lean on another's features, so their mean does better on new photos than one for all.
    Weights and activations are rounded to bytes, so predictions are quick and alike on every CPU.
    """

    name = "network"

    def architecture(self, objective: Objective) -> Architecture:
        return Architecture((3, 2), (32, 64, 64), dropout=0.15, learning_rate=5e-3)

    def minimise(self, objective: Objective) -> State:
        input_count = objective.inputs.shape[1]
        groups = list(_groups(objective.groups or [(input_count,)]))
        shared = slice(groups[-1][0].stop, input_count)
        seeds = objective.rng.integers(1 << 62, size=len(groups)).tolist()
        members = [
            Member(self.architecture(objective), objective, *group, shared, seed)
            for group, seed in zip(groups, seeds, strict=True)
        ]
        map_threads(Member.train, members, objective.threads)
        parts = map(np.concatenate, zip(*_rounded_layers(members, input_count), strict=True))
        shape = np.array([input_count, objective.output_count], np.int32)
        return dict(zip(_PARTS, parts, strict=True), shape=shape)

    def predictor(self, state: State) -> Predictor:
        (input_count, output_count), sizes = self.shape(state), state["sizes"]
        _, origins, offsets, weights, scales, biases = (state[name] for name in _PARTS)
        layers = sizes, origins, offsets, weights, scales, biases
        first = _first_target(input_count)
        room = _SAMPLES_AT_ONCE, first + int(sizes[:-1, 0] @ sizes[:-1, 2])
        units = int(sizes[-1, 2])

        def predict(inputs: Bytes) -> Array:
            if inputs.shape[1:] != (input_count,):
                raise ValueError(f"the network takes {input_count} inputs, got {inputs.shape}")
            outputs = np.empty((len(inputs), units), np.float32)
            _layers.run(
                *layers, np.ascontiguousarray(inputs), first, np.zeros(room, np.uint8), outputs
            )
            return outputs[:, :output_count]

        return predict

    def shape(self, state: State) -> tuple[int, int]:
        input_count, output_count = state["shape"].tolist()
        return input_count, output_count

    def validate(self, weak: Weak) -> None:
        state = weak.state
        sizes = np.asarray(state.get("sizes", ()))
        if sizes.dtype != np.int32 or sizes.shape[1:] != (3,) or not sizes.size or sizes.min() < 1:
            raise ValueError("it needs each layer's numbers of origins, offsets and units")
        if 4 * sizes.prod(axis=1, dtype=float).sum() > _MOST_PRODUCTS:
            raise ValueError(f"it takes more than {_MOST_PRODUCTS:,} products")
        places, reads, units = sizes.astype(np.int64).T
        check_state(
            weak,
            shape=(np.int32, (2,)),
            sizes=(np.int32, sizes.shape),
            origins=(np.int32, (places.sum(),)),
            offsets=(np.int32, (reads.sum(),)),
            weights=(np.int8, (4 * reads @ units,)),
            scales=(np.float32, (units.sum(),)),
            biases=(np.float32, (units.sum(),)),
        )
        input_count, output_count = self.shape(state)
        if (units % UNITS_AT_ONCE).any():
            raise ValueError(f"it needs units in blocks of {UNITS_AT_ONCE}")
        if places[-1] != 1 or not 0 <= int(units[-1]) - output_count < UNITS_AT_ONCE:
            raise ValueError("its last layer does not fit its outputs")
        targets = _first_target(input_count) + np.cumsum(places * units) - places * units
        if input_count < 1 or targets[-1] > _MOST_VALUES or reads.max() > _MOST_READS:
            raise ValueError("it has no inputs, or too many")
        farthest = sum(
            np.maximum.reduceat(state[name], np.cumsum(counts) - counts).astype(np.int64)
            for name, counts in (("origins", places), ("offsets", reads))
        )
        nearest = min(state["origins"].min(), state["offsets"].min())
        if nearest < 0 or (farthest + 4 > targets).any():
            raise ValueError("a layer reads values that no earlier one gives")
        limits = {"weights": LARGEST_WEIGHT, "scales": _LARGEST_FLOAT, "biases": _LARGEST_FLOAT}
        for name, limit in limits.items():
            if not -limit <= state[name].min() <= state[name].max() <= limit:
                raise ValueError(f"one of its {name} is beyond {limit:g}")


class WideNetwork(Network):
    """As `network`, but larger and slower to learn. For second stages with thousands of objects."""

    name = "wide-network"

    def architecture(self, objective: Objective) -> Architecture:
        units = (32, 64, 96) if objective.screens else (48, 96, 128)
        return Architecture((2, 3), units, dropout=0.03, learning_rate=2.5e-3)


def _first_target(input_count: int) -> int:
    """Where the first layer writes. Layers read in fours, so three zeros follow the inputs."""
    return input_count + 3


def _groups(shapes: Sequence[tuple[int, ...]]) -> Iterator[tuple[slice, tuple[int, ...]]]:
    """Each member's inputs and their shape. Layers read in fours, so other depths make no grid."""
    start = 0
    for shape in shapes:
        size = math.prod(shape)
        yield slice(start, start + size), shape if shape[-1] % 4 == 0 else (size,)
        start += size


def _rounded_layers(members: Sequence[Member], input_count: int) -> Iterator[tuple[Array, ...]]:
    """The members' layers one after another, and then one that gives the mean of their outputs."""
    target, last_offsets, last_weights = _first_target(input_count), [], []
    shares = np.ceil([member.size / _INPUTS_FOR_A_VOTE for member in members])
    shares /= shares.sum()
    for member, share in zip(members, shares.tolist(), strict=True):
        *inner, last = member.layers
        # Where each of the member's values lies among those of all members.
        places = np.arange(last.target) + target - inner[0].target
        for columns, first in member.runs:
            places[first : inner[0].target] = columns.start + np.arange(inner[0].target - first)
        for layer in inner:
            steps = member.factors[layer.written][: len(layer.biases)]
            weights = layer.weights * member.factors[layer.reads, None] / steps
            biases = layer.biases / steps + 0.5  # The kernel rounds down.
            means = member.means[layer.reads]
            yield _rounded(layer.origins, places[layer.offsets], weights, biases, means)
        target += last.target - inner[0].target
        last_offsets.append(places[last.offsets])
        last_weights.append(last.weights * member.factors[last.reads, None] * share)
    biases = shares @ [member.layers[-1].biases for member in members]
    spare = -len(biases) % UNITS_AT_ONCE
    weights = np.pad(np.vstack(last_weights), ((0, 0), (0, spare)))
    offsets, means = np.concatenate(last_offsets), np.zeros(len(weights), np.float32)
    yield _rounded(last.origins, offsets, weights, np.pad(biases, (0, spare)), means)


def _rounded(
    origins: Array, offsets: Array, weights: Array, biases: Array, means: Array
) -> tuple[Array, ...]:
    """The `_PARTS` of a layer that gives (bytes - means) @ weights + biases."""
    scales = np.abs(weights).max(axis=0) / LARGEST_WEIGHT + 1e-20
    whole = np.rint(weights / scales)
    blocks = whole.reshape(len(offsets), 4, -1, UNITS_AT_ONCE).transpose(2, 0, 3, 1)
    return (
        np.array([[len(origins), len(offsets), len(biases)]], np.int32),
        origins,
        offsets.astype(np.int32),
        blocks.astype(np.int8).ravel(),
        scales.astype(np.float32),
        (biases - scales * (means @ whole)).astype(np.float32),
    )
