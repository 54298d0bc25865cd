"""Rounds the network to bytes. Its batch normalisation tells each range, so no image is needed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from boostlocal_plugins.pretrained import mobilenet
from boostlocal_plugins.pretrained.mobilenet import Convolution, Weights

from boostlocal.plugin import Array

MIDDLE = 128  # The byte for the mean, where values are not rectified.
_SPREADS = 6.0  # A byte reaches this many spreads beyond the mean.
SIGNED_STEP = np.array(_SPREADS / MIDDLE, np.float32)
_SMALLEST_STEP = 1e-6
_LARGEST_WEIGHT = 63  # Without VNNI, x86 sums two products in 16 bits, which must not overflow.
_LARGEST_BIAS = 1 << 30
_RGB_FROM_YCBCR = np.array([(1, 0, 1.402), (1, -0.344136, -0.714136), (1, 1.772, 0)])
_IMAGENET_MEANS = 255 * np.array([0.485, 0.456, 0.406])
_IMAGENET_SPREADS = 255 * np.array([0.229, 0.224, 0.225])


class Rounded(NamedTuple):
    """A layer from bytes to bytes: (the kernel's sum + biases) * scales + zero.

    The kernel reads each byte less the `zero` of the layer before.
    """

    kernel: Array
    biases: Array
    scales: Array
    zero: int


class _Coding(NamedTuple):
    """A channel's byte that is n above its layer's zero stands for offset + n * step.

    `usual` is the mean of n.
    """

    offsets: Array
    steps: Array
    usual: Array


def rounded_layers(weights: Array) -> dict[Convolution, Rounded]:
    """The first layer reads YCbCr. The last block gives standard scores, in `SIGNED_STEP`s."""
    layers, first, rounded = mobilenet.by_layer(weights), mobilenet.LAYERS[0], {}
    colours = _RGB_FROM_YCBCR / _IMAGENET_SPREADS[:, None]
    kernel = np.einsum("oiyx,ic->ocyx", layers[first].kernel, colours)
    layers[first] = layers[first]._replace(kernel=kernel)
    grey = np.linalg.solve(_RGB_FROM_YCBCR, MIDDLE - _IMAGENET_MEANS)
    inputs = _Coding(grey, np.ones(3), np.zeros(3))
    for block, added in zip(mobilenet.BLOCKS, _added_outputs(), strict=True):
        before = inputs
        for layer in block.layers:
            sharing = added if layer in added else [layer]
            outputs = _coding(layers[layer], [layers[one] for one in sharing], layer.rectified)
            rounded[layer] = _rounded(layer, layers[layer], inputs, outputs)
            inputs = outputs
        if block.residual:
            inputs = inputs._replace(offsets=inputs.offsets + before.offsets)
    return rounded


def _added_outputs() -> Iterator[list[Convolution]]:
    """For each block, the layers whose outputs are added to its own, before or after it."""
    blocks = mobilenet.BLOCKS
    starts = [place for place, block in enumerate(blocks) if not block.residual]
    for start, stop in zip(starts, [*starts[1:], len(blocks)], strict=True):
        yield from [[block.layers[-1] for block in blocks[start:stop]]] * (stop - start)


def _coding(own: Weights, sharing: Sequence[Weights], rectified: bool) -> _Coding:
    """Outputs that will be added need the same steps, which must hold their sum."""
    spreads = np.sqrt(sum(one.spreads**2 for one in sharing)) + _SMALLEST_STEP
    zeros = np.zeros_like(spreads)
    if not rectified:
        return _Coding(own.means, spreads * SIGNED_STEP, zeros)
    steps = np.maximum((own.means + _SPREADS * spreads) / 255, _SMALLEST_STEP)
    # The mean of a rectified normal distribution is close to this softplus.
    softness = 0.58 * spreads
    return _Coding(zeros, steps, softness * np.logaddexp(0, own.means / softness) / steps)


def _rounded(layer: Convolution, own: Weights, inputs: _Coding, outputs: _Coding) -> Rounded:
    offsets, steps, usual = (part.reshape(layer.groups, -1, 1, 1) for part in inputs)
    exact = own.kernel * steps
    largest = np.abs(exact).max(axis=(1, 2, 3), keepdims=True)
    units = np.maximum(largest / _LARGEST_WEIGHT, _SMALLEST_STEP**2)
    # Rounding the running sums keeps each sum, so that an edge filter still ignores brightness.
    sums = np.rint((exact / units).reshape(*layer.shape[:2], -1).cumsum(axis=2))
    whole = np.diff(sums, prepend=0).reshape(layer.shape)
    # The biases make up for what rounding takes from the usual input.
    missing = own.kernel * offsets + (exact - whole * units) * usual
    biases = (own.biases + missing.sum(axis=(1, 2, 3)) - outputs.offsets) / units.ravel()
    return Rounded(
        whole.astype(np.int8),
        np.rint(biases).clip(-_LARGEST_BIAS, _LARGEST_BIAS).astype(np.int32),
        (units.ravel() / outputs.steps).astype(np.float32),
        0 if layer.rectified else MIDDLE,
    )
