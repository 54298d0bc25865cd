"""One network of the ensemble, in floats: its layers, and its training with Adam and dropout."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from boostlocal.builtin.learners.network import _steps
from boostlocal.plugin import Array, Objective

_UNITS_WITHOUT_A_GRID = 96
_FINE_GRID, _COARSEST_GRID = 6, 3
_EPOCHS, _BATCH, _FEWEST_STEPS = 3, 96, 120
_USUAL_FAN_IN, _WARM_UP = 700, 0.1
_USUAL_STEPS = 2250
_SAMPLES_TO_MEASURE = 12 * _BATCH


class Architecture(NamedTuple):
    """The size of a network, and how it learns.

    Attributes
    ----------
    sides
        Of the first convolution of a fine grid, and of those that halve it.
    units
        Of that first convolution, of the other ones, and of the hidden layer.
    """

    sides: tuple[int, int]
    units: tuple[int, int, int]
    dropout: float
    learning_rate: float


class Layer(NamedTuple):
    """Reads four of a sample's values at each offset from each origin, and writes from `target` on.

    A convolution has many origins, and a fully connected layer has one.
    """

    origins: Array
    offsets: Array
    weights: Array
    biases: Array
    target: int

    @property
    def reads(self) -> Array:
        """Which value each row of `weights` is for, at the first origin."""
        return (self.offsets[:, None] + np.arange(4)).ravel()

    @property
    def written(self) -> slice:
        return slice(self.target, self.target + len(self.origins) * len(self.biases))


class Member:
    """Learns from one group of the inputs, of some `shape`, and from those that all members share.

    A sample's values are those two runs of inputs, each padded to fours, and then what each layer
    gives. Value i stands for a byte b as (b - means[i]) * factors[i].
    """

    def __init__(
        self,
        architecture: Architecture,
        objective: Objective,
        own: slice,
        shape: tuple[int, ...],
        shared: slice,
        seed: int,
    ) -> None:
        self._architecture, self.objective = architecture, objective
        self._rng = np.random.default_rng(seed)
        self.size = math.prod(shape)
        self.runs = [(own, 0), (shared, _in_fours(self.size))]
        self.layers = self._layers_for(shape, _in_fours(shared.stop - shared.start))
        self.means, self.factors = np.zeros((2, self.layers[-1].target), np.float32)
        self._measured = self._rng.integers(len(objective.inputs), size=_SAMPLES_TO_MEASURE)
        for (columns, first), depth in zip(self.runs, (shape[-1], 0), strict=True):
            if count := columns.stop - columns.start:
                # A convolution needs every cell of its grid to be scaled alike.
                sample = objective.inputs[self._measured, columns].reshape(-1, depth or count)
                spreads = sample.std(axis=0)
                # Inputs that hardly vary are mostly noise, so they are not scaled up in full.
                factors = 2 / (spreads + spreads.mean() + 1)
                self.means[first : first + count] = np.resize(sample.mean(axis=0), count)
                self.factors[first : first + count] = np.resize(factors, count)

    def train(self) -> "Member":
        """Fit the layers, and then find the `factors` by which their values fill a byte."""
        count, rng = len(self.objective.inputs), self._rng
        dropout, highest_rate = self._architecture.dropout, self._architecture.learning_rate
        steps = max(int(_EPOCHS * self.objective.effort * count) // _BATCH, _FEWEST_STEPS)
        dropped = self.layers[-3].written if len(self.layers) > 2 else slice(0, self.size)
        # Random numbers would cost more than the rest of a step, so batches share a pool of masks.
        kept = rng.random((3 * _BATCH, dropped.stop - dropped.start)) >= dropout
        masks = (kept / (1 - dropout)).astype(np.float32)
        # With more steps, a constant weight decay would forget what the earlier samples taught.
        batch, decay = _Batch(self, _BATCH), min(_USUAL_STEPS / steps, 1)
        moments = [
            [np.zeros((2, array.size), np.float32) for array in (layer.weights, layer.biases)]
            for layer in self.layers
        ]
        first_masks = rng.integers(2 * _BATCH, size=steps)
        for step, rows in enumerate(islice(_batches(count, rng), steps)):
            first_mask = first_masks[step]
            outputs = batch.forward(rows, dropped, masks[first_mask : first_mask + _BATCH])
            gradients = batch.backward(self.objective.gradient(rows, outputs))
            done = (step + 0.5) / steps
            rate = highest_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            unbiased = rate * (1 - 0.99 ** (step + 1)) ** 0.5
            for layer, both, own in zip(self.layers, gradients, moments, strict=True):
                slowed = unbiased * min((_USUAL_FAN_IN / len(layer.weights)) ** 0.5, 1)
                rates = 2 * unbiased if layer is self.layers[-1] else slowed, 2 * unbiased
                for array, gradient, moment, own_rate in zip(
                    (layer.weights, layer.biases), both, own, rates, strict=True
                ):
                    flat = array.ravel(), gradient.ravel(), moment[0], moment[1]
                    _steps.adam_step(*flat, own_rate, rate * decay)
        self._scale_to_bytes(batch)
        return self

    def _scale_to_bytes(self, batch: "_Batch") -> None:
        highest = np.zeros(len(self.factors), np.float32)
        for rows in self._measured.reshape(-1, _BATCH):
            batch.forward(rows, slice(0), np.ones((_BATCH, 0), np.float32))
            np.maximum(highest, batch.values.max(axis=0), out=highest)
        for layer in self.layers[:-1]:
            tops = highest[layer.written].reshape(len(layer.origins), -1).max(axis=0)
            # New photos may stir a unit more than these samples did.
            tops = 1.2 * tops + 0.1 * tops.mean() + 1e-3
            self.factors[layer.written] = np.tile(tops / 255, len(layer.origins))

    def _layers_for(self, shape: tuple[int, ...], shared_count: int) -> list[Layer]:
        """Convolutions until the grid is coarse, a hidden layer, and the outputs."""
        layers: list[Layer] = []
        first_side, later_side = self._architecture.sides
        fine_units, coarse_units, hidden_units = self._architecture.units
        shared = _in_fours(self.size) + np.arange(0, shared_count, 4)
        start, end = 0, _in_fours(self.size) + shared_count

        def add(origins: Array, offsets: Array, units: int, gain: float) -> tuple[int, int]:
            weights = self._rng.standard_normal((4 * len(offsets), units), np.float32)
            weights *= gain / len(weights) ** 0.5
            places = origins.ravel().astype(np.int32), offsets.astype(np.int32)
            layers.append(Layer(*places, weights, np.zeros(units, np.float32), end))
            return end, layers[-1].written.stop

        while len(shape) == 3 and min(shape[:2]) > _COARSEST_GRID:
            rows, columns, depth = shape
            if min(rows, columns) < _FINE_GRID:
                side, stride, units = 2, 1, coarse_units
            elif layers:
                side, stride, units = later_side, 2, coarse_units
            else:
                side, stride, units = first_side, 1, fine_units
            cells = depth * np.arange(rows * columns).reshape(rows, columns)
            origins = cells[: rows - side + 1 : stride, : columns - side + 1 : stride]
            offsets = start + cells[:side, :side, None] + np.arange(0, depth, 4)
            start, end = add(origins, offsets.ravel(), units, 1.0)
            shape = (*origins.shape, units)
        offsets = np.append(start + np.arange(0, math.prod(shape), 4), shared)
        units = hidden_units if layers else _UNITS_WITHOUT_A_GRID
        start, end = add(np.zeros(1), offsets, units, 0.7)
        add(np.zeros(1), np.arange(start, end, 4), self.objective.output_count, 0.1)
        return layers


class _Batch:
    """Room for the values of some samples, and for their errors on the way back."""

    def __init__(self, member: Member, count: int) -> None:
        self._member = member
        self.values, self._errors = np.zeros((2, count, len(member.factors)), np.float32)
        shapes = [(count * len(layer.origins), *layer.weights.shape) for layer in member.layers]
        self._patches = [np.empty((rows, reads), np.float32) for rows, reads, _ in shapes]
        self._sums = [np.empty((rows, units), np.float32) for rows, _, units in shapes]

    def forward(self, rows: Array, dropped: slice, masks: Array) -> Array:
        """The outputs, with the `dropped` values, which the hidden layer reads, times `masks`."""
        member, values = self._member, self.values
        for columns, first in member.runs:
            run = member.objective.inputs, columns.start, columns.stop - columns.start
            _steps.fill(*run, rows, member.means, member.factors, values, first)
        for layer, patches, sums in zip(member.layers, self._patches, self._sums, strict=True):
            if layer is member.layers[-2]:
                values[:, dropped] *= masks
            _steps.gather(values, layer.origins, layer.offsets, patches)
            np.matmul(patches, layer.weights, out=sums)
            if layer is not member.layers[-1]:
                each = sums.reshape(len(values), len(layer.origins), -1)
                _steps.activate(each, layer.biases, values, layer.target)
        return sums + layer.biases

    def backward(self, output_errors: Array) -> list[tuple[Array, Array]]:
        """The gradients of each layer's weights and biases, after `forward`.

        Those before the dropout lack the masks' constant scale, which makes no difference to Adam.
        """
        layers, gradients = self._member.layers, []
        self._sums[-1][:] = output_errors
        for layer, patches, errors in [*zip(layers, self._patches, self._sums, strict=True)][::-1]:
            if layer is not layers[-1]:
                each = errors.reshape(len(self.values), -1)
                _steps.take_errors(self._errors, self.values, layer.target, each)
            gradients.append((patches.T @ errors, np.ones(len(errors), np.float32) @ errors))
            if layer is not layers[0]:
                np.matmul(errors, layer.weights.T, out=patches)
                _steps.scatter(patches, layer.origins, layer.offsets, self._errors)
        return gradients[::-1]


def _batches(count: int, rng: "np.random.Generator") -> Iterator[Array]:
    """The rows of one batch after another, in a new order for each epoch."""
    left = np.empty(0, np.int64)
    while True:
        while len(left) < _BATCH:
            left = np.append(left, rng.permutation(count))
        yield left[:_BATCH]
        left = left[_BATCH:]


def _in_fours(count: int) -> int:
    return -(-count // 4) * 4
